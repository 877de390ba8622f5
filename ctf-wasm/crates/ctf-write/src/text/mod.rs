//! The lines that Babeltrace 2 prints.

mod float;
mod style;
mod time;
mod title;
mod values;

pub use style::{Colours, HeaderField, ShownNames};
pub use time::TimeStyle;

use crate::digits::Snippet;
use crate::fields::FieldsFormat;
use crate::{Drain, LineFormat};
use ctf_firmware::LogFormat;
use ctf_metadata::Printable;
use ctf_read::{Cycles, Events, Nanos, Trace, TraceSet};
use time::TimeWriter;
use title::title;
use values::Pretty;

/// How to write text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextOptions {
    /// How to write each event's time.
    pub time: TimeStyle,
    /// Whether to follow it with the time since the line before.
    pub delta: bool,
    /// Whether to say which trace it is from.
    pub trace_paths: bool,
    /// Whether to fill in the log lines of the recorder for firmware, which Babeltrace cannot.
    pub messages: bool,
    /// Which parts have their names before them.
    pub names: ShownNames,
    /// What stands before the name of each event.
    pub fields: Vec<HeaderField>,
    /// The colours.
    pub colours: Colours,
}

impl TextOptions {
    /// What Babeltrace shows, with times in this style.
    pub fn new(time: TimeStyle) -> Self {
        let (names, colours) = Default::default();
        let fields = HeaderField::USUAL.into();
        Self { time, delta: true, trace_paths: false, messages: false, names, fields, colours }
    }
}

/// Writes each event as a line for people to read.
pub struct Text {
    fields: FieldsFormat<Pretty>,
    times: TimeWriter,
    /// What stands between the time and the fields, for each class of each trace.
    titles: Vec<Vec<Snippet>>,
    /// For each class of each trace, the format that is filled in, if it has one.
    logs: Vec<Vec<Option<LogFormat>>>,
}

impl Text {
    /// For the events of `set`.
    pub fn new(set: &TraceSet, options: TextOptions) -> Self {
        let describe = |(index, trace): (usize, &Trace)| {
            let metadata = trace.schema.metadata();
            let logs = if options.messages { LogFormat::of_classes(metadata) } else { Vec::new() };
            let titles = metadata.events.iter().enumerate().map(|(number, class)| {
                let is_log = logs.get(number).is_some_and(Option::is_some);
                let name = if is_log { Some("log") } else { class.name.as_deref() };
                Snippet::new(
                    title((metadata, set.trace_path(index)), class, name, &options).as_bytes(),
                )
            });
            (titles.collect(), logs)
        };
        let (titles, logs) = set.traces.iter().enumerate().map(describe).unzip();
        let style = Pretty { names: options.names, colours: options.colours };
        Self {
            fields: FieldsFormat::new(set, style),
            times: TimeWriter::new(options),
            titles,
            logs,
        }
    }
}

impl LineFormat for Text {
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
        let titles = &self.titles[self.fields.trace_of(stream)];
        let logs = &self.logs[self.fields.trace_of(stream)];
        for event in events.iter() {
            self.times.write(&event, out);
            titles[event.class_index()].write(out);
            match logs.get(event.class_index()) {
                Some(Some(log)) => out.extend(Printable(&log.message(&event)).to_string().bytes()),
                _ => self.fields.write((stream, events.schema()), &event, out, drain),
            }
            out.push(b'\n');
        }
    }

    fn follow(&mut self, last: Option<(Nanos, Cycles)>) {
        self.times.follow(last);
    }
}
