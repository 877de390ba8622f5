//! Merged events, packed for another thread.

use ctf_capture::KeptEvents;
use ctf_read::{Events, Round, TraceSet};
use std::sync::Arc;

/// Their work then takes far longer than handing it over, and their text still fits a core's cache.
const EVENTS: usize = 4096;
/// Each part has a cost, so a parcel of many takes this many events for each, up to four times as many.
const EVENTS_PER_PART: usize = 256;
/// Of the buffers that it alone keeps in memory.
const BYTES: usize = 512 << 10;
/// Only a buffer for one huge event or packet makes it keep this much.
const HEAVY_BYTES: usize = 4 << 20;

/// Some thousands of events in their order. It owns them, and has not copied their bytes.
pub struct Parcel {
    set: Arc<TraceSet>,
    parts: Vec<(usize, KeptEvents)>,
    runs: Vec<(usize, usize)>,
    /// By stream, the index of its last part.
    last_parts: Vec<Option<usize>>,
    events: usize,
    bytes: usize,
}

impl Parcel {
    /// An empty one, for events of `set`.
    pub fn new(set: &Arc<TraceSet>) -> Self {
        let (parts, runs, last_parts) = Default::default();
        Self { set: set.clone(), parts, runs, last_parts, events: 0, bytes: 0 }
    }

    /// Adds events of the stream with this index.
    #[inline]
    pub fn add(&mut self, stream: usize, events: &Events<'_>) {
        let part = self.keep(stream, events);
        self.runs.push((part, events.records().len()));
    }

    /// Adds the events of a reader's round.
    pub fn add_round(&mut self, round: &Round<'_>) {
        let parts = round.parts.iter().map(|(stream, events)| self.keep(*stream, events));
        let parts: Vec<_> = parts.collect();
        self.runs.extend(round.runs.iter().map(|&(part, count)| (parts[part], count)));
    }

    /// Gives the index of the part that now ends with them.
    #[inline]
    fn keep(&mut self, stream: usize, events: &Events<'_>) -> usize {
        self.events += events.records().len();
        self.last_parts.resize(self.set.streams.len(), None);
        let last = self.last_parts[stream];
        if let Some(last) = last.filter(|&last| self.parts[last].1.try_extend(events)) {
            return last;
        }
        let kept = KeptEvents::new(events);
        // The reader holds one buffer of each stream in any case.
        let is_more =
            last.map_or(kept.bytes() > BYTES, |last| !self.parts[last].1.shares_bytes_with(events));
        self.bytes += if is_more { kept.bytes() } else { 0 };
        self.parts.push((stream, kept));
        *self.last_parts[stream].insert(self.parts.len() - 1)
    }

    /// Whether it has no events.
    pub fn is_empty(&self) -> bool {
        self.events == 0
    }

    /// Whether it should be handed over.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.events >= (EVENTS_PER_PART * self.parts.len()).clamp(EVENTS, 4 * EVENTS)
            || self.bytes >= BYTES
    }

    /// Whether it takes so much memory that no other should be made while it lasts.
    pub fn is_heavy(&self) -> bool {
        self.bytes >= HEAVY_BYTES
    }

    /// Moves its events to a new parcel.
    #[must_use]
    pub fn take(&mut self) -> Self {
        let mut taken = std::mem::replace(self, Self::new(&self.set));
        taken.parts.iter().for_each(|(stream, _)| taken.last_parts[*stream] = None);
        self.last_parts = std::mem::take(&mut taken.last_parts);
        taken
    }

    /// Its events.
    pub fn round(&self) -> Round<'_> {
        let parts = self.parts.iter();
        let parts =
            parts.map(|(stream, its)| (*stream, its.events(self.set.stream_schema(*stream))));
        Round { parts: parts.collect(), runs: self.runs.clone() }
    }
}
