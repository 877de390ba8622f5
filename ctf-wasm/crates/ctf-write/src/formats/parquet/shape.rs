//! From an event class to a schema.

use super::column::{ColumnType, Levels, ParquetColumn};
use crate::writer::Namer;
use ctf_core::FieldId;
use ctf_encode::event_roots;
use ctf_metadata::{Kind, Metadata};
use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::ParquetError;
use parquet::schema::types::Type;
use std::ops::Range;
use std::sync::Arc;

const FIRST_COLUMNS: [(&str, ColumnType); 4] = [
    ("time_ns", ColumnType::Integer { bits: 64, is_signed: true }),
    ("cycles", ColumnType::Integer { bits: 64, is_signed: false }),
    ("stream", ColumnType::Text),
    ("trace", ColumnType::Text),
];

/// A field, and the columns inside it.
pub(super) struct SchemaNode {
    pub form: NodeForm,
    pub columns: Range<usize>,
}

pub(super) enum NodeForm {
    /// Any second column has its labels.
    Scalar,
    /// Members, and whether they are in a group of their own.
    Members(Vec<SchemaNode>, bool),
    /// An element, and the number of lists that it is in.
    List(Box<SchemaNode>, i16),
    Optional(Box<SchemaNode>),
    Variant(Vec<SchemaNode>),
}

pub(super) struct TableShape {
    /// Whether the last of the first columns, that of the trace, is there.
    pub has_traces: bool,
    pub head: Vec<SchemaNode>,
    pub body: Vec<SchemaNode>,
    /// If the body has only structures and scalars, the columns and the levels of each scalar in turn.
    pub scalars: Option<Vec<(Range<usize>, Levels)>>,
}

/// Adds the scalars in `nodes`, unless those have anything that varies in shape.
fn flatten(
    nodes: &[SchemaNode],
    definition: i16,
    scalars: &mut Vec<(Range<usize>, Levels)>,
) -> bool {
    nodes.iter().all(|node| match &node.form {
        NodeForm::Members(members, is_group) => {
            flatten(members, definition + i16::from(*is_group), scalars)
        }
        NodeForm::Scalar => {
            scalars.push((node.columns.clone(), Levels { definition, repetition: 0 }));
            true
        }
        _ => false,
    })
}

impl TableShape {
    pub fn new(
        metadata: &Metadata,
        shown: &[bool],
        class: usize,
        has_traces: bool,
    ) -> Result<(Self, Type, Vec<ParquetColumn>), ParquetError> {
        let mut builder = ShapeBuilder { metadata, shown, columns: Vec::new(), lists: 0 };
        let (mut top, first_columns) =
            (Group::default(), FIRST_COLUMNS.len() - usize::from(!has_traces));
        FIRST_COLUMNS[..first_columns]
            .iter()
            .try_for_each(|(name, class)| builder.column(name, *class, &mut top))?;
        let [_, common, specific, payload] = event_roots(metadata, class);
        let packet = metadata.streams[metadata.events[class].stream].packet_context;
        // Where names clash, the payload's field keeps its name and a context's field gets a
        // prefix.
        let mut of_payload = Namer::default();
        payload
            .iter()
            .flat_map(|root| members(metadata, root))
            .for_each(|&id| _ = of_payload.unique(&metadata[id].name));
        let mut scopes = |roots: &[Option<FieldId>]| {
            let mut nodes = Vec::new();
            for root in roots.iter().flatten() {
                for &id in members(metadata, root) {
                    let (name, scope) = (&*metadata[id].name, metadata[id].scope.name());
                    let is_taken =
                        top.names.has(name) || Some(*root) != payload && of_payload.has(name);
                    let name = if name.is_empty() {
                        scope.into()
                    } else if is_taken {
                        format!("{scope}_{name}")
                    } else {
                        name.into()
                    };
                    nodes.push(builder.field(id, &name, &mut top)?);
                }
            }
            Ok::<_, ParquetError>(nodes)
        };
        let (head, body) =
            (scopes(&[metadata.packet_header, packet])?, scopes(&[common, specific, payload])?);
        let schema = Type::group_type_builder("event").with_fields(top.fields).build()?;
        let mut scalars = Vec::new();
        let scalars = flatten(&body, 0, &mut scalars).then_some(scalars);
        Ok((Self { has_traces, head, body, scalars }, schema, builder.columns))
    }
}

/// The members of a scope, which in the proposal for CTF 2 may be any one field.
fn members<'a>(metadata: &'a Metadata, root: &'a FieldId) -> &'a [FieldId] {
    match &metadata[*root].kind {
        Kind::Structure(members) | Kind::Union(members) => members,
        _ => std::slice::from_ref(root),
    }
}

#[derive(Default)]
struct Group {
    fields: Vec<Arc<Type>>,
    names: Namer,
}

impl Group {
    /// Parquet has no empty groups.
    fn add(
        &mut self,
        name: &str,
        inner: Self,
        repetition: Repetition,
        kind: ConvertedType,
    ) -> Result<(), ParquetError> {
        if !inner.fields.is_empty() {
            let name = self.names.unique(name);
            let group = Type::group_type_builder(&name)
                .with_repetition(repetition)
                .with_converted_type(kind);
            self.fields.push(Arc::new(group.with_fields(inner.fields).build()?));
        }
        Ok(())
    }

    fn add_plain(&mut self, name: &str, inner: Self) -> Result<(), ParquetError> {
        self.add(name, inner, Repetition::OPTIONAL, ConvertedType::NONE)
    }
}

struct ShapeBuilder<'a> {
    metadata: &'a Metadata,
    shown: &'a [bool],
    columns: Vec<ParquetColumn>,
    lists: i16,
}

impl ShapeBuilder<'_> {
    fn column(
        &mut self,
        name: &str,
        class: ColumnType,
        group: &mut Group,
    ) -> Result<(), ParquetError> {
        group.fields.push(Arc::new(class.field(&group.names.unique(name))?));
        self.columns.push(ParquetColumn::new(class));
        Ok(())
    }

    fn field(
        &mut self,
        id: FieldId,
        name: &str,
        group: &mut Group,
    ) -> Result<SchemaNode, ParquetError> {
        let (kind, first, mut inner) =
            (&self.metadata[id].kind, self.columns.len(), Group::default());
        let form = match kind {
            Kind::Null => NodeForm::Members(Vec::new(), false),
            Kind::Structure(members) | Kind::Union(members) => {
                let members = self.each(members.iter().copied(), "field", &mut inner)?;
                group.add_plain(name, inner).map(|()| NodeForm::Members(members, true))?
            }
            Kind::Variant { options, .. } => {
                let options =
                    self.each(options.iter().map(|option| option.field), "option", &mut inner)?;
                group.add_plain(name, inner).map(|()| NodeForm::Variant(options))?
            }
            Kind::Optional { present, .. } => {
                NodeForm::Optional(Box::new(self.field(present.field, name, group)?))
            }
            Kind::Array { element, .. } => {
                self.lists += 1;
                let (element, mut list) = (self.element(*element, &mut inner)?, Group::default());
                self.lists -= 1;
                list.add("list", inner, Repetition::REPEATED, ConvertedType::NONE)?;
                group.add(name, list, Repetition::OPTIONAL, ConvertedType::LIST)?;
                NodeForm::List(Box::new(element), self.lists + 1)
            }
            _ if !self.shown[id.0 as usize] || self.metadata[id].scope.is_header() => {
                NodeForm::Scalar
            }
            _ => {
                self.column(name, class_of(kind), group)?;
                if kind.has_labels() {
                    self.column(&format!("{name}_label"), ColumnType::Text, group)?;
                }
                NodeForm::Scalar
            }
        };
        Ok(SchemaNode { form, columns: first..self.columns.len() })
    }

    fn each(
        &mut self,
        fields: impl Iterator<Item = FieldId>,
        noun: &str,
        group: &mut Group,
    ) -> Result<Vec<SchemaNode>, ParquetError> {
        let field = |(index, id): (usize, FieldId)| match &*self.metadata[id].name {
            "" => self.field(id, &format!("{noun}_{index}"), group),
            name => self.field(id, name, group),
        };
        fields.enumerate().map(field).collect()
    }

    /// A list's element is one field, so a value and its labels need a group.
    fn element(&mut self, id: FieldId, group: &mut Group) -> Result<SchemaNode, ParquetError> {
        let mut kind = &self.metadata[id].kind;
        while let Kind::Optional { present, .. } = kind {
            kind = &self.metadata[present.field].kind;
        }
        if !kind.has_labels() {
            return self.field(id, "element", group);
        }
        let mut pair = Group::default();
        let node = self.field(id, "value", &mut pair)?;
        group.add_plain("element", pair)?;
        Ok(SchemaNode { columns: node.columns.clone(), form: NodeForm::Members(vec![node], true) })
    }
}

fn class_of(kind: &Kind) -> ColumnType {
    match (kind, kind.layout().map_or(64, |layout| layout.bits)) {
        (Kind::Integer(integer), _) if integer.is_boolean() => ColumnType::Boolean,
        (Kind::Integer(integer), bits @ ..=64) => {
            ColumnType::Integer { bits, is_signed: integer.signed }
        }
        (&Kind::Float { exponent_bits: exponent @ ..=8, .. }, bits)
            if bits - u32::from(exponent) <= 24 =>
        {
            ColumnType::Single
        }
        (Kind::Float { .. }, _) => ColumnType::Double,
        (Kind::Blob(_), _) => ColumnType::Blob,
        _ => ColumnType::Text,
    }
}
