//! The arithmetic of timestamps that wrap.

/// How a stream's timestamps count. The period is the cycles from one wrap to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimestampFormat {
    /// Zero if there are none.
    pub bits: u32,
    pub hertz: u64,
}

impl TimestampFormat {
    pub fn is_wide(self) -> bool {
        self.bits >= 64
    }

    /// With fewer bits, any step is as likely as any other, so none is strange.
    pub fn can_be_strange(self) -> bool {
        self.bits >= 16
    }

    /// One less than the period.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits).unwrap_or(0)
    }

    /// The period divided by `parts`.
    pub fn period_over(self, parts: u64) -> u64 {
        self.mask() / parts
    }

    /// The cycles from one timestamp forwards to another.
    #[inline]
    pub fn step(self, from: u64, to: u64) -> u64 {
        to.wrapping_sub(from) & self.mask()
    }

    pub fn seconds(self, cycles: u64) -> f64 {
        cycles as f64 / self.hertz as f64
    }

    pub fn period_seconds(self) -> f64 {
        self.seconds(self.mask()) + self.seconds(1)
    }

    /// A step back of up to this much needs no more evidence to be a late write.
    pub fn slightly_late(self) -> u64 {
        self.period_over(256).min(self.hertz / 2)
    }

    /// No event is taken to be written later than this.
    pub fn latest_write(self) -> u64 {
        self.period_over(8).min(self.hertz.saturating_mul(2))
    }

    /// Few events are written later than this, so a flipped bit is then the better explanation.
    pub fn usually_late(self) -> u64 {
        self.slightly_late().min(self.hertz / 20)
    }

    /// Whether one flipped bit explains `stamp`, which belongs up to `room` cycles after `from`. It
    /// has to be far outside that room, or some bit would always do.
    pub fn is_flipped(self, stamp: u64, from: u64, room: u64) -> bool {
        let margin = |flip: u64| match flip {
            _ if flip / 8 > self.usually_late() => 4,
            _ if flip > self.usually_late() => 16,
            _ => 1024,
        };
        let mut flips =
            (0..self.bits).map(|bit| 1_u64 << bit).filter(|&flip| flip / margin(flip) > room);
        flips.any(|flip| self.step(from, stamp ^ flip) <= room)
    }
}
