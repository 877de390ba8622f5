//! What events mean, by the rules. A fact depends on its event alone, never on what came before.

mod cache;
mod interpreter;
mod key;
mod objects;

pub(crate) use cache::{FactCache, FactsId};

use crate::analyzer::{Block, Priority, ValueRange};
use crate::names::{CpuId, Symbol, ThreadId};
use crate::rules::ObjectOperation;
use std::ops::Range;

/// A text, which may have the places of `$thread` and `$cpu` in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Term {
    pub symbol: Symbol,
    pub is_relative: bool,
}

/// The begin or the end of a span.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub rule: u32,
    /// A hash of what must match. Keys such as serial numbers are without end, so no more is kept.
    pub key: u64,
    /// Whether `$thread` and `$cpu` must match too.
    pub has_context: [bool; 2],
    /// `None` if the event lacks a field that the lane goes by.
    pub lane: Option<Term>,
    pub label: Term,
}

/// With no thread, a fact is about the one that runs. Rules are given by their indexes.
#[derive(Clone, Copy)]
pub(crate) enum Fact {
    Name {
        of: Term,
        is: Term,
        is_fallback: bool,
    },
    /// The CPU idles.
    Idle,
    Priority(Option<ThreadId>, Priority),
    Wake {
        thread: Option<ThreadId>,
        rule: u32,
    },
    /// It leaves its CPU in this event, and stays ready.
    Yield(Option<ThreadId>),
    /// It stops being ready.
    Wait {
        thread: Option<ThreadId>,
        state: Term,
        object: Option<Symbol>,
        may_end: bool,
    },
    Exit(Option<ThreadId>),
    SwitchIn(ThreadId),
    /// It `is_paired` if the tracer seems to emit one for each switch in.
    SwitchOut {
        thread: Option<ThreadId>,
        otherwise: Option<Term>,
        is_paired: bool,
    },
    Object {
        rule: u32,
        object: Symbol,
        operation: ObjectOperation,
        /// Of a queue, if the event has it.
        depth: Option<i64>,
    },
    Block {
        block: Block,
        is_free: bool,
        site: Option<Symbol>,
    },
    Fault {
        address: Option<Term>,
        detail: Option<Term>,
    },
    /// Whether a timer's handler runs from now on.
    Timer(bool),
    Begin(Edge),
    End(Edge),
    Reset {
        rule: u32,
        lane: Term,
    },
    EndsBy {
        rule: u32,
        lane: Term,
    },
    Tick {
        plot: u32,
        title: Term,
    },
    Sample {
        plot: u32,
        title: Term,
        values: ValueRange,
    },
    Value {
        plot: u32,
        title: Term,
        label: Symbol,
    },
}

/// All that one event means.
#[derive(Clone)]
pub(crate) struct EventFacts {
    pub cpu: CpuId,
    /// Whether a field names the CPU. If not, `cpu` is the default of the event's system or stream.
    pub names_cpu: bool,
    /// The thread that the event itself says it is in.
    pub thread: Option<ThreadId>,
    /// The label of the interrupt that it says it is in.
    pub interrupt: Option<Symbol>,
    /// Whether any fact is about the scheduler or an interrupt.
    pub is_paired: bool,
    facts: Range<u32>,
}
