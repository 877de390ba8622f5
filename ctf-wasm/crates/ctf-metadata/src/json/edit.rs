//! Changing one member of a fragment in its text.

use super::{Node, Parser, Value};
use crate::ctf2::RECORD_SEPARATOR;
use crate::diagnostic::Report;

/// Puts the string `value` at `path`, in the first fragment whose member `key` is `kind`.
pub(crate) fn with_member(
    text: &str,
    (key, kind): (&str, &str),
    path: &[&str],
    value: &str,
) -> Option<String> {
    let (parser, mut start) = (Parser::new(text), 0);
    for record in text.split(RECORD_SEPARATOR) {
        let mut range = start..start + record.len();
        start = range.end + 1;
        while let Some(Ok(node)) = parser.value(&mut range, &mut Report::default()) {
            let fragments = match &node.value {
                Value::Array(items) => &items[..],
                _ => std::slice::from_ref(&node),
            };
            let is_it = |its: &&Node<'_>| its.member(key).and_then(Node::as_str) == Some(kind);
            if let Some(fragment) = fragments.iter().find(is_it) {
                return Some(put(text, fragment, path, value));
            }
        }
    }
    None
}

fn put(text: &str, node: &Node<'_>, path: &[&str], value: &str) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let nested = |path: &[&str]| {
        path.iter().rfold(string(value), |inner, key| format!("{{{}: {inner}}}", string(key)))
    };
    let (before, rest) = text.split_at(node.offset);
    let (Value::Object(members), [key, deeper @ ..]) = (&node.value, path) else {
        return format!("{before}{}{}", nested(path), &rest[node.text.len()..]);
    };
    if let Some(member) = node.member(key) {
        return put(text, member, deeper, value);
    }
    let comma = if members.is_empty() { "" } else { "," };
    format!("{before}{{{}: {}{comma}{}", string(key), nested(deeper), &rest[1..])
}
