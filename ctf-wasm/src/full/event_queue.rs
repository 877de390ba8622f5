//! A reader's events, for a job that takes them a few at a time.

use super::job::JsHost;
use super::{EventSelection, Traces};
use ctf_read::{Host, Item, Job, Order, Problem, Reader};
use js_sys::TypeError;
use std::ops::Range;
use std::task::Poll;
use wasm_bindgen::JsValue;

pub(crate) struct EventQueue {
    pub reader: Reader,
    /// The events of the reader's item that have not been taken.
    pub waiting: Range<usize>,
    pub host: JsHost,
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
        let reader = Reader::select(traces.indexer.index(), order, selection.0.clone());
        Ok(Self { reader, waiting: 0..0, host: JsHost::default(), problem: None })
    }

    /// Works until events are waiting. Otherwise the job's step must end, and it gives the outcome
    /// of that: whether the job goes on.
    #[inline]
    pub fn advance(&mut self) -> Option<Poll<bool>> {
        while self.problem.is_none() {
            if !self.waiting.is_empty() {
                return None;
            }
            let step = self.reader.step(&mut self.host);
            if step != Poll::Ready(true) {
                return Some(step);
            }
            if let Some(count) = self.reader.item_events() {
                self.waiting = 0..count;
            } else if let Item::Problem(_, problem) = self.reader.item() {
                self.problem = Some(Box::new(problem.clone()));
            }
        }
        Some(Poll::Ready(true))
    }

    /// What JavaScript gets for a step that has ended with `outcome`.
    pub fn end_step(&mut self, outcome: Poll<bool>) -> JsValue {
        self.problem.take().inspect(|problem| self.host.report(problem));
        self.host.to_js(outcome)
    }
}
