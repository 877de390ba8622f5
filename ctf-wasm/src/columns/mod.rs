//! Writing events in columns, with a table for each class.

mod layout;
mod table;

use crate::exchange::{Status, to_js};
use crate::run::{Run, driven_by_run};
use crate::shape::ClassShape;
use crate::tape::{Tape, oversized};
use crate::{Choice, Traces};
use ctf_trace::{ClassGroups, Events, Item, Problem, TraceSet};
use js_sys::{Array, RangeError, Uint8Array};
use layout::{Layout, Storage};
use serde::Serialize;
use std::collections::BTreeSet;
use table::{Column, Filler, Repeated, Table};
use wasm_bindgen::prelude::*;

/// A step ends at this many rows and values on tapes, which keeps the tables in the cache.
const STEP_ROWS: usize = 1 << 15;
/// Fewer consecutive events than this are read one by one.
const SHORTEST_RUN: usize = 24;
const TIME_OVERFLOW: &str =
    "the time does not fit 64 bits, so `timeNs` is clamped in columns; `cycles` is exact";

/// The job of filling tables. They are known by the indexes of their trace and their class.
#[wasm_bindgen]
pub struct Columns {
    run: Run,
    tables: Tables,
}

struct Tables {
    traces: Vec<(Layout, Vec<Option<Box<Table>>>)>,
    /// Those that have rows.
    filled: Vec<(usize, usize)>,
    load: usize,
    packets: Vec<PacketContext>,
    groups: ClassGroups,
    has_overflowed: bool,
}

/// That of the last packet of a stream.
#[derive(Clone, Default)]
struct PacketContext {
    offset: Option<u64>,
    words: Vec<(usize, [u64; 2])>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TableRecord<'a> {
    has_clock: bool,
    columns: Vec<(Vec<&'a str>, Storage)>,
}

#[wasm_bindgen]
impl Traces {
    /// Starts filling tables with the fields at or under these paths, or else with all.
    pub fn columns(
        &self,
        order: &str,
        choice: &Choice,
        fields: Option<Vec<String>>,
    ) -> Result<Columns, JsValue> {
        let mut unknown: BTreeSet<_> = fields.iter().flatten().collect();
        let mut is_wanted = |names: &[&str]| {
            let Some(fields) = &fields else { return true };
            let paths = [names, &names[1..]].map(|names| names.join(".") + ".");
            let leads_here =
                |field: &&String| paths.iter().any(|path| path.starts_with(&format!("{field}.")));
            fields.iter().filter(leads_here).inspect(|field| _ = unknown.remove(field)).count() > 0
        };
        let traces = self.set.traces.iter().zip(&*self.plans).map(|(trace, plan)| {
            let metadata = trace.schema.metadata();
            (
                Layout::new(metadata, plan, &mut is_wanted),
                metadata.events.iter().map(|_| None).collect(),
            )
        });
        let tables = Tables {
            traces: traces.collect(),
            filled: Vec::new(),
            load: 0,
            packets: vec![PacketContext::default(); self.set.streams.len()],
            groups: ClassGroups::default(),
            has_overflowed: false,
        };
        match unknown.first() {
            Some(field) => Err(RangeError::new(&format!("no event has a column `{field}`")).into()),
            None => Ok(Columns { run: Run::new(self, order, choice)?, tables }),
        }
    }
}

driven_by_run!(Columns);

#[wasm_bindgen]
impl Columns {
    /// Empties the tables and adds the next events. Whatever the status, they may hold some.
    pub fn step(&mut self) -> Status {
        self.tables.clear();
        while self.tables.load < STEP_ROWS {
            if let Some(status) = self.run.advance() {
                return status;
            }
            let Run { reader, waiting, problem, .. } = &mut self.run;
            let Item::Events(stream, events) = reader.item() else { break };
            let events = events.slice(waiting.clone());
            let count = self.tables.add_rows(reader.traces(), stream, &events, problem);
            self.tables.add_fields(reader.traces(), stream, &events.slice(0..count));
            waiting.start += count;
        }
        Status::Ready
    }

    /// The trace and the class of each table that has rows.
    pub fn filled(&self) -> Result<JsValue, JsValue> {
        to_js(
            &self
                .tables
                .filled
                .iter()
                .map(|&(trace, class)| (trace as u32, class as u32))
                .collect::<Vec<_>>(),
        )
    }

    /// The names and the storage of a table's columns, and the shape of the events on its tape.
    pub fn layout(&self, trace: usize, class: usize) -> Result<Array, JsValue> {
        self.tables.get(trace, class).ok_or_else(|| JsError::new("there is no such table"))?;
        let metadata = self.run.reader.traces().traces[trace].schema.metadata();
        let ((layout, _), its) = (&self.tables.traces[trace], &metadata.events[class]);
        let columns = layout.columns(metadata, its).into_iter();
        let record = TableRecord {
            has_clock: metadata.streams[its.stream].clock.is_some(),
            columns: columns
                .map(|(field, storage)| (layout::names(metadata, field), storage))
                .collect(),
        };
        Ok(Array::of2(&to_js(&record)?, &ClassShape::to_js(metadata, &layout.values, class)?))
    }

    /// The bytes in one buffer of a table.
    pub fn size(&self, trace: usize, class: usize, part: usize) -> usize {
        self.tables.get(trace, class).map_or(0, |table| table.part(part).len())
    }

    /// Copies that buffer to `target`, which has its size.
    pub fn copy(&self, trace: usize, class: usize, part: usize, target: &Uint8Array) {
        self.tables.get(trace, class).inspect(|table| target.copy_from(table.part(part)));
    }

    /// A copy of a table's tape, if it has one.
    pub fn tape(&self, trace: usize, class: usize) -> Option<Array> {
        self.tables.get(trace, class)?.tape.as_ref().map(Tape::to_js)
    }
}

impl Tables {
    fn get(&self, trace: usize, class: usize) -> Option<&Table> {
        self.traces.get(trace)?.1.get(class)?.as_deref()
    }

    fn clear(&mut self) {
        self.load = 0;
        for (trace, class) in self.filled.drain(..) {
            self.traces[trace].1[class].iter_mut().for_each(|table| table.clear());
        }
    }

    /// Adds all but the events' own fields, up to a problem or a full step. Gives their number.
    #[inline]
    fn add_rows(
        &mut self,
        set: &TraceSet,
        stream: usize,
        events: &Events<'_>,
        problem: &mut Option<Box<Problem>>,
    ) -> usize {
        let (trace, packet) = (set.streams[stream].trace, &mut self.packets[stream]);
        let ((layout, tables), path) = (&mut self.traces[trace], || &set.stream_file(stream).path);
        for (index, event) in events.iter().enumerate() {
            let table = tables[event.class_index()].get_or_insert_with(|| {
                let columns = layout.columns(event.metadata(), event.class());
                let tape =
                    columns.iter().any(|column| column.1 == Storage::Values).then(Tape::default);
                let columns = columns.into_iter().filter_map(|(_, storage)| Column::new(storage));
                Box::new(Table { columns: columns.collect(), tape, ..Table::default() })
            });
            if table.rows == 0 {
                self.filled.push((trace, event.class_index()));
            }
            (table.rows, self.load) = (table.rows + 1, self.load + 1);
            table.streams.extend_from_slice(&(stream as u32).to_le_bytes());
            if let (Some(time), Some(cycles)) = (event.time(), event.cycles()) {
                let narrow = i64::try_from(time.0).unwrap_or_else(|_| {
                    if !std::mem::replace(&mut self.has_overflowed, true) {
                        *problem =
                            Some(Box::new(Problem::in_event(path(), &event, TIME_OVERFLOW.into())));
                    }
                    if time.0 < 0 { i64::MIN } else { i64::MAX }
                });
                table.times.extend_from_slice(&narrow.to_le_bytes());
                table.cycles.extend_from_slice(&cycles.0.to_le_bytes());
            }
            if packet.offset.replace(event.packet_offset()) != Some(event.packet_offset()) {
                packet.words.clear();
                event.visit_packet(
                    &mut (),
                    &mut Repeated { slots: &layout.slots, words: &mut packet.words },
                );
            }
            Repeated::repeat(&packet.words, &mut table.columns);
            if let Some(tape) = &mut table.tape {
                let before = tape.values();
                if !tape.write(stream, &event, &layout.values) {
                    *problem = Some(Box::new(oversized(path(), &event)));
                }
                self.load = self.load.saturating_add(tape.values() - before);
            }
            if problem.is_some() || self.load >= STEP_ROWS {
                return index + 1;
            }
        }
        events.records().len()
    }

    #[inline]
    fn add_fields(&mut self, set: &TraceSet, stream: usize, events: &Events<'_>) {
        let (layout, tables) = &mut self.traces[set.streams[stream].trace];
        let mut filler = Filler::new(events.schema().metadata(), &layout.slots, tables);
        if events.records().len() >= SHORTEST_RUN {
            events.visit_by_class(&mut self.groups, &mut filler, |filler, class| {
                filler.turn_to(Some(class))
            });
        } else {
            for event in events.iter() {
                filler.turn_to(Some(event.class_index()));
                event.visit(&mut (), &mut filler);
            }
        }
        filler.turn_to(None);
    }
}
