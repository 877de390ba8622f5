//! The model as CTF 2 metadata, for the same stream bytes.

mod classes;
mod text;

use super::lttng;
use crate::check_room;
use crate::{ClockClass, Dialect, EventClass, Indescribable, Metadata, Setting, Target};
use classes::Classes;
use ctf_core::{FieldId, Role};
use text::{ObjectText, list, quoted};

/// Describes the streams of `metadata` in CTF 2.
pub fn to_ctf2(metadata: &Metadata) -> Result<String, Indescribable> {
    check_room(metadata, Target::Ctf2)?;
    let root = |root: Option<FieldId>| root.map(|root| Classes(metadata).root(root)).transpose();
    let size = metadata.fields.iter().position(|field| {
        field.roles.iter().any(|role| matches!(role, Role::TotalSize | Role::ContentSize))
    });
    if let Some(size) = size.filter(|_| metadata.sizes_in_bytes != Some(false)) {
        return Err(Indescribable {
            dialect: Dialect::Ctf2,
            field: metadata.path(FieldId(size as u32)),
            what: "sizes in bytes",
        });
    }
    let environment = metadata.environment.iter().fold(
        ObjectText::default(),
        |object, (name, value)| match value {
            Setting::Integer(number) => object.with(name, number),
            Setting::Text(text) => object.text(name, Some(text)),
        },
    );
    let mut fragments = vec![
        ObjectText::typed("preamble")
            .with("version", 2)
            .maybe("uuid", metadata.uuid.map(|uuid| list(uuid.into_bytes()))),
        ObjectText::typed("trace-class")
            .annotated(&metadata.annotations, None, None)
            .with("environment", environment)
            .maybe("packet-header-field-class", root(metadata.packet_header)?),
    ];
    fragments.extend(metadata.clocks.iter().map(clock));
    for stream in &metadata.streams {
        fragments.push(
            ObjectText::typed("data-stream-class")
                .with("id", stream.id)
                .annotated(&stream.annotations, None, None)
                .text(
                    "default-clock-class-id",
                    stream.clock.map(|clock| &*metadata.clocks[clock].name),
                )
                .maybe("packet-context-field-class", root(stream.packet_context)?)
                .maybe("event-record-header-field-class", root(stream.event_header)?)
                .maybe("event-record-common-context-field-class", root(stream.common_context)?),
        );
    }
    for event in &metadata.events {
        fragments.push(
            ObjectText::typed("event-record-class")
                .with("id", event.id)
                .with("data-stream-class-id", metadata.streams[event.stream].id)
                .annotated(&event.annotations, event.name.as_deref(), None)
                .maybe("attributes", lttng_attributes(event))
                .maybe("specific-context-field-class", root(event.specific_context)?)
                .maybe("payload-field-class", root(event.payload)?),
        );
    }
    Ok(fragments.iter().map(|fragment| format!("\x1e{fragment}\n")).collect())
}

/// For a class from CTF 1.8. One that has attributes got its level and its URI from those.
fn lttng_attributes(event: &EventClass) -> Option<ObjectText> {
    let has_any = event.log_level.is_some() || event.model_uri.is_some();
    // A level that LTTng has no name for stays a number.
    let level = event.log_level.map(|level| {
        let name = usize::try_from(level).ok().and_then(|level| lttng::LOG_LEVELS.get(level));
        name.map_or(level.to_string(), |name| quoted(name))
    });
    (has_any && event.annotations.attributes.is_none()).then(|| {
        let its = ObjectText::default().text(lttng::MODEL_URI, event.model_uri.as_deref());
        ObjectText::default().with(lttng::NAMESPACE, its.maybe(lttng::LOG_LEVEL, level))
    })
}

fn clock(clock: &ClockClass) -> ObjectText {
    let (seconds, cycles) = clock.offset();
    let offset = ObjectText::default().with("seconds", seconds).with("cycles", cycles);
    let origin = clock.origin.as_deref().map(|origin| match origin {
        ClockClass::UNIX_EPOCH => quoted(origin),
        _ => {
            ObjectText::default().annotated(&clock.origin_names, Some(origin), Some("")).to_string()
        }
    });
    ObjectText::typed("clock-class")
        .text("id", Some(&clock.name))
        .annotated(&clock.annotations, Some(&clock.name), clock.uid.as_deref())
        .text("description", clock.description.as_deref())
        .with("frequency", clock.frequency)
        .maybe("origin", origin)
        .with("offset-from-origin", offset)
        // The model has zero for a precision that is not known, which CTF 2 leaves out.
        .maybe("precision", Some(clock.precision).filter(|&cycles| cycles > 0))
        .maybe("accuracy", clock.accuracy)
}
