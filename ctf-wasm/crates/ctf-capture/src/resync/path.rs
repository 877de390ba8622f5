//! The best reading of a region as events and gaps, by dynamic programming.

use super::habits::StreamHabits;
use super::region::{Candidate, Region, TEXT_RUN};
use ctf_core::{Bits, Cycles};
use std::collections::BTreeMap;

/// The readings that a gap may follow. Others are too far behind to catch up.
const BEAM: usize = 12;
/// What a gap costs, in bits of evidence, by what it starts with. Its length adds to that.
const ANY_GAP: f32 = 14.0;
const EXPLAINED_GAP: f32 = 6.0;
/// What it costs for an id to be undeclared, which also takes this much evidence in its timestamp.
const UNDECLARED: f32 = 5.0;
/// What it costs for a gap to start inside an event, and more where fill could be the event's own.
const TORN: f32 = 4.0;
const TORN_BY_FILL: f32 = 7.0;
/// The most that a timestamp counts for. A repeated one may be a constant that is misread as one.
const MOST_FOR_TIME: f32 = 20.0;
const SAME_TIME: f32 = 0.0;
/// Where nothing else tells, an event that follows another is one.
const FOLLOWING: f32 = 1.0;

/// What precedes a region.
#[derive(Clone, Copy)]
pub(super) struct RegionStart {
    pub position: Bits,
    /// `None` before the first event.
    pub clock: Option<Cycles>,
    pub is_in_gap: bool,
}

/// A reading of the region up to `end`.
#[derive(Clone, Copy)]
struct RegionPath {
    evidence: f32,
    end: Bits,
    clock: Option<Cycles>,
    /// The step to that time.
    step: Option<u64>,
    /// What it costs to go on with a gap.
    gap_cost: f32,
    is_in_gap: bool,
    /// The indexes of its last candidate, and of the reading before that.
    last: Option<(usize, usize)>,
}

/// The candidates of the best reading. `is_open` says whether events
/// may go on from a position, beyond what the region shows.
pub(super) fn best(
    region: &Region<'_>,
    candidates: &[Candidate],
    habits: &StreamHabits,
    start: RegionStart,
    mut is_open: impl FnMut(Bits) -> bool,
) -> Vec<Candidate> {
    let steps = habits.steps();
    let cost_at = |end: Bits| {
        let index = region.index(end);
        let is_explained = region.text_length(index) >= TEXT_RUN || region.is_fill(index);
        if is_explained { EXPLAINED_GAP } else { ANY_GAP }
    };
    let gap_cost = match start {
        RegionStart { is_in_gap: true, .. } => ANY_GAP,
        RegionStart { clock: None, .. } => EXPLAINED_GAP,
        _ => cost_at(start.position),
    };
    let origin = RegionPath {
        evidence: 0.0,
        end: start.position,
        clock: start.clock,
        step: None,
        gap_cost,
        is_in_gap: start.is_in_gap,
        last: None,
    };
    let mut readings = vec![origin];
    // Readings by where their next event would start, until the search passes that place.
    // `BTreeMap::from` would add a sort to the lite module.
    let mut ahead = BTreeMap::new();
    ahead.insert(start.position.0.next_multiple_of(region.stride), vec![0]);
    let mut beam: Vec<usize> = Vec::new();
    let after_gap = |reading: &RegionPath, resume: Bits| {
        let bytes = resume.0.saturating_sub(reading.end.0).div_ceil(8);
        reading.evidence - reading.gap_cost - (bytes as f32 + 1.0).log2()
    };
    for (index, event) in candidates.iter().enumerate() {
        while let Some(passed) = ahead.first_entry().filter(|entry| *entry.key() < event.start.0) {
            let worth = |reading: usize| readings[reading].evidence - readings[reading].gap_cost;
            for new in passed.remove() {
                let rank = beam.partition_point(|&old| worth(old).total_cmp(&worth(new)).is_ge());
                beam.insert(rank, new);
                beam.truncate(BEAM);
            }
        }
        let for_time = |reading: &RegionPath, is_across_gap| match (
            reading.clock,
            event.header.timestamp_bits,
        ) {
            (Some(clock), bits @ 1..) => {
                let step = event.step(clock);
                let evidence =
                    event.time_surprise + steps.likelihood(step, reading.step, bits, is_across_gap);
                evidence.min(if step == 0 { SAME_TIME } else { MOST_FOR_TIME })
            }
            _ => 0.0,
        };
        let adjacent = ahead.get(&event.start.0).into_iter().flatten().map(|&before| {
            let reading = &readings[before];
            let is_gap = reading.is_in_gap;
            let evidence = if is_gap {
                after_gap(reading, event.start)
            } else {
                let previous = reading.last.map(|(index, _)| &candidates[index]);
                reading.evidence
                    + FOLLOWING
                    + previous.map_or(0.0, |previous| habits.for_repeat(event, previous, region))
            };
            (evidence + for_time(reading, is_gap), before)
        });
        let resumed = beam.iter().filter(|_| event.class.is_some()).map(|&before| {
            (after_gap(&readings[before], event.start) + for_time(&readings[before], true), before)
        });
        let Some((evidence, before)) = adjacent.chain(resumed).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            continue;
        };
        let clock = Some(event.time(readings[before].clock.unwrap_or_default()));
        let step = readings[before].clock.map(|clock| event.step(clock));
        let is_timely =
            event.header.timestamp_bits == 0 || for_time(&readings[before], false) > UNDECLARED;
        let mut add = |evidence, end: Bits, gap_cost, is_in_gap| {
            ahead.entry(end.0.next_multiple_of(region.stride)).or_default().push(readings.len());
            readings.push(RegionPath {
                evidence,
                end,
                clock,
                step,
                gap_cost,
                is_in_gap,
                last: Some((index, before)),
            });
        };
        let Some(class) = event.class else {
            if is_timely {
                add(evidence - UNDECLARED, event.end, 0.0, true);
            }
            continue;
        };
        let weight = habits.weigh(class, event, region);
        let gap_cost = if event.is_cut { 0.0 } else { cost_at(event.end) };
        add(evidence + weight.whole, event.end, gap_cost, event.is_cut);
        let tear = Bits(event.header.end.0 + 8 * weight.start_bytes);
        if tear < event.end {
            let cost = if region.is_fill(region.index(tear)) { TORN_BY_FILL } else { TORN };
            add(evidence + weight.start - cost, tear, cost_at(tear), true);
        }
    }

    let mut total = |reading: &RegionPath| match reading.last {
        None if start.is_in_gap => 0.0,
        Some(_) if !reading.is_in_gap && is_open(reading.end) => reading.evidence,
        _ => after_gap(reading, region.end()),
    };
    let totals: Vec<_> = readings.iter().map(&mut total).collect();
    let best = (0..readings.len()).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
    let (mut path, mut reading) = (Vec::new(), &readings[best]);
    while let Some((index, before)) = reading.last {
        let class = candidates[index].class.filter(|_| !reading.is_in_gap);
        path.push(Candidate { class, end: reading.end, ..candidates[index] });
        reading = &readings[before];
    }
    path.reverse();
    path
}
