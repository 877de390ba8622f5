//! Integers of any width, read in place.

pub(crate) mod float;

use crate::bits::{self, ByteOrder};
use crate::program::Scalar;

/// An integer that may not fit 64 bits, as a view of the bytes that encode it.
#[derive(Clone, Copy, Debug)]
pub struct WideInteger<'a> {
    bytes: &'a [u8],
    encoding: WideEncoding,
    bits: u32,
    signed: bool,
}

#[derive(Clone, Copy, Debug)]
enum WideEncoding {
    Fixed { at: u64, order: ByteOrder, reversed: bool },
    Leb128,
}

impl<'a> WideInteger<'a> {
    pub(crate) fn fixed(bytes: &'a [u8], at: u64, scalar: &Scalar, signed: bool) -> Self {
        let encoding = WideEncoding::Fixed { at, order: scalar.order, reversed: scalar.reversed };
        Self { bytes, encoding, bits: scalar.bits, signed }
    }

    /// The unsigned field of `bits` bits that starts `at` bits into `bytes`.
    #[doc(hidden)]
    pub fn unsigned(bytes: &'a [u8], at: u64, bits: u32, order: ByteOrder, reversed: bool) -> Self {
        Self { bytes, encoding: WideEncoding::Fixed { at, order, reversed }, bits, signed: false }
    }

    /// The nearest double to the IEEE 754 number that its bits make.
    #[doc(hidden)]
    pub fn to_double(&self, exponent_bits: u8) -> f64 {
        float::to_double(self, exponent_bits.into())
    }

    #[doc(hidden)]
    pub fn leb128(bytes: &'a [u8], signed: bool) -> Self {
        Self { bytes, encoding: WideEncoding::Leb128, bits: bytes.len() as u32 * 7, signed }
    }

    /// The width as encoded.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// Whether the value is below zero.
    pub fn is_negative(&self) -> bool {
        self.signed && self.slice(self.bits - 1, 1) == 1
    }

    /// The value in two's complement, 64 bits at a time from the least significant. The last word
    /// is extended with the sign.
    pub fn words(&self) -> impl Iterator<Item = u64> + '_ {
        (0..self.bits).step_by(64).map(|low| {
            let count = (self.bits - low).min(64);
            let word = self.slice(low, count);
            if self.signed { bits::sign_extend(word, count) as u64 } else { word }
        })
    }

    /// The low word, if the value fits a `u64` (an `i64`, for a signed field).
    #[doc(hidden)]
    pub fn narrowed(&self) -> Option<u64> {
        let mut words = self.words();
        let low = words.next()?;
        let fill = if self.signed { (low as i64 >> 63) as u64 } else { 0 };
        words.all(|word| word == fill).then_some(low)
    }

    /// `count` bits (1 to 64), from the one of significance `low` upwards.
    pub(crate) fn slice(&self, low: u32, count: u32) -> u64 {
        match self.encoding {
            WideEncoding::Fixed { at, order, reversed } => {
                let low_bit_first = (order == ByteOrder::Little) != reversed;
                let skip = if low_bit_first { low } else { self.bits - low - count };
                let word = bits::read(self.bytes, at + u64::from(skip), count, order);
                if reversed { word.reverse_bits() >> (64 - count) } else { word }
            }
            WideEncoding::Leb128 => {
                let groups = &self.bytes[low as usize / 7..(low + count).div_ceil(7) as usize];
                let joined =
                    groups.iter().rfold(0, |high, byte| high << 7 | u128::from(byte & 0x7f));
                (joined >> (low % 7)) as u64 & bits::mask(count)
            }
        }
    }
}
