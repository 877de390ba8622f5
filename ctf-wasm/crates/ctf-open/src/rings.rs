//! Rings of packets as a dump of memory has them: the newest before the oldest, amid other bytes.

use ctf_capture::{PacketSummary, counted};
use ctf_core::limits;
use ctf_read::{PacketSampler, Port, Problem, ProblemKind, Section, Severity, TraceSet};

/// A ring goes on after up to this many slots that hold no packet.
const SPOILT_SLOTS: u64 = 2;
/// The newest packet is followed by the oldest within this many times the longest other step.
const USUAL_STEPS: i128 = 4;
/// In a file that is too large for a ring, the first packet is looked for this far.
const SEARCHED_BYTES: u64 = 1 << 20;

/// If the stream with this index has rings that have wrapped, makes it start with their oldest packets.
pub(crate) async fn unroll(port: &Port, set: &mut TraceSet, stream: usize) {
    let mut sampler = PacketSampler::new(port, set, stream..stream + 1);
    let fits = sampler.size() <= limits::RING_DUMP_BYTES;
    let chains =
        if fits { find_chains(&mut sampler).await.unwrap_or_default() } else { Vec::new() };
    if !fits || chains.iter().map(Vec::len).sum::<usize>() >= limits::RING_PACKETS {
        if seems_wrapped(sampler).await == Some(true) {
            warn_of_limits(set, stream);
        }
        return;
    }
    let oldest: Vec<_> = chains.iter().map(|chain| oldest(chain)).collect();
    let Some((ring, start)) =
        chains.iter().zip(&oldest).find_map(|(chain, at)| Some((chain, (*at)?)))
    else {
        return;
    };
    // Between the gaps of a long damaged stream, a few packets can look like a ring by chance.
    let wrapped = chains.iter().zip(&oldest).filter(|(_, oldest)| oldest.is_some());
    let wrapped: usize = wrapped.map(|(chain, _)| chain.len()).sum();
    if 4 * wrapped < chains.iter().map(Vec::len).sum() {
        return;
    }
    let file = set.streams[stream].file;
    let sections = chains.iter().zip(oldest).flat_map(|(chain, oldest)| {
        let (first, end) = (chain[0].offset, chain[chain.len() - 1].end());
        let oldest = chain[oldest.unwrap_or(0)].offset;
        [Section { file, bytes: oldest..end }, Section { file, bytes: first..oldest }]
    });
    let message = format!(
        "this is a ring of {} that has wrapped, so it is read from its oldest, at byte {}",
        counted(ring.len() as u64, "packet"),
        ring[start].offset,
    );
    let problem =
        Problem::new(Severity::Warning, ProblemKind::File, &set.files[file].path, message);
    set.problems.push(problem.at_byte(ring[0].offset));
    set.splice(stream, sections.collect());
}

/// Whether the last packet plainly comes before the first, which a narrow timestamp cannot show.
async fn seems_wrapped(mut sampler: PacketSampler<'_>) -> Option<bool> {
    let first = match sampler.packet_at(0).await {
        None if sampler.has_magic() => sampler.search(0, SEARCHED_BYTES.min(sampler.size())).await,
        found => found,
    }?;
    let last = sampler.last_packet(first).await;
    let is_plain = is_next(&last, &first).is_some() || first.stamp?.1 >= 64;
    Some(is_plain && last.stream == first.stream && may_precede(&last, &first))
}

fn warn_of_limits(set: &mut TraceSet, stream: usize) {
    let message = format!(
        "this may be a ring that has wrapped, but it is read in its own order, since a ring has under {} packets and at most {} GiB",
        limits::RING_PACKETS,
        limits::RING_DUMP_BYTES >> 30,
    );
    let path = &set.stream_file(stream).path;
    set.problems.push(Problem::new(Severity::Warning, ProblemKind::File, path, message));
}

/// Each run of packets that lie side by side, unless the stream is plainly no ring.
async fn find_chains(sampler: &mut PacketSampler<'_>) -> Option<Vec<Vec<PacketSummary>>> {
    let size = sampler.size();
    let (mut chains, mut next, mut passed) = (Vec::new(), sampler.packet_at(0).await, 0);
    if let Some(first) = next {
        let last = sampler.last_packet(first).await;
        let is_in_dump = size - last.end() > last.size && sampler.has_magic();
        (is_in_dump || last != first && may_precede(&last, &first)).then_some(())?;
    }
    loop {
        if next.is_none() && sampler.has_magic() {
            next = sampler.search(passed, size).await;
        }
        let Some(mut first) = next.take() else { return Some(chains) };
        // A search passes over a packet that was still being filled.
        while let Some(offset) = first.offset.checked_sub(first.size).filter(|&at| at >= passed)
            && let Some(mut earlier) = sampler.packet_at(offset).await
        {
            earlier.size = first.size;
            first = earlier;
        }
        let chain = follow(sampler, first).await;
        passed = chain[chain.len() - 1].end();
        chains.push(chain);
        if chains.iter().map(Vec::len).sum::<usize>() >= limits::RING_PACKETS {
            return Some(chains);
        }
        (chains.len() < 64).then_some(())?;
    }
}

async fn follow(sampler: &mut PacketSampler<'_>, first: PacketSummary) -> Vec<PacketSummary> {
    let (mut chain, mut slots) = (vec![first], 0);
    while slots <= SPOILT_SLOTS && chain.len() < limits::RING_PACKETS {
        let last = chain[chain.len() - 1];
        match sampler.packet_at(last.end().saturating_add(slots * last.size)).await {
            Some(mut next) => {
                next.size = if next.has_size { next.size } else { next.size.min(last.size) };
                chain.push(next);
                slots = 0;
            }
            None => slots += 1,
        }
    }
    chain
}

/// The cycles from one packet's beginning to another's, whichever way is shorter.
fn cycles_between(from: &PacketSummary, to: &PacketSummary) -> Option<i128> {
    cycles_from(from.stamp?.0, to)
}

fn cycles_from(from: u64, to: &PacketSummary) -> Option<i128> {
    let (to, bits) = to.stamp.filter(|&(_, bits)| bits >= 16)?;
    let spare = if bits >= 64 { 0 } else { 128 - bits };
    Some((i128::from(to) - i128::from(from)) << spare >> spare)
}

fn is_next(earlier: &PacketSummary, later: &PacketSummary) -> Option<bool> {
    count_between(earlier, later).map(|count| count == 1)
}

/// How far the sequence number has gone on, if the two have numbers to compare.
fn count_between(earlier: &PacketSummary, later: &PacketSummary) -> Option<u64> {
    let ((from, _), (to, bits)) = earlier.sequence.zip(later.sequence)?;
    let step = to.wrapping_sub(from) & u64::MAX >> (64 - bits.clamp(1, 64));
    (earlier.stream == later.stream && from | to != 0).then_some(step)
}

fn may_precede(earlier: &PacketSummary, later: &PacketSummary) -> bool {
    let cycles = cycles_between(earlier, later);
    match is_next(earlier, later) {
        Some(is_next) => is_next && cycles.is_none_or(|cycles| cycles >= 0),
        // The packets of several processors are a little out of order.
        None => cycles.is_some_and(|cycles| {
            cycles > 0
                || earlier.stream != later.stream
                    && earlier.closed >= later.opened
                    && later.closed >= earlier.opened
        }),
    }
}

/// Whether the first packet's counter, if it has one, goes on from the last of its own stream.
fn counts_on_to_first(chain: &[PacketSummary]) -> bool {
    let last = chain[1..].iter().rfind(|packet| packet.stream == chain[0].stream);
    // Streams may share one counter.
    last.and_then(|last| count_between(last, &chain[0]))
        .is_none_or(|count| (1..chain.len() as u64).contains(&count))
}

/// The index of the oldest packet, if the chain is a ring that has wrapped.
fn oldest(chain: &[PacketSummary]) -> Option<usize> {
    let (first, last) = (chain.first()?, chain.last()?);
    let pairs = || (1..).zip(chain.windows(2));
    (chain.len() > 1 && may_precede(last, first) && counts_on_to_first(chain)).then_some(())?;
    let steps: Option<Vec<_>> =
        pairs().map(|(at, pair)| Some((cycles_between(&pair[0], &pair[1])?, at))).collect();
    let Some(steps) = steps else {
        let mut breaks = pairs().filter(|(_, pair)| is_next(&pair[0], &pair[1]) != Some(true));
        return breaks.next().map(|(at, _)| at).filter(|_| breaks.next().is_none());
    };
    let &(fall, at) = steps.iter().min().filter(|(fall, _)| *fall < 0)?;
    let others = steps.iter().filter(|(_, its)| *its != at).map(|(step, _)| *step);
    let is_only_fall = others.clone().all(|step| step > fall / 2);
    // With narrow timestamps, a file that has a silence can end about where it began, by chance.
    let is_seamless = is_next(last, first) == Some(true) || {
        let (seam, longest) = (cycles_between(last, first)?, others.clone().max()?);
        let pause = last.end_stamp.and_then(|end| cycles_from(end, first));
        others.sum::<i128>() + seam + fall == 0
            && pause.map_or(seam <= USUAL_STEPS * longest, |pause| pause <= longest)
    };
    // A packet of another stream may only have been open for longer.
    let falls_in_a_stream = chain[at..].iter().take(64).any(|after| {
        let before = chain[..at].iter().rfind(|before| before.stream == after.stream);
        before.is_some_and(|before| {
            is_next(before, after) != Some(true) && cycles_between(before, after) < Some(0)
        })
    });
    (is_only_fall && is_seamless && falls_in_a_stream).then_some(at)
}
