//! Statistics as JSON, with exact integers and the names of `ctf info --json`.

use crate::statistics::figures::*;
use crate::statistics::object_figures::{HeapFigures, QueueFigures, ValueFigures};
use crate::statistics::report::BARS;
use crate::statistics::variation::{DurationVariation, Variation};
use ctf_causes::{Diagnosis, Finding, Unchecked};
use serde::Serialize;

impl<'a> SavedStatistics<'a> {
    pub(crate) fn new(all: &'a Statistics, diagnosis: Option<&'a Diagnosis>) -> Self {
        Self {
            begin_ns: all.begin_ns,
            duration_ns: all.duration_ns,
            events: all.events,
            losses: LossesJson {
                lost_events: all.lost_events,
                lost_packets: all.lost_packets,
                skipped_bytes: all.skipped_bytes,
                unpaired: all.unpaired,
            },
            has_gap: all.has_gap,
            doubt: all.doubt.as_deref(),
            classes: each(&all.classes),
            unknown_cpus: each(&all.unknown_cpus),
            threads: each(&all.threads),
            spans: each(&all.spans),
            periods: each(&all.periods),
            locks: each(&all.locks),
            queues: &all.queues,
            heap: all.heap.as_ref(),
            values: &all.values,
            assertions: &all.assertions,
            asserted_figures: &all.asserted_figures,
            findings: diagnosis.map(|its| &*its.findings),
            unchecked: diagnosis.map(|its| &*its.unchecked),
        }
    }
}

fn each<'a, Figures, Record: From<&'a Figures>>(all: &'a [Figures]) -> Vec<Record> {
    all.iter().map(Record::from).collect()
}

/// Statistics in the shape of `ctf stats --json`.
#[derive(Serialize)]
pub struct SavedStatistics<'a> {
    begin_ns: Option<i128>,
    duration_ns: u64,
    events: u64,
    losses: LossesJson,
    has_gap: bool,
    doubt: Option<&'a str>,
    classes: Vec<ClassJson<'a>>,
    unknown_cpus: Vec<CpuJson<'a>>,
    threads: Vec<ThreadJson<'a>>,
    spans: Vec<SpanJson<'a>>,
    periods: Vec<SpanJson<'a>>,
    locks: Vec<LockJson<'a>>,
    queues: &'a [QueueFigures],
    heap: Option<&'a HeapFigures>,
    values: &'a [ValueFigures],
    assertions: &'a [Judgement],
    asserted_figures: &'a [AssertedFigure],
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<&'a [Finding]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unchecked: Option<&'a [Unchecked]>,
}

#[derive(Serialize)]
struct LossesJson {
    lost_events: u64,
    lost_packets: u64,
    skipped_bytes: u64,
    unpaired: u64,
}

#[derive(Serialize)]
struct ClassJson<'a> {
    name: &'a str,
    event: &'a str,
    count: u64,
    rate_hz: Option<f64>,
    variation: Option<Variation>,
    period: Option<PeriodJson>,
}

#[derive(Serialize)]
struct PeriodJson {
    min_ns: u64,
    mean_ns: f64,
    max_ns: u64,
    jitter_ns: f64,
    max_begin_ns: i128,
    variation: Option<DurationVariation>,
}

impl<'a> From<&'a ClassFigures> for ClassJson<'a> {
    fn from(class: &'a ClassFigures) -> Self {
        let period = class.period.map(|period| PeriodJson {
            min_ns: period.min.duration_ns,
            mean_ns: period.mean_ns,
            max_ns: period.max.duration_ns,
            jitter_ns: period.jitter_ns,
            max_begin_ns: period.max.begin_ns,
            variation: period.variation,
        });
        let ClassFigures { ref name, ref event, count, rate_hz, variation, .. } = *class;
        Self { name, event, count, rate_hz, variation, period }
    }
}

#[derive(Serialize)]
struct CpuJson<'a> {
    name: &'a str,
    known_ns: u64,
    unknown_ns: u64,
}

impl<'a> From<&'a CpuFigures> for CpuJson<'a> {
    fn from(CpuFigures { name, known_ns, unknown_ns }: &'a CpuFigures) -> Self {
        Self { name, known_ns: *known_ns, unknown_ns: *unknown_ns }
    }
}

#[derive(Serialize)]
struct ThreadJson<'a> {
    name: &'a str,
    is_idle: bool,
    running_ns: u64,
    cpu_share: f64,
    cpu_share_range: Option<(f64, f64)>,
    variation: Option<Variation>,
    turns: u64,
    longest_turn_ns: u64,
    latency: SpanJson<'a>,
    execution: SpanJson<'a>,
    response: SpanJson<'a>,
    deadline_ns: Option<u64>,
    misses: Option<u64>,
}

impl<'a> From<&'a ThreadFigures> for ThreadJson<'a> {
    fn from(thread: &'a ThreadFigures) -> Self {
        Self {
            name: &thread.name,
            is_idle: thread.is_idle,
            running_ns: thread.running_ns,
            cpu_share: thread.share,
            cpu_share_range: thread.share_range,
            variation: thread.variation,
            turns: thread.turns,
            longest_turn_ns: thread.longest.duration_ns,
            latency: (&thread.latency).into(),
            execution: (&thread.execution).into(),
            response: (&thread.response).into(),
            deadline_ns: thread.deadline_ns,
            misses: thread.misses,
        }
    }
}

#[derive(Serialize)]
struct LockJson<'a> {
    name: &'a str,
    contention: f64,
    variation: Option<Variation>,
    failed_waits: u64,
    waits: SpanJson<'a>,
    holds: SpanJson<'a>,
}

impl<'a> From<&'a LockFigures> for LockJson<'a> {
    fn from(
        LockFigures { name, contention, variation, failed_waits, waits, holds }: &'a LockFigures,
    ) -> Self {
        Self {
            name,
            contention: *contention,
            variation: *variation,
            failed_waits: *failed_waits,
            waits: waits.into(),
            holds: holds.into(),
        }
    }
}

#[derive(Serialize)]
struct SpanJson<'a> {
    name: &'a str,
    count: u64,
    open: u64,
    uncertain: u64,
    unknown: u64,
    total_ns: u64,
    min_ns: Option<u64>,
    mean_ns: Option<f64>,
    median_ns: Option<u64>,
    p99_ns: Option<u64>,
    max_ns: Option<u64>,
    jitter_ns: Option<f64>,
    unended_ns: Option<u64>,
    unmeasured_ns: Option<u64>,
    variation: Option<DurationVariation>,
    histogram: Vec<u64>,
    longest: &'a [PlacedInstance],
    longest_uncertain: &'a [PlacedInstance],
    labels: Vec<SpanJson<'a>>,
}

impl<'a> From<&'a SpanFigures> for SpanJson<'a> {
    fn from(span: &'a SpanFigures) -> Self {
        let all = span.durations.as_ref();
        Self {
            name: &span.name,
            count: all.map_or(0, |all| all.count),
            open: span.open,
            uncertain: span.uncertain,
            unknown: span.unknown,
            total_ns: all.map_or(0, |all| all.total_ns),
            min_ns: all.map(|all| all.min.duration_ns),
            mean_ns: all.map(|all| all.mean_ns),
            median_ns: all.map(|all| all.median.duration_ns),
            p99_ns: all.map(|all| all.p99.duration_ns),
            max_ns: all.map(|all| all.max.duration_ns),
            jitter_ns: all.map(|all| all.jitter_ns),
            unended_ns: span.unended_ns,
            unmeasured_ns: span.unmeasured_ns,
            variation: all.and_then(|all| all.variation),
            histogram: all.map(histogram).unwrap_or_default(),
            longest: all.map_or(&[], |all| &all.longest),
            longest_uncertain: &span.longest_uncertain,
            labels: each(&span.labels),
        }
    }
}

fn histogram(all: &Durations) -> Vec<u64> {
    let mut counts = vec![0; BARS];
    all.histogram.iter().for_each(|bar| counts[bar.step as usize] += bar.count);
    counts
}
