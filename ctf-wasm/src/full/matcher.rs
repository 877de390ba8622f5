//! Numbering the events that a filter takes.

use super::Traces;
use super::exchange::{READ_BYTES, driven_as_computation};
use super::selection::{mark, mistake};
use crate::records::to_js;
use ctf_read::{Filter, Matches, Segment};
use wasm_bindgen::prelude::*;

/// The job of finding all the matches of a filter.
#[wasm_bindgen]
pub struct Matcher(Matches);

driven_as_computation!(Matcher);

#[wasm_bindgen]
impl Traces {
    /// Starts on the matches of `filter`.
    pub fn matcher(&self, filter: &str) -> Result<Matcher, JsValue> {
        let filter = Filter::new(filter, &self.set).map_err(|error| mistake(&error))?;
        Ok(Matcher(Matches::new(self.indexer.index(), filter, READ_BYTES)))
    }
}

#[wasm_bindgen]
impl Matcher {
    /// Goes on to where `traces` have settled. They have the streams and the classes that they had.
    pub fn follow(&mut self, traces: &Traces) {
        self.0.follow(&traces.settled.index, traces.settled.horizon);
    }

    /// Whether an event has come too late for its place.
    #[wasm_bindgen(js_name = isDisordered)]
    pub fn is_disordered(&self) -> bool {
        self.0.is_disordered()
    }

    /// The matches found so far.
    pub fn count(&self) -> f64 {
        self.0.count() as f64
    }

    /// The segment that holds a match: the number of its first, and the marks around it.
    #[wasm_bindgen(js_name = segmentOf)]
    pub fn segment_of(&self, number: f64) -> Result<JsValue, JsValue> {
        hand_over(self.0.segment_of(number as u64))
    }

    /// The same, for the first that reaches beyond a mark.
    #[wasm_bindgen(js_name = segmentAfter)]
    pub fn segment_after(&self, place: &str) -> Result<JsValue, JsValue> {
        hand_over(self.0.segment_after(mark(place)?))
    }
}

fn hand_over(segment: Option<&Segment>) -> Result<JsValue, JsValue> {
    to_js(&segment.map(|its| (its.number as f64, its.from.to_string(), its.until.to_string())))
}
