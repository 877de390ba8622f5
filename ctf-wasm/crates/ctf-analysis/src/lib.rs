//! The analyzers of `ctf-model`: statistics and their comparison, findings and their causes, lanes
//! and triggers.
//!
//! Any release may change this crate.

mod comparison;
mod error;
mod json;
mod lanes;
pub mod live;
mod statistics;
#[cfg(test)]
mod typescript;
mod why;

pub use comparison::{
    Change, ChangedFinding, Comparison, FindingChange, Measurement, MeasurementPass,
    OUTLIER_GROWTH, Overlay, Run, RunTotals, Unit, compare,
};
pub use ctf_causes::{
    Blame, Chain, ChainLink, Diagnosis, DiagnosisPass, Explanation, Finding, FindingKind,
    FindingKinds, Part, PathPiece, Periodic, ThreadState, Unchecked, UnknownKind,
};
pub use ctf_model::analyzer::Evidence;
pub use ctf_model::names::{LaneKind, SavedNames};
pub use ctf_model::rules::{RulesError, own_span_names};
pub use ctf_model::{NameLearner, NameScanner, TooManySwitches};
pub use error::{NoSubject, QuestionError};
pub use json::write_json;
pub use lanes::{
    BOX, Budget, DetailPass, Dot, Flame, FlameGraph, LaneAnalysis, LaneInfo, LaneRole,
    LaneSettings, NamedWaking, Picture, RangeStatistics, ScatterSubject, Story, StoryPass,
    StorySubject, Viewport,
};
pub use statistics::{
    AssertedFigure, Assertion, AssertionError, Bar, BaselineError, ClassFigures, CpuFigures,
    Deadline, DurationVariation, Durations, Extreme, HeapFigures, Instance, Judgement, Levels,
    LockFigures, Outcome, Period, PlacedInstance, QueueFigures, SavedStatistics, SpanFigures,
    Statistics, StatisticsOptions, StatisticsPass, ThreadFigures, ThreadIds, ValueFigures,
    Variation, check_rules, short_label, short_name, span_names, starts_like_baseline,
};
pub use why::{WhyOptions, WhyPass, WhyStretch};
