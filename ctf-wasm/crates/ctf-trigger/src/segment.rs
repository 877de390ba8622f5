//! Accepted bytes that are kept in memory, with their place in trace time.

use ctf_capture::{Accepted, ClockContext, Leap, NoticeKind, Stamps, StreamKey};
use ctf_core::{Clock, Nanos};
use std::time::Duration;

/// What the allocator adds to a block, at most.
const BLOCK_OVERHEAD: usize = 32;

/// Where events are missing, from the least doubt to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LossPlace {
    /// Before the segment, in its stream.
    Before,
    /// Before it, in bytes that could be of any stream.
    Unplaced,
    /// The tracer dropped them, up to the segment's end.
    Within,
}

impl LossPlace {
    /// The loss that a notice tells of, if any.
    pub fn of(notice: &NoticeKind) -> Option<Self> {
        match notice {
            NoticeKind::LostPackets(_) => Some(Self::Before),
            NoticeKind::Gap(_) => Some(Self::Unplaced),
            NoticeKind::LostEvents(_) => Some(Self::Within),
            _ => None,
        }
    }
}

/// A packet or, in a stream with none, some events.
#[derive(Clone)]
pub struct HistorySegment {
    /// As they were accepted.
    pub bytes: Box<[u8]>,
    /// Whether they are a packet.
    pub is_packet: bool,
    pub(crate) is_set_aside: bool,
    /// The number of events.
    pub events: u64,
    /// Their place on the stream's clock.
    pub stamps: Stamps,
    pub(crate) arrived: Option<Duration>,
    pub(crate) gap: Option<u64>,
    pub(crate) leap: Option<Leap>,
    /// What a reader that starts here misses of that clock.
    pub timing: ClockContext,
    pub(crate) loss: Option<LossPlace>,
    /// The true time of its start.
    pub begin: Nanos,
    /// The true time of its end.
    pub end: Nanos,
}

impl HistorySegment {
    /// With no `clock`, it is taken to be of the time `now`.
    pub(crate) fn new(
        accepted: &Accepted<'_>,
        timing: ClockContext,
        clock: Option<&Clock>,
        now: Nanos,
    ) -> Self {
        let Accepted { bytes, is_packet, is_set_aside, events, stamps, arrived, gap, leap, .. } =
            *accepted;
        let [begin, end] = [stamps.first, stamps.last]
            .map(|cycles| clock.map_or(now, |clock| clock.nanos(stamps.true_time(cycles))));
        let bytes = bytes.into();
        Self {
            bytes,
            is_packet,
            is_set_aside,
            events,
            stamps,
            arrived,
            gap,
            leap,
            timing,
            loss: None,
            begin,
            end,
        }
    }

    /// As the capture gave it, in `stream`.
    pub fn accepted(&self, stream: StreamKey) -> Accepted<'_> {
        let Self { is_packet, is_set_aside, events, stamps, arrived, gap, leap, .. } = *self;
        Accepted {
            stream,
            bytes: &self.bytes,
            is_packet,
            is_set_aside,
            events,
            stamps,
            arrived,
            padding: 0,
            gap,
            leap,
        }
    }

    /// The cycles that a reader does not count if its file starts with this.
    pub fn missed_cycles(&self) -> u64 {
        self.timing.wrapped_cycles.saturating_add_signed(self.stamps.hidden)
    }

    pub(crate) fn memory(&self) -> u64 {
        // A queue can have twice the room that it uses.
        (self.bytes.len() + BLOCK_OVERHEAD + 2 * size_of::<Self>()) as u64
    }
}
