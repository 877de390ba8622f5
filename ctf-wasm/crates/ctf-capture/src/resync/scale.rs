//! Which steps in time need a closer look.

use crate::schema::StreamFacts;

/// What is usual for the times of one stream.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeScale {
    /// Zero if events have no timestamp.
    bits: u32,
    /// The longest step in the last chain that was trusted.
    pub pace: Option<u64>,
}

impl TimeScale {
    pub fn new(facts: &StreamFacts) -> Self {
        Self { bits: facts.timestamp_bits.unwrap_or(0), pace: None }
    }

    pub fn has_time(&self) -> bool {
        self.bits > 0
    }

    /// Whether a timestamp is unlikely to be zero by chance.
    pub fn is_wide(&self) -> bool {
        self.bits >= 24
    }

    /// The longest step that a timestamp can express.
    fn period(&self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits).unwrap_or(0)
    }

    /// Whether stray bytes would nearly always give a step as long as this.
    pub fn is_long(&self, step: u64) -> bool {
        step > self.period() >> 8
    }

    pub fn spans_period(&self, steps: impl Iterator<Item = u64>) -> bool {
        steps.map(u128::from).sum::<u128>() > self.period().into()
    }

    /// The longest step that the scan passes without a closer look.
    pub fn unquestioned(&self) -> u64 {
        match self.has_time() {
            true => self.pace.map_or(0, |pace| pace.saturating_mul(4).min(self.period() >> 8)),
            false => u64::MAX,
        }
    }

    /// Whether `step` is better read as a small step back.
    pub fn is_back(&self, step: u64) -> bool {
        let back = self.period().checked_sub(step).filter(|_| self.bits >= 16);
        step > u64::MAX / 2 || back.is_some_and(|back| !self.is_long(back.saturating_add(1)))
    }
}
