//! The tables of activations, locks, queues, the heap and plotted values.

use crate::report::Document;
use crate::table::duration;
use ctf_analysis::{
    HeapFigures, Levels, LockFigures, QueueFigures, SpanFigures, Statistics, ThreadFigures,
};
use ctf_read::Nanos;
use std::io;

/// Of locks, of queues and of values. JSON has them all.
const LISTED: usize = 20;

pub fn write(all: &Statistics, out: &mut Document<'_>) -> io::Result<()> {
    let titles =
        ["Lock", "Holds", "Mean", "Max", "Waits", "Mean", "Max", "Max at", "Contention", ""];
    write_some(titles, all.locks.iter().map(lock_row), out)?;
    write_some(
        ["Queue", "Sends", "Receives", "Failed sends", "Max depth", "Max at", ""],
        all.queues.iter().map(queue_row),
        out,
    )?;
    let heap = all.heap.iter().flat_map(|HeapFigures { blocks, bytes, doubt, .. }| {
        let levels = [("heap: bytes", bytes.as_ref()), ("heap: blocks", Some(blocks))];
        levels
            .into_iter()
            .filter_map(|(name, levels)| Some(level_row(name, levels?, doubt.as_deref())))
    });
    let rows: Vec<_> = heap
        .chain(all.values.iter().map(|line| level_row(&line.name, &line.levels, None)))
        .collect();
    write_some(["Value", "Samples", "Min", "Max", "Max at", "Last", ""], rows.into_iter(), out)
}

fn write_some<const N: usize>(
    titles: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    out: &mut Document<'_>,
) -> io::Result<()> {
    let more = rows.len().saturating_sub(LISTED);
    out.table(titles, 1..N - 1, rows.take(LISTED))?;
    out.say_more(more)
}

/// The count, the mean and the maximum, and when that begins.
fn cells(spans: &SpanFigures) -> [String; 4] {
    let all = spans.durations.as_ref();
    let of = |nanos: Option<f64>| {
        if all.is_none() && spans.unknown > 0 { "unknown".into() } else { duration(nanos) }
    };
    let at_least = if all.is_some() && spans.unknown > 0 { ">= " } else { "" };
    [
        all.map_or(0, |all| all.count).to_string(),
        of(all.map(|all| all.mean_ns)),
        format!("{at_least}{}", of(all.map(|all| all.max.duration_ns as f64))),
        all.map_or("-".into(), |all| Nanos(all.max.begin_ns).to_string()),
    ]
}

/// Those of the counts that are not zero, each with its words.
fn remarks(counts: &[(u64, &str)]) -> String {
    let remarks = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, words)| format!("{count} {words}"));
    remarks.collect::<Vec<_>>().join(", ")
}

pub fn write_activations(threads: &[ThreadFigures], out: &mut Document<'_>) -> io::Result<()> {
    let row = |thread: &ThreadFigures| {
        let ThreadFigures { execution, response, .. } = thread;
        let ([count, mean, max, _], [_, response_mean, response_max, at]) =
            (cells(execution), cells(response));
        let misses = thread.misses.map(|misses| {
            format!("{misses} over {}", duration(thread.deadline_ns.map(|nanos| nanos as f64)))
        });
        let doubts =
            Some(remarks(&[(response.uncertain, "uncertain"), (response.unknown, "unknown")]))
                .filter(|text| !text.is_empty());
        [
            thread.name.clone(),
            count,
            mean,
            max,
            response_mean,
            response_max,
            at,
            misses.into_iter().chain(doubts).collect::<Vec<_>>().join(", "),
        ]
    };
    let rows: Vec<_> = threads
        .iter()
        .filter(|thread| thread.execution.durations.is_some() || thread.misses.is_some())
        .map(row)
        .collect();
    let titles = [
        "Activations of",
        "Count",
        "Execution: mean",
        "Max",
        "Response: mean",
        "Max",
        "Max at",
        "",
    ];
    out.table(titles, 1..7, rows.into_iter())
}

fn lock_row(
    LockFigures { name, contention, failed_waits, waits, holds, .. }: &LockFigures,
) -> [String; 10] {
    let ([held, mean_hold, max_hold, _], [waited, mean_wait, max_wait, at]) =
        (cells(holds), cells(waits));
    let uncertain = waits.uncertain + holds.uncertain;
    let remarks = remarks(&[
        (*failed_waits, "failed"),
        (waits.open, "still waiting"),
        (holds.open, "not seen to be given"),
        (uncertain, "uncertain"),
    ]);
    [
        name.clone(),
        held,
        mean_hold,
        max_hold,
        waited,
        mean_wait,
        max_wait,
        at,
        format!("{:.2}%", contention * 100.0),
        remarks,
    ]
}

fn queue_row(
    QueueFigures { name, sends, receives, failed_sends, depth, .. }: &QueueFigures,
) -> [String; 7] {
    let (max, at) = depth.map_or(("unknown".into(), "-".into()), |depth| {
        (depth.max.value.to_string(), Nanos(depth.max.time_ns).to_string())
    });
    [
        name.clone(),
        sends.to_string(),
        receives.to_string(),
        failed_sends.map_or("unknown".into(), |count| count.to_string()),
        max,
        at,
        String::new(),
    ]
}

fn level_row(
    name: &str,
    Levels { samples, min, max, last, .. }: &Levels,
    doubt: Option<&str>,
) -> [String; 7] {
    let [low, high, last] = [min.value, max.value, *last].map(|value| {
        let plain = value.to_string();
        if plain.len() > 20 { format!("{value:e}") } else { plain }
    });
    [
        name.into(),
        samples.to_string(),
        low,
        high,
        Nanos(max.time_ns).to_string(),
        last,
        doubt.unwrap_or_default().into(),
    ]
}
