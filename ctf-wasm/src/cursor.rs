//! Writing events on a tape, a bounded batch at a time.

use crate::exchange::{READ_BYTES, Status};
use crate::plan::Plan;
use crate::run::{Run, driven_by_run};
use crate::tape::{Tape, oversized};
use crate::{Choice, Traces};
use ctf_trace::{Item, Mark};
use js_sys::{Array, ArrayBuffer};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

/// The job of writing events on a tape.
#[wasm_bindgen]
pub struct Cursor {
    run: Run,
    plans: Rc<[Plan]>,
    tape: Tape,
    /// Those of the events on the tape, if they are wanted.
    marks: Option<Vec<Mark>>,
    skipped: u32,
}

#[wasm_bindgen]
impl Traces {
    /// Starts reading events in this order: `time`, `reverse`, `packet` or `stream`.
    pub fn cursor(
        &self,
        order: &str,
        choice: &Choice,
        keeps_marks: bool,
    ) -> Result<Cursor, JsValue> {
        let (run, marks) = (Run::new(self, order, choice)?, keeps_marks.then(Vec::new));
        Ok(Cursor { run, plans: self.plans.clone(), tape: Tape::default(), marks, skipped: 0 })
    }
}

driven_by_run!(Cursor);

#[wasm_bindgen]
impl Cursor {
    /// Writes a new tape with at most this many events. Whatever the status, it may hold some.
    pub fn step(&mut self, mut most: u32) -> Status {
        self.tape.clear();
        self.marks.iter_mut().for_each(Vec::clear);
        while most > 0 && !self.tape.is_full() {
            if let Some(status) = self.run.advance() {
                return status;
            }
            let Run { reader, waiting, problem, .. } = &mut self.run;
            let Item::Events(stream, events) = reader.item() else { break };
            let set = reader.traces();
            let plan = &self.plans[set.streams[stream].trace];
            for index in waiting {
                let event = events.get(index);
                if !self.tape.write(stream, &event, plan) {
                    *problem = Some(Box::new(oversized(&set.stream_file(stream).path, &event)));
                }
                self.marks.iter_mut().for_each(|marks| marks.extend(reader.mark(index)));
                most -= 1;
                if most == 0 || self.tape.is_full() {
                    break;
                }
            }
        }
        Status::Ready
    }

    /// Goes on in time order, with the events that have not come out, to where `traces` have settled.
    pub fn follow(&mut self, traces: &Traces, choice: &Choice) {
        let settled = &traces.settled;
        self.run.reader.follow(&settled.index, choice.0.clone(), settled.horizon, READ_BYTES);
        self.plans = traces.plans.clone();
    }

    /// Passes over at most this many events, and leaves the tape as it is.
    pub fn skip(&mut self, most: u32) -> Status {
        self.skipped = 0;
        while self.skipped < most {
            if let Some(status) = self.run.advance() {
                return status;
            }
            let count = self.run.waiting.len().min((most - self.skipped) as usize);
            self.run.waiting.start += count;
            self.skipped += count as u32;
        }
        Status::Ready
    }

    /// The events that the last `skip` passed over.
    pub fn skipped(&self) -> u32 {
        self.skipped
    }

    /// A copy of the tape, with its words in `room` if they fit.
    pub fn tape(&self, room: Option<ArrayBuffer>) -> Array {
        self.tape.to_js(room)
    }

    /// The place before each event on the tape.
    pub fn marks(&self) -> Vec<String> {
        self.marks.iter().flatten().map(Mark::to_string).collect()
    }
}
