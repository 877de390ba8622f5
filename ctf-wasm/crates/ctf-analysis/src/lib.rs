//! The analyzers of `ctf-model`: statistics, lanes, exports, triggers and the alignment of clocks.
//!
//! Any release may change this crate.

mod error;
mod export;
mod lanes;
pub mod live;
mod statistics;
mod timing;

pub use ctf_model::NameScanner;
pub use ctf_model::analyzer::Evidence;
pub use ctf_model::names::{LaneKind, SavedNames};
pub use ctf_model::rules::RulesError;
pub use error::{NoSubject, QuestionError};
pub use export::{LaneEvent, LaneExporter, LaneName};
pub use lanes::{
    BOX, Budget, DetailPass, LaneAnalysis, LaneInfo, LaneSettings, Picture, RangeStatistics,
    Viewport,
};
pub use statistics::{
    Assertion, AssertionError, Bar, ClassFigures, CpuFigures, Durations, Instance, Judgement,
    Outcome, Period, PlacedInstance, SpanFigures, Statistics, StatisticsOptions, StatisticsPass,
    ThreadFigures,
};
pub use timing::{Aligned, ClockOptions, Method, Placement, Shift, align_clocks};
