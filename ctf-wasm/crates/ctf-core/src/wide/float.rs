//! IEEE 754 binary formats of any size, to the nearest double.

use crate::WideInteger;
use crate::bits::mask;

const FRACTION_BITS: i128 = 52;
const MIN_EXPONENT: i128 = -1022;
const MAX_EXPONENT: i128 = 1023;

/// Converts a sign bit, then `exponent_bits` of exponent, then a fraction. Ties go to even.
#[inline(never)]
pub(crate) fn to_double(raw: &WideInteger<'_>, exponent_bits: u32) -> f64 {
    let fraction_bits = raw.bits() - 1 - exponent_bits;
    let exponent = raw.slice(fraction_bits, exponent_bits);
    let bias = i128::from(mask(exponent_bits - 1));
    let magnitude = match (exponent, highest_one(raw, fraction_bits)) {
        (0, None) => 0.0,
        (0, Some(leading)) => round(raw, leading, 1 - bias - i128::from(fraction_bits - leading)),
        (_, None) if exponent == mask(exponent_bits) => f64::INFINITY,
        _ if exponent == mask(exponent_bits) => f64::NAN,
        _ => round(raw, fraction_bits, i128::from(exponent) - bias),
    };
    if raw.slice(raw.bits() - 1, 1) == 1 { -magnitude } else { magnitude }
}

/// The significance of the highest set bit among the low `bits`.
fn highest_one(raw: &WideInteger<'_>, bits: u32) -> Option<u32> {
    (0..bits).step_by(64).rev().find_map(|low| {
        raw.slice(low, (bits - low).min(64)).checked_ilog2().map(|highest| low + highest)
    })
}

/// The double nearest to 1.F times 2 to the `exponent`, F being the low `fraction_bits` of `raw`.
fn round(raw: &WideInteger<'_>, fraction_bits: u32, exponent: i128) -> f64 {
    if exponent > MAX_EXPONENT {
        return f64::INFINITY;
    }
    let dropped = 63 - FRACTION_BITS + (MIN_EXPONENT - exponent).max(0);
    if dropped > 64 {
        return 0.0;
    }
    let taken = fraction_bits.min(63);
    let below = fraction_bits - taken;
    let fraction = if taken == 0 { 0 } else { raw.slice(below, taken) << (63 - taken) };
    let significand = u128::from(1 << 63 | fraction | u64::from(highest_one(raw, below).is_some()));

    let kept = (significand >> dropped) as u64;
    let rest = significand & ((1 << dropped) - 1);
    let half = 1 << (dropped - 1);
    let up = rest > half || (rest == half && kept & 1 == 1);
    // The leading one of `kept`, and any carry out of it, add to the exponent field.
    let field = (exponent - MIN_EXPONENT).max(0) as u64;
    f64::from_bits((field << FRACTION_BITS) + kept + u64::from(up))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ByteOrder;
    use crate::program::Scalar;

    fn convert(raw: u128, bits: u32, exponent_bits: u32) -> f64 {
        let scalar = Scalar { offset: 0, bits, order: ByteOrder::Little, reversed: false };
        to_double(&WideInteger::fixed(&raw.to_le_bytes(), 0, &scalar, false), exponent_bits)
    }

    fn quad(exponent: i32, fraction: u128) -> f64 {
        convert(((exponent + 16383) as u128) << 112 | fraction, 128, 15)
    }

    #[test]
    fn agrees_with_the_processor() {
        for raw in (0..=u32::MAX).step_by(65_521).chain([1, 0x7f80_0000, 0x8000_0000]) {
            let (ours, theirs) = (convert(raw.into(), 32, 8), f64::from(f32::from_bits(raw)));
            assert!(ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan()));
        }
        for double in [5e-324, 2e-310, f64::MIN_POSITIVE, -0.1, f64::MAX] {
            assert_eq!(convert(double.to_bits().into(), 64, 11), double);
        }
    }

    #[test]
    fn reads_halves() {
        assert_eq!(convert(0xc100, 16, 5), -2.5);
        assert_eq!(convert(0x7bff, 16, 5), 65504.0);
        assert_eq!(convert(0x0001, 16, 5), 1.0 / 16_777_216.0);
    }

    #[test]
    fn rounds_quads_to_nearest_even() {
        assert_eq!(quad(0, 1 << 59), 1.0);
        assert_eq!(quad(0, 1 << 59 | 1), 1.0 + f64::EPSILON);
        assert_eq!(quad(0, 3 << 59), 1.0 + 2.0 * f64::EPSILON);
        assert_eq!(quad(0, (1 << 112) - 1), 2.0);
        assert_eq!(quad(1023, (1 << 112) - 1), f64::INFINITY);
        assert_eq!(quad(-1075, 0), 0.0);
        assert_eq!(quad(-1075, 1), 5e-324);
    }
}
