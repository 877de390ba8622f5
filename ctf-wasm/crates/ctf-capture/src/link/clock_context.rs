//! What a reader of a file that starts in the middle of a stream misses of its clock.

use super::output::{Accepted, Stamps};
use crate::{Schema, StreamKey};
use ctf_core::Cycles;
use std::collections::BTreeMap;

/// What is known of the clock at some accepted bytes, beyond their own stamps.
#[derive(Clone, Copy, Debug)]
pub struct ClockContext {
    /// The cycles of the wraps that a reader misses if its file starts with these bytes.
    pub wrapped_cycles: u64,
    /// The frequency of the stream's clock, if it has one.
    pub hertz: Option<u64>,
}

/// Gives accepted bytes their [`ClockContext`]. For each stream with no packets, it keeps the clock
/// in the head that the stream starts with.
#[derive(Default)]
pub struct StreamClocks(BTreeMap<StreamKey, Cycles>);

impl StreamClocks {
    /// Takes the next bytes of a stream.
    pub fn time(&mut self, schema: &Schema, accepted: &Accepted<'_>) -> ClockContext {
        let Accepted { stream, stamps, .. } = *accepted;
        if accepted.is_head() {
            self.0.insert(stream, stamps.last);
        }
        let start = self.0.get(&stream).copied().unwrap_or_default();
        let hertz = schema.clock(stream.class).map(|clock| clock.frequency());
        ClockContext { wrapped_cycles: stamps.wrapped_cycles(start), hertz }
    }
}

impl Stamps {
    /// [`ClockContext::wrapped_cycles`], where a reader's clock is at `start` before the bytes.
    pub fn wrapped_cycles(&self, start: Cycles) -> u64 {
        self.first.0.saturating_sub(start.advanced_to(self.first.0, self.bits).0)
    }
}
