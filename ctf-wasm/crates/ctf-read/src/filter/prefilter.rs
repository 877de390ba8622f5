//! Ruling events out by column, which is several times as fast as visiting each.
//!
//! Where checks seldom pass, this leaves only a few events to look at.

use super::check::ValueCheck;
use super::field_checks::{CheckTask, FieldCheck, FieldChecks};
use super::number::Number;
use super::plan::{ClassForecast, TracePlan, Verdict};
use super::value::{Feeder, FilterValue, ValueSink};
use crate::{ClassGroups, Events, FieldId, Place};
use ctf_core::{Bits, Record};
use std::cmp::Ordering;

/// With fewer events, setting the columns up costs more than it saves.
const FEWEST_EVENTS: usize = 16;
/// The prefilter gives up once more than one value in this many events passes a check.
const EVENTS_PER_PASS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct ColumnPrefilter {
    groups: ClassGroups,
    passes: Vec<Bits>,
    buffers: [String; 2],
}

impl ColumnPrefilter {
    /// Sets `is_clear` for each event. Where it is true, no field passes any check.
    pub fn run(
        &mut self,
        plan: &TracePlan,
        forecasts: &[ClassForecast],
        events: &Events<'_>,
        is_clear: &mut Vec<bool>,
    ) {
        let records = events.records();
        is_clear.clear();
        is_clear.resize(records.len(), false);
        if !plan.asks_body || records.len() < FEWEST_EVENTS {
            return;
        }
        let Self { groups, passes, buffers: [buffer, folded] } = self;
        let most = records.len() / EVENTS_PER_PASS;
        passes.clear();
        let sink = Passes { field_checks: &plan.field_checks, passes, most, buffer: folded };
        let mut feeder = Feeder { metadata: events.schema().metadata(), buffer, sink };
        let is_undecided = |class: usize| forecasts[class].any == Verdict::Depends;
        events.visit_columns_of(is_undecided, groups, &mut (), &mut feeder);
        if passes.len() <= most {
            is_clear.fill(true);
            blame(passes, records, is_clear);
        }
    }
}

/// Clears `is_clear` for the events at `passes`. A position does not identify its packet, so it
/// counts in every packet.
fn blame(passes: &[Bits], records: &[Record], mut is_clear: &mut [bool]) {
    if passes.is_empty() {
        return;
    }
    for packet in records.chunk_by(|a, b| a.tag == b.tag && a.position < b.position) {
        let (marks, rest) = is_clear.split_at_mut(packet.len());
        is_clear = rest;
        if passes.len() >= packet.len() {
            marks.fill(false);
            continue;
        }
        for &pass in passes {
            let after = packet.partition_point(|record| record.position <= pass);
            let Some(index) = after.checked_sub(1) else { continue };
            // An empty string that ends an event is where the next one starts.
            let first = index.saturating_sub(usize::from(packet[index].position == pass));
            marks[first..=index].fill(false);
        }
    }
}

/// Notes the positions of values that pass a check, up to one more than `most`.
struct Passes<'a> {
    field_checks: &'a FieldChecks,
    passes: &'a mut Vec<Bits>,
    most: usize,
    buffer: &'a mut String,
}

impl ValueSink for Passes<'_> {
    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        self.passes.len() <= self.most && !self.field_checks.on(field).is_empty()
    }

    #[inline(always)]
    fn take(&mut self, place: Place, value: FilterValue<'_>) {
        for field_check in self.field_checks.on(place.field) {
            if matches!(&field_check.task, CheckTask::Check(check) if check.passes(value, self.buffer))
            {
                return self.passes.push(place.position);
            }
        }
    }

    #[inline(always)]
    fn integers(&mut self, field: FieldId, values: impl Iterator<Item = (Place, i128)>) {
        if let [
            FieldCheck {
                task: CheckTask::Check(ValueCheck::Number(operator, Number::Integer(bound))),
                ..
            },
        ] = self.field_checks.on(field)
        {
            let outcomes = [Ordering::Less, Ordering::Equal, Ordering::Greater]
                .map(|order| operator.holds(Some(order)));
            let passing =
                values.filter(|(_, value)| outcomes[(value.cmp(bound) as i8 + 1) as usize]);
            return passing.for_each(|(place, _)| self.passes.push(place.position));
        }
        values.for_each(|(place, value)| {
            self.take(place, FilterValue::Number(&Number::Integer(value)))
        });
    }

    fn enter(&mut self, _: FieldId, _: Option<u64>) {}
}
