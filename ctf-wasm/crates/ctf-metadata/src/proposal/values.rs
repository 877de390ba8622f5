//! Integers, paths and user attributes.

use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonObject, JsonValue, each};
use crate::lower::{PathOrigin, Reference};
use crate::{Annotations, Scope, Uuid};
use ctf_core::ByteOrder;

/// The user attributes that hold what decoding does not need.
pub(crate) const STANDARD: &str = "diamon.org/ctf/ns/std";

pub(super) const BYTE_ORDERS: [(&str, Option<ByteOrder>); 3] =
    [("le", Some(ByteOrder::Little)), ("be", Some(ByteOrder::Big)), ("default", None)];

const SCOPES: [(&str, Scope); 6] = [
    ("trace-packet-header", Scope::PacketHeader),
    ("data-stream-packet-context", Scope::PacketContext),
    ("data-stream-event-record-header", Scope::EventHeader),
    ("data-stream-event-record-context", Scope::CommonContext),
    ("event-record-context", Scope::SpecificContext),
    ("event-record-payload", Scope::Payload),
];

/// A number, or a constant integer object.
pub(super) fn integer(node: &JsonNode<'_>, report: &mut Report) -> Outcome<i128> {
    if let JsonValue::Number = node.value
        && let Some(at) = node.text.find(['.', 'e', 'E'])
        && let Some(number) = scaled(&node.text[..at], &node.text[at..])
    {
        return Ok(number);
    }
    let JsonValue::Object(_) = node.value else { return node.integer(report) };
    let mut object = node.object(report)?;
    let base = object.optional("base", |base| match base.integer(report)? {
        base @ (2 | 8 | 10 | 16) => Ok(base as u32),
        _ => Err(base.must_be("2, 8, 10 or 16", report)),
    });
    let value = object.required("value", report);
    object.finish(report);
    value?.digits(value?.string(report)?, base?.unwrap_or(10), report)
}

/// The text forbids an integer a fractional part, but not an exponent.
fn scaled(digits: &str, exponent: &str) -> Option<i128> {
    let number = |text: &str| text.parse::<i128>().ok();
    let power = number(exponent.strip_prefix(['e', 'E'])?)?.try_into().ok()?;
    number(digits)?.checked_mul(10_i128.checked_pow(power)?)
}

pub(super) fn unsigned(node: &JsonNode<'_>, report: &mut Report) -> Outcome<u64> {
    Ok(node.within(integer(node, report)?, 0..=u64::MAX.into(), report)? as u64)
}

pub(super) fn uuid(node: &JsonNode<'_>, report: &mut Report) -> Outcome<Uuid> {
    let canonical = Some(node.string(report)?).filter(|text| text.len() == 36);
    let uuid = canonical.and_then(|text| Uuid::try_parse(text).ok());
    uuid.ok_or_else(|| node.must_be("a UUID", report))
}

pub(super) fn path(node: &JsonNode<'_>, report: &mut Report) -> Outcome<Reference> {
    let (origin, names) = if let JsonValue::Object(_) = node.value {
        let mut object = node.object(report)?;
        let scope = object.required("scope", report).and_then(|name| name.one_of(&SCOPES, report));
        let names = object.required("path", report);
        object.finish(report);
        (PathOrigin::Scope(scope?), names?)
    } else {
        (PathOrigin::Enclosing, node)
    };
    let path = if let Some(name) = names.as_str() {
        report.violation(names.at(), "a path must be an array of names");
        vec![name.into()]
    } else {
        each(names.array(report)?, |name| name.string(report).map(Into::into))?
    };
    Ok(Reference { origin, path, at: node.at() })
}

/// The value of a standard attribute of the object `node`.
pub(super) fn standard<'n, 't>(node: &'n JsonNode<'t>, name: &str) -> Option<&'n JsonNode<'t>> {
    node.member("user-attrs")?.member(STANDARD)?.member(name)
}

/// Takes the user attributes, and reports the properties that are left.
pub(super) fn finish(mut object: JsonObject<'_, '_>, report: &mut Report) -> Annotations {
    let node =
        object.descriptive("user-attrs", report, |node, report| node.object(report).map(|_| node));
    object.finish(report);
    let text = |name| Some(node?.member(STANDARD)?.member(name)?.as_str()?.to_owned());
    let attributes = node.map(|node| node.text.to_owned());
    Annotations { namespace: text("ns"), name: text("name"), attributes, ..Annotations::default() }
}
