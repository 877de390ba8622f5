//! Names for the addresses in events, from the symbols of the program that was traced.

#[cfg(feature = "elf")]
mod elf;
#[cfg(feature = "elf")]
mod extract;
mod fields;
mod search;
mod table;

pub use search::NameSearch;
pub use table::{Name, SymbolTable};

use crate::{FieldId, Metadata, TraceSet};
use fields::Likelihood;
use std::sync::Arc;

/// A program's symbols, and the traces that it wrote.
#[derive(Clone, Debug)]
pub struct Naming {
    /// The symbols.
    pub symbols: Arc<SymbolTable>,
    /// Picks the traces, as in [`TraceSet::traces_at`]. With none, it is all of them.
    pub trace: Option<String>,
}

/// Names the values of the fields of one trace.
#[derive(Debug)]
pub struct Addresses {
    tables: Vec<Arc<SymbolTable>>,
    fields: Vec<Option<Likelihood>>,
}

impl Addresses {
    fn new(metadata: &Metadata, tables: Vec<Arc<SymbolTable>>) -> Self {
        let ids = (0..metadata.fields.len() as u32).map(FieldId);
        Self { tables, fields: ids.map(|id| Likelihood::of(metadata, id)).collect() }
    }

    /// Those that it goes by. Where several have an address, the first counts.
    pub fn tables(&self) -> &[Arc<SymbolTable>] {
        &self.tables
    }

    /// Whether this field can hold an address.
    pub fn may_name(&self, field: FieldId) -> bool {
        self.fields[field.0 as usize].is_some()
    }

    /// What `value` points to, if it is credible that this field does so.
    pub fn name(&self, field: FieldId, value: u64) -> Option<Name<'_>> {
        let likelihood = self.fields[field.0 as usize]?;
        self.tables.iter().find_map(|table| {
            let name = table.find(value).filter(|name| likelihood.admits(value, name))?;
            table.note_match();
            Some(name)
        })
    }
}

impl TraceSet {
    /// Gives each trace the symbols that are meant for it, in place of any that it had. Where
    /// several have an address, the first counts.
    pub fn name_addresses(&mut self, namings: &[Naming]) {
        let mut tables = vec![Vec::new(); self.traces.len()];
        for Naming { symbols, trace } in namings {
            let traces = self.traces_at(trace.as_deref().unwrap_or_default());
            traces.into_iter().for_each(|trace| tables[trace].push(symbols.clone()));
        }
        for (trace, tables) in self.traces.iter_mut().zip(tables) {
            let metadata = trace.schema.metadata();
            trace.addresses =
                (!tables.is_empty()).then(|| Arc::new(Addresses::new(metadata, tables)));
        }
    }
}
