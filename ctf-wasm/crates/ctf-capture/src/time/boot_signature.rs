//! The first events of a run, which come again when the target restarts.

use super::ObservedEvent;
use super::observed::BOOT_EVENTS;
use crate::timestamp_format::TimestampFormat;

/// Fewer events than this are alike by chance, unless the whole run had no more.
const ENOUGH_EVENTS: usize = 3;
/// After this many equal events, an interrupt may make two boots differ.
const SAME_START: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BootLikeness {
    None,
    /// The same classes, with other values. Or only the first few are the same.
    Classes,
    Whole,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BootSignature {
    pub stamp: u64,
    /// The class and the digest of each.
    events: [(u16, u16); BOOT_EVENTS],
    length: u8,
    /// Whether it has come again within the run, so that it is no sign of a boot.
    pub recurs: bool,
}

impl BootSignature {
    pub fn is_complete(&self) -> bool {
        usize::from(self.length) == BOOT_EVENTS
    }

    pub fn add(&mut self, event: &ObservedEvent) {
        if self.length == 0 {
            self.stamp = event.stamp;
        }
        if let Some(place) = self.events.get_mut(usize::from(self.length)) {
            (*place, self.length) = ((event.class as u16, event.digest), self.length + 1);
        }
    }

    /// Whether an event could be the start of it again.
    #[inline]
    pub fn may_start_with(&self, class: u32, digest: impl FnOnce() -> u16) -> bool {
        !self.recurs && self.events[0].0 == class as u16 && self.events[0].1 == digest()
    }

    pub fn likeness(&self, ahead: &[ObservedEvent]) -> BootLikeness {
        let own = &self.events[..self.length.into()];
        let pairs = || own.iter().zip(ahead);
        let is_same = |(own, other): &(&(u16, u16), &ObservedEvent)| {
            **own == (other.class as u16, other.digest)
        };
        match pairs().all(|(own, other)| own.0 == other.class as u16) {
            _ if pairs().len() < own.len().clamp(2, ENOUGH_EVENTS) => BootLikeness::None,
            false if pairs().take_while(is_same).count() >= SAME_START => BootLikeness::Classes,
            false => BootLikeness::None,
            true if pairs().all(|pair| is_same(&pair)) => BootLikeness::Whole,
            true => BootLikeness::Classes,
        }
    }

    /// Whether the run was seen from about the time at which its clock started.
    pub fn is_early(&self, format: TimestampFormat) -> bool {
        self.length > 0 && self.stamp <= soon_after_boot(format)
    }

    /// Whether another boot would give about this timestamp to its first event.
    pub fn has_stamp(&self, format: TimestampFormat, stamp: u64) -> bool {
        let leeway = self.stamp / 8 + format.period_over(4096).min(format.hertz / 1000);
        self.length > 0
            && self.stamp <= format.period_over(2)
            && self.stamp.abs_diff(stamp) <= leeway
    }
}

/// A first event is usually no later than this after the clock starts.
pub(super) fn soon_after_boot(format: TimestampFormat) -> u64 {
    format.period_over(16).min(format.hertz.saturating_mul(10))
}
