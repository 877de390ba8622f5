//! What traces hold, in a few figures.

use crate::{Item, Loss, Reader, TraceSet};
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

impl Summary {
    /// What the metadata tells, with every count at zero.
    pub fn new(set: &TraceSet) -> Self {
        let trace = |trace: &crate::Trace| {
            let metadata = trace.schema.metadata();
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
                path: set.files[trace.metadata_file].folder().to_owned(),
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
            Self { traces: set.traces.iter().map(trace).collect(), ..Self::default() };
        for stream in &set.streams {
            let (file, streams) =
                (&set.files[stream.file], &mut summary.traces[stream.trace].streams);
            summary.places.push((stream.trace, streams.len()));
            streams.push(StreamSummary {
                name: file.name().to_owned(),
                bytes: file.size,
                ..StreamSummary::default()
            });
        }
        summary
    }

    /// Counts in what a reader of the same set has given.
    pub fn add(&mut self, item: &Item<'_>) {
        let (Item::Events(stream, _) | Item::Problem(stream, _)) = item;
        let (trace, stream) = self.places[*stream];
        let TraceSummary { streams, classes, .. } = &mut self.traces[trace];
        let stream = &mut streams[stream];
        match item {
            Item::Problem(_, problem) => {
                stream.losses += problem.loss;
                self.losses += problem.loss;
            }
            Item::Events(_, events) => {
                events
                    .records()
                    .iter()
                    .for_each(|record| classes[record.class as usize].events += 1);
                stream.events += events.records().len() as u64;
                self.events += events.records().len() as u64;
                if let Some((begin, end)) = events.time_range() {
                    for (earliest, latest) in [
                        (&mut stream.begin_ns, &mut stream.end_ns),
                        (&mut self.begin_ns, &mut self.end_ns),
                    ] {
                        *earliest =
                            Some(earliest.map_or(begin.0, |earliest| earliest.min(begin.0)));
                        *latest = (*latest).max(Some(end.0));
                    }
                }
            }
        }
    }

    /// Takes the counts of packets from the reader.
    pub fn count_packets(&mut self, reader: &Reader) {
        for (stream, &(trace, place)) in self.places.iter().enumerate() {
            self.traces[trace].streams[place].packets = reader.packets(stream);
        }
    }
}
