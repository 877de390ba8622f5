//! One side of a comparison: a trace, or saved statistics.

use super::DiffArguments;
use crate::input::TraceArguments;
use crate::reporter::shown;
use crate::{Failure, Reporter};
use ctf_analysis::{BaselineError, MeasurementPass, Run, StatisticsOptions, starts_like_baseline};
use ctf_core::limits;
use ctf_open::fs::read_start;
use std::path::Path;

/// Enough of a file to tell what it is.
const START_BYTES: u64 = 4096;

/// How each side is to be read. `--elf TRACE=FILE` is not for the side that `TRACE` is the other of.
pub fn inputs(diff: &DiffArguments) -> [TraceArguments; 2] {
    let mut readings = [diff.reading.clone(), diff.reading.clone()];
    if !diff.before_elf.is_empty() {
        readings[0].elf.clone_from(&diff.before_elf);
    }
    readings[0].metadata = diff.before_metadata.clone().or(readings[0].metadata.take());
    let [before, after] = readings;
    [(before, &diff.before, &diff.after), (after, &diff.after, &diff.before)].map(
        |(mut reading, own, other)| {
            let is_in = |scope: &str, side: &Path| {
                Path::new(scope).starts_with(side) || side.ends_with(scope)
            };
            reading.elf.retain(|file| {
                file.trace.as_ref().is_none_or(|scope| is_in(scope, own) || !is_in(scope, other))
            });
            TraceArguments { traces: vec![own.clone()], reading }
        },
    )
}

/// With no trace to go by there is nothing, and the cause has been reported.
pub fn read(
    input: &TraceArguments,
    options: StatisticsOptions,
    reporter: &mut Reporter,
) -> Result<Option<Run>, Failure> {
    let path = &input.traces[0];
    let refusal =
        |cause: &dyn std::fmt::Display| Failure::Other(format!("{}: {cause}", shown(path)));
    let refused = |cause: BaselineError| refusal(&cause);
    // A pipe can be read only once, and no trace can be read from one.
    let start = path.is_file().then(|| read_start(path, START_BYTES)).transpose()?;
    if start.as_ref().map_or(path.exists() && !path.is_dir(), |start| {
        start.is_empty() || starts_like_baseline(start)
    }) {
        let bytes = read_start(path, limits::BASELINE_BYTES + 1)?;
        if bytes.is_empty() {
            return Err(refusal(
                &"it is empty; a side is a trace, or what `ctf stats --json` writes",
            ));
        }
        return Run::saved(&bytes).map(Some).map_err(refused);
    }
    let mut traces = input.open(reporter)?;
    if traces.set.traces.is_empty() {
        return Ok(None);
    }
    let index = input.learn_names(&mut traces, &options.filters(), (None, None), reporter)?;
    let mut pass =
        MeasurementPass::new(&index, options, true).map_err(|bad| input.refusal(&bad))?;
    pass.warnings().iter().for_each(|doubt| reporter.warn(&input.in_rules(doubt)));
    Run::measured(&traces.run(&mut pass, reporter)?).map(Some).map_err(refused)
}
