//! Names for the addresses in events, from the symbols of the program that was traced.

#[cfg(feature = "elf")]
mod elf;
#[cfg(feature = "elf")]
mod extract;
mod fields;
#[cfg(feature = "elf")]
mod mentions;
mod system;
mod table;

#[cfg(feature = "elf")]
pub use elf::{ElfError, linked_header};
#[cfg(feature = "elf")]
pub use mentions::Mentions;
pub use system::{SystemNames, ThreadChange};
pub use table::{AddressName, SymbolTable};

use crate::{FieldId, Metadata};
use fields::Likelihood;
use std::sync::Arc;

/// A program's symbols, and the traces that it wrote.
#[derive(Clone, Debug)]
pub struct Naming {
    /// The symbols.
    pub symbols: Arc<SymbolTable>,
    /// Picks the traces, as in [`TraceSet::traces_at`](crate::TraceSet::traces_at). With none, it is all of them.
    pub trace: Option<String>,
}

/// Names the values of the fields of one trace.
#[derive(Debug)]
pub struct Addresses {
    tables: Vec<Arc<SymbolTable>>,
    fields: Vec<Option<Likelihood>>,
}

impl Addresses {
    pub(crate) fn new(metadata: &Metadata, tables: Vec<Arc<SymbolTable>>) -> Self {
        let ids = (0..metadata.fields.len() as u32).map(FieldId);
        Self { tables, fields: ids.map(|id| Likelihood::of(metadata, id)).collect() }
    }

    /// The symbol tables in use. Where several have an address, the first counts.
    pub fn tables(&self) -> &[Arc<SymbolTable>] {
        &self.tables
    }

    /// Whether this field can hold an address.
    pub fn may_name(&self, field: FieldId) -> bool {
        self.fields[field.0 as usize].is_some()
    }

    /// The symbol that `value` points to, if this field plausibly holds such an address.
    pub fn name(&self, field: FieldId, value: u64) -> Option<AddressName<'_>> {
        self.locate(field, value).map(|(.., name)| name)
    }

    /// Like [`Addresses::name`], with the table and the index of the symbol in it.
    fn locate(
        &self,
        field: FieldId,
        value: u64,
    ) -> Option<(&Arc<SymbolTable>, usize, AddressName<'_>)> {
        let likelihood = self.fields[field.0 as usize]?;
        self.tables.iter().find_map(|table| {
            let (index, name) =
                table.locate(value).filter(|(_, name)| likelihood.admits(value, name))?;
            table.note_match();
            Some((table, index, name))
        })
    }
}
