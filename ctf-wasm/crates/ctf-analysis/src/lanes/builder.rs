//! What the one pass over all events keeps.

use super::Budget;
use super::activity::ActivityLanes;
use super::gaps::Gaps;
use super::record::LaneRecords;
use crate::statistics::{Tally, tell_tally};
use ctf_model::analyzer::{Analyzer, EventInfo, GapEnds, Span, Time, ValueRange};
use ctf_model::driver::{Pass, Snapshot};
use ctf_model::names::LaneId;
use ctf_model::rules::RulePlan;
use ctf_read::{Event, Problem};
use std::sync::Arc;

pub(super) struct LaneBuilder {
    pub record: LaneRecords,
    pub tally: Tally,
    pub gaps: Gaps,
    pub activity: Option<Arc<ActivityLanes>>,
    /// Places where a replay can start.
    pub snapshots: Vec<Snapshot>,
    /// The least number of events from one snapshot to the next.
    spacing: u64,
    snapshot_bytes: usize,
    most_snapshot_bytes: usize,
}

impl LaneBuilder {
    pub fn new(budget: Budget, plan: Arc<RulePlan>, activity: Option<ActivityLanes>) -> Self {
        Self {
            record: LaneRecords::new(budget.entries),
            gaps: Gaps::new(plan.tracks.len()),
            tally: Tally::new(plan, None),
            activity: activity.map(Arc::new),
            snapshots: Vec::new(),
            spacing: budget.snapshot_spacing,
            snapshot_bytes: 0,
            most_snapshot_bytes: budget.snapshot_bytes,
        }
    }

    /// Keeps within the budget, takes the pass's snapshots, and asks for the next.
    pub fn maintain(&mut self, pass: &mut Pass) {
        self.record.fit_budget(pass.driver.model.now);
        for snapshot in std::mem::take(&mut pass.driver.snapshots) {
            self.snapshot_bytes += snapshot.bytes();
            self.snapshots.push(snapshot);
            if self.snapshot_bytes > self.most_snapshot_bytes {
                self.thin_snapshots();
            }
        }
        if pass.next_snapshot == u64::MAX {
            let spacing = self.spacing.max(pass.driver.model.size() as u64);
            pass.next_snapshot = pass.driver.events().saturating_add(spacing).min(u64::MAX - 1);
        }
    }

    fn thin_snapshots(&mut self) {
        let mut count = 0;
        self.snapshots.retain(|_| {
            count += 1;
            count % 2 == 0
        });
        self.snapshot_bytes = self.snapshots.iter().map(Snapshot::bytes).sum();
        self.spacing = self.spacing.saturating_mul(2);
    }
}

impl Analyzer for LaneBuilder {
    #[inline]
    fn span(&mut self, span: &Span) {
        self.record.span(span);
        self.tally.span(span);
    }

    #[inline]
    fn event(&mut self, event: &EventInfo, gap_ends: &GapEnds) {
        self.tally.event(event, gap_ends);
        let lanes = self.activity.as_ref().and_then(|activity| activity.lanes_of(event));
        lanes.into_iter().flatten().for_each(|lane| self.record.tick(lane, event.now));
    }

    fn tick(&mut self, lane: LaneId, time: Time) {
        self.record.tick(lane, time);
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        self.record.values(lane, time, values);
        self.tally.values(lane, time, values);
    }

    fn unpaired(&mut self, track: u32, begin: Time, end: Time) {
        self.tally.unpaired(track, begin, end);
        self.gaps.add_unpaired(track as usize, begin, end);
    }

    #[inline]
    fn arrival(&mut self, track: u32, event: &Event<'_>, time: Time) {
        self.gaps.see(track as usize, event, time);
    }

    fn problem(&mut self, track: u32, problem: &Problem, time: Option<Time>) {
        self.tally.problem(track, problem, time);
        self.gaps.add(track as usize, problem, time);
    }

    tell_tally!();
}
