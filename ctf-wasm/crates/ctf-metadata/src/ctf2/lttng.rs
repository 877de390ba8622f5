//! The attributes in which LTTng keeps what CTF 1.8 has as an event's `loglevel` and `model.emf.uri`.

use crate::json::JsonNode;

pub(super) const NAMESPACE: &str = "lttng.org,2009";
/// Babeltrace writes the same attributes under its own name.
const BABELTRACE_NAMESPACE: &str = "babeltrace.org,2020";
pub(super) const LOG_LEVEL: &str = "log-level";
pub(super) const MODEL_URI: &str = "emf-uri";

/// By their numbers in CTF 1.8.
pub(super) const LOG_LEVELS: [&str; 15] = [
    "emergency",
    "alert",
    "critical",
    "error",
    "warning",
    "notice",
    "info",
    "debug:system",
    "debug:program",
    "debug:process",
    "debug:module",
    "debug:unit",
    "debug:function",
    "debug:line",
    "debug",
];

/// Attributes are free in form, so one that has another is no mistake.
pub(super) fn log_level(class: &JsonNode<'_>) -> Option<i64> {
    let node = attribute(class, LOG_LEVEL)?;
    let named = (0..).zip(LOG_LEVELS).find(|(_, name)| node.as_str() == Some(name));
    named.map(|(level, _)| level).or_else(|| node.text.parse().ok())
}

pub(super) fn model_uri(class: &JsonNode<'_>) -> Option<String> {
    attribute(class, MODEL_URI)?.as_str().map(str::to_owned)
}

fn attribute<'n, 't>(class: &'n JsonNode<'t>, name: &str) -> Option<&'n JsonNode<'t>> {
    let attributes = class.member("attributes")?;
    [NAMESPACE, BABELTRACE_NAMESPACE].iter().find_map(|its| attributes.member(its)?.member(name))
}
