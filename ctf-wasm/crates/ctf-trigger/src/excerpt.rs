//! Cutting a segment of a stream with no packets between two events.

use crate::history::TrackHistory;
use crate::segment::HistorySegment;
use ctf_capture::{ClockContext, LiveReader, Schema, Stamps};
use ctf_core::{Cycles, Nanos};
use std::ops::RangeInclusive;

/// The events of `segment` that lie in `times`, from the one with the index `from`; and the index of
/// the event after them.
pub fn excerpt(
    schema: &Schema,
    (track, segment): (&TrackHistory, &HistorySegment),
    from: usize,
    times: RangeInclusive<Nanos>,
) -> Option<(HistorySegment, usize)> {
    let (clock, head) = (track.clock.as_ref()?, track.head.as_ref());
    let (mut reader, mut events) = (LiveReader::default(), Vec::new());
    let head_bytes = head.map_or(0, |head| head.bytes.len());
    for segment in head.into_iter().chain([segment]) {
        let read = reader.read(schema, &segment.accepted(track.key), &mut |batch| {
            let records = batch.records().iter();
            events.extend(
                records.map(|its| (its.position.floor_bytes() as usize - head_bytes, its.cycles)),
            );
        });
        read.ok()?;
    }
    let time = |index: usize| clock.nanos(events[index].1);
    let read = |index: usize| Cycles(events[index].1.0.wrapping_sub(segment.stamps.hidden as u64));
    let first = (from..events.len()).find(|&index| time(index) >= *times.start())?;
    let last = (first..events.len()).rfind(|&index| time(index) <= *times.end())?;
    let end = events.get(last + 1).map_or(segment.bytes.len(), |next| next.0);
    let stamps = Stamps {
        before: first.checked_sub(1).map_or(segment.stamps.before, read),
        first: read(first),
        last: read(last),
        ..segment.stamps
    };
    let start = head.map_or(Cycles(0), |head| head.stamps.last);
    let part = HistorySegment {
        bytes: segment.bytes[events[first].0..end].into(),
        events: (last + 1 - first) as u64,
        stamps,
        timing: ClockContext { wrapped_cycles: stamps.wrapped_cycles(start), ..segment.timing },
        gap: segment.gap.filter(|_| first == 0),
        leap: segment.leap.filter(|_| first == 0),
        begin: time(first),
        end: time(last),
        ..*segment
    };
    Some((part, last + 1))
}
