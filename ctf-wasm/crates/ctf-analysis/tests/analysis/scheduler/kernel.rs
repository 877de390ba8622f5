//! A preemptive scheduler with fixed priorities, which notes what truly happens.

use super::truth::{Act, Cause, Life, NEVER, Step, Stretch, Time, Truth};
use super::workload::{self, Call, Deed, MUTEXES, NAMES, SEMAPHORES};
use fastrand::Rng;
use std::collections::VecDeque;

const BOOT: Time = 1_000_000;
const IDLE_PRIORITY: i64 = 15;
const LINES: usize = 3;

/// Where kernels differ in when things happen.
#[derive(Clone, Copy)]
pub struct Habits {
    /// A switch is one instant, and there is none from a thread to itself.
    pub switches_at_once: bool,
    /// A waking dates from the call that causes it.
    pub wakes_at_call: bool,
    /// A thread that is woken on its way out may leave all the same, as if it had to wait.
    pub finishes_wakings_late: bool,
}

#[derive(Default)]
struct Thread {
    own_priority: i64,
    priority: i64,
    deeds: VecDeque<Deed>,
    waits_in: Option<Call>,
    deadline: Option<Time>,
    has_timed_out: bool,
    /// When it joined the queue that it is in.
    queued: Time,
    /// Whether a core runs it or is about to.
    has_core: bool,
    /// Why it is ready, if it was woken before it had left its core.
    woken_early: Option<Cause>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    /// With interrupts locked, on the way to a switch.
    Leaving,
    /// Between the two halves of a switch, where an interrupt can come too.
    Arriving,
}

struct Handler {
    line: usize,
    interrupt: usize,
    deeds: VecDeque<Deed>,
}

struct Core {
    thread: usize,
    phase: Phase,
    handlers: Vec<Handler>,
    busy_until: Time,
    next_interrupt: Time,
    is_idling: bool,
}

struct Kernel<'a> {
    rng: &'a mut Rng,
    habits: Habits,
    now: Time,
    cores: Vec<Core>,
    threads: Vec<Thread>,
    counts: [u32; SEMAPHORES],
    /// Each mutex's owner, once for each time that it has locked it.
    owners: [Vec<usize>; MUTEXES],
    truth: Truth,
}

pub fn run(rng: &mut Rng, habits: Habits, cores: usize) -> Truth {
    let (threads, end) = (cores + rng.usize(3..=NAMES.len()), BOOT + rng.u64(1..=4) * 1_000_000);
    let mut kernel = Kernel::boot(rng, habits, cores, threads);
    while kernel.now < end {
        let core = (0..cores).min_by_key(|&core| kernel.cores[core].busy_until).unwrap();
        kernel.now = kernel.now.max(kernel.cores[core].busy_until);
        kernel.advance(core);
        kernel.cores[core].busy_until = kernel.now + kernel.rng.u64(500..6000);
    }
    kernel.truth
}

impl<'a> Kernel<'a> {
    fn boot(rng: &'a mut Rng, habits: Habits, cores: usize, threads: usize) -> Self {
        let core = |thread| Core {
            thread,
            phase: Phase::Running,
            handlers: Vec::new(),
            busy_until: BOOT,
            next_interrupt: BOOT + 50_000,
            is_idling: false,
        };
        let thread = |index| {
            let has_core = index < cores;
            let priority = if has_core { IDLE_PRIORITY } else { rng.i64(1..8) };
            Thread { own_priority: priority, priority, has_core, ..Thread::default() }
        };
        let mut kernel = Self {
            threads: (0..threads).map(thread).collect(),
            cores: (0..cores).map(core).collect(),
            truth: Truth { cores, lives: vec![Life::default(); threads], ..Truth::default() },
            rng,
            habits,
            now: BOOT,
            counts: [0; SEMAPHORES],
            owners: Default::default(),
        };
        for core in 0..cores {
            kernel.truth.lives[core].turns.push(Stretch { begin: 0, end: NEVER, core });
        }
        for thread in cores..threads {
            kernel.step(0, Act::Create(thread));
            kernel.wake(0, thread, Cause::Woken, None);
        }
        kernel
    }

    fn step(&mut self, core: usize, act: Act) -> Time {
        self.now += self.rng.u64(50..400);
        let thread = self.cores[core].thread;
        let about = match act {
            Act::Out(old, _, new) => [old, new],
            Act::Waking(it) | Act::Woken(it) | Act::Priority(it) => [it; 2],
            _ => [thread; 2],
        };
        let priorities = about.map(|it| self.threads[it].priority);
        self.truth.steps.push(Step { time: self.now, core, thread, act, priorities });
        self.now
    }

    fn advance(&mut self, core: usize) {
        let is_due = |it: &Thread| it.deadline.is_some_and(|deadline| deadline <= self.now);
        let Core { thread, phase, next_interrupt, .. } = self.cores[core];
        if phase == Phase::Leaving {
            self.switch_out(core);
        } else if let Some(due) = self.threads.iter().position(is_due) {
            // No tracer shows the timer's interrupt.
            self.threads[due].has_timed_out = true;
            self.wake(core, due, Cause::Woken, None);
        } else if next_interrupt <= self.now {
            self.interrupt(core);
        } else if !self.cores[core].handlers.is_empty() {
            self.handle(core);
        } else if phase == Phase::Arriving {
            let now = self.step(core, Act::In(thread));
            self.begin_turn(core, now);
        } else if self.best_ready().is_some_and(|best| self.is_more_urgent(best, thread)) {
            self.switch_out(core);
        } else if thread >= self.cores.len() {
            self.run_thread(core, thread);
        } else if !std::mem::replace(&mut self.cores[core].is_idling, true) {
            self.step(core, Act::Idle);
        }
    }

    fn interrupt(&mut self, core: usize) {
        let pause = if self.rng.u32(..3) == 0 { 15_000 } else { 250_000 };
        self.cores[core].next_interrupt = self.now + self.rng.u64(..pause);
        let line = self.rng.usize(..LINES);
        if self.cores[core].handlers.last().is_none_or(|outer| outer.line < line) {
            let begin = self.step(core, Act::Enter(line));
            let (interrupt, deeds) = (self.truth.interrupts.len(), workload::handler(self.rng));
            self.truth.interrupts.push(Stretch { begin, end: NEVER, core });
            self.cores[core].handlers.push(Handler { line, interrupt, deeds: deeds.into() });
            self.cores[core].is_idling = false;
        }
    }

    fn handle(&mut self, core: usize) {
        let handlers = &mut self.cores[core].handlers;
        match handlers.last_mut().unwrap().deeds.pop_front() {
            Some(deed) => self.perform(core, deed),
            None => {
                let Handler { line, interrupt, .. } = handlers.pop().unwrap();
                self.truth.interrupts[interrupt].end = self.step(core, Act::Exit(line));
            }
        }
    }

    fn run_thread(&mut self, core: usize, thread: usize) {
        if self.threads[thread].deeds.is_empty() {
            self.threads[thread].deeds =
                workload::round(self.rng, thread, self.threads.len()).into();
        }
        let deed = self.threads[thread].deeds.pop_front().unwrap();
        self.perform(core, deed);
    }

    fn perform(&mut self, core: usize, deed: Deed) {
        match deed {
            Deed::Work => {}
            Deed::Call(call) => self.call(core, call),
            Deed::Return(call) => {
                let has_timed_out = self.threads[self.cores[core].thread].has_timed_out;
                self.step(core, Act::Return(call, has_timed_out));
            }
        }
    }

    fn call(&mut self, core: usize, call: Call) {
        let (thread, called) = (self.cores[core].thread, self.step(core, Act::Call(call)));
        match call {
            Call::Sleep(length) => self.wait(core, call, Some(length)),
            Call::Take(semaphore, timeout) => {
                self.threads[thread].has_timed_out = false;
                match self.counts[semaphore] {
                    0 => self.wait(core, call, timeout),
                    _ => self.counts[semaphore] -= 1,
                }
            }
            Call::Give(semaphore) => {
                match self.first_waiter(|call| matches!(call, Call::Take(it, _) if it == semaphore))
                {
                    Some(waiter) => self.wake(core, waiter, Cause::Released, Some(called)),
                    None => self.counts[semaphore] = 2.min(self.counts[semaphore] + 1),
                }
            }
            Call::Lock(mutex) => match self.owners[mutex].first() {
                Some(&owner) if owner != thread => self.wait(core, call, None),
                _ => self.owners[mutex].push(thread),
            },
            Call::Unlock(mutex) => {
                self.owners[mutex].pop();
                self.inherit(core, thread);
                let waiter = self.first_waiter(|call| call == Call::Lock(mutex));
                if let Some(waiter) = waiter.filter(|_| self.owners[mutex].is_empty()) {
                    self.owners[mutex].push(waiter);
                    self.wake(core, waiter, Cause::Released, Some(called));
                }
            }
            Call::Yield => self.cores[core].phase = Phase::Leaving,
            Call::Rouse(sleeper) => {
                if let Some(Call::Sleep(_)) = self.threads[sleeper].waits_in {
                    self.wake(core, sleeper, Cause::Woken, Some(called));
                }
            }
        }
    }

    fn wait(&mut self, core: usize, call: Call, timeout: Option<Time>) {
        let thread = self.cores[core].thread;
        if self.habits.switches_at_once && self.rng.u32(..10) == 0 {
            // Linux also traces the waking of a thread that had only prepared to wait.
            self.step(core, Act::Waking(thread));
            self.step(core, Act::Woken(thread));
        }
        let it = &mut self.threads[thread];
        (it.waits_in, it.queued) = (Some(call), self.now);
        it.deadline = timeout.map(|timeout| self.now + timeout);
        self.cores[core].phase = Phase::Leaving;
        if !matches!(call, Call::Sleep(_)) {
            self.step(core, Act::Blocking(call));
            if let Call::Lock(mutex) = call {
                self.inherit(core, self.owners[mutex][0]);
            }
            self.step(core, Act::Pend(thread));
        }
    }

    fn inherit(&mut self, core: usize, owner: usize) {
        let is_held = |call| matches!(call, Call::Lock(it) if self.owners[it].contains(&owner));
        let lent = self.first_waiter(is_held).map_or(IDLE_PRIORITY, |it| self.threads[it].priority);
        let priority = lent.min(self.threads[owner].own_priority);
        if std::mem::replace(&mut self.threads[owner].priority, priority) != priority {
            self.step(core, Act::Priority(owner));
        }
    }

    fn wake(&mut self, core: usize, thread: usize, cause: Cause, called: Option<Time>) {
        let waking = self.step(core, Act::Waking(thread));
        let it = &mut self.threads[thread];
        (it.waits_in, it.deadline, it.queued) = (None, None, waking);
        let Some(own_core) = self.cores.iter().position(|its| its.thread == thread) else {
            let begin = called.filter(|_| self.habits.wakes_at_call).unwrap_or(waking);
            self.truth.lives[thread].latencies.push((Stretch { begin, end: NEVER, core }, cause));
            self.step(core, Act::Woken(thread));
            return;
        };
        if !self.habits.switches_at_once || self.habits.finishes_wakings_late && self.rng.bool() {
            self.threads[thread].woken_early = Some(cause);
        } else {
            self.cores[own_core].phase = Phase::Running;
            self.step(core, Act::Woken(thread));
        }
    }

    fn switch_out(&mut self, core: usize) {
        let old = self.cores[core].thread;
        let woken_early = self.threads[old].woken_early.take();
        let has_to_wait = self.threads[old].waits_in.is_some();
        let must_leave = has_to_wait || woken_early.is_some() && self.habits.switches_at_once;
        let stays = if must_leave { core } else { old };
        let best = self.best_ready().filter(|&best| !self.is_more_urgent(stays, best));
        let new = best.unwrap_or(stays);
        self.cores[core].phase = Phase::Running;
        if new == old && self.habits.switches_at_once {
            return;
        }

        let now = self.step(core, Act::Out(old, must_leave, new));
        let life = &mut self.truth.lives[old];
        life.turns.last_mut().unwrap().end = now;
        if !has_to_wait && old != core {
            let cause = woken_early.unwrap_or(Cause::Preempted);
            life.latencies.push((Stretch { begin: now, end: NEVER, core }, cause));
            self.threads[old].queued = now;
        }
        self.threads[old].has_core = false;
        self.threads[new].has_core = true;
        let its = &mut self.cores[core];
        (its.thread, its.phase, its.is_idling) = (new, Phase::Arriving, false);
        if self.habits.switches_at_once {
            self.begin_turn(core, now);
            if woken_early.is_some() {
                self.step(core, Act::Woken(old));
            }
        }
    }

    fn begin_turn(&mut self, core: usize, now: Time) {
        self.cores[core].phase = Phase::Running;
        let life = &mut self.truth.lives[self.cores[core].thread];
        life.turns.push(Stretch { begin: now, end: NEVER, core });
        if let Some((latency, _)) = life.latencies.last_mut() {
            latency.end = now;
        }
    }

    fn is_more_urgent(&self, thread: usize, other: usize) -> bool {
        self.threads[thread].priority < self.threads[other].priority
    }

    fn first(&self, is_queued: impl Fn(&Thread) -> bool) -> Option<usize> {
        let all = self.threads.iter().enumerate().skip(self.cores.len());
        let queue = all.filter(|(_, it)| is_queued(it));
        queue.min_by_key(|(_, it)| (it.priority, it.queued)).map(|(thread, _)| thread)
    }

    fn best_ready(&self) -> Option<usize> {
        self.first(|it| it.waits_in.is_none() && !it.has_core)
    }

    fn first_waiter(&self, is_for: impl Fn(Call) -> bool) -> Option<usize> {
        self.first(|it| it.waits_in.is_some_and(&is_for))
    }
}
