//! Where things are: the lane of an instance, and the thread of an event.

use super::LaneAnalysis;
use super::survey::{Survey, SurveyPass};
use ctf_causes::interrupt_name;
use ctf_model::analyzer::{
    Analyzer, EventContext, EventInfo, GapEnds, Span, SpanRole, Stamp, Time,
};
use ctf_model::driver::Pass;
use ctf_model::names::{LaneId, Names};
use ctf_read::{Index, Job, Nanos};
use std::collections::BTreeMap;

impl LaneAnalysis {
    /// The job of finding the lane and the row of the instance that begins with the event of this
    /// number, and lasts until `end`, or beyond the range that cut it there.
    pub fn lane_of_instance(
        &self,
        index: &Index,
        event: u64,
        end: Nanos,
    ) -> impl Job<Output = Option<(u32, u8)>> + use<> {
        let end = self.pass.driver.time_of(end);
        let search = InstanceSearch { event, end, best: None };
        SurveyPass::new(self, self.replay_from_event(index, event), (0, end), search)
    }

    /// The job of finding the interrupt that each of these events is in, or else the thread. They
    /// are given by their numbers, and all between the first and the last are read.
    pub fn threads_of_events(
        &self,
        index: &Index,
        events: &[u64],
    ) -> impl Job<Output = Vec<Option<String>>> + use<> {
        let contexts: BTreeMap<_, _> = events.iter().map(|&event| (event, None)).collect();
        let mut pass = self.replay_from_event(index, events.iter().copied().min().unwrap_or(0));
        pass.driver.locate_all();
        let search = ContextSearch { events: events.into(), unseen: contexts.len(), contexts };
        SurveyPass::new(self, pass, (0, 0), search)
    }
}

struct InstanceSearch {
    event: u64,
    end: Time,
    /// With how far it goes beyond the end.
    best: Option<(Time, LaneId, u8)>,
}

impl Analyzer for InstanceSearch {
    fn span(&mut self, span: &Span) {
        // A turn on a CPU is shown in the lane of its thread.
        if span.begin.event == self.event
            && span.end >= self.end
            && !matches!(span.role, SpanRole::Turn { .. })
        {
            let found = (span.end - self.end, span.lane, span.row);
            self.best = Some(self.best.map_or(found, |best| best.min(found)));
        }
    }
}

impl Survey for InstanceSearch {
    type Answer = Option<(u32, u8)>;

    fn goes_on(&self, now: Time) -> bool {
        now <= self.end
    }

    fn answer(&mut self, _: &Pass, _: &Names) -> Self::Answer {
        self.best.map(|(_, lane, row)| (lane.0, row))
    }
}

struct ContextSearch {
    events: Vec<u64>,
    contexts: BTreeMap<u64, Option<EventContext>>,
    unseen: usize,
}

impl Analyzer for ContextSearch {
    fn wants_states(&self) -> bool {
        false
    }

    fn wants_contexts(&self) -> bool {
        true
    }

    fn span(&mut self, _: &Span) {}

    fn event(&mut self, event: &EventInfo, _: &GapEnds) {
        self.unseen -= usize::from(self.contexts.contains_key(&event.stamp.event));
    }

    fn context(&mut self, stamp: Stamp, context: EventContext) {
        self.contexts.entry(stamp.event).and_modify(|its| *its = Some(context));
    }
}

impl Survey for ContextSearch {
    type Answer = Vec<Option<String>>;

    fn goes_on(&self, _: Time) -> bool {
        self.unseen > 0
    }

    fn answer(&mut self, _: &Pass, names: &Names) -> Self::Answer {
        let name = |event: &u64| {
            let EventContext { interrupt, thread, .. } = self.contexts[event]?;
            let interrupt = interrupt.map(|label| interrupt_name(label, names));
            interrupt.or_else(|| Some(names.thread_text(thread?)))
        };
        self.events.iter().map(name).collect()
    }
}
