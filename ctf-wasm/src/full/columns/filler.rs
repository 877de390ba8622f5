//! Visitors that put values in columns.

use super::table::{Column, Table};
use crate::plan::Plan;
use ctf_read::{FieldId, Place, Visitor};

/// Appends each value to its column, in the table of the class in hand.
pub(super) struct Filler<'a> {
    pub plan: &'a Plan,
    pub slots: &'a [u32],
    pub tables: &'a mut [Option<Box<Table>>],
    /// Taken from that table while they are filled, so that a value is one step from its place.
    columns: Vec<Column>,
    class: Option<usize>,
}

impl<'a> Filler<'a> {
    #[inline]
    pub fn new(plan: &'a Plan, slots: &'a [u32], tables: &'a mut [Option<Box<Table>>]) -> Self {
        Self { plan, slots, tables, columns: Vec::new(), class: None }
    }

    /// It must be turned to no class at the end.
    #[inline]
    pub fn turn_to(&mut self, class: Option<usize>) {
        for class in [std::mem::replace(&mut self.class, class), class].into_iter().flatten() {
            if let Some(table) = &mut self.tables[class] {
                std::mem::swap(&mut table.columns, &mut self.columns);
            }
        }
    }

    #[inline(always)]
    fn column(&mut self, field: FieldId) -> Option<&mut Column> {
        self.columns.get_mut(*self.slots.get(field.0 as usize)? as usize)
    }
}

impl Visitor for Filler<'_> {
    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        self.slots[field.0 as usize] != u32::MAX
    }

    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.signed(place, value as i64);
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        if let Some(column) = self.column(place.field) {
            column.elements.push(if column.is_double {
                (value as f64).to_bits()
            } else {
                value as u64
            });
        }
    }

    #[inline(always)]
    fn integers<const SIGNED: bool>(
        &mut self,
        field: FieldId,
        count: usize,
        values: impl Iterator<Item = (Place, u64)>,
    ) {
        let Some(Column { is_double, elements, .. }) = self.column(field) else { return };
        if *is_double {
            values.for_each(|(_, value)| elements.push((value as i64 as f64).to_bits()));
        } else {
            elements.extend(count, values.map(|(_, value)| value));
        }
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        if let Some(column) = self.column(place.field) {
            column.elements.push(value.to_bits());
        }
    }

    #[inline(always)]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        let form = self.plan.fields[place.field.0 as usize].text_form;
        let Some(column) = self.column(place.field) else { return };
        let value = form.decode(value);
        column.elements.buffer.append(&value);
        column.ends.push(value.len() as u64);
    }

    fn array(&mut self, place: Place, length: u64) {
        if let Some(column) = self.column(place.field) {
            column.ends.push(length);
        }
    }
}

/// Notes the numbers of a packet's context, which each of its rows repeats.
pub(super) struct Repeated<'a> {
    pub slots: &'a [u32],
    /// Each one's column, and its word as an integer and as a double.
    pub words: &'a mut Vec<(usize, [u64; 2])>,
}

impl Repeated<'_> {
    fn note(&mut self, place: Place, words: [u64; 2]) {
        let slot = self.slots[place.field.0 as usize];
        self.words.extend((slot != u32::MAX).then_some((slot as usize, words)));
    }

    pub fn repeat(words: &[(usize, [u64; 2])], count: usize, columns: &mut [Column]) {
        for &(slot, words) in words {
            let column = &mut columns[slot];
            column.elements.repeat(count, words[usize::from(column.is_double)]);
        }
    }
}

impl Visitor for Repeated<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.signed(place, value as i64);
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.note(place, [value as u64, (value as f64).to_bits()]);
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.note(place, [value.to_bits(); 2]);
    }
}
