//! What JavaScript must know about an event class to read its flattened events.

use crate::plan::{Form, Plan};
use crate::records::to_js;
use ctf_metadata::{Integer, Kind, Mappings, Meaning, Metadata};
use ctf_read::FieldId;
use serde::Serialize;
use std::collections::HashMap;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClassShape<'a> {
    id: u64,
    name: Option<&'a str>,
    packet_context: Option<Shape<'a>>,
    stream_context: Option<Shape<'a>>,
    event_context: Option<Shape<'a>>,
    payload: Option<Shape<'a>>,
    /// Listed apart, because many fields can share one long enumeration.
    label_sets: Vec<Vec<&'a str>>,
    #[cfg(feature = "full")]
    has_message: bool,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Shape<'a> {
    Null,
    Boolean,
    Float,
    Text,
    Blob,
    Integer {
        form: Form,
        bits: Option<u32>,
        base: u8,
        label_set: Option<u32>,
        /// For asking what its value points to.
        field: u32,
    },
    Structure {
        members: Vec<(&'a str, Shape<'a>)>,
    },
    Array {
        element: Box<Shape<'a>>,
    },
    Choice {
        options: Vec<Shape<'a>>,
    },
}

impl<'a> ClassShape<'a> {
    /// The shape of the class with this index.
    pub fn to_js(metadata: &'a Metadata, plan: &'a Plan, class: usize) -> Result<JsValue, JsValue> {
        metadata.events.get(class).ok_or_else(|| JsError::new("there is no such event class"))?;
        to_js(&Self::new(metadata, plan, class))
    }

    fn new(metadata: &'a Metadata, plan: &'a Plan, index: usize) -> Self {
        let class = &metadata.events[index];
        let stream = &metadata.streams[class.stream];
        let mut shaper = Shaper { metadata, plan, label_sets: Vec::new(), known: HashMap::new() };
        Self {
            id: class.id,
            name: class.name.as_deref(),
            packet_context: shaper.shown(stream.packet_context),
            stream_context: shaper.shown(stream.common_context),
            event_context: shaper.shown(class.specific_context),
            payload: shaper.shown(class.payload),
            label_sets: shaper.label_sets,
            #[cfg(feature = "full")]
            has_message: plan.log(index).is_some(),
        }
    }
}

struct Shaper<'a> {
    metadata: &'a Metadata,
    plan: &'a Plan,
    label_sets: Vec<Vec<&'a str>>,
    known: HashMap<*const Mappings, u32>,
}

impl<'a> Shaper<'a> {
    fn shown(&mut self, field: Option<FieldId>) -> Option<Shape<'a>> {
        field.filter(|&field| self.plan.shown(field).is_some()).map(|field| self.shape(field))
    }

    fn shape(&mut self, field: FieldId) -> Shape<'a> {
        let metadata = self.metadata;
        match &metadata[field].kind {
            Kind::Null => Shape::Null,
            Kind::Integer(integer) => self.integer(field, integer),
            Kind::Float { .. } => Shape::Float,
            Kind::Text { .. } => Shape::Text,
            Kind::Blob(_) => Shape::Blob,
            Kind::Structure(members) | Kind::Union(members) => {
                let member = |&id: &FieldId| Some((&*metadata[id].name, self.shown(Some(id))?));
                Shape::Structure { members: members.iter().filter_map(member).collect() }
            }
            Kind::Array { element, .. } => Shape::Array { element: self.shape(*element).into() },
            Kind::Optional { present, .. } => {
                Shape::Choice { options: vec![self.shape(present.field)] }
            }
            Kind::Variant { options, .. } => Shape::Choice {
                options: options.iter().map(|option| self.shape(option.field)).collect(),
            },
        }
    }

    fn integer(&mut self, field: FieldId, integer: &'a Integer) -> Shape<'a> {
        let label_set = match &integer.meaning {
            Meaning::Boolean => return Shape::Boolean,
            Meaning::Enumeration(labels) | Meaning::BitMap(labels) => Some(self.label_set(labels)),
            Meaning::Number | Meaning::Character | Meaning::BitArray => None,
        };
        let bits = integer.layout.map(|layout| layout.bits);
        Shape::Integer {
            form: Form::of(integer),
            bits,
            base: integer.base,
            label_set,
            field: field.0,
        }
    }

    fn label_set(&mut self, mappings: &'a Mappings) -> u32 {
        *self.known.entry(mappings).or_insert_with(|| {
            self.label_sets.push(mappings.all().iter().map(|mapping| &*mapping.label).collect());
            self.label_sets.len() as u32 - 1
        })
    }
}
