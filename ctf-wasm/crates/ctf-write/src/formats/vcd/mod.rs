//! A value change dump. A first pass finds the signals, since they must be declared before any change.

mod spelling;

use super::time_axis::TimeAxis;
use super::track_of;
use super::values::{Occurrences, labels, name_of_class, shown_fields};
use crate::number::decimal;
use crate::writer::{FileId, Namer, Outbox, PassOrder, Writer, Written};
use ctf_core::Nanos;
use ctf_encode::{RawCell, RawValues};
use ctf_metadata::{Kind, Scope};
use ctf_read::{Event, Events, Problem, TraceSet};
use foldhash::HashMap;
use spelling::{SignalSource, code, describe, identifier, open_scope, write_text, write_value};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The elements of an array that get a signal even when there are `MOST_SIGNALS`.
const ELEMENTS: usize = 64;
const MOST_SIGNALS: usize = 250_000;
/// The memory for changes that wait for events which were written late.
const HELD_BYTES: usize = 64 << 20;
const BYTES_PER_HELD_CHANGE: usize = 128;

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
    signal_count: usize,
    is_declared: bool,
    has_long_arrays: bool,
    times: TimeAxis,
    /// The earliest time, and the latest that is written.
    origin: Option<Nanos>,
    now: Option<Nanos>,
    /// How far any event is behind those before it, in nanoseconds.
    lateness: i128,
    /// By time and arrival: the stream, the signal and its new value.
    held: BTreeMap<(Nanos, u64), (usize, SignalSource, Vec<u8>)>,
    held_bytes: usize,
    arrivals: u64,
    has_misplaced: bool,
    raw: RawValues,
    occurrences: Occurrences,
    change: Vec<u8>,
}

impl Vcd {
    pub fn new(set: &Arc<TraceSet>, name: &str, out: &mut Outbox) -> Self {
        let (scopes, times, origin, now, raw, occurrences, change) = Default::default();
        Self {
            set: set.clone(),
            file: out.create(name),
            shown: shown_fields(set),
            signals: set.streams.iter().map(|_| HashMap::default()).collect(),
            scopes,
            signal_count: 0,
            is_declared: false,
            has_long_arrays: false,
            times,
            origin,
            now,
            lateness: 0,
            held: BTreeMap::new(),
            held_bytes: 0,
            arrivals: 0,
            has_misplaced: false,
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
        (stream, time): (usize, Nanos),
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
                self.signal_count += 1;
                self.scopes.entry(stream).or_default().entry(scope).or_default().push(source);
                Signal { code: String::new(), last: Vec::new() }
            });
            return;
        }
        let mut change = std::mem::take(&mut self.change);
        change.clear();
        value(&self.raw, &mut change);
        if self.lateness == 0 {
            self.write((stream, time), source, &mut change, out);
            self.change = change;
        } else {
            self.held_bytes += BYTES_PER_HELD_CHANGE + change.len();
            self.arrivals += 1;
            self.held.insert((time, self.arrivals), (stream, source, change));
        }
    }

    /// Writes a signal's new value, for which `change` gets a buffer to use again.
    #[inline]
    fn write(
        &mut self,
        (stream, time): (usize, Nanos),
        source: SignalSource,
        change: &mut Vec<u8>,
        out: &mut Outbox,
    ) {
        self.has_misplaced |= self.now > Some(time);
        if self.now < Some(time) {
            self.now = Some(time);
            out.write(self.file, |out| {
                out.push(b'#');
                let since = time.0 - self.origin.unwrap_or_default().0;
                decimal(since.min(i64::MAX.into()) as u64, out);
                out.push(b'\n');
            });
        }
        let Some(Signal { code, last }) = self.signals[stream].get_mut(&source) else { return };
        if last != change || matches!(source, SignalSource::Event(_)) {
            std::mem::swap(last, change);
            out.write(self.file, |out| {
                [&last[..], code.as_bytes(), b"\n"]
                    .iter()
                    .for_each(|part| out.extend_from_slice(part))
            });
        }
    }

    /// Writes the changes that are held, up to the time `until`.
    fn release(&mut self, until: Nanos, out: &mut Outbox) {
        while let Some(first) = self.held.first_entry()
            && (first.key().0 <= until || self.held_bytes > HELD_BYTES)
        {
            let ((time, _), (stream, source, mut change)) = first.remove_entry();
            self.held_bytes -= BYTES_PER_HELD_CHANGE + change.len();
            self.write((stream, time), source, &mut change, out);
        }
    }

    fn event(&mut self, stream: usize, event: &Event<'_>, out: &mut Outbox) {
        let (time, metadata, trace) =
            (self.times.place(stream, event), event.metadata(), self.set.streams[stream].trace);
        let latest = self.times.latest().unwrap_or(time);
        if self.is_declared {
            self.release(Nanos(latest.0 - self.lateness), out);
        } else {
            self.origin = Some(self.origin.map_or(time, |origin| origin.min(time)));
            self.lateness = self.lateness.max(latest.0 - time.0);
        }
        self.set(
            (stream, time),
            event,
            SignalSource::Name,
            |_, out| write_text(&name_of_class(event.class()), out),
            out,
        );
        self.set(
            (stream, time),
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
            let has_signal = element < ELEMENTS
                || self.signal_count < MOST_SIGNALS
                || self.signals[stream].contains_key(&SignalSource::Value(field, element));
            self.has_long_arrays |= !has_signal;
            if has_signal {
                self.set(
                    (stream, time),
                    event,
                    SignalSource::Value(field, element),
                    |raw, out| write_value(metadata, raw, cell, out),
                    out,
                );
                if kind.has_labels() {
                    let write = |raw: &RawValues, out: &mut Vec<u8>| {
                        write_text(&labels(metadata, raw, cell).unwrap_or_default(), out)
                    };
                    self.set(
                        (stream, time),
                        event,
                        SignalSource::Labels(field, element),
                        write,
                        out,
                    );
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
            std::mem::take(&mut self.times).report_changes(out);
            self.is_declared = true;
        } else if done == 2 {
            self.release(self.times.latest().unwrap_or_default(), out);
            // A viewer ends at the last time, where the last values would have no width.
            let end = self
                .now
                .zip(self.origin)
                .map_or(0, |(now, origin)| (now.0 - origin.0 + 1).min(i64::MAX.into()));
            out.append(self.file, format!("#{end}\n").as_bytes());
            if self.has_misplaced {
                out.change(
                    "events that are too late to sort get the time of the one before".into(),
                );
            }
            if self.has_long_arrays {
                out.change(format!("beyond {MOST_SIGNALS} signals, an array gives only its first {ELEMENTS} elements"));
            }
        }
        Ok((done < 2).then_some(PassOrder::Time))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        let TraceSet { tracks, streams, .. } = &*self.set;
        let track = &tracks[track_of(&self.set, stream)];
        let first = track.start
            + streams[track.start..stream]
                .iter()
                .rposition(|its| its.trace != streams[stream].trace)
                .map_or(0, |at| at + 1);
        events.iter().for_each(|event| self.event(first, &event, out));
        Ok(())
    }

    fn problem(&mut self, _: usize, problem: &Problem, _: &mut Outbox) {
        self.times.note(&self.set, problem);
    }
}
