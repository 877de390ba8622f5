//! Comparing a stream's clock with the times at which its bytes reached the host.

use super::{Arrival, GapBefore, ObservedEvent};
use crate::timestamp_format::TimestampFormat;
use std::time::Duration;

/// The most that buffers and scheduling are taken to delay bytes, in seconds.
pub(super) const DELAY: f64 = 0.5;
/// The usual delay, in seconds.
pub(super) const USUAL_DELAY: f64 = 0.15;
/// Bytes that were held up are all read in this time.
const DRAINING: Duration = Duration::from_secs(2);
/// By how much the rates of two clocks can differ, if one is an RC oscillator.
const DRIFT: f64 = 0.02;
/// The same drift between two crystals.
const CRYSTAL_DRIFT: f64 = 0.0002;

/// What the host's clock says of a step. Its times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HostEvidence {
    pub elapsed: f64,
    /// The wraps that the step lacks.
    pub wraps: u64,
    /// What the host has counted beyond the step and those wraps.
    pub excess: f64,
    /// The step, with those wraps, is too long to be a delay, and is what the host saw.
    pub confirms: bool,
    /// The step is longer than the host has waited, on a link that runs in real time.
    pub is_too_soon: bool,
    /// The link was silent for a time that fits no number of wraps.
    pub is_too_late: bool,
    /// There may be more wraps or fewer.
    pub is_doubtful: bool,
    /// Whether the host was listening all along, to a board that runs in real time.
    pub is_reliable: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct HostClock {
    /// The stream's first true time, and when it came.
    first: (u64, Duration),
    last: Arrival,
    /// By how many seconds the last bytes were held up, so that the next may come that much sooner.
    backlog: f64,
    /// When the backlog is taken to be drained, or to have been a halt of the board.
    backlog_end: Duration,
}

impl HostClock {
    pub fn new(time: u64, arrival: Arrival) -> Self {
        Self {
            first: (time, arrival.time),
            last: arrival,
            backlog: 0.0,
            backlog_end: Duration::ZERO,
        }
    }

    fn seconds_to(&self, arrival: Arrival) -> f64 {
        arrival.time.saturating_sub(self.last.time).as_secs_f64()
    }

    /// Whether bytes that come now follow the last with nothing to explain.
    #[inline]
    pub fn is_prompt(&self, arrival: Arrival) -> bool {
        arrival.time == self.last.time || self.seconds_to(arrival) <= DELAY
    }

    /// Notes that the stream's clock has gone `cycles` further by `arrival`.
    #[inline]
    pub fn advance(&mut self, format: TimestampFormat, cycles: u64, arrival: Arrival) {
        if self.backlog > 0.0 || !self.is_prompt(arrival) {
            let delay = self.seconds_to(arrival) - format.seconds(cycles);
            let was_drained = arrival.silences != self.last.silences;
            self.backlog = match delay {
                ..DELAY if was_drained || arrival.time > self.backlog_end => 0.0,
                ..DELAY => (self.backlog + delay.min(0.0)).max(0.0),
                _ => {
                    self.backlog_end = arrival.time + DRAINING;
                    self.backlog + delay
                }
            };
        }
        self.last = arrival;
    }

    /// Weighs the `step` from the true time `now` to the first of `ahead`. `is_usual` says that the
    /// stream often takes such a step.
    pub fn weigh(
        &self,
        format: TimestampFormat,
        (now, step): (u64, u64),
        is_usual: bool,
        ahead: &[ObservedEvent],
    ) -> Option<HostEvidence> {
        let (next, arrival) = (&ahead[0], ahead[0].arrival?);
        let (elapsed, period) = (self.seconds_to(arrival), format.period_seconds());
        let age = self.last.time.saturating_sub(self.first.1).as_secs_f64();
        // An emulator, or a replay into a port, can run ahead of the host.
        let is_real_time = format.seconds(now.saturating_sub(self.first.0)) <= 1.1 * age + DELAY;
        let was_listening = arrival.stalls == self.last.stalls;
        let was_silent = was_listening && arrival.silences != self.last.silences;
        // What did not fit the buffers while the host was behind is lost, and its time with it.
        let owed = if next.gap_before == GapBefore::Damage { self.backlog } else { 0.0 };
        let lag = self.least_lag(format, step, ahead) + owed;
        let leeway = (DELAY + DRIFT * elapsed).min(period / 2.0);
        let most =
            if elapsed + owed > DELAY { ((lag + leeway) / period).max(0.0) as u64 } else { 0 };
        let rest = lag - most as f64 * period;
        // A stall or a debugger's halt leaves a usual step. A silence only does so by chance.
        let fits = match is_usual {
            true => rest.abs() <= USUAL_DELAY + CRYSTAL_DRIFT * elapsed,
            false => rest.abs() <= leeway + 0.05 * elapsed,
        };
        let wraps = if was_listening && (fits || was_silent && !is_usual) { most } else { 0 };
        let is_countable = period > USUAL_DELAY.max(2.0 * CRYSTAL_DRIFT * elapsed);
        let seconds = format.seconds(step);
        let goes_on =
            is_usual && step <= format.period_over(8) && next.gap_before == GapBefore::Nothing;
        let is_sure = if was_listening { fits && is_countable } else { goes_on };
        Some(HostEvidence {
            elapsed,
            wraps,
            excess: lag - wraps as f64 * period,
            confirms: was_listening && fits && (wraps > 0 || seconds > 2.0 * DELAY),
            is_too_soon: is_real_time && seconds > 1.1 * elapsed + self.backlog + DELAY,
            is_too_late: was_silent && !fits && rest > DELAY,
            is_doubtful: most > 0 && !is_sure,
            is_reliable: is_real_time && was_listening,
        })
    }

    /// The host's time beyond the stream's. Bytes that were only held up soon catch up again.
    fn least_lag(&self, format: TimestampFormat, step: u64, ahead: &[ObservedEvent]) -> f64 {
        let (mut counted, mut stamp, mut least) = (step, ahead[0].stamp, f64::MAX);
        for event in ahead {
            let step = format.step(stamp, event.stamp);
            if step <= format.period_over(4) {
                (counted, stamp) = (counted.saturating_add(step), event.stamp);
            }
            let Some(arrival) = event.arrival else { break };
            let sent = format.seconds(counted.saturating_add(event.lasts));
            least = least.min(self.seconds_to(arrival) - sent);
        }
        least
    }
}
