//! Opens Common Trace Format traces, and reads their events.
//!
//! ```
//! # std::env::set_current_dir("../../..")?;
//! let traces = ctf_trace::fs::open(&["fixtures/sample.tar.xz"], Default::default())?;
//! let mut peak = 0;
//! for event in traces.events() {
//!     let event = event?;
//!     if event.name() == Some("adc_sample") {
//!         peak = event.field::<i64>("millivolts")?.max(peak);
//!     }
//! }
//! assert!(peak > 1000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read fields by name | [`fs::Traces::events`], [`DecodedEvent`](fs::DecodedEvent), [`Value`] |
//! | Read only some events | [`Selection`], [`Filter`], and for speed an [`Index`] |
//! | Read as fast as can be | [`fs::Reader`], [`Events`], [`Visitor`] |
//! | Read from memory or a network | [`Job`], [`Host`], [`Opening`], [`Reader`] |
//! | Learn what is wrong with a trace | [`Problem`] |
//!
//! # Selecting
//!
//! ```
//! use ctf_trace::{Filter, Nanos, Selection};
//!
//! # std::env::set_current_dir("../../..")?;
//! let traces = ctf_trace::fs::open(&["fixtures/sample.tar.xz"], Default::default())?;
//! let mut selection = Selection::default();
//! selection.begin = Some(Nanos(2_000_000_000));
//! selection.filter = Some(Filter::new("name == isr_enter and irq == radio", &traces.set)?);
//! let first = traces.select(selection).next().unwrap()?;
//! assert!(first.name() == Some("isr_enter") && first.time >= Some(Nanos(2_000_000_000)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Without files
//!
//! Only [`fs`] does I/O. All else is a [`Job`], which asks its [`Host`] for ranges of files.
//!
//! ```
//! use ctf_trace::{FileInfo, Item, MemoryHost, Opening, Order, Reader, discover};
//!
//! let metadata = "trace { major = 1; minor = 8; byte_order = le; };
//!     event { name = tick; fields := struct { integer { size = 8; } count; }; };";
//! let contents = [metadata.as_bytes(), &[7, 8]];
//! let files = vec![
//!     FileInfo { path: "metadata".into(), size: metadata.len() as u64 },
//!     FileInfo { path: "stream".into(), size: 2 },
//! ];
//! let mut host = MemoryHost::new(&contents);
//! let set = host.run(&mut Opening::new(files.clone(), discover(&files)));
//! let (mut reader, mut counts) = (Reader::new(set.into(), Order::Time), Vec::new());
//! while host.run(&mut reader) {
//!     if let Item::Events(_, events) = reader.item() {
//!         counts.extend(events.iter().map(|event| event.field::<u8>("count")));
//!     }
//! }
//! assert_eq!(counts, [Ok(7), Ok(8)]);
//! ```

pub use ctf_metadata::{Dialect, FieldError, Fields, Metadata, Severity, Value};
pub use ctf_open::{Opening, Options, TraceFiles, discover};
pub use ctf_read::{
    ClassGroups, DeferredHost, Event, Events, FieldId, FileInfo, Filter, FilterError, Host, Index,
    Indexer, Item, Job, Key, Loss, MemoryHost, Nanos, Order, Place, Problem, ProblemKind, Reader,
    Request, Selection, TraceSet, Visitor, WideInteger,
};

/// Traces in folders and archives, read with blocking calls.
#[cfg(feature = "fs")]
pub mod fs {
    pub use ctf_open::fs::{DecodedEvent, EventIter, Reader, Traces, open, open_streams, read_key};
}
