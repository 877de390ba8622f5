//! Writing events in columns, with a table for each class.

mod filler;
mod layout;
mod numbers;
mod table;
mod tables;

use crate::full::event_queue::EventQueue;
use crate::full::job::job_methods;
use crate::full::{EventSelection, Traces};
use crate::records::to_js;
use crate::shape::ClassShape;
use ctf_read::{Item, Job};
use js_sys::{Array, RangeError, Uint8Array};
use layout::{Element, Layout, Storage};
use serde::Serialize;
use std::collections::BTreeSet;
use std::task::Poll;
use tables::Tables;
use wasm_bindgen::prelude::*;

/// The job of filling tables. They are known by the indexes of their trace and their class.
#[wasm_bindgen]
pub struct Columns {
    queue: EventQueue,
    tables: Tables,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TableRecord<'a> {
    has_times: bool,
    has_cycles: bool,
    stream: Element,
    columns: Vec<(Vec<&'a str>, Storage)>,
}

#[wasm_bindgen]
impl Traces {
    /// Starts filling tables with the fields at or under these paths, or else with all. Cycles are
    /// left out, unless `has_cycles`.
    pub fn columns(
        &self,
        order: &str,
        selection: &EventSelection,
        fields: Option<Vec<String>>,
        has_cycles: bool,
    ) -> Result<Columns, JsValue> {
        let mut unknown: BTreeSet<_> = fields.iter().flatten().collect();
        let mut is_wanted = |names: &[&str]| {
            let Some(fields) = &fields else { return true };
            let paths = [names, &names[1..]].map(|names| names.join(".") + ".");
            let leads_here =
                |field: &&String| paths.iter().any(|path| path.starts_with(&format!("{field}.")));
            fields.iter().filter(leads_here).inspect(|field| _ = unknown.remove(field)).count() > 0
        };
        let layouts = self.set.traces.iter().zip(&*self.plans);
        let layouts =
            layouts.map(|(trace, plan)| Layout::new(trace.schema.metadata(), plan, &mut is_wanted));
        let tables = Tables::new(self.set.clone(), layouts, has_cycles);
        match unknown.first() {
            Some(field) => Err(RangeError::new(&format!("no event has a column `{field}`")).into()),
            None => Ok(Columns { queue: EventQueue::new(self, order, selection)?, tables }),
        }
    }
}

job_methods!(Columns, queue.reader, queue.host);

#[wasm_bindgen]
impl Columns {
    /// Empties the tables and adds the next events. However it ends, they may hold some.
    /// If `goes_on`, their rows will be appended to those of the steps before.
    #[wasm_bindgen(unchecked_return_type = "Step")]
    pub fn step(&mut self, goes_on: bool) -> JsValue {
        self.tables.clear();
        let outcome = loop {
            if let Some(outcome) =
                if self.tables.is_full() { Some(Poll::Ready(true)) } else { self.queue.advance() }
            {
                break outcome;
            }
            let EventQueue { reader, waiting, problem, .. } = &mut self.queue;
            if !self.tables.has_flat_events() {
                self.tables.add_round(&reader.take_round(), problem);
                *waiting = 0..0;
            } else if let Item::Events(stream, events) = reader.item() {
                waiting.start += self.tables.add(stream, &events.slice(waiting.clone()), problem);
            }
        };
        self.tables.finish(goes_on);
        self.queue.end_step(outcome)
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

    /// The names and the storage of a table's columns, and the shape of the events in its batch.
    pub fn layout(&self, trace: usize, class: usize) -> Result<Array, JsValue> {
        self.tables.get(trace, class).ok_or_else(|| JsError::new("there is no such table"))?;
        let metadata = self.queue.reader.traces().traces[trace].schema.metadata();
        let (layout, its) = (self.tables.layout(trace), &metadata.events[class]);
        let has_times = metadata.streams[its.stream].clock.is_some();
        let columns = layout.columns(metadata, its).into_iter();
        let record = TableRecord {
            has_times,
            has_cycles: has_times && self.tables.has_cycles,
            stream: self.tables.stream_element(),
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

    /// A copy of a table's flat events, if it has any.
    pub fn flat(&self, trace: usize, class: usize) -> Option<Array> {
        self.tables.get(trace, class)?.flat.as_ref().map(|flat| flat.to_js(None))
    }
}
