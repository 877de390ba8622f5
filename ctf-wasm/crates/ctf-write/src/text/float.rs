//! C's `%g`: six significant digits, with an exponent if the number is very large or small.

use crate::digits::nine_digits;

const POWERS: [f64; 23] = {
    let (mut powers, mut index) = ([1.0; 23], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10.0;
        index += 1;
    }
    powers
};

pub(super) fn write(value: f64, out: &mut Vec<u8>) {
    out.extend(value.is_sign_negative().then_some(b'-'));
    if !value.is_finite() {
        return out.extend(if value.is_nan() { b"nan" } else { b"inf" });
    }
    let (mantissa, exponent) = by_scaling(value.abs()).unwrap_or_else(|| exactly(value.abs()));
    // Three zeros come before the six digits.
    let digits = nine_digits(mantissa);
    let (whole, fraction) = match exponent {
        0..6 => digits[3..].split_at(exponent as usize + 1),
        -4..0 => (&b"0"[..], &digits[(4 + exponent) as usize..]),
        _ => digits[3..].split_at(1),
    };
    out.extend_from_slice(whole);
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        out.push(b'.');
        out.extend_from_slice(&fraction[..=last]);
    }
    if !(-4..6).contains(&exponent) {
        out.extend(format!("e{exponent:+03}").bytes());
    }
}

/// As [`exactly`], unless the one rounding that this makes could change the result.
fn by_scaling(value: f64) -> Option<(u64, i32)> {
    let scaled = |exponent: i32| {
        let power = POWERS.get((5 - exponent).unsigned_abs() as usize)?;
        Some(if exponent <= 5 { value * power } else { value / power })
    };
    // The decimal logarithm of the power of two below the value, which is right or one too low.
    let guess = (((value.to_bits() >> 52) as i32 - 1023) * 78_913) >> 18;
    let exponent = guess + i32::from(scaled(guess)? >= 1e6);
    let scaled = scaled(exponent).filter(|scaled| (100_000.0..999_999.0).contains(scaled))?;
    let mantissa = (scaled + 0.5) as u32;
    ((scaled - f64::from(mantissa)).abs() < 0.499_999).then_some((mantissa.into(), exponent))
}

/// Six digits, and the power of ten of the first.
#[cold]
fn exactly(value: f64) -> (u64, i32) {
    let scientific = format!("{value:.5e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    (mantissa.replace('.', "").parse().unwrap_or_default(), exponent.parse().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_read_like_printf() {
        let cases = [
            (0.0, "0"),
            (-0.0, "-0"),
            (1.5, "1.5"),
            (100_000.0, "100000"),
            (999_999.5, "1e+06"),
            (0.000_123_456_78, "0.000123457"),
            (0.000_01, "1e-05"),
            (-1.25e300, "-1.25e+300"),
            (f64::NEG_INFINITY, "-inf"),
        ];
        for (value, text) in cases {
            let mut out = Vec::new();
            write(value, &mut out);
            assert_eq!(out, text.as_bytes());
        }
    }

    #[test]
    fn scaling_agrees_with_the_exact_digits() {
        let mut agreed = 0;
        for digits in (1_000_000..10_000_000).step_by(9_973) {
            for exponent in -30..30 {
                let near: f64 = format!("{digits}e{exponent}").parse().unwrap();
                for value in [near.next_down(), near, near.next_up()] {
                    let Some(found) = by_scaling(value) else { continue };
                    assert_eq!(found, exactly(value), "{value}");
                    agreed += 1;
                }
            }
        }
        assert!(agreed > 100_000);
    }
}
