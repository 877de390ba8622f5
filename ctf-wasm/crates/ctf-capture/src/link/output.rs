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
#[non_exhaustive]
pub struct Accepted<'a> {
    /// The stream that they belong to.
    pub stream: StreamKey,
    /// As they were received.
    pub bytes: &'a [u8],
    /// Whether they are a packet.
    pub is_packet: bool,
    /// The number of events.
    pub events: u64,
    /// The stream's clock after the last of them.
    pub cycles: Cycles,
    /// The host's time at the last mark before their end.
    pub arrived: Option<Duration>,
}

pub(super) type Sink<'s> = &'s mut dyn FnMut(Output<'_>);
