//! `ctf diff`

mod answer;
mod side;

use crate::input::ReadingArguments;
use crate::report::ReportArguments;
use crate::stats::QuestionArguments;
use crate::{Failure, Reporter};
use answer::Compared;
use clap::Args;
use ctf_analysis::{FindingKinds, compare};
use ctf_open::fs::ElfFile;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Assertions take the figures of `ctf stats --help`. A bound with a sign is on the change:
  cpu(*) < +10%                 No thread's share of a CPU grows by a tenth of what it was
  p99(latency(sensor)) < +5us   It grows by less than this
  max(isr) < 50us               With no sign, the bound is on AFTER alone";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DiffArguments {
    /// The earlier run: a trace, or a file that `ctf stats --json` wrote
    before: PathBuf,
    /// The later run, likewise
    after: PathBuf,
    #[command(flatten)]
    report: ReportArguments,
    /// Also list the changes that are not significant
    #[arg(long)]
    all: bool,
    /// Exit with 1 if there is a new finding of one of these kinds
    #[arg(long, value_name = "KIND,...|any")]
    fail_on: Vec<FindingKinds>,
    #[command(flatten)]
    questions: QuestionArguments,
    #[command(flatten)]
    reading: ReadingArguments,
    /// In place of --elf, for BEFORE
    #[arg(long, value_name = "[TRACE=]FILE[@BASE]")]
    before_elf: Vec<ElfFile>,
    /// In place of --metadata, for BEFORE
    #[arg(long, value_name = "FILE")]
    before_metadata: Option<PathBuf>,
}

pub fn run(
    diff: &DiffArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    diff.report.deliver("diff", reporter, out, |reporter| {
        let options = diff.questions.options(&diff.reading)?;
        let [before, after] = side::inputs(diff);
        let before = side::read(&before, options.for_comparison(true), reporter)?;
        let after = side::read(&after, options.for_comparison(false), reporter)?;
        Ok(before.zip(after).map(|(before, after)| Compared {
            comparison: compare(&before, &after, &options.assertions, options.allows_uncertain),
            arguments: diff,
        }))
    })
}
