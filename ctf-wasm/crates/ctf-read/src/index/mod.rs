//! A sparse index: places where reading can start, and what lies between them.

mod chunk;
mod growth;
mod indexer;
mod lookahead;

pub use chunk::Chunk;
pub(crate) use chunk::spanning;
pub use indexer::Indexer;
pub use lookahead::{Lookahead, PassedEvents};

use crate::locate::PacketSamples;
use crate::mark::{TIMELESS, TrackPosition};
use crate::track_decoder::Checkpoint;
use crate::{Mark, Naming, Nanos, Problem, TraceSet};
use std::ops::Range;
use std::sync::Arc;

/// What is known about the events of some traces. An [`Indexer`] fills it in.
///
/// Every job works with any index, even an empty one, and is only faster with a fuller one. A clone
/// is cheap, and stays as it is while the original grows.
#[derive(Clone)]
pub struct Index {
    set: Arc<TraceSet>,
    pub(crate) tracks: Vec<Arc<TrackIndex>>,
}

#[derive(Clone)]
pub(crate) struct TrackIndex {
    pub streams: Range<usize>,
    pub chunks: Vec<Arc<Chunk>>,
    /// The start of what has not been indexed.
    pub tail: Option<Checkpoint>,
    pub samples: Arc<PacketSamples>,
}

impl TrackIndex {
    fn new(streams: Range<usize>) -> Self {
        let tail = Some(Checkpoint::start_of(streams.start));
        Self { streams, chunks: Vec::new(), tail, samples: Arc::default() }
    }

    /// The mark of the last indexed event.
    pub fn last_mark(&self) -> Option<Mark> {
        self.chunks.iter().rfind(|chunk| chunk.events > 0).map(|chunk| chunk.last)
    }

    /// The mark of the last indexed event of one stream.
    pub fn last_mark_in(&self, stream: usize) -> Option<Mark> {
        let end = self.chunks.partition_point(|chunk| chunk.stream() <= stream);
        let mut own = self.chunks[..end].iter().rev().take_while(|chunk| chunk.stream() == stream);
        own.find(|chunk| chunk.events > 0).map(|chunk| chunk.last)
    }

    /// A lower bound on the marks of the events from `position` on.
    pub fn mark_before(&self, position: TrackPosition) -> Mark {
        let before =
            &self.chunks[..self.chunks.partition_point(|chunk| chunk.last.position < position)];
        before
            .iter()
            .rfind(|chunk| chunk.events > 0)
            .map_or(Mark::FIRST, |chunk| chunk.last.after())
    }
}

impl Index {
    /// An empty index.
    pub fn new(set: Arc<TraceSet>) -> Self {
        let tracks = set.tracks.iter().map(|streams| Arc::new(TrackIndex::new(streams.clone())));
        Self { tracks: tracks.collect(), set }
    }

    /// The indexed traces.
    pub fn traces(&self) -> &Arc<TraceSet> {
        &self.set
    }

    /// A copy with [names for the addresses](TraceSet::name_addresses) in its traces.
    #[must_use]
    pub fn with_names(&self, namings: &[Naming]) -> Self {
        let mut named = self.clone();
        Arc::make_mut(&mut named.set).name_addresses(namings);
        named
    }

    /// A copy whose traces have these [names for filters](TraceSet::system_names).
    #[must_use]
    pub fn with_system_names(&self, names: Arc<crate::SystemNames>) -> Self {
        let mut named = self.clone();
        Arc::make_mut(&mut named.set).system_names = Some(names);
        named
    }

    /// Whether it covers all events.
    pub fn is_complete(&self) -> bool {
        self.tracks.iter().all(|track| track.tail.is_none())
    }

    /// It covers all the events before this place.
    pub fn frontier(&self) -> Mark {
        let tails = self.tracks.iter().filter_map(|track| track.tail.as_ref());
        tails.map(Checkpoint::floor).min().unwrap_or(Mark::LAST)
    }

    /// For each track, the latest time among the events that it covers, if any has one.
    pub fn reached(&self) -> impl Iterator<Item = Option<Nanos>> {
        let reached = self.tracks.iter().map(|track| Some(track.last_mark()?.reached));
        reached.map(|time| time.filter(|&time| time != TIMELESS))
    }

    /// A copy that ends where indexing has got to, so that a query reads nothing beyond.
    #[must_use]
    pub fn covered_part(&self) -> Self {
        let mut part = self.clone();
        for track in part.tracks.iter_mut().filter(|track| track.tail.is_some()) {
            Arc::make_mut(track).tail = None;
        }
        part
    }

    /// The number of events that it covers.
    pub fn events(&self) -> u64 {
        self.chunks().map(|chunk| chunk.events).sum()
    }

    /// At least this many events lie before [`Index::frontier`].
    pub fn events_before_frontier(&self) -> u64 {
        let frontier = self.frontier();
        self.chunks().filter(|chunk| chunk.last < frontier).map(|chunk| chunk.events).sum()
    }

    /// The first 100 problems of each kind and severity in the streams, and the number of all.
    pub fn problems(&self) -> (Vec<Problem>, u64) {
        let with_problems =
            || self.chunks().filter_map(|chunk| Some((chunk.stream(), chunk.problems.as_ref()?)));
        let text = with_problems()
            .filter(|(_, problems)| problems.is_other_file)
            .map(|(stream, _)| stream);
        let only_text = Problem::of_only_text(&self.set, &text.collect::<Vec<_>>());
        let count = with_problems().map(|(_, problems)| problems.count).sum::<u64>()
            + u64::from(only_text.is_some());
        let listed = with_problems().flat_map(|(_, problems)| problems.listed.iter().cloned());
        (listed.chain(only_text.map(|(_, problem)| problem)).collect(), count)
    }

    /// The bytes of memory that it takes.
    pub fn bytes(&self) -> usize {
        let track = |track: &Arc<TrackIndex>| {
            let earlier = [None].into_iter().chain(track.chunks.iter().map(|chunk| Some(&**chunk)));
            let chunks =
                track.chunks.iter().zip(earlier).map(|(chunk, earlier)| chunk.bytes(earlier));
            size_of::<TrackIndex>() + chunks.sum::<usize>()
        };
        self.tracks.iter().map(track).sum()
    }

    pub(crate) fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.tracks.iter().flat_map(|track| &track.chunks).map(|chunk| &**chunk)
    }
}
