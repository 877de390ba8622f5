//! The analyzer that adds things up, and the assertions on its figures.

mod assertion;
mod check_assertion;
mod check_levels;
mod deadline;
mod details;
mod directory;
mod durations;
mod figure;
mod figures;
mod histogram;
mod matcher;
mod object_figures;
mod options;
mod pass;
mod report;
mod saved;
mod slices;
mod spelling;
mod subjects;
mod tally;
mod variation;
mod verdicts;

pub(crate) use assertion::Basis;
pub use assertion::{Assertion, AssertionError};
pub(crate) use figure::{Figure, Level, Statistic, Subject};
pub(crate) use figures::judge_matches;
pub use figures::{
    AssertedFigure, Bar, ClassFigures, CpuFigures, Durations, Instance, Judgement, LockFigures,
    Outcome, Period, PlacedInstance, SpanFigures, Statistics, ThreadFigures,
};

pub use deadline::Deadline;
pub(crate) use matcher::Matcher;
pub use object_figures::{Extreme, HeapFigures, Levels, QueueFigures, ValueFigures};
pub use options::{StatisticsOptions, check_rules};
pub use pass::StatisticsPass;
pub(crate) use report::{BARS, report};
pub use saved::{BaselineError, SavedStatistics, starts_like_baseline};
pub(crate) use saved::{Reading, RunFigures, SavedFinding, SavedSpan};
pub(crate) use spelling::spellings;
pub use spelling::{ThreadIds, short_label, short_name};
pub(crate) use subjects::Subjects;
pub use subjects::span_names;
pub(crate) use tally::{Tally, tell_tally};
pub use variation::{DurationVariation, Variation};
