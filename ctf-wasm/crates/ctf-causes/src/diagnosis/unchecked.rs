//! Saying what could not be looked for.

use super::FindingKind::{
    self, Deadlock, Fault, LatePeriod, Leak, LockOrder, PriorityInversion, QueueFull, Starvation,
};
use super::Unchecked;
use ctf_capture::counted;
use ctf_core::limits;
use ctf_model::rules::{Action, ObjectOperation, RulePlan};

/// What a trace has shown.
pub(super) struct Shown {
    pub has_times: bool,
    pub has_switches: bool,
    pub has_locks: bool,
    pub has_failing_sends: bool,
    pub has_blocks: bool,
    pub has_faults: bool,
    pub gaps: u64,
    /// Threads whose waits for a CPU are mostly not known.
    pub unknown_threads: usize,
    /// Waits for a lock that are inversions if the waiter is above who ran.
    pub undecided_waits: u64,
    pub has_too_many_blocks: bool,
    pub has_too_many_orders: bool,
}

impl Shown {
    pub fn unchecked(&self) -> Vec<Unchecked> {
        let of = |kinds: &[FindingKind], reason: String| Unchecked { kinds: kinds.into(), reason };
        if !self.has_times {
            return vec![of(&FindingKind::ALL, "there are no events with a time".into())];
        }
        let all = [
            (!self.has_switches).then(|| of(&[PriorityInversion, Starvation], "no event says which thread runs".into())),
            (!self.has_locks).then(|| of(&[Deadlock, PriorityInversion, LockOrder], "no thread is seen to take a lock and give it back".into())),
            (!self.has_failing_sends).then(|| of(&[QueueFull], "no event tells of a queue and its failed sends".into())),
            (!self.has_blocks).then(|| of(&[Leak], "no event tells of an allocation".into())),
            (!self.has_faults).then(|| of(&[Fault], "the tracer has no event for a fault".into())),
            (self.unknown_threads > 0).then(|| {
                let threads = counted(self.unknown_threads as u64, "thread");
                of(&[Starvation], format!("for {threads}, the trace mostly does not show when a wait for a CPU begins"))
            }),
            (self.undecided_waits > 0).then(|| {
                let waits = counted(self.undecided_waits, "wait");
                of(&[PriorityInversion], format!("for {waits}, nothing shows whether the waiter is above the thread that ran"))
            }),
            self.has_too_many_blocks.then(|| {
                let (blocks, sites) = (limits::LIVE_BLOCKS, limits::CALL_SITES);
                of(&[Leak], format!("from some time on, the heap is over the limit of {blocks} blocks or {sites} call sites"))
            }),
            self.has_too_many_orders.then(|| of(&[LockOrder], format!("the locks are over the limit of {} pairs", limits::ORDERED_PAIRS))),
            (self.gaps > 0).then(|| {
                let kinds = [Fault, Deadlock, PriorityInversion, QueueFull, Starvation, LatePeriod];
                of(&kinds, format!("events are missing in {}", counted(self.gaps, "place")))
            }),
        ];
        all.into_iter().flatten().collect()
    }
}

/// What the rules would have to tell of, if no event can ever show a finding of this kind.
pub(super) fn lack(kind: FindingKind, plan: &RulePlan) -> Option<&'static str> {
    let has_locks =
        plan.has_action(|action| matches!(action, Action::Object(_, ObjectOperation::Take)));
    let (is_there, what) = match kind {
        PriorityInversion | Starvation
            if !plan.systems.iter().any(|system| system.has_switches) =>
        {
            (false, "switches of threads")
        }
        Deadlock | PriorityInversion | LockOrder => (has_locks, "locks"),
        QueueFull => (plan.has_overflows(), "sends that fail"),
        Leak => (plan.has_action(|action| matches!(action, Action::Allocate(_))), "allocations"),
        Fault => {
            (plan.has_action(|action| matches!(action, Action::Fault(_))), "an event for a fault")
        }
        Starvation | LatePeriod => return None,
    };
    (!is_there).then_some(what)
}
