//! The file of rules, which `docs/rules.md` describes.

use ctf_core::limits;
use ctf_metadata::Printable;
use serde::Deserialize;
use std::fmt;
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
pub struct Context {
    pub cpu: Option<Text>,
    pub thread: Option<Text>,
    pub(crate) thread_name: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    pub(crate) name: String,
    pub begin: Text,
    pub end: Text,
    pub(crate) reset: Option<Text>,
    pub(crate) ends_by: Option<Text>,
    pub(crate) r#match: Option<Text>,
    pub(crate) end_match: Option<Text>,
    pub(crate) group: Option<String>,
    pub lane: Option<Text>,
    pub label: Option<Text>,
    #[serde(default)]
    pub(crate) trim: Vec<String>,
    #[serde(default)]
    pub(crate) nested: bool,
    pub(crate) roams: Option<bool>,
    #[serde(default)]
    pub(crate) interrupt: bool,
    #[serde(default)]
    pub(crate) preemptible: bool,
    pub(crate) open: Option<Open>,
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

/// A mistake in a file of rules, or something doubtful.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RulesError {
    /// From 1.
    pub line: usize,
    /// It may have several lines.
    pub message: String,
    /// Whether it only says that no stream has a name. In a live capture, one may yet turn up.
    pub is_absent_stream: bool,
}

impl RulesError {
    pub(crate) fn at(text: &str, offset: usize, message: impl ToString) -> Self {
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        Self { line, message: message.to_string(), is_absent_stream: false }
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for RulesError {}

impl Rules {
    pub fn parse(text: &str) -> Result<Self, RulesError> {
        if text.len() > limits::RULES_BYTES {
            let limit = limits::RULES_BYTES >> 20;
            return Err(RulesError::at(
                text,
                0,
                format!("the rules are over the limit of {limit} MiB"),
            ));
        }
        toml::from_str(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            RulesError::at(text, offset, Printable(error.message()))
        })
    }
}
