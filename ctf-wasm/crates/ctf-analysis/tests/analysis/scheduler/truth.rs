//! What happened in a run of the model.

use super::workload::Call;

/// Nanoseconds. No two steps of a run have the same.
pub type Time = u64;

/// The end of what was still under way when the run stopped.
pub const NEVER: Time = Time::MAX;

/// A turn, a latency or an interrupt.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub begin: Time,
    pub end: Time,
    /// Where it ran. For a latency, where it began.
    pub core: usize,
}

impl Stretch {
    pub fn length(&self) -> Time {
        self.end - self.begin
    }

    pub fn length_within(&self, (begin, end): (Time, Time)) -> Time {
        self.end.min(end).saturating_sub(self.begin.max(begin))
    }

    pub fn lies_within(&self, (begin, end): (Time, Time)) -> bool {
        begin <= self.begin && self.end <= end
    }
}

/// Why a thread became ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Preempted,
    /// By a give or an unlock.
    Released,
    /// By its creation, a timeout or the end of a sleep.
    Woken,
}

#[derive(Clone, Default)]
pub struct Life {
    pub turns: Vec<Stretch>,
    pub latencies: Vec<(Stretch, Cause)>,
}

/// What a tracer may record. Threads go by their index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Create(usize),
    /// The thread that leaves, whether it has to wait, and the one that follows.
    Out(usize, bool, usize),
    In(usize),
    Idle,
    /// With the interrupt's line.
    Enter(usize),
    Exit(usize),
    Call(Call),
    Blocking(Call),
    Pend(usize),
    /// With whether the wait timed out.
    Return(Call, bool),
    Waking(usize),
    Woken(usize),
    Priority(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub time: Time,
    pub core: usize,
    /// The one that is on the core.
    pub thread: usize,
    pub act: Act,
    /// Of the thread that the act is about, and of the one that follows it. Lower is more urgent.
    pub priorities: [i64; 2],
}

#[derive(Default)]
pub struct Truth {
    pub cores: usize,
    /// Each core's idle thread, and then the others.
    pub lives: Vec<Life>,
    pub interrupts: Vec<Stretch>,
    pub steps: Vec<Step>,
}
