//! Events as a flat list of 64-bit words, which `js/events/flat-events.ts` reads back.
//!
//! An event is its stream, its class, its time (wide; of no words without a clock), its cycles if
//! it has a time, its [`Extent`], and its fields in the order of the stream. A log line's
//! message follows them as a string.
//!
//! | Field | Words |
//! |---|---|
//! | integer | as its [`Form`] says; then, if it has labels, their count and their indexes |
//! | boolean, float | the value |
//! | string, blob | its length in the batch's text (UTF-16 units) or blobs (bytes) |
//! | array | its length, then the elements |
//! | variant, optional | 0 if absent, or else 1 more than the index of the option, then the option |
//! | structure, union, null | none of its own |
//!
//! Every word is a double, except cycles and integers of another form.

use crate::buffer::Buffer;
use crate::plan::{FieldPlan, Form, Plan, TextForm};
use ctf_metadata::{Kind, Metadata};
use ctf_read::{Event, FieldId, Place, Problem, Visitor, WideInteger};
use js_sys::{Array, ArrayBuffer, BigUint64Array, Uint8Array};

/// A batch takes no more events once it has this many values. Its objects then die young.
const BATCH_VALUES: usize = 1 << 14;
/// One event can have 2^29 one-bit elements, which no JavaScript heap holds.
const EVENT_VALUES: usize = 1 << 23;
/// Bytes of a string or a blob that count as one value.
const VALUE_BYTES: usize = 16;
/// Room for words is made in multiples of this, so that the next batch is likely to fit too.
const ROOM_STEP: u32 = 4 << 10;

/// Which of an event's fields are written.
#[derive(Clone, Copy)]
enum Extent {
    Nothing,
    /// The packet's context is that of the stream's last event in this batch.
    Body,
    PacketAndBody,
}

#[derive(Default)]
pub(crate) struct FlatEvents {
    words: Vec<u64>,
    /// Valid UTF-8.
    text: Buffer,
    blobs: Vec<u8>,
    /// About the number of JavaScript values that the events stand for.
    pub values: usize,
    /// The stream and the offset of recent packets whose context was written. Streams share places.
    packets: [Option<(usize, u64)>; 32],
    labels: Vec<u32>,
}

impl FlatEvents {
    #[cfg(feature = "full")]
    pub fn clear(&mut self) {
        self.truncate([0; 3]);
        self.values = 0;
        self.packets.fill(None);
    }

    /// Copies of its words, its strings joined, and its blobs joined. The words go in `room` if
    /// they fit.
    pub fn to_js(&self, room: Option<ArrayBuffer>) -> Array {
        let (count, bytes) = (self.words.len() as u32, size_of_val(&self.words[..]) as u32);
        let room = room.filter(|room| room.byte_length() >= bytes);
        let room = room.unwrap_or_else(|| ArrayBuffer::new(bytes.next_multiple_of(ROOM_STEP)));
        let words = BigUint64Array::new_with_byte_offset_and_length(&room, 0, count);
        words.copy_from(&self.words);
        let text = str::from_utf8(self.text.bytes()).unwrap_or_default();
        Array::of3(&words, &text.into(), &Uint8Array::from(&self.blobs[..]))
    }

    pub fn is_full(&self) -> bool {
        self.values >= BATCH_VALUES
    }

    /// Returns false if the event has too many values. It is then written without its fields, and
    /// the batch is full.
    pub fn write(&mut self, stream: usize, event: &Event<'_>, plan: &Plan) -> bool {
        let [stream_word, class] =
            [stream, event.class_index()].map(|index| (index as f64).to_bits());
        match event.time().zip(event.cycles()) {
            Some((time, cycles)) if i64::try_from(time.0).is_ok() => {
                self.words.extend([stream_word, class, 1.0_f64.to_bits(), time.0 as u64, cycles.0]);
            }
            Some((time, cycles)) => {
                self.words.extend([stream_word, class]);
                self.wide(time.0);
                self.words.push(cycles.0);
            }
            None => self.words.extend([stream_word, class, 0.0_f64.to_bits()]),
        }
        self.values += 1;
        let start = [self.words.len(), self.text.bytes().len(), self.blobs.len()];
        let limit = self.values + EVENT_VALUES;
        let packet = (stream, event.packet_offset());
        let is_new_packet =
            self.packets[stream % self.packets.len()].replace(packet) != Some(packet);
        self.extent(if is_new_packet { Extent::PacketAndBody } else { Extent::Body });
        let mut writer = Writer { flat: self, metadata: event.metadata(), plan, limit };
        if is_new_packet {
            event.visit_packet(&mut (), &mut writer);
        }
        event.visit(&mut (), &mut writer);
        #[cfg(feature = "full")]
        if let Some(log) = plan.log(event.class_index()) {
            self.message(&log.message(event));
        }
        if self.values > limit {
            self.truncate(start);
            self.extent(Extent::Nothing);
        }
        self.values <= limit
    }

    #[cfg(feature = "full")]
    #[cold]
    fn message(&mut self, text: &str) {
        self.number(text.encode_utf16().count() as f64);
        self.text.append(text.as_bytes());
    }

    fn truncate(&mut self, [words, text, blobs]: [usize; 3]) {
        self.words.truncate(words);
        self.text.truncate(text);
        self.blobs.truncate(blobs);
    }

    fn extent(&mut self, extent: Extent) {
        self.number((extent as u8).into());
    }

    #[inline]
    fn number(&mut self, value: f64) {
        self.words.push(value.to_bits());
    }

    #[inline(never)]
    fn wide(&mut self, value: i128) {
        let words = [value as u64, (value >> 64) as u64];
        self.wide_words(&words[..if i64::try_from(value).is_ok() { 1 } else { 2 }]);
    }

    fn wide_words(&mut self, words: &[u64]) {
        self.number(words.len() as f64);
        self.words.extend_from_slice(words);
    }
}

/// What to report if [`FlatEvents::write`] returns false.
pub(crate) fn oversized(path: &str, event: &Event<'_>) -> Problem {
    let message =
        format!("the event is over the limit of {EVENT_VALUES} values, so its fields are left out");
    Problem::in_event(path, event, message)
}

struct Writer<'a> {
    flat: &'a mut FlatEvents,
    metadata: &'a Metadata,
    plan: &'a Plan,
    limit: usize,
}

impl Writer<'_> {
    /// Counts a field in, with `more` values than usual. Gives its plan if it is to be written.
    #[inline(always)]
    fn admit(&mut self, field: FieldId, more: usize) -> Option<FieldPlan> {
        let plan = self.plan.shown(field)?;
        self.flat.values = self.flat.values.saturating_add(usize::from(plan.values) + more);
        (self.flat.values <= self.limit).then_some(plan)
    }

    #[inline]
    fn number(&mut self, place: Place, value: f64) {
        if self.admit(place.field, 0).is_some() {
            self.flat.number(value);
        }
    }

    #[inline(always)]
    fn integer(&mut self, place: Place, value: i128) {
        let Some(plan) = self.admit(place.field, 0) else { return };
        if plan.form == Form::Wide {
            self.flat.wide(value);
        } else {
            let number = (value as i64 as f64).to_bits();
            self.flat.words.push(if plan.form == Form::Number { number } else { value as u64 });
        }
        if plan.has_labels {
            self.labels(place.field, Some(value), &[value as u64]);
        }
    }

    #[inline(never)]
    fn labels(&mut self, field: FieldId, value: Option<i128>, words: &[u64]) {
        let Some(integer) = self.metadata[field].kind.integer() else { return };
        let flat = &mut *self.flat;
        integer.meaning.labels(|| value, words.iter().copied(), &mut flat.labels);
        flat.number(flat.labels.len() as f64);
        flat.words.extend(flat.labels.iter().map(|&index| f64::from(index).to_bits()));
        flat.values += 1 + flat.labels.len();
    }
}

impl Visitor for Writer<'_> {
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.integer(place, value.into());
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        self.integer(place, value.into());
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        let Some(plan) = self.admit(place.field, value.bits() as usize / 64) else { return };
        let sign = if value.is_negative() { u64::MAX } else { 0 };
        let words: Vec<_> = value.words().chain([sign]).collect();
        self.flat.wide_words(&words);
        if plan.has_labels {
            let low = i128::from(words[1]) << 64 | i128::from(words[0]);
            let fits = (low >> 127) as u64 == sign && words[2..].iter().all(|&word| word == sign);
            self.labels(place.field, fits.then_some(low), &words[..words.len() - 1]);
        }
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.number(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.number(place, value);
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        let Some(plan) = self.admit(place.field, value.len() / VALUE_BYTES) else { return };
        let value = plan.text_form.decode(value);
        let length = if plan.text_form == TextForm::Blob {
            self.flat.blobs.extend_from_slice(&value);
            value.len()
        } else if value.is_ascii() {
            self.flat.text.append(&value);
            value.len()
        } else {
            let text = String::from_utf8_lossy(&value);
            self.flat.text.append(text.as_bytes());
            text.encode_utf16().count()
        };
        self.flat.number(length as f64);
    }

    fn empty(&mut self, place: Place) {
        match self.metadata[place.field].kind {
            Kind::Optional { .. } | Kind::Variant { .. } => self.number(place, 0.0),
            _ => _ = self.admit(place.field, 0),
        }
    }

    fn array(&mut self, place: Place, length: u64) {
        self.number(place, length as f64);
    }

    fn option(&mut self, place: Place, index: u32) {
        self.number(place, f64::from(index) + 1.0);
    }
}
