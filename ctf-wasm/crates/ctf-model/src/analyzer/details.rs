//! What the model reports only to an analyzer that [wants details](super::Analyzer::wants_details).

use super::{Span, Stamp, Time};
use crate::names::{CpuId, Symbol, ThreadId};
use crate::rules::ObjectOperation;

/// One job of a thread: from being woken until it waits again, other than for a lock or with one.
#[derive(Clone, Copy, Debug)]
pub struct Activation {
    /// The thread.
    pub thread: ThreadId,
    /// From when it became ready. If that is not known, or this may be several jobs, the span is
    /// [unmeasured](super::SpanEnding::Unmeasured).
    pub response: Span,
    /// Its time on a CPU, without interrupts.
    pub execution: Time,
    /// Whether it is surely one job.
    pub is_single: bool,
}

/// A CPU goes from one thread to another.
#[derive(Clone, Copy, Debug)]
pub struct Handover {
    /// The CPU.
    pub cpu: CpuId,
    /// The thread that had it, if that is known and neither of the two is an idle one.
    pub from: Option<ThreadId>,
    /// The thread that gets it.
    pub to: ThreadId,
    /// Whether `from` has said that it waits.
    pub is_voluntary: bool,
    /// Whether `from`, and whether `to`, may run above its own priority, for a lock that it holds.
    pub may_be_raised: [bool; 2],
}

/// A thread takes a lock while it holds another.
#[derive(Clone, Copy, Debug)]
pub struct Nesting<'a> {
    /// The thread.
    pub thread: ThreadId,
    /// When it gets the lock.
    pub time: Time,
    /// The lock that it holds.
    pub outer: Symbol,
    /// All that it has taken and not given, whether known to serve as locks or not.
    pub held: &'a [Symbol],
    /// The lock that it gets.
    pub inner: Symbol,
}

/// Something is done with a queue.
#[derive(Clone, Copy, Debug)]
pub struct QueueUse {
    /// The queue.
    pub queue: Symbol,
    /// The event.
    pub stamp: Stamp,
    /// What is done.
    pub operation: ObjectOperation,
    /// By which thread, unless an interrupt does it.
    pub thread: Option<ThreadId>,
    /// The items in the queue afterwards, if that is known.
    pub depth: Option<i64>,
}

/// A block of memory, as an event tells of it.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Tells apart the heaps, and the processes, whose addresses may be the same.
    pub heap: u32,
    /// Its address, unless the tracer leaves that out.
    pub address: Option<u64>,
    /// Its bytes, likewise.
    pub size: Option<u64>,
}

/// A block is allocated or freed.
#[derive(Clone, Copy, Debug)]
pub struct HeapUse {
    /// The block.
    pub block: Block,
    /// When.
    pub time: Time,
    /// Whether it is freed.
    pub is_free: bool,
    /// The call site or, if the event has none, the thread.
    pub site: Symbol,
    /// Whether the scheduler has yet to start.
    pub is_boot: bool,
}

/// Where an event happens.
#[derive(Clone, Copy, Debug)]
pub struct EventContext {
    /// Its CPU, unless it may be on any of several.
    pub cpu: Option<CpuId>,
    /// The thread that runs there, even beneath an interrupt.
    pub thread: Option<ThreadId>,
    /// The label of the innermost interrupt.
    pub interrupt: Option<Symbol>,
}

/// An event says that the system has faulted.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// The event.
    pub stamp: Stamp,
    /// Where it happens.
    pub context: EventContext,
    /// The address, by its name if it has one.
    pub address: Option<Symbol>,
    /// What else the rule tells of it.
    pub detail: Option<Symbol>,
}
