//! Changing one fragment in the text, and leaving the others as written.

use super::RECORD_SEPARATOR;
use super::{JsonNode, JsonValue, Parser};
use crate::ClockClass;
use crate::diagnostic::Report;

/// Puts the string `value` at `path`, in the first fragment whose member `key` is `kind`.
pub(crate) fn with_member(
    text: &str,
    (key, kind): (&str, &str),
    path: &[&str],
    value: &str,
) -> Option<String> {
    edit_fragment(text, |fragment| {
        has(fragment, key, kind).then(|| put(text, fragment, path, value))
    })
}

/// Gives the fragment of `clock` its offsets, in CTF 2 or in its first proposal.
pub(crate) fn with_offset(text: &str, clock: &ClockClass) -> Option<String> {
    let (seconds, cycles) =
        (i64::try_from(clock.offset_seconds).ok()?, u64::try_from(clock.offset_cycles).ok()?);
    edit_fragment(text, |old| {
        let members = if has(old, "type", "clock-class") && has(old, "id", &clock.name) {
            vec![(
                "offset-from-origin",
                serde_json::json!({ "seconds": seconds, "cycles": cycles }),
            )]
        } else if has(old, "fragment", "data-stream-clock-class") && has(old, "name", &clock.name) {
            vec![("offset-seconds", seconds.into()), ("offset-cycles", cycles.into())]
        } else {
            return None;
        };
        let mut new: serde_json::Value = serde_json::from_str(old.text).ok()?;
        members.into_iter().for_each(|(key, value)| new[key] = value);
        Some(format!("{}{new}{}", &text[..old.offset], &text[old.offset + old.text.len()..]))
    })
}

fn has(fragment: &JsonNode<'_>, key: &str, value: &str) -> bool {
    fragment.member(key).and_then(JsonNode::as_str) == Some(value)
}

/// The first result that `edit` gives for a fragment. Fragments follow record separators or one
/// another, or are the items of an array.
fn edit_fragment(text: &str, edit: impl Fn(&JsonNode<'_>) -> Option<String>) -> Option<String> {
    let (parser, mut start) = (Parser::new(text), 0);
    for record in text.split(RECORD_SEPARATOR) {
        let mut range = start..start + record.len();
        start = range.end + 1;
        while let Some(Ok(node)) = parser.value(&mut range, &mut Report::default()) {
            let fragments = match &node.value {
                JsonValue::Array(items) => &items[..],
                _ => std::slice::from_ref(&node),
            };
            if let Some(edited) = fragments.iter().find_map(&edit) {
                return Some(edited);
            }
        }
    }
    None
}

fn put(text: &str, node: &JsonNode<'_>, path: &[&str], value: &str) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let nested = |path: &[&str]| {
        path.iter().rfold(string(value), |inner, key| format!("{{{}: {inner}}}", string(key)))
    };
    let (before, rest) = text.split_at(node.offset);
    let (JsonValue::Object(members), [key, deeper @ ..]) = (&node.value, path) else {
        return format!("{before}{}{}", nested(path), &rest[node.text.len()..]);
    };
    if let Some(member) = node.member(key) {
        return put(text, member, deeper, value);
    }
    let comma = if members.is_empty() { "" } else { "," };
    format!("{before}{{{}: {}{comma}{}", string(key), nested(deeper), &rest[1..])
}
