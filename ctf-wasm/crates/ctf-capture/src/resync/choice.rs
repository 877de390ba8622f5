//! Choosing the whole events of a region.

use super::chain::TEXT_BYTES;
use super::habits::StreamHabits;
use super::path::{self, RegionStart};
use super::region::{Candidate, Region};
use super::{ResyncContext, torn};
use ctf_core::{Bits, Cycles, FaultKind, Halt, Stop};

/// An event this many away from any gap is sure enough to learn from.
const SURE: usize = 2;
/// A last event that lacks more than this has a wrong length, rather than being cut short.
const LONGEST_CUT: u64 = 256;

/// Returns them, and whether more may directly follow the last. Reading on fails at `broken`.
pub(super) fn choose(
    context: &mut ResyncContext<'_>,
    region: &Region<'_>,
    habits: &mut StreamHabits,
    start: RegionStart,
    broken: Bits,
) -> (Vec<Candidate>, bool) {
    let candidates = region.candidates(context);
    let mut is_open = |end: Bits| match region.scan(context, end) {
        Err(Stop::End) => true,
        Err(Stop::Halt(Halt::NeedMore(_))) => end > broken,
        Err(Stop::Halt(Halt::Fault(fault))) => {
            matches!(fault.kind, FaultKind::PastEnd(_))
                && region.is_last()
                && region.end().0.saturating_sub(end.0) < 8 * LONGEST_CUT
        }
        _ => false,
    };
    // A first reading finds the events that are sure, and they teach a second.
    learn(&path::best(region, &candidates, habits, start, &mut is_open), region, habits);
    let path = path::best(region, &candidates, habits, start, &mut is_open);
    let is_open = path.last().is_some_and(|last| last.class.is_some() && is_open(last.end));
    let events = whole_events(&path, region, start, is_open);
    let is_open = is_open && events.last().map(|last| last.end) == path.last().map(|last| last.end);
    (events, is_open)
}

fn follows(before: &Candidate, event: &Candidate, region: &Region<'_>) -> bool {
    before.class.is_some() && before.end.0.next_multiple_of(region.stride) == event.start.0
}

fn learn(path: &[Candidate], region: &Region<'_>, habits: &mut StreamHabits) {
    let is_unbroken =
        |run: &&[Candidate]| run.windows(2).all(|pair| follows(&pair[0], &pair[1], region));
    for run in path.windows(2 * SURE + 1).filter(is_unbroken) {
        let (event, (phase, payload)) = (&run[SURE], region.payload(&run[SURE]));
        let step = event.step(run[SURE - 1].time(Cycles(0)));
        habits.learn(event.class.unwrap_or(0), Some(step), (phase, &region.bytes[payload]));
    }
}

fn whole_events(
    path: &[Candidate],
    region: &Region<'_>,
    start: RegionStart,
    is_open: bool,
) -> Vec<Candidate> {
    // What lies before each candidate, and after the last.
    let seams: Vec<_> = (0..=path.len())
        .map(|next| {
            let (before, after) = (path.get(next.wrapping_sub(1)), path.get(next));
            let is_joined = match (before, after) {
                (Some(before), Some(after)) => follows(before, after, region),
                (None, Some(after)) => {
                    start.clock.is_some()
                        && !start.is_in_gap
                        && start.position.0.next_multiple_of(region.stride) == after.start.0
                }
                (_, None) => is_open,
            };
            let gap = region.index(before.map_or(start.position, |before| before.end))
                ..region.index(after.map_or(region.end(), |after| after.start));
            let is_explained =
                region.text_length(gap.start) >= gap.len().max(1) || region.is_fill(gap.start);
            let torn = if is_joined {
                torn::Torn::default()
            } else {
                torn::judge(
                    region,
                    before.map_or(gap.start, |before| region.index(before.start)),
                    gap,
                )
            };
            (is_joined, is_explained, torn)
        })
        .collect();
    let (mut events, mut clock) = (Vec::new(), start.clock);
    for (index, event) in path.iter().enumerate() {
        let [(was_joined, was_explained, earlier), (is_joined, is_explained, later)] =
            [seams[index], seams[index + 1]];
        // Where the metadata is another firmware's, headers are found but nothing joins them.
        let is_anchored = was_joined || was_explained || is_joined || is_explained;
        // With no time before it to agree with, an event amid stray bytes needs one after it.
        let is_alone = clock.is_none()
            && !was_explained
            && event.start.0 > start.position.0.next_multiple_of(region.stride)
            && !(is_joined && path.get(index + 1).is_some_and(|next| next.class.is_some()));
        // Text can decode as events up to the very end, but not with believable times.
        let (first, bits) = (region.index(event.start), event.header.timestamp_bits);
        let is_text = bits >= 16
            && region.text_length(first) >= TEXT_BYTES.max(region.index(event.end) - first)
            && event.step(clock.unwrap_or_default()) >> (bits - 8) > 0;
        // A torn timestamp can lie outside its neighbours', and would be read as a wrap of the clock.
        let is_detour = clock.zip(path.get(index + 1)).is_some_and(|(clock, next)| {
            !was_joined && is_joined && event.step(clock) > next.step(clock)
        });
        if event.class.is_some()
            && is_anchored
            && !(is_alone || is_text || is_detour || earlier.after || later.before)
        {
            clock = Some(event.time(clock.unwrap_or_default()));
            events.push(*event);
        }
    }
    events
}
