//! What the viewer asks of an analysis, beyond pictures and statistics.

use super::analyser::Analyser;
use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::StoryPass;
use ctf_read::Nanos;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Traces {
    /// Gives why a stretch took as long as it did, if there is such a subject.
    pub fn story(
        &self,
        of: &Analyser,
        subject: JsValue,
        begin: i128,
        end: i128,
    ) -> Result<Calculation, JsValue> {
        let (subject, range) = (from_value(subject)?, (Nanos(begin), Nanos(end)));
        Ok(Calculation::of(
            StoryPass::new(&of.analysis, self.indexer.index(), &subject, range),
            to_js,
        ))
    }

    /// Gives the dots of a span's instances in a range.
    pub fn scatter(
        &self,
        of: &Analyser,
        subject: JsValue,
        begin: i128,
        end: i128,
    ) -> Result<Calculation, JsValue> {
        let (subject, range) = (from_value(subject)?, (Nanos(begin), Nanos(end)));
        Ok(Calculation::of(of.analysis.scatter(self.indexer.index(), &subject, range), to_js))
    }

    /// Gives the time in nested spans in a range.
    #[wasm_bindgen(js_name = flameGraph)]
    pub fn flame_graph(&self, of: &Analyser, begin: i128, end: i128) -> Calculation {
        let range = (Nanos(begin), Nanos(end));
        Calculation::of(of.analysis.flame_graph(self.indexer.index(), range), to_js)
    }

    /// Gives the lane and the row of an instance, if it has any.
    #[wasm_bindgen(js_name = laneOfInstance)]
    pub fn lane_of_instance(&self, of: &Analyser, event: f64, end: i128) -> Calculation {
        let search = of.analysis.lane_of_instance(self.indexer.index(), event as u64, Nanos(end));
        Calculation::of(search, to_js)
    }

    /// Gives the thread or the interrupt of each of the events with these numbers.
    #[wasm_bindgen(js_name = threadsOfEvents)]
    pub fn threads_of_events(&self, of: &Analyser, events: &[f64]) -> Calculation {
        let events: Vec<_> = events.iter().map(|&event| event as u64).collect();
        Calculation::of(of.analysis.threads_of_events(self.indexer.index(), &events), to_js)
    }
}
