//! What the one pass over all events keeps.

use super::Budget;
use super::gaps::Gaps;
use super::lanes::{LaneId, Sink, Span, Time, Values};
use super::machine::{Snapshot, State};
use super::plan::Plan;
use super::record::Record;
use super::run::Witness;
use super::tally::Tally;
use ctf_read::{Event, Mark, Problem};
use std::sync::Arc;

pub(super) struct Pass {
    pub record: Record,
    pub tally: Tally,
    pub gaps: Gaps,
    /// Places where a replay can start.
    pub snapshots: Vec<(Mark, Snapshot)>,
    /// The events from one to the next, at least.
    spacing: u64,
    snapshot_bytes: usize,
    most_snapshot_bytes: usize,
}

impl Pass {
    pub fn new(budget: Budget, plan: Arc<Plan>) -> Self {
        Self {
            record: Record::new(budget.entries),
            gaps: Gaps::new(plan.track_systems.len()),
            tally: Tally::new(plan, 0, Time::MAX),
            snapshots: Vec::new(),
            spacing: budget.snapshot_spacing,
            snapshot_bytes: 0,
            most_snapshot_bytes: budget.snapshot_bytes,
        }
    }

    fn thin_snapshots(&mut self) {
        let mut count = 0;
        self.snapshots.retain(|_| {
            count += 1;
            count % 2 == 0
        });
        self.snapshot_bytes = self.snapshots.iter().map(|(_, snapshot)| snapshot.bytes()).sum();
        self.spacing = self.spacing.saturating_mul(2);
    }
}

impl Sink for Pass {
    #[inline]
    fn span(&mut self, span: &Span) {
        self.record.span(span);
        self.tally.span(span);
    }

    fn latency(&mut self, span: &Span) {
        self.tally.latency(span);
    }

    #[inline]
    fn tick(&mut self, lane: LaneId, time: Time) {
        self.record.tick(lane, time);
    }

    #[inline]
    fn values(&mut self, lane: LaneId, time: Time, values: Values) {
        self.record.values(lane, time, values);
    }
}

impl Witness for Pass {
    fn round(&mut self, state: &State, mark: impl FnOnce() -> Option<Mark>) {
        self.record.economize(state.now);
        let since = state.event - self.snapshots.last().map_or(0, |(_, last)| last.event);
        if since >= self.spacing.max(state.size() as u64)
            && let Some(mark) = mark()
        {
            let snapshot = state.snapshot();
            self.snapshot_bytes += snapshot.bytes();
            self.snapshots.push((mark, snapshot));
            if self.snapshot_bytes > self.most_snapshot_bytes {
                self.thin_snapshots();
            }
        }
    }

    #[inline]
    fn event(&mut self, track: usize, event: &Event<'_>, now: Time) {
        self.gaps.see(track, event, now);
    }

    #[inline]
    fn count(&mut self, series: usize, track: usize, state: &State, has_time: bool) {
        self.tally.count(series, track, state, has_time);
    }

    fn problem(&mut self, track: usize, problem: &Problem, time: Option<Time>) {
        self.tally.problem(track, problem, time);
        self.gaps.add(track, problem, time);
    }
}
