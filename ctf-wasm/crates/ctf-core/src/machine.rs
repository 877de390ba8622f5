//! The interpreter. The scan and the visitors share it, each with its own specialised copy.

use crate::bits::{self, sign_extend};
use crate::program::{Field, Kind, Length, Op, Rows, Save, Stride, Target};
use crate::role::Roles;
use crate::wide::float;
use crate::{
    Bits, Fault, FaultKind, Place, Program, Reading, Visitor, WideInteger, Window, limits,
};

pub(crate) struct Machine<'a> {
    program: &'a Program<'a>,
    window: Window<'a>,
    /// No field may end after this position, which is inside the window.
    limit: u64,
    slots: &'a mut [u64],
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn new(
        program: &'a Program<'a>,
        window: Window<'a>,
        end: Bits,
        slots: &'a mut [u64],
    ) -> Self {
        Self { program, window, limit: end.min(window.end()).0, slots }
    }

    /// [`Machine::run`] for roles alone. In a build for size, its callers share one copy.
    #[inline]
    pub fn skim(&mut self, first: u32, at: u64, roles: &mut impl Roles) -> Result<u64, Fault> {
        self.run(first, at, &mut (), roles)
    }

    /// The same for fields alone.
    #[inline]
    pub fn walk(&mut self, first: u32, at: u64, visitor: &mut impl Visitor) -> Result<u64, Fault> {
        self.run(first, at, visitor, &mut ())
    }

    /// Runs from instruction `next` at `position`, and returns the position at [`Op::End`].
    #[inline(always)]
    pub fn run<V: Visitor, R: Roles>(
        &mut self,
        mut next: u32,
        mut position: u64,
        visitor: &mut V,
        roles: &mut R,
    ) -> Result<u64, Fault> {
        let mut empty_elements = 0;
        loop {
            let op = &self.program.ops[next as usize];
            next += 1;
            let here = |field| Place { field, position: Bits(position) };
            match *op {
                Op::End => return Ok(position),
                Op::Run { align, bits, fields, saves } => {
                    let start = align.apply(position);
                    position = start + u64::from(bits);
                    if position > self.limit {
                        return Err(self.run_past_end(fields, start, position));
                    }
                    if V::WANTS_FIELDS {
                        for field in fields.of(self.program.fields) {
                            self.visit(field, start + u64::from(field.scalar.offset), visitor);
                        }
                    }
                    for save in saves.of(self.program.saves) {
                        if R::WANTS_ROLES || !matches!(save.target, Target::Role(_)) {
                            let at = start + u64::from(save.scalar.offset);
                            self.save(
                                save,
                                self.saved_value(save, at),
                                save.scalar.bits,
                                at,
                                roles,
                            );
                        }
                    }
                }
                Op::Terminated { unit, id } => {
                    let rest = self.rest(position);
                    let Some(length) = bits::find_terminator(rest, unit.into()) else {
                        return Err(past_end(here(id), self.limit + 1));
                    };
                    visitor.bytes(here(id), &rest[..length]);
                    position += (length as u64 + u64::from(unit)) * 8;
                }
                Op::Bytes { length, id } => {
                    let end = self.end_of(here(id), self.length(length).saturating_mul(8))?;
                    visitor.bytes(here(id), self.window.between(Bits(position), Bits(end)));
                    position = end;
                }
                Op::Leb128 { kind, saves, id } => {
                    position = self.leb128(here(id), kind, saves, visitor, roles)?;
                }
                Op::Scalars { length, stride, element, id } => {
                    let element = &self.program.fields[element as usize];
                    let length = self.length(length);
                    let size = Stride { padded: stride, bits: element.scalar.bits }.total(length);
                    let end = self.end_of(here(id), size)?;
                    if V::WANTS_FIELDS {
                        visitor.array(here(id), length);
                        for index in 0..length {
                            visitor.element(id, index);
                            self.visit(element, position + index * u64::from(stride), visitor);
                        }
                        visitor.leave(id);
                    }
                    position = end;
                }
                Op::Loop { length, counter, stride, least_bits, exit, id } => {
                    let length = self.length(length);
                    if let Some(stride) = stride.filter(|_| !V::WANTS_FIELDS) {
                        (position, next) = (self.end_of(here(id), stride.total(length))?, exit);
                        continue;
                    }
                    if !V::WANTS_FIELDS {
                        self.end_of(here(id), length.saturating_mul(least_bits.into()))?;
                    }
                    visitor.array(here(id), length);
                    if length == 0 {
                        visitor.leave(id);
                        next = exit;
                    } else {
                        let state = [0, length, position, empty_elements];
                        self.slots[counter as usize..][..4].copy_from_slice(&state);
                        visitor.element(id, 0);
                    }
                }
                Op::Next { counter, first, id } => {
                    let [index, length, start, empty_before] =
                        &mut self.slots[counter as usize..][..4]
                    else {
                        unreachable!()
                    };
                    if *start == position {
                        // It read nothing, so the rest are alike, and a scan need only count them.
                        let alike = if V::WANTS_FIELDS { 1 } else { *length - *index };
                        let most = u64::from(limits::EMPTY_ELEMENTS);
                        let each = empty_elements - *empty_before + 1;
                        empty_elements = *empty_before + each * alike.min(most + 1);
                        if empty_elements > most {
                            return Err(fault(here(id), FaultKind::TooManyEmptyElements));
                        }
                        *index += alike - 1;
                    }
                    (*index, *start, *empty_before) = (*index + 1, position, empty_elements);
                    if index < length {
                        visitor.element(id, *index);
                        next = first;
                    } else {
                        visitor.leave(id);
                    }
                }
                Op::Switch { selector, cases, absent, id } => {
                    let value = self.slots[selector as usize];
                    let cases = cases.of(self.program.cases);
                    let case = cases.get(cases.partition_point(|case| case.high < value));
                    if let Some(case) = case.filter(|case| case.low <= value) {
                        visitor.option(here(id), case.option);
                        next = case.first;
                    } else {
                        next = absent.ok_or_else(|| fault(here(id), FaultKind::NoOption(value)))?;
                        visitor.empty(here(id));
                    }
                }
                Op::Leave { exit, id } => {
                    visitor.leave(id);
                    next = exit;
                }
                Op::EndView { start, first, last, id } => {
                    let start = start as usize;
                    if !first && self.slots[start + 1] != position {
                        return Err(fault(here(id), FaultKind::UnevenUnion));
                    }
                    self.slots[start + 1] = position;
                    if !last {
                        position = self.slots[start];
                    }
                }
                Op::FitUnit { origin, unit, bits } => {
                    // No event has 2^32 bits, and dividing 64 costs firmware a kilobyte.
                    let room = unit - (position - self.slots[origin as usize]) as u32 % unit;
                    if bits > room {
                        position += u64::from(room);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn visit(&self, field: &Field, position: u64, visitor: &mut impl Visitor) {
        let place = Place { field: field.id, position: Bits(position) };
        let (bytes, at, scalar) = (self.window.bytes, position - self.window.start, &field.scalar);
        let word = || bits::read(bytes, at, scalar.bits, scalar.order);
        // Tests in a row predict better than a jump table, and integers are most fields.
        if field.kind == Kind::Unsigned {
            return visitor.unsigned(place, word());
        }
        if field.kind == Kind::Signed {
            return visitor.signed(place, sign_extend(word(), scalar.bits));
        }
        self.visit_other(field, place, at, visitor);
    }

    #[inline]
    fn visit_other(&self, field: &Field, place: Place, at: u64, visitor: &mut impl Visitor) {
        let (bytes, scalar) = (self.window.bytes, &field.scalar);
        let word = || bits::read(bytes, at, scalar.bits, scalar.order);
        match field.kind {
            Kind::Bytes => {
                visitor.bytes(place, &bytes[(at / 8) as usize..][..scalar.bits as usize / 8]);
            }
            Kind::Empty => visitor.empty(place),
            Kind::Float { exponent_bits: 11 } if scalar.bits == 64 && !scalar.reversed => {
                visitor.float(place, f64::from_bits(word()));
            }
            Kind::Float { exponent_bits: 8 } if scalar.bits == 32 && !scalar.reversed => {
                visitor.float(place, f32::from_bits(word() as u32).into());
            }
            kind => {
                let number = WideInteger::fixed(bytes, at, scalar, is_signed(kind));
                visit_number(place, kind, number, visitor);
            }
        }
    }

    /// A value too wide for a slot saturates, so that it fits no array and selects no usual option.
    #[inline(always)]
    fn saved_value(&self, save: &Save, position: u64) -> u64 {
        let (bytes, at, scalar) = (self.window.bytes, position - self.window.start, &save.scalar);
        if scalar.is_word() {
            let word = bits::read(bytes, at, scalar.bits, scalar.order);
            if save.signed { sign_extend(word, scalar.bits) as u64 } else { word }
        } else if scalar.bits == 0 {
            0
        } else {
            WideInteger::fixed(bytes, at, scalar, save.signed).narrowed().unwrap_or(u64::MAX)
        }
    }

    #[inline(always)]
    fn save(&mut self, save: &Save, value: u64, bits: u32, position: u64, roles: &mut impl Roles) {
        match save.target {
            Target::Slot(slot) => self.slots[slot as usize] = value,
            Target::PositionSlot(slot) => self.slots[slot as usize] = position,
            Target::Role(role) => {
                roles.take(role, Reading { value, bits, position: position as u32 });
            }
        }
    }

    #[inline(never)]
    fn leb128(
        &mut self,
        place: Place,
        kind: Kind,
        saves: Rows,
        visitor: &mut impl Visitor,
        roles: &mut impl Roles,
    ) -> Result<u64, Fault> {
        let encoded = self.leb128_bytes(place)?;
        let number = WideInteger::leb128(encoded, is_signed(kind));
        visit_number(place, kind, number, visitor);
        for save in saves.of(self.program.saves) {
            let value = number.narrowed().unwrap_or(u64::MAX);
            self.save(save, value, number.bits(), place.position.0, roles);
        }
        Ok(place.position.0 + encoded.len() as u64 * 8)
    }

    /// Kept apart so that every copy of the interpreter shares it.
    #[inline(never)]
    fn leb128_bytes(&self, place: Place) -> Result<&'a [u8], Fault> {
        const LONGEST: usize = limits::NUMBER_BITS as usize / 7;
        let rest = self.rest(place.position.0);
        match rest.iter().take(LONGEST).position(|byte| byte & 0x80 == 0) {
            Some(last) => Ok(&rest[..=last]),
            None if rest.len() >= LONGEST => Err(fault(place, FaultKind::NumberTooLong)),
            None => Err(past_end(place, self.limit + 1)),
        }
    }

    #[inline(always)]
    fn length(&self, length: Length) -> u64 {
        match length {
            Length::Fixed(length) => length,
            Length::Slot(slot) => self.slots[slot as usize],
        }
    }

    #[inline(always)]
    fn rest(&self, position: u64) -> &'a [u8] {
        self.window.between(Bits(position), Bits(self.limit))
    }

    #[inline(always)]
    fn end_of(&self, place: Place, bits: u64) -> Result<u64, Fault> {
        let end = place.position.0.saturating_add(bits);
        if end > self.limit { Err(past_end(place, end)) } else { Ok(end) }
    }

    /// Blames the first field of a run that does not fit.
    #[cold]
    fn run_past_end(&self, fields: Rows, start: u64, end: u64) -> Fault {
        for Field { scalar, id, .. } in fields.of(self.program.fields) {
            let position = start + u64::from(scalar.offset);
            let end = position + u64::from(scalar.bits);
            if end > self.limit {
                return past_end(Place { field: *id, position: Bits(position) }, end);
            }
        }
        Fault::at(Bits(start), FaultKind::PastEnd(Bits(end)))
    }
}

fn is_signed(kind: Kind) -> bool {
    kind == Kind::Integer { signed: true }
}

#[inline(always)]
fn visit_number<V: Visitor>(place: Place, kind: Kind, number: WideInteger<'_>, visitor: &mut V) {
    match kind {
        _ if !V::WANTS_FIELDS => {}
        Kind::Boolean => visitor.boolean(place, number.narrowed() != Some(0)),
        Kind::Float { exponent_bits } => {
            visitor.float(place, float::to_double(&number, exponent_bits.into()));
        }
        _ => match number.narrowed() {
            Some(value) if is_signed(kind) => visitor.signed(place, value as i64),
            Some(value) => visitor.unsigned(place, value),
            None => visitor.wide(place, number),
        },
    }
}

#[cold]
fn fault(place: Place, kind: FaultKind) -> Fault {
    Fault { field: Some(place.field), ..Fault::at(place.position, kind) }
}

#[cold]
fn past_end(place: Place, end: u64) -> Fault {
    fault(place, FaultKind::PastEnd(Bits(end)))
}
