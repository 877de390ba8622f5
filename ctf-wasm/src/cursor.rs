//! Reading events in time order, a bounded batch at a time.

use crate::exchange::{self, ProblemRecord, READ_BYTES, ReadRequest, Status, to_js};
use crate::plan::Plan;
use crate::tape::{EVENT_VALUES, Tape};
use ctf_metadata::Diagnostic;
use ctf_trace::{Event, Item, Order, Problem, ProblemKind, Reader, Severity, Step, TraceSet};
use js_sys::{BigUint64Array, JsString, Uint8Array};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// The job of writing events on a tape.
#[wasm_bindgen]
pub struct Cursor {
    reader: Reader,
    request: Option<ReadRequest>,
    plans: Rc<[Plan]>,
    /// The events of the reader's item that have not been passed.
    waiting: Range<usize>,
    position: u64,
    tape: Tape,
    problem: Option<ProblemRecord>,
}

impl Cursor {
    pub(crate) fn new(set: Arc<TraceSet>, plans: Rc<[Plan]>) -> Self {
        Self {
            reader: Reader::new(set, Order::Time, READ_BYTES),
            request: None,
            plans,
            waiting: 0..0,
            position: 0,
            tape: Tape::default(),
            problem: None,
        }
    }

    fn is_ready(&self, end: u64) -> bool {
        self.position >= end || self.tape.is_full() || self.problem.is_some()
    }

    fn pass_waiting(&mut self, first: u64, end: u64) {
        let Item::Events(stream, events) = self.reader.item() else { return };
        let skipped = first.saturating_sub(self.position).min(self.waiting.len() as u64);
        self.waiting.start += skipped as usize;
        self.position += skipped;
        let set = self.reader.traces();
        let plan = &self.plans[set.streams[stream].trace];
        while !self.waiting.is_empty() && !self.is_ready(end) {
            let event = events.get(self.waiting.start);
            if !self.tape.write(stream, &event, plan) {
                self.problem = Some((&oversized(&set.stream_file(stream).path, &event)).into());
            }
            self.waiting.start += 1;
            self.position += 1;
        }
    }
}

#[wasm_bindgen]
impl Cursor {
    /// Writes a new tape with the next events, of those numbered from `first` up to `end`. Earlier
    /// ones are passed without reading their fields. Whatever the status, the tape may hold some.
    pub fn step(&mut self, first: f64, end: f64) -> Status {
        self.tape.clear();
        self.problem = None;
        while !self.is_ready(end as u64) {
            if !self.waiting.is_empty() {
                self.pass_waiting(first as u64, end as u64);
                continue;
            }
            match self.reader.step() {
                Step::Read(request) => {
                    self.request = Some(request.into());
                    return Status::Read;
                }
                Step::Done => return Status::Done,
                Step::Item => match self.reader.item() {
                    Item::Events(_, events) => self.waiting = 0..events.records().len(),
                    Item::Problem(_, problem) => self.problem = Some(problem.into()),
                },
            }
        }
        Status::Ready
    }

    /// Takes the range that the last step asked for.
    pub fn request(&mut self) -> Option<ReadRequest> {
        self.request.take()
    }

    /// Answers the request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.reader, answer);
    }

    /// The number of the event after those on the tape, from 0.
    pub fn position(&self) -> f64 {
        self.position as f64
    }

    /// A copy of the tape's words.
    pub fn words(&self) -> BigUint64Array {
        self.tape.words[..].into()
    }

    /// The tape's strings, joined.
    pub fn text(&self) -> JsString {
        self.tape.text.as_str().into()
    }

    /// A copy of the tape's blobs, joined.
    pub fn blobs(&self) -> Uint8Array {
        self.tape.blobs[..].into()
    }

    /// The problem that follows the events on the tape, or `undefined`.
    pub fn problem(&self) -> Result<JsValue, JsValue> {
        to_js(&self.problem)
    }
}

fn oversized(path: &str, event: &Event<'_>) -> Problem {
    let message =
        format!("the event is over the limit of {EVENT_VALUES} values, so its fields are left out");
    let diagnostic = Diagnostic { severity: Severity::Error, message, position: None };
    let mut problem = Problem::in_metadata(path, diagnostic);
    problem.kind = ProblemKind::Field;
    (problem.offset, problem.time) = (Some(event.offset()), event.time());
    problem
}
