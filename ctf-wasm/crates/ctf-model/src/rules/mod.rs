//! From a file of rules to a plan for one set of traces.

mod compile;
mod error;
mod file;
mod plan;
mod systems;
mod template;

pub use compile::compile;
pub use error::RulesError;
pub(crate) use file::{PlotStyle, Stage, Switch};
pub use file::{assertions, own_span_names};
pub use plan::{Action, ObjectOperation, RulePlan, SpanRule, TrackPlace, Trigger};
pub(crate) use plan::{NameRule, NameSource, OpenSpanPolicy};
pub use template::Template;
pub(crate) use template::{KeyEquality, LOWEST_ADDRESS, TemplateInput, TemplateScope};
