//! Reading one field of many events at a time.
//!
//! Events of one class run the same instructions, so each is fetched once for all of them, and
//! each field becomes a tight loop with no branch to mispredict.

use crate::lanes::{InStep, Lane, Lanes};
use crate::machine::Machine;
use crate::program::{Align, Field, Kind, Length, Op, QuickHeader, Rows, Save, Target};
use crate::{ByteOrder, FieldId, Place, Program, Visitor, WideInteger, Window, bits};

impl Program<'_> {
    /// Visits the values of events of one class, in no particular order. Arrays and options are
    /// not announced. It uses up `lanes`, and is fastest if `bytes` goes eight past the last event.
    ///
    /// Where [`Program::needs_packet_slots`] holds, `slots` must have last served their one packet.
    #[inline]
    pub fn visit_columns(
        &self,
        (stream, class): (u32, u32),
        lanes: &mut [Lane],
        bytes: &[u8],
        slots: &mut [u64],
        header: &mut impl Visitor,
        body: &mut impl Visitor,
    ) {
        let (stream, first) = (&self.streams[stream as usize], self.bodies[class as usize]);
        let (header, body) = (&mut Values(header), &mut Values(body));
        let mut columns = Columns { program: self, bytes, slots };
        if !self.is_straight(first) {
            for lane in lanes {
                columns.run_alone(stream.event_header, lane, header);
                columns.run_alone(first, lane, body);
            }
            return;
        }
        let others = match &stream.quick_header {
            Some(quick) => {
                let count = columns.put_quick_first(quick, lanes);
                let (lanes, others) = lanes.split_at_mut(count);
                let lanes = &mut Lanes::new(lanes);
                columns.run(quick.align, quick.lead_bits, quick.lead_fields, lanes, header);
                columns.run(quick.tail_align, quick.tail_bits, quick.tail_fields, lanes, header);
                columns.stretch(first, lanes, body);
                others
            }
            None => lanes,
        };
        if !others.is_empty() {
            let lanes = &mut Lanes::new(others);
            columns.stretch(stream.event_header, lanes, header);
            columns.stretch(first, lanes, body);
        }
    }

    /// Like [`Program::visit_columns`], but for contexts and payloads alone. Each field gets its
    /// values in the order of `lanes`, and each array its length before its elements.
    #[inline]
    pub fn visit_body_columns(
        &self,
        (stream, class): (u32, u32),
        lanes: &mut [Lane],
        bytes: &[u8],
        slots: &mut [u64],
        body: &mut impl Visitor,
    ) {
        let (stream, first) = (&self.streams[stream as usize], self.bodies[class as usize]);
        let (mut columns, is_straight) =
            (Columns { program: self, bytes, slots }, self.is_straight(first));
        for lane in &mut *lanes {
            let quick = stream.quick_header.as_ref().filter(|_| is_straight);
            match quick.and_then(|quick| columns.quick_end(quick, *lane)) {
                Some(end) => lane.move_to(end),
                None => columns.run_alone(stream.event_header, lane, &mut ()),
            }
            if !is_straight {
                columns.run_alone(first, lane, body);
            }
        }
        if is_straight {
            columns.stretch(first, &mut Lanes::new(lanes), body);
        }
    }

    /// Whether the stretch has no jumps, and takes each length from the run just before.
    fn is_straight(&self, first: u32) -> bool {
        let mut previous = Op::End;
        for &op in &self.ops[first as usize..] {
            match op {
                Op::End => break,
                Op::Bytes { length: Length::Slot(slot), .. }
                | Op::Scalars { length: Length::Slot(slot), .. }
                    if self.length_in(previous, slot).is_none() =>
                {
                    return false;
                }
                Op::Run { .. } | Op::Terminated { .. } | Op::Bytes { .. } | Op::Scalars { .. } => {}
                _ => return false,
            }
            previous = op;
        }
        true
    }

    /// What `run` saves in `slot`, and how many bits before the run's end it starts.
    fn length_in(&self, run: Op, slot: u32) -> Option<(&Save, u64)> {
        let Op::Run { bits, saves, .. } = run else { return None };
        let save = saves.of(self.saves).iter().rfind(|save| save.target == Target::Slot(slot))?;
        save.scalar.is_word().then(|| (save, u64::from(bits - save.scalar.offset)))
    }
}

struct Columns<'a> {
    program: &'a Program<'a>,
    bytes: &'a [u8],
    slots: &'a mut [u64],
}

impl Columns<'_> {
    fn stretch(&mut self, first: u32, lanes: &mut Lanes<'_>, visitor: &mut impl Visitor) {
        if !self.program.is_straight(first) {
            return lanes.each().for_each(|lane| self.run_alone(first, lane, visitor));
        }
        let (program, bytes, mut previous) = (self.program, self.bytes, Op::End);
        for &op in &program.ops[first as usize..] {
            let lengths = |length| {
                let (fixed, saved) = match length {
                    Length::Fixed(length) => (length, None),
                    Length::Slot(slot) => (0, program.length_in(previous, slot)),
                };
                move |lane: &Lane| {
                    saved.map_or(fixed, |(Save { scalar, .. }, before)| {
                        bits::read(bytes, lane.at - before, scalar.bits, scalar.order)
                    })
                }
            };
            match op {
                Op::Run { align, bits, fields, .. } => {
                    self.run(align, bits, fields, lanes, visitor)
                }
                Op::Terminated { unit, id } => {
                    for lane in lanes.each() {
                        let rest = &bytes[(lane.at / 8) as usize..];
                        let length = bits::find_terminator(rest, unit.into()).unwrap_or(0);
                        visitor.bytes(lane.place(id, 0), &rest[..length]);
                        lane.at += (length as u64 + u64::from(unit)) * 8;
                    }
                }
                Op::Bytes { length, id } => {
                    let length_of = lengths(length);
                    for lane in lanes.each() {
                        let (rest, length) = (&bytes[(lane.at / 8) as usize..], length_of(lane));
                        visitor.bytes(lane.place(id, 0), &rest[..length as usize]);
                        lane.at += length * 8;
                    }
                }
                Op::Scalars { length, stride, element, id } => {
                    let (element, length_of) = (&program.fields[element as usize], lengths(length));
                    for lane in lanes.each() {
                        let (start, length) = (*lane, length_of(lane));
                        visitor.array(lane.place(id, 0), length);
                        let nth =
                            |index| Lane { at: start.at + index * u64::from(stride), ..start };
                        let step = (stride % 8 == 0)
                            .then(|| InStep { phase: start.at % 8, furthest: nth(length).at });
                        self.field(element, 0, step, (0..length).map(nth), visitor);
                        if let Some(last) = length.checked_sub(1) {
                            lane.at = nth(last).at + u64::from(element.scalar.bits);
                        }
                    }
                }
                _ => return,
            }
            previous = op;
        }
    }

    /// Moves the events that have the header's other form to the end, and counts the rest.
    fn put_quick_first(&self, quick: &QuickHeader, lanes: &mut [Lane]) -> usize {
        if quick.ids == (0, u64::MAX) {
            return lanes.len();
        }
        let mut count = lanes.len();
        for index in (0..count).rev() {
            if self.quick_end(quick, lanes[index]).is_none() {
                count -= 1;
                lanes.swap(index, count);
            }
        }
        count
    }

    #[inline(always)]
    fn quick_end(&self, quick: &QuickHeader, mut lane: Lane) -> Option<u64> {
        quick.end(lane.position(), |position, id| {
            lane.move_to(position);
            bits::read(self.bytes, lane.at, id.bits, id.order)
        })
    }

    fn run<V: Visitor>(
        &mut self,
        align: Align,
        bits: u32,
        fields: Rows,
        lanes: &mut Lanes<'_>,
        visitor: &mut V,
    ) {
        lanes.align(align);
        for field in fields.of(self.program.fields).iter().filter(|_| V::WANTS_FIELDS) {
            self.field(field, lanes.ahead(), lanes.in_step(), lanes.behind(), visitor);
        }
        lanes.skip(bits.into());
    }

    /// Reads the field in a run that starts `ahead` bits after each lane.
    #[inline(always)]
    fn field(
        &mut self,
        field: &Field,
        ahead: u64,
        step: Option<InStep>,
        lanes: impl Iterator<Item = Lane>,
        to: &mut impl Visitor,
    ) {
        if !to.wants(field.id) {
            return;
        }
        let offset = ahead + u64::from(field.scalar.offset);
        let column = Column { bytes: self.bytes, field, offset, step };
        match (field.kind, field.scalar.order) {
            (Kind::Unsigned, ByteOrder::Little) => column.read::<false, false>(lanes, to),
            (Kind::Unsigned, ByteOrder::Big) => column.read::<true, false>(lanes, to),
            (Kind::Signed, ByteOrder::Little) => column.read::<false, true>(lanes, to),
            (Kind::Signed, ByteOrder::Big) => column.read::<true, true>(lanes, to),
            _ => lanes
                .for_each(|lane| self.machine(&lane).visit(field, lane.position() + offset, to)),
        }
    }

    #[inline(never)]
    fn run_alone(&mut self, first: u32, lane: &mut Lane, visitor: &mut impl Visitor) {
        let end = self.machine(lane).run(first, lane.position(), visitor, &mut ());
        debug_assert!(end.is_ok(), "the event was scanned before");
        lane.move_to(end.unwrap_or(lane.position()));
    }

    #[inline(always)]
    fn machine(&mut self, lane: &Lane) -> Machine<'_> {
        let window = Window::new(&self.bytes[(lane.at / 8) as usize..], lane.position() / 8);
        Machine::new(self.program, window, window.end(), self.slots)
    }
}

/// An integer of up to 64 bits that is `offset` bits after each lane.
struct Column<'a> {
    bytes: &'a [u8],
    field: &'a Field,
    offset: u64,
    step: Option<InStep>,
}

impl Column<'_> {
    #[inline(never)]
    fn read<const BIG: bool, const SIGNED: bool>(
        &self,
        lanes: impl Iterator<Item = Lane>,
        to: &mut impl Visitor,
    ) {
        let Self { bytes, field: &Field { scalar, id, .. }, offset, step } = *self;
        let (first, spare) = (step.map_or(0, |step| step.phase) + offset, 64 - scalar.bits);
        let words = bytes.get((first / 8) as usize..).unwrap_or_default();
        let fits = step.is_some_and(|step| step.furthest / 8 + 8 <= words.len() as u64);
        let mut take = |lane: Lane, value: u64| match SIGNED {
            true => to.signed(lane.place(id, offset), value as i64),
            false => to.unsigned(lane.place(id, offset), value),
        };
        let Some(after) = spare.checked_sub((first % 8) as u32).filter(|_| fits) else {
            return lanes.for_each(|lane| {
                let value = bits::read(bytes, lane.at + offset, scalar.bits, scalar.order);
                take(
                    lane,
                    if SIGNED { bits::sign_extend(value, scalar.bits) as u64 } else { value },
                );
            });
        };
        let (before, mask) = (spare - after, bits::mask(scalar.bits));
        let (below, sign) =
            (if BIG { after } else { before }, u64::from(SIGNED) << (scalar.bits - 1));
        // With no way out of the loop, the visitor's state can stay in registers.
        let count = lanes.size_hint().0;
        let values = lanes.map(|lane| {
            let index = (lane.at / 8) as usize;
            let word = words.get(index..index + 8).and_then(<[u8]>::first_chunk);
            let word = word.copied().unwrap_or_default();
            let word = if BIG { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) };
            (lane.place(id, offset), ((word >> below & mask) ^ sign).wrapping_sub(sign))
        });
        to.integers::<SIGNED>(id, count, values);
    }
}

/// Passes on values alone.
struct Values<'a, V>(&'a mut V);

impl<V: Visitor> Visitor for Values<'_, V> {
    const WANTS_FIELDS: bool = V::WANTS_FIELDS;

    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        self.0.wants(field)
    }
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.0.unsigned(place, value);
    }
    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        self.0.signed(place, value);
    }
    #[inline(always)]
    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.0.wide(place, value);
    }
    #[inline(always)]
    fn boolean(&mut self, place: Place, value: bool) {
        self.0.boolean(place, value);
    }
    #[inline(always)]
    fn float(&mut self, place: Place, value: f64) {
        self.0.float(place, value);
    }
    #[inline(always)]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.0.bytes(place, value);
    }
}
