//! Exact conversion from cycles to nanoseconds.

use crate::{Cycles, Nanos};
use core::num::NonZeroU64;

const GIGA: u64 = Nanos::PER_SECOND;

/// A clock's frequency and its offset from its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    frequency: NonZeroU64,
    /// The rest of the offset, in nanoseconds.
    origin: i128,
    /// Those of less than a second.
    offset_cycles: u64,
    /// Nanoseconds in a cycle, as a fraction whose numerator is below 2^62.
    period: (u64, NonZeroU64),
    /// Below this, the time and every step towards it fit 64 bits.
    short_cycles: u64,
    /// The highest word over the denominator of the period.
    #[cfg(target_pointer_width = "64")]
    reciprocal: u64,
}

/// A correction of times: `offset` at `pivot`, and `slope` more for each nanosecond from there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Retiming {
    /// A time before the correction.
    pub pivot: Nanos,
    /// What is added to it.
    pub offset: Nanos,
    /// Between -1 and 1.
    pub slope: f64,
}

impl Retiming {
    /// What becomes of `time`.
    pub fn apply(&self, time: Nanos) -> Nanos {
        Nanos(time.0 + self.offset.0 + ((time.0 - self.pivot.0) as f64 * self.slope) as i128)
    }
}

impl Clock {
    /// Counts nanoseconds from zero.
    pub const NANOSECONDS: Self = Self::new(NonZeroU64::new(GIGA).unwrap(), 0, 0);

    /// A clock whose zero is `offset_seconds` plus `offset_cycles` after its origin. Each offset
    /// must fit 64 bits, signed or unsigned.
    pub const fn new(frequency: NonZeroU64, offset_seconds: i128, offset_cycles: i128) -> Self {
        let hertz = frequency.get() as i128;
        let origin = (offset_seconds + offset_cycles.div_euclid(hertz)) * GIGA as i128;
        let offset_cycles = offset_cycles.rem_euclid(hertz) as u64;
        let (mut divisor, mut rest) = (frequency.get(), GIGA);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let period = (GIGA / divisor, NonZeroU64::new(frequency.get() / divisor).unwrap());
        Self::of_period(frequency, origin, offset_cycles, period)
    }

    const fn of_period(
        frequency: NonZeroU64,
        origin: i128,
        offset_cycles: u64,
        period: (u64, NonZeroU64),
    ) -> Self {
        let room = match origin {
            _ if origin != origin as i64 as i128 => 0,
            ..0 => i64::MAX as u64,
            _ => (i64::MAX - origin as i64) as u64,
        };
        let short_cycles = (room / period.0).saturating_sub(offset_cycles);
        Self {
            frequency,
            origin,
            offset_cycles,
            period,
            short_cycles,
            #[cfg(target_pointer_width = "64")]
            reciprocal: u64::MAX / period.1.get(),
        }
    }

    /// The clock whose times are these, corrected, to a nanosecond. Its frequency is the nearest.
    #[must_use]
    pub fn retimed(&self, retiming: Retiming) -> Self {
        let (mut frequency, mut period) = (self.frequency, self.period);
        if retiming.slope != 0.0 {
            let nanos = period.0 as f64 / period.1.get() as f64 * (1.0 + retiming.slope);
            let scale = 1_u64 << ((nanos as u64 + 1).leading_zeros().max(3) - 3);
            period.0 = ((nanos * scale as f64) as u64).max(1);
            period.1 = NonZeroU64::new(scale).unwrap_or(NonZeroU64::MIN);
            frequency = NonZeroU64::new((GIGA as f64 / nanos + 0.5) as u64).unwrap_or(frequency);
        }
        // The period is rounded, so it is pinned where the events are.
        let pin = self.cycles_near(retiming.pivot);
        let elapsed = Self::of_period(frequency, 0, self.offset_cycles, period).nanos(pin);
        let origin = retiming.apply(self.nanos(pin)).0 - elapsed.0;
        Self::of_period(frequency, origin, self.offset_cycles, period)
    }

    /// About its value at `time`.
    pub fn cycles_near(&self, time: Nanos) -> Cycles {
        let elapsed = (time.0 - self.nanos(Cycles(0)).0) as f64;
        Cycles((elapsed * self.period.1.get() as f64 / self.period.0 as f64) as u64)
    }

    /// Whether [`Clock::frequency`] is exact. It is rounded once a drift has been mended.
    pub fn has_whole_frequency(&self) -> bool {
        let (nanos, cycles) = self.period;
        u128::from(nanos) * u128::from(self.frequency.get())
            == u128::from(cycles.get()) * u128::from(GIGA)
    }

    /// Cycles in a second.
    pub const fn frequency(&self) -> u64 {
        self.frequency.get()
    }

    /// The time at `cycles`, rounded down.
    #[inline(always)]
    pub fn nanos(&self, cycles: Cycles) -> Nanos {
        if cycles.0 < self.short_cycles {
            let scaled = (cycles.0 + self.offset_cycles) * self.period.0;
            let elapsed = if self.period.1.get() > 1 { self.divided(scaled) } else { scaled };
            return Nanos((self.origin as i64 + elapsed as i64).into());
        }
        self.nanos_by_division(cycles)
    }

    /// `scaled` over the denominator of the period. Below 2^63, the product is at most one too low.
    #[cfg(target_pointer_width = "64")]
    #[inline(always)]
    fn divided(&self, scaled: u64) -> u64 {
        let near = ((u128::from(scaled) * u128::from(self.reciprocal)) >> 64) as u64;
        near + u64::from(scaled - near * self.period.1.get() >= self.period.1.get())
    }

    /// A wide product costs more here than a division.
    #[cfg(not(target_pointer_width = "64"))]
    #[inline(always)]
    fn divided(&self, scaled: u64) -> u64 {
        scaled / self.period.1
    }

    #[cold]
    fn nanos_by_division(&self, cycles: Cycles) -> Nanos {
        let total = u128::from(cycles.0) + u128::from(self.offset_cycles);
        let (nanos, cycles) = self.period;
        let elapsed = match u64::try_from(total) {
            // Two 64-bit divisions cost far less than one of 128 bits.
            Ok(total) if cycles.get().checked_mul(nanos).is_some() => {
                u128::from(total / cycles) * u128::from(nanos)
                    + u128::from(total % cycles * nanos / cycles)
            }
            _ => total * u128::from(nanos) / u128::from(cycles.get()),
        };
        Nanos(self.origin + elapsed as i128)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nanos(hertz: u64, seconds: i128, offset: i128, cycles: u64) -> i128 {
        Clock::new(NonZeroU64::new(hertz).unwrap(), seconds, offset).nanos(Cycles(cycles)).0
    }

    #[test]
    fn the_short_way_is_exact_at_each_multiple() {
        for hertz in [3, 7, 32_768, 48_000_000, 999_999_937, 2_400_000_001, u64::MAX / 3, u64::MAX]
        {
            let clock = Clock::new(NonZeroU64::new(hertz).unwrap(), 0, 0);
            let (last, divisor) = (clock.short_cycles - 1, clock.period.1.get());
            let multiples = (0..64).map(|shift| (last >> shift) / divisor * divisor);
            for cycles in multiples.flat_map(|at| [at.saturating_sub(1), at, at + 1]).chain([last])
            {
                let exact = i128::from(cycles) * 1_000_000_000 / i128::from(hertz);
                assert_eq!(clock.nanos(Cycles(cycles)).0, exact, "{cycles} at {hertz} Hz");
            }
        }
    }

    #[test]
    fn rounds_down_once() {
        assert_eq!(nanos(3, 0, 0, 1), 333_333_333);
        assert_eq!(nanos(3, 0, 2, 1), 1_000_000_000);
        assert_eq!(nanos(3, 0, -1, 0), -333_333_334);
    }

    #[test]
    fn the_short_way_agrees_with_division_up_to_its_limit() {
        for hertz in [1, 3, 32_768, 48_000_000, GIGA, 2_400_000_000, u64::MAX] {
            for seconds in [i64::MIN, -9_223_372_036, -1, 0, 1_700_000_000, 9_223_372_036, i64::MAX]
            {
                let clock = Clock::new(NonZeroU64::new(hertz).unwrap(), seconds.into(), 7);
                let limit = clock.short_cycles;
                for cycles in [0, 1, limit / 3, limit.saturating_sub(1), limit].map(Cycles) {
                    assert_eq!(clock.nanos(cycles), clock.nanos_by_division(cycles));
                }
            }
        }
    }

    #[test]
    fn a_retimed_clock_follows_its_correction() {
        for (hertz, first) in [(1, 5), (32_768, 0), (48_000_000, 1 << 40), (GIGA, 1 << 60)] {
            for slope in [0.0, 50e-6, -0.1] {
                let clock = Clock::new(NonZeroU64::new(hertz).unwrap(), -3, 7);
                let pivot = clock.nanos(Cycles(first));
                let retiming = Retiming { pivot, offset: Nanos(1 << 60 | 1), slope };
                for cycles in [0, 1, hertz * 86_400].map(|later| Cycles(first + later)) {
                    let error = clock.retimed(retiming).nanos(cycles).0
                        - retiming.apply(clock.nanos(cycles)).0;
                    assert!(
                        error.abs() <= if slope == 0.0 { 0 } else { 2 },
                        "{hertz} {slope} {error}"
                    );
                }
            }
        }
    }

    #[test]
    fn is_exact_beyond_a_double() {
        assert_eq!(nanos(25_000_000, 1_700_000_000, 0, 3), 1_700_000_000_000_000_120);
        assert_eq!(nanos(1, 0, 0, u64::MAX), i128::from(u64::MAX) * 1_000_000_000);
        assert_eq!(nanos(u64::MAX, 0, 5, u64::MAX), 1_000_000_000);
    }
}
