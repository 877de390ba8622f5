//! What a capture gives its caller.

use crate::{Cause, Notice, Schema, StreamKey};
use ctf_core::Cycles;
use std::sync::Arc;
use std::time::Duration;

/// What became of received bytes. Each comes out once: accepted, rejected or as metadata.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output<'a> {
    /// Valid bytes, to append to their stream.
    Accepted(Accepted<'a>),
    /// Bytes of no valid packet. A [`NoticeKind::Gap`](crate::NoticeKind::Gap) follows the last
    /// of them with the cause.
    Rejected(&'a [u8]),
    /// This many bytes were a metadata packet.
    MetadataPacket(u64),
    /// The metadata that came in the stream is now this text, and is ready for decoding.
    Metadata(&'a str, &'a Arc<Schema>),
    /// What is accepted from here on decodes with this, in which the data has settled what was open.
    Schema(&'a Arc<Schema>),
    /// A packet with a valid header has an event that does not decode. It comes out again next.
    Undecodable(&'a [u8], &'a Cause),
    /// The target restarted: all that follows is a new trace.
    Restart,
    /// In a stream with no packets, these bytes must precede the first events of each trace.
    Head(StreamKey, &'a [u8]),
    /// A gap, or a loss that the counters or the arrival times show.
    Notice(Notice),
}

/// One packet or, in a stream with none, some whole events.
#[derive(Clone, Copy, Debug)]
pub struct Accepted<'a> {
    /// The stream that they belong to.
    pub stream: StreamKey,
    /// As they were received.
    pub bytes: &'a [u8],
    /// Whether they are a packet.
    pub is_packet: bool,
    /// The number of events.
    pub events: u64,
    /// Their place on the stream's clock.
    pub stamps: Stamps,
    /// The host's time at the last mark or [arrival](crate::Capture::arrive) before their end.
    pub arrived: Option<Duration>,
}

impl Accepted<'_> {
    /// Whether they are the header and the context that a stream with no packets starts with.
    pub fn is_head(&self) -> bool {
        !self.is_packet && self.events == 0
    }
}

/// Readings of a stream's clock, as a reader of all its accepted bytes decodes them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamps {
    /// What it is left at by the bytes before these.
    pub before: Cycles,
    /// At the packet's start, or else at the first event.
    pub first: Cycles,
    /// At the packet's end, or else at the last event.
    pub last: Cycles,
    /// The width of the timestamp that `first` came from, or 0 if there is none.
    pub bits: u32,
    /// The wraps of that timestamp that a silence has hidden since the bytes before these.
    pub hidden_wraps: u64,
}

pub(super) type Sink<'s> = &'s mut dyn FnMut(Output<'_>);
