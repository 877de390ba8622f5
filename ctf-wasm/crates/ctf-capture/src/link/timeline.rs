//! Holding a stream's clock against the host's, to tell a wrap from a restart.

use ctf_core::Cycles;
use std::time::Duration;

/// The most that buffers and scheduling are taken to delay bytes, in seconds.
const DELAY: f64 = 0.5;
/// A step this many times the longest so far is no part of the stream's pace.
const OUTLIER: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passage {
    Forwards,
    /// The clock is too narrow to say, and nothing speaks against it.
    Unknown,
    /// A silence was long enough for this many more wraps than the timestamps show.
    HiddenWraps(u64),
    Restart,
}

impl Passage {
    pub fn hidden_wraps(self) -> u64 {
        if let Self::HiddenWraps(count) = self { count } else { 0 }
    }
}

/// A reading of a stream's clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub cycles: Cycles,
    /// The width of the timestamp that it came from.
    pub bits: u32,
    pub arrived: Option<Duration>,
    /// How much further the clock had counted by the end of the bytes that arrived then.
    pub ahead: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timeline {
    first: Option<Moment>,
    last: Option<Moment>,
    longest_step: u64,
}

impl Timeline {
    /// How time passed up to `next`. `follows_gap` says that stray bytes, such as a banner, led to it.
    pub fn passage(&self, next: Moment, hertz: u64, follows_gap: bool) -> Passage {
        let (Some(first), Some(last), 1..) = (self.first, self.last, next.bits) else {
            return Passage::Unknown;
        };
        let seconds = |cycles: u64| cycles as f64 / hertz as f64;
        if next.bits >= 64 {
            // Events of several processors can be a little out of order.
            let back = last.cycles.0.saturating_sub(next.cycles.0);
            let is_far = back > next.cycles.0
                || seconds(back) > DELAY
                || (follows_gap && back > self.longest_step);
            return if is_far { Passage::Restart } else { Passage::Forwards };
        }
        let (period, step) = (1_u64 << next.bits, next.cycles.0.wrapping_sub(last.cycles.0));
        let (before, now) = (last.cycles.0 % period, next.cycles.0 % period);
        let is_far_back = now < before / 2 || (now < before && seconds(before - now) > DELAY);
        let is_outlier = step / OUTLIER > self.longest_step;
        let between = |from: Moment, to: Moment| {
            Some(to.arrived?.saturating_sub(from.arrived?).as_secs_f64())
        };
        let Some((silence, age)) = between(last, next).zip(between(first, last)) else {
            return if is_far_back && follows_gap && is_outlier {
                Passage::Restart
            } else {
                Passage::Unknown
            };
        };
        // An emulator, or a replay into a port, can run ahead of the host.
        let is_real_time = seconds(last.cycles.0.wrapping_sub(first.cycles.0)) <= 1.1 * age + DELAY;
        let is_too_soon = seconds(step) > 1.1 * silence + DELAY;
        let could_have_booted = follows_gap || seconds(now) <= silence + DELAY;
        let unexplained = (silence - seconds(step) - seconds(next.ahead)) / seconds(period);
        let fits_no_wrap =
            (unexplained - unexplained.round()).abs() * seconds(period) > DELAY / 2.0;
        if is_far_back
            && could_have_booted
            && is_too_soon
            && (is_real_time || (is_outlier && follows_gap))
        {
            return Passage::Restart;
        }
        // After a banner, it is the wrap that must be borne out.
        if is_far_back && follows_gap && is_outlier && fits_no_wrap {
            return Passage::Restart;
        }
        match unexplained + (DELAY / seconds(period)).min(0.5) {
            wraps if wraps >= 1.0 && silence > DELAY => Passage::HiddenWraps(wraps as u64),
            _ => Passage::Unknown,
        }
    }

    pub fn advance(&mut self, next: Moment) {
        let step = self.last.and_then(|last| next.cycles.0.checked_sub(last.cycles.0));
        self.longest_step = self.longest_step.max(step.unwrap_or(0));
        (self.first, self.last) = (self.first.or(Some(next)), Some(next));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a second of events on a 12-bit clock of 1 kHz, which end at `last`.
    fn passage(last: u64, cycles: u64, silence_ms: Option<u64>, follows_gap: bool) -> Passage {
        let moment = |cycles, ms: Option<u64>| Moment {
            cycles: Cycles(cycles),
            bits: 12,
            arrived: ms.map(Duration::from_millis),
            ahead: 0,
        };
        let mut timeline = Timeline::default();
        (0..=10).for_each(|tick| {
            timeline.advance(moment(last - 1000 + 100 * tick, silence_ms.map(|_| 100 * tick)))
        });
        timeline.passage(moment(cycles, silence_ms.map(|ms| 1000 + ms)), 1000, follows_gap)
    }

    #[test]
    fn the_same_timestamps_are_a_wrap_or_a_restart_by_when_they_come() {
        assert_eq!(passage(2000, 4096 + 50, Some(2150), false), Passage::Unknown);
        assert_eq!(passage(2000, 4096 + 50, Some(200), false), Passage::Restart);
    }

    #[test]
    fn a_long_silence_hides_wraps() {
        assert_eq!(passage(2000, 2100, Some(100 + 2 * 4096), false), Passage::HiddenWraps(2));
        assert_eq!(passage(2000, 2100, Some(1500), false), Passage::Unknown);
    }

    #[test]
    fn without_arrival_times_it_takes_a_banner() {
        assert_eq!(passage(2000, 4096 + 50, None, false), Passage::Unknown);
        assert_eq!(passage(2000, 4096 + 50, None, true), Passage::Restart);
        assert_eq!(passage(4090, 4096 + 50, None, true), Passage::Unknown);
    }
}
