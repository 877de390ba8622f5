//! Writing the fields of events into a template.

use crate::Drain;
use crate::digits::Snippet;
use crate::number::IntegerValue;
use crate::template::{LineTemplate, Punctuation};
use ctf_core::{FieldId, Place, Visitor, WideInteger};
use ctf_metadata::{Encoding, Integer, Kind, Mapping, Metadata};
use ctf_read::{Event, Trace, TraceSet};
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

    #[inline]
    pub fn write(&mut self, stream: usize, event: &Event<'_>, out: &mut Vec<u8>, drain: Drain<'_>) {
        let (trace, packet, context) = &mut self.streams[stream];
        let (metadata, template, labels) =
            (event.metadata(), &self.templates[*trace], &mut self.labels);
        let mut writer =
            FieldWriter { metadata, template, labels, out, drain: None, style: &self.style };
        if packet.replace(event.packet_offset()) == Some(event.packet_offset()) {
            context.write(writer.out);
        } else {
            let start = writer.out.len();
            event.visit_packet(&mut (), &mut writer);
            *context = Snippet::new(&writer.out[start..]);
        }
        writer.drain = Some(drain);
        event.visit(&mut (), &mut writer);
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
