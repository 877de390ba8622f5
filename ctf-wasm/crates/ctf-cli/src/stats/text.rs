//! Statistics as tables.

use super::objects;
use crate::table::{duration, write_rows};
use ctf_analysis::{
    ClassFigures, CpuFigures, Durations, Judgement, Outcome, PlacedInstance, SpanFigures,
    Statistics, ThreadFigures,
};
use ctf_core::RoundedDuration;
use ctf_read::Nanos;
use std::io::{self, Write};

/// Of each span. JSON has them all.
const LISTED_LABELS: usize = 12;
/// Of the worst instance of an assertion that fails.
const LISTED_CHAINS: usize = 3;

/// `longest` instances of each span are listed.
pub fn write(all: &Statistics, longest: usize, out: &mut impl Write) -> io::Result<()> {
    write_totals(all, out)?;
    write_classes(&all.classes, out)?;
    write_threads(&all.threads, out)?;
    objects::write_activations(&all.threads, out)?;
    write_unknown_cpus(&all.unknown_cpus, out)?;
    write_spans("Span", &all.spans, out)?;
    write_spans("Period", &all.periods, out)?;
    write_longest(all, longest, out)?;
    objects::write(all, out)?;
    if !all.assertions.is_empty() {
        writeln!(out)?;
    }
    all.assertions.iter().try_for_each(|judgement| write_judgement(judgement, out))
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

fn write_classes(classes: &[ClassFigures], out: &mut impl Write) -> io::Result<()> {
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
    write_rows(titles, 1..7, classes.iter().map(row), out)
}

fn write_threads(threads: &[ThreadFigures], out: &mut impl Write) -> io::Result<()> {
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
    write_rows(titles, 1..8, threads.iter().map(row), out)
}

fn write_unknown_cpus(cpus: &[CpuFigures], out: &mut impl Write) -> io::Result<()> {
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
    write_rows(["CPU", "Thread known for", "Unknown for"], 1..3, rows.into_iter(), out)
}

fn remarks(span: &SpanFigures, tells_open: bool) -> String {
    let open = (tells_open && span.open > 0).then(|| format!("{} open", span.open));
    let uncertain = (span.uncertain > 0).then(|| format!("{} uncertain", span.uncertain));
    let unknown = (span.unknown > 0).then(|| format!("{} unknown", span.unknown));
    open.into_iter().chain(uncertain).chain(unknown).collect::<Vec<_>>().join(", ")
}

fn write_spans(title: &str, spans: &[SpanFigures], out: &mut impl Write) -> io::Result<()> {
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
    write_rows(titles, 1..9, rows.into_iter(), out)
}

fn write_longest(all: &Statistics, count: usize, out: &mut impl Write) -> io::Result<()> {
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
    write_rows(["Longest", "Duration", "Begins at", "Where", ""], 1..3, rows.into_iter(), out)
}

/// Its label and its lane, as far as they say more than `name`.
fn place(PlacedInstance { label, lane, .. }: &PlacedInstance, name: &str) -> String {
    match (label == name, lane == name || lane == label) {
        (true, true) => String::new(),
        (true, false) => lane.clone(),
        (false, true) => label.clone(),
        (false, false) => format!("{label}, {lane}"),
    }
}

fn write_judgement(judgement: &Judgement, out: &mut impl Write) -> io::Result<()> {
    let outcome = match judgement.outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "FAILED",
        Outcome::Uncertain => "UNCERTAIN",
    };
    writeln!(out, "{outcome:9} {}: {}", judgement.assertion, judgement.reason)?;
    judgement.worst.iter().enumerate().try_for_each(|(rank, instance)| {
        let (length, begin) =
            (RoundedDuration(instance.duration_ns as f64).to_string(), Nanos(instance.begin_ns));
        writeln!(out, "{length:>18} at {begin}  {}", place(instance, ""))?;
        let Some(why) = judgement.why.as_ref().filter(|_| rank == 0) else { return Ok(()) };
        let chains = why
            .chains
            .iter()
            .take(LISTED_CHAINS)
            .filter(|chain| chain.duration_ns >= why.duration_ns / 20);
        for chain in chains {
            writeln!(
                out,
                "{:22}for {}, {}",
                "",
                RoundedDuration(chain.duration_ns as f64),
                chain.text
            )?;
        }
        why.doubts.iter().try_for_each(|doubt| writeln!(out, "{:22}{doubt}", ""))
    })
}
