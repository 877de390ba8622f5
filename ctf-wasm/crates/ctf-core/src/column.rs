//! The tight loop that reads one integer field of many events.

use crate::column_cursors::{ColumnCursor, InStep};
use crate::program::Field;
use crate::{Visitor, bits};

/// Cursors that are read with no loop between them.
pub(crate) type CursorBlock = [ColumnCursor; 8];

/// An integer of up to 64 bits that is `offset` bits after each cursor.
pub(crate) struct Column<'a> {
    pub bytes: &'a [u8],
    pub field: &'a Field,
    pub offset: u64,
    pub step: Option<InStep>,
}

impl Column<'_> {
    /// It reads `blocks` and then `cursors`.
    #[inline(never)]
    pub fn read<const BIG: bool, const SIGNED: bool>(
        &self,
        (blocks, cursors): (&[CursorBlock], impl Iterator<Item = ColumnCursor>),
        to: &mut impl Visitor,
    ) {
        let Self { bytes, field: &Field { scalar, id, .. }, offset, step } = *self;
        let (first, spare) = (step.map_or(0, |step| step.phase) + offset, 64 - scalar.bits);
        let words = bytes.get((first / 8) as usize..).unwrap_or_default();
        let fits = words.len() >= 8
            && step.is_some_and(|step| step.furthest / 8 + 8 <= words.len() as u64);
        let mut take = |cursor: ColumnCursor, value: u64| match SIGNED {
            true => to.signed(cursor.place(id, offset), value as i64),
            false => to.unsigned(cursor.place(id, offset), value),
        };
        let Some(after) = spare.checked_sub((first % 8) as u32).filter(|_| fits) else {
            return blocks.iter().flatten().copied().chain(cursors).for_each(|cursor| {
                let value = bits::read(bytes, cursor.at + offset, scalar.bits, scalar.order);
                take(
                    cursor,
                    if SIGNED { bits::sign_extend(value, scalar.bits) as u64 } else { value },
                );
            });
        };
        let (before, mask) = (spare - after, bits::mask(scalar.bits));
        let (below, sign) =
            (if BIG { after } else { before }, u64::from(SIGNED) << (scalar.bits - 1));
        // With no way out of the loop, the visitor's state can stay in registers.
        let (count, last) = (cursors.size_hint().0, words.len() - 8);
        let value = |cursor: ColumnCursor| {
            let word = words[last.min((cursor.at / 8) as usize)..].first_chunk();
            let word = word.copied().unwrap_or_default();
            let word = if BIG { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) };
            (cursor.place(id, offset), ((word >> below & mask) ^ sign).wrapping_sub(sign))
        };
        for block in blocks {
            to.integers::<SIGNED>(id, block.len(), block.iter().copied().map(value));
        }
        to.integers::<SIGNED>(id, count, cursors.map(value));
    }
}
