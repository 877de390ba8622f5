//! Traces whose files grow.

use crate::exchange::READ_BYTES;
use crate::import::file_infos;
use crate::{Opener, Traces};
use ctf_trace::{Horizon, Index, Indexer, Nanos, Pacer};
use std::sync::Arc;
use std::time::Duration;
use wasm_bindgen::prelude::*;

/// What the jobs that follow the traces may read.
pub(crate) struct Settled {
    pacer: Pacer,
    /// The last that was complete.
    pub index: Index,
    pub horizon: Horizon,
}

impl Settled {
    pub fn nothing(index: Index) -> Self {
        Self { pacer: Pacer::default(), index, horizon: Horizon::START }
    }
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
        let mut found = opener.0.finish();
        found.name_addresses(&self.namings);
        let Self { set, plans, settled, .. } = found.into();
        let is_same = set.has_shape_of(&self.set);
        if !is_same {
            (self.settled.index, self.settled.horizon) = (settled.index, settled.horizon);
        }
        self.plans = plans;
        self.go_on_with(set);
        is_same
    }

    /// Once the index is complete, lets followers read further. It says whether they may.
    pub fn settle(&mut self, milliseconds: f64, is_last: bool) -> bool {
        let (index, Settled { pacer, .. }) = (self.indexer.index(), &mut self.settled);
        let now = Duration::from_millis(milliseconds as u64);
        let horizon = if is_last { Some(Horizon::END) } else { pacer.horizon(index, now) };
        let is_further = |&horizon: &Horizon| {
            horizon != self.settled.horizon
                || !Arc::ptr_eq(index.traces(), self.settled.index.traces())
        };
        let Some(horizon) = horizon.filter(is_further) else { return false };
        (self.settled.index, self.settled.horizon) = (index.clone(), horizon);
        true
    }

    /// Whether followers may read all events up to this time.
    #[wasm_bindgen(js_name = hasSettled)]
    pub fn has_settled(&self, time: i128) -> bool {
        self.settled.horizon.has_passed(Nanos(time))
    }

    fn go_on_with(&mut self, set: Arc<ctf_trace::TraceSet>) {
        self.indexer = Indexer::new(self.indexer.index().carried_over(set.clone()), READ_BYTES);
        self.set = set;
    }
}
