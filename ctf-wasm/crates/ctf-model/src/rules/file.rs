//! The file of rules, which `docs/rules.md` describes.

use super::RulesError;
use ctf_core::limits;
use ctf_metadata::Printable;
use serde::Deserialize;
use toml::Spanned;

/// In the order in which they apply.
pub(crate) const BUILT_IN: [&str; 6] = [
    include_str!("builtin/zephyr.toml"),
    include_str!("builtin/isr.toml"),
    include_str!("builtin/linux.toml"),
    include_str!("builtin/lttng-ust.toml"),
    include_str!("builtin/ros2.toml"),
    include_str!("builtin/general.toml"),
];

pub(crate) type Text = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rules {
    pub builtin: Option<bool>,
    pub needs: Option<Text>,
    pub unpaired: Option<Text>,
    pub context: Context,
    pub span: Vec<Span>,
    pub pair: Vec<Pair>,
    pub thread: Vec<Thread>,
    pub object: Vec<Object>,
    pub name: Vec<Name>,
    pub plot: Vec<Plot>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Context {
    pub cpu: Option<Text>,
    pub thread: Option<Text>,
    pub thread_name: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Span {
    pub name: String,
    pub begin: Text,
    pub end: Text,
    pub reset: Option<Text>,
    pub ends_by: Option<Text>,
    pub r#match: Option<Text>,
    pub end_match: Option<Text>,
    pub group: Option<String>,
    pub lane: Option<Text>,
    pub label: Option<Text>,
    #[serde(default)]
    pub trim: Vec<String>,
    #[serde(default)]
    pub nested: bool,
    pub roams: Option<bool>,
    #[serde(default)]
    pub interrupt: bool,
    #[serde(default)]
    pub preemptible: bool,
    pub open: Option<Open>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "`open` is true, false or \"begins\"")]
pub(crate) enum Open {
    All(bool),
    Only(Begins),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Begins {
    Begins,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pair {
    pub begin: Vec<String>,
    pub end: Vec<String>,
    #[serde(default)]
    pub nested: bool,
    #[serde(default)]
    pub roams: bool,
    #[serde(default)]
    pub keys: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Thread {
    pub when: Text,
    pub id: Option<Text>,
    pub name: Option<Text>,
    pub switch: Option<Switch>,
    pub state: Option<Text>,
    pub otherwise: Option<Text>,
    pub object: Option<Text>,
    #[serde(default)]
    pub from: Vec<String>,
    #[serde(default)]
    pub may_end: bool,
    pub waking: Option<Stage>,
    pub priority: Option<Text>,
    #[serde(default)]
    pub lowest_first: bool,
    #[serde(default)]
    pub trim: Vec<String>,
    #[serde(default)]
    pub idle: bool,
    pub idle_id: Option<i64>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Switch {
    In,
    Out,
}

/// Of a waking that a kernel traces as two events.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    Begins,
    Ends,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    pub id: Text,
    pub give: Text,
    pub take: Option<Text>,
    pub fail: Option<Text>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ObjectKind {
    Semaphore,
    Lock,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Name {
    pub when: Text,
    pub of: Text,
    pub is: Option<Text>,
    pub by: Option<Text>,
    #[serde(default)]
    pub list: Vec<String>,
    #[serde(default)]
    pub fallback: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plot {
    pub name: Option<String>,
    pub when: Option<Text>,
    pub field: Option<Text>,
    pub split: Option<Text>,
    pub r#as: Option<Look>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Look {
    Line,
    State,
}

impl Rules {
    pub fn parse(text: &str) -> Result<Self, RulesError> {
        if text.len() > limits::RULES_BYTES {
            let limit = limits::RULES_BYTES >> 20;
            return Err(RulesError::at(
                text,
                0..0,
                format!("the rules are over the limit of {limit} MiB"),
            ));
        }
        toml::from_str(text).map_err(|error| {
            RulesError::at(text, error.span().unwrap_or_default(), Printable(error.message()))
        })
    }
}
