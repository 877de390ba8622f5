//! From raw values to bits.

use crate::bits::BitWriter;
use crate::{RawCell, RawCursor, RawValues, StoredValue};
use ctf_core::{ByteOrder, FieldId, limits};
use ctf_metadata::{Kind, Layout, Length, Metadata};

/// Why values cannot be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodeError {
    /// The field whose value does not fit.
    pub field: FieldId,
    /// Why, in words.
    pub cause: String,
}

/// Writes the fields of `roots`, whose values are all in range.
pub(crate) fn encode(
    metadata: &Metadata,
    roots: &[Option<FieldId>],
    raw: &RawValues,
    out: &mut BitWriter,
) -> Result<(), EncodeError> {
    let limit = out.position + limits::EVENT_BYTES * 8;
    let mut encoder = Encoder { metadata, cells: raw.read(), out, limit, is_checking: false };
    roots.iter().flatten().try_for_each(|&root| encoder.field(root))
}

struct Encoder<'a> {
    metadata: &'a Metadata,
    cells: RawCursor<'a>,
    out: &'a mut BitWriter,
    limit: u64,
    /// Whether it is going over a union again, to see that its views agree.
    is_checking: bool,
}

impl Encoder<'_> {
    fn align(&mut self, field: FieldId, alignment: u64) -> Result<(), EncodeError> {
        self.out.position = (self.out.position + alignment - 1) & !(alignment - 1);
        if self.out.position > self.limit {
            let cause = format!("it lies beyond the limit of {} MiB", limits::EVENT_BYTES >> 20);
            return Err(EncodeError { field, cause });
        }
        Ok(())
    }

    fn field(&mut self, id: FieldId) -> Result<(), EncodeError> {
        let (field, raw) = (&self.metadata[id], self.cells.raw);
        self.align(id, field.alignment)?;
        match &field.kind {
            Kind::Null => {}
            Kind::Integer(_) | Kind::Float { .. } => {
                let cell = self.cells.take();
                self.number(RawCell { field: id, ..cell });
            }
            Kind::Text { encoding, length: None } => {
                self.out.put_bytes(raw.bytes(self.cells.take().value));
                self.out.put_bytes(&[0; 4][..encoding.unit().into()]);
            }
            Kind::Text { length: Some(length), .. } | Kind::Blob(length) => {
                let cell = self.cells.take();
                let bytes = raw.bytes(cell.value);
                self.prefix(
                    length,
                    RawCell { value: StoredValue::Unsigned(bytes.len() as u64), ..cell },
                    8,
                )?;
                self.out.put_bytes(bytes);
            }
            Kind::Structure(members) => self.structure(members)?,
            Kind::Union(views) => self.union(id, views)?,
            Kind::Array { length, element } => {
                let cell = self.cells.take();
                self.prefix(length, cell, self.metadata[*element].alignment)?;
                (0..cell.value.word()).try_for_each(|_| self.field(*element))?;
            }
            Kind::Optional { present, .. } => {
                if self.cells.take().value != StoredValue::Absent {
                    self.field(present.field)?;
                }
            }
            Kind::Variant { options, .. } => {
                if let StoredValue::Choice(index) = self.cells.take().value {
                    self.field(options[index as usize].field)?;
                }
            }
        }
        Ok(())
    }

    fn prefix(
        &mut self,
        length: &Length,
        count: RawCell,
        alignment: u64,
    ) -> Result<(), EncodeError> {
        let &Length::Prefix(field) = length else { return Ok(()) };
        self.number(RawCell { field, ..count });
        self.align(field, alignment)
    }

    fn structure(&mut self, members: &[FieldId]) -> Result<(), EncodeError> {
        let origin = self.out.position;
        for &member in members {
            if let Some(Layout { unit: Some(unit), bits, .. }) = self.metadata[member].kind.layout()
            {
                let room = u64::from(unit) - (self.out.position - origin) % u64::from(unit);
                self.out.position += if room < bits.into() { room } else { 0 };
            }
            self.field(member)?;
        }
        Ok(())
    }

    /// Writing the views again changes nothing if they agree.
    fn union(&mut self, field: FieldId, views: &[FieldId]) -> Result<(), EncodeError> {
        let (start, cells) = (self.out.position, self.cells);
        let is_even = self.views(views)?;
        if self.is_checking {
            return Ok(());
        }
        (self.out.position, self.cells, self.out.has_changed, self.is_checking) =
            (start, cells, false, true);
        self.views(views)?;
        self.is_checking = false;
        if self.out.has_changed || !is_even {
            let cause = "its views disagree; keep only the one that is meant".into();
            return Err(EncodeError { field, cause });
        }
        Ok(())
    }

    /// Returns whether all end at one place.
    fn views(&mut self, views: &[FieldId]) -> Result<bool, EncodeError> {
        let (start, mut end, mut is_even) = (self.out.position, None, true);
        for &view in views {
            if !self.cells.take_absent(view) {
                self.out.position = start;
                self.field(view)?;
                is_even &= *end.get_or_insert(self.out.position) == self.out.position;
            }
        }
        Ok(is_even)
    }

    #[inline]
    fn number(&mut self, cell: RawCell) {
        let (raw, metadata) = (self.cells.raw, self.metadata);
        let Some(Layout { bits, order, reversed, .. }) = metadata[cell.field].kind.layout() else {
            let groups = raw.stored_bits(metadata, &cell) / 7;
            for group in 0..groups {
                let more = if group + 1 < groups { 0x80 } else { 0 };
                self.out.put_bytes(&[raw.bits_from(cell.value, 7 * group) as u8 & 0x7f | more]);
            }
            return;
        };
        let order = order.or(metadata.native_order).unwrap_or(ByteOrder::Little);
        let is_low_first = (order == ByteOrder::Little) != reversed;
        for done in (0..bits).step_by(64) {
            let count = (bits - done).min(64);
            let word =
                raw.bits_from(cell.value, if is_low_first { done } else { bits - done - count });
            self.out.put(
                if reversed { word.reverse_bits() >> (64 - count) } else { word },
                count,
                order,
            );
        }
    }
}
