//! Building the index, and what it tells.

use super::Traces;
use super::exchange::{self, ReadRequest};
use crate::records::{LossRecord, ProblemRecord, to_js};
use ctf_read::{Computation, Summary};
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct IndexTotals {
    events: f64,
    begin_ns: Option<i128>,
    end_ns: Option<i128>,
    losses: LossRecord,
    streams: Vec<StreamTotals>,
    problems: Vec<ProblemRecord>,
    unlisted_problems: f64,
    index_bytes: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StreamTotals {
    events: f64,
    packets: f64,
    begin_ns: Option<i128>,
    end_ns: Option<i128>,
    losses: LossRecord,
}

#[wasm_bindgen]
impl Traces {
    /// Adds to the index until that needs bytes, or is complete.
    pub fn request(&mut self) -> Option<ReadRequest> {
        self.indexer.request().map(ReadRequest::from)
    }

    /// Answers the request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.indexer, answer);
    }

    /// The share of the streams' bytes that the index covers, from 0 to 1.
    pub fn progress(&self) -> f64 {
        exchange::fraction(self.indexer.progress())
    }

    /// Whether the index covers the first this many events in time order, or all that there are.
    pub fn covers(&self, events: f64) -> bool {
        let index = self.indexer.index();
        index.is_complete() || events.is_finite() && index.events_before_frontier() as f64 >= events
    }

    /// The totals and the problems of what the index covers.
    pub fn totals(&self) -> Result<JsValue, JsValue> {
        let index = self.indexer.index();
        let (summary, (problems, count)) = (Summary::of(index), index.problems());
        let stream = |stream| {
            let its = summary.stream(stream);
            StreamTotals {
                events: its.events as f64,
                packets: its.packets as f64,
                begin_ns: its.begin_ns,
                end_ns: its.end_ns,
                losses: its.losses.into(),
            }
        };
        to_js(&IndexTotals {
            events: summary.events as f64,
            begin_ns: summary.begin_ns,
            end_ns: summary.end_ns,
            losses: summary.losses.into(),
            streams: (0..self.set.streams.len()).map(stream).collect(),
            unlisted_problems: (count - problems.len() as u64) as f64,
            problems: problems.iter().map(ProblemRecord::from).collect(),
            index_bytes: index.bytes() as f64,
        })
    }
}
