//! The analyzers of `ctf-model`: statistics, findings and their causes, lanes, exports, triggers and
//! the alignment of clocks.
//!
//! Any release may change this crate.

mod error;
mod export;
mod lanes;
pub mod live;
mod statistics;
mod timing;
#[cfg(test)]
mod typescript;
mod why;

pub use ctf_causes::{
    Blame, Chain, ChainLink, Diagnosis, DiagnosisPass, Explanation, Finding, FindingKind,
    FindingKinds, Part, PathPiece, Periodic, ThreadState, Unchecked, UnknownKind,
};
pub use ctf_model::analyzer::Evidence;
pub use ctf_model::names::{LaneKind, SavedNames};
pub use ctf_model::rules::{RulesError, own_span_names};
pub use ctf_model::{NameLearner, NameScanner, TooManySwitches};
pub use error::{NoSubject, QuestionError};
pub use export::{LaneEvent, LaneExporter, LaneName};
pub use lanes::{
    BOX, Budget, DetailPass, Dot, Flame, FlameGraph, LaneAnalysis, LaneInfo, LaneRole,
    LaneSettings, NamedWaking, Picture, RangeStatistics, ScatterSubject, Story, StoryPass,
    StorySubject, Viewport,
};
pub use statistics::{
    Assertion, AssertionError, Bar, ClassFigures, CpuFigures, Deadline, Durations, Extreme,
    HeapFigures, Instance, Judgement, Levels, LockFigures, Outcome, Period, PlacedInstance,
    QueueFigures, SpanFigures, Statistics, StatisticsOptions, StatisticsPass, ThreadFigures,
    ValueFigures, check_rules,
};
pub use timing::{Aligned, ClockOptions, Method, Placement, Shift, align_clocks};
pub use why::{WhyOptions, WhyPass, WhyStretch};
