//! The layout of each class in words, for someone who writes a tracer.

use ctf_core::ByteOrder;
use ctf_metadata::{
    Choice, Extent, FieldMap, Integer, Kind, Length, Location, MappedField, Part, map_fields,
};
use ctf_read::{FieldId, Metadata};
use serde::{Serialize, Serializer};

/// Ranges of a selector that are written out.
const LISTED_RANGES: usize = 4;

/// A packet's head, what events start with, or the rest of an event.
#[derive(Debug, Serialize)]
pub struct LayoutSection {
    /// `packet`, `event_start` or `event`.
    pub part: &'static str,
    /// The id of the stream class.
    pub stream: u64,
    /// The id of the event class.
    pub id: Option<u64>,
    /// The name of the event class.
    pub name: Option<String>,
    /// Of all its fields, in bits.
    #[serde(serialize_with = "bounds")]
    pub size: Extent,
    /// Each comes after the one that holds it.
    pub fields: Vec<LayoutLine>,
}

/// Where one field lies. Sizes are in bits.
#[derive(Debug, Serialize)]
pub struct LayoutLine {
    /// The number of fields around it.
    pub depth: u32,
    /// Its own name.
    pub name: String,
    /// Such as `u12` or `string`.
    #[serde(rename = "type")]
    pub class: String,
    /// From the start of its section.
    #[serde(serialize_with = "bounds")]
    pub offset: Extent,
    /// Its own size.
    #[serde(serialize_with = "bounds")]
    pub size: Extent,
    /// The padding before it.
    #[serde(serialize_with = "bounds")]
    pub padding: Extent,
    /// What its start is a multiple of.
    pub alignment: u64,
    /// For a number: `le` or `be`.
    pub order: Option<&'static str>,
    /// What it means to a reader, and what decides its presence or its length.
    pub notes: Vec<String>,
}

fn bounds<S: Serializer>(extent: &Extent, out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Bounds {
        min: u64,
        max: Option<u64>,
    }
    Bounds { min: extent.least, max: extent.most }.serialize(out)
}

/// All the sections of a trace.
pub fn layout(metadata: &Metadata) -> Vec<LayoutSection> {
    let section = |FieldMap { part, size, fields, .. }| {
        let (part, stream, class) = match part {
            Part::Packet(stream) => ("packet", stream, None),
            Part::EventStart(stream) => ("event_start", stream, None),
            Part::Event(at) => ("event", metadata.events[at].stream, Some(&metadata.events[at])),
        };
        LayoutSection {
            part,
            stream: metadata.streams[stream].id,
            id: class.map(|class| class.id),
            name: class.and_then(|class| class.name.clone()),
            size,
            fields: fields.iter().map(|field| line(metadata, field)).collect(),
        }
    };
    map_fields(metadata).into_iter().map(section).collect()
}

fn line(metadata: &Metadata, mapped: &MappedField) -> LayoutLine {
    let MappedField { id, depth, offset, size, padding, .. } = *mapped;
    let field = &metadata[id];
    let name = match field.parent.map(|parent| &metadata[parent].kind) {
        None => field.scope.name(),
        Some(Kind::Array { element, .. }) if *element == id => "[0]",
        Some(Kind::Array { .. } | Kind::Blob(_) | Kind::Text { .. }) => "(length)",
        _ if field.name.is_empty() => "(value)",
        _ => &field.name,
    };
    let order = field.kind.layout().and_then(|layout| layout.order.or(metadata.native_order));
    LayoutLine {
        depth,
        name: name.into(),
        class: field.kind.title(),
        offset,
        size,
        padding,
        alignment: field.alignment,
        order: order.map(|order| if order == ByteOrder::Big { "be" } else { "le" }),
        notes: notes(metadata, id),
    }
}

fn notes(metadata: &Metadata, id: FieldId) -> Vec<String> {
    let field = &metadata[id];
    let name = |location: &Location| location.targets.first().map_or("", |&id| &metadata[id].name);
    let condition = |selector: &Location, choice: &Choice| {
        let range = |range: &ctf_metadata::Range| match range.start() == range.end() {
            true => range.start().to_string(),
            false => format!("{}..{}", range.start(), range.end()),
        };
        let mut values: Vec<_> = choice.ranges.iter().take(LISTED_RANGES).map(range).collect();
        values.extend((choice.ranges.len() > LISTED_RANGES).then(|| "others".into()));
        let target = selector.targets.first().and_then(|&id| metadata[id].kind.integer());
        match values.is_empty() {
            true => "never selected".into(),
            false if target.is_some_and(Integer::is_boolean) => format!("if {}", name(selector)),
            false => format!("if {} is {}", name(selector), values.join(" or ")),
        }
    };
    let presence = match field.parent.map(|parent| &metadata[parent].kind) {
        Some(Kind::Optional { selector, present }) => Some(condition(selector, present)),
        Some(Kind::Variant { selector, options }) => {
            let place = options.binary_search_by_key(&id.0, |option| option.field.0);
            place.ok().map(|at| condition(selector, &options[at]))
        }
        _ => None,
    };
    let length = match &field.kind {
        Kind::Array { length: Length::Field(location), .. }
        | Kind::Blob(Length::Field(location))
        | Kind::Text { length: Some(Length::Field(location)), .. } => {
            Some(format!("length in {}", name(location)))
        }
        Kind::Text { length: None, .. } => Some("ends with NUL".into()),
        _ => None,
    };
    let reversed =
        field.kind.layout().filter(|layout| layout.reversed).map(|_| "bits reversed".into());
    let roles = field.roles.iter().map(|role| in_words(&format!("{role:?}")));
    presence.into_iter().chain(length).chain(reversed).chain(roles).collect()
}

/// `content size` for `ContentSize`.
fn in_words(name: &str) -> String {
    let spaced = |letter: char| {
        letter.is_uppercase().then_some(' ').into_iter().chain(letter.to_lowercase())
    };
    name.chars().flat_map(spaced).skip(1).collect()
}
