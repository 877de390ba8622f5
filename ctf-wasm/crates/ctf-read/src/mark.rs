//! Places in the merged order of events.

use crate::{Event, Nanos};
use std::fmt;
use std::str::FromStr;

/// What a stream has reached before its first event with a time.
pub(crate) const TIMELESS: Nanos = Nanos(i128::MIN);

/// A place in the files of a track. Places sort in the order of its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TrackPosition {
    pub stream: usize,
    pub packet: u64,
    /// In bits from the start of the packet.
    pub bit: u64,
}

impl TrackPosition {
    pub const LAST: Self = Self::start_of(usize::MAX);

    pub const fn start_of(stream: usize) -> Self {
        Self::at_packet(stream, 0)
    }

    pub const fn at_packet(stream: usize, packet: u64) -> Self {
        Self { stream, packet, bit: 0 }
    }

    #[inline]
    pub fn of(stream: usize, event: &Event<'_>) -> Self {
        Self { stream, packet: event.packet_offset(), bit: event.position().0 }
    }

    #[must_use]
    pub fn next(self) -> Self {
        Self { bit: self.bit.saturating_add(1), ..self }
    }
}

/// The place just before an event, or between two. Marks sort as [`Order::Time`](crate::Order) does,
/// and hold for as long as the traces have the same files. They convert to text and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    /// The latest time so far in the event's track, so that marks rise although a clock steps back.
    pub(crate) reached: Nanos,
    pub(crate) position: TrackPosition,
}

impl Mark {
    /// Before all events.
    pub const FIRST: Self = Self::at_time(TIMELESS);
    /// Before all events that have a time, and after those that come first for lack of one.
    pub const FIRST_TIMED: Self = Self::at_time(Nanos(TIMELESS.0 + 1));
    /// After all events.
    pub const LAST: Self = Self::at_time(Nanos(i128::MAX));

    /// Just before the first event whose time is at or after `time`.
    pub const fn at_time(time: Nanos) -> Self {
        Self { reached: time, position: TrackPosition::start_of(0) }
    }

    /// Just after the event that this is the mark of.
    #[must_use]
    pub fn after(self) -> Self {
        Self { position: self.position.next(), ..self }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TrackPosition { stream, packet, bit } = self.position;
        write!(out, "{}:{stream}:{packet}:{bit}", self.reached.0)
    }
}

/// The error of a text that no [`Mark`] displays as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a mark")]
pub struct NotAMark;

impl FromStr for Mark {
    type Err = NotAMark;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let [reached, stream, packet, bit] =
                text.split(':').collect::<Vec<_>>().try_into().ok()?;
            let position = TrackPosition {
                stream: stream.parse().ok()?,
                packet: packet.parse().ok()?,
                bit: bit.parse().ok()?,
            };
            Some(Self { reached: Nanos(reached.parse().ok()?), position })
        };
        parse().ok_or(NotAMark)
    }
}
