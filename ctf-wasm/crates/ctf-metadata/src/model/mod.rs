//! The one model of all dialects, in the terms of CTF 2.

mod annotations;
mod dialect;
mod field;
mod mappings;

pub use annotations::Annotations;
pub use dialect::{Dialect, UnknownDialect};
pub use field::*;
pub use mappings::{Mapping, Mappings, Range};

use ctf_core::{ByteOrder, Clock, Cycles, FieldId, Nanos, Role};
use std::num::NonZeroU64;
use std::{fmt, ops};
use uuid::Uuid;

/// All that a trace's metadata declares. Classes are known by their indexes in these lists.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Metadata {
    /// What it was written in.
    pub dialect: Dialect,
    /// What packets that belong to it carry.
    pub uuid: Option<Uuid>,
    /// The order of fields that name none. The draft may leave it to the packets' magic number.
    pub native_order: Option<ByteOrder>,
    /// Whether packet sizes count bytes. The draft leaves it to the packets.
    pub sizes_in_bytes: Option<bool>,
    /// What the tracer says about itself and its target.
    pub environment: Vec<(String, Setting)>,
    /// The clock classes.
    pub clocks: Vec<ClockClass>,
    /// What every packet starts with.
    pub packet_header: Option<FieldId>,
    /// The stream classes.
    pub streams: Vec<StreamClass>,
    /// The event classes of all stream classes.
    pub events: Vec<EventClass>,
    /// Where in the target's source events come from.
    pub callsites: Vec<Callsite>,
    /// What else the metadata says about the trace.
    pub annotations: Annotations,
    /// Every use of a type is a field of its own. A field's descendants directly follow it.
    pub fields: Vec<Field>,
}

/// A value of the environment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A number.
    Integer(i128),
    /// A string.
    Text(String),
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(out),
            Self::Text(value) => value.fmt(out),
        }
    }
}

/// A source of timestamps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClockClass {
    /// What streams call it.
    pub name: String,
    /// Free text.
    pub description: Option<String>,
    /// The same in every trace that shares the clock.
    pub uid: Option<String>,
    /// Cycles in a second.
    pub frequency: NonZeroU64,
    /// Whole seconds from the origin to its zero.
    pub offset_seconds: i128,
    /// Cycles to add to those seconds.
    pub offset_cycles: i128,
    /// Its random error, in cycles.
    pub precision: u64,
    /// Its systematic error, in cycles.
    pub accuracy: Option<u64>,
    /// What it counts from, if that is known beyond this trace.
    pub origin: Option<String>,
    /// The names that make up an origin of the producer's own.
    pub(crate) origin_names: Annotations,
    /// What else the metadata says about it.
    pub annotations: Annotations,
}

impl ClockClass {
    /// The [`ClockClass::origin`] of a clock that counts from 1970.
    pub const UNIX_EPOCH: &str = "unix-epoch";

    /// A clock that counts nanoseconds from an unknown origin.
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: None,
            uid: None,
            frequency: NonZeroU64::new(Clock::NANOSECONDS.frequency()).unwrap_or(NonZeroU64::MIN),
            offset_seconds: 0,
            offset_cycles: 0,
            precision: 0,
            accuracy: None,
            origin: None,
            origin_names: Annotations::default(),
            annotations: Annotations::default(),
        }
    }

    /// Its offset as whole seconds, and cycles that make less than one.
    pub fn offset(&self) -> (i128, i128) {
        let hertz = i128::from(self.frequency.get());
        let Self { offset_seconds: seconds, offset_cycles: cycles, .. } = self;
        (seconds + cycles.div_euclid(hertz), cycles.rem_euclid(hertz))
    }

    /// Makes it a clock of its own, which is as near to `clock` as it can be, most of all at `pin`.
    pub fn resemble(&mut self, clock: &Clock, pin: Cycles) {
        self.frequency = NonZeroU64::new(clock.frequency()).unwrap_or(self.frequency);
        let (time, second) = (clock.nanos(pin), i128::from(Nanos::PER_SECOND));
        let within =
            (time.0.rem_euclid(second) * i128::from(clock.frequency()) + second / 2) / second;
        (self.offset_seconds, self.offset_cycles) =
            (time.0.div_euclid(second), within - i128::from(pin.0));
        (self.offset_seconds, self.offset_cycles) = self.offset();
        (self.uid, self.annotations.uid) = (None, None);
        self.origin = time.is_date().then(|| Self::UNIX_EPOCH.into()).or(self.origin.take());
    }

    /// The conversion from its cycles to nanoseconds.
    pub fn clock(&self) -> Clock {
        Clock::new(self.frequency, self.offset_seconds, self.offset_cycles)
    }
}

/// What the packets and events of some streams have in common.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StreamClass {
    /// What packet headers call it.
    pub id: u64,
    /// The index of the clock that times its events.
    pub clock: Option<usize>,
    /// What follows the packet header.
    pub packet_context: Option<FieldId>,
    /// What every event starts with.
    pub event_header: Option<FieldId>,
    /// What follows every event's header.
    pub common_context: Option<FieldId>,
    /// What else the metadata says about it.
    pub annotations: Annotations,
}

/// A kind of event.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EventClass {
    /// What event headers call it.
    pub id: u64,
    /// The index of its stream class.
    pub stream: usize,
    /// What people call it.
    pub name: Option<String>,
    /// Its importance, in the tracer's own scale.
    pub log_level: Option<i64>,
    /// Its place in an Eclipse Modeling Framework model.
    pub model_uri: Option<String>,
    /// What follows the stream class's common context.
    pub specific_context: Option<FieldId>,
    /// What ends the event.
    pub payload: Option<FieldId>,
    /// What else the metadata says about it.
    pub annotations: Annotations,
}

/// A place in the target's source that emits an event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Callsite {
    /// The name of the event class.
    pub name: Option<String>,
    /// The function.
    pub function: Option<String>,
    /// The source file.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// The address of the instruction.
    pub address: Option<u64>,
}

impl ops::Index<FieldId> for Metadata {
    type Output = Field;

    #[inline]
    fn index(&self, id: FieldId) -> &Field {
        &self.fields[id.0 as usize]
    }
}

impl ops::IndexMut<FieldId> for Metadata {
    fn index_mut(&mut self, id: FieldId) -> &mut Field {
        &mut self.fields[id.0 as usize]
    }
}

impl Metadata {
    /// `root` and all the fields inside it, in the order of the stream.
    pub fn subtree(&self, root: Option<FieldId>) -> impl Iterator<Item = FieldId> + use<> {
        root.map_or(0..0, |root| root.0..root.0 + self[root].extent).map(FieldId)
    }

    /// `id` and the fields around it, outwards to the root of its scope.
    pub fn lineage(&self, id: FieldId) -> impl Iterator<Item = FieldId> {
        std::iter::successors(Some(id), |&inner| self[inner].parent)
    }

    /// The first field inside `root` that has `role`.
    pub fn with_role(&self, root: Option<FieldId>, role: Role) -> Option<FieldId> {
        self.subtree(root).find(|&id| self[id].roles.contains(&role))
    }

    /// A field's name after those of the fields around it, as in `payload.frame.length`.
    pub fn path(&self, id: FieldId) -> String {
        let mut names: Vec<_> =
            self.lineage(id).map(|id| &*self[id].name).filter(|name| !name.is_empty()).collect();
        names.push(self[id].scope.name());
        names.reverse();
        names.join(".")
    }

    /// For each field, whether it is part of an event as readers show it. Headers are not. Nor is a
    /// member for which `is_hidden` holds, unless another field depends on it or it is inside an
    /// array or a variant; nor a structure of only such members.
    pub fn shown_fields(&self, is_hidden: impl Fn(&Field) -> bool) -> Vec<bool> {
        let mut shown = vec![false; self.fields.len()];
        // Members and dependents come later than the fields that they decide for.
        for (index, field) in self.fields.iter().enumerate().rev() {
            shown[index] |= match &field.kind {
                Kind::Structure(members) if !members.is_empty() => {
                    members.iter().any(|member| shown[member.0 as usize])
                }
                _ => !is_hidden(field),
            };
            shown[index] &= !field.scope.is_header();
            for target in field.kind.dependency().iter().flat_map(|location| &location.targets) {
                shown[target.0 as usize] = true;
            }
        }
        let mut whole_until = 0;
        for (index, field) in self.fields.iter().enumerate() {
            shown[index] |= index < whole_until;
            if shown[index] && !matches!(field.kind, Kind::Structure(_)) {
                whole_until = whole_until.max(index + field.extent as usize);
            }
        }
        shown
    }

    /// The length of a field that is a fixed number of plain bytes.
    pub fn byte_count(&self, id: FieldId) -> Option<u64> {
        let is_byte = |field: &Field| {
            let layout = field.kind.integer().and_then(|integer| integer.layout);
            layout.is_some_and(|layout| layout.bits == 8) && field.alignment <= 8
        };
        match self[id].kind {
            Kind::Array { length: Length::Fixed(count), element } if is_byte(&self[element]) => {
                Some(count)
            }
            Kind::Blob(Length::Fixed(count))
            | Kind::Text { length: Some(Length::Fixed(count)), .. } => Some(count),
            _ => None,
        }
    }

    /// The value of an environment entry.
    pub fn setting(&self, name: &str) -> Option<&Setting> {
        self.environment.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Whether it is that of this project's recorder for firmware.
    pub fn is_of_recorder(&self) -> bool {
        matches!(self.setting("tracer_name"), Some(Setting::Text(name)) if name == "ctf_recorder")
    }
}
