//! Comma-separated values that are safe to open in a spreadsheet.

mod cell;
mod columns;
mod row;

use crate::LineFormat;
use crate::number::decimal;
use columns::CsvColumns;
use ctf_metadata::EventClass;
use ctf_read::{Events, TraceSet};
use row::Row;

/// Writes each event as a row of RFC 4180, with a column for each field.
pub struct Csv {
    columns: CsvColumns,
    streams: Vec<StreamColumns>,
    /// The `id` and `name` cells for each class of each trace.
    classes: Vec<Vec<Vec<u8>>>,
    /// The `trace` cell for each trace. It is empty if there is no such column.
    traces: Vec<Vec<u8>>,
    row: Row,
}

struct StreamColumns {
    trace: usize,
    /// Its `stream` cell.
    name: Vec<u8>,
    /// The offset of its last packet.
    packet: Option<u64>,
    /// The cells of that packet's context.
    context: Vec<u8>,
}

impl Csv {
    /// For the events of `set`. Only the classes for which `occurs(trace, class)` holds get columns
    /// for their fields.
    pub fn new(set: &TraceSet, occurs: impl Fn(usize, usize) -> bool) -> Self {
        let after_comma = |text: &str| {
            let mut out = vec![b','];
            cell::write_text(text.as_bytes(), &mut out);
            out
        };
        let stream = |index: usize| StreamColumns {
            trace: set.streams[index].trace,
            name: after_comma(set.stream_file(index).name()),
            packet: None,
            context: Vec::new(),
        };
        let class = |class: &EventClass| {
            let name = class.name.as_deref().map_or(vec![b','], after_comma);
            [format!(",{}", class.id).into_bytes(), name].concat()
        };
        let classes =
            |trace: &ctf_read::Trace| trace.schema.metadata().events.iter().map(class).collect();
        let folder = |trace| match set.traces.len() {
            1 => Vec::new(),
            _ => after_comma(set.trace_path(trace)),
        };
        Self {
            columns: CsvColumns::new(set, &occurs),
            streams: (0..set.streams.len()).map(stream).collect(),
            classes: set.traces.iter().map(classes).collect(),
            traces: (0..set.traces.len()).map(folder).collect(),
            row: Row::default(),
        }
    }

    /// Appends the row that names the columns.
    pub fn write_header(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"time_ns,cycles,stream,id,name");
        if self.traces.len() > 1 {
            out.extend_from_slice(b",trace");
        }
        for name in &self.columns.names {
            out.push(b',');
            cell::write_name(name, out);
        }
        out.extend_from_slice(b"\r\n");
    }
}

impl LineFormat for Csv {
    fn write(&mut self, stream: usize, events: &Events<'_>, out: &mut Vec<u8>) {
        let Self { columns, row, .. } = self;
        let StreamColumns { trace, name, packet, context } = &mut self.streams[stream];
        let (metadata, layout) = (events.schema().metadata(), &columns.traces[*trace]);
        for event in events.iter() {
            match event.time().zip(event.cycles()) {
                Some((time, cycles)) => {
                    decimal(time.0, out);
                    out.push(b',');
                    decimal(cycles.0, out);
                }
                None => out.push(b','),
            }
            out.extend_from_slice(name);
            out.extend_from_slice(&self.classes[*trace][event.class_index()]);
            out.extend_from_slice(&self.traces[*trace]);
            if packet.replace(event.packet_offset()) != Some(event.packet_offset()) {
                context.clear();
                event.visit_packet(&mut (), &mut row.start(metadata, layout));
                row.write(0..columns.of_packets, context);
            }
            out.extend_from_slice(context);
            event.visit(&mut (), &mut row.start(metadata, layout));
            row.write(columns.of_packets..columns.names.len(), out);
            out.extend_from_slice(b"\r\n");
        }
    }
}
