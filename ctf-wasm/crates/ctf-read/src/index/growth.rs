//! Keeping an index when files or metadata have grown.

use super::{Chunk, Index, TrackIndex};
use crate::set::{NAMES_SETTING, part_of};
use crate::track_decoder::Checkpoint;
use crate::{Trace, TraceSet};
use std::collections::HashMap;
use std::sync::Arc;

/// How a stream file and its metadata compare with what they were.
#[derive(Clone, Copy)]
struct StreamChange {
    has_more_bytes: bool,
    has_more_metadata: bool,
}

impl Index {
    /// The part of the index that is still valid for `set`, which is the same traces opened again.
    /// Files may have been added, and bytes appended to streams and to metadata. A file that is no
    /// shorter than it was is trusted to start with the same bytes.
    #[must_use]
    pub fn carried_over(&self, set: Arc<TraceSet>) -> Self {
        let path = |set: &TraceSet, stream| set.stream_file(stream).path.clone();
        let streams = self.tracks.iter().flat_map(|it| it.streams.clone().map(move |at| (it, at)));
        let by_path: HashMap<_, _> = streams.map(|it| (path(&self.set, it.1), it)).collect();
        let mut metadata_changes = HashMap::new();
        let mut change = |old: usize, new: usize| {
            let (was, is) = (self.set.stream_file(old), set.stream_file(new));
            let traces = (self.set.streams[old].trace, set.streams[new].trace);
            let has_more_metadata = *metadata_changes
                .entry(traces)
                .or_insert_with(|| has_grown(&self.set.traces[traces.0], &set.traces[traces.1]));
            let sizes = (self.set.stream_size(old), set.stream_size(new));
            (was.path == is.path && sizes.0 <= sizes.1).then_some(StreamChange {
                has_more_bytes: sizes.0 < sizes.1 || self.set.is_growing != set.is_growing,
                has_more_metadata: has_more_metadata?,
            })
        };
        let mut index = Self::new(set.clone());
        for track in &mut index.tracks {
            let first = path(&set, track.streams.start);
            // The clock goes on from the parts that a flight recorder has deleted.
            let goes_on = |(old, at): &&(&Arc<TrackIndex>, usize)| {
                *at == old.streams.start || part_of(&first).is_some()
            };
            if let Some(&(old, start)) = by_path.get(&first).filter(goes_on) {
                let pairs = (start..old.streams.end).zip(track.streams.clone());
                let changes: Vec<_> = pairs.map_while(|(old, new)| change(old, new)).collect();
                carry_over(old, start, &changes, Arc::make_mut(track));
            }
        }
        index
    }
}

/// Whether the metadata is longer, or `None` if it is other metadata.
fn has_grown(old: &Trace, new: &Trace) -> Option<bool> {
    let (was, is) = (old.schema.metadata(), new.schema.metadata());
    let classes = |trace: &Trace| {
        let metadata = trace.schema.metadata();
        metadata.events.iter().map(|class| (class.stream, class.id)).collect::<Vec<_>>()
    };
    // A flight recorder changes this entry where it stands.
    let has_other_names = is.setting(NAMES_SETTING) != was.setting(NAMES_SETTING)
        && (is.uuid, is.fields.len()) == (was.uuid, was.fields.len());
    let is_same = (new.text.starts_with(&old.text) || has_other_names)
        && classes(new).starts_with(&classes(old))
        && is.clocks.starts_with(&was.clocks)
        && (was.dialect, was.native_order, was.sizes_in_bytes)
            == (is.dialect, is.native_order, is.sizes_in_bytes);
    is_same.then_some(new.text.len() > old.text.len())
}

/// Copies the chunks that are still valid. `changes` compares the files of `old` from `old_start`
/// with those of `new`, as far as they are the same files.
fn carry_over(old: &TrackIndex, old_start: usize, changes: &[StreamChange], new: &mut TrackIndex) {
    let new_start = new.streams.start;
    let moved = |stream: usize| stream - old_start + new_start;
    let checkpoint = |old: &Checkpoint| Checkpoint { stream: moved(old.stream), ..old.clone() };
    let chunks = &old.chunks[old.chunks.partition_point(|chunk| chunk.stream() < old_start)..];
    if let Some(first) = chunks.first().filter(|_| !changes.is_empty()) {
        new.tail = Some(checkpoint(&first.start));
    }
    let ends = chunks.iter().skip(1).map(|chunk| Some(&chunk.start)).chain([old.tail.as_ref()]);
    for (chunk, end) in chunks.iter().zip(ends) {
        let Some(change) = changes.get(chunk.stream() - old_start) else { return };
        let is_last_file = moved(chunk.stream()) + 1 == new.streams.end;
        let holds = match (chunk.packets, end) {
            // An event of a class that was not declared yet looked like damage.
            _ if change.has_more_metadata && chunk.problems.is_some() => false,
            (Some(_), end) => !change.has_more_bytes && (is_last_file || end.is_some()),
            (None, end) => {
                !(change.has_more_bytes || change.has_more_metadata)
                    || end.is_some_and(|end| end.bookmark.survives_growth(change.has_more_metadata))
            }
        };
        if !holds {
            return;
        }
        let mut chunk = chunk.clone();
        if old_start != new_start {
            let Chunk { start, first, last, .. } = Arc::make_mut(&mut chunk);
            for stream in [&mut start.stream, &mut first.position.stream, &mut last.position.stream]
            {
                *stream = moved(*stream);
            }
        }
        new.tail = end.filter(|_| !(is_last_file && chunk.packets.is_some())).map(checkpoint);
        new.chunks.push(chunk);
    }
}
