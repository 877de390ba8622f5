//! Writing the fields of events into a template.

use crate::Drain;
use crate::digits::Snippet;
use crate::fixed_line::FixedLine;
use crate::number::IntegerValue;
use crate::template::{LineTemplate, Punctuation};
use ctf_core::program::Field;
use ctf_core::{FieldId, Place, Program, Visitor, WideInteger, Window};
use ctf_metadata::{Encoding, Integer, Kind, Mapping, Metadata};
use ctf_read::{Event, Schema, Trace, TraceSet};
use std::cell::OnceCell;
use std::io::Write;

/// An array of bits can take thousands of times its size as text.
const DRAINED_BYTES: usize = 1 << 20;

/// How a format writes values.
pub(crate) trait Style: Punctuation {
    /// Whether an address is followed by its name.
    const HAS_NAMES: bool = false;

    /// For an enumeration or a bit map, `labels` has its mappings and the indexes of those that apply.
    fn integer(
        &self,
        class: &Integer,
        number: IntegerValue<'_>,
        labels: Option<(&[Mapping], &[u32])>,
        out: &mut Vec<u8>,
    );
    fn float(value: f64, out: &mut Vec<u8>);
    /// `text` claims to be UTF-8.
    fn string(text: &[u8], out: &mut Vec<u8>);
    fn blob(bytes: &[u8], out: &mut Vec<u8>);
    /// What precedes an element.
    fn element(index: u64, shows_index: bool, out: &mut Vec<u8>);
}

/// Writes the contexts and payloads of the events of a set of traces.
pub(crate) struct FieldsFormat<S> {
    templates: Vec<LineTemplate>,
    /// For each class of each trace, once it has occurred.
    fixed_lines: Vec<Vec<OnceCell<Option<FixedLine>>>>,
    /// For each stream: its trace, the offset of its last packet, and that packet's context as text.
    streams: Vec<(usize, Option<u64>, Snippet)>,
    labels: Vec<u32>,
    style: S,
}

impl<S: Style> FieldsFormat<S> {
    pub fn new(set: &TraceSet, style: S) -> Self {
        let template = |trace: &Trace| {
            let addresses = trace.addresses.clone().filter(|_| S::HAS_NAMES);
            LineTemplate::new(&style, trace.schema.metadata()).naming(addresses)
        };
        Self {
            templates: set.traces.iter().map(template).collect(),
            fixed_lines: (set.traces.iter())
                .map(|trace| {
                    trace.schema.metadata().events.iter().map(|_| OnceCell::new()).collect()
                })
                .collect(),
            streams: set
                .streams
                .iter()
                .map(|stream| (stream.trace, None, Snippet::default()))
                .collect(),
            labels: Vec::new(),
            style,
        }
    }

    pub fn trace_of(&self, stream: usize) -> usize {
        self.streams[stream].0
    }

    #[inline(always)]
    pub fn write(
        &mut self,
        (stream, schema): (usize, &Schema),
        event: &Event<'_>,
        out: &mut Vec<u8>,
        drain: Drain<'_>,
    ) {
        let (trace, packet, context) = &self.streams[stream];
        let (trace, class) = (*trace, event.class_index());
        match *packet == Some(event.packet_offset()) {
            true => context.write(out),
            false => self.enter_packet(stream, event, out),
        }
        let (template, labels, style) = (&self.templates[trace], &mut self.labels, &self.style);
        let line =
            self.fixed_lines[trace][class].get_or_init(|| FixedLine::new(schema, class, template));
        let Some((line, (run, window))) =
            line.as_ref().and_then(|line| Some((line, event.first_run(line.align)?)))
        else {
            return FieldWriter {
                metadata: schema.metadata(),
                template,
                labels,
                out,
                drain: Some(drain),
                style,
            }
            .visit(event);
        };
        line.write((run, window), out, |field, out| {
            FieldWriter { metadata: schema.metadata(), template, labels, out, drain: None, style }
                .visit_field(schema.program(), field, run, window);
        });
    }

    #[inline(never)]
    fn enter_packet(&mut self, stream: usize, event: &Event<'_>, out: &mut Vec<u8>) {
        let (Self { templates, streams, labels, style, .. }, start) = (self, out.len());
        let (trace, packet, context) = &mut streams[stream];
        let (metadata, template) = (event.metadata(), &templates[*trace]);
        event.visit_packet(
            &mut (),
            &mut FieldWriter { metadata, template, labels, out, drain: None, style },
        );
        (*packet, *context) = (Some(event.packet_offset()), Snippet::new(&out[start..]));
    }
}

pub(crate) struct FieldWriter<'a, S> {
    pub metadata: &'a Metadata,
    pub template: &'a LineTemplate,
    /// Scratch space.
    pub labels: &'a mut Vec<u32>,
    pub out: &'a mut Vec<u8>,
    pub drain: Option<Drain<'a>>,
    pub style: &'a S,
}

impl<S: Style> FieldWriter<'_, S> {
    #[inline(never)]
    fn visit(mut self, event: &Event<'_>) {
        event.visit(&mut (), &mut self);
    }

    #[inline(never)]
    fn visit_field(mut self, program: &Program<'_>, field: &Field, run: u64, window: Window<'_>) {
        program.visit_field(field, run, window, &mut self);
    }

    #[inline(always)]
    fn value(&mut self, field: FieldId, write: impl FnOnce(&Kind, &mut Vec<u32>, &mut Vec<u8>)) {
        let step = self.template.step(field);
        if step.is_shown {
            step.before.write(self.out);
            write(&self.metadata[field].kind, self.labels, self.out);
            if !step.after.is_empty() {
                step.after.write(self.out);
            }
        }
    }

    #[inline(always)]
    fn integer(&mut self, place: Place, number: IntegerValue<'_>) {
        let step = self.template.step(place.field);
        if !step.is_decimal {
            return self.other_integer(place, number);
        }
        step.before.write(self.out);
        number.write_decimal(self.out);
        if !step.after.is_empty() {
            step.after.write(self.out);
        }
    }

    #[inline(never)]
    fn other_integer(&mut self, place: Place, number: IntegerValue<'_>) {
        let addresses = self.template.addresses.as_deref().filter(|_| S::HAS_NAMES);
        let style = self.style;
        self.value(place.field, |kind, found, out| {
            let Kind::Integer(class) = kind else { return };
            let mappings = class.meaning.labels(|| number.value(), number.words(), found);
            style.integer(class, number, mappings.map(|mappings| (mappings, &found[..])), out);
            let name =
                addresses.and_then(|its| its.name(place.field, number.value()?.try_into().ok()?));
            if let Some(name) = name {
                write!(out, " <{name}>").expect("a vector takes all");
            }
        });
    }

    fn open(&mut self, field: FieldId) {
        let step = self.template.step(field);
        if step.is_shown {
            step.before.write(self.out);
            self.out.extend_from_slice(step.brackets[0].as_bytes());
        }
    }
}

/// Writes `text` in quotes, up to its NUL, if no format would escape any of it.
#[inline]
pub(crate) fn write_plain(text: &[u8], out: &mut Vec<u8>) -> bool {
    const IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], b' ');
        while byte <= b'~' {
            table[byte as usize] = !matches!(byte, b'"' | b'\'' | b'?' | b'\\');
            byte += 1;
        }
        table
    };
    let length = text.iter().position(|&byte| !IS_PLAIN[usize::from(byte)]).unwrap_or(text.len());
    let is_plain = text.get(length).is_none_or(|&byte| byte == 0);
    if is_plain {
        out.push(b'"');
        out.extend_from_slice(&text[..length]);
        out.push(b'"');
    }
    is_plain
}

impl<S: Style> Visitor for FieldWriter<'_, S> {
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.integer(place, IntegerValue::Unsigned(value));
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        self.integer(place, IntegerValue::Signed(value));
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.integer(place, IntegerValue::Wide(value));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.value(place.field, |_, _, out| {
            out.extend(if value { "true" } else { "false" }.bytes())
        });
    }

    fn float(&mut self, place: Place, value: f64) {
        self.value(place.field, |_, _, out| S::float(value, out));
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.value(place.field, |kind, _, out| match kind {
            Kind::Text { encoding: Encoding::Utf8, .. } if write_plain(value, out) => {}
            Kind::Text { encoding, .. } => S::string(&encoding.decode(value), out),
            _ => S::blob(value, out),
        });
    }

    fn empty(&mut self, place: Place) {
        self.value(place.field, |kind, _, out| {
            out.extend(
                if matches!(kind, Kind::Structure(_)) { S::EMPTY_STRUCTURE } else { S::ABSENT }
                    .bytes(),
            );
        });
    }

    fn array(&mut self, place: Place, _: u64) {
        self.open(place.field);
    }

    #[inline(always)]
    fn element(&mut self, field: FieldId, index: u64) {
        let step = self.template.step(field);
        if step.is_shown {
            if self.out.len() > DRAINED_BYTES
                && let Some(drain) = &mut self.drain
            {
                drain(self.out);
            }
            S::element(index, step.shows_indexes, self.out);
        }
    }

    fn option(&mut self, place: Place, _: u32) {
        self.open(place.field);
    }

    fn leave(&mut self, field: FieldId) {
        let step = self.template.step(field);
        if step.is_shown {
            self.out.extend_from_slice(step.brackets[1].as_bytes());
            step.after.write(self.out);
        }
    }
}
