//! From a file of rules to a plan for one set of traces.

mod compile;
mod file;
mod pairs;
mod plan;
mod systems;
mod template;

pub(crate) use compile::{compile, compile_with_periods};
pub use file::RulesError;
pub(crate) use file::{Look, ObjectKind, Stage, Switch};
pub(crate) use plan::{
    Action, Dealing, Keeping, NameRule, NameSource, Plan, SpanRule, TrackPlace, Trigger,
};
pub(crate) use template::{Likeness, Scene, Surroundings, Template};
