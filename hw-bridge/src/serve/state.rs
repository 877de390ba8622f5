//! What the viewer is told of a capture. `www/src/live/capture.ts` has the same types.

use crate::capture::Ending;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub link: String,
    pub ending: Option<Ending>,
    pub bytes_per_second: f64,
    pub lost_packets: Option<u64>,
    pub lost_events: Option<u64>,
    pub rejected_bytes: u64,
    pub advice: Option<String>,
    /// How many runs came before those that are left. Their numbers are not used again.
    pub forgotten_runs: usize,
    pub runs: Vec<Run>,
}

/// One trace directory.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Run {
    #[serde(skip)]
    pub directory: PathBuf,
    pub name: String,
    pub files: Vec<File>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct File {
    pub name: String,
    /// Of what has been written whole.
    pub size: u64,
}
