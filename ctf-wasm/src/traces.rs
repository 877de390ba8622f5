//! Opening traces, and what their metadata tells.

use crate::exchange::{self, ProblemRecord, ReadRequest, to_js};
use crate::import::file_infos;
use crate::plan::Plan;
use crate::shape::ClassShape;
use crate::{Census, Cursor};
use ctf_trace::{Key, Opening, Options, TraceFiles, TraceSet, discover};
use js_sys::TypeError;
use serde::Serialize;
use std::rc::Rc;
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// The job of finding the traces among some files, and reading their metadata.
#[wasm_bindgen]
pub struct Opener(Opening);

#[wasm_bindgen]
impl Opener {
    /// Starts on the files with these paths and sizes.
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>, sizes: &[f64]) -> Self {
        let files = file_infos(paths, sizes);
        let traces = discover(&files);
        Self(Opening::new(files, traces))
    }

    /// Starts on one trace: the file with the index `metadata`, and all others as its streams.
    #[wasm_bindgen(js_name = ofStreams)]
    pub fn of_streams(paths: Vec<String>, sizes: &[f64], metadata: usize) -> Self {
        let streams = (0..paths.len()).filter(|&file| file != metadata).collect();
        Self(Opening::new(file_infos(paths, sizes), vec![TraceFiles { metadata, streams }]))
    }

    /// Names the dialect and gives the key, before the first request.
    pub fn configure(self, dialect: Option<String>, key: Option<Vec<u8>>) -> Result<Self, JsValue> {
        let mut options = Options::default();
        options.dialect = dialect
            .map(|name| name.parse())
            .transpose()
            .map_err(|cause: String| TypeError::new(&cause))?;
        options.key = key.map(|bytes| Key::parse(&bytes)).transpose().map_err(TypeError::new)?;
        Ok(Self(self.0.with_options(options)))
    }

    /// The next range to read, until there is none.
    pub fn request(&mut self) -> Option<ReadRequest> {
        self.0.request().map(ReadRequest::from)
    }

    /// Answers the request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.0, answer);
    }

    /// The traces that could be opened.
    pub fn finish(self) -> Traces {
        self.0.finish().into()
    }
}

/// Traces whose metadata has been read.
#[wasm_bindgen]
pub struct Traces {
    set: Arc<TraceSet>,
    plans: Rc<[Plan]>,
}

impl From<TraceSet> for Traces {
    fn from(set: TraceSet) -> Self {
        let plans = set.traces.iter().map(|trace| Plan::new(trace.schema.metadata())).collect();
        Self { set: Arc::new(set), plans }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Contents<'a> {
    traces: Vec<TraceRecord>,
    streams: Vec<StreamRecord<'a>>,
    problems: Vec<ProblemRecord>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TraceRecord {
    metadata_file: u32,
    dialect: String,
}

#[derive(Serialize)]
struct StreamRecord<'a> {
    name: &'a str,
    trace: u32,
    file: u32,
}

#[wasm_bindgen]
impl Traces {
    /// The traces, their streams, and the problems of the metadata.
    pub fn contents(&self) -> Result<JsValue, JsValue> {
        let set = &self.set;
        let stream = |stream: &ctf_trace::Stream| StreamRecord {
            name: set.files[stream.file].name(),
            trace: stream.trace as u32,
            file: stream.file as u32,
        };
        let trace = |trace: &ctf_trace::Trace| TraceRecord {
            metadata_file: trace.metadata_file as u32,
            dialect: trace.schema.metadata().dialect.to_string(),
        };
        to_js(&Contents {
            traces: set.traces.iter().map(trace).collect(),
            streams: set.streams.iter().map(stream).collect(),
            problems: set.problems.iter().map(ProblemRecord::from).collect(),
        })
    }

    /// How to read the events of a class off a tape.
    pub fn shape(&self, trace: usize, class: usize) -> Result<JsValue, JsValue> {
        let metadata = self.set.traces.get(trace).map(|trace| trace.schema.metadata());
        let (metadata, class) = metadata
            .and_then(|metadata| Some((metadata, metadata.events.get(class)?)))
            .ok_or_else(|| JsError::new("there is no such event class"))?;
        to_js(&ClassShape::new(metadata, &self.plans[trace], class))
    }

    /// Starts reading events in time order.
    pub fn cursor(&self) -> Cursor {
        Cursor::new(self.set.clone(), self.plans.clone())
    }

    /// Starts counting.
    pub fn census(&self) -> Census {
        Census::new(self.set.clone())
    }
}
