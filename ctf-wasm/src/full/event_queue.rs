//! A reader's events, for a job that takes them a few at a time.

use super::exchange::{self, READ_BYTES, ReadRequest, Status};
use super::{EventSelection, Traces};
use crate::records::{ProblemRecord, to_js};
use ctf_read::{Item, Order, Problem, Reader, Step};
use js_sys::TypeError;
use std::ops::Range;
use wasm_bindgen::JsValue;

pub(crate) struct EventQueue {
    pub reader: Reader,
    /// The events of the reader's item that have not been taken.
    pub waiting: Range<usize>,
    pub request: Option<ReadRequest>,
    /// What follows the events that were taken.
    pub problem: Option<Box<Problem>>,
}

impl EventQueue {
    pub fn new(traces: &Traces, order: &str, selection: &EventSelection) -> Result<Self, JsValue> {
        let order = match order {
            "time" => Order::Time,
            "reverse" => Order::Backwards,
            "packet" => Order::Packets,
            "stream" => Order::Streams,
            _ => {
                return Err(
                    TypeError::new("the orders are time, reverse, packet and stream").into()
                );
            }
        };
        let reader = Reader::select(traces.indexer.index(), order, selection.0.clone(), READ_BYTES);
        Ok(Self { reader, waiting: 0..0, request: None, problem: None })
    }

    /// Works until events are waiting, or else says why the job's step must end.
    #[inline]
    pub fn advance(&mut self) -> Option<Status> {
        while self.problem.is_none() {
            if !self.waiting.is_empty() {
                return None;
            }
            match self.reader.step() {
                Step::Read(request) => {
                    self.request = Some(request.into());
                    return Some(Status::Read);
                }
                Step::Done => return Some(Status::Done),
                Step::Item => {
                    if let Some(count) = self.reader.item_events() {
                        self.waiting = 0..count;
                    } else if let Item::Problem(_, problem) = self.reader.item() {
                        self.problem = Some(Box::new(problem.clone()));
                    }
                }
            }
        }
        Some(Status::Ready)
    }

    pub fn take_problem(&mut self) -> Result<JsValue, JsValue> {
        to_js(&self.problem.take().as_deref().map(ProblemRecord::from))
    }

    pub fn progress(&self) -> f64 {
        exchange::fraction(self.reader.progress())
    }
}

/// Gives a class with a field `queue` the methods that JavaScript drives it by.
macro_rules! driven_by_queue {
    ($class:ident) => {
        #[wasm_bindgen]
        impl $class {
            /// Takes the range that the last step asked for.
            pub fn request(&mut self) -> Option<$crate::ReadRequest> {
                self.queue.request.take()
            }

            /// Answers the request with its bytes, or with a string that says why it failed.
            pub fn fill(&mut self, answer: &JsValue) {
                $crate::full::exchange::fill(&mut self.queue.reader, answer);
            }

            /// Takes the problem that follows the events of the last step, if there is one.
            pub fn problem(&mut self) -> Result<JsValue, JsValue> {
                self.queue.take_problem()
            }

            /// The share of the streams' bytes that has been passed, from 0 to 1.
            pub fn progress(&self) -> f64 {
                self.queue.progress()
            }
        }
    };
}
pub(crate) use driven_by_queue;
