//! `ctf diagnose`

use crate::analysis::{AnalysisArguments, OpenedTraces};
use crate::{Failure, Reporter, json};
use clap::Args;
use ctf_analysis::{Diagnosis, DiagnosisPass, Finding, FindingKind, FindingKinds};
use ctf_core::RoundedDuration;
use ctf_read::Nanos;
use std::io::{self, Write};

/// Of those that are periodic. JSON has them all.
const LISTED_PERIODS: usize = 12;

#[derive(Args)]
#[command(
    after_help = "Kinds: fault, deadlock, priority-inversion, queue-full, starvation, late-period, leak, lock-order"
)]
pub struct DiagnoseArguments {
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there is a finding of one of these kinds
    #[arg(long, value_name = "KIND,...|any")]
    fail_on: Vec<FindingKinds>,
    #[command(flatten)]
    analysis: AnalysisArguments,
}

pub fn run(
    arguments: &DiagnoseArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let Some(OpenedTraces { mut traces, rules, .. }) = arguments.analysis.open(reporter)? else {
        return Ok(());
    };
    let input = &arguments.analysis.input;
    let index = input.learn_names(&mut traces, &[], (None, None), reporter)?;
    let mut pass =
        DiagnosisPass::new(&index, &rules).map_err(|bad| Failure::Usage(input.in_rules(&bad)))?;
    pass.warnings.iter().for_each(|doubt| reporter.warn(&input.in_rules(doubt)));
    let diagnosis = traces.run(&mut pass, reporter)?;
    reporter.flush();
    let mut out = io::BufWriter::new(out);
    let written = if arguments.json {
        json::write(&diagnosis, &mut out)
    } else {
        write_text(&diagnosis, &mut out)
    };
    let written = written.and_then(|()| out.flush());
    let failing = diagnosis
        .findings
        .iter()
        .filter(|finding| arguments.fail_on.iter().any(|kinds| kinds.admit(finding)));
    failing
        .clone()
        .for_each(|finding| reporter.fail(&format!("{}: {}", finding.kind, finding.text)));
    // A closed pipe must not turn a finding into success.
    if failing.count() > 0 { Ok(()) } else { Ok(written?) }
}

fn write_text(
    Diagnosis { findings, unchecked, periodic }: &Diagnosis,
    out: &mut impl Write,
) -> io::Result<()> {
    findings.iter().try_for_each(|finding| write_finding(finding, out))?;
    match findings.len() {
        0 => writeln!(out, "No findings.")?,
        count => writeln!(out, "{}.", ctf_capture::counted(count as u64, "finding"))?,
    }
    if !periodic.is_empty() {
        let listed = periodic
            .iter()
            .take(LISTED_PERIODS)
            .map(|its| format!("{} {}", its.name, RoundedDuration(its.period_ns)));
        let more = (periodic.len() > LISTED_PERIODS)
            .then(|| format!("{} more in --json", periodic.len() - LISTED_PERIODS));
        writeln!(out, "\nPeriodic: {}", listed.chain(more).collect::<Vec<_>>().join(", "))?;
    }
    if !unchecked.is_empty() {
        writeln!(out, "\nNot checked, or not everywhere:")?;
    }
    unchecked.iter().try_for_each(|unchecked| {
        let kinds: Vec<_> = unchecked.kinds.iter().map(|kind| kind.name()).collect();
        writeln!(out, "  {}: {}", kinds.join(", "), unchecked.reason)
    })
}

fn write_finding(finding: &Finding, out: &mut impl Write) -> io::Result<()> {
    let (begin, length) = (Nanos(finding.begin_ns), RoundedDuration(finding.duration_ns as f64));
    writeln!(out, "{}: {}.", finding.kind, finding.text)?;
    let times = match (finding.kind, finding.count) {
        (FindingKind::Leak, _) => "Growing".into(),
        (FindingKind::QueueFull, _) => "Failing".into(),
        (_, 1) => "Once,".into(),
        (FindingKind::Fault | FindingKind::LockOrder, count) => format!("{count} times, the first"),
        (_, count) => format!("{count} times, the worst"),
    };
    match finding.duration_ns {
        0 => writeln!(out, "  {times} at {begin}.")?,
        _ => writeln!(out, "  {times} from {begin} for {length}.")?,
    }
    finding.evidence.iter().try_for_each(|line| writeln!(out, "  {line}."))?;
    finding.doubts.iter().try_for_each(|line| writeln!(out, "  Doubt: {line}."))?;
    writeln!(out)
}
