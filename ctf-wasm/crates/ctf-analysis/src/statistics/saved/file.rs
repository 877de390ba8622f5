//! What a comparison reads of saved statistics.

use crate::statistics::figures::AssertedFigure;
use crate::statistics::variation::{DurationVariation, Variation};
use ctf_causes::FindingKind;
use ctf_core::limits;
use ctf_metadata::{Printable, UnmarkedUtf16, decode_text};
use serde::{Deserialize, Deserializer};

/// Why a file is no baseline.
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    /// It is over the limit.
    #[error("it is over the limit of {} MiB for saved statistics", limits::BASELINE_BYTES >> 20)]
    TooLarge,
    /// Its encoding is not sure.
    #[error(transparent)]
    Encoding(#[from] UnmarkedUtf16),
    /// It is not JSON, or not of this kind.
    #[error("it is not what `ctf stats --json` writes: {}", Printable(&.0.to_string()))]
    Content(#[from] serde_json::Error),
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

/// Text that is safe to print, whoever wrote the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Text(pub String);

impl<'a> Deserialize<'a> for Text {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from).map(|text| Self(Printable(&text).to_string()))
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct SavedFile {
    pub duration_ns: u64,
    pub events: u64,
    pub losses: SavedLosses,
    #[serde(default)]
    pub has_gap: bool,
    pub doubt: Option<Text>,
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
    pub asserted_figures: Vec<AssertedFigure>,
    pub findings: Option<Vec<SavedFinding>>,
    #[serde(default)]
    pub unchecked: Vec<SavedUnchecked>,
}

impl SavedFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, BaselineError> {
        if bytes.len() as u64 > limits::BASELINE_BYTES {
            return Err(BaselineError::TooLarge);
        }
        Ok(serde_json::from_str(&decode_text(bytes)?)?)
    }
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
    pub name: Text,
    pub contention: f64,
    pub variation: Option<Variation>,
    pub waits: Option<Box<SavedSpan>>,
    pub holds: Option<Box<SavedSpan>>,
}

#[derive(Deserialize)]
pub(super) struct SavedQueue {
    pub name: Text,
    pub failed_sends: Option<u64>,
    pub depth: Option<SavedLevels>,
    pub unknown_depths: u64,
}

#[derive(Deserialize)]
pub(super) struct SavedHeap {
    pub bytes: Option<SavedLevels>,
    pub doubt: Option<Text>,
}

#[derive(Deserialize)]
pub(super) struct SavedValue {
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
    pub reason: Text,
}
