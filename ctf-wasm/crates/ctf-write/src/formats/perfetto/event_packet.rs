//! The packet of a `TrackEvent`, written straight into the output.
//!
//! Building a message and having it encoded takes several times as long, and nearly all packets are these.

use super::messages::{NEEDS_STATE, PACKET, SEQUENCE};
use crate::digits::varint;
use crate::formats::values::{ScalarValue, hexadecimal};
use ctf_core::Nanos;

const VARINT: u16 = 0;
const FIXED_64: u16 = 1;
const BYTES: u16 = 2;

// The keys of `TracePacket`.
const TIMESTAMP: u16 = 8 << 3 | VARINT;
const SEQUENCE_ID: u16 = 10 << 3 | VARINT;
const TRACK_EVENT: u16 = 11 << 3 | BYTES;
const SEQUENCE_FLAGS: u16 = 13 << 3 | VARINT;
// Of `TrackEvent`.
const ANNOTATION: u16 = 4 << 3 | BYTES;
const TYPE: u16 = 9 << 3 | VARINT;
const NAME_ID: u16 = 10 << 3 | VARINT;
const TRACK_UUID: u16 = 11 << 3 | VARINT;
const NAME: u16 = 23 << 3 | BYTES;
const COUNTER_VALUE: u16 = 44 << 3 | FIXED_64;
const FLOW: u16 = 47 << 3 | FIXED_64;
const ENDING_FLOW: u16 = 48 << 3 | FIXED_64;
// Of `DebugAnnotation`.
const ARGUMENT_NAME_ID: u16 = 1 << 3 | VARINT;
const BOOLEAN: u16 = 2 << 3 | VARINT;
const UNSIGNED: u16 = 3 << 3 | VARINT;
const SIGNED: u16 = 4 << 3 | VARINT;
const DOUBLE: u16 = 5 << 3 | FIXED_64;
const TEXT: u16 = 6 << 3 | BYTES;
const ARGUMENT_NAME: u16 = 10 << 3 | BYTES;

#[derive(Clone, Copy)]
pub(super) enum EventType {
    SliceBegin = 1,
    SliceEnd = 2,
    Instant = 3,
    Counter = 4,
}

#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Interned(u64),
    Text(&'a str),
}

/// The timestamp of `time`, in a file whose times count from `origin`.
#[inline]
pub(super) fn timestamp(time: Nanos, origin: Nanos) -> u64 {
    (time.0 - origin.0).clamp(0, i64::MAX.into()) as u64
}

#[must_use]
pub(super) struct EventPacket<'a> {
    out: &'a mut Vec<u8>,
    /// Where the packet and its event start.
    starts: [usize; 2],
}

impl<'a> EventPacket<'a> {
    #[inline(always)]
    pub fn begin(kind: EventType, track: u64, timestamp: u64, out: &'a mut Vec<u8>) -> Self {
        let [id, flags, time] = [SEQUENCE_ID as u8, SEQUENCE_FLAGS as u8, TIMESTAMP as u8];
        let packet = out.len();
        out.extend_from_slice(&[PACKET, 0, id, SEQUENCE, flags, NEEDS_STATE, time]);
        varint(timestamp, out);
        let event = out.len();
        out.extend_from_slice(&[TRACK_EVENT as u8, 0, TYPE as u8, kind as u8, TRACK_UUID as u8]);
        varint(track, out);
        Self { out, starts: [packet, event] }
    }

    pub fn write_counter(track: u64, timestamp: u64, value: f64, out: &'a mut Vec<u8>) {
        let mut packet = Self::begin(EventType::Counter, track, timestamp, out);
        packet.fixed(COUNTER_VALUE, value.to_bits());
        packet.end();
    }

    #[inline(always)]
    pub fn named(mut self, name: Name<'_>) -> Self {
        self.name([NAME_ID, NAME], name);
        self
    }

    pub fn start_flow(&mut self, flow: u64) {
        self.fixed(FLOW, flow);
    }

    pub fn end_flow(&mut self, flow: u64) {
        self.fixed(ENDING_FLOW, flow);
    }

    #[inline(always)]
    pub fn argument(&mut self, name: Name<'_>, value: &ScalarValue<'_>) {
        let start = self.out.len();
        self.out.extend_from_slice(&[ANNOTATION as u8, 0]);
        self.name([ARGUMENT_NAME_ID, ARGUMENT_NAME], name);
        match value {
            &ScalarValue::Unsigned(value) => self.number(UNSIGNED, value),
            &ScalarValue::Signed(value) => self.number(SIGNED, value as u64),
            &ScalarValue::Boolean(value) => self.number(BOOLEAN, value.into()),
            ScalarValue::Float(value) => self.fixed(DOUBLE, value.to_bits()),
            ScalarValue::Wide(digits) => self.text(TEXT, digits),
            ScalarValue::Text(text) => self.text(TEXT, text),
            ScalarValue::Blob(bytes) => self.text(TEXT, &hexadecimal(bytes)),
        }
        self.close(start);
    }

    #[inline(always)]
    pub fn end(mut self) {
        self.close(self.starts[1]);
        self.close(self.starts[0]);
    }

    #[inline(always)]
    fn name(&mut self, [id_key, text_key]: [u16; 2], name: Name<'_>) {
        match name {
            Name::Interned(id) => self.number(id_key, id),
            Name::Text(text) => self.text(text_key, text),
        }
    }

    #[inline(always)]
    fn number(&mut self, key: u16, value: u64) {
        varint(key.into(), self.out);
        varint(value, self.out);
    }

    #[inline]
    fn fixed(&mut self, key: u16, bits: u64) {
        varint(key.into(), self.out);
        self.out.extend_from_slice(&bits.to_le_bytes());
    }

    #[inline]
    fn text(&mut self, key: u16, text: &str) {
        self.number(key, text.len() as u64);
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Fills in the length of the message whose key is at `start`. One byte was left for it.
    #[inline(always)]
    fn close(&mut self, start: usize) {
        match self.out.len() - start - 2 {
            length @ ..0x80 => self.out[start + 1] = length as u8,
            length => insert_length(length, start + 1, self.out),
        }
    }
}

#[inline(never)]
fn insert_length(length: usize, place: usize, out: &mut Vec<u8>) {
    let end = out.len();
    varint(length as u64, out);
    let count = out.len() - end;
    out[place..].rotate_right(count);
    out.remove(place + count);
}
