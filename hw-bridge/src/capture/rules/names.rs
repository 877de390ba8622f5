//! The names that the target has sent in one run, for the windows and flight recordings that
//! lack the start of the run.

use super::RulesFile;
use ctf_analysis::{NameScanner, SavedNames};
use ctf_capture::{Accepted, Events, LiveReader, Schema, StreamKey};
use ctf_read::TraceSet;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct NameCollector {
    rules: RulesFile,
    schema: Option<Arc<Schema>>,
    /// The index of each stream, in the order in which they turned up.
    indexes: BTreeMap<StreamKey, usize>,
    names: Vec<String>,
    readers: Vec<LiveReader>,
    call: Option<NameScanner>,
    /// Whether any class gives names.
    is_needed: bool,
    has_warned: bool,
}

impl NameCollector {
    pub fn new(rules: RulesFile) -> Self {
        let (schema, indexes, names, readers, call, is_needed, has_warned) = Default::default();
        Self { rules, schema, indexes, names, readers, call, is_needed, has_warned }
    }

    /// Forgets all names, since the target has restarted.
    pub fn restart(&mut self) {
        *self = Self { has_warned: self.has_warned, ..Self::new(std::mem::take(&mut self.rules)) };
    }

    /// Makes ready for the events of a stream, and returns its index.
    pub fn admit(&mut self, schema: &Arc<Schema>, stream: StreamKey) -> usize {
        let count = self.names.len();
        let index = *self.indexes.entry(stream).or_insert(count);
        if index == count {
            self.names.push(stream.name_in(schema));
            self.readers.push(LiveReader::default());
        }
        if index == count || self.schema.as_ref().is_none_or(|known| !Arc::ptr_eq(known, schema)) {
            self.compile(schema);
        }
        index
    }

    /// Decodes the next bytes of a stream, if they can hold a name.
    pub fn read(&mut self, schema: &Arc<Schema>, accepted: &Accepted<'_>) {
        let index = self.admit(schema, accepted.stream);
        if let Some(call) = self.call.as_mut().filter(|_| self.is_needed || accepted.is_head()) {
            // With no key, encrypted events give no names.
            self.readers[index].read(schema, accepted, &mut |events| call.see(index, events)).ok();
        }
    }

    /// The same for a caller that has decoded them.
    pub fn see(&mut self, index: usize, events: &Events<'_>) {
        if let Some(call) = self.call.as_mut().filter(|_| self.is_needed) {
            call.see(index, events);
        }
    }

    pub fn saved_names(&mut self) -> SavedNames {
        self.call.as_mut().map(|call| call.saved_names(0)).unwrap_or_default()
    }

    fn compile(&mut self, schema: &Arc<Schema>) {
        let set = Arc::new(TraceSet::without_files(schema, self.names.iter().cloned()));
        let mut compile = |rules: &str| match &mut self.call {
            Some(call) => call.grow(&set, rules),
            None => NameScanner::new(&set, rules).map(|call| self.call = Some(call)),
        };
        if let Err(error) = compile(&self.rules.text) {
            if compile("").is_err() {
                self.call = None;
            }
            if !std::mem::replace(&mut self.has_warned, true) {
                crate::say(format_args!(
                    "warning: the rules give no names, unless more metadata comes: {}",
                    self.rules.locate(&error)
                ));
            }
        }
        self.is_needed = self.call.as_ref().is_some_and(NameScanner::wants_any);
        self.schema = Some(schema.clone());
    }
}
