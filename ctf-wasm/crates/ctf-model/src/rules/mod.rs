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
pub(crate) use file::{ObjectKind, PlotStyle, Stage};
pub use plan::NameRule;
pub use plan::ObjectOperation;
pub(crate) use plan::OpenSpanPolicy;
pub use plan::TrackPlace;
pub use plan::{Action, NameSource, RulePlan, SpanRule, Trigger};
pub use template::Template;
pub(crate) use template::{KeyEquality, TemplateInput, TemplateScope};
