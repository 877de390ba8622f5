//! The critical path: for each moment of a thread's time, what it hinges on.

use super::ThreadState;
use super::history::{History, PastState};
use super::timeline::Stretch;
use ctf_model::analyzer::Time;
use ctf_model::names::{CpuId, Names, Symbol, ThreadId};
use foldhash::HashMap;
use std::cmp::Ordering;

/// The most threads that wait for one another in a chain.
const LONGEST_CHAIN: usize = 12;
/// The longest that an idle CPU takes to give way to a thread after an interrupt.
const WAKE_UP: Time = 200_000;

/// Who can have a CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Party {
    Thread(ThreadId),
    /// By its label.
    Interrupt(Symbol),
    /// The time between two threads.
    Scheduler,
}

/// A thread waits for the next of a chain.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Link {
    pub thread: ThreadId,
    pub object: Option<Symbol>,
    /// Whether the next holds the object. If not, it is the one that ends the wait.
    pub is_held: bool,
}

/// What the last thread of a chain does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Step {
    /// None if the question is about a CPU.
    pub thread: Option<ThreadId>,
    pub state: ThreadState,
    pub by: Option<Party>,
    pub object: Option<Symbol>,
    /// Whether no event shows that the thread was ready, or that it was not.
    pub is_inferred: bool,
    /// Whether `by` may have run above its own priority.
    pub may_be_raised: bool,
}

impl Step {
    fn new(thread: Option<ThreadId>, state: ThreadState) -> Self {
        Self { thread, state, by: None, object: None, is_inferred: false, may_be_raised: false }
    }

    /// Whom its time comes down to, and what that does.
    pub fn blamed(&self) -> (Option<Party>, ThreadState) {
        match (self.runner(), self.state) {
            (Some(runner), _) => (Some(runner), ThreadState::Running),
            (None, ThreadState::Unknown | ThreadState::Preempted | ThreadState::Running) => {
                (None, ThreadState::Unknown)
            }
            (None, state) => (self.thread.map(Party::Thread), state),
        }
    }

    /// Who has the CPU that it turns on, if it turns on one.
    pub fn runner(&self) -> Option<Party> {
        match self.state {
            ThreadState::Running => self.by.or(self.thread.map(Party::Thread)),
            ThreadState::Interrupted | ThreadState::Preempted => self.by,
            _ => None,
        }
    }
}

/// Takes each piece of time, with its chain and what the end of that does.
pub(crate) type Visit<'v> = dyn FnMut(&[Link], Step, Time, Time) + 'v;

pub(crate) struct PathFinder<'a> {
    pub history: &'a History,
    pub names: &'a Names,
    /// Whether it has come upon something that later events may tell more of.
    pub is_unsettled: bool,
    chain: Vec<Link>,
    /// Whether the thread should have been ready throughout.
    is_overdue: bool,
    /// Whether the first of two threads runs before the second.
    outranks: HashMap<(ThreadId, ThreadId), bool>,
}

impl<'a> PathFinder<'a> {
    pub fn new(history: &'a History, names: &'a Names) -> Self {
        let (is_unsettled, chain, is_overdue, outranks) = Default::default();
        Self { history, names, is_unsettled, chain, is_overdue, outranks }
    }

    /// Visits all the time from `begin` to `end`, once.
    pub fn follow(&mut self, thread: ThreadId, begin: Time, end: Time, visit: &mut Visit<'_>) {
        let Some(past) = self.history.threads.get(thread.index()) else {
            return self.unknown(Some(thread), begin, end, visit);
        };
        for (begin, end, stretch) in past.states.pieces(begin, end) {
            self.is_unsettled |= stretch.is_none_or(|stretch| stretch.is_open);
            match stretch.map(|stretch| stretch.what) {
                Some(PastState::Running(cpu)) => self.run(thread, cpu, begin, end, visit),
                Some(PastState::Ready) => {
                    let step = Step::new(Some(thread), ThreadState::Preempted);
                    self.occupants(step, self.cpu_after(thread, end), begin, end, visit);
                }
                _ => {
                    for (begin, end, wait) in past.waits.pieces(begin, end) {
                        let wait = wait.map(|wait| (wait.what.object, wait.what.has_failed));
                        self.off_cpu(thread, stretch, wait, (begin, end), visit);
                    }
                }
            }
        }
    }

    /// As [`PathFinder::follow`], for a thread that was due at `begin`. If it slept on while an
    /// interrupt or one thread kept its CPU, that has held up its timer.
    pub fn follow_overdue(
        &mut self,
        thread: ThreadId,
        begin: Time,
        end: Time,
        visit: &mut Visit<'_>,
    ) {
        self.is_overdue = true;
        self.follow(thread, begin, end, visit);
        self.is_overdue = false;
    }

    /// Visits whoever had a CPU.
    pub fn follow_cpu(
        &mut self,
        cpu: Option<CpuId>,
        begin: Time,
        end: Time,
        visit: &mut Visit<'_>,
    ) {
        self.occupants(Step::new(None, ThreadState::Running), cpu, begin, end, visit);
    }

    fn unknown(&mut self, thread: Option<ThreadId>, begin: Time, end: Time, visit: &mut Visit<'_>) {
        self.is_unsettled = true;
        self.visit(Step::new(thread, ThreadState::Unknown), begin, end, visit);
    }

    fn visit(&self, step: Step, begin: Time, end: Time, visit: &mut Visit<'_>) {
        if begin < end {
            visit(&self.chain, step, begin, end);
        }
    }

    fn run(&self, thread: ThreadId, cpu: CpuId, begin: Time, end: Time, visit: &mut Visit<'_>) {
        for (begin, end, interrupt) in self.history.cpus[cpu.index()].interrupts.pieces(begin, end)
        {
            let by = interrupt.map(|interrupt| Party::Interrupt(interrupt.what));
            let state = if by.is_some() { ThreadState::Interrupted } else { ThreadState::Running };
            self.visit(Step { by, ..Step::new(Some(thread), state) }, begin, end, visit);
        }
    }

    /// The CPU that a thread gets next or, if it gets none, the one that it had last.
    fn cpu_after(&self, thread: ThreadId, time: Time) -> Option<CpuId> {
        let past = &self.history.threads[thread.index()];
        let next = past.states.after(time).take(3).find_map(|stretch| match stretch.what {
            PastState::Running(cpu) => Some(cpu),
            _ => None,
        });
        next.or(past.last_cpu).or((self.history.cpus.len() == 1).then_some(CpuId(0)))
    }

    /// Visits `step` with each party that has the CPU.
    fn occupants(
        &mut self,
        step: Step,
        cpu: Option<CpuId>,
        begin: Time,
        end: Time,
        visit: &mut Visit<'_>,
    ) {
        let Some(cpu) = cpu.and_then(|cpu| self.history.cpus.get(cpu.index())) else {
            return self.visit(step, begin, end, visit);
        };
        let locks = self.history.holds.get(&Symbol::SCHEDULER);
        for (begin, end, interrupt) in cpu.interrupts.pieces(begin, end) {
            if let Some(interrupt) = interrupt {
                self.visit(
                    Step { by: Some(Party::Interrupt(interrupt.what)), ..step },
                    begin,
                    end,
                    visit,
                );
                continue;
            }
            for (begin, end, turn) in cpu.turns.pieces(begin, end) {
                self.is_unsettled |= turn.is_none();
                let thread = turn.and_then(|turn| turn.what.thread);
                let by = turn.map(|_| thread.map_or(Party::Scheduler, Party::Thread));
                let state = if by.is_none() && step.thread.is_none() {
                    ThreadState::Unknown
                } else {
                    step.state
                };
                let step = Step {
                    state,
                    by,
                    may_be_raised: turn.is_some_and(|turn| turn.what.may_be_raised),
                    ..step
                };
                let Some(locks) = locks.filter(|_| thread.is_some()) else {
                    self.visit(step, begin, end, visit);
                    continue;
                };
                for (begin, end, lock) in locks.pieces(begin, end) {
                    let object =
                        lock.filter(|lock| Some(lock.what) == thread).map(|_| Symbol::SCHEDULER);
                    self.visit(Step { object, ..step }, begin, end, visit);
                }
            }
        }
    }

    /// `call` is the object of the call that the thread is in, and whether that fails.
    fn off_cpu(
        &mut self,
        thread: ThreadId,
        stretch: Option<&Stretch<PastState>>,
        call: Option<(Symbol, bool)>,
        (begin, end): (Time, Time),
        visit: &mut Visit<'_>,
    ) {
        let (label, object, waker) = match stretch.map(|stretch| stretch.what) {
            Some(PastState::Waiting { label, object, waker }) => (label, object, waker),
            _ if call.is_some() => (Symbol::BLOCKED, None, None),
            _ => {
                return match stretch {
                    Some(whole) => self.displaced(thread, whole, begin, end, visit),
                    None => self.unknown(Some(thread), begin, end, visit),
                };
            }
        };
        let is_sleep = label == Symbol::SLEEPING;
        let object = object.or(call.map(|(object, _)| object)).filter(|_| !is_sleep);
        // A tick that is not traced seems to wake a thread from within another.
        let may_be_timed = object.is_none()
            && ![Symbol::BLOCKED, Symbol::SUSPENDED].contains(&label)
            || call.is_some_and(|(_, has_failed)| has_failed);
        let is_timer = waker == Some(Symbol::TIMER);
        let by = waker.filter(|_| !is_timer).and_then(|waker| {
            match self.names.symbols.thread_of(waker) {
                Some(thread) if may_be_timed || self.names.is_idle(thread) => None,
                Some(thread) => Some(Party::Thread(thread)),
                None => (!is_sleep).then_some(Party::Interrupt(waker)),
            }
        });
        let state = match label {
            _ if is_sleep || is_timer && object.is_none() => ThreadState::Sleeping,
            Symbol::NOT_RUNNING if object.is_none() => ThreadState::Waiting,
            _ => ThreadState::Blocked,
        };
        let step = Step { by, object, ..Step::new(Some(thread), state) };
        let Some((lock, holds)) =
            object.and_then(|object| self.history.holds.get_key_value(&object))
        else {
            return self.until_woken(thread, step, stretch, (begin, end), visit);
        };
        for (begin, end, hold) in holds.pieces(begin, end) {
            // A lock that is handed to another waiter is that one's before its call returns.
            let heir = || {
                let next = holds.after(begin).next().filter(|next| next.what != thread)?;
                let waits = &self.history.threads.get(next.what.index())?.waits;
                waits.at(begin).filter(|wait| wait.what.object == *lock).map(|_| next)
            };
            match hold.or_else(heir) {
                Some(hold) => self.pass_on(
                    Link { thread, object, is_held: true },
                    hold.what,
                    begin,
                    end,
                    visit,
                ),
                None => self.until_woken(thread, step, stretch, (begin, end), visit),
            }
        }
    }

    fn until_woken(
        &mut self,
        thread: ThreadId,
        step: Step,
        whole: Option<&Stretch<PastState>>,
        (begin, end): (Time, Time),
        visit: &mut Visit<'_>,
    ) {
        match (step.by, whole) {
            (Some(Party::Thread(waker)), _) => self.pass_on(
                Link { thread, object: step.object, is_held: false },
                waker,
                begin,
                end,
                visit,
            ),
            (_, Some(whole)) if self.is_overdue && !self.chain.iter().any(|link| link.is_held) => {
                let cpu = self.cpu_after(thread, whole.end);
                let held_up =
                    cpu.map_or(end, |cpu| self.last_occupation(cpu, begin, whole.end)).min(end);
                self.visit(step, begin, held_up, visit);
                let step =
                    Step { is_inferred: true, ..Step::new(Some(thread), ThreadState::Preempted) };
                self.occupants(step, cpu, held_up, end, visit);
            }
            _ => self.visit(step, begin, end, visit),
        }
    }

    /// From when, no earlier than `begin`, interrupts or one busy thread have had a CPU until `end`.
    fn last_occupation(&self, cpu: CpuId, begin: Time, end: Time) -> Time {
        let cpu = &self.history.cpus[cpu.index()];
        let is_busy =
            |thread: Option<ThreadId>| thread.is_some_and(|thread| !self.names.is_idle(thread));
        let turn = cpu
            .turns
            .at(begin)
            .filter(|turn| is_busy(turn.what.thread) && turn.end + WAKE_UP >= end);
        let mut since = turn.map_or(end, |_| begin);
        for interrupt in cpu.interrupts.before(end) {
            if since <= begin || interrupt.end + WAKE_UP < since {
                break;
            }
            since = since.min(interrupt.begin);
        }
        since.max(begin)
    }

    fn pass_on(
        &mut self,
        link: Link,
        next: ThreadId,
        begin: Time,
        end: Time,
        visit: &mut Visit<'_>,
    ) {
        let is_circle = link.thread == next || self.chain.iter().any(|known| known.thread == next);
        if is_circle || self.chain.len() == LONGEST_CHAIN {
            let blocked = Step::new(Some(link.thread), ThreadState::Blocked);
            return self.visit(
                Step { by: Some(Party::Thread(next)), object: link.object, ..blocked },
                begin,
                end,
                visit,
            );
        }
        self.chain.push(link);
        self.follow(next, begin, end, visit);
        self.chain.pop();
    }

    /// A thread that is off its CPU for no given reason was not ready while that idled, or ran a
    /// lower thread. If neither happens before it is back, it has most likely been preempted.
    fn displaced(
        &mut self,
        thread: ThreadId,
        whole: &Stretch<PastState>,
        begin: Time,
        end: Time,
        visit: &mut Visit<'_>,
    ) {
        let Some(cpu) = self.cpu_after(thread, whole.end) else {
            return self.unknown(Some(thread), begin, end, visit);
        };
        let history = self.history;
        let turns = history.cpus[cpu.index()]
            .turns
            .before(whole.end)
            .take_while(|turn| turn.end > whole.begin);
        let mut proofs = turns.filter(|turn| {
            let is_lower = |other| {
                self.names.is_idle(other)
                    || !turn.what.may_be_raised && self.outranks(thread, other, turn.begin)
            };
            turn.what.thread.is_some_and(is_lower)
        });
        let preempted =
            Step { is_inferred: true, ..Step::new(Some(thread), ThreadState::Preempted) };
        let Some(proof) = proofs.next() else {
            return self.occupants(preempted, Some(cpu), begin, end, visit);
        };
        // An interrupt at the end of that turn may have kept the thread from being woken, or from running.
        let mut doubt = proof.end.min(whole.end);
        for interrupt in history.cpus[cpu.index()].interrupts.before(doubt) {
            if interrupt.end + WAKE_UP < doubt || interrupt.end <= proof.begin {
                break;
            }
            doubt = interrupt.begin;
        }
        let doubt = doubt.clamp(begin, end);
        self.visit(
            Step { is_inferred: true, ..Step::new(Some(thread), ThreadState::Waiting) },
            begin,
            doubt,
            visit,
        );
        let unsure =
            if self.is_overdue { preempted } else { Step::new(Some(thread), ThreadState::Unknown) };
        self.occupants(unsure, Some(cpu), doubt, end, visit);
    }

    fn outranks(&mut self, first: ThreadId, second: ThreadId, time: Time) -> bool {
        let ranking = &self.history.ranking;
        let outranks = || {
            ranking
                .compare(first, second, time)
                .is_some_and(|(order, _)| order == Ordering::Greater)
        };
        match ranking.is_traced(first) && ranking.is_traced(second) {
            true => outranks(),
            false => *self.outranks.entry((first, second)).or_insert_with(outranks),
        }
    }
}
