//! Integers of any width, and their digits.

use crate::digits;
use ctf_core::WideInteger;
use ctf_encode::to_big;
use num_bigint::BigInt;

/// The value of an integer field.
#[derive(Clone, Copy)]
pub(crate) enum IntegerValue<'a> {
    Unsigned(u64),
    Signed(i64),
    Wide(WideInteger<'a>),
}

impl IntegerValue<'_> {
    #[inline(always)]
    pub fn write_decimal(self, out: &mut Vec<u8>) {
        match self {
            Self::Unsigned(value) => digits::unsigned(value, out),
            Self::Signed(value) => digits::signed(value, out),
            Self::Wide(value) => out.extend(to_big(&value).to_string().bytes()),
        }
    }

    /// Writes the value in a base of `digit_bits` bits a digit, with at least `fewest` digits. A
    /// negative value is written as its two's complement, in `bits` rounded up to whole digits.
    pub fn write_digits(self, bits: u32, digit_bits: u32, fewest: usize, out: &mut Vec<u8>) {
        let shown = bits.next_multiple_of(digit_bits);
        let word = match self {
            Self::Unsigned(value) if fewest <= 64 => value,
            Self::Signed(value) if bits <= 64 => value as u64 & u64::MAX >> (64 - shown.min(64)),
            _ => {
                let digits = (self.to_big() & ((BigInt::from(1) << shown) - 1_u8))
                    .to_str_radix(1 << digit_bits);
                return out.extend(format!("{:0>fewest$}", digits.to_uppercase()).bytes());
            }
        };
        if (digit_bits, fewest) == (4, 1) {
            return digits::hexadecimal(word, out);
        }
        let count = (64 - word.leading_zeros()).div_ceil(digit_bits).max(fewest as u32);
        let digit = |place| {
            b"0123456789ABCDEF"[(word >> (place * digit_bits)) as usize & ((1 << digit_bits) - 1)]
        };
        out.extend((0..count).rev().map(digit));
    }

    /// Its value, if that fits 128 bits.
    pub fn value(self) -> Option<i128> {
        match self {
            Self::Unsigned(value) => Some(value.into()),
            Self::Signed(value) => Some(value.into()),
            Self::Wide(value) => to_big(&value).try_into().ok(),
        }
    }

    /// Its bits, from the lowest up.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        let (word, wide) = match self {
            Self::Unsigned(value) => (Some(*value), None),
            Self::Signed(value) => (Some(*value as u64), None),
            Self::Wide(value) => (None, Some(value)),
        };
        word.into_iter().chain(wide.into_iter().flat_map(WideInteger::words))
    }

    fn to_big(self) -> BigInt {
        if let Self::Wide(value) = self { to_big(&value) } else { self.value().unwrap_or(0).into() }
    }
}

#[inline(always)]
pub(crate) fn decimal(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// With leading zeros up to `width` digits.
#[inline]
pub(crate) fn padded(value: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

#[inline]
pub(crate) fn hex_byte(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}
