//! Statistics with periods and assertions, as `ctf stats` has them.

use super::analyser::rules_mistake;
use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::{Assertion, AssertionError, QuestionError, StatisticsOptions, StatisticsPass};
use ctf_metadata::Printable;
use ctf_read::Nanos;
use js_sys::RangeError;
use serde::Deserialize;
use std::str::FromStr;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QuestionsRecord {
    rules: String,
    begin: Option<i128>,
    end: Option<i128>,
    periods: Vec<String>,
    deadlines: Vec<String>,
    assertions: Vec<String>,
    allow_uncertain: bool,
    figures_only: bool,
    /// What the host could not give the decoder.
    left_out: Option<String>,
    /// Whether an assertion that is given may be relative.
    allows_relative: bool,
}

/// The options, and what the host could not give the decoder.
pub(super) fn options_of(
    questions: JsValue,
) -> Result<(StatisticsOptions, Option<String>), JsValue> {
    fn parsed<T: FromStr<Err = AssertionError>>(texts: &[String]) -> Result<Vec<T>, RangeError> {
        let parse = |text: &String| {
            text.parse()
                .map_err(|cause| RangeError::new(&format!("`{}`: {cause}", Printable(text))))
        };
        texts.iter().map(parse).collect()
    }
    let record: QuestionsRecord = serde_wasm_bindgen::from_value(questions)?;
    let options = StatisticsOptions {
        assertions: parsed(&record.assertions)?,
        deadlines: parsed(&record.deadlines)?,
        rules: record.rules,
        begin: record.begin.map(Nanos),
        end: record.end.map(Nanos),
        periods: record.periods,
        allows_uncertain: record.allow_uncertain,
        is_compared: false,
    };
    if !record.allows_relative {
        Assertion::refuse_relative(&options.assertions)
            .map_err(|bad| RangeError::new(&bad.to_string()))?;
    }
    let options =
        if record.figures_only { Ok(options) } else { options.with_assertions_of_rules() };
    Ok((options.map_err(|bad| rules_mistake(&bad))?, record.left_out))
}

/// The texts among these questions that may be filters.
#[wasm_bindgen(js_name = filtersOfStatistics)]
pub fn filters_of_statistics(questions: JsValue) -> Result<Vec<String>, JsValue> {
    Ok(options_of(questions)?.0.filters().into_iter().map(Into::into).collect())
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
        let (options, left_out) = options_of(questions)?;
        let mut pass =
            StatisticsPass::new(self.indexer.index(), options).map_err(|bad| refusal(&bad))?;
        left_out.into_iter().for_each(|cause| pass.leave_out(cause));
        Ok(Calculation::of(pass, to_js))
    }
}
