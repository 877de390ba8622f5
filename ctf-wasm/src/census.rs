//! Counting what traces hold.

use crate::exchange::{self, LossRecord, ProblemRecord, READ_BYTES, ReadRequest, Status, to_js};
use ctf_trace::{Item, Order, ProblemKind, Reader, Severity, Step, Summary, TraceSet};
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// A badly damaged trace has a problem every few bytes. Beyond this, they are only counted.
const LISTED_PER_KIND: u64 = 100;

/// The job of making a summary, which can be looked at while it grows.
#[wasm_bindgen]
pub struct Census {
    reader: Reader,
    request: Option<ReadRequest>,
    summary: Summary,
    problems: Vec<ProblemRecord>,
    tallies: BTreeMap<(Severity, ProblemKind), u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Findings<'a> {
    events: f64,
    begin_ns: Option<i128>,
    end_ns: Option<i128>,
    losses: LossRecord,
    problems: &'a [ProblemRecord],
    unlisted_problems: f64,
}

impl Census {
    pub(crate) fn new(set: Arc<TraceSet>) -> Self {
        Self {
            summary: Summary::new(&set),
            reader: Reader::new(set, Order::Streams, READ_BYTES),
            request: None,
            problems: Vec::new(),
            tallies: BTreeMap::new(),
        }
    }
}

#[wasm_bindgen]
impl Census {
    /// Counts until it needs bytes, or is done.
    pub fn step(&mut self) -> Status {
        loop {
            match self.reader.step() {
                Step::Read(request) => {
                    self.request = Some(request.into());
                    return Status::Read;
                }
                Step::Done => return Status::Done,
                Step::Item => {}
            }
            let item = self.reader.item();
            self.summary.add(&item);
            if let Item::Problem(_, problem) = item {
                let tally = self.tallies.entry((problem.severity, problem.kind)).or_default();
                *tally += 1;
                self.problems.extend((*tally <= LISTED_PER_KIND).then(|| problem.into()));
            }
        }
    }

    /// Takes the range that the last step asked for.
    pub fn request(&mut self) -> Option<ReadRequest> {
        self.request.take()
    }

    /// Answers the request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.reader, answer);
    }

    /// The share of the streams' bytes that has been passed, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let (passed, total) = self.reader.progress();
        passed as f64 / total.max(1) as f64
    }

    /// The totals and the problems of the streams, so far.
    pub fn findings(&self) -> Result<JsValue, JsValue> {
        to_js(&Findings {
            events: self.summary.events as f64,
            begin_ns: self.summary.begin_ns,
            end_ns: self.summary.end_ns,
            losses: self.summary.losses.into(),
            problems: &self.problems,
            unlisted_problems: self.tallies.values().sum::<u64>() as f64
                - self.problems.len() as f64,
        })
    }
}
