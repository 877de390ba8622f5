//! Where the streams of a window start.
//!
//! A reader counts a narrow clock's wraps from the start of each file, and the metadata has one
//! offset for all the streams of a clock. So they must all start in the same period.

use crate::history::TrackHistory;
use crate::segment::HistorySegment;

/// The cycles by which a reader's times are too early, if a track's file starts with `segment`.
/// Only whole periods of the widest timestamp count, since that tells a reader the rest.
pub fn missed_cycles(track: &TrackHistory, segment: &HistorySegment) -> u64 {
    let period = 1_u64.checked_shl(track.widest_stamp);
    period.map_or(0, |period| segment.missed_cycles() / period * period)
}

/// Chooses the cycles to add to a clock's offset. Each track comes with the number of the first
/// segment that is wanted of it.
pub fn common_shift(wanted: &[(&TrackHistory, u64)]) -> u64 {
    let missed = |track: &TrackHistory, number| Some(missed_cycles(track, track.segment(number)?));
    let earliest = wanted.iter().filter_map(|&(track, number)| missed(track, number)).min();
    let mut shift = earliest.unwrap_or(0);
    // A packet that lasts for a whole period leaves its stream no start in that one.
    loop {
        let starts =
            wanted.iter().map(|&(track, number)| missed(track, go_back(track, number, shift)?));
        // `min` gives `None` if any track has no start.
        match starts.min().flatten() {
            Some(earlier) if earlier < shift => shift = earlier,
            Some(_) => return shift,
            None => return earliest.unwrap_or(0),
        }
    }
}

/// The number of the last segment up to `wanted` that misses no more than `shift`.
pub fn go_back(track: &TrackHistory, wanted: u64, shift: u64) -> Option<u64> {
    let hidden = track.segment(wanted)?.stamps.hidden;
    let segments =
        (track.first..=wanted).rev().filter_map(|number| Some((number, track.segment(number)?)));
    // Going back past a silence that hid wraps would not help: a reader would miss those instead.
    let mut segments = segments.take_while(|(_, segment)| segment.stamps.hidden == hidden);
    segments.find(|(_, segment)| missed_cycles(track, segment) <= shift).map(|(number, _)| number)
}
