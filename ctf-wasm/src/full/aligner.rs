//! Putting the clocks of several traces on one axis.

use super::Traces;
use super::job::{JsHost, job_methods};
use super::statistics::refusal;
use crate::records::to_js;
use ctf_align::{Aligned, ClockOptions, Placement, Shift, align_clocks};
use ctf_analysis::QuestionError;
use ctf_read::{Job, Nanos, Task, TraceSet};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// The job of moving clocks, and of finding what is amiss with them.
#[wasm_bindgen]
pub struct Aligner {
    task: Task<Result<Aligned, QuestionError>>,
    host: JsHost,
    outcome: Option<Result<Aligned, QuestionError>>,
}

job_methods!(Aligner, task, host, |its, outcome| its.outcome = Some(outcome));

#[derive(Deserialize)]
struct TimingRecord {
    anchor: bool,
    /// The trace, its offset and its drift.
    shifts: Vec<(Option<String>, i128, f64)>,
    align: Vec<String>,
    rules: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AlignedRecord<'a> {
    /// Each with its sentence.
    placements: Vec<(&'a Placement, String)>,
    warnings: &'a [String],
    unrelated: Option<&'a str>,
    hidden_wraps: &'a [String],
}

#[wasm_bindgen]
impl Traces {
    /// For traces as they were opened.
    pub fn aligner(&self, timing: JsValue) -> Result<Aligner, JsValue> {
        let record: TimingRecord = serde_wasm_bindgen::from_value(timing)?;
        let shift = |(trace, offset, drift_ppm)| Shift { trace, offset: Nanos(offset), drift_ppm };
        let mut timing = ClockOptions::default();
        timing.shifts = record.shifts.into_iter().map(shift).collect();
        (timing.anchor, timing.messages, timing.rules) =
            (record.anchor, record.align, record.rules);
        Ok(Aligner {
            task: align_clocks(self.set.clone(), timing),
            host: JsHost::default(),
            outcome: None,
        })
    }

    /// Takes the clocks of a finished aligner, with an empty index, and tells what it did.
    pub fn retime(&mut self, aligner: &Aligner) -> Result<JsValue, JsValue> {
        let outcome = aligner.outcome.as_ref().ok_or_else(|| JsError::new("it is not finished"))?;
        let aligned = outcome.as_ref().map_err(refusal)?;
        if !Arc::ptr_eq(&aligned.set, &self.set) {
            *self = TraceSet::clone(&aligned.set).into();
        }
        to_js(&AlignedRecord {
            placements: aligned.placements.iter().map(|its| (its, its.to_string())).collect(),
            warnings: &aligned.warnings,
            unrelated: aligned.unrelated.as_deref(),
            hidden_wraps: &aligned.hidden_wraps,
        })
    }

    /// Whether a clock has been mended so that its whole frequency no longer gives its times.
    #[wasm_bindgen(js_name = hasDrift)]
    pub fn has_drift(&self) -> bool {
        let schemas = self.set.traces.iter().map(|trace| &trace.schema);
        let mut clocks = schemas.filter(|schema| schema.is_retimed()).flat_map(|schema| {
            (0..schema.metadata().streams.len() as u32).filter_map(|stream| schema.clock(stream))
        });
        clocks.any(|clock| !clock.has_whole_frequency())
    }
}
