//! What a capture gives its caller.

use crate::{Cause, Leap, Notice, Schema, Seam, SeamKind, StreamKey};
use ctf_core::Cycles;
use std::sync::Arc;
use std::time::Duration;

/// What became of received bytes. Each comes out once: accepted, set aside, rejected or as metadata.
#[derive(Debug)]
pub enum CaptureOutput<'a> {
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
    /// Such a packet that came whole, to be kept apart from its stream, since other readers would
    /// stop at it. A [`NoticeKind::Gap`](crate::NoticeKind::Gap) follows with the cause.
    SetAside(Accepted<'a>),
    /// The trace ends in a gap of so many bytes, which comes after the last bytes of this stream.
    LastGap(StreamKey, u64),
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
    /// As they were received, and then their padding if they came without it.
    pub bytes: &'a [u8],
    /// Whether they are a packet.
    pub is_packet: bool,
    /// Whether they came as [`CaptureOutput::SetAside`].
    pub is_set_aside: bool,
    /// The number of events.
    pub events: u64,
    /// Their place on the stream's clock.
    pub stamps: Stamps,
    /// The host's time at the last mark or [arrival](crate::Capture::arrive) before their end.
    pub arrived: Option<Duration>,
    /// How many of the bytes are zeros that were added.
    pub padding: u64,
    /// If events may be missing before them, the bytes that were taken out there.
    pub gap: Option<u64>,
    /// Why their first time cannot be left to a reader.
    pub leap: Option<Leap>,
}

impl<'a> Accepted<'a> {
    /// The header and the context that a stream with no packets starts with.
    pub fn of_head(stream: StreamKey, bytes: &'a [u8]) -> Self {
        let (stamps, arrived, gap, leap) = Default::default();
        Self {
            stream,
            bytes,
            is_packet: false,
            is_set_aside: false,
            events: 0,
            stamps,
            arrived,
            padding: 0,
            gap,
            leap,
        }
    }

    /// The same, for a caller that keeps the bytes elsewhere.
    pub fn with_bytes<'b>(&self, bytes: &'b [u8]) -> Accepted<'b> {
        Accepted { bytes, ..*self }
    }

    /// How many of the bytes came over the link.
    pub fn received_bytes(&self) -> u64 {
        self.bytes.len() as u64 - self.padding
    }

    /// Their seams, if they are stored at `offset` in a file whose clock counts from the true time
    /// `origin`. If they are the first that have a time there, `start` is its clock before them.
    pub fn seams(
        &self,
        offset: u64,
        origin: u64,
        start: Option<Cycles>,
    ) -> impl Iterator<Item = Seam> + use<> {
        let Stamps { first, bits, .. } = self.stamps;
        let time = self.stamps.true_time(first).0.saturating_sub(origin);
        let is_misread =
            bits > 0 && start.is_some_and(|start| start.advanced_to(first.0, bits).0 != time);
        let leap = self.leap.or(is_misread.then_some(Leap::Start));
        let kinds = [self.gap.map(SeamKind::Gap), leap.map(|leap| SeamKind::Time(leap, time))];
        kinds.into_iter().flatten().map(move |kind| Seam { offset, kind })
    }

    /// Whether they are the header and the context that a stream with no packets starts with.
    pub fn is_head(&self) -> bool {
        !self.is_packet && self.events == 0
    }
}

/// Readings of a stream's clock, as they follow from the timestamps of all its accepted bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamps {
    /// Its value after the bytes before these.
    pub before: Cycles,
    /// At the packet's start, or else at the first event.
    pub first: Cycles,
    /// At the packet's end, or else at the last event.
    pub last: Cycles,
    /// The width of the timestamp that `first` came from, or 0 if there is none.
    pub bits: u32,
    /// The cycles to add for true times: the wraps that silences hid, less the steps back that a
    /// reader would take for wraps.
    pub hidden: i64,
}

impl Stamps {
    /// The true time of a reading in these bytes.
    #[inline]
    pub fn true_time(&self, reading: Cycles) -> Cycles {
        Cycles(reading.0.wrapping_add_signed(self.hidden))
    }
}

pub(super) type OutputSink<'s> = &'s mut dyn FnMut(CaptureOutput<'_>);
