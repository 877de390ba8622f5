//! The analyzer that adds things up, and the assertions on its figures.

mod assertion;
mod check_assertion;
mod check_levels;
mod deadline;
mod details;
mod durations;
mod figures;
mod histogram;
mod object_figures;
mod options;
mod pass;
mod report;
mod subjects;
mod tally;

pub use assertion::{Assertion, AssertionError};
pub(crate) use assertion::{Figure, Subject};
pub use figures::{
    Bar, ClassFigures, CpuFigures, Durations, Instance, Judgement, LockFigures, Outcome, Period,
    PlacedInstance, SpanFigures, Statistics, ThreadFigures,
};

pub use deadline::Deadline;
pub use object_figures::{Extreme, HeapFigures, Levels, QueueFigures, ValueFigures};
pub use options::{StatisticsOptions, check_rules};
pub use pass::StatisticsPass;
pub(crate) use report::report;
pub(crate) use subjects::{check, find_span, span_names, spellings};
pub(crate) use tally::{Tally, tell_tally};
