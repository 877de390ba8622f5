//! The time and the delta that start a line.

use super::TextOptions;
use crate::digits::{Snippet, nine_digits};
use crate::number::padded;
use ctf_read::{Cycles, Event, Nanos};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use std::io::Write;
use std::ops::Range;

const SECOND: i128 = Nanos::PER_SECOND as i128;

/// How to write a time.
#[derive(Clone, Debug)]
pub enum TimeStyle {
    /// The time of day. A time before 1970 or after 9999 is written in seconds.
    Wall {
        /// The time zone.
        zone: TimeZone,
        /// Whether to include the date.
        date: bool,
    },
    /// Seconds from the clock's origin.
    Seconds,
    /// The value of the clock.
    Cycles,
}

pub(super) struct TimeWriter {
    options: TextOptions,
    /// The time of the line before, in the unit that is shown.
    last: Option<i128>,
    /// The second that `prefix` is the text of. Most events share theirs with the one before.
    second: Range<i128>,
    prefix: Snippet,
    /// What stands before the time, after it, before the delta and after that.
    frame: [String; 4],
    /// Whether a line starts as in `[time] (+delta) `.
    is_usual: bool,
}

impl TimeWriter {
    pub fn new(options: TextOptions) -> Self {
        let (colours, has_names) = (options.colours, options.names.header);
        let frame = match has_names {
            true => [
                colours.label("timestamp") + colours.time,
                colours.reset.into(),
                format!(", {}", colours.label("delta")),
                String::new(),
            ],
            false => [
                format!("[{}", colours.time),
                format!("{}] ", colours.reset),
                "(".into(),
                ") ".into(),
            ],
        };
        let is_usual = options.delta && !has_names && colours.time.is_empty();
        Self { options, last: None, second: 0..0, prefix: Snippet::default(), frame, is_usual }
    }

    pub fn follow(&mut self, last: Option<(Nanos, Cycles)>) {
        let in_cycles = matches!(self.options.time, TimeStyle::Cycles);
        self.last = last.map(|(time, cycles)| if in_cycles { cycles.0.into() } else { time.0 });
    }

    #[inline(always)]
    pub fn write(&mut self, event: &Event<'_>, out: &mut Vec<u8>) {
        let (Some(time), Some(cycles)) = (event.time(), event.cycles()) else { return };
        // Most events are later than the one before, and in the same second.
        let (start, last) = (self.second.start, self.last.unwrap_or(i128::MAX));
        if !(self.is_usual && start <= last && last <= time.0 && time.0 < self.second.end) {
            return self.write_any(time, cycles, out);
        }
        let mut rest = *b"_________] (+0._________) ";
        rest[..9].copy_from_slice(&nine_digits((time.0 - start) as u64));
        rest[15..24].copy_from_slice(&nine_digits((time.0 - last) as u64));
        out.push(b'[');
        self.prefix.write(out);
        out.extend_from_slice(&rest);
        self.last = Some(time.0);
    }

    #[inline(never)]
    fn write_any(&mut self, time: Nanos, cycles: Cycles, out: &mut Vec<u8>) {
        let in_cycles = matches!(self.options.time, TimeStyle::Cycles);
        out.extend_from_slice(self.frame[0].as_bytes());
        if in_cycles {
            padded(cycles.0, 20, out)
        } else {
            self.write_time(time, out)
        }
        out.extend_from_slice(self.frame[1].as_bytes());
        if self.options.delta {
            let now = if in_cycles { cycles.0.into() } else { time.0 };
            let delta = self.last.replace(now).map(|last| now - last);
            out.extend_from_slice(self.frame[2].as_bytes());
            out.push(if delta.is_some_and(i128::is_negative) { b'-' } else { b'+' });
            match (delta, in_cycles) {
                (None, true) => out.extend_from_slice(b"????????????"),
                (None, false) => out.extend_from_slice(b"?.?????????"),
                (Some(delta), true) => padded(delta.unsigned_abs() as u64, 12, out),
                (Some(delta), false) => _ = write!(out, "{}", Nanos(delta.abs())),
            }
            out.extend_from_slice(self.frame[3].as_bytes());
        }
    }

    fn write_time(&mut self, time: Nanos, out: &mut Vec<u8>) {
        if time.0 < 0 {
            return drop(write!(out, "{time}"));
        }
        if !self.second.contains(&time.0) {
            let second = time.0 / SECOND;
            self.second = second * SECOND..(second + 1) * SECOND;
            let instant =
                i64::try_from(second).ok().and_then(|second| Timestamp::from_second(second).ok());
            let text = match (&self.options.time, instant) {
                (TimeStyle::Wall { zone, date }, Some(instant)) => zone
                    .to_datetime(instant)
                    .strftime(if *date { "%Y-%m-%d %H:%M:%S." } else { "%H:%M:%S." })
                    .to_string(),
                _ => format!("{second}."),
            };
            self.prefix = Snippet::new(text.as_bytes());
        }
        self.prefix.write(out);
        out.extend_from_slice(&nine_digits((time.0 - self.second.start) as u64));
    }
}
