//! What each thread does off its CPU, and how long it waits for one.

use super::habits::Habits;
use super::open::OpenId;
use super::pairing::ONE_PASS;
use super::{Outlook, Step};
use crate::analyzer::{Activity, Ending, Evidence, Priority, Role, Span, Stamp, Time, Waking};
use crate::names::{CpuId, Names, Symbol, ThreadId};

/// The longest that an idle CPU takes to give way to a thread.
const WAKE_UP: Time = 1_000_000;
/// The traced wakings that make up for one that is missing, and the most that can be owed.
const WAKINGS_OWED: (u8, u8) = (4, 32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Wait {
    pub label: Symbol,
    pub object: Option<Symbol>,
    /// The number of the event that began it.
    pub event: u64,
    /// Whether the thread has ended, unless it is seen again.
    pub may_end: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Unseen,
    /// A gap may have changed it.
    Unknown,
    Running(CpuId),
    Ready(Evidence),
    /// It left its CPU and nothing said why: it was preempted, or waits in a way that is not traced.
    Displaced,
    Waiting(Wait),
    Ended,
}

/// The state that a running thread will take when it leaves its CPU.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    state: State,
    event: u64,
    /// Whether the thread itself said so.
    is_own: bool,
}

#[derive(Clone, Default)]
pub(super) struct Thread {
    pub state: State,
    pub since: Stamp,
    pub pending: Option<Pending>,
    /// While it is suspended, what it will go back to.
    beneath: Option<State>,
    pub last_cpu: Option<CpuId>,
    priority: Option<Priority>,
    /// The number of the first event after the last gap that it may have run in.
    pub lost_until: u64,
    /// Whether it is among its system's `known` ones.
    pub is_listed: bool,
    /// Whether it has ever said why it leaves its CPU.
    pub tells_waits: bool,
    /// Whether it may have been ready since before a gap.
    pub is_doubtful: bool,
    /// Whether its last wait ended with no waking.
    wakes_unseen: bool,
    /// The object whose give has been put down to it, and which it has yet to return with.
    pub claim: Option<Symbol>,
    /// Interrupts that left the CPU with it.
    pub parked: Vec<OpenId>,
}

impl Thread {
    /// What it waits for, or is about to.
    pub fn wait(&self) -> Option<Wait> {
        let state = if let State::Running(_) = self.state {
            self.pending?.state
        } else {
            self.beneath.unwrap_or(self.state)
        };
        if let State::Waiting(wait) = state { Some(wait) } else { None }
    }
}

#[derive(Clone, Default)]
pub(super) struct System {
    /// Those that have switched.
    pub cpus: Vec<CpuId>,
    /// Threads whose state a gap would put in doubt.
    pub known: Vec<ThreadId>,
    /// Those of its tracks that tell of the scheduler and are in a gap.
    pub open_gaps: u32,
    /// Where the last such gap ended.
    pub resumed: Option<Stamp>,
    idle_cpus: u32,
    /// When all its CPUs last came to idle, and when that ended.
    idling: Option<(Stamp, Option<Time>)>,
    /// The number of the event at which they last came to idle for longer than a wake-up takes.
    long_idling: Option<u64>,
    wakings_owed: u8,
}

impl System {
    /// `named` CPUs are known to switch, now or soon.
    pub fn count_idle_cpu(&mut self, is_idle: bool, named: u32, stamp: Stamp) {
        self.idle_cpus = if is_idle { self.idle_cpus + 1 } else { self.idle_cpus - 1 };
        match &mut self.idling {
            Some((begin, end @ None)) => {
                *end = Some(stamp.time);
                self.long_idling =
                    (stamp.time - begin.time > WAKE_UP).then_some(begin.event).or(self.long_idling);
            }
            idling if self.idle_cpus >= named.max(self.cpus.len() as u32) => {
                *idling = Some((stamp, None))
            }
            _ => {}
        }
    }

    /// Whether the scheduler has found nothing to run since then.
    pub fn has_idled(&self, since: Stamp) -> bool {
        self.idling.is_some_and(|(begin, _)| begin.event >= since.event && begin.time >= since.time)
    }

    /// The same, for so long that it cannot have chosen just before.
    fn has_idled_long(&self, since: Stamp, now: Time) -> bool {
        let ongoing =
            self.idling.filter(|(begin, end)| end.is_none() && now - begin.time > WAKE_UP);
        ongoing
            .map(|(begin, _)| begin.event)
            .or(self.long_idling)
            .is_some_and(|event| event >= since.event)
    }

    /// Whether a thread that is `Ready` or `Displaced` has been ready since it became so.
    #[inline]
    pub fn is_ready(&self, thread: &Thread, habits: &Habits, now: Time) -> bool {
        match thread.state {
            State::Ready(_) => !self.has_idled_long(thread.since, now),
            // Where all wakings are traced, a thread that needed none was preempted.
            State::Displaced => {
                habits.has_wakings()
                    && self.wakings_owed == 0
                    && !thread.wakes_unseen
                    && !self.has_idled(thread.since)
            }
            _ => false,
        }
    }

    /// The earliest that a thread which left its CPU at `since` can have become ready.
    fn earliest_ready(&self, since: Time, now: Time) -> Time {
        let idled_until = self.idling.map(|(_, end)| end.unwrap_or(now) - WAKE_UP);
        since.max(idled_until.unwrap_or(since))
    }
}

/// A thread's time off its CPU up to `end`, unless its lane shows nothing there.
pub(super) fn off_cpu_span(
    id: ThreadId,
    thread: &Thread,
    is_ready: bool,
    end: Time,
    names: &Names,
) -> Option<Span> {
    let (activity, label) = match thread.state {
        _ if names.is_idle(id) => return None,
        State::Ready(_) | State::Displaced if is_ready => (Activity::Ready, Symbol::READY),
        State::Ready(_) | State::Displaced => (Activity::Waiting(None), Symbol::NOT_RUNNING),
        State::Waiting(wait) => (Activity::Waiting(wait.object), wait.label),
        _ => return None,
    };
    let role = Role::Thread { activity, is_idle: false };
    Some(Span::new(names.threads[id.index()].lane, role, label, thread.since, end))
}

pub(super) fn latency_span(id: ThreadId, begin: Stamp, end: Time, names: &Names) -> Span {
    let name = names.threads[id.index()];
    Span::new(name.lane, Role::Latency(id), name.symbol, begin, end)
}

impl Step<'_> {
    #[inline]
    fn is_ready(&self, id: ThreadId, now: Time) -> bool {
        self.model.systems[self.system as usize].is_ready(
            &self.model.threads[id.index()],
            self.habits,
            now,
        )
    }

    /// Ends its state at `stamp`, and gives it the next.
    #[inline]
    fn change(&mut self, id: ThreadId, state: State, stamp: Stamp, is_ready: bool) {
        let thread = &mut self.model.threads[id.index()];
        if self.setting.wants_states
            && let Some(span) = off_cpu_span(id, thread, is_ready, stamp.time, self.names)
        {
            let ending = if state == State::Unknown { Ending::Unseen } else { Ending::Seen };
            self.analyzer.span(&Span { ending, ..span });
        }
        let time = if thread.state == State::Unseen {
            stamp.time
        } else {
            stamp.time.max(thread.since.time)
        };
        (thread.state, thread.since, thread.beneath) = (state, Stamp { time, ..stamp }, None);
        thread.is_doubtful = false;
        if state != State::Unknown && !std::mem::replace(&mut thread.is_listed, true) {
            self.own_system().known.push(id);
        }
    }

    #[inline]
    fn tell_waking(&mut self, thread: ThreadId, by: Option<Symbol>, evidence: Evidence) {
        let (time, object) =
            (self.stamp.time, self.thread(thread).wait().and_then(|wait| wait.object));
        self.analyzer.waking(Waking { thread, time, by, object, evidence });
    }

    pub(super) fn wake(&mut self, id: ThreadId, rule: u32) {
        let (from, stamp) = (&self.setting.plan.threads[rule as usize].from, self.stamp);
        if !from.is_empty() {
            return self.wake_from(id, from);
        }
        let is_own = self.running() == Some(id) && self.interrupt().is_none();
        let state = self.thread(id).state;
        match state {
            State::Running(_) => {
                let state = State::Ready(Evidence::Observed);
                return self.thread(id).pending =
                    Some(Pending { state, event: stamp.event, is_own });
            }
            State::Ready(Evidence::Observed) if self.is_ready(id, stamp.time) => return,
            State::Displaced if self.is_lending_priority() && self.is_ready(id, stamp.time) => {
                return;
            }
            _ => {}
        }
        self.tell_waking(id, self.actor(), Evidence::Observed);
        self.own_system().wakings_owed = self.own_system().wakings_owed.saturating_sub(1);
        self.thread(id).wakes_unseen = false;
        // A kernel may emit two events for one waking, and the first may be lost.
        let gap_end =
            self.own_system().resumed.filter(|_| matches!(state, State::Unknown | State::Unseen));
        self.change(id, State::Ready(Evidence::Observed), stamp, false);
        self.thread(id).is_doubtful = gap_end.is_some_and(|end| stamp.time - end.time <= ONE_PASS);
    }

    pub(super) fn stay_ready(&mut self, id: ThreadId) {
        let (state, stamp) = (State::Ready(Evidence::Observed), self.stamp);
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

    /// A thread that is about to wait wakes nobody. It has the holder of a lock queued anew.
    fn is_lending_priority(&self) -> bool {
        let running = self.running().filter(|_| self.interrupt().is_none());
        running.is_some_and(|id| self.model.threads[id.index()].wait().is_some())
    }

    /// A call that wakes a thread only if that is in one of the states `from`.
    fn wake_from(&mut self, id: ThreadId, from: &[Symbol]) {
        let is_undone = |state| matches!(state, State::Waiting(wait) if from.contains(&wait.label));
        let thread = self.thread(id);
        thread.pending.take_if(|pending| is_undone(pending.state));
        if !is_undone(thread.state) {
            return;
        }
        let next = thread
            .beneath
            .filter(|&state| !is_undone(state))
            .unwrap_or(State::Ready(Evidence::Inferred));
        if let State::Ready(_) = next {
            self.tell_waking(id, self.actor(), Evidence::Inferred);
        }
        self.change(id, next, self.stamp, false);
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
        let state = State::Waiting(Wait { label, object, event: stamp.event, may_end });
        if self.is_on_cpu(id) {
            let pending = &mut self.thread(id).pending;
            if pending.is_some_and(|its| !matches!(its.state, State::Ready(_))) {
                return;
            }
            *pending = Some(Pending { state, event: stamp.event, is_own: true });
        } else {
            let (is_ready, thread) = (self.is_ready(id, stamp.time), self.thread(id));
            let unexplained = State::Waiting(Wait {
                label: Symbol::NOT_RUNNING,
                object: None,
                event: stamp.event,
                may_end: false,
            });
            let beneath = match thread.state {
                State::Waiting(wait) if wait.label == label => return,
                // The reason may be given before the wait.
                State::Waiting(wait) if wait.event == stamp.event => return,
                State::Waiting(_) => Some(thread.state),
                _ => (!is_ready).then_some(unexplained),
            };
            self.miss_switch_in(id);
            self.change(id, state, stamp, is_ready);
            self.thread(id).beneath = beneath.filter(|_| label == Symbol::SUSPENDED);
        }
        object.into_iter().for_each(|object| self.await_object(id, object));
    }

    #[inline]
    fn is_on_cpu(&mut self, id: ThreadId) -> bool {
        matches!(self.thread(id).state, State::Running(_))
    }

    pub(super) fn exit(&mut self, id: ThreadId) {
        let (state, stamp) = (State::Ended, self.stamp);
        if self.is_on_cpu(id) {
            return self.thread(id).pending =
                Some(Pending { state, event: stamp.event, is_own: true });
        }
        if let State::Waiting(Wait { may_end: true, .. }) = self.thread(id).state {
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
            Symbol::READY => State::Ready(Evidence::Observed),
            Symbol::ENDED => State::Ended,
            _ => State::Waiting(Wait { label, object: None, event: stamp.event, may_end: false }),
        });
        // That it was woken while it ran does not show why it leaves.
        let counts = |its: &Pending| {
            !matches!(its.state, State::Ready(_))
                || its.event == stamp.event
                || its.is_own && otherwise.is_some()
        };
        let pending = self.thread(id).pending.take().filter(counts).map(|its| its.state);
        let state = pending.or(otherwise).unwrap_or(State::Displaced);
        self.thread(id).tells_waits |= matches!(state, State::Waiting(_));
        self.change(id, state, stamp, false);
        self.park_interrupts(id);
        let symbol = self.names.threads[id.index()].symbol;
        match state {
            State::Ended => self.abandon_spans(Symbol::THREADS, symbol),
            State::Waiting(Wait { may_end: true, .. }) => self.bound_ends_in_thread(symbol),
            _ => {}
        }
    }

    /// The idle thread has taken its place.
    pub(super) fn rule_out_preemption(&mut self, id: ThreadId) {
        let thread = self.thread(id);
        if thread.state == State::Displaced {
            let event = thread.since.event;
            thread.state = State::Waiting(Wait {
                label: Symbol::NOT_RUNNING,
                object: None,
                event,
                may_end: false,
            });
        }
    }

    /// Puts a thread on the event's CPU, and tells how long it has waited for that.
    #[inline]
    pub(super) fn start_running(&mut self, id: ThreadId, outlook: Outlook<'_>) {
        let (stamp, cpu) = (self.stamp, self.cpu);
        let (mut is_sure, left) = (true, self.thread(id).since.time);
        if let State::Waiting(wait @ Wait { object: Some(object), .. }) = self.thread(id).state
            && let Some((give, is_confirmed)) = self.claim_give(id, wait, object, outlook)
        {
            let (time, object, evidence) = (give.stamp.time, Some(object), Evidence::Inferred);
            self.analyzer.waking(Waking { thread: id, time, by: give.by, object, evidence });
            self.change(id, State::Ready(evidence), give.stamp, false);
            is_sure = is_confirmed;
        }
        let is_ready = self.is_ready(id, stamp.time);
        if !self.names.is_idle(id) {
            let mut latency = latency_span(id, self.thread(id).since, stamp.time, self.names);
            latency.is_uncertain = self.is_in_doubt(id);
            let (first, last) = self.setting.sight.systems[self.system as usize];
            let earliest = if self.thread(id).state == State::Ready(Evidence::Inferred) {
                left
            } else {
                latency.begin.time
            };
            let is_sighted = first <= earliest && stamp.time <= last || !self.habits.has_moves;
            match is_ready {
                // It may have run meanwhile, on a CPU whose track had not begun or had ended.
                true if !is_sighted => latency.ending = Ending::Unmeasured,
                true if is_sure => {}
                // It may have timed out before the give, and so has waited this long at least.
                true => {
                    self.analyzer.span(&Span { ending: Ending::Hidden, ..latency });
                    let earliest = self.own_system().earliest_ready(left, stamp.time);
                    (latency.begin.time, latency.ending) =
                        (earliest.min(latency.begin.time), Ending::Unmeasured);
                }
                false => self.bound_latency(id, &mut latency),
            }
            self.analyzer.span(&latency);
        }
        self.change(id, State::Running(cpu), stamp, is_ready);
        let thread = self.thread(id);
        (thread.pending, thread.last_cpu) = (None, Some(cpu));
    }

    /// Whether a gap may hide what has happened to a thread that is on the event's CPU.
    #[inline]
    fn is_in_doubt(&mut self, id: ThreadId) -> bool {
        let is_apart = |step: &mut Self| {
            step.habits.pins_threads()
                && !step.model.is_in_gap(step.stamp.track)
                && step.thread(id).state != State::Displaced
        };
        self.thread(id).is_doubtful || self.own_system().open_gaps > 0 && !is_apart(self)
    }

    /// It turns out to be on a CPU. If it was ready, a gap hides when it got there.
    fn miss_switch_in(&mut self, id: ThreadId) {
        if self.own_system().open_gaps > 0 {
            self.doubt_readiness(id, self.stamp.time);
        }
    }

    /// Tells of the latency that it has under way, whose end a gap may hide. Returns whether it has one.
    fn doubt_readiness(&mut self, id: ThreadId, time: Time) -> bool {
        let (is_ready, since) = (self.is_ready(id, time), self.thread(id).since);
        if is_ready && !self.names.is_idle(id) {
            let latency = latency_span(id, since, time, self.names);
            self.analyzer.span(&Span { is_uncertain: true, ending: Ending::Unseen, ..latency });
        }
        is_ready
    }

    /// Says what can be said of a latency whose begin the trace does not show.
    fn bound_latency(&mut self, id: ThreadId, latency: &mut Span) {
        let (has_wakings, stamp) = (self.habits.has_wakings(), self.stamp);
        let (thread, system) =
            (&mut self.model.threads[id.index()], &mut self.model.systems[self.system as usize]);
        latency.ending = Ending::Unmeasured;
        match thread.state {
            State::Unseen => {
                let start = Stamp { time: self.setting.sight.start(stamp.track), ..stamp };
                latency.begin = system.resumed.unwrap_or(start);
                latency.is_uncertain |= system.resumed.is_some() && has_wakings;
                // It was ready before the trace began.
                latency.lacks_begin = has_wakings;
            }
            State::Unknown => latency.is_uncertain |= has_wakings,
            State::Displaced if !system.has_idled(thread.since) => {}
            State::Ready(_) => {}
            _ if system.open_gaps > 0 => {}
            _ => {
                let (owed, most) = WAKINGS_OWED;
                (system.wakings_owed, thread.wakes_unseen) =
                    ((system.wakings_owed + owed).min(most), true);
            }
        }
        latency.begin.time = system.earliest_ready(latency.begin.time, stamp.time).min(stamp.time);
        latency.end = stamp.time;
    }

    /// It turns out to have been running, at the earliest from `since`. Returns when it can have begun.
    pub(super) fn assume_running(&mut self, id: ThreadId, since: Time) -> Time {
        let (stamp, cpu) = (self.stamp, self.cpu);
        if self.thread(id).since.event != stamp.event {
            self.miss_switch_in(id);
        }
        let thread = self.thread(id);
        // The event in hand may have given it the state that it leaves in.
        let is_given = thread.since.event == stamp.event
            && !matches!(thread.state, State::Unseen | State::Unknown);
        let pending =
            is_given.then_some(Pending { state: thread.state, event: stamp.event, is_own: true });
        let has_run = thread.last_cpu.is_some_and(|last| last != cpu) && !is_given;
        let earliest = if has_run { since.max(thread.since.time).min(stamp.time) } else { since };
        if is_given || thread.since.time >= earliest {
            thread.state = State::Unseen;
        }
        self.change(id, State::Running(cpu), Stamp { time: earliest, ..stamp }, false);
        let thread = self.thread(id);
        (thread.pending, thread.last_cpu) = (pending, Some(cpu));
        earliest
    }

    /// From `time` on, nothing is known of it.
    pub(super) fn lose_sight_of(&mut self, id: ThreadId, time: Time) {
        let (is_ready, stamp) = (self.doubt_readiness(id, time), Stamp { time, ..self.stamp });
        self.change(id, State::Unknown, stamp, is_ready);
        let thread = self.thread(id);
        (thread.pending, thread.claim, thread.lost_until) = (None, None, stamp.event);
        thread.is_doubtful = is_ready;
        thread.parked.clear();
    }
}
