//! Values in the order of the stream.

use ctf_core::{Cycles, FieldId, Role};
use ctf_metadata::{Kind, Metadata};
use num_bigint::BigInt;

/// A value as it is stored. Floats and booleans are the integers that their bits make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredValue {
    /// An integer that fits 64 bits.
    Unsigned(u64),
    /// A signed integer that fits 64 bits.
    Signed(i64),
    /// An integer that fits neither: an index for [`RawValues::integer`].
    Wide(u32),
    /// A string without its terminator, or a blob: a range for [`RawValues::bytes`].
    Bytes(u32, u32),
    /// The length of an array, whose elements follow.
    Count(u64),
    /// The index of the option that follows.
    Choice(u32),
    /// An optional with no value, or a view of a union that is not given.
    Absent,
}

impl StoredValue {
    /// A number as a slot of the decoder holds it.
    pub fn word(self) -> u64 {
        match self {
            Self::Unsigned(value) | Self::Count(value) => value,
            Self::Signed(value) => value as u64,
            _ => u64::MAX,
        }
    }
}

/// One value of a field.
#[derive(Clone, Copy, Debug)]
pub struct RawCell {
    /// The field.
    pub field: FieldId,
    /// For an integer of variable length, the bytes that it takes at least.
    pub width: u16,
    /// Whether it may not be changed to fit: it was given for a role, or a later field depends on
    /// it.
    pub is_pinned: bool,
    /// The value.
    pub value: StoredValue,
}

/// The values of an event, or of a packet's header and context. Structures and nulls have no cells.
#[derive(Clone, Debug, Default)]
pub struct RawValues {
    /// The values, in the order of the stream.
    pub cells: Vec<RawCell>,
    bytes: Vec<u8>,
    wide: Vec<BigInt>,
}

impl RawValues {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.cells.clear();
        self.bytes.clear();
        self.wide.clear();
    }

    /// Adds the next cell.
    #[inline]
    pub fn push(&mut self, field: FieldId, value: StoredValue) {
        self.cells.push(RawCell { field, width: 0, is_pinned: false, value });
    }

    /// Adds the metadata's UUID as the value of the field `id`.
    pub(crate) fn push_uuid(&mut self, metadata: &Metadata, id: FieldId) {
        let bytes = metadata.uuid.unwrap_or_default().into_bytes();
        if let Kind::Array { element, .. } = metadata[id].kind {
            self.push(id, StoredValue::Count(bytes.len() as u64));
            bytes
                .into_iter()
                .for_each(|byte| self.push(element, StoredValue::Unsigned(byte.into())));
        } else {
            let value = self.keep_bytes(&bytes);
            self.push(id, value);
        }
    }

    /// Stores a copy, and gives the value that stands for it.
    pub(crate) fn keep_bytes(&mut self, bytes: &[u8]) -> StoredValue {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(bytes);
        StoredValue::Bytes(start, self.bytes.len() as u32)
    }

    /// Gives the value that stands for an integer of any size.
    pub(crate) fn keep_integer(&mut self, number: BigInt) -> StoredValue {
        let narrow = u64::try_from(&number).map(StoredValue::Unsigned);
        narrow.or_else(|_| i64::try_from(&number).map(StoredValue::Signed)).unwrap_or_else(|_| {
            self.wide.push(number);
            StoredValue::Wide(self.wide.len() as u32 - 1)
        })
    }

    /// The string or the blob that `value` stands for.
    pub fn bytes(&self, value: StoredValue) -> &[u8] {
        match value {
            StoredValue::Bytes(start, end) => &self.bytes[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The total size of its strings and blobs.
    pub fn byte_count(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// The integer that `value` stands for.
    pub fn integer(&self, value: StoredValue) -> BigInt {
        match value {
            StoredValue::Wide(index) => self.wide[index as usize].clone(),
            StoredValue::Signed(value) => value.into(),
            other => other.word().into(),
        }
    }

    /// The 64 bits of a number's two's complement that start at the bit `low`.
    #[inline]
    pub fn bits_from(&self, value: StoredValue, low: u32) -> u64 {
        match value {
            StoredValue::Wide(index) => {
                u64::try_from((&self.wide[index as usize] >> low) & BigInt::from(u64::MAX))
                    .unwrap_or(0)
            }
            StoredValue::Signed(value) => (value >> low.min(63)) as u64,
            other => other.word().checked_shr(low).unwrap_or(0),
        }
    }

    /// The fewest bits that hold a number.
    pub(crate) fn fewest_bits(&self, value: StoredValue, is_signed: bool) -> u64 {
        let magnitude = match value {
            StoredValue::Wide(index) => {
                let number = &self.wide[index as usize];
                if *number < BigInt::ZERO { (!number).bits() } else { number.bits() }
            }
            StoredValue::Signed(value @ ..0) => (64 - (!value).leading_zeros()).into(),
            other => (64 - other.word().leading_zeros()).into(),
        };
        magnitude + u64::from(is_signed)
    }

    /// The fewest bytes of LEB128 that hold a number.
    pub(crate) fn shortest_width(&self, value: StoredValue, is_signed: bool) -> u16 {
        self.fewest_bits(value, is_signed).div_ceil(7).max(1) as u16
    }

    /// The bits that the integer in a cell is stored in.
    pub fn stored_bits(&self, metadata: &Metadata, cell: &RawCell) -> u32 {
        let kind = &metadata[cell.field].kind;
        let is_signed = kind.integer().is_some_and(|integer| integer.signed);
        let width = || cell.width.max(self.shortest_width(cell.value, is_signed));
        kind.layout().map_or_else(|| 7 * u32::from(width()), |layout| layout.bits)
    }

    /// The cells whose fields have this role.
    pub fn with_role<'a>(
        &'a self,
        metadata: &'a Metadata,
        role: Role,
    ) -> impl DoubleEndedIterator<Item = &'a RawCell> {
        self.cells.iter().filter(move |cell| metadata[cell.field].roles.contains(&role))
    }

    /// The value of the last field that has this role.
    pub fn value_of(&self, metadata: &Metadata, role: Role) -> Option<u64> {
        self.with_role(metadata, role).next_back().map(|cell| cell.value.word())
    }

    /// Gives the fields with this role the low bits of `value`. Returns whether all of it fits.
    pub fn set(&mut self, metadata: &Metadata, role: Role, value: u64) -> bool {
        let mut fits = true;
        for index in 0..self.cells.len() {
            if metadata[self.cells[index].field].roles.contains(&role) {
                let bits = self.stored_bits(metadata, &self.cells[index]);
                let is_signed =
                    metadata[self.cells[index].field].kind.integer().is_some_and(|its| its.signed);
                let spare = 64_u32.saturating_sub(bits);
                let low = match is_signed {
                    true => StoredValue::Signed((value << spare) as i64 >> spare),
                    false => StoredValue::Unsigned(value << spare >> spare),
                };
                fits &= low.word() == value;
                self.cells[index] =
                    RawCell { value: low, width: bits.div_ceil(7) as u16, ..self.cells[index] };
            }
        }
        fits
    }

    /// `clock`, advanced by the fields with this role, or `None` if there are none.
    pub fn time(&self, metadata: &Metadata, role: Role, clock: Cycles) -> Option<Cycles> {
        self.with_role(metadata, role).fold(None, |time, cell| {
            Some(
                time.unwrap_or(clock)
                    .advanced_to(cell.value.word(), self.stored_bits(metadata, cell)),
            )
        })
    }

    /// Whether the times in a packet's context hold those from `first` to `last`.
    pub fn covers(
        &self,
        metadata: &Metadata,
        begin: Cycles,
        (first, last): (Cycles, Cycles),
    ) -> bool {
        let begins_early = self.value_of(metadata, Role::Timestamp).is_none() || begin <= first;
        begins_early && self.time(metadata, Role::EndTimestamp, begin).is_none_or(|end| last <= end)
    }

    /// A cursor at its first cell.
    pub fn read(&self) -> RawCursor<'_> {
        RawCursor { raw: self, next: 0 }
    }
}

/// A place among raw values, for a walk through the fields that they were made for.
#[derive(Clone, Copy)]
pub struct RawCursor<'a> {
    /// What it walks through.
    pub raw: &'a RawValues,
    next: usize,
}

impl RawCursor<'_> {
    /// The next cell, which there must be.
    #[inline]
    pub fn take(&mut self) -> RawCell {
        self.next += 1;
        self.raw.cells[self.next - 1]
    }

    /// Skips the mark of a union's view that is not given, if that is next.
    pub(crate) fn take_absent(&mut self, view: FieldId) -> bool {
        let next = self.raw.cells.get(self.next);
        let is_absent =
            next.is_some_and(|cell| (cell.field, cell.value) == (view, StoredValue::Absent));
        self.next += usize::from(is_absent);
        is_absent
    }
}
