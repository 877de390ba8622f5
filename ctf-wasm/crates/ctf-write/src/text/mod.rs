//! The lines that Babeltrace 2 prints.

mod float;
mod time;
mod values;

pub use time::TimeStyle;

use crate::digits::Snippet;
use crate::fields::FieldsFormat;
use crate::{Drain, LineFormat};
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
}

impl TextOptions {
    /// What Babeltrace shows, with times in this style.
    pub fn new(time: TimeStyle) -> Self {
        Self { time, delta: true, trace_paths: false }
    }
}

/// Writes each event as a line for people to read.
pub struct Text {
    fields: FieldsFormat<Pretty>,
    times: TimeWriter,
    /// What stands between the time and the fields, for each class of each trace.
    titles: Vec<Vec<Snippet>>,
}

impl Text {
    /// For the events of `set`.
    pub fn new(set: &TraceSet, options: TextOptions) -> Self {
        let titles = |(index, trace): (usize, &Trace)| {
            titles(trace.schema.metadata(), options.trace_paths.then(|| set.trace_path(index)))
        };
        let titles = set.traces.iter().enumerate().map(titles).collect();
        Self { fields: FieldsFormat::new(set), times: TimeWriter::new(options), titles }
    }
}

fn titles(metadata: &Metadata, path: Option<&str>) -> Vec<Snippet> {
    let setting = |name| metadata.setting(name).map(ToString::to_string);
    let origin =
        [setting("hostname"), setting("procname"), setting("vpid").map(|pid| format!("({pid})"))];
    let origin: Vec<_> =
        path.map(str::to_owned).into_iter().chain(origin.into_iter().flatten()).collect();
    let origin = if origin.is_empty() { String::new() } else { origin.join(":") + " " };
    let origin = Printable(&origin).to_string();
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
        for event in events.iter() {
            self.times.write(&event, out);
            titles[event.class_index()].write(out);
            self.fields.write(stream, &event, out, drain);
            out.push(b'\n');
        }
    }

    fn last_time(&mut self) -> Option<&mut Option<i128>> {
        Some(&mut self.times.last)
    }
}
