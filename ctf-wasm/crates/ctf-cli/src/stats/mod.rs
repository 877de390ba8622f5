//! `ctf stats`

mod json;
mod text;

use crate::clocks::ClockArguments;
use crate::input::TraceArguments;
use crate::selection::RangeArguments;
use crate::{Failure, Reporter};
use clap::Args;
use ctf_analysis::{Assertion, Outcome, StatisticsOptions, StatisticsPass};
use ctf_read::Index;
use jiff::tz::TimeZone;
use std::io::{self, Write};

const EXAMPLES: &str = "\
Assertions:
  max(irq) < 50us               A span: also min, mean, median, p99.9, total, jitter and count
  p99(isr[adc]) <= 1ms          Only the spans with one label
  max(latency(sensor)) < 200us  From ready to running, of one thread or, with no name, of all
  jitter(period(tick)) < 5us    From one event to the next; a name or a filter
  count(overrun) == 0           Events: also rate(tick) > 990 and events > 0
  cpu(sensor) < 20%             A thread's share of a CPU
  losses == 0                   Also lost_events, lost_packets and skipped_bytes";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct StatsArguments {
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with 1 unless this holds, as in 'max(irq) < 50us'
    #[arg(long = "assert", value_name = "ASSERTION")]
    assertions: Vec<Assertion>,
    /// Let an assertion pass although some instances cross a gap
    #[arg(long, requires = "assertions")]
    allow_uncertain: bool,
    /// Show percentiles of the time between the events of this name, or that match this filter
    #[arg(long = "period", value_name = "EXPR")]
    periods: Vec<String>,
    /// List this many of the longest instances of each span
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=10))]
    longest: u8,
    #[command(flatten)]
    input: TraceArguments,
    #[command(flatten)]
    range: RangeArguments,
    #[command(flatten)]
    clocks: ClockArguments,
}

pub fn run(
    stats: StatsArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let StatsArguments { input, assertions, periods, allow_uncertain: allows_uncertain, .. } =
        stats;
    let (rules, mut traces) = (input.rules_text()?, input.open(reporter)?);
    // With no trace to go by, every name would be a mistake, and hide the real one.
    if traces.set.traces.is_empty() {
        return Ok(());
    }
    stats.clocks.apply(&input, true, &mut traces, reporter)?;
    if let Some(left_out) = traces.set.left_out_runs() {
        reporter.warn(&format!("{left_out}; name those folders too"));
    }
    let index = Index::new(traces.set.clone());
    let range = stats.range.select(&traces, &index, &TimeZone::system, reporter)?;
    let (begin, end) = (range.begin, range.end);
    let questions = StatisticsOptions { rules, begin, end, periods, assertions, allows_uncertain };
    let mut pass = StatisticsPass::new(&index, questions).map_err(|bad| input.refusal(&bad))?;
    pass.warnings.iter().for_each(|doubt| reporter.warn(&input.in_rules(doubt)));
    let statistics = traces.run(&mut pass, reporter)?;
    reporter.flush();
    let mut out = io::BufWriter::new(out);
    let written = match stats.json {
        true => json::write(&statistics, &mut out),
        false => text::write(&statistics, stats.longest.into(), &mut out),
    };
    let written = written.and_then(|()| out.flush());
    let unmet = statistics.assertions.iter().filter(|its| its.outcome != Outcome::Passed);
    unmet.clone().for_each(|its| reporter.fail(&format!("{}: {}", its.assertion, its.reason)));
    // A closed pipe must not turn a failed assertion into success.
    if unmet.count() > 0 { Ok(()) } else { Ok(written?) }
}
