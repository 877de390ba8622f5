//! What a gap does to the model: all that it may have changed becomes unknown.

use super::threads::Scheduling;
use super::{Model, ModelInputs, ModelUpdate};
use crate::analyzer::{Analyzer, Occupant, SpanEnding, Stamp, Time};
use crate::names::{CpuId, Names, grown};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GapEdge {
    Begin,
    End,
    /// It ends, and has lasted since this time with no event in it.
    Both {
        since: Time,
    },
}

/// One end of a stretch of a track in which events may be missing.
#[derive(Clone, Copy)]
pub(crate) struct GapBoundary {
    /// The time of the last event before the gap, or of the first after it; and the number of the next.
    pub stamp: Stamp,
    pub edge: GapEdge,
    /// Whether only the pairing of events shows it.
    pub is_unpaired: bool,
}

impl Model {
    #[inline]
    pub(super) fn is_in_gap(&self, track: u32) -> bool {
        self.open_gaps.get(track as usize).is_some_and(|gaps| gaps.count > 0)
    }

    /// Whether it is in a gap that only events before this place show.
    pub(crate) fn is_amid_unpaired(&self) -> bool {
        self.unpaired_gaps > 0
    }

    pub(crate) fn take_gap(
        &mut self,
        gap: &GapBoundary,
        inputs: &ModelInputs<'_>,
        names: &mut Names,
        analyzer: &mut dyn Analyzer,
    ) {
        if let GapEdge::Both { since } = gap.edge {
            let begin = GapBoundary {
                stamp: Stamp { time: since, ..gap.stamp },
                edge: GapEdge::Begin,
                ..*gap
            };
            self.take_gap(&begin, inputs, names, analyzer);
        }
        let (Stamp { time, event, track }, begins) = (gap.stamp, gap.edge == GapEdge::Begin);
        let open = grown(&mut self.open_gaps, track as usize);
        match (gap.is_unpaired, begins) {
            (true, true) => {
                (self.unpaired_gaps, open.unpaired_since) = (self.unpaired_gaps + 1, time)
            }
            (true, false) => {
                self.unpaired_gaps -= 1;
                analyzer.unpaired(track, open.unpaired_since, time);
            }
            _ => {}
        }
        let (count, was_scheduling) =
            (if begins { open.count + 1 } else { open.count - 1 }, open.is_scheduling);
        let is_scheduling = inputs.pairing.is_scheduling(track);
        let mut update = ModelUpdate::new(self, gap.stamp, inputs, names, analyzer);
        if count == u32::from(begins) {
            if is_scheduling {
                update.forget_scheduler();
            }
            update.forget_interrupts();
            if inputs.wants_details {
                update.forget_objects();
            }
            update.analyzer.gap(update.system, time, begins);
            let system = update.own_system();
            system.open_gaps = system.open_gaps + u32::from(begins && is_scheduling)
                - u32::from(!begins && was_scheduling);
            system.resumed = Some(gap.stamp).filter(|_| is_scheduling).or(system.resumed);
            let open = &mut self.open_gaps[track as usize];
            (open.is_scheduling, open.since) =
                (is_scheduling, begins.then_some(time).or(open.since));
            *grown(&mut self.gap_ends.0, track as usize) = if begins { u64::MAX } else { event };
        }
        self.open_gaps[track as usize].count = count;
    }
}

/// The gaps that a track is in.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenGaps {
    count: u32,
    /// Whether they count among those of its system.
    is_scheduling: bool,
    unpaired_since: Time,
    /// When the last began.
    pub since: Option<Time>,
}

impl ModelUpdate<'_> {
    /// The CPUs of the track lose their occupants, and any thread that is on none may have run there.
    fn forget_scheduler(&mut self) {
        let Stamp { time, track, .. } = self.stamp;
        let is_on_track = |cpu: &CpuId| {
            self.model.cpus[cpu.index()].since.is_some_and(|since| since.track == track)
        };
        let own: Vec<_> =
            self.names.cpus_of(self.system).iter().copied().filter(is_on_track).collect();
        for cpu in own {
            let occupant = self.model.cpus[cpu.index()].occupant;
            self.close_turn(cpu, occupant, time, SpanEnding::Unseen);
            if let Occupant::Thread(thread) = occupant {
                self.lose_coverage_of(thread, time);
                self.bound_ends_in_thread(self.names.threads[thread.index()].symbol);
            }
            self.occupy(cpu, Occupant::Unknown, false);
        }
        *grown(&mut self.model.resumed, track as usize) = Some(self.stamp);
        for thread in std::mem::take(&mut self.own_system().known) {
            let known = &self.model.threads[thread.index()];
            let home = known.last_cpu.and_then(|cpu| self.model.cpus[cpu.index()].since);
            let is_elsewhere =
                self.habits.pins_threads() && home.is_some_and(|since| since.track != track);
            match known.state {
                Scheduling::Unknown | Scheduling::Ended => {}
                // A waking that shows that it waits may come from any CPU.
                Scheduling::Displaced => self.lose_coverage_of(thread, time),
                Scheduling::Ready(_) | Scheduling::Waiting(_) if !is_elsewhere => {
                    self.lose_coverage_of(thread, time)
                }
                _ => {
                    self.own_system().known.push(thread);
                    continue;
                }
            }
            self.thread(thread).is_listed = false;
        }
    }

    /// An interrupt whose exit is lost must not claim all that follows.
    fn forget_interrupts(&mut self) {
        let Model { cpus, spans, .. } = &mut *self.model;
        for cpu in self.names.cpus_of(self.system) {
            cpus[cpu.index()]
                .interrupts
                .retain(|&id| spans[id].span.begin.track != self.stamp.track);
        }
    }
}
