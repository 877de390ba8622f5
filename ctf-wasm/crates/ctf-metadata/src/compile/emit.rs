//! The instructions for each class of field.

use super::Compiler;
use crate::known::KnownAlignment;
use crate::{Choice, Kind, Layout, Length, Location, Meaning};
use ctf_core::program::{self, Case, Field, Op, Rows, Save, Scalar, Stride, Target};
use ctf_core::{ByteOrder, FieldId};

/// Longer strings and blobs get an instruction of their own.
const LONGEST_FUSED_BYTES: u64 = 1 << 20;

/// The start of a structure with C bit-fields: in a slot, and as an offset in a run.
struct UnitOrigin {
    slot: u32,
    run: usize,
    offset: u64,
}

impl Compiler<'_> {
    pub(super) fn field(&mut self, id: FieldId) {
        let field = &self.metadata[id];
        self.align(field.alignment);
        if field.kind.integer().is_none() {
            field.roles.iter().for_each(|&role| self.save_here(Target::Role(role)));
        }
        match &field.kind {
            Kind::Integer(_) | Kind::Float { .. } => self.number(id),
            Kind::Text { encoding, length: None } => {
                self.push(Op::Terminated { unit: encoding.unit(), id });
                self.known = self.known.plus_multiple_of(8);
            }
            Kind::Text { length: Some(length), .. } | Kind::Blob(length) => self.bytes(id, length),
            Kind::Structure(members) if !members.is_empty() => self.structure(members),
            Kind::Null | Kind::Structure(_) => self.add_field(id, program::Kind::Empty, 0),
            Kind::Union(views) => self.union(id, views),
            Kind::Array { length, element } => self.array(id, length, *element),
            Kind::Optional { selector, present } => {
                self.switch(id, selector, std::slice::from_ref(present), true)
            }
            Kind::Variant { selector, options } => self.switch(id, selector, options, false),
        }
    }

    fn layout(&self, id: FieldId) -> Option<Layout> {
        self.metadata[id].kind.layout()
    }

    fn is_signed(&self, id: FieldId) -> bool {
        self.metadata[id].kind.integer().is_some_and(|integer| integer.signed)
    }

    /// How to read a number at the run's end. One of variable length has no bits there.
    fn number_here(&self, id: FieldId) -> Field {
        let scalar =
            self.layout(id).map_or(self.here(), |Layout { bits, order, reversed, .. }| {
                let order = order.or(self.metadata.native_order).unwrap_or(ByteOrder::Little);
                Scalar { bits, order, reversed, ..self.here() }
            });
        let signed = self.is_signed(id);
        let kind = match &self.metadata[id].kind {
            &Kind::Float { exponent_bits, .. } => program::Kind::Float { exponent_bits },
            Kind::Integer(integer) if matches!(integer.meaning, Meaning::Boolean) => {
                program::Kind::Boolean
            }
            _ if !(scalar.is_word() && self.fused) => program::Kind::Integer { signed },
            _ if signed => program::Kind::Signed,
            _ => program::Kind::Unsigned,
        };
        Field { scalar, kind, id }
    }

    fn number(&mut self, id: FieldId) {
        let is_fixed = self.layout(id).is_some();
        if !is_fixed {
            self.close_run();
        }
        let (field, signed) = (self.number_here(id), self.is_signed(id));
        let roles = self.metadata[id].roles.iter().map(|&role| Target::Role(role));
        let targets = roles.chain(self.slots.written_by(id).iter().map(|&slot| Target::Slot(slot)));
        self.code.saves.extend(targets.map(|target| Save { scalar: field.scalar, signed, target }));
        if is_fixed {
            self.code.fields.push(field);
            self.skip(field.scalar.bits.into());
        } else {
            let (_, saves) = self.run_rows();
            self.start_run();
            self.push(Op::Leb128 { kind: field.kind, saves, id });
            self.known = self.known.plus_multiple_of(8);
        }
    }

    /// Where the length is. A prefix is read here, and then aligned past to `alignment`.
    fn length(&mut self, length: &Length, alignment: u64) -> program::Length {
        match length {
            Length::Fixed(length) => program::Length::Fixed(*length),
            Length::Field(location) => program::Length::Slot(self.slots.of(location)),
            Length::Prefix(prefix) => {
                let (slot, scalar) = (self.slots.take(1), self.number_here(*prefix).scalar);
                self.code.saves.push(Save {
                    scalar,
                    signed: self.is_signed(*prefix),
                    target: Target::Slot(slot),
                });
                self.skip(scalar.bits.into());
                self.align(alignment);
                program::Length::Slot(slot)
            }
        }
    }

    fn bytes(&mut self, id: FieldId, length: &Length) {
        match self.length(length, 8) {
            program::Length::Fixed(bytes @ ..=LONGEST_FUSED_BYTES) if self.fused => {
                self.add_field(id, program::Kind::Bytes, bytes as u32 * 8);
            }
            length => {
                self.push(Op::Bytes { length, id });
                self.known = self.known.plus_multiple_of(8);
            }
        }
    }

    fn structure(&mut self, members: &[FieldId]) {
        let has_units = members
            .iter()
            .any(|&member| self.layout(member).is_some_and(|layout| layout.unit.is_some()));
        let origin = has_units.then(|| {
            let slot = self.slots.take(1);
            self.save_here(Target::PositionSlot(slot));
            UnitOrigin { slot, run: self.code.ops.len(), offset: self.run.bits }
        });
        for &member in members {
            if let (Some(origin), Some(Layout { unit: Some(unit), bits, .. })) =
                (&origin, self.layout(member))
            {
                self.fit_unit(origin, unit, bits);
            }
            self.field(member);
        }
    }

    fn fit_unit(&mut self, origin: &UnitOrigin, unit: u32, bits: u32) {
        if self.fused && origin.run == self.code.ops.len() {
            let room = u64::from(unit) - (self.run.bits - origin.offset) % u64::from(unit);
            self.skip(if room < bits.into() { room } else { 0 });
        } else {
            self.push(Op::FitUnit { origin: origin.slot, unit, bits });
            self.known = KnownAlignment::NOTHING;
        }
    }

    fn union(&mut self, id: FieldId, views: &[FieldId]) {
        let (start, known) = (self.slots.take(2), self.known);
        self.save_here(Target::PositionSlot(start));
        for (index, &view) in views.iter().enumerate() {
            self.known = known;
            self.field(view);
            self.push(Op::EndView { start, first: index == 0, last: index + 1 == views.len(), id });
        }
    }

    fn array(&mut self, id: FieldId, length: &Length, element: FieldId) {
        let alignment = self.metadata[element].alignment;
        let length = self.length(length, alignment);
        self.close_run();
        let before = self.known;
        // A stride only holds from a first element that needs no padding.
        let has_stride = self.fused && self.metadata[id].alignment >= alignment;
        let is_plain =
            self.slots.written_by(element).is_empty() && self.metadata[element].roles.is_empty();
        let stride = if let Some(layout) = self.layout(element).filter(|_| has_stride && is_plain) {
            let stride = Stride {
                padded: layout.bits.next_multiple_of(alignment as u32),
                bits: layout.bits,
            };
            let element = self.number_here(element);
            self.code.fields.push(element);
            self.start_run();
            self.push(Op::Scalars {
                length,
                stride: stride.padded,
                element: self.code.fields.len() as u32 - 1,
                id,
            });
            Some(stride)
        } else {
            self.array_loop(id, length, element, has_stride)
        };
        self.known = match (stride, length) {
            (Some(stride), program::Length::Fixed(length)) => before.plus(stride.total(length)),
            (Some(stride), _) => before.plus_multiple_of((stride.padded | stride.bits).into()),
            (None, _) => before.either(self.known),
        };
    }

    /// Returns the size of an element, if it is fixed.
    fn array_loop(
        &mut self,
        id: FieldId,
        length: program::Length,
        element: FieldId,
        may_have_stride: bool,
    ) -> Option<Stride> {
        let (counter, start) = (self.slots.take(4), self.push(Op::End));
        self.known = KnownAlignment::NOTHING;
        self.field(element);
        let last = self.push(Op::Next { counter, first: start + 1, id });
        let has_roles =
            self.metadata.subtree(Some(element)).any(|id| !self.metadata[id].roles.is_empty());
        let size = self
            .code
            .fixed_size(start + 1..last)
            .filter(|&(_, bits)| may_have_stride && bits > 0 && !has_roles);
        let stride = size.and_then(|(align, bits)| {
            Some(Stride { padded: align.apply(bits.into()).try_into().ok()?, bits })
        });
        let (least_bits, exit) = (self.least_bits(element), last + 1);
        self.code.ops[start as usize] = Op::Loop { length, counter, stride, least_bits, exit, id };
        stride
    }

    /// A lower bound on a field's size.
    fn least_bits(&self, id: FieldId) -> u32 {
        let times = |length: &Length, bits: u32| match *length {
            Length::Fixed(length) => bits.saturating_mul(length.try_into().unwrap_or(u32::MAX)),
            Length::Prefix(prefix) => self.least_bits(prefix),
            Length::Field(_) => 0,
        };
        match &self.metadata[id].kind {
            Kind::Null | Kind::Optional { .. } => 0,
            Kind::Integer(_) | Kind::Float { .. } | Kind::Text { length: None, .. } => {
                self.layout(id).map_or(8, |layout| layout.bits)
            }
            Kind::Text { length: Some(length), .. } | Kind::Blob(length) => times(length, 8),
            Kind::Array { length, element } => times(length, self.least_bits(*element)),
            Kind::Structure(members) => {
                members.iter().fold(0, |sum, &member| sum.saturating_add(self.least_bits(member)))
            }
            Kind::Union(views) => views.first().map_or(0, |&view| self.least_bits(view)),
            Kind::Variant { options, .. } => {
                options.iter().map(|option| self.least_bits(option.field)).min().unwrap_or(0)
            }
        }
    }

    fn switch(
        &mut self,
        id: FieldId,
        selector: &Location,
        options: &[Choice],
        may_be_absent: bool,
    ) {
        for slot in self.slots.cleared_by(id).to_vec() {
            self.save_here(Target::Slot(slot));
        }
        let (start, before) = (self.push(Op::End), self.known);
        let mut after = may_be_absent.then_some(before);
        let (mut cases, mut leaves) = (Vec::new(), Vec::new());
        let signed = self.is_signed(selector.targets[0]);
        for (choice, option) in options.iter().zip(0..) {
            let first = self.code.ops.len() as u32;
            let bounds = choice.ranges.iter().flat_map(|range| unsigned_bounds(range, signed));
            cases.extend(bounds.map(|(low, high)| Case { low, high, option, first }));
            self.known = before;
            self.field(choice.field);
            leaves.push(self.push(Op::End));
            after = Some(after.map_or(self.known, |after| after.either(self.known)));
        }
        let exit = self.code.ops.len() as u32;
        leaves.into_iter().for_each(|leave| self.code.ops[leave as usize] = Op::Leave { exit, id });
        let (selector, cases) = (self.slots.of(selector), self.add_cases(cases));
        self.code.ops[start as usize] =
            Op::Switch { selector, cases, absent: may_be_absent.then_some(exit), id };
        self.known = after.unwrap_or(before);
    }

    /// Where ranges overlap, the one that starts lower wins.
    fn add_cases(&mut self, mut cases: Vec<Case>) -> Rows {
        cases.sort_by_cached_key(|case| case.low);
        let start = self.code.cases.len() as u32;
        let mut free = Some(0);
        for case in cases {
            if let Some(low) = free.filter(|&free| free <= case.high) {
                self.code.cases.push(Case { low: low.max(case.low), ..case });
                free = case.high.checked_add(1);
            }
        }
        Rows { start, end: self.code.cases.len() as u32 }
    }
}

/// The part of `range` that a slot can hold, as the slot holds it: a signed range splits at zero.
fn unsigned_bounds(range: &crate::Range, signed: bool) -> impl Iterator<Item = (u64, u64)> {
    let halves: [(i128, i128); 2] = if signed {
        [(i64::MIN.into(), -1), (0, i64::MAX.into())]
    } else {
        [(0, -1), (0, u64::MAX.into())]
    };
    let clamped = halves.map(|(low, high)| (low.max(*range.start()), high.min(*range.end())));
    clamped
        .into_iter()
        .filter(|(low, high)| low <= high)
        .map(|(low, high)| (low as u64, high as u64))
}
