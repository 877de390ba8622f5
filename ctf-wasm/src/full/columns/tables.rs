//! Adding events to the tables of their classes.

use super::filler::{Filler, Repeated};
use super::layout::{Element, Layout};
use super::table::Table;
use crate::flat_events::oversized;
use ctf_core::Record;
use ctf_read::{ClassGroups, Event, Events, Problem, Round, TraceSet};
use std::sync::Arc;

/// They are full at this many rows and values in flat events, which keeps them in the processor's cache.
const FULL_LOAD: usize = 1 << 14;
/// Fewer consecutive events than this are read one by one.
const SHORTEST_RUN: usize = 24;
const TIME_OVERFLOW: &str =
    "the time does not fit 64 bits, so `timeNs` is clamped in columns; `cycles` is exact";

pub(super) struct Tables {
    set: Arc<TraceSet>,
    pub has_cycles: bool,
    has_flat_events: bool,
    traces: Vec<(Layout, Vec<Option<Box<Table>>>)>,
    /// The trace and the class of those that have rows.
    pub filled: Vec<(usize, usize)>,
    load: usize,
    packets: Vec<PacketContext>,
    /// The row of each event of a round, part by part.
    rows: Vec<u32>,
    /// The classes of the events in hand.
    classes: Vec<usize>,
    groups: ClassGroups,
    spare: Vec<u8>,
    has_overflowed: bool,
}

/// The context of a stream's last packet.
#[derive(Clone, Default)]
struct PacketContext {
    offset: Option<u64>,
    words: Vec<(usize, [u64; 2])>,
}

impl Tables {
    pub fn new(
        set: Arc<TraceSet>,
        layouts: impl Iterator<Item = Layout>,
        has_cycles: bool,
    ) -> Self {
        let tables = set
            .traces
            .iter()
            .map(|trace| trace.schema.metadata().events.iter().map(|_| None).collect());
        let traces: Vec<_> = layouts.zip(tables).collect();
        Self {
            has_cycles,
            has_flat_events: traces.iter().any(|(layout, _)| layout.has_values()),
            traces,
            filled: Vec::new(),
            load: 0,
            packets: vec![PacketContext::default(); set.streams.len()],
            rows: Vec::new(),
            classes: Vec::new(),
            groups: ClassGroups::default(),
            spare: Vec::new(),
            has_overflowed: false,
            set,
        }
    }

    pub fn get(&self, trace: usize, class: usize) -> Option<&Table> {
        self.traces.get(trace)?.1.get(class)?.as_deref()
    }

    pub fn layout(&self, trace: usize) -> &Layout {
        &self.traces[trace].0
    }

    /// What holds the index of a stream.
    pub fn stream_element(&self) -> Element {
        if self.set.streams.len() <= 256 { Element::Uint8 } else { Element::Uint32 }
    }

    /// Rows in a batch cannot be put in another order, so there are then no rounds.
    pub fn has_flat_events(&self) -> bool {
        self.has_flat_events
    }

    pub fn is_full(&self) -> bool {
        self.load >= FULL_LOAD
    }

    pub fn clear(&mut self) {
        self.load = 0;
        for (trace, class) in self.filled.drain(..) {
            self.traces[trace].1[class].iter_mut().for_each(|table| table.clear());
        }
    }

    pub fn finish(&mut self, goes_on: bool) {
        for &(trace, class) in &self.filled {
            self.traces[trace].1[class]
                .iter_mut()
                .for_each(|table| table.finish(goes_on, &mut self.spare));
        }
    }

    /// Adds the events stream by stream, which is much faster, and notes their order.
    pub fn add_round(&mut self, round: &Round<'_>, problem: &mut Option<Box<Problem>>) {
        self.rows.clear();
        let mut parts = Vec::new();
        for &(stream, ref events) in &round.parts {
            parts.push((self.set.streams[stream].trace, self.rows.len(), events.records()));
            self.add(stream, events, problem);
        }
        for &(part, count) in round.runs.iter().filter(|_| self.set.tracks.len() > 1) {
            let (trace, first, records) = &mut parts[part];
            let tables = &mut self.traces[*trace].1;
            for (record, &row) in records[..count].iter().zip(&self.rows[*first..]) {
                tables[record.class as usize].iter_mut().for_each(|table| table.order.push(row));
            }
            (*first, *records) = (*first + count, &records[count..]);
        }
    }

    /// Gives the number that it added. With flat events, it stops at a problem or when it is full.
    pub fn add(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        problem: &mut Option<Box<Problem>>,
    ) -> usize {
        let events = match self.has_flat_events {
            true => events.slice(0..self.write_tapes(stream, events, problem)),
            false => *events,
        };
        let is_split = self.layout(self.set.streams[stream].trace).has_packet_columns;
        let mut rest = events.records();
        while let [first, ..] = rest {
            let is_together = |record: &Record| !is_split || record.tag == first.tag;
            let records = rest.split_off(..rest.partition_point(is_together)).unwrap_or_default();
            self.add_rows(stream, &events.with_records(records), problem);
        }
        let (layout, tables) = &mut self.traces[self.set.streams[stream].trace];
        let mut filler = Filler::new(&layout.values, &layout.slots, tables);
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
        events.records().len()
    }

    /// Gives the number of events that it went through.
    fn write_tapes(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        problem: &mut Option<Box<Problem>>,
    ) -> usize {
        let element = self.stream_element();
        let (layout, tables) = &mut self.traces[self.set.streams[stream].trace];
        for (index, event) in events.iter().enumerate() {
            let table = tables[event.class_index()]
                .get_or_insert_with(|| new_table(layout, &event, element));
            let Some(flat) = &mut table.flat else { continue };
            let before = flat.values;
            if !flat.write(stream, &event, &layout.values) {
                *problem = Some(Box::new(oversized(&self.set.stream_file(stream).path, &event)));
            }
            self.load = self.load.saturating_add(flat.values - before);
            if problem.is_some() || self.load >= FULL_LOAD {
                return index + 1;
            }
        }
        events.records().len()
    }

    /// Adds the stream, the time and the packet's context, which must be the same for all.
    #[inline(never)]
    fn add_rows(&mut self, stream: usize, events: &Events<'_>, problem: &mut Option<Box<Problem>>) {
        let (element, trace) = (self.stream_element(), self.set.streams[stream].trace);
        let ((layout, tables), packet) = (&mut self.traces[trace], &mut self.packets[stream]);
        let (records, first, schema) = (events.records(), events.get(0), events.schema());
        let offset = Some(first.packet_offset());
        if layout.has_packet_columns && std::mem::replace(&mut packet.offset, offset) != offset {
            packet.words.clear();
            let mut repeated = Repeated { slots: &layout.slots, words: &mut packet.words };
            first.visit_packet(&mut (), &mut repeated);
        }
        for (index, record) in records.iter().enumerate() {
            let table = tables[record.class as usize]
                .get_or_insert_with(|| new_table(layout, &events.get(index), element));
            if table.arriving.is_empty() {
                self.classes.push(record.class as usize);
            }
            table.arriving.push(index as u32);
        }
        self.load = self.load.saturating_add(records.len());
        let first_row = self.rows.len();
        if !self.has_flat_events && self.set.tracks.len() > 1 {
            self.rows.resize(first_row + records.len(), 0);
        }
        let rows = &mut self.rows[first_row..];
        for class in self.classes.drain(..) {
            let Some(table) = &mut tables[class] else { continue };
            let count = table.arriving.len();
            if table.rows == 0 {
                self.filled.push((trace, class));
            }
            if !rows.is_empty() {
                let arriving = table.arriving.iter().zip(table.rows..);
                arriving.for_each(|(&index, row)| rows[index as usize] = row);
            }
            table.rows += count as u32;
            table.streams.repeat(count, stream as u64);
            Repeated::repeat(&packet.words, count, &mut table.columns);
            if let Some(clock) = schema.clock(schema.metadata().events[class].stream as u32) {
                let overflow = table.add_times(records, clock, self.has_cycles);
                if let Some(index) = overflow.filter(|_| !self.has_overflowed && problem.is_none())
                {
                    let (path, event) = (&self.set.stream_file(stream).path, events.get(index));
                    *problem =
                        Some(Box::new(Problem::in_event(path, &event, TIME_OVERFLOW.into())));
                    self.has_overflowed = true;
                }
            }
            table.arriving.clear();
        }
    }
}

#[cold]
fn new_table(layout: &Layout, event: &Event<'_>, stream: Element) -> Box<Table> {
    let columns = layout.columns(event.metadata(), event.class());
    Box::new(Table::new(columns.iter().map(|&(_, storage)| storage), stream))
}
