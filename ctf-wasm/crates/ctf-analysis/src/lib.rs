//! The analyzers of `ctf-model`: statistics, lanes, exports, triggers and the alignment of clocks.
//!
//! Any release may change this crate.

mod error;
mod lanes;
pub mod live;
mod roll_call;
mod statistics;
mod story;
mod timing;

pub use ctf_model::analyzer::Evidence;
pub use ctf_model::names::{LaneKind, Roster};
pub use ctf_model::rules::RulesError;
pub use error::{NoSubject, QuestionError};
pub use lanes::{Analysis, BOX, Budget, Census, Closeup, Frame, LaneInfo, Picture, Settings};
pub use roll_call::RollCall;
pub use statistics::{
    Assertion, AssertionError, Bar, ClassFigures, CpuFigures, Durations, Inquiry, Instance,
    Judgement, Outcome, Period, PlacedInstance, Questions, SpanFigures, Statistics, ThreadFigures,
};
pub use story::{Happening, LaneName, Narrator};
pub use timing::{Aligned, Method, Placement, Shift, Timing, align_clocks};
