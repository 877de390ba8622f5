//! Statistics, as they are reported. Counts and durations are doubles, for JavaScript.

use ctf_core::Nanos;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    /// The start of the range, if there are events with a time.
    pub begin_ns: Option<i128>,
    /// The length of the range, as far as there are events.
    pub duration_ns: f64,
    pub events: f64,
    pub lost_events: f64,
    pub lost_packets: f64,
    pub skipped_bytes: f64,
    /// Those that have events, the most frequent first.
    pub classes: Vec<ClassFigures>,
    /// The busiest first.
    pub threads: Vec<ThreadFigures>,
    /// By name.
    pub spans: Vec<SpanFigures>,
    /// Those that were asked for.
    pub periods: Vec<SpanFigures>,
    /// In the order in which they were given.
    pub assertions: Vec<Judgement>,
}

/// One span, or one turn of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub begin_ns: i128,
    pub duration_ns: f64,
    /// The number of its first event.
    pub event: f64,
}

/// An [`Instance`], and where it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlacedInstance {
    pub begin_ns: i128,
    pub duration_ns: f64,
    pub event: f64,
    pub label: String,
    /// The title of its lane, such as its thread.
    pub lane: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClassFigures {
    /// After that of its system, if there are several.
    pub name: String,
    pub count: f64,
    /// Events in a second, unless no time passes.
    pub rate_hz: Option<f64>,
    pub period: Option<Period>,
}

/// From each event to the next, except across a gap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Period {
    pub min: Instance,
    pub mean_ns: f64,
    pub max: Instance,
    /// The standard deviation.
    pub jitter_ns: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadFigures {
    pub name: String,
    pub is_idle: bool,
    pub running_ns: f64,
    /// Of one CPU, from 0 to 1.
    pub share: f64,
    pub turns: f64,
    pub longest: Instance,
    /// From being ready to running.
    pub latency: SpanFigures,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SpanFigures {
    pub name: String,
    /// Those that lack their first or their last event. They have no duration.
    pub open: f64,
    pub first_open: Option<Instance>,
    /// Those that cross a gap. They are in no other figure.
    pub uncertain: f64,
    pub longest_uncertain: Vec<PlacedInstance>,
    pub durations: Option<Durations>,
    /// The same for each label, with the most time first, unless there is only the name.
    pub labels: Vec<SpanFigures>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Durations {
    pub count: f64,
    pub total_ns: f64,
    pub mean_ns: f64,
    /// The standard deviation.
    pub jitter_ns: f64,
    pub min: Instance,
    pub median: Instance,
    pub p99: Instance,
    pub max: Instance,
    /// Up to ten, the longest first.
    pub longest: Vec<PlacedInstance>,
    /// Equal steps on a logarithmic scale from `min` to `max`, without those that are empty.
    pub histogram: Vec<Bar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bar {
    /// From 0 to 31.
    pub step: u32,
    pub count: f64,
    pub example: Instance,
}

/// What came of an [`Assertion`](super::Assertion).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub assertion: String,
    pub outcome: Outcome,
    /// In nanoseconds, percent, events in a second, or things.
    pub value: Option<f64>,
    pub reason: String,
    /// The instances that are to blame, the worst first.
    pub worst: Vec<PlacedInstance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// It holds for what is intact, but instances cross a gap.
    Uncertain,
}

/// With four digits and a unit, as in `12.35 us`.
pub fn duration_text(nanos: f64) -> String {
    let units = [(Nanos::PER_SECOND as f64, "s"), (1e6, "ms"), (1e3, "us")];
    let Some((size, unit)) = units.into_iter().find(|&(size, _)| nanos >= size * 0.99995) else {
        return format!("{nanos:.0} ns");
    };
    let value = nanos / size;
    let decimals = [9.9995, 99.995, 999.95].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$} {unit}")
}
