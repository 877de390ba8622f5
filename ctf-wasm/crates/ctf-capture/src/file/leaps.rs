//! Wraps of a narrow clock that a file does not show, but that are known from elsewhere.

use super::StreamReader;
use ctf_core::{Cycles, Nanos, Record};
use std::sync::Arc;

/// From a place in a file on, and up to the next leap, its clock is too low by `hidden` cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leap {
    /// Where a packet starts or, with no packets, an event.
    pub offset: u64,
    /// All the wraps so far.
    pub hidden: u64,
}

/// `cycles` as read at `offset`, with what is hidden there.
fn mended(leaps: &[Leap], offset: u64, cycles: Cycles) -> Cycles {
    let passed = &leaps[..leaps.partition_point(|leap| leap.offset <= offset)];
    Cycles(cycles.0.saturating_add(passed.last().map_or(0, |leap| leap.hidden)))
}

impl StreamReader {
    /// Adds these to the clock. They are in the order of their offsets.
    #[must_use]
    pub fn with_leaps(self, leaps: Option<Arc<[Leap]>>) -> Self {
        Self { leaps, ..self }
    }

    #[inline]
    pub(super) fn mend_batch(&mut self) {
        let Some(leaps) = &self.leaps else { return };
        // What was unpacked has no places of its own in the file.
        let is_in_place = !self.batch.is_unpacked;
        self.batch.amend(|packet, record: &mut Record| {
            let within = if is_in_place { record.position.floor_bytes() } else { 0 };
            record.cycles = mended(leaps, packet + within, record.cycles);
        });
    }

    /// The time that the open packet has reached, at `offset`.
    pub(super) fn time_at(&self, offset: u64) -> Option<Nanos> {
        let cycles = mended(self.leaps.as_deref().unwrap_or_default(), offset, self.open.clock());
        self.schema.nanos(self.open.cursor.stream, cycles)
    }
}
