//! Exact conversion from cycles to nanoseconds.

use crate::{Cycles, Nanos};
use core::num::NonZeroU64;

const GIGA: u64 = Nanos::PER_SECOND;

/// A clock's frequency and its offset from its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    frequency: NonZeroU64,
    /// The whole seconds of the offset, in nanoseconds.
    origin: i128,
    /// Below `frequency`.
    offset_cycles: u64,
    /// Nanoseconds in a cycle, as a fraction in its lowest terms.
    period: (u64, NonZeroU64),
    /// Below this, the time and every step towards it fit 64 bits.
    short_cycles: u64,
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
        let room = match origin {
            _ if origin != origin as i64 as i128 => 0,
            ..0 => i64::MAX as u64,
            _ => (i64::MAX - origin as i64) as u64,
        };
        let short_cycles = (room / period.0).saturating_sub(offset_cycles);
        Self { frequency, origin, offset_cycles, period, short_cycles }
    }

    /// Cycles in a second.
    pub const fn frequency(&self) -> u64 {
        self.frequency.get()
    }

    /// The time at `cycles`, rounded down.
    #[inline]
    pub fn nanos(&self, cycles: Cycles) -> Nanos {
        if cycles.0 < self.short_cycles {
            let (scaled, divisor) =
                ((cycles.0 + self.offset_cycles) * self.period.0, self.period.1);
            let elapsed = if divisor.get() > 1 { scaled / divisor } else { scaled };
            return Nanos((self.origin as i64 + elapsed as i64).into());
        }
        self.nanos_by_division(cycles)
    }

    fn nanos_by_division(&self, cycles: Cycles) -> Nanos {
        let total = u128::from(cycles.0) + u128::from(self.offset_cycles);
        let hertz = self.frequency;
        let elapsed = match u64::try_from(total) {
            // Two 64-bit divisions cost far less than one of 128 bits.
            Ok(total) if hertz.get() <= u64::MAX / GIGA => {
                u128::from(total / hertz) * u128::from(GIGA)
                    + u128::from(total % hertz * GIGA / hertz)
            }
            _ => total * u128::from(GIGA) / u128::from(hertz.get()),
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
    fn is_exact_beyond_a_double() {
        assert_eq!(nanos(25_000_000, 1_700_000_000, 0, 3), 1_700_000_000_000_000_120);
        assert_eq!(nanos(1, 0, 0, u64::MAX), i128::from(u64::MAX) * 1_000_000_000);
        assert_eq!(nanos(u64::MAX, 0, 5, u64::MAX), 1_000_000_000);
    }
}
