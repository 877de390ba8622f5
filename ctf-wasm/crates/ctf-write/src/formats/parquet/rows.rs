//! From an event to the values of its columns.

use super::column::{Levels, ParquetColumn};
use super::shape::{NodeForm, SchemaNode, TableShape};
use crate::formats::scalars::{ScalarReader, ScalarSink};
use crate::formats::values::{ScalarValue, labels};
use ctf_core::FieldId;
use ctf_encode::{RawCursor, RawValues, StoredValue};
use ctf_metadata::Metadata;
use ctf_read::{Event, TraceSet};
use std::ops::Range;

const TOP: Levels = Levels { definition: 0, repetition: 0 };

/// What a packet's header and context put in each row: columns, with their values and levels.
type HeadCells = Vec<(usize, Option<ScalarValue<'static>>, Levels)>;

#[derive(Default)]
pub(super) struct RowMaker {
    /// For each stream, the offset of its last packet and the cells of that.
    heads: Vec<(Option<u64>, HeadCells)>,
    raw: RawValues,
    scalars: ScalarReader,
    /// Whether a value did not fit.
    pub has_nulled: bool,
}

impl RowMaker {
    /// Adds the row of an event of the stream with this index, and gives the bytes that it takes. It
    /// adds nothing if the event has too many values.
    #[inline]
    pub fn add(
        &mut self,
        (set, stream, event): (&TraceSet, usize, &Event<'_>),
        shape: &TableShape,
        columns: &mut [ParquetColumn],
    ) -> Option<usize> {
        if self.heads.get(stream).is_none_or(|(packet, _)| *packet != Some(event.packet_offset())) {
            self.enter_packet((set, stream, event), shape)?;
        }
        if shape.scalars.is_none() && !self.raw.record_event(event, false) {
            return None;
        }
        let mut row = Row { columns, bytes: 0, has_nulled: false };
        let time = event.time().map(|time| i64::try_from(time.0));
        row.has_nulled = matches!(time, Some(Err(_)));
        row.push_word(0, time.and_then(Result::ok).map(|time| time as u64));
        row.push_word(1, event.cycles().map(|cycles| cycles.0));
        row.bytes += row.columns[2].push_keyed(stream, || set.stream_file(stream).name(), TOP);
        if shape.has_traces {
            let trace = set.streams[stream].trace;
            row.bytes += row.columns[3].push_keyed(trace, || set.trace_path(trace), TOP);
        }
        for (column, value, levels) in &self.heads[stream].1 {
            row.push(*column, value.as_ref(), *levels);
        }
        match &shape.scalars {
            Some(scalars) => {
                let mut flat = FlatRow { row: &mut row, scalars, next: 0 };
                self.scalars.read(event, &mut flat);
            }
            None => {
                let push = |column, value: Option<ScalarValue<'_>>, levels| {
                    row.push(column, value.as_ref(), levels)
                };
                Walk { metadata: event.metadata(), push }.fields(&shape.body, &self.raw);
            }
        }
        self.has_nulled |= row.has_nulled;
        Some(row.bytes)
    }

    /// The head has the same columns in the tables of all the classes of a stream class.
    #[inline(never)]
    fn enter_packet(
        &mut self,
        (set, stream, event): (&TraceSet, usize, &Event<'_>),
        shape: &TableShape,
    ) -> Option<()> {
        self.heads.resize(set.streams.len(), Default::default());
        let ((packet, cells), schema) = (&mut self.heads[stream], set.stream_schema(stream));
        let class = event.class().stream as u32;
        self.raw
            .record_head(schema, class, event.packet_head(), &mut schema.slots())
            .then_some(())?;
        cells.clear();
        let push = |column, value: Option<ScalarValue<'_>>, levels| {
            cells.push((column, value.map(ScalarValue::into_owned), levels));
        };
        Walk { metadata: event.metadata(), push }.fields(&shape.head, &self.raw);
        *packet = Some(event.packet_offset());
        Some(())
    }
}

/// The columns of a table, while a row is added.
struct Row<'a> {
    columns: &'a mut [ParquetColumn],
    bytes: usize,
    has_nulled: bool,
}

impl Row<'_> {
    #[inline(always)]
    fn push(&mut self, column: usize, value: Option<&ScalarValue<'_>>, levels: Levels) {
        let column = &mut self.columns[column];
        let pushed = match value {
            Some(value) => column.push(value, levels),
            None => None,
        };
        self.bytes += pushed.unwrap_or_else(|| {
            self.has_nulled |= value.is_some();
            column.push_null(levels)
        });
    }

    #[inline(always)]
    fn push_word(&mut self, column: usize, word: Option<u64>) {
        let column = &mut self.columns[column];
        self.bytes += match word {
            Some(word) => column.push_word(word, TOP),
            None => column.push_null(TOP),
        };
    }
}

/// Takes the scalars of an event that has nothing else, as they are decoded.
struct FlatRow<'a, 'b> {
    row: &'a mut Row<'b>,
    scalars: &'a [(Range<usize>, Levels)],
    next: usize,
}

impl ScalarSink for FlatRow<'_, '_> {
    #[inline(always)]
    fn value(&mut self, _: FieldId, value: ScalarValue<'_>) -> bool {
        let (columns, levels) = &self.scalars[self.next];
        self.next += 1;
        if !columns.is_empty() {
            self.row.push(columns.start, Some(&value), *levels);
        }
        columns.len() > 1
    }

    fn labels(&mut self, _: FieldId, labels: &str) {
        let (columns, levels) = &self.scalars[self.next - 1];
        let text = (!labels.is_empty()).then(|| ScalarValue::Text(labels.into()));
        self.row.push(columns.start + 1, text.as_ref(), *levels);
    }
}

/// Gives `push` each value and each null of fields of any shape, with its column and its levels.
struct Walk<'a, P> {
    metadata: &'a Metadata,
    push: P,
}

impl<P: FnMut(usize, Option<ScalarValue<'_>>, Levels)> Walk<'_, P> {
    fn fields(mut self, nodes: &[SchemaNode], raw: &RawValues) {
        let mut cells = raw.read();
        nodes.iter().for_each(|node| self.field(node, &mut cells, TOP));
    }

    fn nulls(&mut self, node: &SchemaNode, levels: Levels) {
        node.columns.clone().for_each(|column| (self.push)(column, None, levels));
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
                    (self.push)(its, ScalarValue::of(self.metadata, cells.raw, cell), levels)
                });
                let label = || {
                    labels(self.metadata, cells.raw, cell)
                        .filter(|its| !its.is_empty())
                        .map(|its| ScalarValue::Text(its.into()))
                };
                let label = columns.next().map(|column| (column, label()));
                label.into_iter().for_each(|(column, label)| (self.push)(column, label, levels));
            }
        }
    }
}
