//! Scanning a stretch for an index, and the bytes in which the result travels.

use crate::stretches::Stretch;
use ctf_capture::{LoggedPacket, PacketLog, ReadStream, StreamReader};
use ctf_core::Bits;
use ctf_read::{Cycles, Event, Events, PassedEvents, Schema, TraceSet};
use serde::{Deserialize, Serialize};

/// A stretch comes in pieces of this size, between which a chunk of the index can end.
const PIECE_BYTES: u64 = 64 << 10;
/// A reader looks up to two of its windows beyond what it needs.
pub(super) const SLACK_BYTES: u64 = 2 * PIECE_BYTES;

#[derive(Default, Deserialize, Serialize)]
struct Piece<'a> {
    end: u64,
    stream_class: u32,
    counts: Vec<(u32, u64)>,
    times: [u64; 3],
    places: [(u64, u64); 2],
    /// Of each packet: its offset, the length of its head, and its times.
    packets: Vec<(u64, usize, [u64; 4])>,
    heads: &'a [u8],
}

/// What a piece has had so far.
#[derive(Default)]
struct PieceTally {
    piece: Piece<'static>,
    by_class: Vec<u64>,
    heads: Vec<u8>,
    has_events: bool,
}

impl PieceTally {
    fn add(&mut self, events: &Events<'_>) {
        events.packet_starts().for_each(|(_, head, _)| self.heads.extend_from_slice(head));
        let (Self { piece, by_class, has_events, .. }, records) = (&mut *self, events.records());
        let Some(first) = records.first() else { return };
        let place = |event: Event<'_>| (event.packet_offset(), event.position().0);
        if !*has_events {
            (piece.times, piece.places[0]) = ([first.cycles.0; 3], place(events.get(0)));
        }
        let [_, mut earliest, mut latest] = piece.times;
        for record in records {
            by_class[record.class as usize] += 1;
            (earliest, latest) = (earliest.min(record.cycles.0), latest.max(record.cycles.0));
        }
        piece.times = [piece.times[0], earliest, latest];
        (piece.places[1], *has_events) = (place(events.get(records.len() - 1)), true);
    }

    /// Appends its bytes, unless its packets have several stream classes, and so maybe clocks.
    fn finish(self, log: &PacketLog, out: &mut Vec<u8>) -> Option<()> {
        let stream_class = log.packets.first()?.packet.stream;
        (self.has_events && log.packets.iter().all(|its| its.packet.stream == stream_class))
            .then_some(())?;
        let packet = |its: &LoggedPacket| {
            (its.offset, its.packet.head.ceil_bytes() as usize, its.times.map(|time| time.0))
        };
        let piece = Piece {
            end: log.end,
            stream_class,
            counts: (0..).zip(self.by_class).filter(|&(_, count)| count > 0).collect(),
            packets: log.packets.iter().map(packet).collect(),
            heads: &self.heads,
            ..self.piece
        };
        *out = postcard::to_extend(&piece, std::mem::take(out)).ok()?;
        Some(())
    }
}

/// Carries out an order for the stream with this index, as far as `read` gives bytes at once.
pub fn scan_stretch(
    set: &TraceSet,
    stream: usize,
    stretch: Stretch,
    read: ReadStream<'_>,
) -> Vec<u8> {
    let (schema, mut result) = (set.stream_schema(stream), Vec::new());
    let Some(Stretch { mut range, mut clock }) = stretch.aligned(set, stream, read) else {
        return result;
    };
    let mut reader =
        StreamReader::new(schema.clone(), set.stream_size(stream), PIECE_BYTES as usize);
    while !range.is_empty() {
        let by_class = vec![0; schema.metadata().events.len()];
        let mut tally = PieceTally { by_class, ..PieceTally::default() };
        let piece = range.start..range.end.min(range.start + PIECE_BYTES);
        let log = reader.scan_ahead((piece, clock), read, |events| {
            tally.add(events);
            true
        });
        let Some(log) = log.filter(|log| tally.finish(log, &mut result).is_some()) else { break };
        (range.start, clock) = (log.end, log.packets[log.packets.len() - 1].times[1]);
    }
    result
}

/// Takes the piece of `result` that follows the `used` bytes.
pub(super) fn next_piece(
    result: &[u8],
    used: &mut usize,
    schema: &Schema,
) -> Option<(PacketLog, PassedEvents)> {
    let (piece, rest) = postcard::take_from_bytes::<Piece<'_>>(&result[*used..]).ok()?;
    let (Piece { end, stream_class, counts, times, places, packets, mut heads }, mut slots) =
        (piece, schema.slots());
    *used = result.len() - rest.len();
    let mut log = PacketLog {
        packets: Vec::with_capacity(packets.len()),
        end,
        events: counts.iter().map(|its| its.1).sum(),
    };
    for (offset, length, times) in packets {
        let packet = schema.read_packet(heads.split_off(..length)?, &mut slots).ok()?;
        log.packets.push(LoggedPacket { packet, offset, times: times.map(Cycles) });
    }
    let (times, places) = (times.map(Cycles), places.map(|(packet, bit)| (packet, Bits(bit))));
    Some((log, PassedEvents { stream_class, counts, times, places }))
}
