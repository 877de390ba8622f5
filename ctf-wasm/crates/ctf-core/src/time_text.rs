//! How times and durations are written and read, wherever a person meets them.

use crate::Nanos;
use core::fmt;
use core::str::FromStr;
use core::time::Duration;

const SECOND: u64 = Nanos::PER_SECOND;
const DAY: u64 = 86_400 * SECOND;
/// No clock counts further, and sums of such times cannot overflow.
const FURTHEST_NS: i128 = 1 << 112;

/// The spellings of each unit, and its nanoseconds. A month is 30.44 days, and a year 365.25.
const UNITS: [(&str, u64); 10] = [
    ("ns nsec nanos", 1),
    ("us µs μs usec", 1_000),
    ("ms msec millis", 1_000_000),
    ("s sec secs second seconds", SECOND),
    ("m min mins minute minutes", 60 * SECOND),
    ("h hr hrs hour hours", 3_600 * SECOND),
    ("d day days", DAY),
    ("w wk wks week weeks", 7 * DAY),
    ("M month months", DAY / 100 * 3_044),
    ("y yr yrs year years", DAY / 100 * 36_525),
];

/// Why some text is not a time or a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeError {
    /// It is not a number with a known unit.
    Malformed,
    /// It is not a whole number of nanoseconds.
    TooPrecise,
    /// It is beyond any clock.
    TooLarge,
}

impl fmt::Display for TimeError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Malformed => "write a number with ns, us, ms, s, min or h, such as 250ms",
            Self::TooPrecise => "times are exact to a nanosecond, and this has more decimals",
            Self::TooLarge => "no clock counts that far",
        })
    }
}

impl core::error::Error for TimeError {}

/// Seconds with nine decimals. `{:+}` writes the sign of a positive time too.
impl fmt::Display for Nanos {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plus = if out.sign_plus() { "+" } else { "" };
        let (sign, size) = (if self.0 < 0 { "-" } else { plus }, self.0.unsigned_abs());
        write!(out, "{sign}{}.{:09}", size / u128::from(SECOND), size % u128::from(SECOND))
    }
}

/// Reads seconds, or what [`parse_duration`] does, after an optional sign.
///
/// ```
/// use ctf_core::Nanos;
///
/// assert_eq!("-1.5ms".parse(), Ok(Nanos(-1_500_000)));
/// assert_eq!("12.000000120".parse::<Nanos>().unwrap().to_string(), "12.000000120");
/// ```
impl FromStr for Nanos {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let has_unit = unsigned.contains(char::is_alphabetic);
        let size = if has_unit { sum_of_terms(unsigned) } else { scaled(unsigned, SECOND) }?;
        Ok(Self(if text.starts_with('-') { -size } else { size }))
    }
}

/// Reads a length of time, such as `250ms`, `1.5 s` or `1h 30min`. Only zero can do without a unit.
pub fn parse_duration(text: &str) -> Result<Duration, TimeError> {
    let Nanos(nanos) = text.parse()?;
    let has_unit = text.contains(char::is_alphabetic);
    if nanos < 0 || text.contains('+') || nanos > 0 && !has_unit {
        return Err(TimeError::Malformed);
    }
    let seconds = u64::try_from(nanos / i128::from(SECOND)).map_err(|_| TimeError::TooLarge)?;
    Ok(Duration::new(seconds, (nanos % i128::from(SECOND)) as u32))
}

fn sum_of_terms(mut text: &str) -> Result<i128, TimeError> {
    let mut sum = 0;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        text = rest.trim_start_matches(char::is_alphabetic);
        let name = &rest[..rest.len() - text.len()];
        let unit = UNITS.iter().find(|(names, _)| names.split(' ').any(|its| its == name));
        sum += scaled(number, unit.ok_or(TimeError::Malformed)?.1)?;
        if sum > FURTHEST_NS {
            return Err(TimeError::TooLarge);
        }
    }
    Ok(sum)
}

/// A decimal number of units, exactly. Spaces may set its digits apart in threes.
fn scaled(number: &str, unit: u64) -> Result<i128, TimeError> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.split_whitespace().skip(1).any(|group| group.len() != 3)
        || !number.contains(|letter: char| letter.is_ascii_digit())
    {
        return Err(TimeError::Malformed);
    }
    let value = |digits: &str, overflow| {
        digits.split_whitespace().flat_map(str::chars).try_fold((0, 1), |(value, scale), digit| {
            let digit = i128::from(digit.to_digit(10).ok_or(TimeError::Malformed)?);
            let value = Some(value * 10 + digit).filter(|&value| value <= FURTHEST_NS);
            Ok((value.ok_or(overflow)?, i128::saturating_mul(scale, 10)))
        })
    };
    let (whole, _) = value(whole, TimeError::TooLarge)?;
    let (fraction, scale) =
        value(fraction.trim_end().trim_end_matches('0'), TimeError::TooPrecise)?;
    let part = fraction.checked_mul(unit.into()).filter(|part| part % scale == 0);
    let whole = whole.checked_mul(unit.into()).filter(|&nanos| nanos <= FURTHEST_NS);
    Ok(whole.ok_or(TimeError::TooLarge)? + part.ok_or(TimeError::TooPrecise)? / scale)
}

/// Nanoseconds, displayed with four significant digits and a unit. `{:.6}` gives six digits.
///
/// ```
/// assert_eq!(ctf_core::RoundedDuration(12_345.6).to_string(), "12.35 us");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RoundedDuration(pub f64);

impl fmt::Display for RoundedDuration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = out.precision().unwrap_or(4);
        // A value that rounds up to a power of ten counts as having reached it.
        let slack = (0..digits).fold(0.5, |slack, _| slack / 10.0);
        let reaches = |power: f64| self.0.abs() >= power * (1.0 - slack);
        let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
        let Some((size, unit)) = units.into_iter().find(|&(size, _)| reaches(size)) else {
            return write!(out, "{:.0} ns", self.0);
        };
        let powers = core::iter::successors(Some(size), |power| Some(power * 10.0));
        let decimals = digits - powers.take(digits).filter(|&power| reaches(power)).count();
        write!(out, "{:.decimals$} {unit}", self.0 / size)
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use std::format;

    #[test]
    fn every_digit_of_a_time_counts() {
        for (text, nanos) in [
            ("1700000000.000000120", 1_700_000_000_000_000_120),
            ("-.5", -500_000_000),
            ("7.0000000000000000000000000000000000000000000", 7_000_000_000),
            ("+1.5ms", 1_500_000),
            ("2 µs", 2_000),
            ("2μs", 2_000),
            ("0.5min", 30_000_000_000),
            ("1 500 msec", 1_500_000_000),
            ("1m 0.25s3ns", 60_250_000_003),
            ("3 days", 259_200_000_000_000),
            ("1M", 2_630_016_000_000_000),
            ("1y", 31_557_600_000_000_000),
        ] {
            assert_eq!(text.parse(), Ok(Nanos(nanos)), "{text}");
            assert_eq!(format!("{}", Nanos(nanos)).parse(), Ok(Nanos(nanos)), "{text}");
        }
        assert_eq!(format!("{:+} {:+}", Nanos(5), Nanos(-5)), "+0.000000005 -0.000000005");
    }

    #[test]
    fn what_is_not_exact_is_refused() {
        let refusal = |text: &str| text.parse::<Nanos>().err();
        for text in ["", "+", ".", "ms", "1.2.3", "1e9", "--1", "3 ages", "1h 30", "1 30s", "1s-1s"]
        {
            assert_eq!(refusal(text), Some(TimeError::Malformed), "{text}");
        }
        for text in ["0.5ns", "1.0000000001", &format!("0.{:050}y", 1), &format!("0.{:9<50}", 9)] {
            assert_eq!(refusal(text), Some(TimeError::TooPrecise), "{text}");
        }
        for text in ["9".repeat(40), "9".repeat(30) + "y", "99999999999999999y".repeat(9)] {
            assert_eq!(refusal(&text), Some(TimeError::TooLarge), "{text}");
        }
    }

    #[test]
    fn a_duration_has_a_unit_and_no_sign() {
        assert_eq!(parse_duration("0"), Ok(Duration::ZERO));
        assert_eq!(parse_duration("1h 1.5s"), Ok(Duration::from_millis(3_601_500)));
        for text in ["5", "-1s", "+1s"] {
            assert_eq!(parse_duration(text), Err(TimeError::Malformed), "{text}");
        }
    }

    #[test]
    fn a_duration_keeps_its_digits_when_it_rounds_up() {
        for (nanos, text) in [
            (0.0, "0 ns"),
            (999.0, "999 ns"),
            (999.96, "1.000 us"),
            (9_999.6, "10.00 us"),
            (-102_400.0, "-102.4 us"),
            (999_960_000.0, "1.000 s"),
            (12_345e9, "12345 s"),
        ] {
            assert_eq!(format!("{}", RoundedDuration(nanos)), text);
        }
        assert_eq!(format!("{:.6}", RoundedDuration(999_960_000.0)), "999.960 ms");
    }
}
