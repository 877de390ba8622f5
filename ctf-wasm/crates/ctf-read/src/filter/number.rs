//! Numbers of any kind and width, compared exactly.

use crate::WideInteger;
use ctf_core::limits;
use nom::Parser;
use nom::bytes::complete::tag_no_case;
use nom::character::complete::{char, digit0, i32};
use nom::combinator::{all_consuming, opt};
use nom::sequence::preceded;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};
use std::cmp::Ordering;
use std::sync::Arc;

/// A number of any size, which compares exactly.
#[derive(Clone, Debug)]
pub enum Number {
    /// An integer that fits 128 bits.
    Integer(i128),
    /// An integer that does not.
    Big(Arc<BigInt>),
    /// A double.
    Float(f64),
}

impl Number {
    /// Decimal, `0x`, `0o` or `0b`, with any `_` between digits. What is whole is exact.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        let digits = unsigned.replace('_', "").to_ascii_lowercase();
        let radixes = [("0x", 16), ("0o", 8), ("0b", 2)];
        let prefixed =
            radixes.iter().find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, *radix)));
        let whole = match prefixed {
            Some((digits, _)) if digits.starts_with(['-', '+']) => return None,
            Some((digits, radix)) => BigInt::parse_bytes(digits.as_bytes(), radix),
            None => whole_decimal(&digits),
        };
        match whole {
            Some(whole) => Some(Self::from_big(if text.starts_with('-') { -whole } else { whole })),
            None => text.replace('_', "").parse().ok().map(Self::Float),
        }
    }

    /// The value of an integer field of over 64 bits.
    pub fn from_wide(value: &WideInteger<'_>) -> Self {
        let fill = if value.is_negative() { u64::MAX } else { 0 };
        let mut words = value.words();
        let [low, high] = [(); 2].map(|()| words.next().unwrap_or(fill));
        let narrow = i128::from(high as i64) << 64 | i128::from(low);
        if (narrow < 0) == value.is_negative() && words.all(|word| word == fill) {
            return Self::Integer(narrow);
        }
        let bytes: Vec<_> = value.words().chain([fill]).flat_map(u64::to_le_bytes).collect();
        Self::Big(BigInt::from_signed_bytes_le(&bytes).into())
    }

    fn from_big(value: BigInt) -> Self {
        value.to_i128().map_or_else(|| Self::Big(value.into()), Self::Integer)
    }

    /// The value, if it is an unsigned 64-bit integer.
    pub fn address(&self) -> Option<u64> {
        if let Self::Integer(value) = *self { value.try_into().ok() } else { None }
    }

    /// The nearest double.
    pub fn to_double(&self) -> f64 {
        match self {
            Self::Integer(value) => *value as f64,
            Self::Big(value) => value.to_f64().unwrap_or(f64::NAN),
            Self::Float(value) => *value,
        }
    }

    /// The nearest value of a floating-point format, as a field of that format is read. What is too
    /// small or too large for the format stays so, and equals none of its values.
    pub fn rounded(&self, bits: u32, exponent_bits: u8) -> Self {
        let (value, exponent_bits) = (self.to_double(), u32::from(exponent_bits));
        let lowest_exponent = 2 - (1 << (exponent_bits.clamp(1, 12) - 1));
        let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let fraction_bits = bits.saturating_sub(exponent_bits + 1) as i32;
        let unit = 2_f64.powi(exponent.max(lowest_exponent) - fraction_bits);
        let rounded = (value / unit).round_ties_even() * unit;
        Self::Float(if rounded.is_normal() { rounded } else { value })
    }

    /// There is no order if either is NaN.
    #[inline]
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(right)),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(right),
            _ => self.compare_unlike(other),
        }
    }

    fn compare_unlike(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Big(left), Self::Big(right)) => Some(left.cmp(right)),
            (Self::Big(left), Self::Integer(_)) => Some(left.as_ref().cmp(&BigInt::ZERO)),
            (Self::Float(left), _) if !left.is_finite() => left.partial_cmp(&0.0),
            (Self::Float(left), _) => {
                let floor = left.floor();
                let whole = floor.to_i128().map(Self::Integer);
                let whole = whole.or_else(|| BigInt::from_f64(floor).map(Self::from_big))?;
                Some(whole.compare(other)?.then(left.partial_cmp(&floor)?))
            }
            _ => other.compare_unlike(self).map(Ordering::reverse),
        }
    }
}

/// The value of digits such as `12`, `12.0` or `1.2e30`, if it is whole.
fn whole_decimal(text: &str) -> Option<BigInt> {
    let fraction = opt(preceded(char('.'), digit0::<_, ()>));
    let exponent = opt(preceded(tag_no_case("e"), i32));
    let (_, (whole, fraction, exponent)) =
        all_consuming((digit0, fraction, exponent)).parse(text).ok()?;
    let fraction = fraction.unwrap_or("").trim_end_matches('0');
    let zeros = u32::try_from(i64::from(exponent.unwrap_or(0)) - fraction.len() as i64).ok()?;
    // No field holds more, so beyond this an infinity compares the same.
    (zeros <= limits::NUMBER_BITS / 3).then_some(())?;
    Some(format!("{whole}{fraction}").parse::<BigInt>().ok()? * BigInt::from(10).pow(zeros))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_every_form_exactly() {
        let ascending = "-1e99999 -1e400 -0x8000_0000_0000_0000_0000_0000_0000_0001 -1.5 -1 -.5 0 1e-3 \
            0b1 1.5 0o7 9007199254740992 9007199254740993.0 1e38 2e38 1e400 1e99999";
        let numbers: Vec<_> =
            ascending.split(' ').map(|text| Number::parse(text).unwrap()).collect();
        for (left, first) in numbers.iter().zip(0..) {
            for (right, second) in numbers.iter().zip(0..) {
                assert_eq!(
                    left.compare(right),
                    Some(i32::cmp(&first, &second)),
                    "{left:?} {right:?}"
                );
            }
        }
        assert!(
            ["", "-", ".", "0x", "0x-1", "5ms", "1.2.3", "e5"]
                .iter()
                .all(|text| Number::parse(text).is_none())
        );
    }

    #[test]
    fn rounds_as_the_field_would() {
        for value in [0.1, -1.0 / 3.0, 16_777_217.0, 1e-40, 3e38] {
            assert_eq!(Number::Float(value).rounded(32, 8).to_double(), f64::from(value as f32));
            assert_eq!(Number::Float(value).rounded(64, 11).to_double(), value);
            assert_eq!(Number::Float(value).rounded(128, 15).to_double(), value);
        }
        assert_eq!(Number::Float(0.1).rounded(16, 5).to_double(), 0.099_975_585_937_5);
        assert_eq!(Number::Float(1e-60).rounded(32, 8).to_double(), 1e-60);
    }
}
