//! From a file of rules to a plan for one set of traces.

mod compile;
mod error;
mod file;
mod plan;
mod systems;
mod template;

pub use compile::{compile, compile_with_periods};
pub use error::RulesError;
pub use file::Switch;
pub(crate) use file::{Look, ObjectKind, Stage};
pub use plan::Dealing;
pub(crate) use plan::Keeping;
pub use plan::NameRule;
pub use plan::TrackPlace;
pub use plan::{Action, NameSource, Plan, SpanRule, Trigger};
pub use template::Template;
pub(crate) use template::{Likeness, Scene, Surroundings};
