//! What a reader of a file that starts in the middle of a stream misses of its clock.

use ctf_capture::{Accepted, Schema, Stamps, StreamKey};
use ctf_core::{Cycles, Role};
use std::collections::BTreeMap;

/// Accepted bytes in time, beyond what their own stamps say.
#[derive(Clone, Copy, Debug)]
pub struct ClockContext {
    /// The cycles of the wraps that a reader misses if its file starts with these bytes.
    pub wrapped_cycles: u64,
    /// Of the stream's clock, if it has one.
    pub hertz: Option<u64>,
}

/// For each stream with no packets, its clock in the header that it starts with.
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
        ClockContext { wrapped_cycles: wrapped_cycles(start, stamps), hertz }
    }
}

/// [`ClockContext::wrapped_cycles`], where a reader's clock is at `start` before the bytes.
pub fn wrapped_cycles(start: Cycles, stamps: Stamps) -> u64 {
    stamps.first.0.saturating_sub(start.advanced_to(stamps.first.0, stamps.bits).0)
}

/// The bits of the widest field that sets the clock in a stream of this class.
pub fn widest_stamp(schema: &Schema, class: u32) -> u32 {
    let metadata = schema.metadata();
    let stream = &metadata.streams[class as usize];
    let roots = [stream.packet_context, stream.event_header];
    let fields = roots.into_iter().flat_map(|root| metadata.subtree(root)).map(|id| &metadata[id]);
    let is_stamp = |role: &Role| matches!(role, Role::Timestamp | Role::EndTimestamp);
    let stamps = fields.filter(|field| field.roles.iter().any(is_stamp));
    stamps.map(|field| field.kind.layout().map_or(64, |layout| layout.bits)).max().unwrap_or(0)
}
