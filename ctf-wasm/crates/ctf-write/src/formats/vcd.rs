//! A value change dump. A first pass finds the signals, since they must be declared before any change.

use super::values::{
    MonotonicTimes, Occurrences, ScalarValue, hexadecimal, is_in_array, labels, name_of_class,
    shown_fields,
};
use crate::number::decimal;
use crate::writer::{FileId, Namer, Outbox, PassOrder, Writer, Written};
use ctf_core::{FieldId, Nanos};
use ctf_encode::{RawCell, RawValues};
use ctf_metadata::{Kind, Metadata, Scope};
use ctf_read::{Event, Events, TraceSet};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The elements of an array that get a signal.
const ELEMENTS: usize = 64;

/// What a signal shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum SignalSource {
    /// The name of a stream's last event.
    Name,
    /// That an event of a class happens.
    Event(usize),
    /// One occurrence of a field.
    Value(FieldId, usize),
    Labels(FieldId, usize),
}

struct Signal {
    code: String,
    /// Its last change, which is not repeated.
    last: Vec<u8>,
}

pub(crate) struct Vcd {
    set: Arc<TraceSet>,
    file: FileId,
    shown: Vec<Vec<bool>>,
    /// The signals of each stream. The files of a track use those of its first file in the same
    /// trace.
    signals: Vec<HashMap<SignalSource, Signal>>,
    /// By stream, and by the name of the class or the context.
    scopes: BTreeMap<usize, BTreeMap<(String, usize), Vec<SignalSource>>>,
    is_declared: bool,
    has_long_arrays: bool,
    monotonic: MonotonicTimes,
    origin: Option<Nanos>,
    now: Option<Nanos>,
    raw: RawValues,
    occurrences: Occurrences,
    change: Vec<u8>,
}

impl Vcd {
    pub fn new(set: &Arc<TraceSet>, name: &str, out: &mut Outbox) -> Self {
        let (scopes, monotonic, origin, now, raw, occurrences, change) = Default::default();
        Self {
            set: set.clone(),
            file: out.create(name),
            shown: shown_fields(set),
            signals: set.streams.iter().map(|_| HashMap::default()).collect(),
            scopes,
            is_declared: false,
            has_long_arrays: false,
            monotonic,
            origin,
            now,
            raw,
            occurrences,
            change,
        }
    }

    fn declare(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"$version ctf-wasm $end\n$comment Time 0 is ");
        out.extend(self.origin.unwrap_or_default().to_string().bytes());
        out.extend_from_slice(b" s from the clock's origin. $end\n$timescale 1 ns $end\n");
        let (mut streams, mut count) = (Namer::default(), 0);
        for (&stream, scopes) in &self.scopes {
            let metadata = self.set.traces[self.set.streams[stream].trace].schema.metadata();
            let mut names = Namer::default();
            open_scope(&streams.unique(&identifier(self.set.stream_file(stream).name())), out);
            for ((scope, _), sources) in scopes {
                let (is_nested, mut inner) = (!scope.is_empty(), Namer::default());
                if is_nested {
                    open_scope(&names.unique(&identifier(scope)), out);
                }
                for &source in sources {
                    let (code, (kind, name)) = (code(count), describe(metadata, source));
                    let name =
                        if is_nested { &mut inner } else { &mut names }.unique(&identifier(&name));
                    out.extend(format!("$var {kind} {code} {name} $end\n").bytes());
                    self.signals[stream].insert(source, Signal { code, last: Vec::new() });
                    count += 1;
                }
                out.extend(is_nested.then_some(b"$upscope $end\n").into_iter().flatten());
            }
            out.extend_from_slice(b"$upscope $end\n");
        }
        out.extend_from_slice(b"$enddefinitions $end\n");
    }

    /// In the first pass it notes the signal, and in the second writes what `value` makes.
    fn set(
        &mut self,
        stream: usize,
        event: &Event<'_>,
        source: SignalSource,
        value: impl FnOnce(&RawValues, &mut Vec<u8>),
        out: &mut Outbox,
    ) {
        if !self.is_declared {
            self.signals[stream].entry(source).or_insert_with(|| {
                let scope = match source {
                    SignalSource::Name => (String::new(), 0),
                    SignalSource::Value(field, _) | SignalSource::Labels(field, _)
                        if event.metadata()[field].scope == Scope::CommonContext =>
                    {
                        (Scope::CommonContext.name().into(), usize::MAX)
                    }
                    _ => (name_of_class(event.class()), event.class_index()),
                };
                self.scopes.entry(stream).or_default().entry(scope).or_default().push(source);
                Signal { code: String::new(), last: Vec::new() }
            });
        } else if let Some(Signal { code, last }) = self.signals[stream].get_mut(&source) {
            self.change.clear();
            value(&self.raw, &mut self.change);
            if *last != self.change || matches!(source, SignalSource::Event(_)) {
                std::mem::swap(last, &mut self.change);
                out.write(self.file, |out| {
                    [&last[..], code.as_bytes(), b"\n"]
                        .iter()
                        .for_each(|part| out.extend_from_slice(part))
                });
            }
        }
    }

    fn event(&mut self, stream: usize, event: &Event<'_>, out: &mut Outbox) {
        let (time, metadata, trace) =
            (self.monotonic.time(event), event.metadata(), self.set.streams[stream].trace);
        let origin = *self.origin.get_or_insert(time);
        if self.is_declared && self.now.replace(time) != Some(time) {
            out.write(self.file, |out| {
                out.push(b'#');
                decimal((time.0 - origin.0).min(i64::MAX.into()) as u64, out);
                out.push(b'\n');
            });
        }
        self.set(
            stream,
            event,
            SignalSource::Name,
            |_, out| write_text(&name_of_class(event.class()), out),
            out,
        );
        self.set(
            stream,
            event,
            SignalSource::Event(event.class_index()),
            |_, out| out.push(b'1'),
            out,
        );
        // Of an event with too many values, the first ones are there.
        self.has_long_arrays |= !self.raw.record_event(event, false);
        self.occurrences.next_event(metadata);
        for index in 0..self.raw.cells.len() {
            let cell @ RawCell { field, .. } = self.raw.cells[index];
            let kind = &metadata[field].kind;
            if metadata[field].extent > 1 && !matches!(kind, Kind::Text { .. })
                || !self.shown[trace][field.0 as usize]
            {
                continue;
            }
            let element = self.occurrences.add(field);
            self.has_long_arrays |= element >= ELEMENTS;
            if element < ELEMENTS {
                self.set(
                    stream,
                    event,
                    SignalSource::Value(field, element),
                    |raw, out| write_value(metadata, raw, cell, out),
                    out,
                );
                if kind.has_labels() {
                    let write = |raw: &RawValues, out: &mut Vec<u8>| {
                        write_text(&labels(metadata, raw, cell).unwrap_or_default(), out)
                    };
                    self.set(stream, event, SignalSource::Labels(field, element), write, out);
                }
            }
        }
    }
}

impl Writer for Vcd {
    fn passes(&self) -> u32 {
        2
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        if done == 1 {
            out.write(self.file, |out| self.declare(out));
            std::mem::take(&mut self.monotonic).report_changes(out);
            self.is_declared = true;
        } else if done == 2 {
            // A viewer ends at the last time, where the last values would have no width.
            let end = self
                .now
                .zip(self.origin)
                .map_or(0, |(now, origin)| (now.0 - origin.0 + 1).min(i64::MAX.into()));
            out.append(self.file, format!("#{end}\n").as_bytes());
            if self.has_long_arrays {
                out.change(format!("only the first {ELEMENTS} elements of an array are signals"));
            }
        }
        Ok((done < 2).then_some(PassOrder::Time))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        let TraceSet { tracks, streams, .. } = &*self.set;
        let track = &tracks[tracks.partition_point(|track| track.end <= stream)];
        let first = track.start
            + streams[track.start..stream]
                .iter()
                .rposition(|its| its.trace != streams[stream].trace)
                .map_or(0, |at| at + 1);
        events.iter().for_each(|event| self.event(first, &event, out));
        Ok(())
    }
}

fn open_scope(name: &str, out: &mut Vec<u8>) {
    out.extend(format!("$scope module {name} $end\n").bytes());
}

fn identifier(text: &str) -> String {
    let name = text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("_{name}") }
}

/// Letters alone, so that none looks like a keyword or a time.
fn code(number: usize) -> String {
    let digits = std::iter::successors(Some(number), |rest| (*rest >= 26).then_some(rest / 26));
    digits.map(|rest| char::from(b'a' + (rest % 26) as u8)).collect()
}

fn width(kind: &Kind) -> u32 {
    if kind.integer().is_some_and(|integer| integer.is_boolean()) {
        1
    } else {
        kind.layout().map_or(64, |layout| layout.bits)
    }
}

/// A signal's type with its width, and its name.
fn describe(metadata: &Metadata, source: SignalSource) -> (String, String) {
    let (field, element) = match source {
        SignalSource::Name => return ("string 1".into(), "event".into()),
        SignalSource::Event(_) => return ("event 1".into(), "occurs".into()),
        SignalSource::Value(field, element) | SignalSource::Labels(field, element) => {
            (field, element)
        }
    };
    let path = metadata.path(field);
    let name = path.split_once('.').map_or(&*path, |(_, name)| name);
    let name =
        if is_in_array(metadata, field) { format!("{name}_{element}") } else { name.to_owned() };
    match (source, &metadata[field].kind) {
        (SignalSource::Labels(..), _) => ("string 1".into(), name + "_label"),
        (_, kind @ Kind::Integer(integer)) => {
            (format!("{} {}", if integer.signed { "integer" } else { "wire" }, width(kind)), name)
        }
        (_, Kind::Float { .. }) => ("real 64".into(), name),
        _ => ("string 1".into(), name),
    }
}

fn write_value(metadata: &Metadata, raw: &RawValues, cell: RawCell, out: &mut Vec<u8>) {
    match (ScalarValue::of(metadata, raw, cell), width(&metadata[cell.field].kind)) {
        (Some(ScalarValue::Boolean(value)), _) => out.push(b'0' + u8::from(value)),
        (Some(ScalarValue::Float(value)), _) => out.extend(format!("r{value:?} ").bytes()),
        (Some(ScalarValue::Text(text)), _) => write_text(&text, out),
        (Some(ScalarValue::Blob(bytes)), _) => write_text(&hexadecimal(&bytes), out),
        (_, 1) => out.push(b'0' + (cell.value.word() & 1) as u8),
        (_, bits) => {
            let start = out.len() + 1;
            out.push(b'b');
            for low in (0..bits).step_by(64).rev() {
                let (word, count) = (raw.bits_from(cell.value, low), (bits - low).min(64));
                let count =
                    if out.len() == start { count.min(64 - word.leading_zeros()) } else { count };
                out.extend((0..count).rev().map(|bit| b'0' + (word >> bit & 1) as u8));
            }
            out.extend_from_slice(if out.len() == start { b"0 " } else { b" " });
        }
    }
}

/// A string value, which is GTKWave's extension, with octal escapes for what would end the word.
/// Surfer reads a value that has any escape as Latin-1, so text that is not ASCII gets look-alikes.
fn write_text(text: &str, out: &mut Vec<u8>) {
    let look_alike = |letter: char| match letter {
        ' ' => '\u{a0}',
        '\\' => '\u{29f5}',
        ..' ' => char::from_u32(0x2400 + u32::from(letter)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    out.push(b's');
    if !text.is_ascii() {
        out.extend(text.chars().map(look_alike).collect::<String>().bytes());
        return out.push(b' ');
    }
    for byte in text.bytes() {
        match byte {
            b'!'..=b'~' if !b"\\$".contains(&byte) => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b' ');
}
