//! Which fields become columns, and of what kind.

use crate::plan::{FieldPlan, Form, Plan};
use ctf_metadata::{EventClass, Kind, Meaning, Metadata, Scope};
use ctf_read::FieldId;
use serde::Serialize;

/// The typed array that holds numbers. Like an integer's [`Form`], it follows from the declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Element {
    Uint8,
    Int8,
    Uint16,
    Int16,
    Uint32,
    Int32,
    Float64,
    BigUint64,
    BigInt64,
}

impl Element {
    fn of(kind: &Kind) -> Option<Self> {
        let integer = match kind {
            Kind::Float { .. } => return Some(Self::Float64),
            other => other.integer()?,
        };
        let [unsigned, signed] = match (integer.layout.map(|layout| layout.bits), Form::of(integer))
        {
            _ if matches!(integer.meaning, Meaning::Boolean) => [Self::Uint8; 2],
            (_, Form::Wide) => return None,
            (Some(..=8), _) => [Self::Uint8, Self::Int8],
            (Some(..=16), _) => [Self::Uint16, Self::Int16],
            (Some(..=32), _) => [Self::Uint32, Self::Int32],
            (_, Form::Number) => [Self::Float64; 2],
            _ => [Self::BigUint64, Self::BigInt64],
        };
        Some(if integer.signed { signed } else { unsigned })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Uint8 | Self::Int8 => 1,
            Self::Uint16 | Self::Int16 => 2,
            Self::Uint32 | Self::Int32 => 4,
            Self::Float64 | Self::BigUint64 | Self::BigInt64 => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "element", rename_all = "lowercase")]
pub(super) enum Storage {
    Numbers(Element),
    /// An array of numbers in each row.
    Lists(Element),
    Text,
    Blobs,
    /// Anything else. It goes in flat events.
    Values,
}

impl Storage {
    fn of(metadata: &Metadata, field: FieldId) -> Self {
        let kind = &metadata[field].kind;
        let varying = match kind {
            _ if metadata[field].scope == Scope::PacketContext => None,
            Kind::Text { .. } => Some(Self::Text),
            Kind::Blob(_) => Some(Self::Blobs),
            Kind::Array { element, .. } => Element::of(&metadata[*element].kind).map(Self::Lists),
            _ => None,
        };
        Element::of(kind).map(Self::Numbers).or(varying).unwrap_or(Self::Values)
    }
}

/// The columns of the classes of one trace.
pub(super) struct Layout {
    /// For each field that is a column.
    storages: Vec<Option<Storage>>,
    /// For those, and for the elements of lists: the column's place in its table. It is the same in
    /// every table, because the contexts that classes share come first.
    pub slots: Vec<u32>,
    /// For the columns that go in flat events.
    pub values: Plan,
    pub has_packet_columns: bool,
}

impl Layout {
    /// It takes the fields for whose names, from the scope's inwards, `is_wanted` holds.
    pub fn new(
        metadata: &Metadata,
        plan: &Plan,
        mut is_wanted: impl FnMut(&[&str]) -> bool,
    ) -> Self {
        let (mut storages, mut slots) =
            (vec![None; metadata.fields.len()], vec![u32::MAX; metadata.fields.len()]);
        let mut add = |roots: [Option<FieldId>; 2], mut slot: u32| {
            for field in roots.into_iter().flat_map(|root| metadata.subtree(root)) {
                let is_leaf = !is_group(metadata, field)
                    && metadata.lineage(field).skip(1).all(|outer| is_group(metadata, outer));
                if is_leaf && plan.shown(field).is_some() && is_wanted(&names(metadata, field)) {
                    let storage = *storages[field.0 as usize].insert(Storage::of(metadata, field));
                    if let (Storage::Lists(_), Kind::Array { element, .. }) =
                        (storage, &metadata[field].kind)
                    {
                        slots[element.0 as usize] = slot;
                    }
                    if storage != Storage::Values {
                        slots[field.0 as usize] = slot;
                        slot += 1;
                    }
                }
            }
            slot
        };
        let shared: Vec<_> = metadata
            .streams
            .iter()
            .map(|class| add([class.packet_context, class.common_context], 0))
            .collect();
        for class in &metadata.events {
            add([class.specific_context, class.payload], shared[class.stream]);
        }
        let flattened =
            (0..).zip(&storages).filter(|(_, storage)| **storage == Some(Storage::Values));
        Self {
            values: narrowed(plan, metadata, flattened.map(|(index, _)| FieldId(index))),
            has_packet_columns: (metadata.fields.iter().zip(&slots))
                .any(|(field, &slot)| field.scope == Scope::PacketContext && slot != u32::MAX),
            storages,
            slots,
        }
    }

    pub fn has_values(&self) -> bool {
        self.storages.contains(&Some(Storage::Values))
    }

    /// The columns of a class, in order.
    pub fn columns(&self, metadata: &Metadata, class: &EventClass) -> Vec<(FieldId, Storage)> {
        let stream = &metadata.streams[class.stream];
        let roots =
            [stream.packet_context, stream.common_context, class.specific_context, class.payload];
        let fields = roots.into_iter().flat_map(|root| metadata.subtree(root));
        fields.filter_map(|field| Some((field, self.storages[field.0 as usize]?))).collect()
    }
}

fn is_group(metadata: &Metadata, field: FieldId) -> bool {
    matches!(metadata[field].kind, Kind::Structure(_) | Kind::Union(_))
}

/// The name of a field's scope, and then those of the members that lead to it.
pub(super) fn names(metadata: &Metadata, field: FieldId) -> Vec<&str> {
    let name = |id: FieldId| {
        if metadata[id].parent.is_some() { &*metadata[id].name } else { metadata[id].scope.name() }
    };
    let mut names: Vec<_> = metadata.lineage(field).map(name).collect();
    names.reverse();
    names
}

/// `plan` for only these fields, with all that is inside them and around them.
fn narrowed(plan: &Plan, metadata: &Metadata, fields: impl Iterator<Item = FieldId>) -> Plan {
    let mut plans: Vec<_> =
        plan.fields.iter().map(|&its| FieldPlan { is_shown: false, ..its }).collect();
    for field in fields {
        let around = metadata.lineage(field).skip(1);
        for FieldId(index) in metadata.subtree(Some(field)).chain(around) {
            plans[index as usize] = plan.fields[index as usize];
        }
    }
    Plan { fields: plans, logs: Vec::new() }
}
