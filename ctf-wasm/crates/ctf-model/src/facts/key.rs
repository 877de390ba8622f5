//! The cache key of an event: the values that the rules read, as 64-bit words.

use ctf_core::program::Align;
use ctf_core::{FieldId, Place, Record, Visitor, WideInteger};
use ctf_read::{Event, Schema};
use std::collections::BTreeMap;

/// How the key of the events of one class is made.
pub(super) enum KeyLayout {
    /// The rules read no field of theirs.
    Empty,
    /// From some words of their first run of fields: the offset of each, and its bits that count.
    Words(Align, Box<[(usize, u64)]>),
    /// As `Words`, but few, and at fixed offsets from the first whole byte of the event.
    Fixed([(usize, u64); FEW]),
    Visit,
}

impl KeyLayout {
    /// `is_read` says of each field of the trace whether the rules read it.
    pub fn new(schema: &Schema, class: usize, is_read: &[bool]) -> Self {
        let metadata = schema.metadata();
        let (event, is_read) = (&metadata.events[class], |id: FieldId| is_read[id.0 as usize]);
        let roots =
            [metadata.streams[event.stream].common_context, event.specific_context, event.payload];
        let count = roots
            .into_iter()
            .flat_map(|root| metadata.subtree(root))
            .filter(|&id| is_read(id))
            .count();
        let (align, run) = schema.program().first_run(class as u32).unwrap_or_default();
        let read = || run.iter().filter(|field| is_read(field.id)).map(|field| field.scalar);
        if count != read().count()
            || read().map(|scalar| u64::from(scalar.bits)).sum::<u64>() > 64 * LONGEST as u64
        {
            return Self::Visit;
        }
        let mut words = BTreeMap::<usize, u64>::new();
        for byte in read().flat_map(|scalar| {
            scalar.offset as usize / 8..(scalar.offset as usize + scalar.bits as usize).div_ceil(8)
        }) {
            *words.entry(byte / 8 * 8).or_default() |= 0xff << (byte % 8 * 8);
        }
        let words: Box<[_]> = words.into_iter().collect();
        let offset = schema.program().first_run_offset(event.stream as u32, align);
        match (words.len(), offset) {
            (0, _) => Self::Empty,
            (1..=FEW, Some(offset)) => Self::Fixed(std::array::from_fn(|at| {
                words.get(at).map_or((0, 0), |&(own, mask)| (own + offset as usize, mask))
            })),
            _ => Self::Words(align, words),
        }
    }

    /// Its words, if it has a few and they lie at fixed places. The others are zero.
    #[inline(always)]
    pub fn few_words(&self, record: &Record, (bytes, packet): (&[u8], u64)) -> Option<[u64; FEW]> {
        match self {
            Self::Empty => Some([0; FEW]),
            Self::Fixed([a, b, c]) => {
                let bytes = bytes.get(
                    usize::try_from(packet.wrapping_add(record.position.0.div_ceil(8))).ok()?..,
                )?;
                Some([word(bytes, *a)?, word(bytes, *b)?, word(bytes, *c)?])
            }
            _ => None,
        }
    }

    /// Appends to `key`, whose first word has its lowest bit free.
    pub fn write(&self, event: &Event<'_>, is_read: &[bool], key: &mut Vec<u64>) {
        if let Self::Words(align, words) = self
            && let Some(bytes) = event.first_run_bytes(*align)
            && words.last().and_then(|&last| word(bytes, last)).is_some()
        {
            return key.extend(words.iter().filter_map(|&place| word(bytes, place)));
        }
        key[0] |= 1;
        event.visit(&mut (), &mut KeyWriter { is_read, key });
    }
}

#[inline(always)]
fn word(bytes: &[u8], (offset, mask): (usize, u64)) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) & mask)
}

/// So many words are held in registers.
pub(super) const FEW: usize = 3;
/// An event of which the rules read more words than this is not remembered.
pub(super) const LONGEST: usize = 32;

/// Appends what the rules read of the context of the event's packet.
pub(super) fn write_packet(event: &Event<'_>, is_read: &[bool], key: &mut Vec<u64>) {
    event.visit_packet(&mut (), &mut KeyWriter { is_read, key });
}

struct KeyWriter<'a> {
    is_read: &'a [bool],
    key: &'a mut Vec<u64>,
}

impl KeyWriter<'_> {
    /// `length` is the number of bytes that follow, or a mark that no length has.
    #[inline(always)]
    fn start(&mut self, field: FieldId, length: u32) -> bool {
        let is_read = self.is_read[field.0 as usize];
        if is_read {
            self.key.push(u64::from(field.0) << 32 | u64::from(length));
        }
        is_read
    }
}

impl Visitor for KeyWriter<'_> {
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        if self.start(place.field, 8) {
            self.key.push(value);
        }
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        if self.start(place.field, u32::MAX) {
            self.key.push(value as u64);
        }
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        value.words().for_each(|word| self.unsigned(place, word));
        self.start(place.field, u32::MAX - 1 - u32::from(value.is_negative()));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.unsigned(place, value.to_bits());
    }

    #[inline]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        if self.start(place.field, value.len() as u32) {
            let (words, rest) = value.as_chunks::<8>();
            self.key.extend(words.iter().map(|word| u64::from_le_bytes(*word)));
            if !rest.is_empty() {
                self.key.push(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
            }
        }
    }

    /// Element boundaries matter only where a path names one element.
    #[inline(always)]
    fn element(&mut self, field: FieldId, _: u64) {
        self.start(field, u32::MAX - 3);
    }
}
