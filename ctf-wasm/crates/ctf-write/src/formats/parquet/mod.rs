//! Parquet: a file for each event class, with its rows in the order of time.

mod column;
mod shape;

use super::values::{ScalarValue, class_name, shown_fields};
use crate::writer::{ConvertError, FileId, Namer, Outbox, PassOrder, Writer, Written};
use column::ParquetColumn;
use ctf_encode::RawValues;
use ctf_open::stream_file_name;
use ctf_read::{Event, Events, TraceSet};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use shape::{RowWriter, TableShape};
use std::collections::HashMap;
use std::sync::Arc;

/// The most that all tables together keep in memory. Beyond that, the largest get a row group.
const HELD_BYTES: usize = 48 << 20;

struct ParquetTable {
    file: FileId,
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<ParquetColumn>,
    held_bytes: usize,
}

#[derive(Default)]
pub(crate) struct Parquet {
    set: Arc<TraceSet>,
    folder: String,
    shown: Vec<Vec<bool>>,
    /// For each class of each trace, once it has occurred: its shape and its table.
    classes: Vec<Vec<Option<(TableShape, usize)>>>,
    tables: Vec<ParquetTable>,
    /// Classes of one name share a table if their columns are the same.
    by_name: HashMap<String, Vec<usize>>,
    file_names: Namer,
    held_bytes: usize,
    /// For each stream, the offset of its last packet and that packet's values.
    heads: Vec<(Option<u64>, RawValues)>,
    raw: RawValues,
    has_nulled: bool,
}

impl From<ParquetError> for ConvertError {
    fn from(error: ParquetError) -> Self {
        Self::Parquet(error.into())
    }
}

impl Parquet {
    pub fn new(set: &Arc<TraceSet>, name: &str) -> Self {
        let classes =
            |trace: &ctf_read::Trace| trace.schema.metadata().events.iter().map(|_| None).collect();
        Self {
            set: set.clone(),
            folder: name.to_owned(),
            shown: shown_fields(set),
            classes: set.traces.iter().map(classes).collect(),
            heads: vec![Default::default(); set.streams.len()],
            ..Self::default()
        }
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
        if let Some(&table) = namesakes
            .iter()
            .find(|&&table| *self.tables[table].writer.schema_descr().root_schema() == schema)
        {
            return Ok((shape, table));
        }
        // An index of pages would stay in memory until the end.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let writer =
            SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))?;
        let file = out.create(&format!(
            "{}/{}.parquet",
            self.folder,
            self.file_names.unique(&file_name(&name))
        ));
        namesakes.push(self.tables.len());
        self.tables.push(ParquetTable { file, writer, columns, held_bytes: 0 });
        Ok((shape, self.tables.len() - 1))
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
        let ParquetTable { columns, held_bytes, .. } = &mut self.tables[*table];
        let time = event.time().map(|time| {
            time.0.try_into().map_or(ScalarValue::Wide(String::new()), ScalarValue::Signed)
        });
        let names = [self.set.stream_file(stream).name(), self.set.trace_path(trace)]
            .map(|name| Some(ScalarValue::Text(name.into())));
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
        *held_bytes += rows.bytes;
        self.held_bytes += rows.bytes;
        self.has_nulled |= rows.has_nulled;
        Ok(())
    }

    fn flush_largest(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        while self.held_bytes > HELD_BYTES / 2
            && let Some(table) = self.tables.iter_mut().max_by_key(|table| table.held_bytes)
        {
            self.held_bytes -= table.held_bytes;
            table.flush(out)?;
        }
        Ok(())
    }
}

impl ParquetTable {
    fn flush(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        if std::mem::take(&mut self.held_bytes) > 0 {
            let mut group = self.writer.next_row_group()?;
            for column in &mut self.columns {
                let Some(mut writer) = group.next_column()? else { break };
                column.drain(&mut writer)?;
                writer.close()?;
            }
            group.close()?;
        }
        out.append(self.file, &std::mem::take(self.writer.inner_mut()));
        Ok(())
    }
}

impl Writer for Parquet {
    fn is_folder(&self) -> bool {
        true
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        for mut table in self.tables.drain(..) {
            table.flush(out)?;
            out.append(table.file, &table.writer.into_inner()?);
        }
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
            if self.held_bytes > HELD_BYTES {
                self.flush_largest(out)?;
            }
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
