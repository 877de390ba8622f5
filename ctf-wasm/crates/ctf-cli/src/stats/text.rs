//! Statistics as tables.

use super::objects;
use crate::report::{Document, place, write_judgements};
use crate::table::duration;
use ctf_analysis::{ClassFigures, CpuFigures, Durations, SpanFigures, Statistics, ThreadFigures};
use ctf_core::RoundedDuration;
use ctf_read::Nanos;
use std::io::{self, Write};

/// Of each span. JSON has them all.
const LISTED_LABELS: usize = 12;

/// `longest` instances of each span are listed.
pub fn write(all: &Statistics, longest: usize, out: &mut Document<'_>) -> io::Result<()> {
    // A terminal shows the end of a text, and a pull request its start.
    let (first, last) =
        all.assertions.split_at(if out.is_markdown() { all.assertions.len() } else { 0 });
    out.lines(|out| write_judgements(first, out))?;
    out.lines(|out| write_totals(all, out))?;
    write_classes(&all.classes, out)?;
    write_threads(&all.threads, out)?;
    objects::write_activations(&all.threads, out)?;
    write_unknown_cpus(&all.unknown_cpus, out)?;
    write_spans("Span", &all.spans, out)?;
    write_spans("Period", &all.periods, out)?;
    write_longest(all, longest, out)?;
    objects::write(all, out)?;
    out.lines(|out| write_judgements(last, out))
}

fn write_totals(all: &Statistics, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Events    {}", all.events)?;
    if let Some(begin) = all.begin_ns {
        writeln!(
            out,
            "Time      {} from {}",
            RoundedDuration(all.duration_ns as f64),
            Nanos(begin)
        )?;
    }
    writeln!(out, "Losses    {}", all.losses)
}

fn write_classes(classes: &[ClassFigures], out: &mut Document<'_>) -> io::Result<()> {
    let row = |class: &ClassFigures| {
        let rate = |rate: f64| format!("{rate:.*}", if rate < 100.0 { 3 } else { 1 });
        [
            class.name.clone(),
            class.count.to_string(),
            class.rate_hz.map_or("-".into(), rate),
            duration(class.period.map(|period| period.min.duration_ns as f64)),
            duration(class.period.map(|period| period.mean_ns)),
            duration(class.period.map(|period| period.max.duration_ns as f64)),
            duration(class.period.map(|period| period.jitter_ns)),
        ]
    };
    let titles = ["Event", "Count", "Per second", "Period: min", "Mean", "Max", "Jitter"];
    out.table(titles, 1..7, classes.iter().map(row))
}

fn write_threads(threads: &[ThreadFigures], out: &mut Document<'_>) -> io::Result<()> {
    let row = |thread: &ThreadFigures| {
        let (latency, is_partial) = (thread.latency.durations.as_ref(), thread.latency.unknown > 0);
        let of = |figure: fn(&Durations) -> f64| match latency {
            None if is_partial => "unknown".into(),
            _ => duration(latency.map(figure)),
        };
        let at_least = if is_partial && latency.is_some() { ">= " } else { "" };
        [
            thread.name.clone(),
            format!("{:.2}%", thread.share * 100.0),
            RoundedDuration(thread.running_ns as f64).to_string(),
            thread.turns.to_string(),
            of(|all| all.mean_ns),
            of(|all| all.p99.duration_ns as f64),
            format!("{at_least}{}", of(|all| all.max.duration_ns as f64)),
            latency.map_or("-".into(), |all| Nanos(all.max.begin_ns).to_string()),
            remarks(&thread.latency, false),
        ]
    };
    let titles = ["Thread", "CPU", "Running", "Turns", "Latency: mean", "p99", "Max", "Max at", ""];
    out.table(titles, 1..8, threads.iter().map(row))
}

fn write_unknown_cpus(cpus: &[CpuFigures], out: &mut Document<'_>) -> io::Result<()> {
    // Less than this hardly moves a share.
    let cpus = cpus.iter().filter(|cpu| cpu.unknown_ns > cpu.known_ns / 100);
    let row = |cpu: &CpuFigures| {
        [
            cpu.name.clone(),
            RoundedDuration(cpu.known_ns as f64).to_string(),
            RoundedDuration(cpu.unknown_ns as f64).to_string(),
        ]
    };
    let rows: Vec<_> = cpus.map(row).collect();
    out.table(["CPU", "Thread known for", "Unknown for"], 1..3, rows.into_iter())
}

fn remarks(span: &SpanFigures, tells_open: bool) -> String {
    let open = (tells_open && span.open > 0).then(|| format!("{} open", span.open));
    let uncertain = (span.uncertain > 0).then(|| format!("{} uncertain", span.uncertain));
    let unknown = (span.unknown > 0).then(|| format!("{} unknown", span.unknown));
    open.into_iter().chain(uncertain).chain(unknown).collect::<Vec<_>>().join(", ")
}

fn write_spans(title: &str, spans: &[SpanFigures], out: &mut Document<'_>) -> io::Result<()> {
    let row = |indent: &str, span: &SpanFigures| {
        let of = |figure: fn(&Durations) -> f64| duration(span.durations.as_ref().map(figure));
        [
            format!("{indent}{}", span.name),
            span.durations.as_ref().map_or(0, |all| all.count).to_string(),
            of(|all| all.total_ns as f64),
            of(|all| all.min.duration_ns as f64),
            of(|all| all.mean_ns),
            of(|all| all.median.duration_ns as f64),
            of(|all| all.p99.duration_ns as f64),
            of(|all| all.max.duration_ns as f64),
            of(|all| all.jitter_ns),
            // The last event of a period is never followed by another.
            remarks(span, title == "Span"),
        ]
    };
    let mut rows = Vec::new();
    for span in spans {
        rows.push(row("", span));
        rows.extend(span.labels.iter().take(LISTED_LABELS).map(|label| row("  ", label)));
        if let more @ 1.. = span.labels.len().saturating_sub(LISTED_LABELS) {
            let mut row = <[String; 10]>::default();
            row[0] = format!("  ({more} more in --json)");
            rows.push(row);
        }
    }
    let titles = [title, "Count", "Total", "Min", "Mean", "Median", "p99", "Max", "Jitter", ""];
    out.table(titles, 1..9, rows.into_iter())
}

fn write_longest(all: &Statistics, count: usize, out: &mut Document<'_>) -> io::Result<()> {
    let mut rows = Vec::new();
    for span in all.spans.iter().chain(&all.periods) {
        let certain = span.durations.iter().flat_map(|all| all.longest.iter().take(count));
        let uncertain = span.longest_uncertain.iter().take(count);
        for (instance, remark) in certain
            .map(|its| (its, ""))
            .chain(uncertain.map(|its| (its, "uncertain: crosses a gap")))
        {
            let [length, begin] = [
                RoundedDuration(instance.duration_ns as f64).to_string(),
                Nanos(instance.begin_ns).to_string(),
            ];
            rows.push([
                span.name.clone(),
                length,
                begin,
                place(instance, &span.name),
                remark.into(),
            ]);
        }
    }
    out.table(["Longest", "Duration", "Begins at", "Where", ""], 1..3, rows.into_iter())
}
