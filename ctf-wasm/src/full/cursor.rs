//! Flattening events, a bounded batch at a time.

use super::event_queue::EventQueue;
use super::{EventSelection, Traces};
use crate::flat_events::{FlatEvents, oversized};
use crate::full::job::job_methods;
use crate::plan::Plan;
use ctf_read::{Item, Job, Mark};
use js_sys::{Array, ArrayBuffer};
use std::rc::Rc;
use std::task::Poll;
use wasm_bindgen::prelude::*;

/// The job of flattening events.
#[wasm_bindgen]
pub struct Cursor {
    queue: EventQueue,
    plans: Rc<[Plan]>,
    flat: FlatEvents,
    /// The marks of the events in the batch, if they are wanted.
    marks: Option<Vec<Mark>>,
    skipped: u32,
}

#[wasm_bindgen]
impl Traces {
    /// Starts reading events in this order: `time`, `reverse`, `packet` or `stream`.
    pub fn cursor(
        &self,
        order: &str,
        selection: &EventSelection,
        keeps_marks: bool,
    ) -> Result<Cursor, JsValue> {
        let (queue, marks) = (EventQueue::new(self, order, selection)?, keeps_marks.then(Vec::new));
        Ok(Cursor {
            queue,
            plans: self.plans.clone(),
            flat: FlatEvents::default(),
            marks,
            skipped: 0,
        })
    }
}

job_methods!(Cursor, queue.reader, queue.host);

#[wasm_bindgen]
impl Cursor {
    /// Makes a new batch of at most this many events. However it ends, it may hold some.
    #[wasm_bindgen(unchecked_return_type = "Step")]
    pub fn step(&mut self, mut most: u32) -> JsValue {
        self.flat.clear();
        self.marks.iter_mut().for_each(Vec::clear);
        while most > 0 && !self.flat.is_full() {
            if let Some(outcome) = self.queue.advance() {
                return self.queue.end_step(outcome);
            }
            let EventQueue { reader, waiting, problem, .. } = &mut self.queue;
            let Item::Events(stream, events) = reader.item() else { break };
            let set = reader.traces();
            let plan = &self.plans[set.streams[stream].trace];
            for index in waiting {
                let event = events.get(index);
                if !self.flat.write(stream, &event, plan) {
                    *problem = Some(Box::new(oversized(&set.stream_file(stream).path, &event)));
                }
                self.marks.iter_mut().for_each(|marks| marks.extend(reader.mark(index)));
                most -= 1;
                if most == 0 || self.flat.is_full() {
                    break;
                }
            }
        }
        self.queue.end_step(Poll::Ready(true))
    }

    /// Goes on in time order, with the events that have not come out, to where `traces` have settled.
    pub fn follow(&mut self, traces: &Traces, selection: &EventSelection) {
        let settled = &traces.settled;
        self.queue.reader.follow(&settled.index, selection.0.clone(), settled.watermark);
        self.plans = traces.plans.clone();
    }

    /// Passes over at most this many events, and leaves the batch as it is.
    #[wasm_bindgen(unchecked_return_type = "Step")]
    pub fn skip(&mut self, most: u32) -> JsValue {
        self.skipped = 0;
        while self.skipped < most {
            if let Some(outcome) = self.queue.advance() {
                return self.queue.end_step(outcome);
            }
            let count = self.queue.waiting.len().min((most - self.skipped) as usize);
            self.queue.waiting.start += count;
            self.skipped += count as u32;
        }
        self.queue.end_step(Poll::Ready(true))
    }

    /// The events that the last `skip` passed over.
    pub fn skipped(&self) -> u32 {
        self.skipped
    }

    /// A copy of the batch, with its words in `room` if they fit.
    pub fn flat(&self, room: Option<ArrayBuffer>) -> Array {
        self.flat.to_js(room)
    }

    /// The place before each event in the batch.
    pub fn marks(&self) -> Vec<String> {
        self.marks.iter().flatten().map(Mark::to_string).collect()
    }
}
