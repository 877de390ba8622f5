//! What is still under way, as far as the traces show it.

use super::cpus::turn_spans;
use super::latencies::latency_span;
use super::threads::{Scheduling, off_cpu_span};
use super::{Model, ModelInputs};
use crate::analyzer::{Analyzer, Occupant, Span, SpanEnding, Stamp, Time};
use crate::names::{CpuId, Names, ThreadId};

/// The time that the traces cover.
#[derive(Clone, Default)]
pub struct Extents {
    /// The first and the last time of each system.
    pub systems: Vec<Option<(Time, Time)>>,
    /// For each track, the time after which it shows nothing.
    pub track_ends: Vec<Time>,
}

impl Extents {
    /// The last time of any system.
    pub fn last(&self) -> Option<Time> {
        self.systems.iter().flatten().map(|&(_, last)| last).max()
    }
}

impl Model {
    pub(crate) fn emit_unfinished(
        &self,
        extents: &Extents,
        inputs: &ModelInputs<'_>,
        names: &Names,
        analyzer: &mut dyn Analyzer,
    ) {
        self.emit_turns(extents, inputs, names, analyzer);
        self.emit_threads(extents, inputs, names, analyzer);
        let latest = extents.last().unwrap_or(0);
        for open in self.spans.all() {
            let track = open.span.begin.track;
            let end = (extents.track_ends[track as usize], track);
            let span = self.ended(open, end, SpanEnding::Unseen, names, inputs.plan);
            analyzer.span(&span);
            if let Some(cpu) =
                open.cpu.filter(|_| inputs.wants_details && open.parked_with.is_none())
            {
                analyzer.interrupt(cpu, &span);
            }
        }
        let end_of = |system: u32| Some(extents.systems[system as usize]?.1);
        self.emit_open_objects(&end_of, false, names, analyzer);
        for shown in self.plotted.values() {
            let system = extents.systems[inputs.plan.system_of(shown.begin.track) as usize];
            let end = system.map_or(latest, |(_, last)| last).max(shown.begin.time);
            analyzer.span(&Span { end, ending: SpanEnding::Unseen, ..*shown });
        }
    }

    /// Whether some CPU's occupant at `time` is not known yet, though `later` has seen it switch.
    pub fn awaits_occupant(&self, time: Time, later: &[Option<u64>]) -> bool {
        let is_awaited = |(index, switch): (usize, &Option<u64>)| {
            let cpu = self.cpus.get(index);
            let since = cpu.and_then(|cpu| cpu.since);
            !cpu.is_some_and(|cpu| matches!(cpu.occupant, Occupant::Thread(_)))
                && since.is_none_or(|since| since.time <= time)
                && *switch > since.map(|since| since.event)
        };
        later.iter().enumerate().any(is_awaited)
    }

    /// For each CPU, the number of the event at which its occupant came.
    pub fn last_switches(&self) -> Vec<Option<u64>> {
        self.cpus.iter().map(|cpu| cpu.since.map(|since| since.event)).collect()
    }

    fn emit_turns(
        &self,
        extents: &Extents,
        inputs: &ModelInputs<'_>,
        names: &Names,
        analyzer: &mut dyn Analyzer,
    ) {
        for (id, cpu) in (0..).map(CpuId).zip(&self.cpus) {
            let is_scheduled =
                inputs.plan.systems[names.cpus[id.index()].system as usize].has_switches;
            let Some(since) = cpu.since.filter(|_| is_scheduled) else { continue };
            let begin = inputs.coverage.clamp(since);
            // With no switch, the thread that its events are in has had it all along.
            let seen_thread = cpu.seen_thread.flatten().filter(|thread| {
                !matches!(self.threads[thread.index()].state, Scheduling::Running(_))
            });
            let (occupant, end) = (
                seen_thread.map_or(cpu.occupant, Occupant::Thread),
                extents.track_ends[since.track as usize],
            );
            let (lacks_begin, is_uncertain) =
                (cpu.lacks_begin || seen_thread.is_some(), self.is_in_gap(since.track));
            let (of_cpu, of_thread) = turn_spans(id, occupant, (begin, end), names);
            for span in [of_cpu].into_iter().chain(of_thread.filter(|_| inputs.wants_states)) {
                analyzer.span(&Span {
                    lacks_begin,
                    is_uncertain,
                    ending: SpanEnding::Unseen,
                    ..span
                });
            }
        }
    }

    fn emit_threads(
        &self,
        extents: &Extents,
        inputs: &ModelInputs<'_>,
        names: &Names,
        analyzer: &mut dyn Analyzer,
    ) {
        // A thread may have run on a CPU whose track has ended.
        let mut ends: Vec<_> =
            extents.systems.iter().map(|times| times.map_or(0, |(_, last)| last)).collect();
        for (track, &end) in
            (0..).zip(&extents.track_ends).filter(|&(track, _)| inputs.pairing.is_scheduling(track))
        {
            let earliest = &mut ends[inputs.plan.system_of(track) as usize];
            *earliest = end.min(*earliest);
        }
        for (id, thread) in (0..).map(ThreadId).zip(&self.threads) {
            let index = names.threads[id.index()].system;
            let (system, end) = (&self.systems[index as usize], ends[index as usize]);
            let is_ready = system.is_ready(thread, inputs.pairing.habits(index), end);
            // A waking may yet show that it waits.
            let is_ready =
                is_ready && (thread.state != Scheduling::Displaced || thread.explains_waits);
            if !names.is_idle(id) {
                let latency = self.unfinished_latency(id, is_ready, end, names);
                latency.iter().for_each(|latency| analyzer.span(latency));
            }
            self.emit_open_activation(id, end, analyzer);
            if inputs.wants_states && !thread.wait().is_some_and(|wait| wait.may_end) {
                let span = off_cpu_span(id, thread, is_ready, end, names);
                span.into_iter()
                    .for_each(|span| analyzer.span(&Span { ending: SpanEnding::Unseen, ..span }));
            }
        }
    }

    /// How long a thread has waited for a CPU at `end`, or may have.
    fn unfinished_latency(
        &self,
        id: ThreadId,
        is_ready: bool,
        end: Time,
        names: &Names,
    ) -> Option<Span> {
        let (thread, system) =
            (&self.threads[id.index()], &self.systems[names.threads[id.index()].system as usize]);
        let from = |begin| Span {
            ending: SpanEnding::Unseen,
            is_uncertain: system.open_gaps > 0,
            ..latency_span(id, begin, end, names)
        };
        match thread.state {
            _ if is_ready => Some(from(thread.since)),
            Scheduling::Waiting(wait) => Some(self.unclaimed_give(id, wait)?.stamp)
                .filter(|&given| !system.has_idled(given))
                .map(from),
            Scheduling::Displaced => {
                let time = system.earliest_ready(thread.since.time, end);
                Some(Span {
                    ending: SpanEnding::Unmeasured,
                    lacks_begin: true,
                    is_uncertain: false,
                    ..from(Stamp { time, ..thread.since })
                })
            }
            Scheduling::Unknown if thread.is_doubtful && !system.has_idled(thread.since) => {
                Some(Span { is_uncertain: true, ..from(thread.since) })
            }
            _ => None,
        }
    }
}
