//! Finding the files that go on from one another, as those of a stream that was rotated.

mod overlap;
mod parts;

use ctf_capture::{PacketSummary, StreamKey};
use ctf_core::{Packet, Role};
use ctf_read::{Origin, PacketSampler, Port, Stream, TraceSet, origin};
use std::collections::BTreeMap;
use std::ops::Range;

/// A header and a context are looked for in this many bytes.
const HEAD_BYTES: u64 = 4 << 10;

/// Sorts the streams of `set`, and groups them into tracks.
pub(crate) async fn arrange(port: &Port, set: &mut TraceSet) {
    set.streams.sort_by_key(|stream| set.files[stream.file].name());
    let mut keys = vec![None; set.streams.len()];
    let mut tracks = find_tracks(port, set, &mut keys).await;
    tracks.sort();
    // Events of one time come in this order, which is Babeltrace's as far as that is of whole streams.
    tracks.sort_by_cached_key(|track| {
        let metadata = set.stream_schema(track[0]).metadata();
        let host = metadata.setting("hostname").map(ToString::to_string);
        let ids = keys[track[0]].map(|key| (metadata.streams[key.class as usize].id, key.instance));
        (metadata.uuid.is_none(), metadata.uuid, host, ids.is_none(), ids)
    });
    let streams: Vec<Stream> = tracks.iter().flatten().map(|&stream| set.streams[stream]).collect();
    let span = |end: &mut usize, track: &Vec<usize>| -> Option<Range<usize>> {
        Some(std::mem::replace(end, *end + track.len())..*end)
    };
    (set.streams, set.tracks) = (streams, tracks.iter().scan(0, span).collect());
}

/// It notes in `keys` which stream each file starts with, where that can matter.
async fn find_tracks(
    port: &Port,
    set: &mut TraceSet,
    keys: &mut [Option<StreamKey>],
) -> Vec<Vec<usize>> {
    let mut streams = (0..set.streams.len()).collect();
    let mut tracks = parts::take_tracks(port, set, &mut streams).await;
    let mut by_origin = BTreeMap::<_, Vec<_>>::new();
    for stream in streams {
        by_origin.entry(origin(set, set.streams[stream].trace)).or_default().push(stream);
    }
    let mut by_stream = BTreeMap::<(Origin, StreamKey), Vec<_>>::new();
    for (origin, streams) in by_origin {
        let tells_apart =
            |role: &Role| matches!(role, Role::StreamClassId | Role::StreamId | Role::Cpu);
        let fields = &set.stream_schema(streams[0]).metadata().fields;
        let has_ids =
            streams.len() > 1 && fields.iter().flat_map(|field| &field.roles).any(tells_apart);
        for &stream in &streams {
            let first = match streams.len() {
                1 => None,
                _ => PacketSampler::new(port, set, stream..stream + 1).packet_at(0).await,
            };
            keys[stream] = first.map(|first| first.stream);
            if has_ids && keys[stream].is_none_or(|key| key.instance.is_none()) {
                keys[stream] =
                    head_at(port, set, stream, 0).await.map(|head| StreamKey::on_link(&head));
            }
            match first {
                Some(first) => {
                    by_stream.entry((origin, first.stream)).or_default().push((first, stream))
                }
                None => tracks.push(vec![stream]),
            }
        }
    }
    for ((origin, key), mut files) in by_stream {
        files.sort_by_key(|(first, _)| (first.opened, first.sequence));
        if matches!(origin, Origin::Session(_)) && key.instance.is_some() && files.len() > 1 {
            files = overlap::remove(port, set, files).await;
        }
        let mut previous = None;
        for (first, stream) in files {
            let last = match previous.replace((first, stream)) {
                // A file that starts no later than this one is no predecessor, whatever its end.
                Some((its_first, _)) if !follows(&its_first, &first, false) => None,
                Some((its_first, file)) => {
                    let mut sampler = PacketSampler::new(port, set, file..file + 1);
                    Some(sampler.last_packet(its_first).await)
                }
                None => None,
            };
            match tracks
                .last_mut()
                .filter(|_| last.is_some_and(|last| follows(&last, &first, true)))
            {
                Some(track) => track.push(stream),
                None => tracks.push(vec![stream]),
            }
        }
    }
    tracks
}

/// Whether the packet `later` can come after `earlier` in one stream, and if `is_next`, directly.
fn follows(earlier: &PacketSummary, later: &PacketSummary, is_next: bool) -> bool {
    let by_time =
        earlier.closed.or(earlier.opened).zip(later.opened).map(|(end, start)| end <= start);
    let step = earlier.sequence.zip(later.sequence).map(|((from, _), (to, bits))| {
        let mask = u64::MAX >> (64 - bits.clamp(1, 64));
        // Only the times can show whether a narrow counter has wrapped or gone back.
        if to < from && (bits >= 32 || by_time.is_none()) {
            0
        } else {
            to.wrapping_sub(from) & mask
        }
    });
    match (earlier.stream == later.stream, by_time, step) {
        (false, ..) | (_, Some(false), _) | (_, None, None) => false,
        _ if !is_next => step.is_none_or(|step| step > 0) || by_time.is_some(),
        // With no id to go by, two streams would pass for one if they merely ran one after another.
        _ if later.stream.instance.is_none() => step == Some(1),
        _ => step.is_none_or(|step| step > 0),
    }
}

/// The header and the context at `offset`.
async fn head_at(port: &Port, set: &TraceSet, stream: usize, offset: u64) -> Option<Packet> {
    let bytes = set.read(port, stream, offset..offset + HEAD_BYTES).await.ok()?;
    let schema = &set.traces[set.streams[stream].trace].schema;
    schema.program().read_packet(&bytes, &mut schema.slots()).ok()
}
