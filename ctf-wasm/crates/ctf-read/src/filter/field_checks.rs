//! The checks on the fields of one trace, and what they find in an event or a packet.

use super::check::ValueCheck;
use super::value::{FilterValue, IndexGate, ValueSink};
use crate::{FieldId, Place};

/// A check on a field. All the fields that one term leads to share a slot.
#[derive(Debug)]
pub(super) struct FieldCheck {
    pub field: FieldId,
    pub slot: u32,
    pub task: CheckTask,
}

#[derive(Debug)]
pub(super) enum CheckTask {
    Check(ValueCheck),
    /// The field is an array, and only this element counts.
    Element(u64),
}

#[derive(Debug)]
pub(super) struct FieldChecks {
    /// For each field, its first row. It ends after the last field that has any.
    starts: Vec<u32>,
    rows: Vec<FieldCheck>,
}

impl FieldChecks {
    pub fn new(mut rows: Vec<FieldCheck>) -> Self {
        rows.sort_by_key(|field_check| field_check.field);
        let mut starts = Vec::new();
        for (field_check, row) in rows.iter().zip(0..) {
            starts.resize(field_check.field.0 as usize + 1, row);
        }
        starts.push(rows.len() as u32);
        Self { starts, rows }
    }

    pub fn fields(&self) -> impl Iterator<Item = FieldId> {
        self.rows.iter().map(|field_check| field_check.field)
    }

    #[inline(always)]
    pub fn on(&self, field: FieldId) -> &[FieldCheck] {
        match self.starts.get(field.0 as usize..) {
            Some(&[start, end, ..]) => &self.rows[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// For each slot, whether a value has passed its check.
#[derive(Debug, Default)]
pub(super) struct CheckResults(Vec<(bool, IndexGate)>);

impl CheckResults {
    pub fn passed(&self, slot: u32) -> bool {
        self.0[slot as usize].0
    }

    /// Clears the results, and returns the visitor that fills them. `buffer` is scratch space.
    pub fn start<'a>(
        &'a mut self,
        slots: u32,
        field_checks: &'a FieldChecks,
        buffer: &'a mut String,
    ) -> CheckVisitor<'a> {
        self.0.clear();
        self.0.resize(slots as usize, Default::default());
        CheckVisitor { slots: &mut self.0, field_checks, buffer }
    }
}

pub(super) struct CheckVisitor<'a> {
    slots: &'a mut [(bool, IndexGate)],
    field_checks: &'a FieldChecks,
    buffer: &'a mut String,
}

impl ValueSink for CheckVisitor<'_> {
    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        !self.field_checks.on(field).is_empty()
    }

    fn take(&mut self, place: Place, value: FilterValue<'_>) {
        for field_check in self.field_checks.on(place.field) {
            if let (CheckTask::Check(check), (passed @ false, gate)) =
                (&field_check.task, &mut self.slots[field_check.slot as usize])
            {
                *passed = gate.is_open() && check.passes(value, self.buffer);
            }
        }
    }

    #[inline]
    fn enter(&mut self, array: FieldId, index: Option<u64>) {
        for field_check in self.field_checks.on(array) {
            if let CheckTask::Element(wanted) = field_check.task {
                self.slots[field_check.slot as usize].1.enter(array, index, wanted);
            }
        }
    }
}
