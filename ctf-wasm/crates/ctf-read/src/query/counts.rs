//! Counting events.

use super::{Measure, known_counts};
use crate::index::Chunk;
use crate::{Item, Selection, TraceSet};

/// The number of events in all, by stream and by class.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// In all.
    pub events: u64,
    /// For each stream.
    pub streams: Vec<u64>,
    /// For each class of each trace.
    pub classes: Vec<Vec<u64>>,
    /// The trace of each stream.
    traces: Vec<usize>,
}

impl Counts {
    /// All at zero.
    pub fn new(set: &TraceSet) -> Self {
        let classes = set.traces.iter().map(|trace| vec![0; trace.schema.metadata().events.len()]);
        Self {
            events: 0,
            streams: vec![0; set.streams.len()],
            classes: classes.collect(),
            traces: set.streams.iter().map(|stream| stream.trace).collect(),
        }
    }

    fn count(&mut self, stream: usize, counts: impl Iterator<Item = (usize, u64)>) {
        let classes = &mut self.classes[self.traces[stream]];
        let events: u64 =
            counts.inspect(|&(class, count)| classes[class] += count).map(|(_, count)| count).sum();
        self.streams[stream] += events;
        self.events += events;
    }
}

impl Measure for Counts {
    fn must_read(&mut self, chunk: &Chunk, selection: &Selection) -> bool {
        let known = known_counts(chunk, selection).map(|counts| self.count(chunk.stream(), counts));
        known.is_none() && chunk.may_hold(selection, |_| true)
    }

    fn add(&mut self, item: &Item<'_>) {
        if let Item::Events(stream, events) = item {
            self.count(*stream, events.records().iter().map(|record| (record.class as usize, 1)));
        }
    }
}
