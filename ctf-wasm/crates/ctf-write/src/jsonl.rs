//! One JSON object a line.

use crate::digits::{Counter, Snippet};
use crate::fields::{FieldsFormat, Style};
use crate::number::{IntegerValue, decimal, hex_byte};
use crate::template::Punctuation;
use crate::{Drain, LineFormat};
use ctf_encode::json::write_string;
use ctf_firmware::LogFormat;
use ctf_metadata::{EventClass, Field, Integer, Mapping, Scope};
use ctf_read::{Events, TraceSet};

const TIME: &str = "{\"time_ns\":";

/// Writes each event as a JSON object, with every value exact.
pub struct JsonLines {
    fields: FieldsFormat<Json>,
    /// For each stream, its `stream` member, after `trace` if there are several.
    streams: Vec<Snippet>,
    /// The `id` and `name` members for each class of each trace.
    classes: Vec<Vec<Snippet>>,
    logs: Vec<Vec<Option<LogFormat>>>,
    time: Counter,
    cycles: Counter,
}

impl JsonLines {
    /// For the events of `set`.
    pub fn new(set: &TraceSet) -> Self {
        let stream = |stream: usize| {
            let mut text = Vec::new();
            if set.traces.len() > 1 {
                text.extend(b"\"trace\":");
                Json::string(set.trace_path(set.streams[stream].trace).as_bytes(), &mut text);
                text.push(b',');
            }
            text.extend(b"\"stream\":");
            Json::string(set.stream_file(stream).name().as_bytes(), &mut text);
            Snippet::new(&text)
        };
        let class = |class: &EventClass| {
            let mut text = format!(",\"id\":{}", class.id).into_bytes();
            if let Some(name) = &class.name {
                text.extend(b",\"name\":");
                Json::string(name.as_bytes(), &mut text);
            }
            Snippet::new(&text)
        };
        Self {
            fields: FieldsFormat::new(set, Json),
            logs: set
                .traces
                .iter()
                .map(|its| LogFormat::of_classes(its.schema.metadata()))
                .collect(),
            time: Counter::new(TIME),
            cycles: Counter::new(",\"cycles\":"),
            streams: (0..set.streams.len()).map(stream).collect(),
            classes: set
                .traces
                .iter()
                .map(|trace| trace.schema.metadata().events.iter().map(class).collect())
                .collect(),
        }
    }
}

impl LineFormat for JsonLines {
    fn write(&mut self, stream: usize, events: &Events<'_>, out: &mut Vec<u8>) {
        self.write_draining(stream, events, out, &mut |_| {});
    }

    fn write_draining(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        out: &mut Vec<u8>,
        drain: Drain<'_>,
    ) {
        let classes = &self.classes[self.fields.trace_of(stream)];
        let logs = &self.logs[self.fields.trace_of(stream)];
        for event in events.iter() {
            if let (Some(time), Some(cycles)) = (event.time(), event.cycles()) {
                if let Ok(narrow) = u64::try_from(time.0) {
                    self.time.write(narrow, out);
                } else {
                    out.extend_from_slice(TIME.as_bytes());
                    decimal(time.0, out);
                }
                self.cycles.write(cycles.0, out);
                out.push(b',');
            } else {
                out.push(b'{');
            }
            self.streams[stream].write(out);
            classes[event.class_index()].write(out);
            self.fields.write((stream, events.schema()), &event, out, drain);
            if let Some(Some(log)) = logs.get(event.class_index()) {
                out.extend_from_slice(b",\"message\":");
                write_string(&log.message(&event), out);
            }
            out.extend_from_slice(b"}\n");
        }
    }
}

pub(crate) struct Json;

impl Punctuation for Json {
    const STRUCTURE: [&str; 3] = ["{", ",", "}"];
    const ARRAY: [&str; 2] = ["[", "]"];
    const OPTION: [&str; 2] = ["", ""];
    const EMPTY_STRUCTURE: &str = "{}";
    const ABSENT: &str = "null";
    const HAS_BASES: bool = false;

    fn hides(field: &Field) -> bool {
        field.bookkeeping
    }

    fn scope(&self, scope: Scope, _: bool, out: &mut Vec<u8>) {
        out.push(b',');
        write_key(scope.name(), out);
    }

    fn member_name(&self, member: &Field, out: &mut Vec<u8>) {
        write_key(&member.name, out);
    }
}

fn write_key(name: &str, out: &mut Vec<u8>) {
    Json::string(name.as_bytes(), out);
    out.push(b':');
}

impl Style for Json {
    #[inline(always)]
    fn integer(
        &self,
        _: &Integer,
        number: IntegerValue<'_>,
        labels: Option<(&[Mapping], &[u32])>,
        out: &mut Vec<u8>,
    ) {
        let Some((mappings, found)) = labels else { return number.write_decimal(out) };
        out.extend_from_slice(b"{\"value\":");
        number.write_decimal(out);
        out.extend_from_slice(b",\"labels\":[");
        for (&mapping, index) in found.iter().zip(0..) {
            Self::element(index, false, out);
            Self::string(mappings[mapping as usize].label.as_bytes(), out);
        }
        out.extend_from_slice(b"]}");
    }

    fn float(value: f64, out: &mut Vec<u8>) {
        let mut buffer = zmij::Buffer::new();
        let text = match value {
            f64::INFINITY => "\"Infinity\"",
            f64::NEG_INFINITY => "\"-Infinity\"",
            _ if value.is_nan() => "\"NaN\"",
            _ => buffer.format_finite(value),
        };
        out.extend_from_slice(text.as_bytes());
    }

    fn string(text: &[u8], out: &mut Vec<u8>) {
        match str::from_utf8(text) {
            Ok(text) => write_string(text, out),
            Err(_) => write_string(&String::from_utf8_lossy(text), out),
        }
    }

    fn blob(bytes: &[u8], out: &mut Vec<u8>) {
        out.push(b'"');
        out.extend(bytes.iter().flat_map(|&byte| hex_byte(byte)));
        out.push(b'"');
    }

    #[inline]
    fn element(index: u64, _: bool, out: &mut Vec<u8>) {
        if index > 0 {
            out.push(b',');
        }
    }
}
