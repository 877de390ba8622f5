//! Finding the period of something that repeats, from its times alone.

use ctf_model::analyzer::Time;

/// What repeats faster is more likely a loop or a burst than a timer.
const SHORTEST_PERIOD: Time = 100_000;
/// An interval is regular within this part of the period.
const TOLERANCE: Time = 10;
/// The period is kept while so many of the last sixteen intervals are regular.
const ESTABLISHED: u32 = 12;

#[derive(Clone, Default)]
pub(super) struct Rhythm {
    last: Option<Time>,
    pub period: Time,
    /// A bit for each of the last intervals, set if it was regular.
    recent: u16,
    pub intervals: u64,
    pub regular: u64,
    /// The sum of the regular ones.
    pub regular_time: Time,
}

/// An interval of something that was keeping its period.
#[derive(Clone, Copy)]
pub(super) struct Beat {
    pub due: Time,
    pub time: Time,
    pub period: Time,
}

impl Beat {
    /// Negative if it is early.
    pub fn lateness(&self) -> Time {
        self.time - self.due
    }

    pub fn is_regular(&self) -> bool {
        self.lateness().abs() <= self.period / TOLERANCE
    }
}

impl Rhythm {
    /// Takes the next time, if the trace shows all since `since`. Unless it `is_sure`, it may only
    /// be a part of the last occurrence.
    #[inline]
    pub fn beat(&mut self, time: Time, since: Time, is_sure: bool) -> Option<Beat> {
        let last = self.last.filter(|&last| last >= since);
        if !is_sure && (!self.is_established() || last.is_none()) {
            self.last = None;
            return None;
        }
        let beat = last.map(|last| Beat { due: last + self.period, time, period: self.period });
        if !is_sure && beat.is_some_and(|beat| beat.lateness() < -beat.period / 5) {
            return None;
        }
        self.last = Some(time);
        let beat = beat?;
        let (was_established, is_regular) =
            (self.is_established(), beat.period >= SHORTEST_PERIOD && beat.is_regular());
        (self.recent, self.intervals) =
            (self.recent << 1 | u16::from(is_regular), self.intervals + 1);
        if is_regular {
            (self.regular, self.regular_time) =
                (self.regular + 1, self.regular_time + beat.period + beat.lateness());
            self.period += beat.lateness() / 16;
        } else if (self.recent as u8) & (self.recent as u8).wrapping_sub(1) == 0 {
            // At most one of the last eight has fitted.
            (self.period, self.recent) = ((beat.period + beat.lateness()).max(0), 0);
        }
        was_established.then_some(beat)
    }

    #[inline]
    fn is_established(&self) -> bool {
        self.recent != 0 && self.recent.count_ones() >= ESTABLISHED
    }

    /// Whether it has kept a period for most of the trace.
    pub fn is_periodic(&self) -> bool {
        self.regular >= 20 && self.regular * 5 >= self.intervals * 4
    }
}
