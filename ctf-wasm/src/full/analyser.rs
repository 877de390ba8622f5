//! Lanes and statistics.

use super::job::{JsHost, job_methods};
use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::{
    Budget, DetailPass, LaneAnalysis, LaneSettings, Picture, RangeStatistics, RulesError, Viewport,
    check_rules, own_span_names,
};
use ctf_read::{Job, Nanos};
use js_sys::{Array, Float64Array};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

/// The job of applying rules to all events.
#[wasm_bindgen]
pub struct Analyser {
    pub(super) analysis: LaneAnalysis,
    host: JsHost,
}

job_methods!(Analyser, analysis, host, |_, _| ());

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameRecord {
    begin_ns: i128,
    end_ns: i128,
    pixels: f64,
    lanes: Vec<u32>,
}

impl FrameRecord {
    fn frame(&self) -> Viewport<'_> {
        let (begin, end) = (Nanos(self.begin_ns), Nanos(self.end_ns));
        Viewport { begin, end, pixels: self.pixels as usize, lanes: &self.lanes }
    }
}

/// JavaScript makes a `RulesError` of it.
#[derive(Serialize)]
struct Mistake<'a> {
    line: u32,
    column: u32,
    message: &'a str,
}

impl<'a> From<&'a RulesError> for Mistake<'a> {
    fn from(error: &'a RulesError) -> Self {
        Self { line: error.line as u32, column: error.column as u32, message: &error.message }
    }
}

pub(crate) fn rules_mistake(error: &RulesError) -> JsValue {
    to_js(&Mistake::from(error)).unwrap_or_else(|cause| cause)
}

/// The names of the spans that a file of rules defines itself.
#[wasm_bindgen(js_name = ownSpanNames)]
pub fn span_names(rules: &str) -> Result<Vec<String>, JsValue> {
    own_span_names(rules).map_err(|error| rules_mistake(&error))
}

#[wasm_bindgen]
impl Traces {
    /// Starts an analysis. One that `is_main` has lanes for streams and classes too, and more memory.
    pub fn analyser(&self, rules: &str, is_main: bool) -> Result<Analyser, JsValue> {
        check_rules(rules).map_err(|error| rules_mistake(&error))?;
        let budget = if is_main { Budget::LARGE } else { Budget::SMALL };
        let settings = LaneSettings { has_activity: is_main, budget };
        let analysis = LaneAnalysis::new(self.indexer.index(), rules, settings);
        Ok(Analyser {
            analysis: analysis.map_err(|error| rules_mistake(&error))?,
            host: JsHost::default(),
        })
    }

    /// Gives a picture that is exact to the pixel.
    pub fn detail(&self, analyser: &Analyser, frame: JsValue) -> Result<Calculation, JsValue> {
        let record: FrameRecord = serde_wasm_bindgen::from_value(frame)?;
        let pass = DetailPass::new(&analyser.analysis, self.indexer.index(), &record.frame());
        Ok(Calculation::of(pass, hand_over))
    }

    /// Gives the statistics of a range that the analyser has passed.
    #[wasm_bindgen(js_name = rangeStatistics)]
    pub fn range_statistics(&self, analyser: &Analyser, begin: i128, end: i128) -> Calculation {
        let pass = RangeStatistics::new(
            &analyser.analysis,
            self.indexer.index(),
            Nanos(begin),
            Nanos(end),
        );
        Calculation::of(pass, to_js)
    }
}

#[wasm_bindgen]
impl Analyser {
    /// Goes on to where `traces` have settled. They have the streams and the classes that they had.
    pub fn follow(&mut self, traces: &Traces) {
        self.analysis.follow(&traces.settled.index, traces.settled.watermark);
    }

    /// Whether an event has come too late for its place.
    #[wasm_bindgen(js_name = isDisordered)]
    pub fn is_disordered(&self) -> bool {
        self.analysis.is_disordered()
    }

    /// What is doubtful in the rules.
    pub fn warnings(&self) -> Result<JsValue, JsValue> {
        to_js(&self.analysis.warnings().iter().map(Mistake::from).collect::<Vec<_>>())
    }

    /// The time of the last event that it has seen.
    pub fn reached(&self) -> Option<i128> {
        self.analysis.reached().map(|time| time.0)
    }

    /// Whether some lanes or labels are taken together, for being too many.
    #[wasm_bindgen(js_name = isAbridged)]
    pub fn is_abridged(&self) -> bool {
        self.analysis.is_abridged()
    }

    /// The lanes that have anything in them.
    pub fn lanes(&self) -> Result<JsValue, JsValue> {
        to_js(&self.analysis.lanes())
    }

    /// The boxes of each row of each lane, the labels, the losses, and whether it is rough.
    pub fn picture(&self, frame: JsValue) -> Result<JsValue, JsValue> {
        let record: FrameRecord = serde_wasm_bindgen::from_value(frame)?;
        hand_over(&self.analysis.picture(&record.frame()))
    }

    /// The statistics of all events that it has seen.
    pub fn statistics(&self) -> Result<JsValue, JsValue> {
        to_js(&self.analysis.statistics())
    }
}

fn hand_over(picture: &Picture) -> Result<JsValue, JsValue> {
    let doubles = |boxes: &Vec<f64>| Float64Array::from(&boxes[..]);
    let lanes: Array =
        picture.lanes.iter().map(|rows| rows.iter().map(doubles).collect::<Array>()).collect();
    let (labels, losses) = (to_js(&picture.labels)?, doubles(&picture.losses));
    Ok(Array::of4(&lanes, &labels, &losses, &picture.is_rough.into()).into())
}
