//! Values that several kinds of object have.

use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonObject, JsonValue, each};
use crate::lower::{PathOrigin, Reference, checked_alignment};
use crate::{Annotations, Range, Scope};

pub(super) const ORIGINS: [(&str, Scope); 6] = [
    ("packet-header", Scope::PacketHeader),
    ("packet-context", Scope::PacketContext),
    ("event-record-header", Scope::EventHeader),
    ("event-record-common-context", Scope::CommonContext),
    ("event-record-specific-context", Scope::SpecificContext),
    ("event-record-payload", Scope::Payload),
];

pub(super) fn unsigned(node: &JsonNode<'_>, report: &mut Report) -> Outcome<u64> {
    Ok(node.within(node.integer(report)?, 0..=u64::MAX.into(), report)? as u64)
}

pub(super) fn id(
    object: &mut JsonObject<'_, '_>,
    key: &'static str,
    report: &mut Report,
) -> Outcome<u64> {
    Ok(object.optional(key, |node| unsigned(node, report))?.unwrap_or(0))
}

pub(super) fn alignment(
    object: &mut JsonObject<'_, '_>,
    key: &'static str,
    report: &mut Report,
) -> Outcome<u64> {
    let read = |node: &JsonNode<'_>| checked_alignment(node.integer(report)?, node.at(), report);
    Ok(object.optional(key, read)?.unwrap_or(1))
}

pub(super) fn ranges(node: &JsonNode<'_>, report: &mut Report) -> Outcome<Vec<Range>> {
    let items = node.array(report)?;
    if items.is_empty() {
        return Err(report.error(node.at(), "a range set needs at least one range"));
    }
    each(items, |item| {
        let [low, high] = item.array(report)? else {
            return Err(report.error(item.at(), "a range needs exactly two bounds"));
        };
        let range = low.integer(report)?..=high.integer(report)?;
        if range.is_empty() {
            return Err(report.error(item.at(), "a range's lower bound must come first"));
        }
        Ok(range)
    })
}

pub(super) fn location(
    owner: &mut JsonObject<'_, '_>,
    key: &'static str,
    report: &mut Report,
) -> Outcome<Reference> {
    let mut object = owner.required(key, report)?.object(report)?;
    let scope = object.optional("origin", |node| node.one_of(&ORIGINS, report));
    let (node, at) = (object.required("path", report), object.at);
    object.finish(report);
    let (node, mut path, mut levels) = (node?, Vec::new(), 0);
    let steps = node.array(report)?;
    for step in steps {
        match step.value {
            JsonValue::Null => levels += usize::from(path.pop().is_none()),
            _ => path.push(step.string(report)?.into()),
        }
    }
    if steps.last().and_then(JsonNode::as_str).is_none() {
        return Err(report.error(node.at(), "a path must end with a name"));
    }
    let origin = match scope? {
        None => PathOrigin::Ancestor(levels),
        Some(scope) if levels == 0 => PathOrigin::Scope(scope),
        Some(_) => return Err(report.error(node.at(), "the path leads out of its origin")),
    };
    Ok(Reference { origin, path, at })
}

/// The properties that tell a class from others.
pub(super) fn identity(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Annotations {
    let [namespace, name, uid] = ["namespace", "name", "uid"].map(|key| object.text(key, report));
    Annotations { namespace, name, uid, ..Annotations::default() }
}

/// Takes the properties that any object may have, reports the rest, and returns the attributes.
/// An extension may change how anything decodes, so none can be passed over.
pub(super) fn finish(
    mut object: JsonObject<'_, '_>,
    report: &mut Report,
) -> Outcome<Option<String>> {
    let attributes = object
        .descriptive("attributes", report, |node, report| node.object(report).map(|_| node.text));
    let extensions = object.descriptive("extensions", report, JsonNode::object);
    object.finish(report);
    let mut outcome = Ok(attributes.map(str::to_owned));
    for (namespace, node) in extensions.map_or(Vec::new(), |object| object.entries(report)) {
        for (name, value) in node.object(report)?.entries(report) {
            let message = format!("the extension `{name}` of `{namespace}` is not supported");
            outcome = Err(report.error(value.at(), message));
        }
    }
    outcome
}
