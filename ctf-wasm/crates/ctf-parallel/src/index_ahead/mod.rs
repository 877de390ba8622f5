//! Indexing with helpers that share no memory with the indexer, as the workers of a page.

mod scanned;

pub use scanned::scan_stretch;

use crate::stretches::{Planner, Stretch, has_stretches};
use ctf_capture::StreamReader;
use ctf_read::{Lookahead, PassedEvents, TraceSet};
use std::collections::{BTreeMap, VecDeque};
use std::task::Poll;

/// A browser takes as long to start reading at a new place as to read some megabytes.
const STRETCH_BYTES: u64 = 16 << 20;
/// A helper has this much in memory at a time.
const PART_BYTES: u64 = 2 << 20;
/// A chunk of the index cannot end inside a packet that was passed over, so larger ones would slow seeks.
const LARGEST_PACKET: u64 = 256 << 10;
/// An indexer keeps the readers of so many tracks, and each has stretches under way.
const MOST_TRACKS: usize = 8;

/// What a helper is to do.
#[derive(Clone, Debug)]
pub struct ScanOrder {
    /// For [`IndexAhead::deliver`].
    pub id: u32,
    /// The index of the stream.
    pub stream: usize,
    /// What to scan of it in turn, each with the end of the bytes that this takes. That may lie beyond
    /// the end of the file. Their results are joined.
    pub parts: Vec<(Stretch, u64)>,
}

#[derive(Default)]
struct StreamAhead {
    planner: Planner,
    /// The id and the end of each stretch under way.
    ordered: VecDeque<(u32, u64)>,
    /// How much of the first one's result has been used.
    used: usize,
}

/// Orders scans, and has an indexer pass over their results. It is pending while it waits for one.
pub struct IndexAhead {
    /// The indexer reads this much of each stream itself, while the helpers start.
    head_bytes: u64,
    orders_per_stream: usize,
    streams: BTreeMap<usize, StreamAhead>,
    /// The orders that have yet to be taken.
    pub new_orders: Vec<ScanOrder>,
    /// By the id of each order that is still wanted.
    results: BTreeMap<u32, Option<Vec<u8>>>,
    next_id: u32,
    /// The order that the last leap is waiting for.
    pub awaited: Option<u32>,
    /// The events that were passed over.
    pub passed_events: u64,
}

impl IndexAhead {
    /// For so many `helpers`, unless no stream has twice `head_bytes` of packets.
    pub fn new(set: &TraceSet, helpers: usize, head_bytes: u64) -> Option<Self> {
        let is_long =
            |stream| has_stretches(set, stream) && set.stream_size(stream) / 2 >= head_bytes;
        let helps = !set.is_growing
            && set.tracks.len() <= MOST_TRACKS
            && (0..set.streams.len()).any(is_long);
        let (streams, new_orders, results) = Default::default();
        helps.then_some(Self {
            head_bytes,
            orders_per_stream: helpers + 1,
            streams,
            new_orders,
            results,
            next_id: 0,
            awaited: None,
            passed_events: 0,
        })
    }

    /// Takes what [`scan_stretch`] has given for an order. No bytes say that it could not be done.
    pub fn deliver(&mut self, id: u32, result: Vec<u8>) {
        self.results.entry(id).and_modify(|place| *place = Some(result));
    }
}

impl Lookahead for IndexAhead {
    fn leap(
        &mut self,
        set: &TraceSet,
        stream: usize,
        reader: &mut StreamReader,
    ) -> Poll<Option<PassedEvents>> {
        let its = self.streams.entry(stream).or_insert_with(|| {
            reader.break_at(if has_stretches(set, stream) { self.head_bytes } else { u64::MAX });
            StreamAhead::default()
        });
        let Some(here) = reader.boundary() else { return Poll::Ready(None) };
        while its.ordered.len() < self.orders_per_stream
            && here.bytes <= LARGEST_PACKET
            && let Some(stretch) = its.planner.next(here, STRETCH_BYTES, set.stream_size(stream))
        {
            let (id, end) = (self.next_id, stretch.range.end);
            self.next_id += 1;
            self.results.insert(id, None);
            its.ordered.push_back((id, end));
            let parts = its.planner.split(here, stretch.range, PART_BYTES);
            let slack = 2 * here.bytes + scanned::SLACK_BYTES;
            let parts = parts.map(|part| (part.clone(), part.range.end + slack)).collect();
            self.new_orders.push(ScanOrder { id, stream, parts });
        }
        let Some(&(id, end)) = its.ordered.front() else { return Poll::Ready(None) };
        self.awaited = Some(id).filter(|id| self.results[id].is_none());
        let Some(result) = &self.results[&id] else { return Poll::Pending };
        let piece = scanned::next_piece(result, &mut its.used, set.stream_schema(stream));
        let piece = piece.filter(|(log, _)| reader.pass(log));
        if piece.as_ref().is_none_or(|(log, _)| log.end >= end) {
            let given_up =
                if its.planner.conclude(reader, piece.is_some()) { 1 } else { its.ordered.len() };
            its.ordered.drain(..given_up).for_each(|(id, _)| _ = self.results.remove(&id));
            its.used = 0;
        }
        self.passed_events += piece.as_ref().map_or(0, |(log, _)| log.events);
        Poll::Ready(piece.map(|(_, events)| events))
    }
}
