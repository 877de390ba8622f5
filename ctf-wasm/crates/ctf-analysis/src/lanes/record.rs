//! The digests of all lanes.

use super::derived::Derived;
use super::digest::{Digest, DigestEntry, SampleRange, Spans, Ticks};
use ctf_model::analyzer::{Analyzer, ROWS, Span, Time, ValueRange};
use ctf_model::names::{LaneId, grown};
use foldhash::HashMap;

/// The most [`Derived`] lanes.
const MOST_DERIVED: usize = 4096;

/// Each lane uses one of these.
#[derive(Default)]
pub(super) struct LaneRecord {
    pub ticks: Digest<Ticks>,
    pub samples: Digest<SampleRange>,
    pub rows: Vec<Digest<Spans>>,
}

pub(super) struct LaneRecords {
    lanes: Vec<LaneRecord>,
    derived: HashMap<LaneId, LaneRecord>,
    /// Whether some derived lanes are left out.
    pub is_abridged: bool,
    pub grain: Time,
    entries: usize,
    budget: usize,
}

impl LaneRecords {
    /// It keeps about `budget` entries.
    pub fn new(budget: usize) -> Self {
        let (lanes, derived, is_abridged) = Default::default();
        Self { lanes, derived, is_abridged, grain: 1, entries: 0, budget }
    }

    pub fn lane(&self, id: LaneId) -> Option<&LaneRecord> {
        self.lanes.get(id.index()).or_else(|| self.derived.get(&id))
    }

    pub fn derived_ids(&self) -> impl Iterator<Item = LaneId> {
        self.derived.keys().copied()
    }

    #[inline]
    fn lane_mut(&mut self, id: LaneId) -> Option<&mut LaneRecord> {
        if Derived::of(id).is_none() {
            return Some(grown(&mut self.lanes, id.index()));
        }
        if self.derived.len() == MOST_DERIVED && !self.derived.contains_key(&id) {
            self.is_abridged = true;
            return None;
        }
        Some(self.derived.entry(id).or_default())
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
            self.lanes.iter().chain(self.derived.values()).map(of_lane).sum::<usize>()
        };
        let grains: Vec<_> =
            (self.grain.ilog2() + 1..=now.max(1).ilog2() + 1).map(|bits| 1 << bits).collect();
        let too_fine = grains.partition_point(|&grain| size_at(grain) > self.budget / 4 * 3);
        self.grain = grains.get(too_fine).or(grains.last()).copied().unwrap_or(self.grain);
        self.entries = size_at(self.grain);
        // Each row needs an entry, however many there are.
        self.budget = self.budget.max(self.entries / 3 * 4);
        for lane in self.lanes.iter_mut().chain(self.derived.values_mut()) {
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
            let Some(LaneRecord { rows, .. }) = self.lane_mut(span.lane) else { return };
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
        let (grain, entry) = (self.grain, DigestEntry::at(time, Ticks(1)));
        let is_new = self.lane_mut(lane).is_some_and(|lane| lane.ticks.push(entry, grain));
        self.entries += usize::from(is_new);
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        let (grain, entry) = (self.grain, DigestEntry::at(time, SampleRange(1, values)));
        let is_new = self.lane_mut(lane).is_some_and(|lane| lane.samples.push(entry, grain));
        self.entries += usize::from(is_new);
    }
}
