//! Opens Common Trace Format traces, and reads their events in time order.
//!
//! Long work is a [`Job`]: each step does a bounded amount and may ask for a range of a file. So a
//! browser can drive it asynchronously, and cancel it by dropping it. [`fs`] drives it with
//! blocking reads.

#[cfg(feature = "archive")]
pub mod archive;
mod check;
mod discover;
#[cfg(feature = "fs")]
pub mod fs;
mod job;
mod open;
mod problem;
mod reader;
mod summary;
mod task;

pub use check::Checker;
pub use ctf_capture::{ClassGroups, Event, Events, Key, Schema};
pub use ctf_core::{Cycles, FieldId, Nanos, Place, Visitor, WideInteger};
pub use ctf_metadata::{Dialect, Metadata, Severity};
pub use discover::{FileInfo, TraceFiles, discover};
pub use job::{Job, Request};
pub use open::{Opening, Options, Stream, Trace, TraceSet};
pub use problem::{Loss, Problem, ProblemKind};
pub use reader::{Item, Order, Reader, Step};
pub use summary::{ClassSummary, ClockSummary, StreamSummary, Summary, TraceSummary};
