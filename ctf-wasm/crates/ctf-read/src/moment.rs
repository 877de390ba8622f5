//! Times as people write them, where no calendar is involved.

use crate::Nanos;
use std::str::FromStr;

/// Each unit, and how many decimals of it are whole nanoseconds.
const UNITS: [(&str, u32, i128); 9] = [
    ("", 9, 1),
    ("s", 9, 1),
    ("ms", 6, 1),
    ("us", 3, 1),
    ("µs", 3, 1),
    ("ns", 0, 1),
    ("m", 9, 60),
    ("min", 9, 60),
    ("h", 9, 3600),
];

/// A number of seconds or of another unit, as in `1700000000.000000120` or `+1.5ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// From the clock's origin.
    Absolute(Nanos),
    /// From the first event. It is written with `+`.
    AfterStart(Nanos),
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_unit = |character: char| !(character.is_ascii_digit() || character == '.');
        let (number, unit) = digits.split_at(digits.find(is_unit).unwrap_or(digits.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let unit = UNITS.iter().find(|(name, ..)| *name == unit.trim_start().replace('μ', "µ"));
        let is_number = !(fraction.contains('.') || whole.is_empty() && fraction.is_empty());
        let Some(&(_, decimals, factor)) = unit.filter(|_| is_number) else {
            return Err("a time is seconds, or a number with ns, us, ms, s, min or h; with + before it, from the first event".into());
        };
        let fraction = fraction.trim_end_matches('0');
        if fraction.len() > decimals as usize {
            return Err("times are exact to a nanosecond, and this has more decimals".into());
        }
        let digits = format!("0{whole}{fraction:0<width$}", width = decimals as usize);
        let nanos = digits.parse::<i128>().ok().filter(|nanos| *nanos < 1 << 100);
        let nanos = nanos.ok_or("no clock counts that far")? * factor;
        Ok(match text.as_bytes()[0] {
            b'+' => Self::AfterStart(Nanos(nanos)),
            b'-' => Self::Absolute(Nanos(-nanos)),
            _ => Self::Absolute(Nanos(nanos)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_digit_counts() {
        for (text, moment) in [
            ("1700000000.000000120", Moment::Absolute(Nanos(1_700_000_000_000_000_120))),
            ("-.5", Moment::Absolute(Nanos(-500_000_000))),
            ("7.0000000000", Moment::Absolute(Nanos(7_000_000_000))),
            ("+1.5ms", Moment::AfterStart(Nanos(1_500_000))),
            ("+2 µs", Moment::AfterStart(Nanos(2_000))),
            ("+0.5min", Moment::AfterStart(Nanos(30_000_000_000))),
        ] {
            assert_eq!(text.parse(), Ok(moment), "{text}");
        }
    }

    #[test]
    fn what_is_not_exact_is_refused() {
        for text in
            ["", "+", ".", "ms", "1.2.3", "1e9", "0.5ns", "1.0000000001", "3 days", &"9".repeat(40)]
        {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }
}
