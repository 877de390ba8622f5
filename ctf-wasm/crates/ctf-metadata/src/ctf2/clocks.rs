//! Clock class fragments.

use super::properties::{finish, identity, unsigned};
use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonObject};
use crate::lower::{checked_frequency, checked_offset};
use crate::{Annotations, ClockClass};

pub(super) fn read(
    id: &str,
    mut object: JsonObject<'_, '_>,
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
    let (origin, origin_names) = object.descriptive("origin", report, origin).unzip();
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
        origin_names: origin_names.unwrap_or_default(),
        annotations: Annotations { attributes, ..identity },
    })
}

/// Seconds and cycles.
fn offset(node: &JsonNode<'_>, highest: u64, report: &mut Report) -> Outcome<[i128; 2]> {
    let mut object = node.object(report)?;
    let [seconds, cycles] = ["seconds", "cycles"].map(|key| {
        let read = |node: &JsonNode<'_>| checked_offset(node.integer(report)?, node.at(), report);
        object.optional(key, read).map(Option::unwrap_or_default)
    });
    object.finish(report);
    if !(0..=highest.into()).contains(&cycles?) {
        report.violation(node.at(), "`cycles` must be from 0 to below the frequency");
    }
    Ok([seconds?, cycles?])
}

fn origin(node: &JsonNode<'_>, report: &mut Report) -> Outcome<(String, Annotations)> {
    if node.as_str().is_some() {
        node.one_of(&[(ClockClass::UNIX_EPOCH, ())], report)?;
        return Ok((ClockClass::UNIX_EPOCH.into(), Annotations::default()));
    }
    let mut object = node.object(report)?;
    let names = identity(&mut object, report);
    object.finish(report);
    let (Some(name), Some(uid)) = (&names.name, &names.uid) else {
        return Err(report.error(node.at(), "an origin needs a `name` and a `uid`"));
    };
    let namespace = names.namespace.as_ref().map_or(String::new(), |its| format!("{its}/"));
    Ok((format!("{namespace}{name}/{uid}"), names))
}

/// What is equal for clocks that are one and the same, if the clock says.
pub(super) fn identity_key(clock: &ClockClass) -> Option<String> {
    let Annotations { namespace, name, uid, .. } = &clock.annotations;
    let (name, uid) = (name.as_ref()?, uid.as_ref()?);
    let (mark, namespace) = namespace.as_deref().map_or(("", ""), |namespace| ("/", namespace));
    Some(format!("{} {} {name}{uid}{mark}{namespace}", name.len(), uid.len()))
}

pub(super) fn agree(a: &ClockClass, b: &ClockClass) -> bool {
    (a.frequency, a.precision, a.accuracy, &a.origin)
        == (b.frequency, b.precision, b.accuracy, &b.origin)
}
