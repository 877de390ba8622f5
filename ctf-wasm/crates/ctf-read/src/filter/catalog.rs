//! Looking paths up in every event class of a set of traces.

use super::path::{FieldPath, PathStep, SCOPES};
use super::source::{BuiltInField, FieldSelection, StreamOrigin, ValueSource};
use crate::{FieldId, Metadata, TraceSet};
use ctf_metadata::{EventClass, Kind, Mappings, Meaning, Scope};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The visible fields of a set of traces. Lists by class are in the order of [`Self::classes`].
pub(super) struct Catalog<'a> {
    pub set: &'a TraceSet,
    shown: Vec<Vec<bool>>,
}

#[derive(Clone, Copy)]
pub(super) struct CatalogClass<'a> {
    pub trace: usize,
    pub metadata: &'a Metadata,
    pub class: &'a EventClass,
}

impl<'a> CatalogClass<'a> {
    pub fn root(&self, scope: Scope) -> Option<FieldId> {
        let stream = &self.metadata.streams[self.class.stream];
        match scope {
            Scope::Payload => self.class.payload,
            Scope::SpecificContext => self.class.specific_context,
            Scope::CommonContext => stream.common_context,
            Scope::PacketContext => stream.packet_context,
            Scope::PacketHeader | Scope::EventHeader => None,
        }
    }

    fn has(&self, built_in: BuiltInField) -> bool {
        match built_in {
            BuiltInField::Name => self.class.name.is_some(),
            BuiltInField::Cycles | BuiltInField::Time => {
                self.metadata.streams[self.class.stream].clock.is_some()
            }
            BuiltInField::Id | BuiltInField::Stream | BuiltInField::Trace => true,
        }
    }

    /// What the values of `source` can be.
    pub fn shapes(&self, source: &ValueSource) -> Vec<FieldShape<'a>> {
        match source {
            ValueSource::BuiltIn(built_in) => vec![FieldShape::of_built_in(*built_in)],
            ValueSource::Fields(selection) => {
                selection.fields.iter().map(|&id| FieldShape::of(self.metadata, id)).collect()
            }
        }
    }
}

/// A field's class, as far as comparing it goes.
#[derive(Clone, Copy)]
pub(super) enum FieldShape<'a> {
    Integer,
    Boolean,
    Float {
        bits: u32,
        exponent_bits: u8,
    },
    Labelled {
        mappings: &'a Mappings,
        is_bit_map: bool,
    },
    Text,
    Blob,
    /// With its first member.
    Structure(Option<&'a str>),
}

impl<'a> FieldShape<'a> {
    pub fn of(metadata: &'a Metadata, id: FieldId) -> Self {
        match &metadata[id].kind {
            Kind::Integer(integer) => match &integer.meaning {
                Meaning::Enumeration(mappings) => Self::Labelled { mappings, is_bit_map: false },
                Meaning::BitMap(mappings) => Self::Labelled { mappings, is_bit_map: true },
                Meaning::Boolean => Self::Boolean,
                _ => Self::Integer,
            },
            &Kind::Float { layout, exponent_bits } => {
                Self::Float { bits: layout.bits, exponent_bits }
            }
            Kind::Text { .. } => Self::Text,
            Kind::Blob(_) => Self::Blob,
            Kind::Structure(members) | Kind::Union(members) => {
                Self::Structure(members.first().map(|&member| &*metadata[member].name))
            }
            _ => Self::Structure(None),
        }
    }

    pub fn of_built_in(built_in: BuiltInField) -> Self {
        if matches!(built_in, BuiltInField::Name | BuiltInField::Stream | BuiltInField::Trace) {
            Self::Text
        } else {
            Self::Integer
        }
    }

    pub fn is_number(self) -> bool {
        !self.is_text() && !matches!(self, Self::Structure(_))
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Blob)
    }

    pub fn labels(self) -> impl Iterator<Item = &'a str> {
        let mappings =
            if let Self::Labelled { mappings, .. } = self { mappings.all() } else { &[] };
        mappings.iter().map(|mapping| &*mapping.label)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Integer | Self::Float { .. } => "a number",
            Self::Boolean => "a boolean",
            Self::Labelled { is_bit_map: false, .. } => "an enumeration",
            Self::Labelled { is_bit_map: true, .. } => "a bit map",
            Self::Text => "text",
            Self::Blob => "a blob",
            Self::Structure(Some(_)) => "a structure",
            Self::Structure(None) => "empty",
        }
    }
}

/// What a path stands for in a set of traces.
pub(super) struct Resolved<'a> {
    /// For each class.
    pub sources: Vec<Option<ValueSource>>,
    /// The shapes of all the sources. There is at least one.
    pub shapes: Vec<FieldShape<'a>>,
    pub built_in: Option<BuiltInField>,
}

impl<'a> Catalog<'a> {
    pub fn new(set: &'a TraceSet) -> Self {
        let shown =
            |trace: &crate::Trace| trace.schema.metadata().shown_fields(|field| field.bookkeeping);
        Self { set, shown: set.traces.iter().map(shown).collect() }
    }

    /// The event classes of each trace in turn.
    pub fn classes(&self) -> impl Iterator<Item = CatalogClass<'a>> + use<'a> {
        self.set.traces.iter().enumerate().flat_map(|(trace, opened)| {
            let metadata = opened.schema.metadata();
            metadata.events.iter().map(move |class| CatalogClass { trace, metadata, class })
        })
    }

    /// Splits a list by class into one list for each trace.
    pub fn by_trace<T>(&self, items: Vec<T>) -> Vec<Vec<T>> {
        let mut items = items.into_iter();
        let counts = self.set.traces.iter().map(|trace| trace.schema.metadata().events.len());
        counts.map(|count| items.by_ref().take(count).collect()).collect()
    }

    pub fn origins(&self) -> Vec<StreamOrigin> {
        let folders: Vec<Arc<str>> =
            (0..self.shown.len()).map(|trace| self.set.trace_path(trace).into()).collect();
        let origin = |(index, stream): (usize, &crate::Stream)| StreamOrigin {
            index,
            trace: stream.trace,
            file_name: self.set.files[stream.file].name().into(),
            folder: folders[stream.trace].clone(),
        };
        self.set.streams.iter().enumerate().map(origin).collect()
    }

    pub fn is_shown(&self, trace: usize, field: FieldId) -> bool {
        self.shown[trace][field.0 as usize]
    }

    /// Every field that events show.
    pub fn fields(&self) -> impl Iterator<Item = (&'a Metadata, FieldId)> {
        self.set.traces.iter().zip(&self.shown).flat_map(|(trace, shown)| {
            let ids = (0..).zip(shown).filter(|(_, is_shown)| **is_shown);
            ids.map(|(id, _)| (trace.schema.metadata(), FieldId(id)))
        })
    }

    /// The values that `built_in` takes, if it is text.
    pub fn texts(&self, built_in: Option<BuiltInField>) -> Vec<&'a str> {
        let set = self.set;
        match built_in {
            Some(BuiltInField::Name) => {
                self.classes().filter_map(|found| found.class.name.as_deref()).collect()
            }
            Some(BuiltInField::Stream) => {
                (0..set.streams.len()).map(|stream| set.stream_file(stream).name()).collect()
            }
            Some(BuiltInField::Trace) => {
                (0..set.traces.len()).map(|trace| set.trace_path(trace)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `None` if no class has such a field.
    pub fn resolve(&self, path: &FieldPath) -> Option<Resolved<'a>> {
        let built_in = BuiltInField::named(path);
        let anywhere = SCOPES.map(|scope| (scope, &path.0[..]));
        let places = match (path.scope(), &path.0[1..]) {
            _ if matches!(built_in, Some((_, true))) => Vec::new(),
            (Some(scope), steps @ [PathStep::Name(_), ..]) => vec![(scope, steps)],
            // A field may be called `payload`, and a payload need not be a structure.
            (Some(scope), steps) => anywhere.into_iter().chain([(scope, steps)]).collect(),
            (None, _) => anywhere.into(),
        };
        let (mut shared, mut shapes) = (HashMap::new(), Vec::new());
        let mut source = |class: CatalogClass<'a>| {
            let selection = places.iter().find_map(|&(scope, steps)| {
                let root = class.root(scope)?;
                let mut select = || {
                    let selection = self.select(class, root, steps)?;
                    shapes.extend(
                        selection.fields.iter().map(|&id| FieldShape::of(class.metadata, id)),
                    );
                    Some(Arc::new(selection))
                };
                match scope < Scope::SpecificContext {
                    true => shared
                        .entry((class.trace, root, steps.len()))
                        .or_insert_with(select)
                        .clone(),
                    false => select(),
                }
            });
            let built_in =
                built_in.map(|(built_in, _)| built_in).filter(|&built_in| class.has(built_in));
            selection.map(ValueSource::Fields).or(built_in.map(ValueSource::BuiltIn))
        };
        let sources = self.classes().map(&mut source).collect();
        let built_in = built_in.map(|(built_in, _)| built_in);
        shapes.extend(built_in.map(FieldShape::of_built_in));
        (!shapes.is_empty()).then_some(Resolved { sources, shapes, built_in })
    }

    fn select(
        &self,
        class: CatalogClass<'a>,
        root: FieldId,
        steps: &[PathStep],
    ) -> Option<FieldSelection> {
        let (metadata, scope) = (class.metadata, class.metadata[root].scope);
        let found =
            FieldSelection { scope, fields: Vec::new(), indexes: Vec::new(), is_repeated: false };
        let mut walk =
            PathWalk { metadata, shown: &self.shown[class.trace], tried: HashSet::new(), found };
        walk.follow(root, steps, false);
        let mut found = walk.found;
        found.fields.sort_unstable();
        found.fields.dedup();
        found.indexes.sort_unstable();
        found.indexes.dedup_by_key(|(array, _)| *array);
        (!found.fields.is_empty()).then_some(found)
    }
}

struct PathWalk<'a> {
    metadata: &'a Metadata,
    shown: &'a [bool],
    /// The variant options visited, each with the number of steps left. A path may leave out an
    /// option's name, so nested variants could otherwise take exponential time.
    tried: HashSet<(FieldId, usize)>,
    found: FieldSelection,
}

impl PathWalk<'_> {
    fn follow(&mut self, id: FieldId, steps: &[PathStep], is_repeated: bool) {
        if !self.shown[id.0 as usize] {
            return;
        }
        let metadata = self.metadata;
        match (&metadata[id].kind, steps) {
            (Kind::Array { element, .. }, [PathStep::Index(index), rest @ ..]) => {
                self.found.indexes.push((id, *index));
                self.follow(*element, rest, is_repeated);
            }
            (Kind::Array { element, .. }, _) => self.follow(*element, steps, true),
            (Kind::Optional { present, .. }, _) => self.follow(present.field, steps, is_repeated),
            (Kind::Variant { options, .. }, _) => {
                for option in options.iter().map(|option| option.field) {
                    let is_named =
                        steps.first().and_then(PathStep::name) == Some(&metadata[option].name);
                    for steps in (0..=usize::from(is_named)).map(|taken| &steps[taken..]) {
                        if self.tried.insert((option, steps.len())) {
                            self.follow(option, steps, is_repeated);
                        }
                    }
                }
            }
            (
                Kind::Structure(members) | Kind::Union(members),
                [PathStep::Name(name), rest @ ..],
            ) => {
                if let Some(&member) =
                    members.iter().find(|&&member| *metadata[member].name == **name)
                {
                    self.follow(member, rest, is_repeated);
                }
            }
            (_, []) => {
                self.found.fields.push(id);
                self.found.is_repeated |= is_repeated;
            }
            _ => {}
        }
    }
}
