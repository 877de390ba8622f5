//! A preemptive scheduler with one lock, for one processor. The demo's bug is not scripted: it
//! follows from these rules, and goes away when the lock is a mutex.

use crate::processor::{IDLE, Processor};
use crate::unit::{BoardEvent, BoardThread, LockCall, LockKind};
use std::collections::VecDeque;

/// A part of a thread's job.
pub enum Step {
    /// The cycles that are left of it.
    Work(u64),
    Record(BoardEvent<'static>),
    Take,
    /// What is left of a take that had to wait.
    Resume,
    Give,
}

struct Task {
    thread: BoardThread,
    /// A lower number runs first.
    priority: i8,
    steps: VecDeque<Step>,
    waits: bool,
}

pub struct Kernel {
    tasks: Vec<Task>,
    lock: LockKind,
    holder: Option<usize>,
}

impl Kernel {
    pub fn boot(cpu: &mut Processor, threads: &[(BoardThread, i8)], lock: LockKind) -> Self {
        let task = |&(thread, priority): &(BoardThread, i8)| {
            cpu.after(2..5, &BoardEvent::Priority(thread, priority));
            Task { thread, priority, steps: VecDeque::new(), waits: false }
        };
        Self { tasks: threads.iter().map(task).collect(), lock, holder: None }
    }

    /// Gives `thread` a job, unless it is still at its last. If so, the caller records its waking.
    pub fn start(&mut self, thread: BoardThread, job: impl IntoIterator<Item = Step>) -> bool {
        let is_free = |task: &&mut Task| task.thread == thread && task.steps.is_empty();
        self.tasks.iter_mut().find(is_free).map(|task| task.steps.extend(job)).is_some()
    }

    pub fn run_until(&mut self, cpu: &mut Processor, end: u64) {
        while cpu.cycles < end {
            match self.schedule(cpu) {
                Some(index) => self.step(cpu, index, end),
                None => cpu.cycles = cpu.cycles.max(end),
            }
        }
        // An interrupt must not wake a thread that has yet to leave the processor.
        self.schedule(cpu);
    }

    /// Gives the processor to the most urgent task that can run, if there is one.
    fn schedule(&self, cpu: &mut Processor) -> Option<usize> {
        let can_run = |(_, task): &(usize, &Task)| !task.steps.is_empty() && !task.waits;
        let tasks = self.tasks.iter().enumerate().filter(can_run);
        let next = tasks.min_by_key(|&(index, _)| self.priority(index));
        let thread = next.map_or(IDLE[0], |(_, task)| task.thread);
        if thread != cpu.running {
            cpu.switch_to(thread);
        }
        next.map(|(index, _)| index)
    }

    /// The holder of a mutex has the priority of its most urgent waiter.
    fn priority(&self, index: usize) -> i8 {
        let inherits = self.lock == LockKind::Mutex && self.holder == Some(index);
        let waiters = self.tasks.iter().filter(|task| inherits && task.waits);
        waiters.map(|task| task.priority).fold(self.tasks[index].priority, i8::min)
    }

    fn step(&mut self, cpu: &mut Processor, index: usize, end: u64) {
        match self.tasks[index].steps.pop_front() {
            Some(Step::Work(cycles)) => {
                let done = cycles.min(end.saturating_sub(cpu.cycles));
                cpu.cycles += done;
                if done < cycles {
                    self.tasks[index].steps.push_front(Step::Work(cycles - done));
                }
            }
            Some(Step::Record(event)) => cpu.after(1..2, &event),
            Some(Step::Take) => self.take(cpu, index),
            Some(Step::Resume) => self.record(cpu, LockCall::Taken),
            Some(Step::Give) => self.give(cpu, index),
            None => {}
        }
        if self.tasks[index].steps.is_empty() {
            cpu.after(1..3, &BoardEvent::Pending(cpu.running));
        }
    }

    fn take(&mut self, cpu: &mut Processor, index: usize) {
        self.record(cpu, LockCall::Take);
        let Some(holder) = self.holder else {
            self.holder = Some(index);
            return self.record(cpu, LockCall::Taken);
        };
        self.record(cpu, LockCall::Block);
        self.tasks[index].steps.push_front(Step::Resume);
        self.changing_priority(cpu, holder, |kernel| kernel.tasks[index].waits = true);
    }

    fn give(&mut self, cpu: &mut Processor, index: usize) {
        self.record(cpu, LockCall::Give);
        let waiters = (0..self.tasks.len()).filter(|&index| self.tasks[index].waits);
        let next = waiters.min_by_key(|&index| self.tasks[index].priority);
        self.changing_priority(cpu, index, |kernel| kernel.holder = next);
        if let Some(next) = next {
            self.tasks[next].waits = false;
            cpu.after(1..3, &BoardEvent::Ready(self.tasks[next].thread));
        }
        self.record(cpu, LockCall::Given);
    }

    /// Makes a `change`, and records what that does to the priority of a task.
    fn changing_priority(
        &mut self,
        cpu: &mut Processor,
        index: usize,
        change: impl FnOnce(&mut Self),
    ) {
        let before = self.priority(index);
        change(self);
        if self.priority(index) != before {
            cpu.after(1..2, &BoardEvent::Priority(self.tasks[index].thread, self.priority(index)));
        }
    }

    fn record(&self, cpu: &mut Processor, call: LockCall) {
        cpu.after(1..2, &BoardEvent::Lock(self.lock, call));
    }
}
