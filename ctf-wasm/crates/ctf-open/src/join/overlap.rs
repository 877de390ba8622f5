//! Files that share packets, as snapshots of one LTTng session do. Each packet is kept once.

use super::{follows, head_at};
use ctf_capture::PacketSummary;
use ctf_read::{PacketSampler, Port, Section, TraceSet};
use std::ops::Range;

/// Two packets are taken for one if their events start and end with this many equal bytes.
const COMPARED_BYTES: u64 = 1 << 10;

/// A packet as one file has it.
struct Version {
    stream: usize,
    packet: PacketSummary,
    /// The bytes of its events, counted from its start.
    content: Range<u64>,
    /// Where the next packet was found. Any bytes before that are damage.
    next: u64,
}

/// Removes from the `files` of one stream each packet that another of them has as fully or more so.
/// Takes and returns the files in order, each with its first packet. A file with no packets left is
/// dropped.
pub(super) async fn remove(
    port: &Port,
    set: &mut TraceSet,
    files: Vec<(PacketSummary, usize)>,
) -> Vec<(PacketSummary, usize)> {
    // Each group has the last packet that any of its files has.
    let mut groups = Vec::<(PacketSummary, Vec<_>)>::new();
    for (first, stream) in files {
        let last = PacketSampler::new(port, set, stream..stream + 1).last_packet(first).await;
        match groups.last_mut().filter(|(reached, _)| !follows(reached, &first, true)) {
            Some((reached, group)) => {
                *reached = std::cmp::max_by_key(*reached, last, |it| (it.sequence, it.opened));
                group.push((first, stream));
            }
            None => groups.push((last, vec![(first, stream)])),
        }
    }
    let mut kept = Vec::new();
    for (_, group) in groups {
        let Some(shares) = share_out(port, set, &group).await else {
            kept.extend(group);
            continue;
        };
        for (mut first, stream, sections) in shares {
            let whole =
                Section { file: set.streams[stream].file, bytes: 0..set.stream_size(stream) };
            if sections != [whole] {
                set.splice(stream, sections);
            }
            first.offset = 0;
            kept.push((first, stream));
        }
    }
    kept
}

/// For each file that keeps anything: its new first packet, its stream and its sections. `None` if
/// the files do not hold the same packets, as with two selections from one trace.
async fn share_out(
    port: &Port,
    set: &TraceSet,
    files: &[(PacketSummary, usize)],
) -> Option<Vec<(PacketSummary, usize, Vec<Section>)>> {
    (files.len() > 1 && files.iter().all(|&(_, stream)| !set.is_spliced(stream))).then_some(())?;
    let mut versions = Vec::new();
    for &(first, stream) in files {
        list(port, set, stream, first, &mut versions).await?;
    }
    let orders: [fn(&Version) -> Option<i128>; 2] = [
        |version| Some(version.packet.sequence?.0.into()),
        |version| Some(version.packet.opened?.0),
    ];
    let rises = |order: &fn(&Version) -> Option<i128>| {
        let is_next = |pair: &[Version]| {
            pair[0].stream != pair[1].stream || order(&pair[0]) < order(&pair[1])
        };
        versions.iter().all(|version| order(version).is_some()) && versions.windows(2).all(is_next)
    };
    let order = orders.into_iter().find(rises)?;
    versions.sort_by_key(order);

    let mut shares = Vec::<(PacketSummary, usize, Vec<Section>)>::new();
    for same in versions.chunk_by(|one, other| order(one) == order(other)) {
        // The first of the fullest. A packet that was still open in one snapshot has grown in the next.
        let best = same.iter().rev().max_by_key(|it| (it.content.end, it.packet.closed))?;
        if shares.iter().all(|(_, stream, _)| *stream != best.stream) {
            shares.push((best.packet, best.stream, Vec::new()));
        }
        let (_, _, sections) = shares.last_mut()?;
        append(sections, set, best.stream, best.packet.offset..best.next);
        for other in same.iter().filter(|other| other.stream != best.stream) {
            is_start_of(port, set, other, best).await?.then_some(())?;
            append(sections, set, other.stream, other.packet.end()..other.next);
        }
    }
    Some(shares)
}

async fn list(
    port: &Port,
    set: &TraceSet,
    stream: usize,
    first: PacketSummary,
    versions: &mut Vec<Version>,
) -> Option<()> {
    let mut sampler = PacketSampler::new(port, set, stream..stream + 1);
    let (mut next, size) = (Some(first), sampler.size());
    while let Some(packet) = next {
        (packet.stream == first.stream).then_some(())?;
        let head = head_at(port, set, stream, packet.offset).await?;
        let content = head.head.ceil_bytes()..head.size?.0.floor_bytes().min(packet.size);
        next = sampler.packet_near(&packet, packet.end(), size).await;
        versions.push(Version { stream, packet, content, next: next.map_or(size, |it| it.offset) });
    }
    Some(())
}

/// LTTng may end a snapshot with an empty packet, whose number the next real one then gets.
async fn is_start_of(port: &Port, set: &TraceSet, part: &Version, whole: &Version) -> Option<bool> {
    let Range { start, end } = part.content;
    if start >= end || part.packet.opened != whole.packet.opened {
        return Some(start >= end);
    }
    let length = (end - start).min(COMPARED_BYTES);
    for from in [start, end - length] {
        let bytes =
            |version: &Version| version.packet.offset + from..version.packet.offset + from + length;
        let own = set.read(port, part.stream, bytes(part)).await.ok()?;
        if own != set.read(port, whole.stream, bytes(whole)).await.ok()? {
            return Some(false);
        }
    }
    Some(true)
}

fn append(sections: &mut Vec<Section>, set: &TraceSet, stream: usize, bytes: Range<u64>) {
    let file = set.streams[stream].file;
    match sections.last_mut() {
        _ if bytes.is_empty() => {}
        Some(last) if (last.file, last.bytes.end) == (file, bytes.start) => {
            last.bytes.end = bytes.end
        }
        _ => sections.push(Section { file, bytes }),
    }
}
