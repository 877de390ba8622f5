//! Building the index, and what it tells.

use super::Traces;
use super::job::job_methods;
use crate::records::{LossRecord, ProblemRecord, to_js};
use ctf_read::{Job, Summary};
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

job_methods!(Traces, indexer, host);

#[wasm_bindgen]
impl Traces {
    /// Indexes until it needs bytes or a helper's result, or is finished.
    #[wasm_bindgen(unchecked_return_type = "Step")]
    pub fn step(&mut self) -> JsValue {
        let step = match &mut self.ahead {
            Some(ahead) => self.indexer.step_with(&mut self.host, ahead),
            None => self.indexer.step(&mut self.host),
        };
        self.host.to_js(step.map(|_| false))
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
