//! `ctf stats`

mod json;
mod objects;
mod text;

use crate::analysis::{AnalysisArguments, OpenedTraces};
use crate::selection::RangeArguments;
use crate::{Failure, Reporter};
use clap::Args;
use ctf_analysis::{Assertion, Deadline, Outcome, StatisticsOptions, StatisticsPass};
use jiff::tz::TimeZone;
use std::io::{self, Write};

const EXAMPLES: &str = "\
Assertions:
  max(irq) < 50us               A span: also min, mean, median, p99.9, total, jitter and count
  p99(isr[adc]) <= 1ms          Only the spans with one label
  max(latency(sensor)) < 200us  From ready to running, of one thread or, with no name, of all
  max(response(control)) < 2ms  From waking to the end of each activation; also execution(control)
  misses(control) == 0          The responses over its --deadline
  max(wait(spi)) < 1ms          A lock: also max(hold(spi)) and contention(spi) < 5%
  max(depth(adc_q)) < 8         A queue: also failed_sends(adc_q) == 0
  max(heap) < 20kB              The bytes in use; max(value(PLOT)) is for a plotted field
  open(job) == 0                The spans that lack their begin or their end
  jitter(period(tick)) < 5us    From one event to the next; a name or a filter
  count(overrun) == 0           Events, by a name or a filter: also rate(tick) > 990 and events > 0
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
    #[arg(long)]
    allow_uncertain: bool,
    /// Show percentiles of the time between the events of this name, or that match this filter
    #[arg(long = "period", value_name = "EXPR")]
    periods: Vec<String>,
    /// Count the responses of a thread that take longer than this, as in control=2ms
    #[arg(long = "deadline", value_name = "THREAD=D")]
    deadlines: Vec<Deadline>,
    /// List this many of the longest instances of each span
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=10))]
    longest: u8,
    #[command(flatten)]
    analysis: AnalysisArguments,
    #[command(flatten)]
    range: RangeArguments,
}

pub fn run(
    stats: StatsArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let StatsArguments {
        analysis,
        assertions,
        periods,
        deadlines,
        allow_uncertain: allows_uncertain,
        ..
    } = stats;
    let Some(OpenedTraces { mut traces, index, rules }) = analysis.open(reporter)? else {
        return Ok(());
    };
    let (input, range) =
        (&analysis.input, stats.range.select(&traces, &index, &TimeZone::system, reporter)?);
    let (begin, end) = (range.begin, range.end);
    let questions =
        StatisticsOptions { rules, begin, end, periods, deadlines, assertions, allows_uncertain }
            .with_assertions_of_rules()
            .map_err(|bad| Failure::Usage(input.in_rules(&bad)))?;
    let index = input.learn_names(&mut traces, &questions.filters(), (begin, end), reporter)?;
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
