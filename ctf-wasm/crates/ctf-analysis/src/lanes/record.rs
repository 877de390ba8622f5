//! The digests of all lanes.

use super::digest::{Digest, DigestEntry, SampleRange, Spans, Ticks};
use ctf_model::analyzer::{Analyzer, ROWS, Span, Time, ValueRange};
use ctf_model::names::{LaneId, grown};

/// Each lane uses one of these.
#[derive(Default)]
pub(super) struct LaneRecord {
    pub ticks: Digest<Ticks>,
    pub samples: Digest<SampleRange>,
    pub rows: Vec<Digest<Spans>>,
}

pub(super) struct LaneRecords {
    pub lanes: Vec<LaneRecord>,
    pub grain: Time,
    entries: usize,
    budget: usize,
}

impl LaneRecords {
    /// It keeps about `budget` entries.
    pub fn new(budget: usize) -> Self {
        Self { lanes: Vec::new(), grain: 1, entries: 0, budget }
    }

    /// Widens the grain if it is over its budget. Nothing in it is later than `now`.
    pub fn fit_budget(&mut self, now: Time) {
        if self.entries <= self.budget {
            return;
        }
        let size_at = |grain| {
            let of_lane = |lane: &LaneRecord| {
                let rows = lane.rows.iter().map(|row| row.size_at(grain));
                lane.ticks.size_at(grain) + lane.samples.size_at(grain) + rows.sum::<usize>()
            };
            self.lanes.iter().map(of_lane).sum::<usize>()
        };
        let grains: Vec<_> =
            (self.grain.ilog2() + 1..=now.max(1).ilog2() + 1).map(|bits| 1 << bits).collect();
        let too_fine = grains.partition_point(|&grain| size_at(grain) > self.budget / 4 * 3);
        self.grain = grains.get(too_fine).or(grains.last()).copied().unwrap_or(self.grain);
        self.entries = size_at(self.grain);
        // Each row needs an entry, however many there are.
        self.budget = self.budget.max(self.entries / 3 * 4);
        for lane in &mut self.lanes {
            lane.ticks.coarsen(self.grain);
            lane.samples.coarsen(self.grain);
            lane.rows.iter_mut().for_each(|row| row.coarsen(self.grain));
        }
    }
}

impl Analyzer for LaneRecords {
    fn span(&mut self, span: &Span) {
        let (grain, row) = (self.grain, usize::from(span.row));
        if span.row < ROWS && span.is_drawn() {
            let rows = &mut grown(&mut self.lanes, span.lane.index()).rows;
            if row >= rows.len() {
                rows.reserve_exact(row + 1 - rows.len());
                rows.resize_with(row + 1, Digest::default);
            }
            let entry = DigestEntry::of(span, rows[row].entries().last().map(|last| last.end));
            self.entries += usize::from(rows[row].push(entry, grain));
        }
    }

    #[inline]
    fn tick(&mut self, lane: LaneId, time: Time) {
        let grain = self.grain;
        self.entries += usize::from(
            grown(&mut self.lanes, lane.index()).ticks.push(DigestEntry::at(time, Ticks(1)), grain),
        );
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        let (grain, entry) = (self.grain, DigestEntry::at(time, SampleRange(1, values)));
        self.entries +=
            usize::from(grown(&mut self.lanes, lane.index()).samples.push(entry, grain));
    }
}
