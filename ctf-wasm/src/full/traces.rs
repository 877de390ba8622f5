//! Opening traces, and what their metadata tells.

use super::job::{JsHost, file_infos, job_methods};
use crate::plan::Plan;
use crate::records::{self, ProblemRecord, to_js};
use crate::shape::ClassShape;
use ctf_open::{Opening, TraceFiles, discover};
use ctf_parallel::IndexAhead;
use ctf_read::{
    Cycles, Index, Indexer, Job, Metadata, Naming, TraceSet, Vocabulary, Watermark,
    WatermarkTracker,
};
use serde::Serialize;
use std::rc::Rc;
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// The job of finding the traces among some files, and reading their metadata.
#[wasm_bindgen]
pub struct Opener {
    opening: Opening,
    host: JsHost,
    /// What it has found, once it is finished.
    pub(crate) set: TraceSet,
}

job_methods!(Opener, opening, host, |its, set| its.set = set);

impl From<Opening> for Opener {
    fn from(opening: Opening) -> Self {
        Self { opening, host: JsHost::default(), set: TraceSet::default() }
    }
}

#[wasm_bindgen]
impl Opener {
    /// Starts on the files with these paths and sizes.
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>, sizes: &[f64]) -> Self {
        let files = file_infos(paths, sizes);
        let traces = discover(&files);
        Opening::new(files, traces).into()
    }

    /// Starts on one trace: the file with the index `metadata`, and all others as its streams.
    #[wasm_bindgen(js_name = ofStreams)]
    pub fn of_streams(paths: Vec<String>, sizes: &[f64], metadata: usize) -> Self {
        let streams = (0..paths.len()).filter(|&file| file != metadata).collect();
        Opening::new(file_infos(paths, sizes), vec![TraceFiles { metadata, streams }]).into()
    }

    /// Names the dialect and gives the key, before the first step. Packets of files that are
    /// followed keep their places.
    pub fn configure(
        self,
        dialect: Option<String>,
        key: Option<Vec<u8>>,
        is_followed: Option<bool>,
    ) -> Result<Self, JsValue> {
        let mut options = records::options(dialect, key)?;
        options.is_followed = is_followed == Some(true);
        Ok(self.opening.with_options(options).into())
    }

    /// Says that the files are those of `earlier`, and still being written.
    pub fn after(self, earlier: &Traces) -> Self {
        self.opening.after(Some(earlier.set.clone())).into()
    }

    /// The traces that could be opened.
    pub fn finish(self) -> Traces {
        self.set.into()
    }
}

/// Traces whose metadata has been read.
#[wasm_bindgen]
pub struct Traces {
    pub(crate) set: Arc<TraceSet>,
    pub(crate) plans: Rc<[Plan]>,
    pub(crate) indexer: Indexer,
    /// While other workers help with the index.
    pub(crate) ahead: Option<IndexAhead>,
    pub(crate) host: JsHost,
    pub(crate) settled: Settled,
    /// Kept for the traces that a growing source gains.
    pub(crate) namings: Vec<Naming>,
}

/// What the jobs that follow the traces may read.
pub(crate) struct Settled {
    pub tracker: WatermarkTracker,
    /// The last that was complete.
    pub index: Index,
    pub watermark: Watermark,
    /// Whether any index has been complete, so that what a later one lacks is only new.
    pub was_complete: bool,
}

impl Settled {
    fn nothing(index: Index) -> Self {
        Self {
            tracker: WatermarkTracker::default(),
            index,
            watermark: Watermark::START,
            was_complete: false,
        }
    }
}

impl Traces {
    pub(crate) fn metadata(&self, trace: usize) -> Result<&Metadata, JsError> {
        let trace =
            self.set.traces.get(trace).ok_or_else(|| JsError::new("there is no such trace"))?;
        Ok(trace.schema.metadata())
    }
}

impl From<TraceSet> for Traces {
    fn from(set: TraceSet) -> Self {
        let plans = set.traces.iter().map(|trace| Plan::new(trace.schema.metadata())).collect();
        let set = Arc::new(set);
        let index = Index::new(set.clone());
        Self {
            indexer: Indexer::new(index.clone()),
            ahead: None,
            host: JsHost::default(),
            settled: Settled::nothing(index),
            set,
            plans,
            namings: Vec::new(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Contents<'a> {
    traces: Vec<TraceRecord<'a>>,
    streams: Vec<StreamRecord<'a>>,
    problems: Vec<ProblemRecord>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TraceRecord<'a> {
    path: &'a str,
    metadata_file: u32,
    dialect: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ClockRecord {
    frequency: u64,
    offset_ns: i128,
}

#[derive(Serialize)]
struct StreamRecord<'a> {
    name: &'a str,
    trace: u32,
    file: u32,
}

#[wasm_bindgen]
impl Traces {
    /// The indexes of the streams, in the order of their names.
    #[wasm_bindgen(js_name = streamsByName)]
    pub fn streams_by_name(&self) -> Vec<usize> {
        self.set.streams_by_name()
    }

    /// The traces, their streams, and the problems of the metadata.
    pub fn contents(&self) -> Result<JsValue, JsValue> {
        let set = &self.set;
        let stream = |stream: &ctf_read::Stream| StreamRecord {
            name: set.files[stream.file].name(),
            trace: stream.trace as u32,
            file: stream.file as u32,
        };
        let trace = |(index, trace): (usize, &ctf_read::Trace)| TraceRecord {
            path: set.trace_path(index),
            metadata_file: trace.metadata_file as u32,
            dialect: trace.schema.metadata().dialect.to_string(),
        };
        to_js(&Contents {
            traces: set.traces.iter().enumerate().map(trace).collect(),
            streams: set.streams.iter().map(stream).collect(),
            problems: set.problems.iter().map(ProblemRecord::from).collect(),
        })
    }

    /// If a capture among the traces went on in folders that are not, a sentence that says so.
    #[wasm_bindgen(js_name = leftOutRuns)]
    pub fn left_out_runs(&self) -> Option<String> {
        self.set.left_out_runs()
    }

    /// The path and the text of each metadata file, whether or not it can be used.
    #[wasm_bindgen(js_name = metadataTexts)]
    pub fn metadata_texts(&self) -> Result<JsValue, JsValue> {
        let used = self.set.traces.iter().map(|trace| (trace.metadata_file, &trace.text));
        let all = self.set.refused.iter().map(|(file, text)| (*file, text)).chain(used);
        to_js(&all.map(|(file, text)| (&self.set.files[file].path, text)).collect::<Vec<_>>())
    }

    /// The frequency of the clock that times all events, and its time at cycle zero, if there is one.
    #[wasm_bindgen(js_name = onlyClock)]
    pub fn only_clock(&self) -> Result<JsValue, JsValue> {
        let mut clocks = self.set.traces.iter().flat_map(|trace| {
            let streams = 0..trace.schema.metadata().streams.len() as u32;
            streams.filter_map(|stream| trace.schema.clock(stream))
        });
        let only = clocks.next().filter(|first| clocks.all(|other| other == *first));
        let only = only.filter(|clock| clock.has_whole_frequency());
        to_js(&only.map(|clock| ClockRecord {
            frequency: clock.frequency(),
            offset_ns: clock.nanos(Cycles(0)).0,
        }))
    }

    /// The fields that a filter can name, and their known values.
    pub fn vocabulary(&self) -> Result<JsValue, JsValue> {
        to_js(&Vocabulary::of(&self.set))
    }

    /// Where each field of this trace lies.
    pub fn layout(&self, trace: usize) -> Result<JsValue, JsValue> {
        to_js(&ctf_inspect::layout(self.metadata(trace)?))
    }

    /// The id and the name of a class.
    #[wasm_bindgen(js_name = className)]
    pub fn class_name(&self, trace: usize, class: usize) -> Result<JsValue, JsValue> {
        to_js(&self.metadata(trace)?.events.get(class).map(|class| (class.id, &class.name)))
    }

    /// How to read the flattened events of a class.
    pub fn shape(&self, trace: usize, class: usize) -> Result<JsValue, JsValue> {
        ClassShape::to_js(self.metadata(trace)?, &self.plans[trace], class)
    }
}
