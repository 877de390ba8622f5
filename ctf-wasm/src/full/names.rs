//! Names for addresses, and those that filters go by.

use super::{Calculation, Traces};
use crate::records::to_js;
use ctf_analysis::NameLearner;
use ctf_read::{FieldId, Naming, SystemNames, search_names};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// A program's symbols, and the traces that they are for.
#[wasm_bindgen]
pub struct Symbols(pub(crate) Naming);

#[wasm_bindgen]
impl Symbols {
    /// Another handle to the same table, for a call that takes one over.
    pub fn shared(&self) -> Self {
        Self(self.0.clone())
    }
}

/// What `$thread` and the names in filters stand for.
#[wasm_bindgen]
pub struct LearntNames(Arc<SystemNames>);

#[wasm_bindgen]
impl Traces {
    /// Gives the names that the rules or the filters go by. There is no job if they need none.
    #[wasm_bindgen(js_name = learnNames)]
    pub fn learn_names(&self, rules: &str, filters: Vec<String>) -> Option<Calculation> {
        let filters: Vec<_> = filters.iter().map(String::as_str).collect();
        let learner = NameLearner::new(self.indexer.index(), rules, &filters, (None, None))?;
        Some(Calculation::of(learner, |outcome| {
            let names =
                outcome.clone().map_err(|cause| js_sys::RangeError::new(&cause.to_string()))?;
            Ok(LearntNames(names).into())
        }))
    }

    /// The filters that are compiled from now on go by these names.
    #[wasm_bindgen(js_name = adoptNames)]
    pub fn adopt_names(&mut self, names: LearntNames) {
        self.indexer.adopt_names(names.0);
        self.set = self.indexer.index().traces().clone();
    }

    /// Fits the symbols of the file at `path` to the traces. Gives a warning if they name nothing.
    #[wasm_bindgen(js_name = searchNames)]
    pub fn search_names(&self, symbols: &Symbols, path: &str) -> Result<Calculation, JsValue> {
        let Naming { symbols: table, trace } = &symbols.0;
        if let Some(Err(cause)) = trace.as_ref().map(|trace| self.set.check_trace(trace)) {
            return Err(js_sys::RangeError::new(&cause.to_string()).into());
        }
        let index = self.indexer.index().with_names(std::slice::from_ref(&symbols.0));
        let search = search_names(&index, table.clone(), path);
        Ok(Calculation::of(search, to_js))
    }

    /// The jobs that start from now on have these names, in place of any others.
    #[wasm_bindgen(js_name = nameAddresses)]
    pub fn name_addresses(&mut self, all: Vec<Symbols>) {
        self.namings = all.into_iter().map(|symbols| symbols.0).collect();
        self.indexer.name_addresses(&self.namings);
        self.set = self.indexer.index().traces().clone();
        self.settled.index = self.settled.index.with_names(&self.namings);
    }

    /// What `value` points to, if it is credible that this field of this trace does so.
    #[wasm_bindgen(js_name = nameInField)]
    pub fn name_in_field(&self, trace: usize, field: u32, value: u64) -> Option<String> {
        let trace = self.set.traces.get(trace)?;
        // A growing trace can have been numbered anew since the field was read.
        trace.schema.metadata().fields.get(field as usize)?;
        Some(trace.addresses.as_ref()?.name(FieldId(field), value)?.to_string())
    }

    /// What is at an address in the program of this trace, or else in any program.
    #[wasm_bindgen(js_name = nameAt)]
    pub fn name_at(&self, trace: Option<usize>, address: u64) -> Option<String> {
        let applies = |naming: &&Naming| {
            let scope = trace.zip(naming.trace.as_ref());
            scope.is_none_or(|(trace, path)| self.set.traces_at(path).contains(&trace))
        };
        let name = self.namings.iter().filter(applies).find_map(|its| its.symbols.find(address));
        name.map(|name| name.to_string())
    }
}
