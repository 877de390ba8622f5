//! Statistics with periods and assertions, as `ctf stats` has them.

use super::analyser::rules_mistake;
use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::{QuestionError, StatisticsOptions, StatisticsPass};
use ctf_metadata::Printable;
use ctf_read::Nanos;
use js_sys::RangeError;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QuestionsRecord {
    rules: String,
    begin: Option<i128>,
    end: Option<i128>,
    periods: Vec<String>,
    assertions: Vec<String>,
    allow_uncertain: bool,
    /// What the host could not give the decoder.
    left_out: Option<String>,
}

pub(crate) fn refusal(question: &QuestionError) -> JsValue {
    match question {
        QuestionError::Rules(error) => rules_mistake(error),
        other => RangeError::new(&other.to_string()).into(),
    }
}

#[wasm_bindgen]
impl Traces {
    /// Gives the statistics that answer these questions.
    pub fn statistics(&self, questions: JsValue) -> Result<Calculation, JsValue> {
        let record: QuestionsRecord = serde_wasm_bindgen::from_value(questions)?;
        let parse = |text: &String| {
            text.parse()
                .map_err(|cause| RangeError::new(&format!("`{}`: {cause}", Printable(text))))
        };
        let questions = StatisticsOptions {
            assertions: record.assertions.iter().map(parse).collect::<Result<_, _>>()?,
            rules: record.rules,
            begin: record.begin.map(Nanos),
            end: record.end.map(Nanos),
            periods: record.periods,
            allows_uncertain: record.allow_uncertain,
        };
        let mut pass =
            StatisticsPass::new(self.indexer.index(), questions).map_err(|bad| refusal(&bad))?;
        record.left_out.into_iter().for_each(|cause| pass.leave_out(cause));
        Ok(Calculation::of(pass, to_js))
    }
}
