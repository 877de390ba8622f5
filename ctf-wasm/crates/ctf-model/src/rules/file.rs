//! The file of rules, which `docs/rules.md` describes.

use super::RulesError;
use crate::names::ObjectKind;
use ctf_core::limits;
use ctf_metadata::{Aside, Printable};
use serde::Deserialize;
use std::fmt::Display;
use std::str::FromStr;
use toml::Spanned;

/// In the order in which they apply.
pub(crate) const BUILT_IN: [&str; 8] = [
    include_str!("builtin/recorder.toml"),
    include_str!("builtin/zephyr.toml"),
    include_str!("builtin/isr.toml"),
    include_str!("builtin/linux.toml"),
    include_str!("builtin/lttng-ust.toml"),
    include_str!("builtin/lttng-wrappers.toml"),
    include_str!("builtin/ros2.toml"),
    include_str!("builtin/general.toml"),
];

pub(crate) type SpannedText = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rules {
    pub builtin: Option<bool>,
    pub needs: Option<SpannedText>,
    pub unpaired: Option<SpannedText>,
    pub context: ContextTable,
    pub span: Vec<SpanTable>,
    pub pair: Vec<Spanned<PairTable>>,
    pub thread: Vec<ThreadTable>,
    pub object: Vec<ObjectTable>,
    pub heap: Vec<HeapTable>,
    pub fault: Vec<FaultTable>,
    pub timer: Vec<TimerTable>,
    pub name: Vec<NameTable>,
    pub plot: Vec<PlotTable>,
    pub assert: Vec<AssertTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AssertTable {
    pub that: SpannedText,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContextTable {
    pub cpu: Option<SpannedText>,
    pub thread: Option<SpannedText>,
    pub thread_name: Option<SpannedText>,
    pub interrupt: Option<SpannedText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SpanTable {
    pub name: String,
    pub begin: SpannedText,
    pub end: SpannedText,
    pub reset: Option<SpannedText>,
    pub ends_by: Option<SpannedText>,
    pub r#match: Option<SpannedText>,
    pub end_match: Option<SpannedText>,
    pub group: Option<String>,
    pub lane: Option<SpannedText>,
    pub label: Option<SpannedText>,
    #[serde(default)]
    pub trim: Vec<String>,
    #[serde(default)]
    pub nested: bool,
    pub roams: Option<bool>,
    #[serde(default)]
    pub interrupt: bool,
    #[serde(default)]
    pub preemptible: bool,
    pub open: Option<OpenSetting>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "`open` is true, false or \"begins\"")]
pub(crate) enum OpenSetting {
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
pub(crate) struct PairTable {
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
pub(crate) struct ThreadTable {
    pub when: SpannedText,
    pub id: Option<SpannedText>,
    pub name: Option<SpannedText>,
    pub switch: Option<Switch>,
    pub state: Option<SpannedText>,
    pub otherwise: Option<SpannedText>,
    pub object: Option<SpannedText>,
    #[serde(default)]
    pub from: Vec<String>,
    #[serde(default)]
    pub may_end: bool,
    pub waking: Option<Stage>,
    pub priority: Option<SpannedText>,
    #[serde(default)]
    pub lowest_first: bool,
    #[serde(default)]
    pub trim: Vec<String>,
    #[serde(default)]
    pub idle: bool,
    pub idle_id: Option<i64>,
}

/// Which half of a change of threads an event is.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Switch {
    /// The thread gets the CPU.
    In,
    /// It leaves it.
    Out,
}

/// How an event stands to a waking, if it is not simply that.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// The two halves of one that a kernel traces as two events.
    Begins,
    Ends,
    /// An interrupt caused it earlier, while the scheduler was suspended.
    Deferred,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObjectTable {
    pub kind: Spanned<ObjectKind>,
    pub id: Option<SpannedText>,
    pub process: Option<SpannedText>,
    pub create: Option<SpannedText>,
    pub request: Option<SpannedText>,
    pub give: Option<SpannedText>,
    pub take: Option<SpannedText>,
    pub r#try: Option<SpannedText>,
    pub fail: Option<SpannedText>,
    pub send: Option<SpannedText>,
    pub receive: Option<SpannedText>,
    pub full: Option<SpannedText>,
    pub depth: Option<SpannedText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeapTable {
    pub allocate: SpannedText,
    pub fail: Option<SpannedText>,
    pub free: SpannedText,
    pub address: Option<SpannedText>,
    pub free_address: Option<SpannedText>,
    pub size: Option<SpannedText>,
    pub count: Option<SpannedText>,
    pub site: Option<SpannedText>,
    pub process: Option<SpannedText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FaultTable {
    pub when: SpannedText,
    pub address: Option<SpannedText>,
    pub detail: Option<SpannedText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TimerTable {
    pub begin: SpannedText,
    pub end: SpannedText,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NameTable {
    pub when: SpannedText,
    pub of: SpannedText,
    pub is: Option<SpannedText>,
    pub by: Option<SpannedText>,
    #[serde(default)]
    pub list: Vec<String>,
    #[serde(default)]
    pub fallback: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlotTable {
    pub name: Option<String>,
    pub when: Option<SpannedText>,
    pub field: Option<SpannedText>,
    pub split: Option<SpannedText>,
    pub r#as: Option<PlotStyle>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PlotStyle {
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
            let span = error.span().unwrap_or_default();
            let line =
                text.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
            let aside = |at: usize| Some((at, Aside::at(text.as_bytes().get(at..)?)?));
            match [line, span.start]
                .into_iter()
                .filter_map(aside)
                .find(|its| its.1 != Aside::Comment)
            {
                Some((at, aside)) => RulesError::at(text, at..at, aside),
                None => RulesError::at(text, span, Printable(error.message())),
            }
        })
    }
}

/// The assertions in the text of a file of rules.
pub fn assertions<A: FromStr<Err: Display>>(text: &str) -> Result<Vec<A>, RulesError> {
    let parse = |AssertTable { that }| {
        that.get_ref().parse().map_err(|cause| RulesError::at(text, that.span(), cause))
    };
    let all = Rules::parse(text)?.assert;
    if let Some(AssertTable { that }) = all.get(limits::ASSERTIONS) {
        let cause = format!("this is over the limit of {} assertions", limits::ASSERTIONS);
        return Err(RulesError::at(text, that.span(), cause));
    }
    all.into_iter().map(parse).collect()
}

/// The names of the `[[span]]` tables in the text of a file of rules.
pub fn own_span_names(text: &str) -> Result<Vec<String>, RulesError> {
    Ok(Rules::parse(text)?.span.into_iter().map(|span| span.name).collect())
}
