//! The recent past of each thread, CPU and lock. It forgets the oldest, so its size is bounded.

use super::ranking::{Ranking, Vote};
use super::timeline::{Stretch, Timeline};
use ctf_core::limits;
use ctf_model::analyzer::{
    Activity, Analyzer, Evidence, Handover, Occupant, Priority, Span, SpanEnding, SpanRole, Time,
    Waking,
};
use ctf_model::driver::Driver;
use ctf_model::model::Extents;
use ctf_model::names::{CpuId, Names, Symbol, ThreadId, grown};
use foldhash::HashMap;
use std::collections::VecDeque;

/// The turns in a thread's wait for a CPU that say something of its rank.
const VOTING_TURNS: usize = 8;
/// The fewest events between two looks at what is under way.
const REVIEW_EVENTS: u64 = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PastState {
    Running(CpuId),
    Ready,
    Waiting {
        label: Symbol,
        object: Option<Symbol>,
        waker: Option<Symbol>,
    },
    /// It left its CPU for no given reason, and came back with no waking.
    Displaced,
}

#[derive(Clone, Copy)]
pub(crate) struct ObjectWait {
    pub object: Symbol,
    pub has_failed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// None between two threads.
    pub thread: Option<ThreadId>,
    is_idle: bool,
    /// Whether the thread may have come at more than its own priority.
    pub may_be_raised: bool,
}

#[derive(Default)]
pub(crate) struct ThreadHistory {
    pub states: Timeline<PastState>,
    pub waits: Timeline<ObjectWait>,
    pub last_cpu: Option<CpuId>,
    waking: Option<Waking>,
}

#[derive(Default)]
pub(crate) struct CpuHistory {
    pub turns: Timeline<Turn>,
    /// The label of the innermost.
    pub interrupts: Timeline<Symbol>,
    /// The last thread to get it, if that may have come at more than its own priority.
    raised: Option<ThreadId>,
}

#[derive(Default)]
pub(crate) struct History {
    pub threads: Vec<ThreadHistory>,
    pub cpus: Vec<CpuHistory>,
    pub holds: HashMap<Symbol, Timeline<ThreadId>>,
    pub ranking: Ranking,
    /// Whether any event has said that a thread is woken.
    pub has_wakings: bool,
    /// By track: its CPU, unless it has several.
    track_cpus: Vec<Option<Option<CpuId>>>,
    /// By track, its system; and by system, the gaps that it is in.
    systems: Vec<u32>,
    open_gaps: Vec<u32>,
    /// All before this time is forgotten.
    pub horizon: Option<Time>,
    /// Whether it is being told of what is still under way.
    pub is_peeking: bool,
    added: u64,
    /// The time and `added` at each review since the horizon.
    marks: VecDeque<(Time, u64)>,
    /// The number of the events before the last review.
    reviewed: u64,
}

impl History {
    pub fn new(driver: &Driver) -> Self {
        let systems = driver.plan.tracks.iter().map(|track| track.system).collect();
        Self { systems, ..Self::default() }
    }

    /// The only CPU whose switches are in this track or, if there is just one, in any.
    pub fn cpu_of_track(&self, track: u32) -> Option<CpuId> {
        let only = || (self.cpus.len() == 1).then_some(CpuId(0));
        self.track_cpus.get(track as usize).copied().flatten().unwrap_or_else(only)
    }

    /// The thread that has a CPU at this time, unless an interrupt has.
    pub fn thread_at(&self, cpu: CpuId, time: Time) -> Option<ThreadId> {
        let cpu = self.cpus.get(cpu.index())?;
        let is_interrupted =
            cpu.interrupts.after(time - 1).next().is_some_and(|interrupt| interrupt.begin <= time);
        let turn = cpu.turns.at(time).and_then(|turn| turn.what.thread);
        turn.or_else(|| cpu.turns.at(time - 1)?.what.thread).filter(|_| !is_interrupted)
    }

    #[inline]
    pub fn is_in_gap(&self, track: u32) -> bool {
        let system = self.systems.get(track as usize).copied().unwrap_or(0);
        self.open_gaps.get(system as usize).is_some_and(|&gaps| gaps > 0)
    }

    /// Whether enough events have come to pay for a look at all that is under way.
    pub fn is_due(&self, driver: &Driver) -> bool {
        let cost = 4 * (driver.model.size() + self.holds.len()) as u64;
        driver.events() - self.reviewed >= REVIEW_EVENTS.max(cost)
    }

    /// The time before which the next [`History::settle`] will forget all, if it forgets any.
    pub fn next_horizon(&self) -> Option<Time> {
        let is_within = |added: u64, most: usize| self.added - added <= most as u64;
        self.marks.front().filter(|&&(_, added)| !is_within(added, limits::HISTORY_STRETCHES))?;
        let old = self
            .marks
            .iter()
            .take_while(|&&(_, added)| !is_within(added, limits::HISTORY_STRETCHES / 2));
        old.last().map(|&(time, _)| time)
    }

    /// Ends a review: drops what is under way, and what is too old.
    pub fn settle(&mut self, driver: &Driver) {
        let horizon = self.next_horizon();
        if self.is_peeking || horizon.is_some() {
            for thread in &mut self.threads {
                thread.states.trim(horizon);
                thread.waits.trim(horizon);
            }
            for cpu in &mut self.cpus {
                cpu.turns.trim(horizon);
                cpu.interrupts.trim(horizon);
            }
            self.holds.retain(|_, holds| {
                holds.trim(horizon);
                holds.len() > 0
            });
        }
        if let Some(horizon) = horizon {
            self.ranking.trim(horizon);
            self.marks.retain(|&(time, _)| time > horizon);
            self.horizon = Some(horizon);
        }
        if self.marks.back().is_none_or(|&(_, added)| added < self.added) {
            self.marks.push_back((driver.model.now, self.added));
        }
        (self.is_peeking, self.reviewed) = (false, driver.events());
    }

    #[inline]
    fn stretch<T>(&mut self, span: &Span, what: T) -> Stretch<T> {
        self.added += u64::from(!self.is_peeking);
        Stretch { begin: span.begin.time, end: span.end, what, is_open: self.is_peeking }
    }

    #[inline]
    fn add_turn(&mut self, span: &Span, id: CpuId, thread: Option<ThreadId>) {
        let known = grown(&mut self.track_cpus, span.begin.track as usize);
        *known = Some(known.unwrap_or(Some(id)).filter(|&known| known == id));
        let may_be_raised = thread.is_some() && grown(&mut self.cpus, id.index()).raised == thread;
        let is_idle = matches!(span.role, SpanRole::Turn { is_idle: true, .. });
        let turn = self.stretch(span, Turn { thread, is_idle, may_be_raised });
        grown(&mut self.cpus, id.index()).turns.push(turn);
        if let Some(thread) = thread {
            let running = self.stretch(span, PastState::Running(id));
            let thread = grown(&mut self.threads, thread.index());
            thread.states.push(running);
            thread.last_cpu = Some(id);
        }
    }

    /// Takes a span of a thread's time off its CPU.
    #[inline]
    fn add_state(&mut self, span: &Span, id: ThreadId, activity: Activity) {
        let thread = grown(&mut self.threads, id.index());
        let waking = thread.waking.filter(|waking| waking.time == span.end);
        let state = match activity {
            Activity::Waiting(None) if span.label == Symbol::NOT_RUNNING && waking.is_none() => {
                PastState::Displaced
            }
            Activity::Waiting(object) => PastState::Waiting {
                label: span.label,
                object,
                waker: waking.and_then(|its| its.by),
            },
            _ => PastState::Ready,
        };
        if !self.is_peeking && !self.ranking.is_traced(id) {
            self.vote_against(id, state, span);
        }
        let stretch = self.stretch(span, state);
        self.threads[id.index()].states.push(stretch);
    }

    /// Takes the threads that got the CPU of `loser` during a span in which that had this state.
    #[inline]
    fn vote_against(&mut self, loser: ThreadId, state: PastState, span: &Span) {
        let ThreadHistory { states, last_cpu: Some(cpu), .. } = &self.threads[loser.index()] else {
            return;
        };
        let vote = match state {
            PastState::Ready => Vote::Chosen,
            PastState::Displaced
                if states
                    .backwards()
                    .next()
                    .is_some_and(|turn| turn.end - turn.begin > span.length()) =>
            {
                Vote::Interposed
            }
            _ => return,
        };
        let turns = self.cpus[cpu.index()]
            .turns
            .backwards()
            .take_while(|turn| turn.begin >= span.begin.time);
        let turns = turns.take(VOTING_TURNS).map(|turn| turn.what);
        if !turns.clone().any(|turn| turn.is_idle) {
            let winners = turns.filter(|turn| !turn.may_be_raised).filter_map(|turn| turn.thread);
            winners.for_each(|winner| self.ranking.vote(winner, loser, vote));
        }
    }
}

/// An analyzer that keeps a [`History`].
pub(crate) trait HistoryKeeper: Analyzer + Sized {
    fn history(&mut self) -> &mut History;

    /// Adds all that is under way, until the next [`History::settle`].
    fn peek(&mut self, driver: &Driver, extents: &Extents, names: &Names) {
        self.history().is_peeking = true;
        driver.emit_unfinished(extents, names, self);
    }
}

/// The methods of a [`HistoryKeeper`] that only pass on to its `history`.
macro_rules! tell_history {
    () => {
        fn wants_details(&self) -> bool {
            true
        }

        fn waking(&mut self, waking: ctf_model::analyzer::Waking) {
            self.history.waking(waking);
        }

        fn priority(
            &mut self,
            thread: ThreadId,
            time: Time,
            priority: ctf_model::analyzer::Priority,
        ) {
            self.history.priority(thread, time, priority);
        }

        fn interrupt(&mut self, cpu: ctf_model::names::CpuId, span: &Span) {
            self.history.interrupt(cpu, span);
        }

        fn handover(&mut self, handover: ctf_model::analyzer::Handover) {
            self.history.handover(handover);
        }
    };
}
pub(crate) use tell_history;

impl Analyzer for History {
    #[inline]
    fn span(&mut self, span: &Span) {
        match span.role {
            SpanRole::Turn { .. } if span.is_uncertain => {}
            SpanRole::Turn { cpu, occupant: Occupant::Thread(thread), .. } => {
                self.add_turn(span, cpu, Some(thread))
            }
            SpanRole::Turn { cpu, occupant: Occupant::Vacant, .. } => {
                self.add_turn(span, cpu, None)
            }
            SpanRole::Thread { activity: Activity::Running, .. } => {}
            _ if self.is_in_gap(span.begin.track) => {}
            SpanRole::Thread { activity, thread, .. } => self.add_state(span, thread, activity),
            SpanRole::Wait { thread, has_failed } => {
                let wait = self.stretch(span, ObjectWait { object: span.label, has_failed });
                grown(&mut self.threads, thread.index()).waits.push(wait);
            }
            SpanRole::Hold(thread) => {
                let hold = self.stretch(span, thread);
                self.holds.entry(span.label).or_default().push(hold);
            }
            _ => {}
        }
    }

    fn waking(&mut self, waking: Waking) {
        self.has_wakings |= waking.evidence == Evidence::Observed;
        grown(&mut self.threads, waking.thread.index()).waking = Some(waking);
    }

    fn priority(&mut self, thread: ThreadId, time: Time, priority: Priority) {
        self.added += 1;
        self.ranking.set_rank(thread, time, priority.rank());
    }

    fn gap(&mut self, system: u32, _: Time, begins: bool) {
        let gaps = grown(&mut self.open_gaps, system as usize);
        *gaps = if begins { *gaps + 1 } else { gaps.saturating_sub(1) };
    }

    #[inline]
    fn interrupt(&mut self, cpu: CpuId, span: &Span) {
        if span.is_uncertain || span.ending == SpanEnding::Evicted {
            return;
        }
        let stretch = self.stretch(span, span.label);
        let interrupts = &mut grown(&mut self.cpus, cpu.index()).interrupts;
        if stretch.is_open { interrupts.push(stretch) } else { interrupts.push_beneath(stretch) }
    }

    #[inline]
    fn handover(&mut self, handover: Handover) {
        let Handover { cpu, from, to, is_voluntary, may_be_raised } = handover;
        grown(&mut self.cpus, cpu.index()).raised = may_be_raised[1].then_some(to);
        // Whoever follows a thread that waits has been ready behind it.
        if let Some(from) = from.filter(|_| is_voluntary && !may_be_raised[0]) {
            self.ranking.vote(from, to, Vote::Chosen);
        }
    }
}
