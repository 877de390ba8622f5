//! Watching the events of a link as they come, for a trigger.

mod bound;
mod screen;
mod watch;

pub use bound::SpanBound;
pub use watch::{Overrun, Seen, SpanWatch};

use crate::{FileInfo, Schema, Stream, Trace, TraceSet};
use std::sync::Arc;

/// What filters and rules are compiled for, where streams of these names have no files.
pub fn trace_set(schema: &Arc<Schema>, streams: impl Iterator<Item = String>) -> TraceSet {
    let paths = ["metadata".to_owned()].into_iter().chain(streams);
    let files: Vec<_> = paths.map(|path| FileInfo { path, size: 0 }).collect();
    TraceSet {
        traces: vec![Trace {
            metadata_file: 0,
            text: String::new(),
            schema: schema.clone(),
            addresses: Default::default(),
        }],
        streams: (1..files.len()).map(|file| Stream { trace: 0, file, makeup: None }).collect(),
        tracks: (1..files.len()).map(|end| end - 1..end).collect(),
        files,
        ..TraceSet::default()
    }
}
