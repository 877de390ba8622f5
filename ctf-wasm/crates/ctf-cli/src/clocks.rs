//! The options that put traces on one time axis.

use crate::input::TraceArguments;
use crate::{Failure, Reporter, scope};
use anyhow::anyhow;
use clap::Args;
use ctf_align::{ClockOptions, Shift, align_clocks};
use ctf_open::fs;
use ctf_read::Nanos;

const HOW_TO_ALIGN: &str = "align them with --anchor, --offset TRACE=TIME or --align SPAN, \
                            or leave them as they are with --offset 0";

#[derive(Args)]
#[command(next_help_heading = "One time axis")]
pub struct ClockArguments {
    /// Set captures on the host's clock by their arrival times
    #[arg(long)]
    anchor: bool,
    /// Add this to the times of a trace, as in 'radio=-1.5ms'
    #[arg(long, value_name = "[TRACE=]TIME", value_parser = offset, allow_hyphen_values = true)]
    offset: Vec<Shift>,
    /// Add this many seconds to the times of all traces
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    clock_offset: Option<i64>,
    /// Add this many nanoseconds to them
    #[arg(long, value_name = "NS", allow_negative_numbers = true)]
    clock_offset_ns: Option<i64>,
    /// Mend a clock that runs this much too fast, as in 'radio=50ppm'
    #[arg(long, value_name = "[TRACE=]PPM", value_parser = drift, allow_hyphen_values = true)]
    drift: Vec<Shift>,
    /// Fit offset and drift to this span of the rules, which lasts from a send to its receipt
    #[arg(long, value_name = "SPAN")]
    pub align: Vec<String>,
}

fn offset(text: &str) -> anyhow::Result<Shift> {
    let (trace, time) = scope::split(text);
    let offset = time
        .parse()
        .map_err(|_| anyhow!("write whole nanoseconds with a unit, as in radio=-1.5ms"))?;
    Ok(Shift { trace, offset, ..Shift::default() })
}

fn drift(text: &str) -> anyhow::Result<Shift> {
    let (trace, rate) = scope::split(text);
    let drift_ppm = rate.trim().trim_end_matches("ppm").trim_end().parse();
    let drift_ppm = drift_ppm.map_err(|_| anyhow!("write parts per million, as in radio=50ppm"))?;
    Ok(Shift { trace, drift_ppm, ..Shift::default() })
}

impl ClockArguments {
    /// Moves the clocks of `traces`. If `is_merged`, it warns of those that remain unrelated.
    pub fn apply(
        &self,
        input: &TraceArguments,
        is_merged: bool,
        traces: &mut fs::Traces,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        if traces.set.traces.is_empty() {
            return Ok(());
        }
        let mut timing = ClockOptions::default();
        timing.shifts = [&self.offset[..], &self.drift].concat();
        let [seconds, nanos] =
            [self.clock_offset, self.clock_offset_ns].map(|its| i128::from(its.unwrap_or(0)));
        let offset = Nanos(seconds * i128::from(Nanos::PER_SECOND) + nanos);
        timing.shifts.extend((offset.0 != 0).then(|| Shift { offset, ..Shift::default() }));
        (timing.anchor, timing.messages) = (self.anchor, self.align.clone());
        if !self.align.is_empty() {
            timing.rules = input.rules_text()?;
        }
        let outcome = traces.run(&mut align_clocks(traces.set.clone(), timing), reporter)?;
        let aligned = outcome.map_err(|bad| input.refusal(&bad))?;
        aligned.placements.iter().for_each(|placement| reporter.note(placement));
        aligned.warnings.iter().for_each(|warning| reporter.warn(warning));
        if let Some(warning) = aligned.unrelated.as_ref().filter(|_| is_merged) {
            reporter.warn(&format!("{warning}; {HOW_TO_ALIGN}"));
        }
        reporter.progress.clear();
        traces.set = aligned.set;
        Ok(())
    }
}
