//! The figures of two runs, with the largest real change first.

use super::SIDES;
use super::delays::Delays;
use super::result::{Change, Unit};
use super::significance::Margins;
use crate::statistics::{Figure, Reading, RunFigures, Statistic, Subject};
use std::collections::{BTreeSet, HashSet};

/// A thread's work leads the list if it changes by this much of itself, and of a CPU.
const LEADING_CHANGE: f64 = 0.05;
const LEADING_SHARE: f64 = 0.001;
/// Among changes that are not significant, one in work counts for this much more.
const WORK_WEIGHT: f64 = 1.5;
/// A maximum that has grown this many times over is an outlier.
pub const OUTLIER_GROWTH: f64 = 3.0;

/// Whether this name is only an address or an id.
pub(super) fn is_address(name: &str) -> bool {
    let id = name.strip_prefix("thread ").unwrap_or(name).rsplit([' ', ':']).next().unwrap_or(name);
    id.starts_with("0x")
        || name.starts_with("thread ") && id.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn between(runs: [&RunFigures; 2]) -> Vec<Change> {
    let figures: BTreeSet<_> = runs.iter().flat_map(|run| run.compared()).collect();
    let (mut margins, delays) = (Margins::for_figures(figures.len()), runs.map(Delays::of));
    let changes = figures.into_iter().filter_map(|figure| {
        let change = change(&figure, runs, &delays, &mut margins)?;
        Some((figure, change))
    });
    let changes: Vec<_> = changes.collect();
    let moved_shares: HashSet<_> = changes
        .iter()
        .filter(|(figure, change)| {
            matches!(figure, Figure::Share(_)) && moved_share(figure, change, runs).is_some()
        })
        .filter_map(|(figure, _)| figure.name())
        .collect();
    let ranked = changes.into_iter().map(|(figure, change)| {
        let is_repeat = matches!(&figure, Figure::Of(_, Subject::Execution(name)) if moved_shares.contains(name));
        (rank(&figure, &change, moved_share(&figure, &change, runs).filter(|_| !is_repeat)), change)
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    ranked.into_iter().map(|(_, change)| change).collect()
}

fn change(
    figure: &Figure,
    runs: [&RunFigures; 2],
    delays: &[Delays; 2],
    margins: &mut Margins,
) -> Option<Change> {
    let readings = runs.map(|run| run.reading(figure, false));
    let [before, after] = [0, 1].map(|side| readings[side].as_ref().map(|its| its.value));
    before.or(after)?;
    let is_unlike = matches!(figure, Figure::Of(Statistic::Percentile(_), Subject::Period(_)));
    // Only a period that is asked for has percentiles.
    (!is_unlike || before.and(after).is_some()).then_some(())?;
    let variation = |side: usize| match (&readings[side], &readings[1 - side]) {
        (None, Some(other)) if is_zero_if_lacking(figure, runs[side]) => {
            other.variation.map(|its| crate::Variation { error: 0.0, ..its })
        }
        (own, _) => own.as_ref()?.variation,
    };
    let variations = variation(0).zip(variation(1));
    let margin = variations.and_then(|both| margins.margin(before.unwrap_or(0.0), both.into()));
    let margin = margin
        .into_iter()
        .chain(margin_by_finding(figure, [before, after], runs, delays))
        .reduce(f64::min);
    Some(Change {
        figure: figure.to_string(),
        unit: Unit::of(figure),
        before,
        after,
        margin,
        significant: margin.is_some_and(|margin| difference(before, after) > margin),
        doubt: doubt_of(&readings),
        subject: figure.subject().map(Subject::to_string),
    })
}

/// One long instance proves no change by itself. It does if a finding of its run is about that time.
fn margin_by_finding(
    figure: &Figure,
    values: [Option<f64>; 2],
    runs: [&RunFigures; 2],
    delays: &[Delays; 2],
) -> Option<f64> {
    let (Figure::Of(Statistic::Max, subject), [Some(before), Some(after)]) = (figure, values)
    else {
        return None;
    };
    let side = usize::from(after > before);
    let longest = runs[side].durations.get(subject)?.iter().flat_map(|span| span.longest.first());
    let longest = longest.max_by_key(|instance| instance.duration_ns)?;
    let is_explained = delays[side].cover(&longest.begin_ns, longest.duration_ns);
    is_explained.then(|| before.min(after) * (OUTLIER_GROWTH - 1.0))
}

pub(super) fn doubt_of(readings: &[Option<Reading>; 2]) -> Option<String> {
    let doubts = readings.iter().zip(SIDES).rev();
    doubts
        .filter_map(|(its, side)| Some(format!("in {side}, {}", its.as_ref()?.doubt.as_ref()?)))
        .next()
}

fn difference(before: Option<f64>, after: Option<f64>) -> f64 {
    (after.unwrap_or(0.0) - before.unwrap_or(0.0)).abs()
}

/// A thread that a run lacks took no time in it, unless it may only have another address there.
fn is_zero_if_lacking(figure: &Figure, run: &RunFigures) -> bool {
    match figure {
        Figure::Share(name) => run.has_threads() && !is_address(name),
        Figure::Rate(_) => run.events > 0,
        _ => false,
    }
}

/// The share of a CPU by which a thread's own work has clearly changed, if this figure shows that.
fn moved_share(figure: &Figure, change: &Change, runs: [&RunFigures; 2]) -> Option<f64> {
    let relative = change.relative().map_or(f64::INFINITY, f64::abs);
    let moved = match figure {
        _ if !change.significant || relative < LEADING_CHANGE => return None,
        Figure::Share(name) if runs.iter().any(|run| run.is_idle(name)) => return None,
        Figure::Share(_) => difference(change.before, change.after),
        Figure::Of(Statistic::Mean, Subject::Execution(name)) => {
            relative * runs[0].reading(&Figure::Share(name.clone()), true)?.value
        }
        _ => return None,
    };
    Some(moved).filter(|&moved| moved >= LEADING_SHARE)
}

/// Higher comes first. Changed work leads, since latencies and waits usually follow from it.
fn rank(figure: &Figure, change: &Change, moved_share: Option<f64>) -> (u8, f64) {
    let difference = difference(change.before, change.after);
    let larger =
        [change.before, change.after].into_iter().flatten().fold(0.0, |a: f64, b| a.max(b.abs()));
    let part_of = |whole: f64, part: f64| if whole > 0.0 { part / whole } else { 0.0 };
    match (moved_share, change.margin) {
        (Some(share), _) => (4, share),
        (_, Some(margin)) if change.significant => {
            // An event that only one run has shows other code, and not what came of it.
            let is_other_code =
                matches!(figure, Figure::Rate(_)) && change.before.and(change.after).is_none();
            (if is_other_code { 2 } else { 3 }, part_of(larger, difference - margin))
        }
        (_, Some(margin))
            if matches!(figure, Figure::Of(Statistic::Mean, Subject::Execution(_))) =>
        {
            (1, WORK_WEIGHT * part_of(margin, difference))
        }
        (_, Some(margin)) => (1, part_of(margin, difference)),
        (_, None) => (0, part_of(larger, difference)),
    }
}
