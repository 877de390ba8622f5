//! Numbering the events that a filter takes.

use super::Traces;
use super::job::{JsHost, job_methods};
use super::selection::{mark, mistake};
use crate::records::to_js;
use ctf_read::{Filter, Job, MatchRange, Matches};
use wasm_bindgen::prelude::*;

/// The job of finding all the matches of a filter.
#[wasm_bindgen]
pub struct Matcher {
    matches: Matches,
    host: JsHost,
}

job_methods!(Matcher, matches, host, |_, _| ());

#[wasm_bindgen]
impl Traces {
    /// Starts on the matches of `filter`.
    pub fn matcher(&self, filter: &str) -> Result<Matcher, JsValue> {
        let filter = Filter::new(filter, &self.set).map_err(|error| mistake(&error))?;
        Ok(Matcher { matches: Matches::new(self.indexer.index(), filter), host: JsHost::default() })
    }
}

#[wasm_bindgen]
impl Matcher {
    /// Goes on to where `traces` have settled. They have the streams and the classes that they had.
    pub fn follow(&mut self, traces: &Traces) {
        self.matches.follow(&traces.settled.index, traces.settled.watermark);
    }

    /// Whether an event has come too late for its place.
    #[wasm_bindgen(js_name = isDisordered)]
    pub fn is_disordered(&self) -> bool {
        self.matches.is_disordered()
    }

    /// The matches found so far.
    pub fn count(&self) -> f64 {
        self.matches.count() as f64
    }

    /// The segment that holds a match: the number of its first, and the marks around it.
    #[wasm_bindgen(js_name = segmentOf)]
    pub fn segment_of(&self, number: f64) -> Result<JsValue, JsValue> {
        hand_over(self.matches.segment_of(number as u64))
    }

    /// As `segment_of`, for the first segment that reaches beyond a mark.
    #[wasm_bindgen(js_name = segmentAfter)]
    pub fn segment_after(&self, place: &str) -> Result<JsValue, JsValue> {
        hand_over(self.matches.segment_after(mark(place)?))
    }
}

fn hand_over(segment: Option<&MatchRange>) -> Result<JsValue, JsValue> {
    to_js(&segment.map(|its| (its.number as f64, its.from.to_string(), its.until.to_string())))
}
