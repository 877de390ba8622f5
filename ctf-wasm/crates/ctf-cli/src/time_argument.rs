//! The times that `--begin` and `--end` take.

use anyhow::{Context, Result, anyhow, bail};
use ctf_read::{Moment, Nanos};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use std::str::FromStr;

const FORMS: &str = "a time is seconds (1700000000.000000120), an offset from the first event (+1.5ms), \
                     a time of day (22:13:20.5), or a date with or without one (2023-11-14 22:13:20.5)";

#[derive(Clone, Copy, Debug)]
pub enum TimeArgument {
    Moment(Moment),
    Date(DateTime),
    TimeOfDay(Time),
}

impl FromStr for TimeArgument {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        // It may have been copied from a line of text.
        let text = text.trim();
        let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
        let is_date = text.get(4..5) == Some("-");
        if !(is_date || text.contains(':')) {
            let is_number = text
                .trim_start_matches(['+', '-', '.'])
                .starts_with(|first: char| first.is_ascii_digit());
            return text
                .parse()
                .map(Self::Moment)
                .map_err(|cause| if is_number { anyhow!("{cause}") } else { anyhow!(FORMS) });
        }
        if let Ok(instant) = text.parse::<Timestamp>() {
            return Ok(Self::Moment(Moment::Absolute(Nanos(instant.as_nanosecond()))));
        }
        let parsed = match text.find(':') {
            _ if is_date => text.parse().map(Self::Date),
            _ if text.contains(['+', '-']) => bail!(FORMS),
            Some(1) => format!("0{text}").parse().map(Self::TimeOfDay),
            _ => text.parse().map(Self::TimeOfDay),
        };
        parsed.map_err(|_| anyhow!(FORMS))
    }
}

/// What a time is read against. The events' times are `None` if no event has a time.
pub struct TimeContext<'a> {
    pub zone: &'a dyn Fn() -> TimeZone,
    pub first_event: &'a dyn Fn() -> Option<Nanos>,
    pub last_event: &'a dyn Fn() -> Option<Nanos>,
}

impl TimeArgument {
    /// A time of day is its first occurrence in the trace, not before `after`; or else the nearest.
    pub fn resolve(self, context: &TimeContext<'_>, after: Option<Nanos>) -> Result<Nanos> {
        let start = || (context.first_event)().unwrap_or_default();
        let in_zone = |civil: DateTime| {
            (context.zone)().to_timestamp(civil).ok().map(|instant| Nanos(instant.as_nanosecond()))
        };
        let resolved = match self {
            Self::Moment(Moment::Absolute(time)) => Some(time),
            Self::Moment(Moment::AfterStart(offset)) => Some(Nanos(start().0 + offset.0)),
            Self::Date(civil) => in_zone(civil),
            Self::TimeOfDay(time) => {
                let anchor = after.map_or(start(), |after| after.max(start()));
                let on = |date: Date| in_zone(date.to_datetime(time));
                nearest_occurrence(anchor, on, context)
            }
        };
        resolved.context("the trace's times are outside the calendar; give this one in seconds")
    }
}

fn nearest_occurrence(
    anchor: Nanos,
    on: impl Fn(Date) -> Option<Nanos>,
    context: &TimeContext<'_>,
) -> Option<Nanos> {
    let today = (context.zone)().to_datetime(Timestamp::from_nanosecond(anchor.0).ok()?).date();
    let day = if on(today)? >= anchor { today } else { today.tomorrow().ok()? };
    let (before, next) = (on(day.yesterday().ok()?)?, on(day)?);
    let is_next_nearer = |end: Nanos| next.0 - end.0 <= anchor.0 - before.0;
    // The last event can take a scan to find, so it is only asked for where it decides.
    let is_next = is_next_nearer(anchor) || (context.last_event)().is_some_and(is_next_nearer);
    Some(if is_next { next } else { before })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i128 = 3_600_000_000_000;

    /// In hours, for a trace from and to these hours, in a zone one hour east.
    fn resolved(text: &str, [first, last]: [i128; 2]) -> f64 {
        let context = TimeContext {
            zone: &|| TimeZone::fixed(jiff::tz::offset(1)),
            first_event: &|| Some(Nanos(first * HOUR)),
            last_event: &|| Some(Nanos(last * HOUR)),
        };
        text.parse::<TimeArgument>().unwrap().resolve(&context, None).unwrap().0 as f64
            / HOUR as f64
    }

    #[test]
    fn every_form_is_read() {
        for text in
            ["[1970-01-02 03:30:00.000000000]", "1970-01-02T02:30Z", "3:30", "+0.5h", "95400"]
        {
            assert_eq!(resolved(text, [26, 27]), 26.5, "{text}");
        }
        assert_eq!(resolved("1970-01-02", [26, 27]), 23.0);
        for text in ["yesterday", "25:00", "1970-13-01", "12:00+02:00"] {
            assert!(text.parse::<TimeArgument>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_of_day_is_on_the_day_that_fits_the_trace() {
        assert_eq!(resolved("00:30", [22, 25]), 23.5, "after midnight");
        assert_eq!(resolved("22:00", [22, 25]), 21.0, "just before the start");
        assert_eq!(resolved("22:00", [22, 50]), 45.0, "in a trace of more than a day");
    }
}
