//! The fields of an event as values that own their data, for programs that go by names.

use crate::{Kind, Meaning, Metadata, Printable, Scope};
use ctf_core::{FieldId, Place, Visitor, WideInteger, limits};
use std::any::type_name;
use std::sync::Arc;

/// The value of a field. That of a variant is the selected option's.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A null, or an optional that is absent.
    #[default]
    Null,
    /// True or false.
    Boolean(bool),
    /// An integer or a bit array that fits 64 bits, with or without a sign.
    Integer(i128),
    /// An enumeration or a bit map that fits 64 bits, and the labels that apply.
    Labelled(i128, Vec<String>),
    /// A larger integer: whether it is below zero, and its two's complement from the lowest word up.
    Wide(bool, Vec<u64>),
    /// A floating-point number, as the nearest double.
    Float(f64),
    /// A string, up to its first NUL.
    Text(String),
    /// Bytes.
    Blob(Vec<u8>),
    /// The elements of an array or a sequence.
    Array(Vec<Value>),
    /// The members of a structure, or the views of a union, in their order.
    Structure(Vec<(Arc<str>, Value)>),
}

impl Value {
    /// The member at a path such as `frame.length`.
    pub fn get(&self, path: &str) -> Option<&Self> {
        let Self::Structure(members) = self else { return None };
        // A name may itself have dots.
        members.iter().find_map(|(name, value)| match path.strip_prefix(&**name)? {
            "" => Some(value),
            rest => value.get(rest.strip_prefix('.')?),
        })
    }
}

/// What a field can be read as.
pub trait FromValue: Sized {
    /// There is none unless it holds `value` exactly.
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty),+: $pattern:pat => $result:expr) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Option<Self> {
                if let $pattern = value { $result } else { None }
            }
        }
    )+};
}

from_value!(u8, u16, u32, u64, usize, i8, i16, i32, i64:
    Value::Integer(number) | Value::Labelled(number, _) => Self::try_from(*number).ok());
from_value!(i128: Value::Integer(number) | Value::Labelled(number, _) => Some(*number));
from_value!(bool: Value::Boolean(truth) => Some(*truth));
from_value!(f64: Value::Float(number) => Some(*number));
from_value!(String: Value::Text(text) => Some(text.clone()));

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Array(elements) => elements.iter().map(T::from_value).collect(),
            Value::Blob(bytes) => {
                bytes.iter().map(|&its| T::from_value(&Value::Integer(its.into()))).collect()
            }
            _ => None,
        }
    }
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}

/// Why a field cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FieldError {
    /// The event has no field at this path.
    #[error("the event has no field `{}`", Printable(.0))]
    Missing(String),
    /// The value at this path does not fit the type of this name.
    #[error("the value of `{}` does not fit `{}`", Printable(.0), .1)]
    DoesNotFit(String, &'static str),
    /// The event has more values than are kept.
    #[error("the event has over the limit of {} values", limits::WRITTEN_VALUES)]
    TooLarge,
}

/// The payload and the contexts of one event.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields([Value; 4]);

impl Fields {
    /// In the order in which a name is looked for.
    const SCOPES: [Scope; 4] =
        [Scope::Payload, Scope::SpecificContext, Scope::CommonContext, Scope::PacketContext];

    /// Each scope that the event has, with its value.
    pub fn scopes(&self) -> impl Iterator<Item = (Scope, &Value)> {
        Self::SCOPES.into_iter().zip(&self.0).filter(|(_, value)| **value != Value::Null)
    }

    /// The field at a path such as `len` or `frame.id`. As in a filter, it is looked for in the
    /// payload and then in the contexts, unless it starts with a [scope](Scope::name).
    pub fn get<T: FromValue>(&self, path: &str) -> Result<T, FieldError> {
        let scoped =
            self.scopes().find_map(|(scope, root)| match path.strip_prefix(scope.name())? {
                "" => Some(root),
                rest => root.get(rest.strip_prefix('.')?),
            });
        let value = scoped.or_else(|| self.0.iter().find_map(|root| root.get(path)));
        let value = value.ok_or_else(|| FieldError::Missing(path.into()))?;
        T::from_value(value).ok_or_else(|| FieldError::DoesNotFit(path.into(), type_name::<T>()))
    }
}

/// The visitor that makes [`Fields`].
pub struct ValueCollector<'a> {
    metadata: &'a Metadata,
    fields: Fields,
    count: usize,
}

impl<'a> ValueCollector<'a> {
    /// For an event of the trace that `metadata` describes.
    pub fn new(metadata: &'a Metadata) -> Self {
        Self { metadata, fields: Fields::default(), count: 0 }
    }

    /// What it has been given.
    pub fn finish(self) -> Result<Fields, FieldError> {
        if self.count > limits::WRITTEN_VALUES {
            Err(FieldError::TooLarge)
        } else {
            Ok(self.fields)
        }
    }

    /// The place of the field's next value. Padding and the length before an array have none.
    fn slot(&mut self, id: FieldId) -> Option<&mut Value> {
        let (metadata, field) = (self.metadata, &self.metadata[id]);
        let Some(parent) = field.parent else {
            return Some(
                &mut self.fields.0[Fields::SCOPES.iter().position(|&its| its == field.scope)?],
            );
        };
        let holder = self.slot(parent)?;
        match metadata[parent].kind {
            Kind::Variant { .. } | Kind::Optional { .. } => Some(holder),
            Kind::Array { element, .. } if element == id => match holder {
                Value::Array(elements) => elements.last_mut(),
                _ => None,
            },
            Kind::Structure(_) | Kind::Union(_) => {
                if *holder == Value::Null {
                    *holder = Value::Structure(Vec::new());
                }
                let (Value::Structure(members), false) = (holder, field.is_padding()) else {
                    return None;
                };
                if members.last().is_none_or(|(name, _)| *name != field.name) {
                    members.push((field.name.clone(), Value::Null));
                }
                members.last_mut().map(|(_, value)| value)
            }
            _ => None,
        }
    }

    /// The same, until the limit is reached.
    fn counted_slot(&mut self, id: FieldId) -> Option<&mut Value> {
        self.count += 1;
        (self.count <= limits::WRITTEN_VALUES).then(|| self.slot(id))?
    }

    fn put(&mut self, place: Place, value: Value) {
        if let Some(slot) = self.counted_slot(place.field) {
            *slot = value;
        }
    }

    fn put_integer(&mut self, place: Place, number: i128) {
        let meaning =
            self.metadata[place.field].kind.integer().map_or(&Meaning::Number, |its| &its.meaning);
        let mut found = Vec::new();
        let all = meaning.labels(|| Some(number), [number as u64].into_iter(), &mut found);
        let labels =
            all.map(|all| found.iter().map(|&at| all[at as usize].label.to_string()).collect());
        self.put(
            place,
            labels.map_or(Value::Integer(number), |labels| Value::Labelled(number, labels)),
        );
    }
}

impl Visitor for ValueCollector<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.put_integer(place, value.into());
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.put_integer(place, value.into());
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.put(place, Value::Wide(value.is_negative(), value.words().collect()));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.put(place, Value::Boolean(value));
    }

    fn float(&mut self, place: Place, value: f64) {
        self.put(place, Value::Float(value));
    }

    fn bytes(&mut self, place: Place, bytes: &[u8]) {
        let value = match self.metadata[place.field].kind {
            Kind::Text { encoding, .. } => {
                Value::Text(encoding.text(bytes, &mut String::new()).into())
            }
            _ => Value::Blob(bytes.into()),
        };
        self.put(place, value);
    }

    fn empty(&mut self, place: Place) {
        let is_structure =
            matches!(self.metadata[place.field].kind, Kind::Structure(_) | Kind::Union(_));
        self.put(place, if is_structure { Value::Structure(Vec::new()) } else { Value::Null });
    }

    fn array(&mut self, place: Place, _: u64) {
        self.put(place, Value::Array(Vec::new()));
    }

    fn element(&mut self, array: FieldId, _: u64) {
        if let Some(Value::Array(elements)) = self.counted_slot(array) {
            elements.push(Value::Null);
        }
    }
}
