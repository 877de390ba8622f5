//! Reading one field of many events at a time.
//!
//! Events of one class run the same instructions, so each is fetched once for all of them, and
//! each field becomes a tight loop with no branch to mispredict.

use crate::column::{Column, CursorBlock};
use crate::column_cursors::{ColumnCursor, ColumnCursors, InStep};
use crate::machine::Machine;
use crate::program::{Align, Field, Kind, Length, Op, QuickHeader, Rows, Save, Stride, Target};
use crate::visitor::ValuesOnly;
use crate::{ByteOrder, FieldId, Place, Program, Visitor, Window, bits};

impl Program<'_> {
    /// Visits the values of events of one class, in no particular order. Arrays and options are
    /// not announced. It uses up `cursors`, and is fastest if `bytes` goes eight past the last event.
    ///
    /// Where [`Program::needs_packet_slots`] holds, `slots` must have last served their one packet.
    #[inline]
    pub fn visit_columns(
        &self,
        (stream, class): (u32, u32),
        cursors: &mut [ColumnCursor],
        bytes: &[u8],
        slots: &mut [u64],
        header: &mut impl Visitor,
        body: &mut impl Visitor,
    ) {
        let (stream, first) = (&self.streams[stream as usize], self.bodies[class as usize]);
        let mut columns = Columns::<false> { program: self, bytes, slots };
        if !self.is_straight(first) {
            for cursor in cursors {
                columns.run_alone(stream.event_header, cursor, header);
                columns.run_alone(first, cursor, body);
            }
            return;
        }
        let others = match &stream.quick_header {
            Some(quick) => {
                let all = &mut ColumnCursors::new(cursors);
                all.align(quick.align);
                if columns.are_quick(quick, all) {
                    columns.quick_header(quick, all, header);
                    return columns.stretch(first, all, body);
                }
                let count = columns.put_quick_first(quick, cursors);
                let (cursors, others) = cursors.split_at_mut(count);
                let cursors = &mut ColumnCursors::new(cursors);
                columns.quick_header(quick, cursors, header);
                columns.stretch(first, cursors, body);
                others
            }
            None => cursors,
        };
        if !others.is_empty() {
            let cursors = &mut ColumnCursors::new(others);
            match self.is_straight(stream.event_header) {
                true => columns.stretch(stream.event_header, cursors, header),
                false => cursors
                    .each()
                    .for_each(|cursor| columns.run_alone(stream.event_header, cursor, header)),
            }
            columns.stretch(first, cursors, body);
        }
    }

    /// Like [`Program::visit_columns`], but for contexts and payloads alone. Each field gets its
    /// values in the order of `cursors`, and each array its length before its elements.
    #[inline]
    pub fn visit_body_columns(
        &self,
        (stream, class): (u32, u32),
        cursors: &mut [ColumnCursor],
        bytes: &[u8],
        slots: &mut [u64],
        body: &mut impl Visitor,
    ) {
        let (stream, first) = (&self.streams[stream as usize], self.bodies[class as usize]);
        let (mut columns, is_straight) =
            (Columns::<true> { program: self, bytes, slots }, self.is_straight(first));
        for cursor in &mut *cursors {
            let quick = stream.quick_header.as_ref().filter(|_| is_straight);
            match quick.and_then(|quick| columns.quick_end(quick, *cursor)) {
                Some(end) => cursor.move_to(end),
                None => columns.run_alone(stream.event_header, cursor, &mut ()),
            }
            if !is_straight {
                columns.run_alone(first, cursor, body);
            }
        }
        if is_straight {
            columns.stretch(first, &mut ColumnCursors::new(cursors), body);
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

/// If `ORDERED`, each field gets its values in the order of the cursors, and arrays are announced.
struct Columns<'a, const ORDERED: bool> {
    program: &'a Program<'a>,
    bytes: &'a [u8],
    slots: &'a mut [u64],
}

impl<const ORDERED: bool> Columns<'_, ORDERED> {
    /// Runs instructions that are straight.
    fn stretch(&mut self, first: u32, cursors: &mut ColumnCursors<'_>, visitor: &mut impl Visitor) {
        let (program, bytes, mut previous) = (self.program, self.bytes, Op::End);
        for &op in &program.ops[first as usize..] {
            let lengths = |length| {
                let (fixed, saved) = match length {
                    Length::Fixed(length) => (length, None),
                    Length::Slot(slot) => (0, program.length_in(previous, slot)),
                };
                move |cursor: &ColumnCursor| {
                    saved.map_or(fixed, |(Save { scalar, .. }, before)| {
                        bits::read(bytes, cursor.at - before, scalar.bits, scalar.order)
                    })
                }
            };
            match op {
                Op::Run { align, bits, fields, .. } => {
                    self.run(align, bits, fields, cursors, visitor)
                }
                Op::Terminated { unit, id } => {
                    for cursor in cursors.each() {
                        let rest = &bytes[(cursor.at / 8) as usize..];
                        let length = bits::find_terminator(rest, unit.into()).unwrap_or(0);
                        visitor.bytes(cursor.place(id, 0), &rest[..length]);
                        cursor.at += (length as u64 + u64::from(unit)) * 8;
                    }
                }
                Op::Bytes { length, id } => {
                    let length_of = lengths(length);
                    for cursor in cursors.each() {
                        let (rest, length) =
                            (&bytes[(cursor.at / 8) as usize..], length_of(cursor));
                        visitor.bytes(cursor.place(id, 0), &rest[..length as usize]);
                        cursor.at += length * 8;
                    }
                }
                Op::Scalars { length: Length::Fixed(length), stride, element, .. }
                    if !ORDERED && length <= cursors.len() as u64 =>
                {
                    let element = &program.fields[element as usize];
                    cursors.align(Align::NONE);
                    for index in 0..length {
                        let ahead = cursors.ahead() + index * u64::from(stride);
                        self.field(
                            element,
                            ahead,
                            cursors.in_step(),
                            Self::blocks(cursors),
                            visitor,
                        );
                    }
                    cursors
                        .skip(Stride { padded: stride, bits: element.scalar.bits }.total(length));
                }
                Op::Scalars { length, stride, element, id } => {
                    let (element, length_of) = (&program.fields[element as usize], lengths(length));
                    for cursor in cursors.each() {
                        let length = length_of(cursor);
                        if ORDERED {
                            visitor.array(cursor.place(id, 0), length);
                        }
                        self.elements(element, *cursor, length, stride.into(), visitor);
                        cursor.at +=
                            Stride { padded: stride, bits: element.scalar.bits }.total(length);
                    }
                }
                _ => return,
            }
            previous = op;
        }
    }

    #[inline(always)]
    fn elements(
        &mut self,
        element: &Field,
        start: ColumnCursor,
        length: u64,
        stride: u64,
        to: &mut impl Visitor,
    ) {
        if (element.kind, element.scalar.bits, stride, start.at % 8) != (Kind::Unsigned, 8, 8, 0) {
            let nth = |index| ColumnCursor { at: start.at + index * stride, ..start };
            let step = stride
                .is_multiple_of(8)
                .then(|| InStep { phase: start.at % 8, furthest: nth(length).at });
            self.field(element, 0, step, (&[], (0..length).map(nth)), to);
        } else if to.wants(element.id) {
            let bytes = &self.bytes[(start.at / 8) as usize..][..length as usize];
            let value =
                |(index, &byte)| (start.place(element.id, index as u64 * 8), u64::from(byte));
            to.integers::<false>(element.id, bytes.len(), bytes.iter().enumerate().map(value));
        }
    }

    /// Moves the events that have the header's other form to the end, and counts the rest.
    fn put_quick_first(&self, quick: &QuickHeader, cursors: &mut [ColumnCursor]) -> usize {
        let mut count = cursors.len();
        for index in (0..count).rev() {
            if self.quick_end(quick, cursors[index]).is_none() {
                count -= 1;
                cursors.swap(index, count);
            }
        }
        count
    }

    /// Whether every event has that form of the header.
    fn are_quick(&mut self, quick: &QuickHeader, cursors: &ColumnCursors<'_>) -> bool {
        let mut strangers = IdRangeCheck { ids: quick.ids, are_seen: false };
        if quick.ids != (0, u64::MAX) {
            let id = Field { scalar: quick.id, kind: Kind::Unsigned, id: FieldId(0) };
            self.field(
                &id,
                cursors.ahead(),
                cursors.in_step(),
                Self::blocks(cursors),
                &mut strangers,
            );
        }
        !strangers.are_seen
    }

    #[inline(always)]
    fn quick_end(&self, quick: &QuickHeader, mut cursor: ColumnCursor) -> Option<u64> {
        quick.end(cursor.position(), |position, id| {
            cursor.move_to(position);
            bits::read(self.bytes, cursor.at, id.bits, id.order)
        })
    }

    fn quick_header(
        &mut self,
        quick: &QuickHeader,
        cursors: &mut ColumnCursors<'_>,
        to: &mut impl Visitor,
    ) {
        self.run(quick.align, quick.lead_bits, quick.lead_fields, cursors, to);
        self.run(quick.tail_align, quick.tail_bits, quick.tail_fields, cursors, to);
    }

    #[inline]
    fn run<V: Visitor>(
        &mut self,
        align: Align,
        bits: u32,
        fields: Rows,
        cursors: &mut ColumnCursors<'_>,
        visitor: &mut V,
    ) {
        cursors.align(align);
        for field in fields.of(self.program.fields).iter().filter(|_| V::WANTS_FIELDS) {
            self.field(field, cursors.ahead(), cursors.in_step(), Self::blocks(cursors), visitor);
        }
        cursors.skip(bits.into());
    }

    /// A visitor that keeps the order stores values, and would rather have them all at once.
    #[inline(always)]
    fn blocks<'l>(
        cursors: &'l ColumnCursors<'_>,
    ) -> (&'l [CursorBlock], impl Iterator<Item = ColumnCursor> + use<'l, ORDERED>) {
        let (blocks, rest) =
            if ORDERED { (&[][..], cursors.behind()) } else { cursors.behind().as_chunks() };
        (blocks, rest.iter().copied())
    }

    /// Reads the field in a run that starts `ahead` bits after each cursor.
    #[inline(always)]
    fn field(
        &mut self,
        field: &Field,
        ahead: u64,
        step: Option<InStep>,
        cursors: (&[CursorBlock], impl Iterator<Item = ColumnCursor>),
        to: &mut impl Visitor,
    ) {
        if !to.wants(field.id) {
            return;
        }
        let offset = ahead + u64::from(field.scalar.offset);
        let column = Column { bytes: self.bytes, field, offset, step };
        match (field.kind, field.scalar.order) {
            (Kind::Unsigned, ByteOrder::Little) => column.read::<false, false>(cursors, to),
            (Kind::Unsigned, ByteOrder::Big) => column.read::<true, false>(cursors, to),
            (Kind::Signed, ByteOrder::Little) => column.read::<false, true>(cursors, to),
            (Kind::Signed, ByteOrder::Big) => column.read::<true, true>(cursors, to),
            (Kind::Bytes, _) => {
                (cursors.0.iter().flatten().copied().chain(cursors.1)).for_each(|cursor| {
                    let bytes = &self.bytes[((cursor.at + offset) / 8) as usize..];
                    to.bytes(
                        cursor.place(field.id, offset),
                        &bytes[..field.scalar.bits as usize / 8],
                    );
                })
            }
            _ => (cursors.0.iter().flatten().copied().chain(cursors.1)).for_each(|cursor| {
                self.machine(&cursor).visit(field, cursor.position() + offset, to)
            }),
        }
    }

    #[inline(never)]
    fn run_alone(&mut self, first: u32, cursor: &mut ColumnCursor, visitor: &mut impl Visitor) {
        let end = match ORDERED {
            true => self.machine(cursor).run(first, cursor.position(), visitor, &mut ()),
            false => self.machine(cursor).run(
                first,
                cursor.position(),
                &mut ValuesOnly(visitor),
                &mut (),
            ),
        };
        debug_assert!(end.is_ok(), "the event was scanned before");
        cursor.move_to(end.unwrap_or(cursor.position()));
    }

    #[inline(always)]
    fn machine(&mut self, cursor: &ColumnCursor) -> Machine<'_> {
        let window = Window::new(&self.bytes[(cursor.at / 8) as usize..], cursor.position() / 8);
        Machine::new(self.program, window, window.end(), self.slots)
    }
}

/// Looks for ids outside a range.
struct IdRangeCheck {
    ids: (u64, u64),
    are_seen: bool,
}

impl Visitor for IdRangeCheck {
    #[inline(always)]
    fn unsigned(&mut self, _: Place, id: u64) {
        self.are_seen |= id.wrapping_sub(self.ids.0) > self.ids.1 - self.ids.0;
    }
}
