//! The analyzer that adds things up, and the assertions on its figures.

mod assertion;
mod check_assertion;
mod durations;
mod figures;
mod histogram;
mod pass;
mod report;
mod subjects;
mod tally;
#[cfg(test)]
mod typescript;

pub use assertion::{Assertion, AssertionError};
pub(crate) use assertion::{Figure, Subject};
pub use figures::{
    Bar, ClassFigures, CpuFigures, Durations, Instance, Judgement, Outcome, Period, PlacedInstance,
    SpanFigures, Statistics, ThreadFigures,
};

pub use pass::{StatisticsOptions, StatisticsPass};
pub(crate) use report::report;
pub(crate) use subjects::{check, find_span, span_names, spellings};
pub(crate) use tally::Tally;
