//! Units that must not be mixed up. Byte counts and file offsets are plain `u64`.

/// A length in bits, or a position in bits from the start of a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits(pub u64);

impl Bits {
    /// Beyond any real stream, yet small enough to add alignments and field sizes to.
    pub const UNBOUNDED: Self = Self(1 << 62);

    /// The length of `bytes` bytes, up to [`Bits::UNBOUNDED`].
    #[inline]
    pub const fn from_bytes(bytes: u64) -> Self {
        if bytes < Self::UNBOUNDED.0 / 8 { Self(bytes * 8) } else { Self::UNBOUNDED }
    }

    /// The byte that holds the bit at this position.
    #[inline]
    pub const fn floor_bytes(self) -> u64 {
        self.0 / 8
    }

    /// The bytes needed to hold this many bits.
    #[inline]
    pub const fn ceil_bytes(self) -> u64 {
        self.0.div_ceil(8)
    }
}

/// A value of a stream's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cycles(pub u64);

impl Cycles {
    /// The clock after a timestamp of `bits` bits, which is taken to have wrapped at most once.
    #[inline]
    #[must_use]
    pub const fn advanced_to(self, timestamp: u64, bits: u32) -> Self {
        Self(self.0.wrapping_add(timestamp.wrapping_sub(self.0) & crate::bits::mask(bits)))
    }
}

/// Nanoseconds from a clock's origin. Real traces have offsets that overflow 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nanos(pub i128);

impl Nanos {
    /// Nanoseconds in a second.
    pub const PER_SECOND: u64 = 1_000_000_000;

    /// Whether it is a date in this century or later, and so is no time since a boot.
    pub fn is_date(self) -> bool {
        self.0 >= 946_684_800 * Self::PER_SECOND as i128
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_timestamp_wraps_once() {
        assert_eq!(Cycles(0x1f0).advanced_to(0xf8, 8), Cycles(0x1f8));
        assert_eq!(Cycles(0x1f0).advanced_to(0xf0, 8), Cycles(0x1f0));
        assert_eq!(Cycles(0x1f0).advanced_to(0x01, 8), Cycles(0x201));
    }

    #[test]
    fn a_full_timestamp_replaces_the_clock() {
        assert_eq!(Cycles(900).advanced_to(5, 64), Cycles(5));
    }
}
