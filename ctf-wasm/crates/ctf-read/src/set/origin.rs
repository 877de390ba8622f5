//! Deciding which traces are parts of one recording.

use super::TraceSet;
use ctf_metadata::{Setting, Uuid};

/// The recording that a trace is from. The files of one stream have the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The trace with this index stands alone.
    Trace(usize),
    /// LTTng draws a new UUID for each session, and rotates a session into folders that share it.
    /// Firmware has its UUID compiled in, so that says nothing about which board a trace is from.
    Session(Uuid),
}

/// The origin of the trace with this index.
pub fn origin(set: &TraceSet, trace: usize) -> Origin {
    let metadata = set.traces[trace].schema.metadata();
    let is_lttng = matches!(metadata.setting("tracer_name"), Some(Setting::Text(name)) if name.starts_with("lttng"));
    metadata.uuid.filter(|_| is_lttng).map_or(Origin::Trace(trace), Origin::Session)
}

/// If `hw-bridge` saved the folder at `path` for a trigger: the capture's folder, and what follows
/// the window's number, which tells the runs of a target apart.
pub fn capture_of_window(path: &str) -> Option<(&str, &str)> {
    let (capture, name) = path.rsplit_once(['/', '\\']).unwrap_or(("", path));
    let number = name.strip_prefix("window-")?;
    let run = number.trim_start_matches(|digit: char| digit.is_ascii_digit());
    (number.len() - run.len() >= 4).then_some((capture, run))
}
