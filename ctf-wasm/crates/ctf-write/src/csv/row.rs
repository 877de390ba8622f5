//! Gathering the cells of an event, which come in the order of its fields and not of the columns.

use super::cell;
use super::columns::{ColumnTarget, TraceColumns};
use crate::fields::{FieldWriter, Style};
use crate::jsonl::Json;
use crate::number::{IntegerValue, hex_byte};
use ctf_core::{FieldId, Place, Visitor, WideInteger};
use ctf_metadata::{Kind, Metadata};
use std::ops::Range;

const LABEL_SEPARATOR: u8 = b'|';

#[derive(Default)]
pub(super) struct Row {
    cells: Vec<CsvCell>,
    /// The text of all the cells, before any quoting.
    content: Vec<u8>,
    labels: Vec<u32>,
}

struct CsvCell {
    column: usize,
    content: Range<usize>,
    is_text: bool,
}

impl Row {
    /// Empties the row, and returns the visitor that fills it.
    pub fn start<'a>(
        &'a mut self,
        metadata: &'a Metadata,
        layout: &'a TraceColumns,
    ) -> RowFiller<'a> {
        self.cells.clear();
        self.content.clear();
        RowFiller { row: self, metadata, layout }
    }

    /// Appends the cells of `columns`, each after a comma.
    pub fn write(&mut self, columns: Range<usize>, out: &mut Vec<u8>) {
        self.cells.sort_unstable_by_key(|cell| (cell.column, cell.content.start));
        // Lenient reading lets two members have one name.
        self.cells.dedup_by_key(|cell| cell.column);
        let mut next = columns.start;
        for cell in &self.cells {
            out.resize(out.len() + cell.column + 1 - next, b',');
            next = cell.column + 1;
            let content = &self.content[cell.content.clone()];
            if cell.is_text {
                cell::write_text(content, out)
            } else {
                out.extend_from_slice(content)
            }
        }
        out.resize(out.len() + columns.end - next, b',');
    }

    #[inline]
    fn add(&mut self, column: usize, is_text: bool, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.content.len();
        write(&mut self.content);
        self.cells.push(CsvCell { column, content: start..self.content.len(), is_text });
    }
}

pub(super) struct RowFiller<'a> {
    row: &'a mut Row,
    metadata: &'a Metadata,
    layout: &'a TraceColumns,
}

impl RowFiller<'_> {
    /// Returns the column of a field that is a cell. One that is part of some JSON goes to `write`.
    #[inline]
    fn route(
        &mut self,
        field: FieldId,
        write: impl FnOnce(&mut FieldWriter<'_, Json>),
    ) -> Option<usize> {
        let column = match self.layout.targets[field.0 as usize] {
            ColumnTarget::Nowhere => return None,
            ColumnTarget::Cell(column) => return Some(column),
            ColumnTarget::Json(column) => column,
        };
        let Row { cells, content: out, labels } = &mut *self.row;
        let (start, metadata, template) = (out.len(), self.metadata, &self.layout.template);
        write(&mut FieldWriter { metadata, template, labels, out, drain: None, style: &Json });
        match cells.last_mut() {
            Some(last) if last.column == column => {
                (last.content.end, last.is_text) = (out.len(), true)
            }
            _ => cells.push(CsvCell { column, content: start..out.len(), is_text: true }),
        }
        None
    }

    #[inline]
    fn integer(&mut self, column: Option<usize>, field: FieldId, number: IntegerValue<'_>) {
        let (Some(column), Kind::Integer(class)) = (column, &self.metadata[field].kind) else {
            return;
        };
        self.row.add(column, false, |out| number.write_decimal(out));
        let mut found = std::mem::take(&mut self.row.labels);
        let mappings = class.meaning.labels(|| number.value(), number.words(), &mut found);
        if let (Some(mappings), [first, others @ ..]) = (mappings, &found[..]) {
            let label = |index: &u32| mappings[*index as usize].label.bytes();
            let others =
                others.iter().flat_map(|index| [LABEL_SEPARATOR].into_iter().chain(label(index)));
            self.row.add(column + 1, true, |out| out.extend(label(first).chain(others)));
        }
        self.row.labels = found;
    }
}

impl Visitor for RowFiller<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        let column = self.route(place.field, |json| json.unsigned(place, value));
        self.integer(column, place.field, IntegerValue::Unsigned(value));
    }

    fn signed(&mut self, place: Place, value: i64) {
        let column = self.route(place.field, |json| json.signed(place, value));
        self.integer(column, place.field, IntegerValue::Signed(value));
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        let column = self.route(place.field, |json| json.wide(place, value));
        self.integer(column, place.field, IntegerValue::Wide(value));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        if let Some(column) = self.route(place.field, |json| json.boolean(place, value)) {
            self.row
                .add(column, false, |out| out.extend(if value { "true" } else { "false" }.bytes()));
        }
    }

    fn float(&mut self, place: Place, value: f64) {
        if let Some(column) = self.route(place.field, |json| json.float(place, value)) {
            self.row.add(column, false, |out| match value {
                f64::INFINITY => out.extend_from_slice(b"Infinity"),
                f64::NEG_INFINITY => out.extend_from_slice(b"-Infinity"),
                _ if value.is_nan() => out.extend_from_slice(b"NaN"),
                _ => Json::float(value, out),
            });
        }
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        if let Some(column) = self.route(place.field, |json| json.bytes(place, value)) {
            self.row.add(column, true, |out| match self.metadata[place.field].kind {
                Kind::Text { encoding, .. } => out.extend_from_slice(&encoding.decode(value)),
                _ => out.extend(value.iter().flat_map(|&byte| hex_byte(byte))),
            });
        }
    }

    fn empty(&mut self, place: Place) {
        self.route(place.field, |json| json.empty(place));
    }

    fn array(&mut self, place: Place, length: u64) {
        self.route(place.field, |json| json.array(place, length));
    }

    fn element(&mut self, field: FieldId, index: u64) {
        self.route(field, |json| json.element(field, index));
    }

    fn option(&mut self, place: Place, index: u32) {
        self.route(place.field, |json| json.option(place, index));
    }

    fn leave(&mut self, field: FieldId) {
        self.route(field, |json| json.leave(field));
    }
}
