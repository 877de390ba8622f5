//! What the one pass over all events keeps.

use super::Budget;
use super::activity::ActivityLanes;
use super::derived::{Derived, as_drawn, draw_level, draw_queue, in_handler_lane};
use super::gaps::Gaps;
use super::priorities::Priorities;
use super::record::LaneRecords;
use crate::statistics::Tally;
use ctf_model::analyzer::{
    Activation, Analyzer, EventInfo, GapEnds, HeapUse, Priority, QueueUse, Span, SpanRole, Time,
    ValueRange,
};
use ctf_model::driver::{Pass, Snapshot};
use ctf_model::names::{CpuId, LaneId, ThreadId};
use ctf_model::rules::RulePlan;
use ctf_read::{Event, Problem};
use std::sync::Arc;

pub(super) struct LaneBuilder {
    pub record: LaneRecords,
    pub tally: Tally,
    pub gaps: Gaps,
    /// With these, it has the [`Derived`] lanes too.
    pub activity: Option<Arc<ActivityLanes>>,
    pub priorities: Priorities,
    /// The latest time so far.
    now: Time,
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
            priorities: Priorities::default(),
            now: 0,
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
        match span.role {
            SpanRole::Hold(_) if self.activity.is_some() => self.record.span(&as_drawn(span)),
            _ => self.record.span(span),
        }
        self.tally.span(span);
    }

    #[inline]
    fn event(&mut self, event: &EventInfo, gap_ends: &GapEnds) {
        self.now = event.now;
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

    fn wants_details(&self) -> bool {
        true
    }

    fn activation(&mut self, activation: &Activation) {
        self.tally.activation(activation);
    }

    fn interrupt(&mut self, cpu: CpuId, span: &Span) {
        if let Some(span) = self.activity.as_ref().and_then(|_| in_handler_lane(cpu, span)) {
            self.record.span(&span);
        }
    }

    fn queue(&mut self, used: QueueUse) {
        self.tally.queue(used);
        if self.activity.is_some() {
            draw_queue(used, self.now, &mut self.record);
        }
    }

    fn heap(&mut self, used: HeapUse) {
        self.tally.heap(used);
        let (bytes, blocks) = self.tally.heap_levels();
        let has_sizes = if used.is_free {
            self.record.lane(Derived::HeapBytes.id()).is_some()
        } else {
            used.block.size.is_some()
        };
        let lacks_sizes =
            self.record.lane(Derived::HeapBlocks.id()).is_some() || !(used.is_free || has_sizes);
        for (lane, level, is_shown) in
            [(Derived::HeapBytes, bytes, has_sizes), (Derived::HeapBlocks, blocks, lacks_sizes)]
        {
            if is_shown && self.activity.is_some() {
                draw_level(lane, self.now, level as f64, &mut self.record);
            }
        }
    }

    fn priority(&mut self, thread: ThreadId, _: Time, priority: Priority) {
        let first = self.priorities.set(thread, self.now, priority);
        if self.activity.is_some() && self.priorities.has_changed(thread) {
            for (priority, time) in first.into_iter().chain([(priority, self.now)]) {
                draw_level(
                    Derived::Priority(thread),
                    time,
                    priority.value.into(),
                    &mut self.record,
                );
            }
        }
    }

    fn gap(&mut self, system: u32, time: Time, begins: bool) {
        self.tally.gap(system, time, begins);
    }

    fn hole(&mut self, track: u32, begin: Time, end: Time) {
        self.tally.hole(track, begin, end);
    }
}
