//! Parquet: a file for each event class, with its rows in the order of time, and the derived tables.

mod column;
mod derived;
mod shape;
mod table;

use super::values::{ScalarValue, class_name, shown_fields};
use crate::formats::Settings;
use crate::writer::{ConversionSource, ConvertError, Namer, Outbox, PassOrder, Writer, Written};
use ctf_analysis::SavedNames;
use ctf_encode::RawValues;
use ctf_export::TablesPass;
use ctf_open::stream_file_name;
use ctf_read::{Event, Events, Host, Job, TraceSet};
use parquet::errors::ParquetError;
use shape::{RowWriter, TableShape};
use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, ready};
use table::Tables;

pub(crate) struct Parquet {
    set: Arc<TraceSet>,
    folder: String,
    shown: Vec<Vec<bool>>,
    /// For each class of each trace, once it has occurred: its shape and its table.
    classes: Vec<Vec<Option<(TableShape, usize)>>>,
    tables: Tables,
    /// Classes of one name share a table if their columns are the same.
    by_name: HashMap<String, Vec<usize>>,
    file_names: Namer,
    /// For each stream, the offset of its last packet and that packet's values.
    heads: Vec<(Option<u64>, RawValues)>,
    raw: RawValues,
    has_nulled: bool,
    deriving: TablesPass,
    /// The indexes of the derived tables, once any has a row.
    derived: Vec<usize>,
}

impl From<ParquetError> for ConvertError {
    fn from(error: ParquetError) -> Self {
        Self::Parquet(error.into())
    }
}

impl Parquet {
    pub fn new(source: &ConversionSource, settings: &Settings, out: &mut Outbox) -> Written<Self> {
        let (set, deriving) =
            (source.set(), TablesPass::new(&source.index, &settings.rules, &source.selection)?);
        out.warn_of_rules(&deriving.warnings);
        let classes =
            |trace: &ctf_read::Trace| trace.schema.metadata().events.iter().map(|_| None).collect();
        let (tables, by_name, file_names, raw, has_nulled, derived) = Default::default();
        Ok(Self {
            set: set.clone(),
            folder: settings.name.clone(),
            shown: shown_fields(set),
            classes: set.traces.iter().map(classes).collect(),
            heads: vec![Default::default(); set.streams.len()],
            tables,
            by_name,
            file_names,
            raw,
            has_nulled,
            deriving,
            derived,
        })
    }

    fn add_class(
        &mut self,
        trace: usize,
        event: &Event<'_>,
        out: &mut Outbox,
    ) -> Result<(TableShape, usize), ParquetError> {
        let has_traces = self.set.traces.len() > 1;
        let (shape, schema, columns) =
            TableShape::new(event.metadata(), &self.shown[trace], event.class_index(), has_traces)?;
        let name = class_name(event);
        let namesakes = self.by_name.entry(name.clone()).or_default();
        if let Some(&table) = namesakes.iter().find(|&&table| *self.tables.schema(table) == schema)
        {
            return Ok((shape, table));
        }
        let path = format!("{}/{}.parquet", self.folder, self.file_names.unique(&file_name(&name)));
        let table = self.tables.create(&path, schema, columns, out)?;
        namesakes.push(table);
        Ok((shape, table))
    }

    fn add_row(
        &mut self,
        stream: usize,
        event: &Event<'_>,
        out: &mut Outbox,
    ) -> Result<(), ParquetError> {
        let (trace, class) = (self.set.streams[stream].trace, event.class_index());
        if self.classes[trace][class].is_none() {
            self.classes[trace][class] = Some(self.add_class(trace, event, out)?);
        }
        let ((packet, head), schema) = (&mut self.heads[stream], &self.set.traces[trace].schema);
        if *packet != Some(event.packet_offset()) {
            let slots = &mut schema.slots();
            let is_recorded =
                head.record_head(schema, event.class().stream as u32, event.packet_head(), slots);
            *packet = is_recorded.then_some(event.packet_offset());
        }
        let (Some((shape, table)), true) =
            (&self.classes[trace][class], packet.is_some() && self.raw.record_event(event, false))
        else {
            out.leave_out(&self.set, stream, event);
            return Ok(());
        };
        let time = event.time().map(|time| {
            time.0.try_into().map_or(ScalarValue::Wide(String::new()), ScalarValue::Signed)
        });
        let names = [self.set.stream_file(stream).name(), self.set.trace_path(trace)]
            .map(|name| Some(ScalarValue::Text(name.into())));
        self.tables.add(*table, |columns| {
            let mut rows =
                RowWriter { metadata: event.metadata(), columns, bytes: 0, has_nulled: false };
            rows.add(
                shape,
                [time, event.cycles().map(|cycles| ScalarValue::Unsigned(cycles.0))]
                    .into_iter()
                    .chain(names),
                head,
                &self.raw,
            );
            self.has_nulled |= rows.has_nulled;
            rows.bytes
        });
        self.tables.make_room(out)
    }
}

impl Writer for Parquet {
    fn is_folder(&self) -> bool {
        true
    }

    fn passes(&self) -> u32 {
        2
    }

    fn wants_names(&self) -> bool {
        true
    }

    fn take_names(&mut self, stream: usize, saved_names: SavedNames) {
        self.deriving.restore_names(stream, saved_names);
    }

    fn finish(&mut self, host: &mut dyn Host, out: &mut Outbox) -> Poll<Written<Option<f64>>> {
        let Some(batch) = ready!(self.deriving.step(host))? else {
            return Poll::Ready(Ok(self.tables.close(out).map(|()| None)?));
        };
        if self.derived.is_empty() && batch.cells.iter().any(|cells| !cells.is_empty()) {
            self.derived = derived::create(&self.folder, &mut self.tables, out)?;
        }
        derived::add(&batch, &self.derived, &mut self.tables);
        self.tables.make_room(out)?;
        Poll::Ready(Ok(Some(self.deriving.progress())))
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        self.tables.close(out)?;
        if self.has_nulled {
            out.change(
                "times and variable-length integers that do not fit 64 bits are null".into(),
            );
        }
        Ok((done == 0).then_some(PassOrder::Time))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        for event in events.iter() {
            self.add_row(stream, &event, out)?;
        }
        Ok(())
    }
}

/// A name that every system allows, and that no shell or glob reads anything into.
fn file_name(text: &str) -> String {
    stream_file_name(
        &text.replace(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter), "_"),
    )
}
