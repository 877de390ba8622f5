//! What a comparison reads of saved statistics.

use super::text::{self, Doubt, Text};
use crate::statistics::variation::{DurationVariation, Variation};
use ctf_causes::FindingKind;
use ctf_core::limits;
use ctf_metadata::{Aside, Printable, UnmarkedUtf16, decode_text};
use serde::Deserialize;

/// Why a file is no baseline.
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    /// It is over the limit.
    #[error("it is over the limit of {} MiB for saved statistics", limits::BASELINE_BYTES >> 20)]
    TooLarge,
    /// What it has is over a limit.
    #[error("{0}")]
    TooMuch(serde_json::Error),
    /// It has this on the line with this number.
    #[error("line {1}: {0}")]
    Aside(Aside, usize),
    /// Its encoding is not sure.
    #[error(transparent)]
    Encoding(#[from] UnmarkedUtf16),
    /// It is not JSON, or not of this kind.
    #[error("it is not what `ctf stats --json` writes: {}", Printable(&.0.to_string()))]
    Content(#[from] serde_json::Error),
}

/// The aside that `error` is about, if any.
fn aside_at(json: &str, error: &serde_json::Error) -> Option<BaselineError> {
    let line = json.split('\n').nth(error.line().checked_sub(1)?).filter(|_| error.is_syntax())?;
    let aside = Aside::at(line.as_bytes().get(error.column().checked_sub(1)?..)?)?;
    Some(BaselineError::Aside(aside, error.line()))
}

/// Whether a file that starts with these bytes is meant as saved statistics, and not as a trace.
pub fn starts_like_baseline(start: &[u8]) -> bool {
    let (text, quoted) = (decode_text(start).unwrap_or_default(), |key| format!("\"{key}\""));
    let place =
        |keys: &[&str]| keys.iter().filter_map(|key| text.find(&quoted(key.to_string()))).min();
    // A merge or a build tool may have put lines before it, and its keys may have been sorted.
    let own = place(&["begin_ns", "duration_ns", "asserted_figures", "assertions", "findings"]);
    own.is_some_and(|own| {
        !text[..own].contains('\0') && place(&["metadata", "packets"]).is_none_or(|its| own < its)
    })
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct SavedFile {
    pub duration_ns: u64,
    pub events: u64,
    pub losses: SavedLosses,
    #[serde(default)]
    pub has_gap: bool,
    pub doubt: Option<Doubt>,
    pub classes: Vec<SavedClass>,
    pub threads: Vec<SavedThread>,
    pub spans: Vec<SavedSpan>,
    pub periods: Vec<SavedSpan>,
    #[serde(default)]
    pub locks: Vec<SavedLock>,
    #[serde(default)]
    pub queues: Vec<SavedQueue>,
    pub heap: Option<SavedHeap>,
    #[serde(default)]
    pub values: Vec<SavedValue>,
    #[serde(default)]
    pub asserted_figures: Vec<SavedAsserted>,
    pub findings: Option<Vec<SavedFinding>>,
    #[serde(default)]
    pub unchecked: Vec<SavedUnchecked>,
}

impl SavedFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, BaselineError> {
        if bytes.len() as u64 > limits::BASELINE_BYTES {
            return Err(BaselineError::TooLarge);
        }
        let json = decode_text(bytes)?;
        text::within_limits(|| {
            Self::counted(&json).map_err(|cause| match text::is_over_limits() {
                true => BaselineError::TooMuch(cause),
                false => aside_at(&json, &cause).unwrap_or(BaselineError::Content(cause)),
            })
        })
    }

    fn counted(json: &str) -> serde_json::Result<Self> {
        let file: Self = serde_json::from_str(json)?;
        // The full name of a label has that of its span, and a class goes by that of its event.
        let in_labels = file.spans.iter().map(|span| span.labels.len() * span.name.extra());
        let in_events = file.classes.iter().filter_map(|class| Some(class.event.as_ref()?.extra()));
        in_labels.chain(in_events).try_for_each(|names| text::count(names, 0)).map(|()| file)
    }
}

#[derive(Deserialize)]
pub(super) struct SavedAsserted {
    #[serde(deserialize_with = "text::name")]
    pub figure: Text,
    pub value: f64,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct SavedLosses {
    pub lost_events: u64,
    pub lost_packets: u64,
    pub skipped_bytes: u64,
    #[serde(default)]
    pub unpaired: u64,
}

#[derive(Deserialize)]
pub(super) struct SavedClass {
    #[serde(deserialize_with = "text::name")]
    pub name: Text,
    pub event: Option<Text>,
    pub count: u64,
    pub rate_hz: Option<f64>,
    pub variation: Option<Variation>,
    pub period: Option<Box<SavedPeriod>>,
}

#[derive(Deserialize)]
pub(super) struct SavedPeriod {
    pub min_ns: f64,
    pub mean_ns: f64,
    pub max_ns: f64,
    pub jitter_ns: f64,
    pub variation: Option<DurationVariation>,
}

#[derive(Deserialize)]
pub(super) struct SavedThread {
    #[serde(deserialize_with = "text::name")]
    pub name: Text,
    pub is_idle: bool,
    pub cpu_share: f64,
    pub cpu_share_range: Option<(f64, f64)>,
    pub variation: Option<Variation>,
    pub misses: Option<u64>,
    pub latency: Option<Box<SavedSpan>>,
    pub execution: Option<Box<SavedSpan>>,
    pub response: Option<Box<SavedSpan>>,
}

#[derive(Default, Deserialize)]
pub(crate) struct SavedSpan {
    #[serde(deserialize_with = "text::name")]
    pub name: Text,
    pub count: u64,
    pub open: u64,
    pub uncertain: u64,
    #[serde(default)]
    pub unknown: u64,
    pub total_ns: f64,
    pub min_ns: Option<f64>,
    pub mean_ns: Option<f64>,
    pub median_ns: Option<f64>,
    pub p99_ns: Option<f64>,
    pub max_ns: Option<f64>,
    pub jitter_ns: Option<f64>,
    pub unended_ns: Option<f64>,
    pub unmeasured_ns: Option<f64>,
    pub variation: Option<DurationVariation>,
    /// A count for each step of a logarithmic scale from the shortest to the longest.
    #[serde(default)]
    pub histogram: Vec<f32>,
    #[serde(default)]
    pub longest: Vec<SavedInstance>,
    #[serde(default)]
    pub labels: Vec<SavedSpan>,
    #[serde(skip)]
    pub is_label: bool,
}

#[derive(Deserialize)]
pub(crate) struct SavedInstance {
    /// Tools that read JSON as doubles may have rounded it.
    pub begin_ns: serde_json::Number,
    pub duration_ns: u64,
    pub event: u64,
    pub label: Text,
    pub lane: Text,
}

#[derive(Deserialize)]
pub(super) struct SavedLock {
    #[serde(deserialize_with = "text::name")]
    pub name: Text,
    pub contention: f64,
    pub variation: Option<Variation>,
    pub waits: Option<Box<SavedSpan>>,
    pub holds: Option<Box<SavedSpan>>,
}

#[derive(Deserialize)]
pub(super) struct SavedQueue {
    #[serde(deserialize_with = "text::name")]
    pub name: Text,
    pub failed_sends: Option<u64>,
    pub depth: Option<SavedLevels>,
    pub unknown_depths: u64,
}

#[derive(Deserialize)]
pub(super) struct SavedHeap {
    pub bytes: Option<SavedLevels>,
    pub doubt: Option<Doubt>,
}

#[derive(Deserialize)]
pub(super) struct SavedValue {
    #[serde(deserialize_with = "text::name")]
    pub name: Text,
    pub levels: SavedLevels,
}

#[derive(Deserialize)]
pub(super) struct SavedLevels {
    pub min: SavedExtreme,
    pub max: SavedExtreme,
    pub variation: Option<Variation>,
}

#[derive(Deserialize)]
pub(super) struct SavedExtreme {
    /// JSON has no infinity.
    pub value: Option<f64>,
}

#[derive(Deserialize)]
pub(crate) struct SavedFinding {
    pub kind: FindingKind,
    #[serde(deserialize_with = "text::name")]
    pub text: Text,
    pub count: u64,
    pub begin_ns: serde_json::Number,
    pub duration_ns: u64,
    pub thread: Option<Text>,
    pub object: Option<Text>,
    pub site: Option<Text>,
    pub threads: Vec<Text>,
    pub effects: Vec<FindingKind>,
}

#[derive(Deserialize)]
pub(crate) struct SavedUnchecked {
    pub kinds: Vec<FindingKind>,
    pub reason: Doubt,
}
