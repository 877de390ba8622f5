//! What the commands that analyse traces have in common.

use crate::clocks::ClockArguments;
use crate::input::TraceArguments;
use crate::{Failure, Reporter};
use clap::Args;
use ctf_open::fs;
use ctf_read::Index;

#[derive(Args)]
pub struct AnalysisArguments {
    #[command(flatten)]
    pub input: TraceArguments,
    #[command(flatten)]
    clocks: ClockArguments,
}

/// Traces that are ready for a pass.
pub struct OpenedTraces {
    pub traces: fs::Traces,
    pub index: Index,
    pub rules: String,
}

impl AnalysisArguments {
    /// With no trace to go by there is nothing, since every name would be a mistake, and hide the
    /// real one.
    pub fn open(&self, reporter: &mut Reporter) -> Result<Option<OpenedTraces>, Failure> {
        let (rules, mut traces) = (self.input.rules_text()?, self.input.open(reporter)?);
        if traces.set.traces.is_empty() {
            return Ok(None);
        }
        self.clocks.apply(&self.input, true, &mut traces, reporter)?;
        if let Some(left_out) = traces.set.left_out_runs() {
            reporter.warn(&format!("{left_out}; name those folders too"));
        }
        Ok(Some(OpenedTraces { index: Index::new(traces.set.clone()), traces, rules }))
    }
}
