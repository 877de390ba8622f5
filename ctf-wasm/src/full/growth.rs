//! Traces whose files grow.

use super::job::{JsHost, file_infos};
use super::traces::Settled;
use super::{Opener, Traces};
use crate::records::to_js;
use ctf_read::{Indexer, Nanos, Watermark};
use serde::Serialize;
use std::sync::Arc;
use std::time::Duration;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StreamReach {
    name: String,
    reached_ns: i128,
}

#[wasm_bindgen]
impl Traces {
    /// Goes on with these files, unless they must be opened again. It says whether it did.
    pub fn resize(&mut self, paths: Vec<String>, sizes: &[f64]) -> bool {
        self.set
            .resized(&file_infos(paths, sizes))
            .map(|set| self.go_on_with(Arc::new(set)))
            .is_some()
    }

    /// Goes on with what `opener` found. It says whether the streams and the classes are the same.
    pub fn adopt(&mut self, opener: Opener) -> bool {
        let mut found = opener.set;
        found.name_addresses(&self.namings);
        let Self { set, plans, settled, .. } = found.into();
        let is_same = set.has_shape_of(&self.set);
        if !is_same {
            (self.settled.index, self.settled.watermark) = (settled.index, settled.watermark);
        }
        self.plans = plans;
        self.go_on_with(set);
        is_same
    }

    /// Once the index is complete, lets followers read further. It says whether they may.
    pub fn settle(&mut self, milliseconds: f64, is_last: bool) -> bool {
        self.settled.was_complete = true;
        let (index, Settled { tracker, .. }) = (self.indexer.index(), &mut self.settled);
        let now = Duration::from_millis(milliseconds as u64);
        let watermark = if is_last { Some(Watermark::END) } else { tracker.watermark(index, now) };
        let is_further = |&watermark: &Watermark| {
            watermark != self.settled.watermark
                || !Arc::ptr_eq(index.traces(), self.settled.index.traces())
        };
        let Some(watermark) = watermark.filter(is_further) else { return false };
        (self.settled.index, self.settled.watermark) = (index.clone(), watermark);
        true
    }

    /// Whether followers may read all events up to this time.
    #[wasm_bindgen(js_name = hasSettled)]
    pub fn has_settled(&self, time: i128) -> bool {
        self.settled.watermark.has_passed(Nanos(time))
    }

    /// How far each stream that has times has come. Files that go on from one another are one stream.
    pub fn reaches(&self) -> Result<JsValue, JsValue> {
        let tracks = self.set.tracks.iter().zip(self.indexer.index().reached());
        let reaches = tracks.filter_map(|(streams, time)| {
            Some(StreamReach { name: self.set.stream_name(streams.start), reached_ns: time?.0 })
        });
        to_js(&reaches.collect::<Vec<_>>())
    }

    fn go_on_with(&mut self, set: Arc<ctf_read::TraceSet>) {
        self.indexer = Indexer::new(self.indexer.index().carried_over(set.clone()));
        (self.set, self.host) = (set, JsHost::default());
    }
}
