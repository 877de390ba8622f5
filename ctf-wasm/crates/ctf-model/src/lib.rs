//! The model of a traced system: what the rules of `docs/rules.md` make of events.
//!
//! ```text
//! events -> rules -> facts -> model -> an analyzer
//! ```
//!
//! One [driver](driver::Driver) does this for files, replays, live views and triggers.
//! `ctf-analysis` has the [analyzers](analyzer::Analyzer). Any release may change this crate.

pub mod analyzer;
pub mod driver;
mod facts;
pub mod model;
mod name_learner;
mod name_scanner;
pub mod names;
pub mod rules;

pub use name_learner::{NameLearner, TooManySwitches};
pub use name_scanner::NameScanner;
