//! Reads the events of opened traces: tracks, the index, merging, seeking, filters and queries.
//!
//! It does no I/O. Programs use it through `ctf-trace`.

mod byte_seek;
mod coverage;
pub mod filter;
mod follow;
mod index;
mod job;
mod locate;
mod mark;
mod matches;
mod mishap_check;
mod moment;
mod name_search;
mod names;
mod problem;
mod query;
mod read;
mod seek;
mod selection;
mod set;
mod summary;
mod track_decoder;

pub use byte_seek::seek_byte;
pub use coverage::intersect_streams;
pub use ctf_capture::{ClassGroups, Event, Events, Key, Schema};
pub use ctf_core::{Cycles, FieldId, Nanos, Place, Visitor, WideInteger};
pub use ctf_metadata::{Dialect, Metadata, Severity};
pub use filter::{
    Filter, FilterError, FilterScratch, NumericField, Verdict, Vocabulary, Word, field_path,
};
pub use follow::{Watermark, WatermarkTracker};
pub use index::{Index, Indexer, Lookahead, PassedEvents};
pub use job::{DeferredHost, Host, Job, MemoryHost, Port, Request, Task, Unreporting, fraction};
pub use locate::PacketSampler;
pub use mark::{Mark, NotAMark};
pub use matches::{MatchRange, Matches};
pub use moment::Moment;
pub use name_search::search_names;
#[cfg(feature = "elf")]
#[doc(hidden)]
pub use names::linked_header;
pub use names::{AddressName, Addresses, Naming, SymbolTable, SystemNames, ThreadChange};
#[cfg(feature = "elf")]
pub use names::{ElfError, Mentions};
pub use problem::{Discontinuity, Loss, Problem, ProblemKind, UNREADABLE};
pub use query::{Counts, Density, Extremes, Losses, Measure, Pixels, Query};
pub use read::{Item, Order, Reader, Round};
pub use seek::Seek;
pub use selection::Selection;
pub use set::{
    FileInfo, LaterRun, NAMES_SETTING, Origin, Section, Stream, StreamLayout, Trace, TraceSet,
    UnknownTrace, capture_of_window, origin, part_of,
};
pub use summary::{ClassSummary, ClockSummary, EventCounts, StreamSummary, Summary, TraceSummary};
pub use track_decoder::first_time_in;
