//! Which events a job is about.

use super::Traces;
use crate::records::to_js;
use ctf_read::{Filter, FilterError, Mark, Moment, Nanos, NotAMark, Selection};
use js_sys::{RangeError, TypeError};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

/// A selection of the events of some traces.
#[wasm_bindgen]
#[derive(Clone)]
pub struct EventSelection(pub(crate) Selection);

#[derive(Deserialize)]
struct Conditions {
    begin: Option<i128>,
    end: Option<i128>,
    filter: Option<String>,
    from: Option<String>,
    until: Option<String>,
}

#[derive(Serialize)]
struct Mistake<'a> {
    /// With the excerpt and the suggestion.
    message: String,
    column: f64,
    length: f64,
    suggestion: Option<&'a str>,
}

impl<'a> From<&'a FilterError> for Mistake<'a> {
    fn from(error: &'a FilterError) -> Self {
        let (column, length) = (error.column as f64, error.length as f64);
        Self { message: error.to_string(), column, length, suggestion: error.suggestion.as_deref() }
    }
}

/// A plain object, which JavaScript makes a `FilterError` of.
pub(crate) fn mistake(error: &FilterError) -> JsValue {
    to_js(&Mistake::from(error)).unwrap_or_else(|failure| failure)
}

#[wasm_bindgen]
impl Traces {
    /// `conditions` may have `begin` and `end` in nanoseconds, `filter`, and the marks `from` and `until`.
    pub fn select(&self, conditions: JsValue) -> Result<EventSelection, JsValue> {
        let Conditions { begin, end, filter, from, until } =
            serde_wasm_bindgen::from_value(conditions)?;
        let mut selection = Selection::default();
        (selection.begin, selection.end) = (begin.map(Nanos), end.map(Nanos));
        selection.from = from.map_or(Ok(Mark::FIRST), |text| mark(&text))?;
        selection.until = until.map_or(Ok(Mark::LAST), |text| mark(&text))?;
        let filter = filter.map(|text| Filter::new(&text, &self.set));
        selection.filter = filter.transpose().map_err(|error| mistake(&error))?;
        Ok(EventSelection(selection))
    }
}

#[wasm_bindgen]
impl EventSelection {
    /// What is doubtful in the filter, each as one text.
    pub fn warnings(&self) -> Vec<String> {
        self.0.filter.iter().flat_map(Filter::warnings).map(FilterError::to_string).collect()
    }
}

pub(crate) fn mark(text: &str) -> Result<Mark, JsValue> {
    Ok(text.parse().map_err(|cause: NotAMark| TypeError::new(&cause.to_string()))?)
}

/// The place just after the event that has this mark.
#[wasm_bindgen(js_name = markAfter)]
pub fn mark_after(text: &str) -> Result<String, JsValue> {
    Ok(mark(text)?.after().to_string())
}

/// The place just before the first event at or after a time, or with none, before all that have one.
#[wasm_bindgen(js_name = markAt)]
pub fn mark_at(time: Option<i128>) -> String {
    time.map_or(Mark::FIRST_TIMED, |time| Mark::at_time(Nanos(time))).to_string()
}

/// Gives the nanoseconds, and whether they count from the first event.
#[wasm_bindgen(js_name = parseMoment)]
pub fn parse_moment(text: &str) -> Result<JsValue, JsValue> {
    match text.parse().map_err(|cause| RangeError::new(&format!("`{text}`: {cause}")))? {
        Moment::Absolute(time) => to_js(&(time.0, false)),
        Moment::AfterStart(offset) => to_js(&(offset.0, true)),
    }
}
