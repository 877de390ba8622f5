//! The lines that Babeltrace 2 prints.

mod time;
mod values;

pub use time::{TimeStyle, write_seconds};

use crate::LineFormat;
use crate::fields::Fields;
use ctf_metadata::{Metadata, Printable};
use ctf_trace::{Events, TraceSet};
use time::Times;
use values::Pretty;

/// How to write text.
#[derive(Clone, Debug)]
pub struct TextOptions {
    /// How to write each event's time.
    pub time: TimeStyle,
    /// Whether to follow it with the time since the line before.
    pub delta: bool,
}

/// Writes each event as a line for people to read.
pub struct Text {
    fields: Fields<Pretty>,
    times: Times,
    /// What stands between the time and the fields, for each class of each trace.
    titles: Vec<Vec<String>>,
}

impl Text {
    /// For the events of `set`.
    pub fn new(set: &TraceSet, options: TextOptions) -> Self {
        let titles = set.traces.iter().map(|trace| titles(trace.schema.metadata())).collect();
        Self { fields: Fields::new(set), times: Times::new(options), titles }
    }
}

fn titles(metadata: &Metadata) -> Vec<String> {
    let setting = |name| metadata.setting(name).map(ToString::to_string);
    let origin =
        [setting("hostname"), setting("procname"), setting("vpid").map(|pid| format!("({pid})"))];
    let origin: Vec<_> = origin.into_iter().flatten().collect();
    let origin = if origin.is_empty() { String::new() } else { origin.join(":") + " " };
    let names = metadata.events.iter().map(|class| class.name.as_deref().unwrap_or("<unknown>"));
    names.map(|name| format!("{}{}: ", Printable(&origin), Printable(name))).collect()
}

impl LineFormat for Text {
    fn write(&mut self, stream: usize, events: &Events<'_>, out: &mut Vec<u8>) {
        let titles = &self.titles[self.fields.trace_of(stream)];
        for event in events.iter() {
            self.times.write(&event, out);
            out.extend_from_slice(titles[event.class_index()].as_bytes());
            self.fields.write(stream, &event, out);
            out.push(b'\n');
        }
    }
}
