//! `ctf diagnose`

use crate::analysis::{AnalysisArguments, OpenedTraces};
use crate::report::{Answer, Case, CaseStatus, Document, ReportArguments};
use crate::{Failure, Reporter};
use clap::Args;
use ctf_analysis::{Diagnosis, DiagnosisPass, Finding, FindingKind, FindingKinds, write_json};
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
    #[command(flatten)]
    report: ReportArguments,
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
    arguments.report.deliver("diagnose", reporter, out, |reporter| {
        let Some(OpenedTraces { mut traces, rules, .. }) = arguments.analysis.open(reporter)?
        else {
            return Ok(None);
        };
        let input = &arguments.analysis.input;
        let index = input.learn_names(&mut traces, &[], (None, None), reporter)?;
        let mut pass = DiagnosisPass::new(&index, &rules)
            .map_err(|bad| Failure::Usage(input.in_rules(&bad)))?;
        pass.warnings.iter().for_each(|doubt| reporter.warn(&input.in_rules(doubt)));
        Ok(Some(Diagnosed {
            diagnosis: traces.run(&mut pass, reporter)?,
            fail_on: &arguments.fail_on,
        }))
    })
}

struct Diagnosed<'a> {
    diagnosis: Diagnosis,
    fail_on: &'a [FindingKinds],
}

impl Diagnosed<'_> {
    fn is_gated(&self, finding: &Finding) -> bool {
        self.fail_on.iter().any(|kinds| kinds.admit(finding))
    }

    /// With no `--fail-on`, any finding fails it.
    fn case(&self, kind: FindingKind) -> Case {
        let Diagnosis { findings, unchecked, .. } = &self.diagnosis;
        let own: Vec<_> = findings.iter().filter(|its| its.kind == kind).collect();
        let lack = unchecked.iter().find(|unchecked| unchecked.kinds.contains(&kind));
        let cause = findings.iter().find(|its| its.effects.contains(&kind));
        let mut details = Vec::new();
        // Memory takes all that is written.
        own.iter().try_for_each(|finding| write_finding(finding, &mut details)).ok();
        let has_failed = own.iter().any(|its| self.fail_on.is_empty() || self.is_gated(its));
        let (status, message) = match (own.first(), cause, lack) {
            (Some(worst), ..) if has_failed => (CaseStatus::Failed("finding"), worst.text.clone()),
            (Some(worst), ..) => {
                (CaseStatus::Skipped, format!("--fail-on lets it pass: {}", worst.text))
            }
            (_, Some(cause), _) => {
                (CaseStatus::Skipped, format!("it follows from the {}", cause.kind))
            }
            (.., Some(lack)) => (CaseStatus::Skipped, lack.reason.clone()),
            _ => (CaseStatus::Passed, String::new()),
        };
        Case {
            name: format!("no {kind}"),
            status,
            message,
            details: String::from_utf8_lossy(&details).into(),
        }
    }
}

impl Answer for Diagnosed<'_> {
    fn write_json(&self, mut out: &mut dyn Write) -> io::Result<()> {
        write_json(&self.diagnosis, &mut out)
    }

    fn write(&self, document: &mut Document<'_>) -> io::Result<()> {
        document.lines(|out| write_diagnosis(&self.diagnosis, out))
    }

    fn cases(&self) -> Vec<Case> {
        FindingKind::ALL.map(|kind| self.case(kind)).into()
    }

    fn failures(&self) -> Vec<String> {
        let gated = self.diagnosis.findings.iter().filter(|finding| self.is_gated(finding));
        gated.map(|finding| format!("{}: {}", finding.kind, finding.text)).collect()
    }
}

pub fn write_diagnosis(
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
