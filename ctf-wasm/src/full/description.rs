//! Metadata as the objects of `js/api/metadata.ts`.

use super::Traces;
use crate::records::to_js;
use ctf_metadata::{
    ClockClass, Encoding, EventClass, Integer, Kind, Length, Mappings, Meaning, Metadata, Setting,
    StreamClass,
};
use ctf_read::{Cycles, FieldId};
use serde::Serialize;
use std::collections::HashMap;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TraceRecord<'a> {
    path: &'a str,
    dialect: &'static str,
    uuid: Option<String>,
    text: &'a str,
    /// JavaScript makes an object of these, in which any name is just a name.
    environment: Vec<(&'a str, SettingRecord<'a>)>,
    clocks: Vec<ClockRecord<'a>>,
    packet_header: Option<FieldType<'a>>,
    stream_classes: Vec<StreamRecord<'a>>,
    event_classes: Vec<EventRecord<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum SettingRecord<'a> {
    Integer(i128),
    Text(&'a str),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ClockRecord<'a> {
    name: &'a str,
    description: Option<&'a str>,
    frequency: u64,
    offset_ns: i128,
    origin: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StreamRecord<'a> {
    id: u64,
    clock: Option<&'a str>,
    packet_context: Option<FieldType<'a>>,
    event_header: Option<FieldType<'a>>,
    stream_context: Option<FieldType<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EventRecord<'a> {
    id: u64,
    name: Option<&'a str>,
    stream_class: u64,
    log_level: Option<f64>,
    event_context: Option<FieldType<'a>>,
    payload: Option<FieldType<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum FieldType<'a> {
    Null,
    Boolean,
    Integer { bits: Option<u32>, signed: bool, base: u8 },
    Enumeration { bits: Option<u32>, signed: bool, base: u8, mappings: Shared },
    BitMap { bits: Option<u32>, mappings: Shared },
    Float { bits: u32 },
    String { encoding: &'static str, length: Option<f64> },
    Blob { length: Option<f64> },
    Structure { members: Vec<Member<'a>> },
    Union { members: Vec<Member<'a>> },
    Array { length: Option<f64>, element: Box<FieldType<'a>> },
    Optional { present: Box<FieldType<'a>> },
    Variant { options: Vec<Member<'a>> },
}

#[derive(Serialize)]
struct Member<'a> {
    name: &'a str,
    r#type: FieldType<'a>,
}

#[derive(Serialize)]
struct MappingRecord<'a> {
    label: &'a str,
    ranges: Vec<(i128, i128)>,
}

/// One object for all its uses, since many fields can have the same long enumeration.
#[derive(Clone, Serialize)]
#[serde(transparent)]
struct Shared(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue);

#[wasm_bindgen]
impl Traces {
    /// All that the metadata of the trace with this index declares.
    pub fn describe(&self, trace: usize) -> Result<JsValue, JsValue> {
        let metadata = self.metadata(trace)?;
        let mut describer = Describer { metadata, mappings: HashMap::new() };
        let environment = metadata.environment.iter().map(|(name, value)| match value {
            Setting::Integer(value) => (&**name, SettingRecord::Integer(*value)),
            Setting::Text(value) => (&**name, SettingRecord::Text(value)),
        });
        to_js(&TraceRecord {
            path: self.set.trace_path(trace),
            dialect: metadata.dialect.name(),
            uuid: metadata.uuid.map(|uuid| uuid.to_string()),
            text: &self.set.traces[trace].text,
            environment: environment.collect(),
            clocks: metadata.clocks.iter().map(clock).collect(),
            packet_header: describer.scope(metadata.packet_header),
            stream_classes: metadata.streams.iter().map(|class| describer.stream(class)).collect(),
            event_classes: metadata.events.iter().map(|class| describer.event(class)).collect(),
        })
    }
}

fn clock(class: &ClockClass) -> ClockRecord<'_> {
    ClockRecord {
        name: &class.name,
        description: class.description.as_deref(),
        frequency: class.frequency.get(),
        offset_ns: class.clock().nanos(Cycles(0)).0,
        origin: class.origin.as_deref(),
    }
}

struct Describer<'a> {
    metadata: &'a Metadata,
    mappings: HashMap<*const Mappings, Shared>,
}

impl<'a> Describer<'a> {
    fn stream(&mut self, class: &StreamClass) -> StreamRecord<'a> {
        StreamRecord {
            id: class.id,
            clock: class.clock.map(|clock| &*self.metadata.clocks[clock].name),
            packet_context: self.scope(class.packet_context),
            event_header: self.scope(class.event_header),
            stream_context: self.scope(class.common_context),
        }
    }

    fn event(&mut self, class: &'a EventClass) -> EventRecord<'a> {
        EventRecord {
            id: class.id,
            name: class.name.as_deref(),
            stream_class: self.metadata.streams[class.stream].id,
            log_level: class.log_level.map(|level| level as f64),
            event_context: self.scope(class.specific_context),
            payload: self.scope(class.payload),
        }
    }

    fn scope(&mut self, root: Option<FieldId>) -> Option<FieldType<'a>> {
        root.map(|root| self.field(root))
    }

    fn members(&mut self, members: impl Iterator<Item = FieldId>) -> Vec<Member<'a>> {
        members.map(|id| Member { name: &self.metadata[id].name, r#type: self.field(id) }).collect()
    }

    fn field(&mut self, id: FieldId) -> FieldType<'a> {
        let fixed = |length: &Length| {
            if let Length::Fixed(count) = length { Some(*count as f64) } else { None }
        };
        match &self.metadata[id].kind {
            Kind::Null => FieldType::Null,
            Kind::Integer(integer) => self.integer(integer),
            Kind::Float { layout, .. } => FieldType::Float { bits: layout.bits },
            Kind::Text { encoding, length } => {
                let encoding = match encoding {
                    Encoding::Utf8 => "utf-8",
                    Encoding::Utf16(_) => "utf-16",
                    Encoding::Utf32(_) => "utf-32",
                };
                FieldType::String { encoding, length: length.as_ref().and_then(fixed) }
            }
            Kind::Blob(length) => FieldType::Blob { length: fixed(length) },
            Kind::Structure(members) => {
                FieldType::Structure { members: self.members(members.iter().copied()) }
            }
            Kind::Union(members) => {
                FieldType::Union { members: self.members(members.iter().copied()) }
            }
            Kind::Array { length, element } => {
                FieldType::Array { length: fixed(length), element: self.field(*element).into() }
            }
            Kind::Optional { present, .. } => {
                FieldType::Optional { present: self.field(present.field).into() }
            }
            Kind::Variant { options, .. } => FieldType::Variant {
                options: self.members(options.iter().map(|option| option.field)),
            },
        }
    }

    fn integer(
        &mut self,
        &Integer { layout, signed, base, ref meaning }: &Integer,
    ) -> FieldType<'a> {
        let bits = layout.map(|layout| layout.bits);
        match meaning {
            Meaning::Boolean => FieldType::Boolean,
            Meaning::Enumeration(labels) => {
                FieldType::Enumeration { bits, signed, base, mappings: self.mappings(labels) }
            }
            Meaning::BitMap(flags) => FieldType::BitMap { bits, mappings: self.mappings(flags) },
            Meaning::Number | Meaning::Character | Meaning::BitArray => {
                FieldType::Integer { bits, signed, base }
            }
        }
    }

    fn mappings(&mut self, mappings: &Mappings) -> Shared {
        let records = || {
            let records = mappings.all().iter().map(|mapping| MappingRecord {
                label: &mapping.label,
                ranges: mapping.ranges.iter().map(|range| (*range.start(), *range.end())).collect(),
            });
            Shared(to_js(&records.collect::<Vec<_>>()).unwrap_or_default())
        };
        self.mappings.entry(mappings).or_insert_with(records).clone()
    }
}
