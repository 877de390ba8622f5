//! What traces hold, in a few figures.

use crate::index::spanning;
use crate::{Events, Index, Item, Loss, Nanos, Reader, TraceSet};
use serde::Serialize;

/// Counts and time ranges. Times are nanoseconds from the clocks' origin.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The events of all traces.
    pub events: u64,
    /// The earliest time.
    pub begin_ns: Option<i128>,
    /// The latest time.
    pub end_ns: Option<i128>,
    /// What is missing from all traces.
    pub losses: Loss,
    /// Each trace.
    pub traces: Vec<TraceSummary>,
    /// Where each stream of the set is among its trace's.
    #[serde(skip)]
    places: Vec<(usize, usize)>,
}

/// One trace.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TraceSummary {
    /// The folder of its metadata.
    pub path: String,
    /// What its metadata is written in.
    pub dialect: String,
    /// What its packets carry.
    pub uuid: Option<String>,
    /// What the tracer says about itself and its target.
    pub environment: Vec<(String, String)>,
    /// Its clocks.
    pub clocks: Vec<ClockSummary>,
    /// Its stream files.
    pub streams: Vec<StreamSummary>,
    /// Its event classes, in the order of the metadata.
    pub classes: Vec<ClassSummary>,
}

/// One clock.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClockSummary {
    /// Its name.
    pub name: String,
    /// Cycles in a second.
    pub frequency: u64,
    /// The time at cycle zero.
    pub offset_ns: i128,
}

/// One stream file.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct StreamSummary {
    /// The file's name.
    pub name: String,
    /// The file's size.
    pub bytes: u64,
    /// Its packets.
    pub packets: u64,
    /// Its events.
    pub events: u64,
    /// Its earliest time.
    pub begin_ns: Option<i128>,
    /// Its latest time.
    pub end_ns: Option<i128>,
    /// What is missing from it.
    pub losses: Loss,
}

/// One event class.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassSummary {
    /// Its name.
    pub name: Option<String>,
    /// Its id.
    pub id: u64,
    /// The id of its stream class.
    pub stream_class: u64,
    /// Its events.
    pub events: u64,
}

/// What some events of one stream add to a [`Summary`].
#[derive(Debug, Default)]
pub struct EventCounts {
    by_class: Vec<u64>,
    times: Option<(Nanos, Nanos)>,
}

impl EventCounts {
    /// Counts in more events.
    pub fn add(&mut self, events: &Events<'_>) {
        self.by_class.resize(events.schema().metadata().events.len(), 0);
        events.records().iter().for_each(|record| self.by_class[record.class as usize] += 1);
        self.times = spanning(self.times, events.time_range());
    }
}

impl Summary {
    /// A summary of the metadata, with every count at zero.
    pub fn new(set: &TraceSet) -> Self {
        let trace = |trace: usize| {
            let metadata = set.traces[trace].schema.metadata();
            let clock = |class: &ctf_metadata::ClockClass| ClockSummary {
                name: class.name.clone(),
                frequency: class.frequency.get(),
                offset_ns: class.clock().nanos(crate::Cycles(0)).0,
            };
            let class = |class: &ctf_metadata::EventClass| ClassSummary {
                name: class.name.clone(),
                id: class.id,
                stream_class: metadata.streams[class.stream].id,
                events: 0,
            };
            TraceSummary {
                path: set.trace_path(trace).to_owned(),
                dialect: metadata.dialect.to_string(),
                uuid: metadata.uuid.map(|uuid| uuid.to_string()),
                environment: metadata
                    .environment
                    .iter()
                    .map(|(key, value)| (key.clone(), value.to_string()))
                    .collect(),
                clocks: metadata.clocks.iter().map(clock).collect(),
                streams: Vec::new(),
                classes: metadata.events.iter().map(class).collect(),
            }
        };
        let mut summary =
            Self { traces: (0..set.traces.len()).map(trace).collect(), ..Self::default() };
        for (index, stream) in set.streams.iter().enumerate() {
            let (file, streams) =
                (&set.files[stream.file], &mut summary.traces[stream.trace].streams);
            summary.places.push((stream.trace, streams.len()));
            streams.push(StreamSummary {
                name: set.stream_name(index),
                bytes: file.size,
                ..StreamSummary::default()
            });
        }
        summary
    }

    /// What `index` covers.
    pub fn of(index: &Index) -> Self {
        let mut summary = Self::new(index.traces());
        for chunk in index.chunks() {
            let classes = chunk.classes.iter().map(|&(class, count)| (class as usize, count));
            summary.add_events(chunk.stream(), chunk.events, classes, chunk.times);
            if let Some(problems) = &chunk.problems {
                summary.add_loss(chunk.stream(), problems.loss);
            }
            let (trace, place) = summary.places[chunk.stream()];
            summary.traces[trace].streams[place].packets =
                chunk.packets.unwrap_or(chunk.start.bookmark.packets());
        }
        summary
    }

    /// The figures of the stream with this index in the set.
    pub fn stream(&self, stream: usize) -> &StreamSummary {
        let (trace, place) = self.places[stream];
        &self.traces[trace].streams[place]
    }

    /// Counts in what a reader of the same set has given.
    pub fn add(&mut self, item: &Item<'_>) {
        match *item {
            Item::Problem(stream, problem) => self.add_loss(stream, problem.loss),
            Item::Events(stream, ref events) => {
                let classes = events.records().iter().map(|record| (record.class as usize, 1));
                self.add_events(
                    stream,
                    events.records().len() as u64,
                    classes,
                    events.time_range(),
                );
            }
        }
    }

    /// Counts in events of the stream with this index that the reader has passed over.
    pub fn add_counts(&mut self, stream: usize, EventCounts { by_class, times }: EventCounts) {
        self.add_events(stream, by_class.iter().sum(), by_class.into_iter().enumerate(), times);
    }

    fn add_loss(&mut self, stream: usize, loss: Loss) {
        let (trace, place) = self.places[stream];
        self.traces[trace].streams[place].losses += loss;
        self.losses += loss;
    }

    fn add_events(
        &mut self,
        stream: usize,
        events: u64,
        counts: impl Iterator<Item = (usize, u64)>,
        times: Option<(Nanos, Nanos)>,
    ) {
        let (trace, place) = self.places[stream];
        let TraceSummary { streams, classes, .. } = &mut self.traces[trace];
        let stream = &mut streams[place];
        counts.for_each(|(class, count)| classes[class].events += count);
        stream.events += events;
        self.events += events;
        let Some((begin, end)) = times else { return };
        for (earliest, latest) in
            [(&mut stream.begin_ns, &mut stream.end_ns), (&mut self.begin_ns, &mut self.end_ns)]
        {
            *earliest = Some(earliest.map_or(begin.0, |earliest| earliest.min(begin.0)));
            *latest = (*latest).max(Some(end.0));
        }
    }

    /// Takes the counts of packets from the reader.
    pub fn count_packets(&mut self, reader: &Reader) {
        for (stream, &(trace, place)) in self.places.iter().enumerate() {
            self.traces[trace].streams[place].packets = reader.packets(stream);
        }
    }
}
