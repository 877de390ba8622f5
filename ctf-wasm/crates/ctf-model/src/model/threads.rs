//! The state of each thread.

use super::ModelUpdate;
use super::open::OpenId;
use crate::analyzer::{
    Activation, Activity, Evidence, Priority, Span, SpanEnding, SpanRole, Stamp, Time,
};
use crate::names::{CpuId, Names, Symbol, ThreadId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ThreadWait {
    pub label: Symbol,
    pub object: Option<Symbol>,
    /// The number of the event that began it.
    pub event: u64,
    /// Whether the thread has ended, unless it is seen again.
    pub may_end: bool,
}

impl ThreadWait {
    /// A wait that is for no object and cannot be the thread's end.
    fn plain(label: Symbol, event: u64) -> Self {
        Self { label, object: None, event, may_end: false }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Scheduling {
    #[default]
    Unseen,
    /// A gap may have changed it.
    Unknown,
    Running(CpuId),
    Ready(Evidence),
    /// It left its CPU and nothing said why: it was preempted, or waits in a way that is not traced.
    Displaced,
    Waiting(ThreadWait),
    Ended,
}

/// The state that a running thread will take when it leaves its CPU.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub state: Scheduling,
    pub event: u64,
    /// Whether the thread itself said so.
    pub is_own: bool,
}

/// The job that a thread is in.
#[derive(Clone, Copy)]
pub(super) struct OpenActivation {
    /// It ends where the thread last left its CPU.
    pub so_far: Activation,
    /// Whether the thread then gave no reason, and so may have finished.
    pub may_be_over: bool,
}

#[derive(Clone, Default)]
pub(super) struct ThreadState {
    pub state: Scheduling,
    pub since: Stamp,
    pub pending: Option<Pending>,
    /// While it is suspended, what it will go back to.
    pub beneath: Option<Scheduling>,
    pub last_cpu: Option<CpuId>,
    priority: Option<Priority>,
    /// The number of the first event after the last gap that it may have run in.
    pub lost_until: u64,
    /// Whether it is among its system's `known` ones.
    pub is_listed: bool,
    /// Whether only the idling of its CPU says that it is an idle thread.
    pub seems_idle: bool,
    /// Whether an event has ever given a reason for its wait.
    pub explains_waits: bool,
    /// A waking that began while it ran, and has not ended: its time, and who woke it.
    pub begun_waking: Option<(Time, Option<Symbol>)>,
    /// Whether it may have been ready since before a gap, or before the trace began.
    pub is_doubtful: bool,
    /// If its waking was deferred, the earliest that it may have been due.
    pub deferred_since: Option<Time>,
    /// Whether its last wait ended with no waking.
    pub wakes_unseen: bool,
    /// The object whose give has been put down to it, and which it has yet to return with.
    pub claim: Option<Symbol>,
    /// Interrupts that left the CPU with it.
    pub parked: Vec<OpenId>,
    /// What it has taken and not given, the oldest first.
    pub locks: Vec<Symbol>,
    pub activation: Option<OpenActivation>,
}

impl ThreadState {
    /// What it waits for, or is about to.
    pub fn wait(&self) -> Option<ThreadWait> {
        let state = if let Scheduling::Running(_) = self.state {
            self.pending?.state
        } else {
            self.beneath.unwrap_or(self.state)
        };
        if let Scheduling::Waiting(wait) = state { Some(wait) } else { None }
    }
}

/// A thread's time off its CPU up to `end`, unless its lane shows nothing there.
pub(super) fn off_cpu_span(
    id: ThreadId,
    thread: &ThreadState,
    is_ready: bool,
    end: Time,
    names: &Names,
) -> Option<Span> {
    let (activity, label) = match thread.state {
        _ if names.is_idle(id) => return None,
        Scheduling::Ready(_) | Scheduling::Displaced if is_ready => {
            (Activity::Ready, Symbol::READY)
        }
        Scheduling::Ready(_) | Scheduling::Displaced => {
            (Activity::Waiting(None), Symbol::NOT_RUNNING)
        }
        Scheduling::Waiting(wait) => (Activity::Waiting(wait.object), wait.label),
        _ => return None,
    };
    let role = SpanRole::Thread { thread: id, activity, is_idle: false };
    Some(Span::new(names.threads[id.index()].lane, role, label, thread.since, end))
}

impl ModelUpdate<'_> {
    #[inline]
    pub(super) fn is_ready(&self, id: ThreadId, now: Time) -> bool {
        self.model.systems[self.system as usize].is_ready(
            &self.model.threads[id.index()],
            self.habits,
            now,
        )
    }

    /// Ends a thread's state at `stamp`, and gives it the next.
    #[inline(always)]
    pub(super) fn change(&mut self, id: ThreadId, state: Scheduling, stamp: Stamp, is_ready: bool) {
        let thread = &mut self.model.threads[id.index()];
        if self.inputs.wants_states
            && let Some(span) = off_cpu_span(id, thread, is_ready, stamp.time, self.names)
        {
            let ending =
                if state == Scheduling::Unknown { SpanEnding::Unseen } else { SpanEnding::Seen };
            self.analyzer.span(&Span { ending, ..span });
        }
        let time = if thread.state == Scheduling::Unseen {
            stamp.time
        } else {
            stamp.time.max(thread.since.time)
        };
        (thread.state, thread.since, thread.beneath) = (state, Stamp { time, ..stamp }, None);
        (thread.is_doubtful, thread.deferred_since) = (false, None);
        if state != Scheduling::Unknown && !std::mem::replace(&mut thread.is_listed, true) {
            self.own_system().known.push(id);
        }
    }

    pub(super) fn stay_ready(&mut self, id: ThreadId) {
        let (state, stamp) = (Scheduling::Ready(Evidence::Observed), self.stamp);
        match self.is_on_cpu(id) {
            true => {
                self.thread(id).pending = Some(Pending { state, event: stamp.event, is_own: true })
            }
            false => {
                self.miss_switch_in(id);
                self.change(id, state, stamp, false);
            }
        }
    }

    /// A running thread takes the state when it leaves its CPU. Its first reason to wait counts.
    pub(super) fn wait(
        &mut self,
        id: ThreadId,
        label: Symbol,
        object: Option<Symbol>,
        may_end: bool,
    ) {
        let stamp = self.stamp;
        let state = Scheduling::Waiting(ThreadWait { label, object, event: stamp.event, may_end });
        if self.is_on_cpu(id) {
            let pending = &mut self.thread(id).pending;
            if pending.is_some_and(|pending| !matches!(pending.state, Scheduling::Ready(_))) {
                return;
            }
            *pending = Some(Pending { state, event: stamp.event, is_own: true });
        } else {
            let (is_ready, thread) = (self.is_ready(id, stamp.time), self.thread(id));
            let unexplained =
                Scheduling::Waiting(ThreadWait::plain(Symbol::NOT_RUNNING, stamp.event));
            let beneath = match thread.state {
                Scheduling::Waiting(wait) if wait.label == label => return,
                // The reason may be given before the wait.
                Scheduling::Waiting(wait) if wait.event == stamp.event => return,
                Scheduling::Waiting(_) => Some(thread.state),
                _ => (!is_ready).then_some(unexplained),
            };
            self.miss_switch_in(id);
            self.change(id, state, stamp, is_ready);
            self.thread(id).beneath = beneath.filter(|_| label == Symbol::SUSPENDED);
        }
        if let Some(object) = object {
            self.await_object(id, object);
            if self.inputs.wants_details {
                self.note_wait(id, object);
            }
        } else if label == Symbol::SLEEPING && !self.model.calls.is_empty() {
            // The event with which its last call returned is missing.
            self.model.calls.remove(&id);
        }
    }

    #[inline]
    fn is_on_cpu(&mut self, id: ThreadId) -> bool {
        matches!(self.thread(id).state, Scheduling::Running(_))
    }

    pub(super) fn exit(&mut self, id: ThreadId) {
        let (state, stamp) = (Scheduling::Ended, self.stamp);
        if self.is_on_cpu(id) {
            return self.thread(id).pending =
                Some(Pending { state, event: stamp.event, is_own: true });
        }
        if let Scheduling::Waiting(ThreadWait { may_end: true, .. }) = self.thread(id).state {
            self.thread(id).state = state;
        }
        self.change(id, state, stamp, self.is_ready(id, stamp.time));
        self.abandon_spans(Symbol::THREADS, self.names.threads[id.index()].symbol);
    }

    pub(super) fn set_priority(&mut self, id: ThreadId, priority: Priority) {
        if self.thread(id).priority.replace(priority) != Some(priority) {
            self.analyzer.priority(id, self.stamp.time, priority);
        }
    }

    /// Takes a running thread off the event's CPU.
    #[inline]
    pub(super) fn leave(&mut self, id: ThreadId, otherwise: Option<Symbol>) {
        let stamp = self.stamp;
        let otherwise = otherwise.map(|label| match label {
            Symbol::READY => Scheduling::Ready(Evidence::Observed),
            Symbol::ENDED => Scheduling::Ended,
            _ => Scheduling::Waiting(ThreadWait::plain(label, stamp.event)),
        });
        // That it was woken while it ran does not show why it leaves.
        let counts = |pending: &Pending| {
            !matches!(pending.state, Scheduling::Ready(_))
                || pending.event == stamp.event
                || pending.is_own && otherwise.is_some()
        };
        let pending = self.thread(id).pending.take().filter(counts).map(|pending| pending.state);
        let state = pending.or(otherwise).unwrap_or(Scheduling::Displaced);
        if let Scheduling::Waiting(_) = state {
            self.thread(id).explains_waits = true;
            self.rule_out_idleness(id);
        }
        self.change(id, state, stamp, false);
        self.park_interrupts(id);
        if self.inputs.wants_details {
            self.pause_activation(id, state);
        }
        let symbol = self.names.threads[id.index()].symbol;
        match state {
            Scheduling::Ended => self.abandon_spans(Symbol::THREADS, symbol),
            Scheduling::Waiting(ThreadWait { may_end: true, .. }) => {
                self.bound_ends_in_thread(symbol)
            }
            _ => {}
        }
    }

    /// The idle thread has taken this thread's place, so this one was not preempted.
    pub(super) fn rule_out_preemption(&mut self, id: ThreadId) {
        let thread = self.thread(id);
        if thread.state == Scheduling::Displaced {
            let event = thread.since.event;
            thread.state = Scheduling::Waiting(ThreadWait::plain(Symbol::NOT_RUNNING, event));
        }
    }

    /// A thread turns out to have been running, at the earliest from `since`. Returns when it can
    /// have begun.
    pub(super) fn assume_running(&mut self, id: ThreadId, since: Time) -> Time {
        let (stamp, cpu) = (self.stamp, self.cpu);
        if self.thread(id).since.event != stamp.event {
            self.miss_switch_in(id);
        }
        let thread = self.thread(id);
        // The event in hand may have given it the state that it leaves in.
        let is_given = thread.since.event == stamp.event
            && !matches!(thread.state, Scheduling::Unseen | Scheduling::Unknown);
        let pending =
            is_given.then_some(Pending { state: thread.state, event: stamp.event, is_own: true });
        let has_run = thread.last_cpu.is_some_and(|last| last != cpu) && !is_given;
        let earliest = if has_run { since.max(thread.since.time).min(stamp.time) } else { since };
        if is_given || thread.since.time >= earliest {
            thread.state = Scheduling::Unseen;
        }
        self.change(id, Scheduling::Running(cpu), Stamp { time: earliest, ..stamp }, false);
        let thread = self.thread(id);
        (thread.pending, thread.last_cpu) = (pending, Some(cpu));
        earliest
    }

    /// From `time` on, nothing is known of this thread.
    pub(super) fn lose_coverage_of(&mut self, id: ThreadId, time: Time) {
        let (is_ready, stamp) = (self.doubt_readiness(id, time), Stamp { time, ..self.stamp });
        self.change(id, Scheduling::Unknown, stamp, is_ready);
        let thread = self.thread(id);
        (thread.pending, thread.claim, thread.lost_until) = (None, None, stamp.event);
        (thread.is_doubtful, thread.begun_waking) = (is_ready, None);
        thread.parked.clear();
        self.lose_activation(id);
    }
}
