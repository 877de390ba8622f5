//! Statistics, as they are reported. `ctf-wasm/js/api/figures.ts` is generated from these types.

use super::assertion::Assertion;
use super::object_figures::{HeapFigures, QueueFigures, ValueFigures};
use super::variation::{DurationVariation, Variation};
use ctf_causes::Explanation;
use ctf_causes::numbers::{number, optional_number};
use serde::Serialize;

/// The figures of some traces, in all their time or in a range.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    /// The start of the range, if there are events with a time.
    #[cfg_attr(test, ts(type = "bigint | null"))]
    pub begin_ns: Option<i128>,
    /// The length of the range, as far as there are events.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
    /// The number of events.
    #[serde(serialize_with = "number")]
    pub events: u64,
    /// The events that the tracer says it dropped.
    #[serde(serialize_with = "number")]
    pub lost_events: u64,
    /// The packets that are missing from the sequence.
    #[serde(serialize_with = "number")]
    pub lost_packets: u64,
    /// The bytes that did not decode.
    #[serde(serialize_with = "number")]
    pub skipped_bytes: u64,
    /// The places where switches or interrupts do not pair, so that events must be missing.
    #[serde(serialize_with = "number")]
    pub unpaired: u64,
    /// All the losses in words. With no counter and no sign of any, it is `none seen`.
    pub losses: String,
    /// Whether events are missing for a stretch of the range.
    pub has_gap: bool,
    /// Why no figure is sure, as when a file could not be read.
    pub doubt: Option<String>,
    /// The events of each name that occurs, the most frequent first.
    pub classes: Vec<ClassFigures>,
    /// The CPUs for which the running thread is not always known.
    pub unknown_cpus: Vec<CpuFigures>,
    /// The threads that ran or were ready, the busiest first.
    pub threads: Vec<ThreadFigures>,
    /// The spans, sorted by name.
    pub spans: Vec<SpanFigures>,
    /// The periods that were asked for, or that an assertion names.
    pub periods: Vec<SpanFigures>,
    /// The locks, and the semaphores that serve as locks, the longest awaited first.
    pub locks: Vec<LockFigures>,
    /// The queues, sorted by name.
    pub queues: Vec<QueueFigures>,
    /// The blocks that are allocated, if any is.
    pub heap: Option<HeapFigures>,
    /// The lines that rules plot, sorted by name.
    pub values: Vec<ValueFigures>,
    /// The result of each assertion, in the order in which they were given. One with `*` has a result
    /// for each match, those that do not pass first.
    pub assertions: Vec<Judgement>,
    /// The figures that assertions name, relative ones too. A comparison takes those that the lists
    /// above lack, such as `p99.9(irq)`, from here.
    pub asserted_figures: Vec<AssertedFigure>,
}

/// A figure that an assertion names.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AssertedFigure {
    /// As an assertion spells it.
    pub figure: String,
    /// As the `value` of a judgement.
    pub value: f64,
    /// Why the true value may be another, if it may.
    pub doubt: Option<String>,
}

/// One span, or one turn of a thread on a CPU.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    /// When it begins.
    #[cfg_attr(test, ts(type = "bigint"))]
    pub begin_ns: i128,
    /// How long it lasts.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
    /// The number of its first event.
    #[serde(serialize_with = "number")]
    pub event: u64,
}

/// An instance, and where it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlacedInstance {
    /// When it begins.
    #[cfg_attr(test, ts(type = "bigint"))]
    pub begin_ns: i128,
    /// How long it lasts.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
    /// The number of its first event.
    #[serde(serialize_with = "number")]
    pub event: u64,
    /// What the rules call it.
    pub label: String,
    /// The title of its lane, such as its thread.
    pub lane: String,
}

/// The events of one name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ClassFigures {
    /// The events' name, after that of their board if there are several.
    pub name: String,
    /// Their name alone.
    pub event: String,
    /// Their number.
    #[serde(serialize_with = "number")]
    pub count: u64,
    /// Events in a second of its trace's own time, unless none passes.
    pub rate_hz: Option<f64>,
    /// Of that rate.
    pub variation: Option<Variation>,
    /// The time between them, if there are two or more.
    pub period: Option<Period>,
}

/// From each event to the next, except across a gap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Period {
    /// The shortest.
    pub min: Instance,
    /// The mean.
    pub mean_ns: f64,
    /// The longest.
    pub max: Instance,
    /// The standard deviation.
    pub jitter_ns: f64,
    /// Of those figures.
    pub variation: Option<DurationVariation>,
}

/// How much of one CPU's time is accounted for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct CpuFigures {
    /// What its lane is called.
    pub name: String,
    /// The time for which it is known who had it. Shares are of that.
    #[serde(serialize_with = "number")]
    pub known_ns: u64,
    /// The rest of its trace's time.
    #[serde(serialize_with = "number")]
    pub unknown_ns: u64,
}

/// The time of one thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ThreadFigures {
    /// With its id, as in `sensor (0x20000400)`.
    pub name: String,
    /// Whether it stands for idling.
    pub is_idle: bool,
    /// Its time on a CPU, with any interrupts that it suffered.
    #[serde(serialize_with = "number")]
    pub running_ns: u64,
    /// Its share of one CPU, from 0 to 1.
    pub share: f64,
    /// The least and the most that this can be, however the unknown time was spent.
    pub share_range: Option<(f64, f64)>,
    /// Of its share.
    pub variation: Option<Variation>,
    /// How often it had a CPU.
    #[serde(serialize_with = "number")]
    pub turns: u64,
    /// Its longest turn. It lasts no time if there is none.
    pub longest: Instance,
    /// From being ready to running.
    pub latency: SpanFigures,
    /// The time on a CPU of each activation, without interrupts.
    pub execution: SpanFigures,
    /// From being woken to the end of each activation.
    pub response: SpanFigures,
    /// The longest that a response may take, if that was given.
    #[serde(serialize_with = "optional_number")]
    pub deadline_ns: Option<u64>,
    /// The responses that are known to take longer.
    #[serde(serialize_with = "optional_number")]
    pub misses: Option<u64>,
}

/// The spans, the periods or the latencies of one name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct SpanFigures {
    /// Their name.
    pub name: String,
    /// The number of those that lack their first or their last event.
    #[serde(serialize_with = "number")]
    pub open: u64,
    /// The first of those.
    pub first_open: Option<Instance>,
    /// The number of those that cross a gap. They are in no other figure.
    #[serde(serialize_with = "number")]
    pub uncertain: u64,
    /// The longest of those.
    pub longest_uncertain: Vec<PlacedInstance>,
    /// The number of latencies for which the trace does not show when the thread became ready.
    #[serde(serialize_with = "number")]
    pub unknown: u64,
    /// How long the longest has lasted that has not ended, or that the range cuts.
    #[serde(serialize_with = "optional_number")]
    pub unended_ns: Option<u64>,
    /// The most that one can have lasted whose length the trace does not show.
    #[serde(serialize_with = "optional_number")]
    pub unmeasured_ns: Option<u64>,
    /// The durations of those that lie whole in the range, if there are any.
    pub durations: Option<Durations>,
    /// The same for each label, with the most time first. Empty if the spans have no labels.
    pub labels: Vec<SpanFigures>,
}

/// `median` and `p99` are real spans, within 1% of the exact figure.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Durations {
    /// Their number.
    #[serde(serialize_with = "number")]
    pub count: u64,
    /// Their sum.
    #[serde(serialize_with = "number")]
    pub total_ns: u64,
    /// The mean.
    pub mean_ns: f64,
    /// The standard deviation.
    pub jitter_ns: f64,
    /// The shortest.
    pub min: Instance,
    /// The one in the middle.
    pub median: Instance,
    /// The 99th percentile.
    pub p99: Instance,
    /// The longest.
    pub max: Instance,
    /// Up to ten, the longest first.
    pub longest: Vec<PlacedInstance>,
    /// Of 32 steps on a logarithmic scale from `min` to `max`, those that are not empty.
    pub histogram: Vec<Bar>,
    /// Of those figures.
    pub variation: Option<DurationVariation>,
}

/// One step of a histogram.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Bar {
    /// From 0 to 31.
    pub step: u32,
    /// The spans in it.
    #[serde(serialize_with = "number")]
    pub count: u64,
    /// One of them.
    pub example: Instance,
}

/// What came of an assertion.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    /// Its text.
    pub assertion: String,
    /// The assertion with `*` that it is a match of.
    pub pattern: Option<String>,
    /// Whether it holds.
    pub outcome: Outcome,
    /// The figure: in nanoseconds, percent or events in a second, or a count.
    pub value: Option<f64>,
    /// What was found, in words.
    pub reason: String,
    /// The instances that are to blame, the worst first.
    pub worst: Vec<PlacedInstance>,
    /// If it fails, what the first of those comes down to, where the trace shows that.
    #[cfg_attr(test, ts(type = "Explanation | null"))]
    pub why: Option<Explanation>,
}

impl Judgement {
    pub(crate) fn of(
        assertion: &Assertion,
        outcome: Outcome,
        value: Option<f64>,
        reason: String,
    ) -> Self {
        let (text, pattern) = (assertion.to_string(), assertion.pattern.clone());
        Self { assertion: text, pattern, outcome, value, reason, worst: Vec::new(), why: None }
    }
}

/// The judgements of what the `*` in `pattern` stands for, in their order. With none, it fails.
pub(crate) fn judge_matches(pattern: &Assertion, mut matches: Vec<Judgement>) -> Vec<Judgement> {
    matches.sort_by_key(|its| [2, 0, 1][its.outcome as usize]);
    let lack = || Judgement::of(pattern, Outcome::Failed, None, "nothing matches it".into());
    matches.extend(matches.is_empty().then(lack));
    matches
}

/// An `uncertain` assertion holds for what is known, but the rest may break it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It holds.
    Passed,
    /// It does not hold, or there is nothing to measure.
    Failed,
    /// The trace does not show enough.
    Uncertain,
}

/// One lock.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LockFigures {
    /// Its name, or its address.
    pub name: String,
    /// The share of the calls for it that had to wait, from 0 to 1.
    pub contention: f64,
    /// Of that share.
    pub variation: Option<Variation>,
    /// The waits that ended without it, as at a timeout.
    #[serde(serialize_with = "number")]
    pub failed_waits: u64,
    /// From each call that had to wait until it returned.
    pub waits: SpanFigures,
    /// From each take to its give.
    pub holds: SpanFigures,
}
