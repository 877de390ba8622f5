//! Finding out whether some symbols belong to a trace.

use super::{Addresses, SymbolTable};
use crate::{
    Computation, Index, Item, Job, Order, Place, Reader, Request, Selection, Step, Visitor,
};
use std::sync::Arc;

/// A program that is in none of so many events is taken to be the wrong one.
const MOST_EVENTS: u64 = 1_000_000;

/// The job of reading events until a table has named a value.
pub struct NameSearch {
    reader: Reader,
    symbols: Arc<SymbolTable>,
    events: u64,
}

impl NameSearch {
    /// For `symbols`, which the traces of `index` have been given.
    pub fn new(index: &Index, symbols: Arc<SymbolTable>, largest_read: usize) -> Self {
        let reader = Reader::select(index, Order::Time, Selection::default(), largest_read);
        Self { reader, symbols, events: 0 }
    }

    /// Once there is no request: a warning, if it has named none.
    pub fn mismatch(&self) -> Option<String> {
        let events = match self.events {
            ..MOST_EVENTS => "the trace",
            _ => "the first million events",
        };
        (!self.symbols.has_matched()).then(|| self.symbols.mismatch(events))
    }
}

impl Computation for NameSearch {
    fn request(&mut self) -> Option<Request> {
        while !self.symbols.has_matched() && self.events < MOST_EVENTS {
            match self.reader.step() {
                Step::Read(request) => return Some(request),
                Step::Done => break,
                Step::Item => {}
            }
            let set = self.reader.traces();
            let Item::Events(stream, events) = self.reader.item() else { continue };
            let addresses = set.traces[set.streams[stream].trace].addresses.as_deref();
            let is_sought = |table| Arc::ptr_eq(table, &self.symbols);
            if let Some(addresses) = addresses.filter(|its| its.tables.iter().any(is_sought)) {
                events.iter().for_each(|event| event.visit(&mut (), &mut Lookups(addresses)));
                self.events += events.records().len() as u64;
            }
        }
        None
    }

    fn progress(&self) -> (u64, u64) {
        self.reader.progress()
    }
}

impl Job for NameSearch {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.reader.fill(read);
    }
}

struct Lookups<'a>(&'a Addresses);

impl Visitor for Lookups<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.0.name(place.field, value);
    }

    fn signed(&mut self, place: Place, value: i64) {
        value.try_into().into_iter().for_each(|value| self.unsigned(place, value));
    }
}
