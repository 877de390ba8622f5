//! Statistics as JSON, with exact integers and the names of `ctf info --json`.

use ctf_analysis::{
    ClassFigures, CpuFigures, Explanation, HeapFigures, Judgement, LockFigures, Outcome,
    PlacedInstance, QueueFigures, SpanFigures, Statistics, ThreadFigures, ValueFigures,
};
use serde::Serialize;
use std::io::{self, Write};

pub fn write(all: &Statistics, out: &mut impl Write) -> io::Result<()> {
    let report = ReportJson {
        begin_ns: all.begin_ns,
        duration_ns: all.duration_ns,
        events: all.events,
        losses: LossesJson {
            lost_events: all.lost_events,
            lost_packets: all.lost_packets,
            skipped_bytes: all.skipped_bytes,
            unpaired: all.unpaired,
        },
        classes: each(&all.classes),
        unknown_cpus: each(&all.unknown_cpus),
        threads: each(&all.threads),
        spans: each(&all.spans),
        periods: each(&all.periods),
        locks: each(&all.locks),
        queues: &all.queues,
        heap: all.heap.as_ref(),
        values: &all.values,
        assertions: each(&all.assertions),
    };
    crate::json::write(&report, out)
}

fn each<'a, Figures, Record: From<&'a Figures>>(all: &'a [Figures]) -> Vec<Record> {
    all.iter().map(Record::from).collect()
}

#[derive(Serialize)]
struct ReportJson<'a> {
    begin_ns: Option<i128>,
    duration_ns: u64,
    events: u64,
    losses: LossesJson,
    classes: Vec<ClassJson<'a>>,
    unknown_cpus: Vec<CpuJson<'a>>,
    threads: Vec<ThreadJson<'a>>,
    spans: Vec<SpanJson<'a>>,
    periods: Vec<SpanJson<'a>>,
    locks: Vec<LockJson<'a>>,
    queues: &'a [QueueFigures],
    heap: Option<&'a HeapFigures>,
    values: &'a [ValueFigures],
    assertions: Vec<AssertionJson<'a>>,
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
    count: u64,
    rate_hz: Option<f64>,
    period: Option<PeriodJson>,
}

#[derive(Serialize)]
struct PeriodJson {
    min_ns: u64,
    mean_ns: f64,
    max_ns: u64,
    jitter_ns: f64,
    max_begin_ns: i128,
}

impl<'a> From<&'a ClassFigures> for ClassJson<'a> {
    fn from(class: &'a ClassFigures) -> Self {
        let period = class.period.map(|period| PeriodJson {
            min_ns: period.min.duration_ns,
            mean_ns: period.mean_ns,
            max_ns: period.max.duration_ns,
            jitter_ns: period.jitter_ns,
            max_begin_ns: period.max.begin_ns,
        });
        Self { name: &class.name, count: class.count, rate_hz: class.rate_hz, period }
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
    failed_waits: u64,
    waits: SpanJson<'a>,
    holds: SpanJson<'a>,
}

impl<'a> From<&'a LockFigures> for LockJson<'a> {
    fn from(LockFigures { name, contention, failed_waits, waits, holds }: &'a LockFigures) -> Self {
        Self {
            name,
            contention: *contention,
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
    longest: Vec<InstanceJson<'a>>,
    longest_uncertain: Vec<InstanceJson<'a>>,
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
            longest: all.map(|all| each(&all.longest)).unwrap_or_default(),
            longest_uncertain: each(&span.longest_uncertain),
            labels: each(&span.labels),
        }
    }
}

#[derive(Serialize)]
struct InstanceJson<'a> {
    begin_ns: i128,
    duration_ns: u64,
    event: u64,
    label: &'a str,
    lane: &'a str,
}

impl<'a> From<&'a PlacedInstance> for InstanceJson<'a> {
    fn from(
        PlacedInstance { begin_ns, duration_ns, event, label, lane }: &'a PlacedInstance,
    ) -> Self {
        Self { begin_ns: *begin_ns, duration_ns: *duration_ns, event: *event, label, lane }
    }
}

#[derive(Serialize)]
struct AssertionJson<'a> {
    assertion: &'a str,
    outcome: Outcome,
    value: Option<f64>,
    reason: &'a str,
    worst: Vec<InstanceJson<'a>>,
    why: Option<&'a Explanation>,
}

impl<'a> From<&'a Judgement> for AssertionJson<'a> {
    fn from(Judgement { assertion, outcome, value, reason, worst, why }: &'a Judgement) -> Self {
        Self {
            assertion,
            outcome: *outcome,
            value: *value,
            reason,
            worst: each(worst),
            why: why.as_ref(),
        }
    }
}
