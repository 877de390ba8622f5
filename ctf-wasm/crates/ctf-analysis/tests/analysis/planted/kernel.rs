//! A preemptive kernel on one CPU, with timers, mutexes, semaphores, queues and a heap.

use super::tracers::{Happening, Tracer};
use fastrand::Rng;
use std::collections::VecDeque;

pub type Time = u64;
pub const US: Time = 1000;
pub const MS: Time = 1_000_000;
const NEVER: Time = Time::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Mutex,
    /// With its first count.
    Semaphore(usize),
    /// With its capacity.
    Queue(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Work(Time),
    Sleep(Time),
    /// It returns at once if that time has passed.
    SleepUntil(Time),
    /// Sleeps until another task arms its timer.
    Park,
    /// Has a parked task woken this long from now.
    Arm(usize, Time),
    /// A mutex, a semaphore, or an item of a queue.
    Take(usize),
    /// Takes a mutex and gives it back, if it is free.
    Try(usize),
    /// A send to a full queue fails.
    Give(usize),
    LockScheduler(bool),
    /// The site, and a number for the block.
    Allocate(u64, u64),
    Free(u64),
    Fault(u64),
}

/// Gives the steps of a task's job with this number, which begins at this time.
pub type Program = Box<dyn FnMut(&mut Rng, u64, Time) -> Vec<Op>>;

pub struct Task {
    pub name: String,
    /// A greater one runs first. Idle has 0.
    pub priority: i64,
    pub program: Program,
}

pub struct Interrupt {
    pub first: Time,
    /// The ranges of its intervals and of its lengths.
    pub interval: (Time, Time),
    pub length: (Time, Time),
    pub gives: Option<usize>,
}

#[derive(Default)]
pub struct System {
    pub tasks: Vec<Task>,
    pub objects: Vec<(String, Kind)>,
    pub interrupts: Vec<Interrupt>,
    pub end: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    Sleeping(Time),
    Blocked(usize),
}

struct Thread {
    state: State,
    priority: i64,
    ops: VecDeque<Op>,
    jobs: u64,
    /// The object that it returns with when it next runs.
    handed: Option<usize>,
    has_slept: bool,
}

/// Who has the CPU from some time on: a task, or else an interrupt or nobody.
pub type Occupancy = Vec<(Time, Option<usize>)>;

struct Kernel<'a> {
    system: &'a mut System,
    rng: &'a mut Rng,
    tracer: &'a mut Tracer,
    now: Time,
    threads: Vec<Thread>,
    /// The idle task is the last.
    running: usize,
    counts: Vec<usize>,
    owners: Vec<Option<usize>>,
    next_interrupts: Vec<Time>,
    is_locked: bool,
    occupancy: Occupancy,
}

pub fn run(system: &mut System, rng: &mut Rng, tracer: &mut Tracer) -> Occupancy {
    system.tasks.push(Task {
        name: "idle".into(),
        priority: 0,
        program: Box::new(|_, _, _| vec![Op::Work(NEVER)]),
    });
    let thread = |task: &Task| Thread {
        state: State::Ready,
        priority: task.priority,
        ops: VecDeque::new(),
        jobs: 0,
        handed: None,
        has_slept: false,
    };
    let count = |(_, kind): &(String, Kind)| match kind {
        Kind::Mutex => 1,
        Kind::Semaphore(count) => *count,
        Kind::Queue(_) => 0,
    };
    let mut kernel = Kernel {
        threads: system.tasks.iter().map(thread).collect(),
        running: usize::MAX,
        counts: system.objects.iter().map(count).collect(),
        owners: vec![None; system.objects.len()],
        next_interrupts: system.interrupts.iter().map(|interrupt| interrupt.first).collect(),
        now: 0,
        is_locked: false,
        occupancy: Vec::new(),
        system,
        rng,
        tracer,
    };
    kernel.emit(Happening::Boot);
    while kernel.now < kernel.system.end {
        kernel.serve_interrupts();
        kernel.schedule();
        kernel.advance();
    }
    kernel.occupancy
}

impl Kernel<'_> {
    /// Returns the time of its first event. Tracing takes time.
    fn emit(&mut self, happening: Happening) -> Time {
        let time = self.now;
        self.now = self.tracer.trace(time, happening, self.system, self.rng);
        time
    }

    fn serve_interrupts(&mut self) {
        while let Some(line) = self.next_interrupts.iter().position(|&time| time <= self.now) {
            let Interrupt { interval, length, gives, .. } = self.system.interrupts[line];
            self.next_interrupts[line] += self.rng.u64(interval.0..=interval.1);
            let begin = self.emit(Happening::Enter(line));
            self.now += self.rng.u64(length.0..=length.1);
            gives.into_iter().for_each(|object| self.give(object));
            let end = self.emit(Happening::Exit);
            self.occupancy.extend([(begin, None), (end, Some(self.running))]);
        }
        while let Some(id) = self
            .threads
            .iter()
            .position(|thread| matches!(thread.state, State::Sleeping(time) if time <= self.now))
        {
            self.make_ready(id);
        }
    }

    fn make_ready(&mut self, id: usize) {
        self.threads[id].state = State::Ready;
        self.emit(Happening::Ready(id));
    }

    fn schedule(&mut self) {
        let ready = (0..self.threads.len()).filter(|&id| self.threads[id].state == State::Ready);
        let next = ready.max_by_key(|&id| (self.threads[id].priority, id == self.running)).unwrap();
        if next == self.running || self.is_locked {
            return;
        }
        let last = std::mem::replace(&mut self.running, next);
        if last != usize::MAX {
            let time = self.emit(Happening::Out(last));
            self.occupancy.push((time, None));
        }
        let time = self.emit(Happening::In(next, self.threads[next].priority));
        self.occupancy.push((time, Some(next)));
    }

    fn advance(&mut self) {
        let id = self.running;
        if std::mem::take(&mut self.threads[id].has_slept) {
            self.emit(Happening::Slept);
        }
        if let Some(object) = self.threads[id].handed.take() {
            self.emit(Happening::Taken(object, self.counts[object]));
        }
        let thread = &mut self.threads[id];
        if thread.ops.is_empty() {
            thread.ops = (self.system.tasks[id].program)(self.rng, thread.jobs, self.now).into();
            thread.jobs += 1;
        }
        match thread.ops.pop_front().unwrap() {
            Op::Work(length) => self.work(length),
            Op::Sleep(length) => self.sleep(self.now + length),
            Op::SleepUntil(time) if time > self.now => self.sleep(time),
            Op::SleepUntil(_) => {}
            Op::Park => self.sleep(NEVER),
            Op::Arm(task, delay) => self.threads[task].state = State::Sleeping(self.now + delay),
            Op::Take(object) => self.take(object),
            Op::Try(object) => {
                let is_free = self.counts[object] > 0;
                self.emit(Happening::Tried(object, is_free));
            }
            Op::Give(object) => self.give(object),
            Op::LockScheduler(is_locked) => {
                self.is_locked = is_locked;
                self.emit(Happening::SchedulerLocked(is_locked));
            }
            Op::Allocate(site, block) => _ = self.emit(Happening::Allocated(site, block)),
            Op::Free(block) => _ = self.emit(Happening::Freed(block)),
            Op::Fault(address) => self.system.end = self.emit(Happening::Fault(address)),
        }
    }

    fn work(&mut self, length: Time) {
        let timers = self.threads.iter().filter_map(|thread| {
            if let State::Sleeping(time) = thread.state { Some(time) } else { None }
        });
        let next =
            timers.chain(self.next_interrupts.iter().copied()).fold(self.system.end, Time::min);
        let done = length.min(next.saturating_sub(self.now));
        self.now += done;
        if done < length {
            self.threads[self.running].ops.push_front(Op::Work(length - done));
        }
    }

    fn sleep(&mut self, until: Time) {
        self.emit(Happening::Sleeps);
        let thread = &mut self.threads[self.running];
        (thread.state, thread.has_slept) = (State::Sleeping(until), true);
        self.schedule();
    }

    fn take(&mut self, object: usize) {
        let id = self.running;
        self.emit(Happening::Asks(object));
        if self.counts[object] > 0 {
            self.counts[object] -= 1;
            self.owners[object] = Some(id);
            self.emit(Happening::Taken(object, self.counts[object]));
            return;
        }
        self.threads[id].state = State::Blocked(object);
        self.emit(Happening::Blocks(id, object));
        self.lend_priorities();
        self.schedule();
    }

    fn give(&mut self, object: usize) {
        if self.system.objects[object].1 == Kind::Queue(self.counts[object]) {
            self.emit(Happening::Overflows(object));
            return;
        }
        let waiters =
            (0..self.threads.len()).filter(|&id| self.threads[id].state == State::Blocked(object));
        let heir = waiters.max_by_key(|&id| self.threads[id].priority);
        self.counts[object] += usize::from(heir.is_none());
        self.owners[object] = heir;
        self.emit(Happening::Gives(object, self.counts[object]));
        if let Some(heir) = heir {
            self.threads[heir].handed = Some(object);
            self.make_ready(heir);
        }
        self.lend_priorities();
        self.emit(Happening::Given(object));
    }

    /// The owner of a mutex has the priority of its highest waiter, along any chain.
    fn lend_priorities(&mut self) {
        let mut priorities: Vec<_> = self.system.tasks.iter().map(|task| task.priority).collect();
        for _ in 0..3 {
            for (id, thread) in self.threads.iter().enumerate() {
                if let State::Blocked(object) = thread.state
                    && let (Kind::Mutex, Some(owner)) =
                        (self.system.objects[object].1, self.owners[object])
                {
                    priorities[owner] = priorities[owner].max(priorities[id]);
                }
            }
        }
        for (id, priority) in priorities.into_iter().enumerate() {
            if std::mem::replace(&mut self.threads[id].priority, priority) != priority {
                self.emit(Happening::Priority(id, priority));
            }
        }
    }
}
