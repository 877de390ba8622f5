//! `ctf why`

use crate::analysis::{AnalysisArguments, OpenedTraces};
use crate::selection::RangeArguments;
use crate::table::write_rows;
use crate::{Failure, Reporter};
use clap::{ArgGroup, Args};
use ctf_analysis::{Explanation, ThreadState, WhyOptions, WhyPass, WhyStretch, write_json};
use ctf_core::RoundedDuration;
use ctf_read::Nanos;
use jiff::tz::TimeZone;
use std::io::{self, Write};

/// Of each table. JSON has them all.
const LISTED_ROWS: usize = 10;

const EXAMPLES: &str = "\
Examples:
  ctf why trace --thread control --begin 6.21 --end 6.3
  ctf why trace --worst 'latency(sensor)'
  ctf why trace --worst 'wait(spi)'";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("stretch").required(true))]
pub struct WhyArguments {
    /// Account for this thread, by its name or id, from --begin to --end
    #[arg(long, value_name = "NAME", group = "stretch")]
    thread: Option<String>,
    /// Or for the longest instance of a span, latency(THREAD), response(THREAD), period(EVENTS), wait(LOCK) or hold(LOCK)
    #[arg(long, value_name = "SPAN", group = "stretch")]
    worst: Option<String>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisArguments,
    #[command(flatten)]
    range: RangeArguments,
}

pub fn run(
    why: WhyArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let Some(OpenedTraces { mut traces, index, rules }) = why.analysis.open(reporter)? else {
        return Ok(());
    };
    let (input, range) =
        (&why.analysis.input, why.range.select(&traces, &index, &TimeZone::system, reporter)?);
    let stretch = why
        .worst
        .map_or_else(|| WhyStretch::Thread(why.thread.unwrap_or_default()), WhyStretch::Worst);
    let options = WhyOptions { rules, stretch, begin: range.begin, end: range.end };
    let index = input.learn_names(
        &mut traces,
        &options.statistics().filters(),
        (range.begin, range.end),
        reporter,
    )?;
    let mut pass = WhyPass::new(&index, options).map_err(|bad| input.refusal(&bad))?;
    pass.warnings().iter().for_each(|doubt| reporter.warn(&input.in_rules(doubt)));
    let explanation = traces.run(&mut pass, reporter)?;
    reporter.flush();
    let (explanation, mut out) =
        (explanation.map_err(|cause| Failure::Usage(cause.to_string()))?, io::BufWriter::new(out));
    if why.json {
        write_json(&explanation, &mut out)?
    } else {
        write_text(&explanation, &mut out)?
    }
    Ok(out.flush()?)
}

fn write_text(all: &Explanation, out: &mut impl Write) -> io::Result<()> {
    let (begin, end) = (Nanos(all.begin_ns), Nanos(all.begin_ns + i128::from(all.duration_ns)));
    writeln!(out, "{}, from {begin} to {end}\n{}.", all.thread, all.text)?;
    all.doubts.iter().try_for_each(|line| writeln!(out, "Doubt: {line}."))?;
    let parts = all.parts.iter().map(|part| {
        let object = part.object.iter().map(|object| match part.state {
            ThreadState::Blocked => format!(" on {object}"),
            _ => " with the scheduler locked".into(),
        });
        let by = part.by.iter().map(|by| match part.state {
            ThreadState::Blocked => format!(", by {by}"),
            ThreadState::Running => format!(": {by}"),
            ThreadState::Unknown => format!(", while {by} ran"),
            _ => format!(" by {by}"),
        });
        (part.duration_ns, format!("{}{}", part.state, object.chain(by).collect::<String>()))
    });
    write_shares("What it did", parts, all.duration_ns, out)?;
    let blame = all.blame.iter().map(|blame| match blame.state {
        ThreadState::Running | ThreadState::Unknown => (blame.duration_ns, blame.name.clone()),
        state => (blame.duration_ns, format!("{}, {state}", blame.name)),
    });
    write_shares("Where the time went", blame, all.duration_ns, out)?;
    if all.chains.iter().any(|chain| chain.links.len() > 1) {
        write_shares(
            "How",
            all.chains.iter().map(|chain| (chain.duration_ns, chain.text.clone())),
            all.duration_ns,
            out,
        )?;
    }
    Ok(())
}

/// The first of `rows`, and one for the rest of the `whole`.
fn write_shares(
    title: &str,
    rows: impl Iterator<Item = (u64, String)>,
    whole: u64,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut rows: Vec<_> = rows.take(LISTED_ROWS).collect();
    let rest = whole - rows.iter().map(|(time, _)| time).sum::<u64>();
    rows.extend((rest > 0).then(|| (rest, "(all others)".into())));
    let row = |(time, text): (u64, String)| {
        [
            RoundedDuration(time as f64).to_string(),
            format!("{:.1}%", time as f64 / whole as f64 * 100.0),
            text,
        ]
    };
    write_rows(["Time", "Share", title], 0..2, rows.into_iter().map(row), out)
}
