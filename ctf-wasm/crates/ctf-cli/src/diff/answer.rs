//! A comparison as text, and as the cases of a report.

use super::DiffArguments;
use crate::report::{Answer, Case, CaseStatus, Document, cases_of, unmet, write_judgements};
use crate::reporter::shown;
use ctf_analysis::{
    Change, ChangedFinding, Comparison, FindingChange, Judgement, OUTLIER_GROWTH, RunTotals, Unit,
    write_json,
};
use ctf_capture::counted;
use ctf_core::RoundedDuration;
use std::io::{self, Write};
use std::path::Path;

/// Of the significant changes, unless all are wanted.
const LISTED: usize = 30;
/// Of the maxima that are outliers without being significant.
const LISTED_OUTLIERS: usize = 5;

pub struct Compared<'a> {
    pub comparison: Comparison,
    pub arguments: &'a DiffArguments,
}

impl Compared<'_> {
    /// Whether `--fail-on` makes it a failure. One that may be new does not pass.
    fn is_gated(&self, finding: &ChangedFinding) -> bool {
        let is_named = self
            .arguments
            .fail_on
            .iter()
            .any(|kinds| kinds.admit_kinds(finding.kind, &finding.effects));
        is_named && finding.after.is_some() && finding.before.is_none()
    }

    /// Why `--fail-on` cannot be checked, if it cannot.
    fn lack_of_findings(&self) -> Option<String> {
        let is_lacking = !self.arguments.fail_on.is_empty() && !self.comparison.after.has_findings;
        is_lacking.then(|| "--fail-on: the run after was saved without --findings".into())
    }

    fn write_summary(&self, out: &mut impl Write) -> io::Result<()> {
        let Comparison { before, after, notes, .. } = &self.comparison;
        let side = |path: &Path, run: &RunTotals| {
            let (events, time) =
                (counted(run.events, "event"), RoundedDuration(run.duration_ns as f64));
            format!("{}: {events} in {time}", shown(path))
        };
        writeln!(out, "Before  {}", side(&self.arguments.before, before))?;
        writeln!(out, "After   {}", side(&self.arguments.after, after))?;
        notes.iter().try_for_each(|note| writeln!(out, "Note    {note}"))
    }

    fn write_changes(&self, document: &mut Document<'_>) -> io::Result<()> {
        let (changes, wants_all) = (&self.comparison.changes, self.arguments.all);
        let (significant, others) =
            changes.split_at(changes.partition_point(|its| its.significant));
        let listed = if wants_all { significant.len() } else { significant.len().min(LISTED) };
        write_table("Significant change", significant[..listed].iter(), document)?;
        document.say_more(significant.len() - listed)?;
        let is_outlier = |change: &&Change| {
            change.unit == Unit::Ns
                && change.figure.starts_with("max(")
                && change
                    .relative()
                    .is_some_and(|growth| growth.is_finite() && growth + 1.0 >= OUTLIER_GROWTH)
        };
        let mut outliers: Vec<_> = others.iter().filter(is_outlier).collect();
        outliers
            .sort_by(|a, b| b.relative().unwrap_or(0.0).total_cmp(&a.relative().unwrap_or(0.0)));
        match wants_all {
            true => write_table("Not significant", others.iter(), document)?,
            false => write_table(
                "Outlier, too rare to judge",
                outliers.into_iter().take(LISTED_OUTLIERS),
                document,
            )?,
        }
        let unjudged = others.iter().filter(|change| change.margin.is_none()).count();
        document.lines(|out| {
            writeln!(
                out,
                "Of {}, {} changed significantly, {} did not, and {unjudged} cannot be judged.",
                counted(changes.len() as u64, "figure"),
                significant.len(),
                others.len() - unjudged,
            )
        })
    }
}

fn write_table<'a>(
    title: &str,
    changes: impl ExactSizeIterator<Item = &'a Change>,
    document: &mut Document<'_>,
) -> io::Result<()> {
    let rows = changes.map(|change| {
        let [before, after, margin] = [change.before, change.after, change.margin]
            .map(|its| its.map_or("-".into(), |value| change.unit.text(value)));
        [
            change.figure.clone(),
            before,
            after,
            change.size_text(),
            margin,
            change.doubt.clone().unwrap_or_default(),
        ]
    });
    document.table([title, "Before", "After", "Change", "Margin", ""], 1..5, rows)
}

fn finding_text(finding: &ChangedFinding) -> String {
    let word = match (finding.change, finding.after) {
        (FindingChange::New, _) => "NEW",
        (FindingChange::Gone, _) => "gone",
        (FindingChange::Kept, _) => "in both",
        (FindingChange::Unknown, Some(_)) => "AFTER",
        (FindingChange::Unknown, None) => "before",
    };
    let doubt = finding
        .doubt
        .iter()
        .map(|doubt| format!("{:10}The other run may have it too: {doubt}.\n", ""));
    format!("{word:9} {}: {}.\n{}", finding.kind, finding.text, doubt.collect::<String>())
}

impl Answer for Compared<'_> {
    fn write_json(&self, mut out: &mut dyn Write) -> io::Result<()> {
        #[derive(serde::Serialize)]
        struct Json<'a> {
            before: RunTotals,
            after: RunTotals,
            changes: &'a [Change],
            findings: &'a [ChangedFinding],
            assertions: &'a [Judgement],
            notes: &'a [String],
        }
        let Comparison {
            before, after, ref changes, ref findings, ref assertions, ref notes, ..
        } = self.comparison;
        write_json(&Json { before, after, changes, findings, assertions, notes }, &mut out)
    }

    fn write(&self, document: &mut Document<'_>) -> io::Result<()> {
        let Comparison { findings, assertions, .. } = &self.comparison;
        let verdicts = |document: &mut Document<'_>| {
            document.lines(|out| {
                findings.iter().try_for_each(|its| out.write_all(finding_text(its).as_bytes()))
            })?;
            document.lines(|out| write_judgements(assertions, out))
        };
        document.lines(|out| self.write_summary(out))?;
        // A terminal shows the end of a text, and a pull request its start.
        if document.is_markdown() {
            verdicts(document)?;
            return self.write_changes(document);
        }
        self.write_changes(document)?;
        verdicts(document)
    }

    fn cases(&self) -> Vec<Case> {
        let Comparison { findings, assertions, .. } = &self.comparison;
        let of_findings = findings
            .iter()
            .filter(|its| its.after.is_some() && its.before.is_none())
            .map(|finding| {
                let status = match (finding.change, self.arguments.fail_on.is_empty()) {
                    (FindingChange::New, true) => CaseStatus::Failed("finding"),
                    _ if self.is_gated(finding) => CaseStatus::Failed("finding"),
                    _ => CaseStatus::Skipped,
                };
                let name = format!("no new {}: {}", finding.kind, finding.text);
                Case { name, status, message: finding.text.clone(), details: finding_text(finding) }
            });
        let lack = self.lack_of_findings().map(|message| Case {
            name: "no new findings".into(),
            status: CaseStatus::Failed("uncertain"),
            details: message.clone(),
            message,
        });
        cases_of(assertions).chain(of_findings).chain(lack).collect()
    }

    fn failures(&self) -> Vec<String> {
        let gated = self.comparison.findings.iter().filter(|finding| self.is_gated(finding));
        let gated = gated.map(|finding| format!("{}: {}", finding.kind, finding.text));
        unmet(&self.comparison.assertions).chain(gated).chain(self.lack_of_findings()).collect()
    }
}
