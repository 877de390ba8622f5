//! Threads, interrupts, spans and plots: what the rules of `docs/rules.md` make of events.
//!
//! ```text
//! events -> rules -> facts -> model -> analyzers: statistics | lanes | story | watch
//! ```
//!
//! One driver does this for files, replays, live views and triggers. Any release may change this
//! crate; `ctf-trace` has what is stable of it.

#![allow(missing_docs)]

mod analyzer;
mod driver;
mod facts;
mod lanes;
pub mod live;
mod model;
mod names;
mod roll_call;
mod rules;
mod statistics;
mod story;
mod timing;

pub use analyzer::Evidence;
pub use lanes::{Analysis, BOX, Budget, Census, Closeup, Frame, LaneInfo, Picture, Settings};
pub use names::{LaneKind, Roster};
pub use roll_call::RollCall;
pub use rules::RulesError;
pub use statistics::{
    Assertion, BadQuestion, Bar, ClassFigures, CpuFigures, Durations, Inquiry, Instance, Judgement,
    Outcome, Period, PlacedInstance, Questions, SpanFigures, Statistics, ThreadFigures,
    duration_text,
};
pub use story::{Happening, LaneName, Narrator};
pub use timing::{Aligned, Alignment, Method, Placement, Shift, Timing};
