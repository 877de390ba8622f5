//! Wraps that a silence hid in a capture that has no seams, as its arrival times show them.

use super::StreamReader;
use ctf_core::{Cycles, Nanos, Record};
use std::sync::Arc;

/// From a place in a file on, and up to the next such place, its clock is too low by `cycles`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HiddenWraps {
    /// Where a packet starts or, with no packets, an event.
    pub offset: u64,
    /// The cycles of all the wraps so far.
    pub cycles: u64,
}

/// `cycles` as read at `offset`, with what is hidden there.
fn mended(wraps: &[HiddenWraps], offset: u64, cycles: Cycles) -> Cycles {
    let passed = &wraps[..wraps.partition_point(|its| its.offset <= offset)];
    Cycles(cycles.0.saturating_add(passed.last().map_or(0, |its| its.cycles)))
}

impl StreamReader {
    /// Adds these wraps to the clock. They must be in the order of their offsets.
    #[must_use]
    pub fn with_hidden_wraps(self, hidden_wraps: Option<Arc<[HiddenWraps]>>) -> Self {
        Self { hidden_wraps, ..self }
    }

    #[inline]
    pub(super) fn mend_batch(&mut self) {
        let Some(wraps) = &self.hidden_wraps else { return };
        // What was unpacked has no places of its own in the file.
        let is_in_place = !self.batch.is_unpacked;
        self.batch.amend(|packet, record: &mut Record| {
            let within = if is_in_place { record.position.floor_bytes() } else { 0 };
            record.cycles = mended(wraps, packet + within, record.cycles);
        });
    }

    /// The time that the open packet has reached, at `offset`.
    pub(super) fn time_at(&self, offset: u64) -> Option<Nanos> {
        let wraps = self.hidden_wraps.as_deref().unwrap_or_default();
        self.schema.nanos(self.open.cursor.stream, mended(wraps, offset, self.open.clock()))
    }
}
