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
    /// Nanoseconds in a cycle, where that is a whole number.
    period: u64,
    /// Below this, the cycles and their offset times the period fit 64 bits.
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
        let (offset_cycles, period) =
            (offset_cycles.rem_euclid(hertz) as u64, GIGA / frequency.get());
        let is_whole = GIGA.is_multiple_of(frequency.get());
        let short_cycles = if is_whole { u64::MAX / period - offset_cycles } else { 0 };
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
            return Nanos(self.origin + i128::from((cycles.0 + self.offset_cycles) * self.period));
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
    fn is_exact_beyond_a_double() {
        assert_eq!(nanos(25_000_000, 1_700_000_000, 0, 3), 1_700_000_000_000_000_120);
        assert_eq!(nanos(1, 0, 0, u64::MAX), i128::from(u64::MAX) * 1_000_000_000);
        assert_eq!(nanos(u64::MAX, 0, 5, u64::MAX), 1_000_000_000);
    }
}
