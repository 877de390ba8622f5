//! The events in what a link has accepted.

use crate::file::{Batch, Buffer, Events, MOST_RECORDS};
use crate::packing::Packing;
use crate::time::{PacketTimes, StrayTime};
use crate::trial::content_bytes;
use crate::{Accepted, PackingFault, Schema};
use ctf_core::{Bits, Cursor, Packet, Record, Stop, TimeGuard, Window};

/// Packets may be nearly empty, so their events alone do not bound a batch.
const GATHERED_BYTES: usize = 256 << 10;

/// Decodes what one [`Capture`](crate::Capture) accepts, with true times. Any packets or events may be left out.
#[derive(Default)]
pub struct LiveReader {
    /// In a stream with no packets, the header and the context that it started with.
    head: Vec<u8>,
    buffer: Buffer,
    /// Gives each [`Accepted`] an offset of its own, as if they stood in one file.
    offset: u64,
    slots: Vec<u64>,
    /// With its capacity.
    batch: Option<(Batch, usize)>,
    /// Where the current bytes go on, and the length of their header and context.
    rest: Option<(Cursor, usize)>,
    /// Of the current bytes.
    times: PacketTimes,
    hidden: i64,
}

impl LiveReader {
    /// Drops what is left of the current bytes, since the target has restarted.
    pub fn restart(&mut self) {
        self.rest = None;
    }

    /// Hands `take` the events of `accepted`. It fails if they are encrypted and there is no key.
    pub fn read(
        &mut self,
        schema: &Schema,
        accepted: &Accepted<'_>,
        take: &mut dyn FnMut(&Events<'_>),
    ) -> Result<(), PackingFault> {
        self.start(schema, accepted)?;
        while let Some(events) = self.next_events(schema) {
            take(&events);
        }
        Ok(())
    }

    /// Makes `accepted` the current bytes, for a caller that asks for its events a batch at a time.
    pub fn start(&mut self, schema: &Schema, accepted: &Accepted<'_>) -> Result<(), PackingFault> {
        let Accepted { bytes, is_packet, events, stamps, .. } = *accepted;
        self.rest = None;
        if accepted.is_head() {
            self.head = bytes.to_vec();
            return Ok(());
        }
        let program = schema.program();
        self.make_room(schema, (events as usize).clamp(1, MOST_RECORDS));
        let head = if is_packet { &[] } else { &self.head[..] };
        let Ok(packet) = schema.read_packet(if is_packet { bytes } else { head }, &mut self.slots)
        else {
            return Ok(());
        };
        (self.times, self.hidden) =
            (PacketTimes::new(schema, &packet, stamps.before), stamps.hidden);
        let mut cursor = Cursor { clock: stamps.before, ..program.cursor(&packet, stamps.before) };
        if is_packet && !Packing::hides_events(&packet) {
            cursor.guard = self.times.guard();
        }
        self.buffer.replace(self.offset, |plain| match Packing::of(&packet) {
            Some(packing) if is_packet && Packing::hides_events(&packet) => {
                let content = &bytes[..content_bytes(&packet) as usize];
                packing.unpack(content, false, schema.key.as_ref(), &mut cursor, plain)
            }
            _ => {
                plain.clear();
                plain.extend_from_slice(head);
                plain.extend_from_slice(bytes);
                Ok(())
            }
        })?;
        let length = self.buffer.at(self.offset).len() as u64;
        self.offset += length;
        if !is_packet {
            (cursor.end, cursor.end_is_exact) = (Bits::from_bytes(length), false);
        }
        self.rest = Some((cursor, packet.head.ceil_bytes() as usize));
        Ok(())
    }

    /// Makes one batch of the first of `packets`, which is faster to go through than a batch for
    /// each. Returns how many it has taken: none that is packed, or has too many events.
    pub fn gather<'a>(
        &mut self,
        schema: &Schema,
        packets: impl Iterator<Item = Accepted<'a>> + Clone,
    ) -> usize {
        self.rest = None;
        self.make_room(schema, MOST_RECORDS);
        let (mut count, mut events) = (0, 0);
        self.buffer.replace(self.offset, |bytes| {
            bytes.clear();
            for packet in packets.clone() {
                events += packet.events;
                if !packet.is_packet || events > MOST_RECORDS as u64 || bytes.len() > GATHERED_BYTES
                {
                    break;
                }
                bytes.extend_from_slice(packet.bytes);
                count += 1;
            }
        });
        let Self { buffer, offset, slots, batch: Some((batch, _)), .. } = self else { return 0 };
        let (program, mut packet) = (schema.program(), Packet::default());
        batch.clear();
        let add = |accepted: &Accepted<'_>| {
            let bytes = buffer.at(*offset);
            let read = program.read_packet_into(bytes, slots, &mut packet);
            if read.is_err() || Packing::hides_events(&packet) {
                return false;
            }
            let times = PacketTimes::new(schema, &packet, accepted.stamps.before);
            let (clock, guard) = (times.begin(), times.guard());
            let mut cursor = Cursor { clock, guard, ..program.cursor(&packet, clock) };
            let head = &bytes[..packet.head.ceil_bytes() as usize];
            cursor.tag = batch.tag(*offset, cursor.stream, head);
            let correction = (&times, accepted.stamps.hidden);
            batch.count += scan(schema, &mut cursor, correction, bytes, slots, batch.free()).0;
            *offset += accepted.bytes.len() as u64;
            true
        };
        packets.take(count).take_while(add).count()
    }

    fn make_room(&mut self, schema: &Schema, capacity: usize) {
        if self.slots.len() != schema.program().slots
            || self.batch.as_ref().is_none_or(|its| its.1 < capacity)
        {
            (self.slots, self.batch) =
                (schema.slots(), Some((Batch::new(schema, capacity), capacity)));
        }
    }

    /// The next batch of the current bytes, until there is none.
    pub fn next_events<'a>(&'a mut self, schema: &'a Schema) -> Option<Events<'a>> {
        let ((cursor, head), (batch, _)) = self.rest.as_mut().zip(self.batch.as_mut())?;
        let bytes = self.buffer.at(self.buffer.offset);
        batch.clear();
        cursor.tag = batch.tag(self.buffer.offset, cursor.stream, &bytes[..*head]);
        let correction = (&self.times, self.hidden);
        let (count, stop) = scan(schema, cursor, correction, bytes, &mut self.slots, batch.free());
        batch.count = count;
        if stop != Stop::BatchFull {
            self.rest = None;
        }
        self.events(schema)
    }

    /// The last batch again.
    #[inline]
    pub fn events<'a>(&'a self, schema: &'a Schema) -> Option<Events<'a>> {
        self.batch.as_ref().map(|(batch, _)| batch.events(schema, &self.buffer))
    }
}

/// Like the program's scan, but it gives true times, and leaves out events whose timestamps are wild.
fn scan(
    schema: &Schema,
    cursor: &mut Cursor,
    (times, hidden): (&PacketTimes, i64),
    bytes: &[u8],
    slots: &mut [u64],
    records: &mut [Record],
) -> (usize, Stop) {
    let (window, mut count) = (Window::new(bytes, 0), 0);
    let stop = loop {
        let (found, stop) = schema.program().scan(cursor, window, slots, &mut records[count..]);
        count += found;
        let Stop::Suspect(_) = stop else { break stop };
        match times.review(schema, (*cursor, false), window, slots) {
            Some(StrayTime::Late(time)) => cursor.clock = time,
            Some(StrayTime::Wild(end) | StrayTime::WildBefore(end)) => cursor.position = end,
            None => cursor.guard = TimeGuard::OFF,
        }
    };
    if hidden != 0 {
        records[..count]
            .iter_mut()
            .for_each(|its| its.cycles.0 = its.cycles.0.wrapping_add_signed(hidden));
    }
    (count, stop)
}
