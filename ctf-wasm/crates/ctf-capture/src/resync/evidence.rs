//! How much a chain's ids and times say for it.
//!
//! Evidence is counted in bits: an observation that stray bytes would match once in 2^n times is
//! worth n. Stray bytes in a trace are far from random, so no one observation counts for much.

use super::chain::{Chain, Link};
use crate::schema::StreamFacts;

/// The most that one id, and one timestamp, can count for.
const MOST_FOR_ID: f32 = 8.0;
const MOST_FOR_TIME: f32 = 16.0;
/// A repeated timestamp is usual for a slow clock, but so is a constant misread as one.
const FOR_SAME_TIME: f32 = 1.0;
/// What it takes to believe in a chain by itself; in one that ends with the data; and in a single
/// event that keeps the pace of those before.
const ENOUGH: f32 = 36.0;
const ENOUGH_AT_END: f32 = 12.0;
const ENOUGH_IN_PACE: f32 = 14.0;
/// A step keeps the pace if it is at most this many times the longest one nearby.
const PACE_FACTOR: u64 = 16;

/// What is usual for the ids and times of one stream.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    id_rarity: f32,
    /// Zero if events have no timestamp.
    bits: u32,
    /// The longest step in the last chain that was trusted.
    pub pace: Option<u64>,
}

impl Scale {
    pub fn new(facts: &StreamFacts) -> Self {
        Self {
            id_rarity: facts.id_rarity.min(MOST_FOR_ID),
            bits: facts.timestamp_bits.unwrap_or(0),
            pace: None,
        }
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

    /// If `step` is better read as a small step back: its size, and whether it was read as a wrap.
    pub fn step_back(&self, step: u64) -> Option<(u64, bool)> {
        if step > u64::MAX / 2 {
            return Some((step.wrapping_neg(), false));
        }
        let back = self.period().checked_sub(step).filter(|_| self.bits >= 16)?.checked_add(1)?;
        (!self.is_long(back)).then_some((back, true))
    }

    /// Whether `step` is like the stream's earlier ones, or those of `nearby`.
    pub fn keeps_pace(&self, step: u64, nearby: &[Link]) -> bool {
        let longest = nearby
            .iter()
            .map(|link| link.step)
            .filter(|&step| step <= self.period() / 2)
            .chain(self.pace)
            .max();
        let bound = longest.map_or(self.period().min(1 << 40) >> 4, |longest| {
            longest.max(1).saturating_mul(PACE_FACTOR)
        });
        !self.has_time() || step <= bound.min(self.period() / 2)
    }

    fn for_step(&self, step: u64) -> f32 {
        match step {
            _ if !self.has_time() => 0.0,
            0 => FOR_SAME_TIME,
            _ => (self.bits as f32 - (step as f32).log2() - 1.0).clamp(-4.0, MOST_FOR_TIME),
        }
    }

    /// The evidence for `links`. The step to the first counts only if it `has_past`.
    fn weigh(&self, links: &[Link], has_past: bool) -> f32 {
        let steps = links.iter().skip(usize::from(!has_past)).map(|link| self.for_step(link.step));
        self.id_rarity * links.len() as f32 + steps.sum::<f32>()
    }

    /// Whether `links` are events, whatever came before them.
    pub fn is_self_evident(&self, links: &[Link]) -> bool {
        self.weigh(links, false) >= ENOUGH
    }

    /// Whether decoding can resume with `chain`. `follows_line` says that a line of text ends there.
    pub fn is_convincing(
        &self,
        chain: &Chain,
        has_past: bool,
        ends_naturally: bool,
        follows_line: bool,
    ) -> bool {
        let links = &chain.links[..];
        let Some(first) = links.first() else { return false };
        let in_pace = has_past
            && self.has_time()
            && self.keeps_pace(first.step, links.get(1..).unwrap_or_default());
        // Stray bytes may end just where a true event starts, so the first must fit by itself.
        let first_fits = in_pace
            || follows_line
            || match links.get(1) {
                Some(second) => {
                    self.keeps_pace(second.step, &links[2..])
                        || (has_past && !self.is_long(first.step.saturating_add(second.step) / 16))
                }
                None => false,
            };
        let evidence =
            (1..=links.len()).map(|count| self.weigh(&links[..count], in_pace)).fold(0.0, f32::max);
        first_fits
            && (evidence >= ENOUGH
                || (ends_naturally && self.weigh(links, in_pace) >= ENOUGH_AT_END)
                || (in_pace
                    && self.pace.is_some()
                    && self.keeps_pace(first.step, &[])
                    && self.weigh(&links[..1], true) >= ENOUGH_IN_PACE))
    }
}
