//! `ctf stats`

mod objects;
mod text;

use crate::analysis::{AnalysisArguments, OpenedTraces};
use crate::diagnose::write_diagnosis;
use crate::input::ReadingArguments;
use crate::report::{Answer, Case, Document, ReportArguments, cases_of, unmet};
use crate::selection::RangeArguments;
use crate::{Failure, Reporter};
use clap::Args;
use ctf_analysis::{
    Assertion, Deadline, Measurement, MeasurementPass, StatisticsOptions, write_json,
};
use jiff::tz::TimeZone;
use std::io::{self, Write};

const EXAMPLES: &str = "\
Assertions:
  max(isr) < 50us               A span: also min, mean, median, p99.9, total, jitter and count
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
  max(latency(*)) < 1ms         Every thread, span or object that matches; also max(isr[*])
  losses == 0                   Also lost_events, lost_packets and skipped_bytes";

/// What is asked of each run.
#[derive(Args)]
pub struct QuestionArguments {
    /// Exit with 1 unless this holds, as in 'max(isr) < 50us'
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
}

impl QuestionArguments {
    /// With the rules and their assertions.
    pub fn options(&self, reading: &ReadingArguments) -> Result<StatisticsOptions, Failure> {
        let options = StatisticsOptions {
            rules: reading.rules_text()?,
            periods: self.periods.clone(),
            deadlines: self.deadlines.clone(),
            assertions: self.assertions.clone(),
            allows_uncertain: self.allow_uncertain,
            ..StatisticsOptions::default()
        };
        options.with_assertions_of_rules().map_err(|bad| Failure::Usage(reading.in_rules(&bad)))
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct StatsArguments {
    #[command(flatten)]
    report: ReportArguments,
    /// Add the findings of `ctf diagnose`, so that `ctf diff` can tell which are new
    #[arg(long, conflicts_with_all = ["begin", "end", "timerange"])]
    findings: bool,
    #[command(flatten)]
    questions: QuestionArguments,
    /// List this many of the longest instances of each span
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=10))]
    longest: u8,
    #[command(flatten)]
    analysis: AnalysisArguments,
    #[command(flatten)]
    range: RangeArguments,
}

pub fn run(
    stats: &StatsArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    stats.report.deliver("stats", reporter, out, |reporter| {
        Assertion::refuse_relative(&stats.questions.assertions)
            .map_err(|bad| Failure::Usage(bad.to_string()))?;
        let Some(OpenedTraces { mut traces, index, .. }) = stats.analysis.open(reporter)? else {
            return Ok(None);
        };
        let (input, range) = (
            &stats.analysis.input,
            stats.range.select(&traces, &index, &TimeZone::system, reporter)?,
        );
        let (begin, end) = (range.begin, range.end);
        let options = StatisticsOptions { begin, end, ..stats.questions.options(input)? };
        let index = input.learn_names(&mut traces, &options.filters(), (begin, end), reporter)?;
        let mut pass = MeasurementPass::new(&index, options, stats.findings)
            .map_err(|bad| input.refusal(&bad))?;
        pass.warnings().iter().for_each(|doubt| reporter.warn(&input.in_rules(doubt)));
        Ok(Some(Measured {
            measurement: traces.run(&mut pass, reporter)?,
            longest: stats.longest.into(),
        }))
    })
}

struct Measured {
    measurement: Measurement,
    longest: usize,
}

impl Answer for Measured {
    fn write_json(&self, mut out: &mut dyn Write) -> io::Result<()> {
        write_json(&self.measurement.saved(), &mut out)
    }

    fn write(&self, document: &mut Document<'_>) -> io::Result<()> {
        let Measurement { statistics, diagnosis } = &self.measurement;
        text::write(statistics, self.longest, document)?;
        diagnosis
            .iter()
            .try_for_each(|diagnosis| document.lines(|out| write_diagnosis(diagnosis, out)))
    }

    fn cases(&self) -> Vec<Case> {
        cases_of(&self.measurement.statistics.assertions).collect()
    }

    fn failures(&self) -> Vec<String> {
        unmet(&self.measurement.statistics.assertions).collect()
    }
}
