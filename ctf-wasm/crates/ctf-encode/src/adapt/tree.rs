//! Fields as a tree, in which they are easily added and removed, and the way back to a list.

use super::FieldMapping;
use ctf_core::{ByteOrder, FieldId};
use ctf_metadata::{Choice, Field, Integer, Kind, Layout, Length, Location, Meaning, Scope};

pub(super) type NodeKind = Kind<Box<AdaptedNode>, DependencyLink>;

pub(super) struct AdaptedNode {
    /// All but its kind and its place.
    pub field: Field,
    pub kind: NodeKind,
    pub origin: NodeOrigin,
}

/// What a node stands for in the source.
#[derive(Clone, Copy)]
pub(super) enum NodeOrigin {
    New,
    Field(FieldId),
    LeadOf(FieldId),
}

/// Where a length or a selector is.
pub(super) enum DependencyLink {
    /// At these fields of the source.
    Source(Location),
    /// In the field just before.
    Lead,
}

impl AdaptedNode {
    pub fn new(name: &str, scope: Scope, kind: NodeKind, alignment: u64) -> Self {
        let field = Field {
            name: name.into(),
            spelling: name.into(),
            kind: Kind::Null,
            alignment,
            roles: Vec::new(),
            bookkeeping: false,
            clock: None,
            annotations: None,
            member_attributes: None,
            scope,
            parent: None,
            extent: 1,
            declared_at: None,
        };
        Self { field, kind, origin: NodeOrigin::New }
    }

    pub fn structure(name: &str, scope: Scope, members: Vec<Self>) -> Self {
        Self::new(name, scope, Kind::Structure(members.into_iter().map(Box::new).collect()), 1)
    }

    /// An unsigned integer that is aligned to a byte.
    pub fn unsigned(name: &str, scope: Scope, bits: u32, order: ByteOrder) -> Self {
        Self::new(name, scope, Kind::Integer(unsigned(bits, order)), 8)
    }

    /// Gives it the name of `other`.
    pub fn named_like(mut self, other: &Field) -> Self {
        (self.field.name, self.field.spelling) = (other.name.clone(), other.spelling.clone());
        self
    }
}

pub(super) fn unsigned(bits: u32, order: ByteOrder) -> Integer {
    Integer { layout: Some(plain(bits, order)), signed: false, base: 10, meaning: Meaning::Number }
}

pub(super) fn plain(bits: u32, order: ByteOrder) -> Layout {
    Layout { bits, order: Some(order), reversed: false, unit: None }
}

pub(super) struct Flattener {
    pub fields: Vec<Field>,
    pub field_map: Vec<FieldMapping>,
}

impl Flattener {
    pub fn new(source_fields: usize) -> Self {
        Self { fields: Vec::new(), field_map: vec![FieldMapping::default(); source_fields] }
    }

    pub fn root(&mut self, root: Option<AdaptedNode>) -> Option<FieldId> {
        root.map(|root| self.add(root, None))
    }

    fn add(
        &mut self,
        AdaptedNode { field, kind, origin }: AdaptedNode,
        parent: Option<FieldId>,
    ) -> FieldId {
        let id = FieldId(self.fields.len() as u32);
        match origin {
            NodeOrigin::New => {}
            NodeOrigin::Field(source) => self.field_map[source.0 as usize].field = Some(id),
            NodeOrigin::LeadOf(source) => self.field_map[source.0 as usize].lead = Some(id),
        }
        let scope = parent.map_or(field.scope, |parent| self.fields[parent.0 as usize].scope);
        self.fields.push(Field { parent, scope, ..field });
        let kind = self.kind(kind, id);
        let inner = match &kind {
            Kind::Structure(members) => &members[..],
            Kind::Array { element, .. } => std::slice::from_ref(element),
            _ => &[],
        };
        let needed = inner.iter().map(|inner| self.fields[inner.0 as usize].alignment).max();
        let extent = self.fields.len() as u32 - id.0;
        let field = &mut self.fields[id.0 as usize];
        (field.kind, field.extent) = (kind, extent);
        field.alignment = field.alignment.max(needed.unwrap_or(1));
        id
    }

    fn kind(&mut self, kind: NodeKind, id: FieldId) -> Kind {
        match kind {
            Kind::Null => Kind::Null,
            Kind::Integer(integer) => Kind::Integer(integer),
            Kind::Float { layout, exponent_bits } => Kind::Float { layout, exponent_bits },
            Kind::Text { encoding, length } => {
                Kind::Text { encoding, length: length.map(|length| self.length(length, id)) }
            }
            Kind::Blob(length) => Kind::Blob(self.length(length, id)),
            Kind::Structure(members) | Kind::Union(members) => {
                Kind::Structure(members.into_iter().map(|its| self.add(*its, Some(id))).collect())
            }
            Kind::Array { length, element } => Kind::Array {
                length: self.length(length, id),
                element: self.add(*element, Some(id)),
            },
            Kind::Optional { selector, present } => Kind::Optional {
                selector: self.location(selector, id),
                present: self.choice(present, id),
            },
            Kind::Variant { selector, options } => Kind::Variant {
                selector: self.location(selector, id),
                options: options.into_iter().map(|option| self.choice(option, id)).collect(),
            },
        }
    }

    fn choice(
        &mut self,
        Choice { field, ranges }: Choice<Box<AdaptedNode>>,
        id: FieldId,
    ) -> Choice {
        Choice { field: self.add(*field, Some(id)), ranges }
    }

    fn length(&mut self, length: Length<Box<AdaptedNode>, DependencyLink>, id: FieldId) -> Length {
        match length {
            Length::Fixed(length) => Length::Fixed(length),
            Length::Field(link) => Length::Field(self.location(link, id)),
            Length::Prefix(prefix) => Length::Prefix(self.add(*prefix, Some(id))),
        }
    }

    fn location(&self, link: DependencyLink, id: FieldId) -> Location {
        match link {
            DependencyLink::Lead => {
                Location { targets: vec![FieldId(id.0 - 1)], may_be_absent: false }
            }
            DependencyLink::Source(Location { targets, may_be_absent }) => {
                let moved = targets.iter().filter_map(|its| self.field_map[its.0 as usize].field);
                Location { targets: moved.collect(), may_be_absent }
            }
        }
    }
}
