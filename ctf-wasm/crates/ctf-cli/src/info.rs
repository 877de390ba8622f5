//! `ctf info`

use crate::clocks::ClockArguments;
use crate::input::TraceArguments;
use crate::table::write_table;
use crate::{Failure, Reporter};
use ctf_analysis::SavedNames;
use ctf_metadata::Printable;
use ctf_open::fs;
use ctf_parallel::ScanAhead;
use ctf_read::{ClassSummary, Item, Nanos, Order, StreamSummary, Summary, TraceSummary};
use std::io::{self, Write};

pub fn run(
    input: &TraceArguments,
    clocks: &ClockArguments,
    json: bool,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut traces = input.open(reporter)?;
    clocks.apply(input, false, &mut traces, reporter)?;
    let mut summary = Summary::new(&traces.set);
    let counting: Vec<_> = traces.set.traces.iter().map(|its| its.schema.counts_losses()).collect();
    let mut ahead = ScanAhead::new(&input.workers(&traces));
    let mut reader =
        fs::Reader::new(traces, Order::Streams).with_progress(reporter.progress.listener());
    while let Some(item) = reader.next_item() {
        summary.add(&item);
        if let Item::Problem(_, problem) = item {
            if problem.is_failed_read() {
                return Err(Failure::Input(Box::new(problem.clone())));
            }
            reporter.report(problem);
        }
        while let Some((stream, counts)) = ahead.leap(reader.job_mut()) {
            summary.add_counts(stream, counts);
        }
    }
    summary.count_packets(reader.job());
    reporter.flush();
    if json {
        serde_json::to_writer_pretty(&mut *out, &summary).map_err(io::Error::from)?;
        writeln!(out)?;
    } else if !summary.traces.is_empty() {
        write_text(&summary, &counting, out)?;
    }
    Ok(())
}

/// `counting` tells for each trace whether it counts the events that it drops.
fn write_text(summary: &Summary, counting: &[bool], out: &mut impl Write) -> io::Result<()> {
    for (trace, &counts_losses) in summary.traces.iter().zip(counting) {
        write_trace(trace, counts_losses, out)?;
    }
    writeln!(out, "Events    {}", summary.events)?;
    if let (Some(begin), Some(end)) = (summary.begin_ns, summary.end_ns) {
        writeln!(out, "Time      {} to {} ({} s)", Nanos(begin), Nanos(end), Nanos(end - begin))?;
    }
    writeln!(out, "Losses    {}", summary.losses.describe(!counting.contains(&false)))
}

fn write_trace(trace: &TraceSummary, counts_losses: bool, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "Trace     {}",
        Printable(if trace.path.is_empty() { "." } else { &trace.path })
    )?;
    writeln!(out, "Dialect   {}", trace.dialect)?;
    if let Some(uuid) = &trace.uuid {
        writeln!(out, "UUID      {uuid}")?;
    }
    for clock in &trace.clocks {
        let (name, offset) = (Printable(&clock.name), Nanos(clock.offset_ns));
        writeln!(out, "Clock     {name}, {} Hz, cycle 0 at {offset} s", clock.frequency)?;
    }
    for (index, (key, value)) in trace.environment.iter().enumerate() {
        // This entry can list thousands of names.
        let value =
            if key == SavedNames::SETTING { "(the names from before its start)" } else { value };
        writeln!(
            out,
            "{:10}{} = {}",
            if index == 0 { "Env" } else { "" },
            Printable(key),
            Printable(value)
        )?;
    }
    let time = |time: Option<i128>| time.map_or("-".into(), |time| Nanos(time).to_string());
    let stream = |stream: &StreamSummary| {
        let [bytes, packets, events] =
            [stream.bytes, stream.packets, stream.events].map(|count| count.to_string());
        [
            stream.name.clone(),
            bytes,
            packets,
            events,
            time(stream.begin_ns),
            time(stream.end_ns),
            stream.losses.describe(counts_losses),
        ]
    };
    write_table(
        ["Stream", "Bytes", "Packets", "Events", "First", "Last", "Losses"],
        1..6,
        trace.streams.iter().map(stream),
        out,
    )?;

    let mut classes: Vec<_> = trace.classes.iter().filter(|class| class.events > 0).collect();
    classes.sort_by_key(|class| std::cmp::Reverse(class.events));
    let class = |class: &&ClassSummary| {
        [
            class.name.clone().unwrap_or("<unknown>".into()),
            class.id.to_string(),
            class.events.to_string(),
        ]
    };
    write_table(["Class", "Id", "Events"], 1..3, classes.iter().map(class), out)?;
    if let unused @ 1.. = trace.classes.len() - classes.len() {
        writeln!(out, "({unused} with no events)")?;
    }
    writeln!(out)
}
