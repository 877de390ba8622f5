//! The lanes that no rule draws: of locks, queues, the heap, priorities and single interrupts.
//!
//! The id of such a lane says what it is of, so a replay needs no list of them.

use ctf_core::limits;
use ctf_model::analyzer::{Analyzer, QueueUse, Span, SpanRole, Time, ValueRange};
use ctf_model::names::{CpuId, LaneId, Symbol, ThreadId};
use ctf_model::rules::ObjectOperation;

const SYMBOL_BITS: u32 = 18;
const CPU_BITS: u32 = 10;
const _: () = assert!(limits::SYMBOLS <= 1 << SYMBOL_BITS && limits::LANES < 1 << SYMBOL_BITS);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Derived {
    /// Its spans are labelled with the number of a thread, and not with a symbol.
    Holder(Symbol),
    Depth(Symbol),
    FailedSends(Symbol),
    Priority(ThreadId),
    Handler(CpuId, Symbol),
    HeapBytes,
    HeapBlocks,
}

impl Derived {
    #[inline]
    pub fn id(self) -> LaneId {
        let (kind, subject) = match self {
            Self::Holder(lock) => (1, lock.0),
            Self::Depth(queue) => (2, queue.0),
            Self::FailedSends(queue) => (3, queue.0),
            Self::Priority(thread) => (4, thread.0),
            Self::Handler(cpu, label) => (5, cpu.0 << SYMBOL_BITS | label.0),
            Self::HeapBytes => (6, 0),
            Self::HeapBlocks => (7, 0),
        };
        LaneId(kind << (SYMBOL_BITS + CPU_BITS) | subject)
    }

    #[inline]
    pub fn of(LaneId(id): LaneId) -> Option<Self> {
        let (symbol, cpu) = (id % (1 << SYMBOL_BITS), (id >> SYMBOL_BITS) % (1 << CPU_BITS));
        Some(match id >> (SYMBOL_BITS + CPU_BITS) {
            1 => Self::Holder(Symbol(symbol)),
            2 => Self::Depth(Symbol(symbol)),
            3 => Self::FailedSends(Symbol(symbol)),
            4 => Self::Priority(ThreadId(symbol)),
            5 => Self::Handler(CpuId(cpu), Symbol(symbol)),
            6 => Self::HeapBytes,
            7 => Self::HeapBlocks,
            _ => return None,
        })
    }
}

/// No snapshot has the heap's blocks, so its lanes are drawn from the record alone.
pub(super) fn can_replay(lane: LaneId) -> bool {
    !matches!(Derived::of(lane), Some(Derived::HeapBytes | Derived::HeapBlocks))
}

/// A hold as its lock's lane shows it, or else the span itself.
#[inline]
pub(super) fn as_drawn(span: &Span) -> Span {
    match span.role {
        SpanRole::Hold(thread) if !span.is_uncertain => Span {
            lane: Derived::Holder(span.label).id(),
            label: Symbol(thread.0),
            role: SpanRole::Value,
            ..*span
        },
        _ => *span,
    }
}

/// An interrupt as the lane of its handler shows it.
#[inline]
pub(super) fn in_handler_lane(cpu: CpuId, span: &Span) -> Option<Span> {
    let lane = Derived::Handler(cpu, span.label).id();
    (cpu.0 < 1 << CPU_BITS).then_some(Span { lane, row: 0, ..*span })
}

pub(super) fn draw_level(lane: Derived, time: Time, level: f64, canvas: &mut impl Analyzer) {
    canvas.values(lane.id(), time, ValueRange { lowest: level, highest: level, last: level });
}

/// A depth that is not known is not a number. `now` never goes back, as a late event's time does.
pub(super) fn draw_queue(used: QueueUse, now: Time, canvas: &mut impl Analyzer) {
    if used.operation == ObjectOperation::Overflow {
        canvas.tick(Derived::FailedSends(used.queue).id(), now);
    }
    if used.depth.is_some() || used.operation != ObjectOperation::Overflow {
        let depth = used.depth.map_or(f64::NAN, |depth| depth as f64);
        draw_level(Derived::Depth(used.queue), now, depth, canvas);
    }
}
