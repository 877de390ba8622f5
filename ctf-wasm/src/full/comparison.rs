//! Two runs side by side, as `ctf diff` has them.

use super::statistics::{options_of, refusal};
use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::{Measurement, MeasurementPass, Run, StatisticsOptions, write_json};
use ctf_core::limits;
use wasm_bindgen::prelude::*;

/// One side of a comparison.
#[wasm_bindgen]
pub struct ComparedRun(Run);

#[wasm_bindgen]
impl ComparedRun {
    /// From the bytes of saved statistics.
    pub fn saved(bytes: &[u8]) -> Result<ComparedRun, JsError> {
        Ok(Self(Run::saved(bytes)?))
    }

    /// The most bytes that those may have.
    #[wasm_bindgen(js_name = mostBytes)]
    pub fn most_bytes() -> f64 {
        limits::BASELINE_BYTES as f64
    }

    /// Sets a later run beside it, with the assertions among these questions.
    pub fn compare(&self, after: &ComparedRun, questions: JsValue) -> Result<JsValue, JsValue> {
        let (options, _) = options_of(questions)?;
        to_js(&ctf_analysis::compare(
            &self.0,
            &after.0,
            &options.assertions,
            options.allows_uncertain,
        ))
    }
}

/// Whether a file that starts with these bytes is meant as saved statistics.
#[wasm_bindgen(js_name = startsLikeBaseline)]
pub fn starts_like_baseline(start: &[u8]) -> bool {
    ctf_analysis::starts_like_baseline(start)
}

#[wasm_bindgen]
impl Traces {
    /// Gives the text of `ctf stats --json --findings`.
    pub fn baseline(&self, questions: JsValue) -> Result<Calculation, JsValue> {
        let (options, left_out) = options_of(questions)?;
        self.measure(options, left_out, |measurement| {
            let mut bytes = Vec::new();
            write_json(&measurement.saved(), &mut bytes).map_err(JsError::from)?;
            Ok(String::from_utf8_lossy(&bytes).as_ref().into())
        })
    }

    /// Gives a [`ComparedRun`]. The earlier run is held to no assertion on its own.
    #[wasm_bindgen(js_name = comparedRun)]
    pub fn compared_run(
        &self,
        questions: JsValue,
        is_earlier: bool,
    ) -> Result<Calculation, JsValue> {
        let (options, left_out) = options_of(questions)?;
        self.measure(options.for_comparison(is_earlier), left_out, |measurement| {
            Ok(ComparedRun(Run::measured(measurement).map_err(JsError::from)?).into())
        })
    }
}

impl Traces {
    fn measure(
        &self,
        options: StatisticsOptions,
        left_out: Option<String>,
        hand_over: fn(&Measurement) -> Result<JsValue, JsValue>,
    ) -> Result<Calculation, JsValue> {
        let mut pass = MeasurementPass::new(self.indexer.index(), options, true)
            .map_err(|bad| refusal(&bad))?;
        left_out.into_iter().for_each(|cause| pass.leave_out(cause));
        Ok(Calculation::of(pass, hand_over))
    }
}
