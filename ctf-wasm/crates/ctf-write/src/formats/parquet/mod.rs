//! Parquet: a file for each event class, with its rows in the order of time, and the derived tables.

mod chunk;
mod column;
mod derived;
mod encodings;
mod rows;
mod shape;
mod table;

use super::values::{name_of_class, shown_fields};
use crate::formats::Settings;
use crate::writer::{ConversionSource, ConvertError, Namer, Outbox, PassOrder, Writer, Written};
use ctf_analysis::SavedNames;
use ctf_export::TablesPass;
use ctf_open::stream_file_name;
use ctf_parallel::Background;
use ctf_read::{Event, Events, Host, Job, TraceSet};
use derived::DerivedTables;
use parquet::errors::ParquetError;
use rows::RowMaker;
use shape::TableShape;
use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, ready};
use table::Tables;

/// The most that the tables of all classes hold.
const HELD_BYTES: usize = 32 << 20;
/// Derived rows are taken in after this many events.
const EVENTS_BETWEEN_LOOKS: usize = 2048;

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
    rows: RowMaker,
    /// None once it has given all its rows.
    deriving: Option<Background<TablesPass>>,
    derived: DerivedTables,
    events_since_look: usize,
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
        let (Settings { name, workers, .. }, (by_name, file_names, rows)) =
            (settings, Default::default());
        Ok(Self {
            set: set.clone(),
            folder: name.clone(),
            shown: shown_fields(set),
            classes: set.traces.iter().map(classes).collect(),
            tables: Tables::new(HELD_BYTES, workers),
            by_name,
            file_names,
            rows,
            deriving: Some(Background::new(deriving, |rows| !matches!(rows, Ok(Some(_))), workers)),
            derived: DerivedTables::new(name, workers),
            events_since_look: 0,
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
        let name = name_of_class(event.class());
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

    #[inline]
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
        if let Some((shape, table)) = &self.classes[trace][class] {
            self.tables.add(*table, |columns| {
                self.rows.add((&self.set, stream, event), shape, columns).unwrap_or_else(|| {
                    out.leave_out(&self.set, stream, event);
                    0
                })
            });
        }
        self.tables.make_room(out)
    }

    fn take_derived(&mut self, rows: <TablesPass as Job>::Output, out: &mut Outbox) -> Written {
        let rows = rows?;
        self.deriving.take_if(|_| rows.is_none());
        Ok(match rows {
            Some(batch) => self.derived.add(batch, out),
            None => self.derived.close(out),
        }?)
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
        if let Some(deriving) = &self.deriving {
            deriving.job().restore_names(stream, saved_names);
        }
    }

    fn finish(&mut self, host: &mut dyn Host, out: &mut Outbox) -> Poll<Written<Option<f64>>> {
        let Some(deriving) = &mut self.deriving else { return Poll::Ready(Ok(None)) };
        let (rows, progress) = (ready!(deriving.step(host)), deriving.progress());
        Poll::Ready(self.take_derived(rows, out).map(|()| Some(progress)))
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        self.tables.close(out)?;
        self.deriving.iter_mut().filter(|_| done == 0).for_each(Background::start);
        if self.rows.has_nulled {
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
        self.events_since_look += events.records().len();
        if self.events_since_look >= EVENTS_BETWEEN_LOOKS {
            self.events_since_look = 0;
            if let Some(rows) = self.deriving.as_mut().and_then(Background::ready_output) {
                self.take_derived(rows, out)?;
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
