//! The numbered parts in which a flight recorder of `hw-bridge` writes a stream.

use super::head_at;
use ctf_read::{Port, Section, TraceSet, part_of};
use std::collections::BTreeMap;

/// Takes the parts out of `streams`, as tracks. They are recognised by name, since they may have no
/// packets, or none with a counter or a wide time.
pub(super) async fn take_tracks(
    port: &Port,
    set: &mut TraceSet,
    streams: &mut Vec<usize>,
) -> Vec<Vec<usize>> {
    let mut by_whole = BTreeMap::<_, Vec<_>>::new();
    for stream in std::mem::take(streams) {
        let path = &*set.stream_file(stream).path;
        // A join that was cut short leaves the first parts under the name of the whole.
        let (whole, number) = part_of(path).map_or((path, None), |(it, at)| (it, Some(at)));
        by_whole.entry((set.streams[stream].trace, whole)).or_default().push((number, stream));
    }
    let mut tracks = Vec::new();
    for mut parts in by_whole.into_values() {
        parts.sort();
        // A file that is named twice is read twice.
        let is_track = parts.len() > 1 && parts.windows(2).all(|pair| pair[0].0 < pair[1].0);
        let parts = parts.into_iter().map(|(_, stream)| stream);
        if is_track { tracks.push(parts.collect::<Vec<_>>()) } else { streams.extend(parts) }
    }
    streams.sort();
    for track in &tracks {
        share_head(port, set, track).await;
    }
    tracks
}

/// A stream with no packets has one header. This puts it before each part that lacks a copy.
async fn share_head(port: &Port, set: &mut TraceSet, track: &[usize]) -> Option<()> {
    let packet = head_at(port, set, track[0], 0).await.filter(|packet| packet.size.is_none())?;
    let bytes = Some(0..packet.head.ceil_bytes()).filter(|bytes| !bytes.is_empty())?;
    let head = set.read(port, track[0], bytes.clone()).await.ok()?;
    for &part in &track[1..] {
        let (file, size) = (set.streams[part].file, set.stream_size(part));
        if !head.starts_with(&set.read(port, part, bytes.clone()).await.ok()?) {
            let shared = Section { file: set.streams[track[0]].file, bytes: bytes.clone() };
            set.splice(part, vec![shared, Section { file, bytes: 0..size }]);
        }
    }
    Some(())
}
