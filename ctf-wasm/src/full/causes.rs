//! Findings and their causes, as `ctf diagnose` and `ctf why` have them.

use super::analyser::rules_mistake;
use super::statistics::refusal;
use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::{DiagnosisPass, WhyOptions, WhyPass, WhyStretch};
use ctf_read::Nanos;
use js_sys::{RangeError, TypeError};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
struct WhyRecord {
    rules: String,
    thread: Option<String>,
    worst: Option<String>,
    begin: Option<i128>,
    end: Option<i128>,
}

fn options_of(question: JsValue) -> Result<WhyOptions, JsValue> {
    let WhyRecord { rules, thread, worst, begin, end } = serde_wasm_bindgen::from_value(question)?;
    let stretch = match (thread, worst) {
        (Some(thread), None) => WhyStretch::Thread(thread),
        (None, Some(worst)) => WhyStretch::Worst(worst),
        _ => return Err(TypeError::new("`why` takes either `thread` or `worst`").into()),
    };
    Ok(WhyOptions { rules, stretch, begin: begin.map(Nanos), end: end.map(Nanos) })
}

/// The texts in this question that may be filters.
#[wasm_bindgen(js_name = filtersOfWhy)]
pub fn filters_of_why(question: JsValue) -> Result<Vec<String>, JsValue> {
    Ok(options_of(question)?.statistics().filters().into_iter().map(Into::into).collect())
}

#[wasm_bindgen]
impl Traces {
    /// Gives the diagnosis. `left_out` says what the host could not give the decoder.
    pub fn diagnose(&self, rules: &str, left_out: Option<String>) -> Result<Calculation, JsValue> {
        let mut pass =
            DiagnosisPass::new(self.indexer.index(), rules).map_err(|bad| rules_mistake(&bad))?;
        left_out.into_iter().for_each(|cause| pass.leave_out(cause));
        Ok(Calculation::of(pass, to_js))
    }

    /// Gives the explanation of a stretch of time.
    pub fn why(&self, question: JsValue) -> Result<Calculation, JsValue> {
        let pass = WhyPass::new(self.indexer.index(), options_of(question)?)
            .map_err(|bad| refusal(&bad))?;
        Ok(Calculation::of(pass, |outcome| {
            to_js(outcome.as_ref().map_err(|cause| RangeError::new(&cause.to_string()))?)
        }))
    }
}
