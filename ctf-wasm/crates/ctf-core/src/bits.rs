//! Reading bit fields.

/// The order of a field's bytes, and the end of each byte that it is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first; fields fill a byte from its low bit.
    Little,
    /// Most significant byte first; fields fill a byte from its high bit.
    Big,
}

/// The low `bits` bits set.
#[inline(always)]
pub(crate) const fn mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// Extends the sign of a value of 1 to 64 bits.
#[inline(always)]
pub(crate) const fn sign_extend(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// The field of 1 to 64 bits that starts `at` bits into `bytes`. Missing bytes read as zero.
#[inline]
pub(crate) fn read(bytes: &[u8], at: u64, bits: u32, order: ByteOrder) -> u64 {
    read_inline(bytes, at, bits, order)
}

/// The same for a loop that does little else, even in a build for size.
#[inline(always)]
pub(crate) fn read_inline(bytes: &[u8], at: u64, bits: u32, order: ByteOrder) -> u64 {
    let first = (at / 8) as usize;
    let skip = (at % 8) as u32;
    match bytes.get(first..first + 8).and_then(<[u8]>::first_chunk::<8>) {
        Some(&word) if skip + bits <= 64 => match order {
            ByteOrder::Little => (u64::from_le_bytes(word) << (64 - skip - bits)) >> (64 - bits),
            ByteOrder::Big => (u64::from_be_bytes(word) << skip) >> (64 - bits),
        },
        _ => read_padded(bytes, at, bits, order),
    }
}

/// For a field that spans nine bytes, or lies within eight of the end.
#[cold]
#[inline(never)]
pub(crate) fn read_padded(bytes: &[u8], at: u64, bits: u32, order: ByteOrder) -> u64 {
    let (bytes, skip) = (bytes.get((at / 8) as usize..).unwrap_or_default(), (at % 8) as u32);
    // A copy into a padded word would bring all of `memcpy` into firmware.
    let nine = (0..9).map(|index| bytes.get(index).copied().unwrap_or(0));
    let join = |high: u128, byte: u8| high << 8 | u128::from(byte);
    let (word, low) = match order {
        ByteOrder::Little => (nine.rfold(0, join), skip),
        ByteOrder::Big => (nine.fold(0, join), 72 - skip - bits),
    };
    (word >> low) as u64 & mask(bits)
}

/// The offset of the first code unit of `unit` bytes that is all zero.
#[inline]
pub fn find_terminator(bytes: &[u8], unit: usize) -> Option<usize> {
    if unit > 1 {
        let index = bytes.chunks_exact(unit).position(|code| code.iter().all(|&byte| byte == 0));
        return index.map(|index| index * unit);
    }
    // Most strings end within one such word, and so cost no mispredicted branch.
    const ONES: u128 = u128::MAX / 255;
    let (words, tail) = bytes.as_chunks::<16>();
    for (index, &word) in words.iter().enumerate() {
        let word = u128::from_le_bytes(word);
        let zeros = word.wrapping_sub(ONES) & !word & (ONES << 7);
        if zeros != 0 {
            return Some(index * 16 + zeros.trailing_zeros() as usize / 8);
        }
    }
    tail.iter().position(|&byte| byte == 0).map(|index| words.len() * 16 + index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bit_by_bit(bytes: &[u8], at: u64, bits: u32, order: ByteOrder) -> u64 {
        (0..u64::from(bits)).fold(0, |value, index| {
            let (byte, bit) = (u64::from(bytes[((at + index) / 8) as usize]), (at + index) % 8);
            match order {
                ByteOrder::Little => value | (byte >> bit & 1) << index,
                ByteOrder::Big => value << 1 | byte >> (7 - bit) & 1,
            }
        })
    }

    #[test]
    fn reads_every_width_at_every_offset() {
        let bytes: [u8; 12] = core::array::from_fn(|index| (index * 151 + 77) as u8);
        for order in [ByteOrder::Little, ByteOrder::Big] {
            for bits in 1..=64 {
                for at in 0..=96 - u64::from(bits) {
                    assert_eq!(read(&bytes, at, bits, order), bit_by_bit(&bytes, at, bits, order));
                }
            }
        }
    }

    #[test]
    fn finds_the_first_terminator() {
        for zero in 0..20 {
            let mut text = [0x81; 20];
            text[zero..].iter_mut().step_by(2).for_each(|byte| *byte = 0);
            assert_eq!(find_terminator(&text, 1), Some(zero));
        }
        assert_eq!(find_terminator(&[1; 20], 1), None);
        assert_eq!(find_terminator(&[1, 0, 0, 1, 0, 0], 2), Some(4));
    }
}
