//! What a path stands for in one event class, and reading it.

use super::number::Number;
use super::path::{FieldPath, PathStep};
use super::value::{Feeder, FilterValue, IndexGate, ValueSink};
use crate::{Event, FieldId, Place};
use ctf_metadata::Scope;
use std::sync::Arc;

/// What every event has without a field for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BuiltInField {
    Name,
    Id,
    Stream,
    Trace,
    Cycles,
    Time,
}

impl BuiltInField {
    pub const PREFIX: &str = "event";
    pub const ALL: [(&str, Self); 6] = [
        ("name", Self::Name),
        ("id", Self::Id),
        ("stream", Self::Stream),
        ("trace", Self::Trace),
        ("cycles", Self::Cycles),
        ("time_ns", Self::Time),
    ];

    /// What `path` may name, and whether it does so even if a field has that name.
    pub fn named(path: &FieldPath) -> Option<(Self, bool)> {
        let (name, has_prefix) = match &path.0[..] {
            [PathStep::Name(name)] => (name, false),
            [PathStep::Name(prefix), PathStep::Name(name)] if prefix == Self::PREFIX => {
                (name, true)
            }
            _ => return None,
        };
        let (_, built_in) = Self::ALL.into_iter().find(|(known, _)| known == name)?;
        Some((built_in, has_prefix || built_in == Self::Name))
    }
}

/// The fields that a path leads to in one scope. There are several if it goes through a variant.
#[derive(Debug)]
pub(super) struct FieldSelection {
    pub scope: Scope,
    /// Sorted.
    pub fields: Vec<FieldId>,
    /// The arrays of which only one element counts, sorted.
    pub indexes: Vec<(FieldId, u64)>,
    /// Whether an event can have more than one value.
    pub is_repeated: bool,
}

#[derive(Clone, Debug)]
pub(super) enum ValueSource {
    BuiltIn(BuiltInField),
    Fields(Arc<FieldSelection>),
}

/// The stream that an event is in.
#[derive(Debug)]
pub(super) struct StreamOrigin {
    pub index: usize,
    pub trace: usize,
    pub file_name: String,
    pub folder: Arc<str>,
}

impl ValueSource {
    pub fn is_repeated(&self) -> bool {
        matches!(self, Self::Fields(selection) if selection.is_repeated)
    }

    /// Gives `take` each of its values in `event`.
    pub fn read(
        &self,
        origin: &StreamOrigin,
        event: &Event<'_>,
        buffer: &mut String,
        take: &mut dyn FnMut(FilterValue<'_>),
    ) {
        let integer = match self {
            Self::BuiltIn(BuiltInField::Name) => {
                return event.class().name.iter().for_each(|name| take(FilterValue::Text(name)));
            }
            Self::BuiltIn(BuiltInField::Stream) => {
                return take(FilterValue::Text(&origin.file_name));
            }
            Self::BuiltIn(BuiltInField::Trace) => return take(FilterValue::Text(&origin.folder)),
            Self::BuiltIn(BuiltInField::Id) => Some(event.class().id.into()),
            Self::BuiltIn(BuiltInField::Cycles) => event.cycles().map(|cycles| cycles.0.into()),
            Self::BuiltIn(BuiltInField::Time) => event.time().map(|time| time.0),
            Self::Fields(selection) => {
                let sink = ValuePicker { selection, gate: IndexGate::default(), take };
                let feeder = &mut Feeder { metadata: event.metadata(), buffer, sink };
                return match selection.scope {
                    Scope::PacketContext => event.visit_packet(&mut (), feeder),
                    _ => event.visit(&mut (), feeder),
                };
            }
        };
        if let Some(integer) = integer {
            take(FilterValue::Number(&Number::Integer(integer)));
        }
    }
}

struct ValuePicker<'a> {
    selection: &'a FieldSelection,
    gate: IndexGate,
    take: &'a mut dyn FnMut(FilterValue<'_>),
}

impl ValueSink for ValuePicker<'_> {
    #[inline]
    fn wants(&self, field: FieldId) -> bool {
        self.selection.fields.binary_search(&field).is_ok() && self.gate.is_open()
    }

    fn take(&mut self, _: Place, value: FilterValue<'_>) {
        (self.take)(value);
    }

    fn enter(&mut self, array: FieldId, index: Option<u64>) {
        let indexes = &self.selection.indexes;
        if let Ok(row) = indexes.binary_search_by_key(&array, |&(array, _)| array) {
            self.gate.enter(array, index, indexes[row].1);
        }
    }
}
