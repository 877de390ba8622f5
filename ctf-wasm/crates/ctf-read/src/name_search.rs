//! Finding out where a program was loaded, and whether its symbols belong to a trace.

use crate::{
    Addresses, Event, Index, Item, Job, Metadata, Order, Place, Port, Reader, Selection,
    SymbolTable, Task, Trace, Visitor,
};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A program that is in none of so many events is taken to be the wrong one.
const MOST_EVENTS: u64 = 1_000_000;
/// LTTng's events that have the `path` and the `baddr` of a program or a library.
const LOADS: [&str; 3] =
    ["lttng_ust_statedump:bin_info", "lttng_ust_lib:load", "lttng_ust_dl:dlopen"];

/// The job of fitting `symbols`, which are of the file at `path`, to the traces that have been given
/// them. Run it before all others. It gives a warning if they name nothing.
pub fn search_names(index: &Index, symbols: Arc<SymbolTable>, path: &str) -> Task<Option<String>> {
    let (index, name) = (index.clone(), file_name(path.as_bytes()).to_owned());
    Task::new(|port| async move {
        let search = NameSearch { port, index, symbols };
        search.find_bases(&name).await;
        search.mismatch().await
    })
}

struct NameSearch {
    port: Port,
    index: Index,
    symbols: Arc<SymbolTable>,
}

impl NameSearch {
    /// Each process has a base of its own.
    async fn find_bases(&self, name: &[u8]) {
        let is_load =
            |name: &Option<String>| name.as_deref().is_some_and(|name| LOADS.contains(&name));
        let has_loads =
            |trace: &Trace| trace.schema.metadata().events.iter().any(|class| is_load(&class.name));
        if !(self.symbols.lacks_base() && self.index.traces().traces.iter().any(has_loads)) {
            return;
        }
        let mut bases = BTreeSet::new();
        self.visit(|_, event| {
            if is_load(&event.class().name) {
                let mut load =
                    Load { metadata: event.metadata(), name, is_named: false, base: None };
                event.visit(&mut (), &mut load);
                bases.extend(load.base.filter(|_| load.is_named));
            }
            true
        })
        .await;
        if !bases.is_empty() {
            self.symbols.bases.set(bases.into_iter().collect()).ok();
        }
    }

    async fn mismatch(&self) -> Option<String> {
        let (symbols, traces) = (&self.symbols, &self.index.traces().traces);
        let wrote = || traces.iter().map(|trace| symbols.wrote(trace.schema.metadata()));
        if wrote().all(|its| its == Some(false)) {
            return Some(
                "this is another build than the one that was traced, so it names nothing".into(),
            );
        } else if wrote().any(|its| its == Some(true)) {
            return None;
        }
        let events = self.visit(|addresses, event| {
            event.visit(&mut (), &mut Lookups(addresses));
            !symbols.has_matched()
        });
        let events =
            if events.await < MOST_EVENTS { "the trace" } else { "the first million events" };
        (!symbols.has_matched()).then(|| symbols.mismatch(events))
    }

    /// Passes on the first events that the table is for, while `take` wants more, and counts them.
    async fn visit(&self, mut take: impl FnMut(&Addresses, &Event<'_>) -> bool) -> u64 {
        let (set, mut count) = (self.index.traces(), 0);
        let mut reader = Reader::select(&self.index, Order::Time, Selection::default());
        while count < MOST_EVENTS && self.port.run(|host| reader.step(host)).await {
            let Item::Events(stream, events) = reader.item() else { continue };
            let addresses = set.traces[set.streams[stream].trace].addresses.as_deref();
            let is_sought = |table| Arc::ptr_eq(table, &self.symbols);
            if let Some(addresses) =
                addresses.filter(|addresses| addresses.tables().iter().any(is_sought))
            {
                if !events.iter().all(|event| take(addresses, &event)) {
                    break;
                }
                count += events.records().len() as u64;
            }
        }
        count
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or(path)
}

struct Load<'a> {
    metadata: &'a Metadata,
    name: &'a [u8],
    is_named: bool,
    base: Option<u64>,
}

impl Visitor for Load<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.base = self.base.or((&*self.metadata[place.field].name == "baddr").then_some(value));
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.is_named |=
            &*self.metadata[place.field].name == "path" && file_name(value) == self.name;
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
