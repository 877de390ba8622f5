//! What raw values mean.

use crate::number::hex_byte;
use ctf_core::FieldId;
use ctf_encode::{RawCell, RawValues, StoredValue, to_double};
use ctf_metadata::{EventClass, Kind, Metadata};
use ctf_read::TraceSet;
use std::borrow::Cow;

#[derive(Clone)]
pub(super) enum ScalarValue<'a> {
    Unsigned(u64),
    Signed(i64),
    /// In decimal.
    Wide(String),
    Boolean(bool),
    Float(f64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

impl<'a> ScalarValue<'a> {
    /// `None` for the cell of an array, a variant or an optional.
    pub fn of(
        metadata: &Metadata,
        raw: &'a RawValues,
        RawCell { field, value, .. }: RawCell,
    ) -> Option<Self> {
        Some(match (&metadata[field].kind, value) {
            (Kind::Integer(integer), _) if integer.is_boolean() => Self::Boolean(value.word() != 0),
            (Kind::Integer(_), StoredValue::Unsigned(value)) => Self::Unsigned(value),
            (Kind::Integer(_), StoredValue::Signed(value)) => Self::Signed(value),
            (Kind::Integer(_), _) => Self::Wide(raw.integer(value).to_string()),
            (&Kind::Float { layout, exponent_bits }, _) => {
                Self::Float(to_double(raw, value, layout.bits, exponent_bits))
            }
            (Kind::Text { encoding, .. }, _) => {
                Self::Text(match encoding.decode(raw.bytes(value)) {
                    Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
                    Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
                })
            }
            (Kind::Blob(_), _) => Self::Blob(raw.bytes(value).into()),
            _ => return None,
        })
    }

    #[cfg(feature = "parquet")]
    pub fn into_owned(self) -> ScalarValue<'static> {
        match self {
            Self::Unsigned(value) => ScalarValue::Unsigned(value),
            Self::Signed(value) => ScalarValue::Signed(value),
            Self::Wide(digits) => ScalarValue::Wide(digits),
            Self::Boolean(value) => ScalarValue::Boolean(value),
            Self::Float(value) => ScalarValue::Float(value),
            Self::Text(text) => ScalarValue::Text(text.into_owned().into()),
            Self::Blob(bytes) => ScalarValue::Blob(bytes.into_owned().into()),
        }
    }
}

pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().flat_map(|&byte| hex_byte(byte)).map(char::from).collect()
}

/// The labels of an enumeration or a bit map, joined by `|`.
pub(super) fn labels(metadata: &Metadata, raw: &RawValues, cell: RawCell) -> Option<String> {
    let (integer, mut found) = (metadata[cell.field].kind.integer()?, Vec::new());
    let number = || match cell.value {
        StoredValue::Unsigned(value) => Some(value.into()),
        other => raw.integer(other).try_into().ok(),
    };
    let words = (0..integer.layout.map_or(64, |layout| layout.bits))
        .step_by(64)
        .map(|low| raw.bits_from(cell.value, low));
    let mappings = integer.meaning.labels(number, words, &mut found)?;
    Some(found.iter().map(|&index| &*mappings[index as usize].label).collect::<Vec<_>>().join("|"))
}

/// For each trace and each of its fields, whether readers show it.
pub(super) fn shown_fields(set: &TraceSet) -> Vec<Vec<bool>> {
    set.traces
        .iter()
        .map(|trace| trace.schema.metadata().shown_fields(|field| field.bookkeeping))
        .collect()
}

/// A field's path, which leaves out `payload`.
pub(super) fn short_path(metadata: &Metadata, field: FieldId) -> String {
    let path = metadata.path(field);
    path.strip_prefix("payload.").map_or(path.clone(), str::to_owned)
}

pub(super) fn name_of_class(class: &EventClass) -> String {
    class.name.clone().unwrap_or_else(|| format!("event {}", class.id))
}

/// Counts how often each field has occurred in an event, as those in arrays do more than once.
#[derive(Default)]
pub(super) struct Occurrences {
    /// For each field: an event's number, and the count in that event.
    counts: Vec<(u64, usize)>,
    event: u64,
}

impl Occurrences {
    pub fn next_event(&mut self, metadata: &Metadata) {
        self.counts.resize(self.counts.len().max(metadata.fields.len()), (0, 0));
        self.event += 1;
    }

    /// Counts an occurrence, and returns how many came before it in this event.
    pub fn add(&mut self, field: FieldId) -> usize {
        let (event, count) = &mut self.counts[field.0 as usize];
        *count = if std::mem::replace(event, self.event) == self.event { *count + 1 } else { 0 };
        *count
    }
}

pub(super) fn is_in_array(metadata: &Metadata, field: FieldId) -> bool {
    metadata.lineage(field).any(|id| matches!(metadata[id].kind, Kind::Array { .. }))
}
