//! The rows of one class, as the bytes of typed arrays.

use super::layout::{Element, Storage};
use crate::tape::Tape;
use ctf_metadata::{Kind, Metadata};
use ctf_trace::{FieldId, Place, Visitor};

pub(super) struct Column {
    width: usize,
    is_double: bool,
    pub bytes: Vec<u8>,
    /// Where a row has any number of elements: that number for each, in 32 bits.
    pub lengths: Vec<u8>,
}

impl Column {
    pub fn new(storage: Storage) -> Option<Self> {
        let element = match storage {
            Storage::Numbers(element) | Storage::Lists(element) => element,
            Storage::Text | Storage::Blobs => Element::Uint8,
            Storage::Values => return None,
        };
        Some(Self {
            width: element.bytes(),
            is_double: element == Element::Float64,
            bytes: Vec::new(),
            lengths: Vec::new(),
        })
    }

    /// Writing a whole word and taking back the excess needs no branch on the width.
    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        let end = self.bytes.len() + self.width;
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.bytes.truncate(end);
    }

    #[inline(always)]
    fn push_length(&mut self, length: usize) {
        self.lengths.extend_from_slice(&(length as u32).to_le_bytes());
    }
}

#[derive(Default)]
pub(super) struct Table {
    pub rows: usize,
    pub times: Vec<u8>,
    pub cycles: Vec<u8>,
    pub streams: Vec<u8>,
    pub columns: Vec<Column>,
    /// The rows of the columns that are not typed arrays, if there are any.
    pub tape: Option<Tape>,
}

impl Table {
    /// Its buffers, in the order that `js/tables.ts` expects.
    pub fn part(&self, index: usize) -> &[u8] {
        let Some(index) = index.checked_sub(3) else {
            return [&self.times, &self.cycles, &self.streams][index];
        };
        self.columns
            .get(index / 2)
            .map_or(&[], |column| [&column.bytes, &column.lengths][index % 2])
    }

    pub fn clear(&mut self) {
        self.rows = 0;
        let columns =
            self.columns.iter_mut().flat_map(|column| [&mut column.bytes, &mut column.lengths]);
        [&mut self.times, &mut self.cycles, &mut self.streams]
            .into_iter()
            .chain(columns)
            .for_each(Vec::clear);
        self.tape.iter_mut().for_each(Tape::clear);
    }
}

/// Appends each value to its column, in the table of the class in hand.
pub(super) struct Filler<'a> {
    pub metadata: &'a Metadata,
    pub slots: &'a [u32],
    pub tables: &'a mut [Option<Box<Table>>],
    /// Taken from that table while they are filled, so that a value is one step from its place.
    columns: Vec<Column>,
    class: Option<usize>,
}

impl<'a> Filler<'a> {
    #[inline]
    pub fn new(
        metadata: &'a Metadata,
        slots: &'a [u32],
        tables: &'a mut [Option<Box<Table>>],
    ) -> Self {
        Self { metadata, slots, tables, columns: Vec::new(), class: None }
    }

    /// It must be turned to no class at the end.
    #[inline]
    pub fn turn_to(&mut self, class: Option<usize>) {
        for class in [std::mem::replace(&mut self.class, class), class].into_iter().flatten() {
            if let Some(table) = &mut self.tables[class] {
                std::mem::swap(&mut table.columns, &mut self.columns);
            }
        }
    }

    #[inline(always)]
    fn column(&mut self, place: Place) -> Option<&mut Column> {
        self.columns.get_mut(*self.slots.get(place.field.0 as usize)? as usize)
    }
}

impl Visitor for Filler<'_> {
    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        self.slots[field.0 as usize] != u32::MAX
    }

    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.signed(place, value as i64);
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        if let Some(column) = self.column(place) {
            column.push(if column.is_double { (value as f64).to_bits() } else { value as u64 });
        }
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        if let Some(column) = self.column(place) {
            column.push(value.to_bits());
        }
    }

    #[inline]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        let kind = &self.metadata[place.field].kind;
        let Some(column) = self.column(place) else { return };
        let value = if let Kind::Text { encoding, .. } = kind {
            encoding.decode(value)
        } else {
            value.into()
        };
        column.bytes.extend_from_slice(&value);
        column.push_length(value.len());
    }

    fn array(&mut self, place: Place, length: u64) {
        if let Some(column) = self.column(place) {
            column.push_length(length as usize);
        }
    }
}

/// Notes the numbers of a packet's context, which each of its rows repeats.
pub(super) struct Repeated<'a> {
    pub slots: &'a [u32],
    /// Each one's column, and its word as an integer and as a double.
    pub words: &'a mut Vec<(usize, [u64; 2])>,
}

impl Repeated<'_> {
    fn note(&mut self, place: Place, words: [u64; 2]) {
        let slot = self.slots[place.field.0 as usize];
        self.words.extend((slot != u32::MAX).then_some((slot as usize, words)));
    }

    #[inline(always)]
    pub fn repeat(words: &[(usize, [u64; 2])], columns: &mut [Column]) {
        for &(slot, words) in words {
            let column = &mut columns[slot];
            column.push(words[usize::from(column.is_double)]);
        }
    }
}

impl Visitor for Repeated<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.signed(place, value as i64);
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.note(place, [value as u64, (value as f64).to_bits()]);
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.note(place, [value.to_bits(); 2]);
    }
}
