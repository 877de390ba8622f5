//! The time that a packet says it covers.

use crate::analyzer::{Time, time_from};
use ctf_core::{Cycles, Place, Role, Visitor};
use ctf_metadata::Metadata;
use ctf_read::{Event, Schema};

/// How long before `event` its packet begins, and how long after it the packet ends.
pub(super) fn around(event: &Event<'_>, schema: &Schema) -> [Option<Time>; 2] {
    let mut found = Readings { metadata: event.metadata(), readings: [None; 2] };
    event.visit_packet(&mut (), &mut found);
    let (stream, [begin, end]) = (event.class().stream as u32, found.readings);
    let Some((cycles, time)) = event.cycles().zip(event.time()) else { return [None; 2] };
    let before = |(value, bits)| {
        cycles
            .0
            .checked_sub(Cycles(value).advanced_to(cycles.0, bits).0.wrapping_sub(value))
            .map(Cycles)
    };
    let begin = begin.and_then(before).and_then(|begin| schema.nanos(stream, begin));
    let end = end.and_then(|(value, bits)| schema.nanos(stream, cycles.advanced_to(value, bits)));
    let [begin, end] =
        [begin.map(|begin| time_from(begin, time)), end.map(|end| time_from(time, end))];
    [begin, end].map(|distance| distance.filter(|&distance| distance >= 0))
}

struct Readings<'a> {
    metadata: &'a Metadata,
    /// The value and the bits of its begin, and of its end.
    readings: [Option<(u64, u32)>; 2],
}

impl Visitor for Readings<'_> {
    #[inline]
    fn unsigned(&mut self, place: Place, value: u64) {
        let field = &self.metadata[place.field];
        for (reading, role) in self.readings.iter_mut().zip([Role::Timestamp, Role::EndTimestamp]) {
            if field.roles.contains(&role) {
                *reading =
                    Some((value, field.kind.layout().map_or(64, |layout| layout.bits.min(64))));
            }
        }
    }
}
