//! The lines that Babeltrace 2 prints.

mod float;
mod time;
mod values;

pub use time::TimeStyle;

use crate::digits::Snippet;
use crate::fields::FieldsFormat;
use crate::{Drain, LineFormat};
use ctf_firmware::LogFormat;
use ctf_metadata::{Metadata, Printable};
use ctf_read::{Events, Trace, TraceSet};
use time::TimeWriter;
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
}

impl TextOptions {
    /// What Babeltrace shows, with times in this style.
    pub fn new(time: TimeStyle) -> Self {
        Self { time, delta: true, trace_paths: false, messages: false }
    }
}

/// Writes each event as a line for people to read.
pub struct Text {
    fields: FieldsFormat<Pretty>,
    times: TimeWriter,
    /// What stands between the time and the fields, for each class of each trace.
    titles: Vec<Vec<Snippet>>,
    /// For each trace, what precedes its titles, and the formats that are filled in.
    logs: Vec<(String, Vec<Option<LogFormat>>)>,
}

impl Text {
    /// For the events of `set`.
    pub fn new(set: &TraceSet, options: TextOptions) -> Self {
        let describe = |(index, trace): (usize, &Trace)| {
            let metadata = trace.schema.metadata();
            let origin = origin(metadata, options.trace_paths.then(|| set.trace_path(index)));
            let logs = if options.messages { LogFormat::of_classes(metadata) } else { Vec::new() };
            (titles(metadata, &origin), (origin, logs))
        };
        let (titles, logs) = set.traces.iter().enumerate().map(describe).unzip();
        Self { fields: FieldsFormat::new(set), times: TimeWriter::new(options), titles, logs }
    }
}

fn origin(metadata: &Metadata, path: Option<&str>) -> String {
    let setting = |name| metadata.setting(name).map(ToString::to_string);
    let origin =
        [setting("hostname"), setting("procname"), setting("vpid").map(|pid| format!("({pid})"))];
    let origin: Vec<_> =
        path.map(str::to_owned).into_iter().chain(origin.into_iter().flatten()).collect();
    let origin = if origin.is_empty() { String::new() } else { origin.join(":") + " " };
    Printable(&origin).to_string()
}

fn titles(metadata: &Metadata, origin: &str) -> Vec<Snippet> {
    let names = metadata.events.iter().map(|class| class.name.as_deref().unwrap_or("<unknown>"));
    names.map(|name| Snippet::new(format!("{origin}{}: ", Printable(name)).as_bytes())).collect()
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
        let (origin, logs) = &self.logs[self.fields.trace_of(stream)];
        for event in events.iter() {
            self.times.write(&event, out);
            if let Some(Some(log)) = logs.get(event.class_index()) {
                out.extend(format!("{origin}log: {}\n", Printable(&log.message(&event))).bytes());
                continue;
            }
            titles[event.class_index()].write(out);
            self.fields.write(stream, &event, out, drain);
            out.push(b'\n');
        }
    }

    fn last_time(&mut self) -> Option<&mut Option<i128>> {
        Some(&mut self.times.last)
    }
}
