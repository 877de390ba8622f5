//! The other byte order, where no magic number shows it.
//!
//! Wide ids and sizes then fail. With ids of one byte every event decodes, and only the times show
//! it: their fastest byte is taken for the highest.

use crate::walk::EventWalk;
use crate::{Mishap, amend};
use ctf_capture::Schema;

/// Fewer steps of the clock could fit by chance.
const FEWEST: u64 = 12;
/// By how many bits the usual step must shrink.
const MARGIN: u64 = 4;

/// The non-zero steps of the clock in one walk.
#[derive(Default)]
struct ClockPace {
    steps: u64,
    /// The sum of the steps' lengths in bits. `clock_bits` sums the clock's width at each step.
    step_bits: u64,
    clock_bits: u64,
    backwards: u64,
    /// Steps that are the same as the one before.
    repeats: u64,
    /// Whether any time needs more than one byte.
    is_wide: bool,
}

impl ClockPace {
    fn of(walk: &EventWalk<'_>) -> Self {
        let (mut pace, mut last) = (Self::default(), 0);
        for (event, step, bits) in walk.steps().filter(|&(_, step, _)| step != 0) {
            pace.steps += 1;
            pace.step_bits += u64::from(step.unsigned_abs().ilog2());
            pace.clock_bits += u64::from(bits);
            pace.backwards += u64::from(step < 0);
            pace.repeats += u64::from(std::mem::replace(&mut last, step) == step);
            pace.is_wide |= event.cycles.0 & (u64::MAX >> (64 - bits.clamp(1, 64))) > 0xff;
        }
        pace
    }

    fn is_hasty(&self) -> bool {
        self.steps >= FEWEST && 2 * self.step_bits >= self.clock_bits
    }

    /// A slow, steady clock can look calmer the wrong way round, but not as steady.
    fn is_calmer_than(&self, other: &Self) -> bool {
        self.steps >= FEWEST
            && self.is_wide
            && self.step_bits / self.steps + MARGIN <= other.step_bits / other.steps
            && 8 * self.backwards <= self.steps
            && self.repeats + self.steps / 8 >= other.repeats
    }
}

pub(crate) fn find(walk: &EventWalk<'_>) -> Option<Mishap> {
    if walk.schema.has_magic() {
        return None;
    }
    let pace = ClockPace::of(walk);
    if walk.faults == 0 && !pace.is_hasty() {
        return None;
    }
    let schema = Schema::new(amend::in_other_order(walk.schema.metadata()));
    let other = EventWalk::new(&schema, walk.bytes, None);
    let (events, own_events) = (other.events.len(), walk.events.len());
    let is_whole = other.is_varied() && 32 * other.faults <= events;
    let is_better = (events > 4 * own_events && other.faults < walk.faults)
        || (walk.faults > 3 && other.mends(walk))
        || (2 * events >= own_events
            && pace.is_hasty()
            && ClockPace::of(&other).is_calmer_than(&pace));
    (is_whole && is_better).then_some(Mishap::ByteOrder)
}
