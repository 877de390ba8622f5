//! Cutting a piece of a stream with no packets between two events.

use super::history::Track;
use super::piece::Piece;
use crate::capture::timing::{Timing, passed};
use ctf_capture::{LiveReader, Schema, Stamps};
use ctf_core::{Cycles, Nanos};
use std::ops::RangeInclusive;

/// The events of `piece` that lie in `times`, from the one with the index `from`; and the index of
/// the event after them.
pub fn excerpt(
    schema: &Schema,
    (track, piece): (&Track, &Piece),
    from: usize,
    times: RangeInclusive<Nanos>,
) -> Option<(Piece, usize)> {
    let (clock, head) = (track.clock.as_ref()?, track.head.as_ref());
    let (mut reader, mut events) = (LiveReader::default(), Vec::new());
    let head_bytes = head.map_or(0, |head| head.bytes.len());
    for piece in head.into_iter().chain([piece]) {
        let read = reader.read(schema, &piece.accepted(track.key), &mut |batch| {
            let records = batch.records().iter();
            events.extend(
                records.map(|its| (its.position.floor_bytes() as usize - head_bytes, its.cycles)),
            );
        });
        read.ok()?;
    }
    let time = |index: usize| clock.nanos(events[index].1);
    let read = |index: usize| Cycles(events[index].1.0.wrapping_sub(piece.stamps.hidden as u64));
    let first = (from..events.len()).find(|&index| time(index) >= *times.start())?;
    let last = (first..events.len()).rfind(|&index| time(index) <= *times.end())?;
    let end = events.get(last + 1).map_or(piece.bytes.len(), |next| next.0);
    let stamps = Stamps {
        before: first.checked_sub(1).map_or(piece.stamps.before, read),
        first: read(first),
        last: read(last),
        ..piece.stamps
    };
    let start = head.map_or(Cycles(0), |head| head.stamps.last);
    let part = Piece {
        bytes: piece.bytes[events[first].0..end].into(),
        events: (last + 1 - first) as u64,
        stamps,
        timing: Timing { passed: passed(start, stamps), ..piece.timing },
        gap: piece.gap.filter(|_| first == 0),
        leap: piece.leap.filter(|_| first == 0),
        begin: time(first),
        end: time(last),
        ..*piece
    };
    Some((part, last + 1))
}
