//! Between doubles and the bits of IEEE 754 binary formats of any size.

use crate::{RawValues, StoredValue};
use ctf_core::{ByteOrder, WideInteger};
use num_bigint::BigInt;

/// The double that is nearest to a stored float.
pub fn to_double(raw: &RawValues, stored: StoredValue, bits: u32, exponent_bits: u8) -> f64 {
    match (bits, exponent_bits) {
        (64, 11) => f64::from_bits(stored.word()),
        (32, 8) => f32::from_bits(stored.word() as u32).into(),
        _ => {
            let words = (0..bits).step_by(64).map(|low| raw.bits_from(stored, low));
            let bytes: Vec<_> = words.flat_map(u64::to_le_bytes).collect();
            WideInteger::unsigned(&bytes, 0, bits, ByteOrder::Little, false)
                .to_double(exponent_bits)
        }
    }
}

/// The bits of the nearest number, with ties to even. `None` if a finite one is too large.
pub(crate) fn from_double(value: f64, bits: u32, exponent_bits: u8) -> Option<BigInt> {
    let fraction_bits = i128::from(bits - 1 - u32::from(exponent_bits));
    let (all_ones, one) = ((1_i128 << exponent_bits) - 1, BigInt::from(1));
    let infinity = BigInt::from(all_ones) << fraction_bits;
    let magnitude = match value.abs() {
        0.0 => BigInt::ZERO,
        f64::INFINITY => infinity,
        _ if value.is_nan() => infinity | (one << fraction_bits >> 1),
        finite => {
            // The value is `significand` times two to the `scale`.
            let (field, fraction) = (finite.to_bits() >> 52, finite.to_bits() & ((1 << 52) - 1));
            let significand = if field > 0 { fraction | 1 << 52 } else { fraction };
            let scale = i128::from(field.max(1)) - 1075;
            let lowest = 1 - (all_ones >> 1);
            let exponent = (scale + i128::from(significand.ilog2())).max(lowest);
            let kept = match exponent - fraction_bits - scale {
                room @ ..=0 => BigInt::from(significand) << -room,
                dropped => {
                    let (dropped, wide) = (dropped.min(100), u128::from(significand));
                    ((wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped).into()
                }
            };
            // The leading one, and any carry out of it, add to the exponent's field.
            Some((BigInt::from(exponent - lowest) << fraction_bits) + kept)
                .filter(|its| *its < infinity)?
        }
    };
    Some(BigInt::from(u8::from(value.is_sign_negative())) << (bits - 1) | magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_as_the_processor_does() {
        for stored in
            (0..u64::MAX).step_by(1 << 47).flat_map(|high| [high, high | 1 << 28, high | 3 << 28])
        {
            let double = f64::from_bits(stored);
            let single = Some(double as f32).filter(|its| its.is_finite() == double.is_finite());
            if !double.is_nan() {
                assert_eq!(from_double(double, 32, 8), single.map(|its| its.to_bits().into()));
                assert_eq!(from_double(double, 64, 11), Some(stored.into()));
            }
        }
    }

    #[test]
    fn halves_and_quads_come_back() {
        for (double, bits, exponent_bits) in [(-2.5, 16, 5), (65504.0, 16, 5), (5e-324, 128, 15)] {
            let mut raw = RawValues::default();
            let stored = raw.keep_integer(from_double(double, bits, exponent_bits).unwrap());
            assert_eq!(to_double(&raw, stored, bits, exponent_bits), double);
        }
        assert_eq!(from_double(65520.0, 16, 5), None);
    }
}
