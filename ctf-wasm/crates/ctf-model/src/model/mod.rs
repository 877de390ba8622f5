//! The model of a system: who has each CPU, what each thread waits for, and what is under way.
//!
//! It takes facts in the order of time. What it does not know stays unknown.

mod activations;
mod context;
mod cpus;
mod deferral;
mod gaps;
mod gives;
mod habits;
mod latencies;
mod locks;
mod objects;
mod open;
mod pairing;
mod plots;
mod queues;
mod spans;
mod system;
mod threads;
mod unfinished;
mod waits;
mod wakings;

pub(crate) use gaps::{GapBoundary, GapEdge};
pub(crate) use pairing::Pairing;
pub use unfinished::Extents;

use crate::analyzer::{Analyzer, EventInfo, GapEnds, Span, Stamp, Time};
use crate::facts::{Fact, FactCache, FactsId};
use crate::names::{CpuId, LaneId, Names, Symbol, ThreadId};
use crate::rules::RulePlan;
use cpus::CpuState;
use foldhash::HashMap;
use gives::AwaitedObject;
use habits::TracerHabits;
use open::OpenSpans;
use system::SystemState;
use threads::ThreadState;

/// An event that waits for the model.
#[derive(Clone, Copy)]
pub(crate) struct QueuedEvent {
    pub stamp: Stamp,
    pub class: u32,
    pub meaning: Option<FactsId>,
    pub has_time: bool,
    /// Whether it belongs before some that the model takes first.
    pub is_late: bool,
}

/// The events that follow the one in hand, as far as they have been read.
#[derive(Clone, Copy)]
pub(crate) struct Lookahead<'a> {
    pub entries: &'a [QueuedEvent],
    pub cache: &'a FactCache,
}

/// From when and until when the traces show what happened. An end that is yet to come is the highest time.
pub(crate) struct Coverage {
    pub tracks: Vec<(Time, Time)>,
    /// For each system, what all the tracks of its CPUs show.
    pub systems: Vec<(Time, Time)>,
}

impl Coverage {
    #[inline]
    fn start(&self, track: u32) -> Time {
        self.tracks[track as usize].0
    }

    /// `stamp`, but no earlier than the start of its track.
    #[inline]
    fn clamp(&self, stamp: Stamp) -> Stamp {
        Stamp { time: stamp.time.max(self.start(stamp.track)), ..stamp }
    }
}

/// What an update of the model reads and does not change.
pub(crate) struct ModelInputs<'a> {
    pub plan: &'a RulePlan,
    pub pairing: &'a Pairing,
    pub coverage: &'a Coverage,
    pub wants_states: bool,
    pub wants_details: bool,
    pub wants_contexts: bool,
    pub gives_names: bool,
}

/// The state of the traced systems at one moment.
#[derive(Clone, Default)]
pub struct Model {
    /// The latest time that it has taken.
    pub now: Time,
    pub(crate) gap_ends: GapEnds,
    /// By track.
    open_gaps: Vec<gaps::OpenGaps>,
    /// For each track, the edge of its last gap.
    resumed: Vec<Option<Stamp>>,
    unpaired_gaps: u32,
    systems: Vec<SystemState>,
    cpus: Vec<CpuState>,
    /// By track, the CPU of its own that a track has where switches name none.
    track_cpus: Vec<Option<CpuId>>,
    threads: Vec<ThreadState>,
    /// The objects that are waited on.
    objects: HashMap<Symbol, AwaitedObject>,
    locks: locks::Locks,
    /// The call on an object that each thread is in.
    calls: HashMap<ThreadId, waits::Call>,
    /// The queues whose depth no field gives.
    queues: HashMap<Symbol, queues::CountedQueue>,
    spans: OpenSpans,
    /// What each plot of states shows.
    plotted: HashMap<LaneId, Span>,
}

/// The model at work on one event.
struct ModelUpdate<'a> {
    model: &'a mut Model,
    inputs: &'a ModelInputs<'a>,
    names: &'a mut Names,
    analyzer: &'a mut dyn Analyzer,
    stamp: Stamp,
    system: u32,
    habits: &'a TracerHabits,
    cpu: CpuId,
    /// Whether the event may be on any of several CPUs, so that `cpu` means nothing.
    is_blurred: bool,
    is_late: bool,
    /// The thread that the event itself says it is in.
    context: Option<ThreadId>,
    /// The label of the interrupt that it says it is in, whose begin may not be traced.
    stated_interrupt: Option<Symbol>,
}

impl<'a> ModelInputs<'a> {
    pub fn new(
        (plan, pairing, coverage): (&'a RulePlan, &'a Pairing, &'a Coverage),
        analyzer: &dyn Analyzer,
        gives_names: bool,
    ) -> Self {
        Self {
            plan,
            pairing,
            coverage,
            wants_states: analyzer.wants_states(),
            wants_details: analyzer.wants_details(),
            wants_contexts: analyzer.wants_contexts(),
            gives_names,
        }
    }
}

impl Model {
    /// Makes room for all that has a name by now.
    pub(crate) fn prepare(&mut self, names: &Names, plan: &RulePlan) {
        self.threads.resize_with(names.threads.len(), ThreadState::default);
        self.cpus.resize_with(names.cpus.len(), CpuState::default);
        self.systems.resize_with(plan.systems.len(), SystemState::default);
    }

    /// Takes up to `count` of these events, and stops at the first whose number is `until` or more.
    /// Returns how many it took.
    pub(crate) fn take(
        &mut self,
        Lookahead { entries, cache }: Lookahead<'_>,
        (count, until): (usize, u64),
        inputs: &ModelInputs<'_>,
        names: &mut Names,
        analyzer: &mut dyn Analyzer,
    ) -> usize {
        let mut update = ModelUpdate::new(self, entries[0].stamp, inputs, names, analyzer);
        for (index, &QueuedEvent { stamp, class, meaning, has_time, is_late }) in
            entries[..count].iter().enumerate()
        {
            if stamp.event >= until {
                return index;
            }
            let now = update.model.now.max(stamp.time);
            update.model.now = now;
            update
                .analyzer
                .event(&EventInfo { stamp, now, class, has_time }, &update.model.gap_ends);
            let Some((meaning, facts)) = meaning.map(|id| cache.get(id)) else { continue };
            if stamp.track != update.stamp.track {
                update.system = inputs.plan.system_of(stamp.track);
                update.habits = inputs.pairing.habits(update.system);
            }
            (update.stamp, update.is_late, update.is_blurred, update.context) =
                (stamp, is_late, false, meaning.thread);
            update.locate(meaning);
            let before = inputs.wants_contexts.then(|| update.event_context());
            for fact in facts {
                update.take(fact, Lookahead { entries: &entries[index + 1..], cache });
            }
            if let Some(before) = before {
                update.emit_context(before, facts);
            }
        }
        count
    }

    /// Roughly how many entries a copy of the model has to clone.
    pub fn size(&self) -> usize {
        self.threads.len() + self.spans.size() + self.plotted.len() + self.locks.held_count()
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.threads)
            + size_of_val(&*self.cpus)
            + size_of_val(&*self.open_gaps)
            + self.objects.len() * size_of::<AwaitedObject>()
            + self.plotted.len() * size_of::<Span>()
            + self.spans.bytes()
    }
}

impl<'a> ModelUpdate<'a> {
    #[inline(always)]
    fn new(
        model: &'a mut Model,
        stamp: Stamp,
        inputs: &'a ModelInputs<'a>,
        names: &'a mut Names,
        analyzer: &'a mut dyn Analyzer,
    ) -> Self {
        let system = inputs.plan.system_of(stamp.track);
        let (habits, cpu) = (inputs.pairing.habits(system), CpuId(0));
        Self {
            model,
            inputs,
            names,
            analyzer,
            stamp,
            system,
            habits,
            cpu,
            is_blurred: false,
            is_late: false,
            context: None,
            stated_interrupt: None,
        }
    }

    #[inline(always)]
    fn take(&mut self, fact: &Fact, lookahead: Lookahead<'_>) -> Option<()> {
        match *fact {
            Fact::Name { of, is, is_fallback } if self.inputs.gives_names => {
                let (of, is) = (self.resolve(of), self.resolve(is));
                self.names.symbols.set_name(of, is, is_fallback);
            }
            Fact::Name { .. } => {}
            Fact::Idle => self.note_idling(),
            Fact::Priority(thread, priority) => self.set_priority(self.subject(thread)?, priority),
            // A call that returns in an interrupt ends no wait of the thread beneath.
            Fact::Wake { thread: None, .. } if self.interrupt().is_some() => {}
            Fact::Wake { thread, rule } => self.wake(self.subject(thread)?, rule),
            Fact::Yield(thread) => self.stay_ready(self.subject(thread)?),
            Fact::Wait { thread, state, object, may_end } => {
                let label = self.resolve(state);
                let thread = self.subject(thread)?;
                if label != Symbol::SUSPENDED {
                    self.infer_arrival(thread, lookahead);
                }
                self.wait(thread, label, object, may_end);
            }
            Fact::Exit(thread) => self.exit(self.subject(thread)?),
            Fact::SwitchIn(thread) => self.switch_in(thread, lookahead),
            Fact::SwitchOut { thread, otherwise, .. } => {
                let otherwise = otherwise.map(|state| self.resolve(state));
                self.switch_out(self.subject(thread)?, otherwise, lookahead);
            }
            Fact::Object { rule, object, operation, depth } => {
                self.operate_on(rule, object, operation, depth)
            }
            Fact::Block { block, is_free, site } => self.emit_block(block, is_free, site),
            Fact::Fault { address, detail } => self.emit_fault(address, detail),
            Fact::Timer(begins) => self.own_cpu().is_in_timer = begins && !self.is_blurred,
            Fact::Begin(ref edge) => self.begin(edge),
            Fact::End(ref edge) => self.end(edge),
            Fact::Reset { rule, lane } => self.reset(rule, lane),
            Fact::EndsBy { rule, lane } => self.bound_ends(rule, lane),
            Fact::Tick { plot, title } => self.plot_tick(plot, title),
            Fact::Sample { plot, title, values } => self.plot_sample(plot, title, values),
            Fact::Value { plot, title, label } => self.plot_state(plot, title, label),
        }
        Some(())
    }

    #[inline]
    fn thread(&mut self, thread: ThreadId) -> &mut ThreadState {
        &mut self.model.threads[thread.index()]
    }

    #[inline]
    fn own_cpu(&mut self) -> &mut CpuState {
        &mut self.model.cpus[self.cpu.index()]
    }

    #[inline]
    fn own_system(&mut self) -> &mut SystemState {
        &mut self.model.systems[self.system as usize]
    }
}
