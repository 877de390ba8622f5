//! Two runs side by side.

mod changes;
mod check;
mod delays;
mod findings;
mod overlay;
mod pass;
mod result;
mod significance;

pub use changes::OUTLIER_GROWTH;
pub use pass::{Measurement, MeasurementPass};
pub use result::{Change, ChangedFinding, Comparison, FindingChange, Overlay, RunTotals, Unit};

use crate::statistics::{Assertion, BaselineError, Figure, Judgement, RunFigures, Subject};
use changes::is_address;

/// One side of a comparison.
pub struct Run {
    figures: RunFigures,
    /// What a pass over its trace made of the assertions that are not relative.
    judgements: Vec<Judgement>,
}

impl Run {
    /// From the bytes of a file that `ctf stats --json` wrote.
    pub fn saved(bytes: &[u8]) -> Result<Self, BaselineError> {
        Ok(Self { figures: RunFigures::parse(bytes)?, judgements: Vec::new() })
    }

    /// From a trace.
    pub fn measured(measurement: &Measurement) -> Result<Self, BaselineError> {
        let judgements = measurement.statistics.assertions.clone();
        Ok(Self { figures: RunFigures::of(&measurement.saved())?, judgements })
    }
}

/// Sets two runs side by side. An assertion that is not relative is on `after`.
pub fn compare(
    before: &Run,
    after: &Run,
    assertions: &[Assertion],
    allows_uncertain: bool,
) -> Comparison {
    let runs = [&before.figures, &after.figures];
    let changes = changes::between(runs);
    let mut check = check::Check::new(runs, &after.judgements, &changes, allows_uncertain);
    let assertions = assertions.iter().flat_map(|assertion| check.judgements(assertion)).collect();
    let [before, after] = runs.map(|run| RunTotals {
        duration_ns: run.duration_ns,
        events: run.events,
        has_findings: run.findings.is_some(),
    });
    Comparison {
        before,
        after,
        changes,
        findings: findings::between(runs),
        assertions,
        notes: runs.iter().zip(SIDES).flat_map(|(run, side)| notes(run, side)).collect(),
        overlays: overlay::between(runs),
    }
}

/// How messages call the two runs.
const SIDES: [&str; 2] = ["the run before", "the run after"];

/// What keeps a run from being compared in full.
fn notes(run: &RunFigures, side: &str) -> Vec<String> {
    let any = String::new();
    let kinds = [
        Figure::Share(any.clone()),
        Figure::Open(Subject::Hold(any.clone())),
        Figure::FailedSends(any),
    ];
    let names = kinds.iter().flat_map(|kind| run.names_for(kind));
    let unnamed = names.filter(|name| is_address(name)).count();
    let is_whole =
        run.reading(&Figure::Losses([true; 3]), false).is_none_or(|its| its.range.1 == 0.0);
    let notes = [
        run.doubt.as_ref().map(|doubt| format!("in {side}, {doubt}")),
        (run.events == 0).then(|| format!("{side} has no events")),
        (!is_whole).then(|| format!("{side} has lost events, so its figures are of the rest")),
        (unnamed > 0).then(|| {
            format!("{side} has no name for {unnamed} of its threads and objects, so they match by address, which a build can move")
        }),
    ];
    notes.into_iter().flatten().collect()
}
