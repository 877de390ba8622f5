//! Finds and opens traces, and reads their events. Programs use it through `ctf-trace`.

#[cfg(feature = "archive")]
pub mod archive;
mod byte_seek;
mod captured;
mod check;
mod discover;
mod dump;
mod filter;
mod follow;
#[cfg(feature = "fs")]
pub mod fs;
mod index;
#[doc(hidden)]
pub mod inspect;
mod job;
#[doc(hidden)]
mod join;
mod locate;
mod mark;
mod matches;
mod mishaps;
mod moment;
mod names;
mod open;
mod problem;
mod query;
mod read;
mod rings;
mod seek;
mod selection;
mod set;
mod shares;
mod splice;
mod strays;
mod summary;
#[doc(hidden)]
mod task;
mod walker;

/// What `ctf-analysis` builds on. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::captured::{Arrival, arrivals_of};
    pub use crate::filter::{
        FieldFinder, Gatherer, Number, Reading, Slot, Slots, nearest, number_text, quoted_name,
        quoted_text,
    };
    pub use crate::join::{Origin, capture_of_window, origin};
    pub use crate::set::NAMES_SETTING;
    pub use crate::task::{Port, Task};
    pub use crate::walker::first_time_in;
}

#[doc(hidden)]
pub use byte_seek::ByteSeek;
pub use check::Checker;
pub use ctf_capture::{ClassGroups, Event, Events, Key, Schema};
pub use ctf_core::{Cycles, FieldId, Nanos, Place, Visitor, WideInteger};
pub use ctf_metadata::{Dialect, Metadata, Severity};
#[doc(hidden)]
pub use discover::stream_file_name;
pub use discover::{FileInfo, TraceFiles, discover};
pub use filter::{Filter, FilterError, Probe, Sieve, Verdict, field_path};
#[doc(hidden)]
pub use filter::{Vocabulary, Word};
#[doc(hidden)]
pub use follow::{Horizon, Pacer};
pub use index::{Index, Indexer};
pub use job::{Computation, Job, Request};
pub use mark::Mark;
#[doc(hidden)]
pub use matches::{Matches, Segment};
pub use moment::Moment;
pub use names::{Addresses, Name, NameSearch, Naming, SymbolTable};
pub use open::{Opening, Options};
#[doc(hidden)]
pub use problem::Break;
pub use problem::{Loss, Problem, ProblemKind};
pub use query::{Counts, Density, Extremes, Losses, Measure, Pixels, Query};
pub use read::{Item, Order, Reader, Round, Step};
pub use seek::Seek;
pub use selection::Selection;
pub use set::{Stream, Trace, TraceSet};
#[doc(hidden)]
pub use splice::Section;
pub use summary::{ClassSummary, ClockSummary, StreamSummary, Summary, TraceSummary};
