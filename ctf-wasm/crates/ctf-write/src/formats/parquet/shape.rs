//! From an event class to a schema, and from an event to the values of its columns.

use super::column::{ColumnType, Levels, ParquetColumn};
use crate::formats::values::{ScalarValue, labels};
use crate::writer::Namer;
use ctf_core::FieldId;
use ctf_encode::{RawCursor, RawValues, StoredValue, event_roots};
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
const TOP: Levels = Levels { definition: 0, repetition: 0 };

/// A field, and the columns inside it.
struct SchemaNode {
    form: NodeForm,
    columns: Range<usize>,
}

enum NodeForm {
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
    first_columns: usize,
    head: Vec<SchemaNode>,
    body: Vec<SchemaNode>,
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
        Ok((Self { first_columns, head, body }, schema, builder.columns))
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

/// The columns of a table, while a row is added.
pub(super) struct RowWriter<'a> {
    pub metadata: &'a Metadata,
    pub columns: &'a mut [ParquetColumn],
    /// The memory that the row takes.
    pub bytes: usize,
    /// Whether a value did not fit.
    pub has_nulled: bool,
}

impl RowWriter<'_> {
    pub fn add<'v>(
        &mut self,
        shape: &TableShape,
        first: impl Iterator<Item = Option<ScalarValue<'v>>>,
        head: &RawValues,
        body: &RawValues,
    ) {
        (0..shape.first_columns)
            .zip(first)
            .for_each(|(column, value)| self.push(column, value, TOP));
        for (nodes, mut cells) in [(&shape.head, head.read()), (&shape.body, body.read())] {
            nodes.iter().for_each(|node| self.field(node, &mut cells, TOP));
        }
    }

    fn push(&mut self, column: usize, value: Option<ScalarValue<'_>>, levels: Levels) {
        let column = &mut self.columns[column];
        let pushed = value.map(|value| column.push(&value, levels));
        self.has_nulled |= pushed == Some(None);
        self.bytes += pushed.flatten().unwrap_or_else(|| column.push_null(levels));
    }

    fn nulls(&mut self, node: &SchemaNode, levels: Levels) {
        node.columns.clone().for_each(|column| self.push(column, None, levels));
    }

    fn field(&mut self, node: &SchemaNode, cells: &mut RawCursor<'_>, levels: Levels) {
        let deeper = |by: i16| Levels { definition: levels.definition + by, ..levels };
        let cell = match &node.form {
            NodeForm::Members(members, is_group) => {
                return members
                    .iter()
                    .for_each(|member| self.field(member, cells, deeper((*is_group).into())));
            }
            _ => cells.take(),
        };
        match (&node.form, cell.value) {
            (NodeForm::List(..), StoredValue::Count(0)) => self.nulls(node, deeper(1)),
            (NodeForm::List(element, depth), count) => (0..count.word()).for_each(|index| {
                let repetition = if index == 0 { levels.repetition } else { *depth };
                self.field(element, cells, Levels { repetition, ..deeper(2) });
            }),
            (NodeForm::Optional(_), StoredValue::Absent) => self.nulls(node, levels),
            (NodeForm::Optional(present), _) => self.field(present, cells, levels),
            (NodeForm::Variant(options), chosen) => {
                (0..).zip(options).for_each(|(index, option)| {
                    match chosen == StoredValue::Choice(index) {
                        true => self.field(option, cells, deeper(1)),
                        false => self.nulls(option, deeper(1)),
                    }
                })
            }
            _ => {
                let mut columns = node.columns.clone();
                columns.next().into_iter().for_each(|its| {
                    self.push(its, ScalarValue::of(self.metadata, cells.raw, cell), levels)
                });
                let label = || {
                    labels(self.metadata, cells.raw, cell)
                        .filter(|its| !its.is_empty())
                        .map(|its| ScalarValue::Text(its.into()))
                };
                let label = columns.next().map(|column| (column, label()));
                label.into_iter().for_each(|(column, label)| self.push(column, label, levels));
            }
        }
    }
}
