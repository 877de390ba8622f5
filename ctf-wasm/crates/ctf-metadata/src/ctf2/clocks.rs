//! Clock class fragments.

use super::properties::{finish, identity, unsigned};
use crate::diagnostic::{Outcome, Report};
use crate::json::{Node, Object};
use crate::lower::{checked_frequency, checked_offset};
use crate::{Annotations, ClockClass};

pub(super) fn read(
    id: &str,
    mut object: Object<'_, '_>,
    report: &mut Report,
) -> Outcome<ClockClass> {
    let identity = identity(&mut object, report);
    let frequency = (object.required("frequency", report))
        .and_then(|node| checked_frequency(node.integer(report)?, node.at(), report));
    let highest = frequency.map_or(u64::MAX, |hertz| hertz.get() - 1);
    let offset = object.optional("offset-from-origin", |node| offset(node, highest, report));
    let [precision, accuracy] =
        ["precision", "accuracy"].map(|key| object.descriptive(key, report, unsigned));
    let description = object.text("description", report);
    let origin = object.descriptive("origin", report, origin);
    let attributes = finish(object, report)?;
    let [offset_seconds, offset_cycles] = offset?.unwrap_or_default();
    Ok(ClockClass {
        name: id.to_owned(),
        description,
        uid: identity.uid.clone(),
        frequency: frequency?,
        offset_seconds,
        offset_cycles,
        precision: precision.unwrap_or(0),
        accuracy,
        origin,
        annotations: Annotations { attributes, ..identity },
    })
}

/// Seconds and cycles.
fn offset(node: &Node<'_>, highest: u64, report: &mut Report) -> Outcome<[i128; 2]> {
    let mut object = node.object(report)?;
    let [seconds, cycles] = ["seconds", "cycles"].map(|key| {
        let read = |node: &Node<'_>| checked_offset(node.integer(report)?, node.at(), report);
        object.optional(key, read).map(Option::unwrap_or_default)
    });
    object.finish(report);
    if !(0..=highest.into()).contains(&cycles?) {
        report.violation(node.at(), "`cycles` must be from 0 to below the frequency");
    }
    Ok([seconds?, cycles?])
}

fn origin(node: &Node<'_>, report: &mut Report) -> Outcome<String> {
    if node.as_str().is_some() {
        return node
            .one_of(&[(ClockClass::UNIX_EPOCH, ClockClass::UNIX_EPOCH)], report)
            .map(Into::into);
    }
    let mut object = node.object(report)?;
    let namespace = object.text("namespace", report);
    let [name, uid] = ["name", "uid"]
        .map(|key| object.required(key, report).and_then(|node| node.string(report)));
    object.finish(report);
    Ok([namespace.as_deref(), Some(name?), Some(uid?)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("/"))
}
