//! What the model reports about a system, and the trait that receives it.

mod details;

pub use details::{Activation, Block, EventContext, Fault, Handover, HeapUse, Nesting, QueueUse};

use crate::names::{CpuId, LaneId, Symbol, ThreadId};
use ctf_read::{Event, Events, Nanos, Problem};

/// Nanoseconds from the first event that has a time.
pub type Time = i64;

/// Times are kept within this of the origin, so that no difference between two overflows.
const FURTHEST: Time = 1 << 61;

/// `time` as the model counts it, when the first event is at `origin`.
#[inline]
pub fn time_from(origin: Nanos, time: Nanos) -> Time {
    match Time::try_from(time.0.wrapping_sub(origin.0)) {
        Ok(near) => near.clamp(-FURTHEST, FURTHEST),
        Err(_) if time < origin => -FURTHEST,
        Err(_) => FURTHEST,
    }
}

/// Spans that overlap lie in rows. Those beyond the last are counted, but not drawn.
pub const ROWS: u8 = 64;

/// Where and when an event is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    /// Its time.
    pub time: Time,
    /// Its place in the order of reading.
    pub event: u64,
    /// The index of its track.
    pub track: u32,
}

/// How the model knows something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// An event says so.
    Observed,
    /// It follows from other events.
    Inferred,
}

/// Who has a CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Occupant {
    /// The trace does not show it.
    #[default]
    Unknown,
    /// One thread has left, and the next has yet to come.
    Vacant,
    /// This thread.
    Thread(ThreadId),
}

/// What a thread does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It has a CPU.
    Running,
    /// It waits for one.
    Ready,
    /// It is not ready, or not known to be. It may wait on an object.
    Waiting(Option<Symbol>),
}

/// What a stretch of time stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanRole {
    /// A span of the rule with this index.
    Span(u32),
    /// A CPU's time. Only that of a thread is drawn.
    Turn {
        /// The CPU.
        cpu: CpuId,
        /// Who has it.
        occupant: Occupant,
        /// Whether that is an idle thread.
        is_idle: bool,
    },
    /// The state of a thread.
    Thread {
        /// The thread.
        thread: ThreadId,
        /// What it does.
        activity: Activity,
        /// Whether it is an idle thread.
        is_idle: bool,
    },
    /// From being ready to running.
    Latency(ThreadId),
    /// The value of a field.
    Value,
    /// A thread's call waits for the object that is the span's label.
    Wait {
        /// The thread.
        thread: ThreadId,
        /// Whether the call returned without success, as after a timeout.
        has_failed: bool,
    },
    /// This thread holds the lock that is the span's label.
    Hold(ThreadId),
    /// The response time of an [`Activation`].
    Response,
}

/// How a stretch of time came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanEnding {
    /// Its last event is in the trace.
    Seen,
    /// Its last event is missing, or is yet to come.
    Unseen,
    /// As `Unseen`, but it is neither drawn nor counted, as with `open = false`. It can still fail
    /// a `max` assertion.
    Hidden,
    /// Its last event is missing, and it was at most this long.
    Bounded,
    /// It was given up, since too many were under way.
    Evicted,
    /// It ended, but nothing shows when it began. It was at most this long.
    Unmeasured,
}

/// A stretch of time in a lane.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Its lane.
    pub lane: LaneId,
    /// Its row there.
    pub row: u8,
    /// What it stands for.
    pub role: SpanRole,
    /// What it is called.
    pub label: Symbol,
    /// Its first event. If it `lacks_begin`, the time is the earliest that it can be.
    pub begin: Stamp,
    /// When it ends, or how far it is known to last.
    pub end: Time,
    /// Whether its first event is missing.
    pub lacks_begin: bool,
    /// How sure `end` is.
    pub ending: SpanEnding,
    /// Whether it crosses a gap, in which its true end and another begin may be lost.
    pub is_uncertain: bool,
}

impl Span {
    #[inline]
    pub(crate) fn new(
        lane: LaneId,
        role: SpanRole,
        label: Symbol,
        begin: Stamp,
        end: Time,
    ) -> Self {
        let (end, ending) = (end.max(begin.time), SpanEnding::Seen);
        Self {
            lane,
            row: 0,
            role,
            label,
            begin,
            end,
            lacks_begin: false,
            ending,
            is_uncertain: false,
        }
    }

    /// From its begin to its end.
    #[inline]
    pub fn length(&self) -> Time {
        self.end - self.begin.time
    }

    /// Whether its last event is missing, or is yet to come.
    #[inline]
    pub fn lacks_end(&self) -> bool {
        !matches!(self.ending, SpanEnding::Seen | SpanEnding::Unmeasured)
    }

    /// Whether a lane shows it.
    #[inline]
    pub fn is_drawn(&self) -> bool {
        match self.role {
            SpanRole::Turn { occupant, .. } => matches!(occupant, Occupant::Thread(_)),
            SpanRole::Latency(_) | SpanRole::Wait { .. } | SpanRole::Hold(_) => false,
            _ => self.ending != SpanEnding::Hidden,
        }
    }
}

/// A field's values in one event or in several.
#[derive(Clone, Copy, Debug)]
pub struct ValueRange {
    /// The lowest value.
    pub lowest: f64,
    /// The highest value.
    pub highest: f64,
    /// The one that came last.
    pub last: f64,
}

/// A thread becomes ready.
#[derive(Clone, Copy, Debug)]
pub struct Waking {
    /// The thread.
    pub thread: ThreadId,
    /// When it became ready.
    pub time: Time,
    /// The thread that woke it, the label of the interrupt, or [`Symbol::TIMER`].
    pub by: Option<Symbol>,
    /// What it had waited on.
    pub object: Option<Symbol>,
    /// How that is known.
    pub evidence: Evidence,
}

/// The priority of a thread, as its tracer counts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Priority {
    /// The number.
    pub value: i32,
    /// Whether a lower number runs first.
    pub is_lowest_first: bool,
}

impl Priority {
    /// A number that is greater for a thread that runs first.
    pub fn rank(self) -> i64 {
        if self.is_lowest_first { -i64::from(self.value) } else { self.value.into() }
    }
}

/// An event, as the model is about to take it.
#[derive(Clone, Copy)]
pub struct EventInfo {
    /// Where and when it is.
    pub stamp: Stamp,
    /// The latest time so far. It differs only for an event that came too late to be put in its place.
    pub now: Time,
    /// Its class, numbered through all the traces in turn.
    pub class: u32,
    /// Whether its stream has a clock.
    pub has_time: bool,
}

/// For each track, the number of the first event after its last gap, or `u64::MAX` during a gap.
#[derive(Clone, Default)]
pub struct GapEnds(pub Vec<u64>);

impl GapEnds {
    /// Whether the track of `begin`, or `track`, has had a gap since `begin`.
    #[inline]
    pub fn lie_after(&self, begin: Stamp, track: u32) -> bool {
        let has_gap = |track: u32| self.0.get(track as usize).is_some_and(|&end| begin.event < end);
        has_gap(begin.track) || has_gap(track)
    }
}

/// Takes what the driver and the model find. Within a row, spans come in the order of time.
#[allow(unused_variables)]
pub trait Analyzer {
    /// Whether it has any use for the states of threads.
    fn wants_states(&self) -> bool {
        true
    }
    /// Whether it has any use for waits, holds and the other details below.
    fn wants_details(&self) -> bool {
        false
    }
    /// Whether it is to be told of the [context](Analyzer::context) of events.
    fn wants_contexts(&self) -> bool {
        false
    }
    /// A span has ended, or is reported as far as it has come.
    fn span(&mut self, span: &Span);
    /// The model is about to take an event.
    fn event(&mut self, event: &EventInfo, gap_ends: &GapEnds) {}
    /// A plot marks an event.
    fn tick(&mut self, lane: LaneId, time: Time) {}
    /// A plot has samples.
    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {}
    /// A thread becomes ready.
    fn waking(&mut self, waking: Waking) {}
    /// A thread has this priority from now on.
    fn priority(&mut self, thread: ThreadId, time: Time, priority: Priority) {}
    /// The event in hand begins or ends a span of this rule. `key` is a hash of what must match.
    /// Returns whether it pairs them itself, so that the model need not.
    fn endpoint(&mut self, rule: u32, is_end: bool, key: u64, stamp: Stamp) -> bool {
        false
    }
    /// Switches or interrupts do not pair between these times, so events were lost there.
    fn unpaired(&mut self, track: u32, begin: Time, end: Time) {}

    /// A system enters a gap, or leaves one.
    fn gap(&mut self, system: u32, time: Time, begins: bool) {}
    /// The model has taken an event that some rule is about.
    fn context(&mut self, stamp: Stamp, context: EventContext) {}

    // Details.

    /// A thread gets a CPU for a new job. Unless that `is_sure`, it may only go on with its last.
    fn activation_begins(&mut self, thread: ThreadId, stamp: Stamp, is_sure: bool) {}
    /// A job has ended, or is reported as far as it has come.
    fn activation(&mut self, activation: &Activation) {}
    /// A span that was just reported is an interrupt of this CPU.
    fn interrupt(&mut self, cpu: CpuId, span: &Span) {}
    /// A CPU changes threads.
    fn handover(&mut self, handover: Handover) {}
    /// A lock is taken inside others.
    fn nesting(&mut self, nesting: Nesting<'_>) {}
    /// A queue is used.
    fn queue(&mut self, used: QueueUse) {}
    /// A heap is used.
    fn heap(&mut self, used: HeapUse) {}
    /// The system faults.
    fn fault(&mut self, fault: Fault) {}

    // The methods below are called as events are read, ahead of the model.

    /// The first event that has a time is about to come.
    fn start(&mut self, origin: Nanos) {}
    /// These are the next events, all of one packet of the stream with this index.
    fn read(&mut self, stream: usize, events: &Events<'_>) {}
    /// A track has come to this time, in the packet of this event.
    fn arrival(&mut self, track: u32, event: &Event<'_>, time: Time) {}
    /// A track has a problem, at this time if that is known.
    fn problem(&mut self, track: u32, problem: &Problem, time: Option<Time>) {}
    /// A track lacks events between these two times.
    fn hole(&mut self, track: u32, begin: Time, end: Time) {}
}
