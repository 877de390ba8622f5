//! Parquet's encodings of levels, indexes and differences.
//!
//! The library takes a column value by value, with a counted reference for each string. Here the runs
//! and the dictionary are known already, which makes it several times as fast.

use crate::digits::varint;

/// Values in a packed run. Its header then fits a byte, as other writers have it.
const PACKED_RUN: usize = 63 * 8;
const BLOCK: usize = 128;
const MINIBLOCK: usize = 32;

fn width_of(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The lowest `width` bits of each value, from the lowest bit up, and zeros up to a multiple of `group` values.
pub(super) fn pack(values: &[u64], width: u32, group: usize, out: &mut Vec<u8>) {
    let end = out.len() + values.len().next_multiple_of(group) * width as usize / 8;
    let (mut bits, mut filled) = (0_u128, 0);
    for &value in values.iter().filter(|_| width > 0) {
        (bits, filled) = (bits | u128::from(value) << (filled & 63), filled + width);
        if filled >= 64 {
            out.extend_from_slice(&(bits as u64).to_le_bytes());
            (bits, filled) = (bits >> 64, filled - 64);
        }
    }
    out.extend_from_slice(&(bits as u64).to_le_bytes());
    out.resize(end, 0);
}

/// Runs of levels up to `highest`, after their size. A column that can only have zero has none.
pub(super) fn levels(runs: impl Iterator<Item = (i16, u32)>, highest: i16, out: &mut Vec<u8>) {
    if highest == 0 {
        return;
    }
    let (start, bytes) = (out.len(), width_of(highest as u64).div_ceil(8) as usize);
    out.extend([0; 4]);
    let mut runs = runs.peekable();
    while let Some((level, mut length)) = runs.next() {
        while let Some((_, more)) = runs.next_if(|next| next.0 == level) {
            length += more;
        }
        varint(u64::from(length) << 1, out);
        out.extend_from_slice(&level.to_le_bytes()[..bytes]);
    }
    let size = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&size.to_le_bytes());
}

/// `RLE_DICTIONARY`, for a dictionary of so many `entries`.
pub(super) fn indexes(indexes: &[u64], entries: usize, out: &mut Vec<u8>) {
    let width = width_of(entries.saturating_sub(1) as u64).max(1);
    out.push(width as u8);
    for run in indexes.chunks(PACKED_RUN) {
        if run.iter().all(|&index| index == run[0]) {
            varint((run.len() as u64) << 1, out);
            out.extend_from_slice(&run[0].to_le_bytes()[..width.div_ceil(8) as usize]);
        } else {
            varint((run.len().div_ceil(8) as u64) << 1 | 1, out);
            pack(run, width, 8, out);
        }
    }
}

/// `DELTA_BINARY_PACKED`, for one signed value or more whose differences do not overflow.
pub(super) fn differences(values: &[u64], out: &mut Vec<u8>) {
    let zigzag = |value: i64| (value << 1 ^ value >> 63) as u64;
    for number in
        [BLOCK as u64, (BLOCK / MINIBLOCK) as u64, values.len() as u64, zigzag(values[0] as i64)]
    {
        varint(number, out);
    }
    for (earlier, later) in values.chunks(BLOCK).zip(values[1..].chunks(BLOCK)) {
        let steps = &mut [0; BLOCK][..later.len()];
        for ((step, earlier), later) in steps.iter_mut().zip(earlier).zip(later) {
            *step = later.wrapping_sub(*earlier);
        }
        let least = steps.iter().map(|&step| step as i64).min().unwrap_or(0);
        steps.iter_mut().for_each(|step| *step = step.wrapping_sub(least as u64));
        let mut widths = [0; BLOCK / MINIBLOCK];
        for (width, steps) in widths.iter_mut().zip(steps.chunks(MINIBLOCK)) {
            *width = width_of(steps.iter().fold(0, |all, step| all | step)) as u8;
        }
        varint(zigzag(least), out);
        out.extend(widths);
        for (width, steps) in widths.into_iter().zip(steps.chunks(MINIBLOCK)) {
            pack(steps, width.into(), MINIBLOCK, out);
        }
    }
}
