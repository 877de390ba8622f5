//! Files that have the packets of several streams, as a link carries them.
//!
//! Each such stream becomes a track of its own over the whole file, so that they merge by time.

use ctf_capture::{PacketSummary, Share, StreamKey};
use ctf_core::Role;
use ctf_read::{PacketSampler, Port, Stream, TraceSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The streams of a file are looked for in this many packets at most, at each of `SAMPLED_PLACES`.
const SAMPLED_PACKETS: usize = 32;
const SAMPLED_PLACES: u64 = 4;
/// Each track reads the whole file. Any further streams share the first.
const MOST_TRACKS: usize = 16;

/// Splits the tracks that are one file of several streams. With `keeps_order`, the file stays one
/// track, in which each stream has its own counters.
pub(crate) async fn split(
    port: &Port,
    set: &mut TraceSet,
    is_raw: impl Fn(&TraceSet, usize) -> bool,
    keeps_order: bool,
) {
    let (mut streams, mut tracks) = (Vec::<Stream>::new(), Vec::new());
    for track in set.tracks.clone() {
        let stream = track.start;
        let shares = match track.len() == 1 && is_raw(set, stream) && may_be_shared(set, stream) {
            true => {
                shares(&sample(PacketSampler::new(port, set, track.clone())).await, keeps_order)
            }
            false => Vec::new(),
        };
        if shares.is_empty() {
            tracks.push(streams.len()..streams.len() + track.len());
            streams.extend(&set.streams[track]);
        }
        for (share, label) in shares {
            tracks.push(streams.len()..streams.len() + 1);
            let label =
                label.map(|key| key.name_in(&set.traces[set.streams[stream].trace].schema).into());
            streams.push(set.share_of(stream, share, label));
        }
    }
    (set.streams, set.tracks) = (streams, tracks);
}

fn may_be_shared(set: &TraceSet, stream: usize) -> bool {
    let metadata = set.traces[set.streams[stream].trace].schema.metadata();
    let tells_apart = |role: &Role| matches!(role, Role::StreamId | Role::Cpu);
    metadata.streams.len() > 1
        || metadata.fields.iter().any(|field| field.roles.iter().any(tells_apart))
}

/// Some runs of consecutive packets, in the order of the file.
async fn sample(mut sampler: PacketSampler<'_>) -> Vec<Vec<PacketSummary>> {
    let (size, mut runs) = (sampler.size(), Vec::<Vec<PacketSummary>>::new());
    for place in 0..SAMPLED_PLACES {
        let mut next = match runs.last().and_then(|run| run.last()) {
            None => sampler.first_packet().await,
            Some(last) => sampler.packet_near(last, size / SAMPLED_PLACES * place, size).await,
        };
        let mut run = Vec::new();
        while let Some(packet) = next.filter(|_| run.len() < SAMPLED_PACKETS >> place.min(2)) {
            run.push(packet);
            next = sampler.packet_at(packet.end()).await;
        }
        if run.is_empty() {
            break;
        }
        runs.push(run);
    }
    runs
}

/// The share of each track, and the stream that labels it. Empty if the file has only one stream.
fn shares(runs: &[Vec<PacketSummary>], keeps_order: bool) -> Vec<(Share, Option<StreamKey>)> {
    let (mut latest, mut has_restart) = (BTreeMap::new(), false);
    for packet in runs.iter().flatten() {
        has_restart |= latest.insert(packet.stream, packet.opened) > Some(packet.opened);
    }
    if latest.len() < 2 || is_one_stream(runs) {
        return Vec::new();
    }
    // Runs follow one another in the file, whatever their times.
    if keeps_order || has_restart || runs.iter().flatten().any(|packet| !packet.has_clock) {
        return vec![(Share { others: Arc::default(), own: None }, None)];
    }
    let keys: Vec<_> = latest.into_keys().take(MOST_TRACKS).collect();
    let others: Arc<[_]> = keys[1..].into();
    let share = |&key: &StreamKey| {
        (Share { others: others.clone(), own: Some(key).filter(|&key| key != keys[0]) }, Some(key))
    };
    keys.iter().map(share).collect()
}

/// Whether the counters run on from packet to packet, as for a stream that moves between processors.
fn is_one_stream(runs: &[Vec<PacketSummary>]) -> bool {
    let pairs = || runs.iter().flat_map(|run| run.windows(2));
    let runs_on = |pair: &[PacketSummary]| {
        let (from, to) = (&pair[0], &pair[1]);
        from.stream.class == to.stream.class
            && from.closed.or(from.opened) <= to.opened
            && from.discarded <= to.discarded
            && from
                .sequence
                .zip(to.sequence)
                .is_none_or(|(from, to)| from.0.wrapping_add(1) == to.0)
    };
    let counts = |pair: &[PacketSummary]| {
        pair[0].stream != pair[1].stream
            && (pair[0].sequence.is_some() || pair[0].discarded > Some(0))
    };
    pairs().all(runs_on) && pairs().any(counts)
}
