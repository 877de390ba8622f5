//! Looking at single packets anywhere in a file, without reading what lies between.

use super::buffers::Buffers;
use crate::finder::Finder;
use crate::packing::{Packing, header_is_intact};
use crate::source::{ByteSource, Need, ReadStream};
use crate::{Schema, StreamKey};
use ctf_core::{Cycles, Nanos, Reading, Record, Role, Window};
use std::sync::Arc;
use std::task::{Poll, ready};

/// A timestamp of this many bits does not wrap in days, so it means the same wherever reading starts.
const WIDE_BITS: u32 = 48;
/// How far after a packet's header its first event is looked for.
const FIRST_EVENT_BYTES: usize = 1 << 10;
const SEARCH_BYTES: usize = 64 << 10;

/// What the header, the context and the first event of a packet say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketSummary {
    /// Where it starts.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its stream.
    pub stream: StreamKey,
    /// The time of its first event or, with none in sight, `opened`. None if the clock is narrow.
    pub time: Option<Nanos>,
    /// When its context says that it was opened.
    pub opened: Option<Nanos>,
    /// When its context says that it was closed.
    pub closed: Option<Nanos>,
    /// Its sequence number, and how many bits of that count.
    pub sequence: Option<(u64, u32)>,
    /// The timestamp that it begins with, and the width of that.
    pub stamp: Option<(u64, u32)>,
    /// The timestamp that it ends with.
    pub end_stamp: Option<u64>,
    /// Its count of discarded events.
    pub discarded: Option<u64>,
    /// Whether its stream has a clock.
    pub has_clock: bool,
    /// Whether `size` is its own. One that was never closed may have none.
    pub has_size: bool,
}

impl PacketSummary {
    /// Where the next packet should start.
    pub fn end(&self) -> u64 {
        self.offset + self.size
    }
}

/// Finds the packets of one file. A call that is pending is repeated with the same arguments.
pub struct PacketProbe {
    schema: Arc<Schema>,
    buffers: Buffers,
    finder: Finder,
    slots: Vec<u64>,
}

impl PacketProbe {
    /// For a file of `size` bytes.
    pub fn new(schema: Arc<Schema>, size: u64) -> Self {
        let (buffers, finder) = (Buffers::new(size, SEARCH_BYTES), Finder::for_file(&schema, 0));
        Self { buffers, finder, slots: schema.slots(), schema }
    }

    /// The packet at `offset`, if a valid header with a size is there and can be read.
    pub fn packet_at(&mut self, offset: u64, read: ReadStream<'_>) -> Poll<Option<PacketSummary>> {
        self.with_reads(read, |its| its.look(offset)).map(Option::flatten)
    }

    /// Moves `from` to the next convincing packet that starts before `limit`, and says whether
    /// there is one. The result is `None` if a read fails.
    pub fn search(
        &mut self,
        from: &mut u64,
        limit: u64,
        read: ReadStream<'_>,
    ) -> Poll<Option<bool>> {
        self.with_reads(read, |its| its.finder.find(&its.schema, &its.buffers, from, limit))
    }

    fn with_reads<T>(
        &mut self,
        read: ReadStream<'_>,
        mut attempt: impl FnMut(&mut Self) -> Result<T, Need>,
    ) -> Poll<Option<T>> {
        while ready!(self.buffers.fill(read)) {
            match attempt(self) {
                Ok(found) => return Poll::Ready(Some(found)),
                Err(need) => _ = self.buffers.ask_probe(need),
            }
        }
        Poll::Ready(None)
    }

    fn look(&mut self, offset: u64) -> Result<Option<PacketSummary>, Need> {
        let (schema, program) = (&self.schema, self.schema.program());
        let Ok(packet) = self.buffers.packet(schema, offset, &mut self.slots)? else {
            return Ok(None);
        };
        let length = packet.head.ceil_bytes() as usize + FIRST_EVENT_BYTES;
        let bytes = self.buffers.get(offset, length)?;
        let bytes = &bytes[..length.min(bytes.len())];
        let Some((_, size)) = packet.size.filter(|_| header_is_intact(&packet, bytes)) else {
            return Ok(None);
        };
        let stamp = |reading: Option<Reading>| {
            let wide = reading.filter(|reading| reading.bits >= WIDE_BITS)?;
            schema.nanos(packet.stream, Cycles(wide.value))
        };
        let opened = stamp(packet.get(Role::Timestamp));
        let closed = stamp(packet.get(Role::EndTimestamp).filter(|end| end.value != 0));
        let event_bits = schema.streams[packet.stream as usize].timestamp_bits.unwrap_or(0);
        let (mut cursor, mut first) = (program.cursor(&packet, Cycles(0)), [Record::default()]);
        let has_event = (opened.is_some() || event_bits >= WIDE_BITS)
            && !Packing::hides_events(&packet)
            && program.scan(&mut cursor, Window::new(bytes, 0), &mut self.slots, &mut first).0 > 0;
        Ok(Some(PacketSummary {
            offset,
            size,
            stream: StreamKey::on_link(&packet),
            time: if has_event { schema.nanos(packet.stream, first[0].cycles) } else { opened },
            opened,
            closed,
            sequence: packet.value(Role::SequenceNumber).zip(Some(packet.sequence_bits())),
            stamp: packet.get(Role::Timestamp).map(|begin| (begin.value, begin.bits)),
            end_stamp: packet.value(Role::EndTimestamp).filter(|&end| end != 0),
            discarded: packet.value(Role::DiscardedEvents),
            has_clock: schema.clock(packet.stream).is_some(),
            has_size: packet.value(Role::TotalSize) != Some(0),
        }))
    }
}
