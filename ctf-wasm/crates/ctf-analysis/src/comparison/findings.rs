//! Which findings are new, and which are gone.

use super::SIDES;
use super::changes::is_address;
use super::result::{ChangedFinding, FindingChange};
use crate::statistics::{RunFigures, SavedFinding};
use ctf_causes::FindingKind;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// What stays the same of a cause from build to build: names, but no addresses and no offsets.
fn identity(finding: &SavedFinding, run: &RunFigures) -> (FindingKind, BTreeSet<String>) {
    let SavedFinding { kind, thread, object, site, threads, .. } = finding;
    let is_of_cycle = !threads.is_empty();
    let own = [object, site, thread].into_iter().flatten().filter(|_| !is_of_cycle);
    let names = threads.iter().chain(own).map(|name| {
        run.ids.strip(name.0.rsplit_once("+0x").map_or(&*name.0, |(symbol, _)| symbol))
    });
    let named = names.filter(|name| !is_address(name));
    (*kind, named.take(if is_of_cycle { usize::MAX } else { 1 }).collect())
}

pub(super) fn between(runs: [&RunFigures; 2]) -> Vec<ChangedFinding> {
    let [before, after] = runs.map(|run| run.findings.as_deref().unwrap_or_default());
    let mut unmatched = BTreeMap::<_, VecDeque<_>>::new();
    for finding in before {
        unmatched.entry(identity(finding, runs[0])).or_default().push_back(finding);
    }
    let mut pairs = Vec::new();
    for finding in after {
        let earlier = unmatched.get_mut(&identity(finding, runs[1])).and_then(VecDeque::pop_front);
        pairs.push((finding, [earlier, Some(finding)]));
    }
    pairs.extend(unmatched.into_values().flatten().map(|finding| (finding, [Some(finding), None])));
    let doubts =
        [0, 1].map(|side| FindingKind::ALL.map(|kind| doubt(kind, runs[side], SIDES[side])));
    let changed = pairs.into_iter().map(|(finding, both)| {
        let lacking = both.iter().position(Option::is_none);
        let [before, after] = both.map(|its| its.map(|finding| finding.count as f64));
        ChangedFinding {
            change: match lacking {
                None => FindingChange::Kept,
                Some(side) if runs[side].findings.is_none() => FindingChange::Unknown,
                Some(0) => FindingChange::New,
                Some(_) => FindingChange::Gone,
            },
            kind: finding.kind,
            effects: finding.effects.clone(),
            text: finding.text.0.clone(),
            before,
            after,
            doubt: lacking.and_then(|side| doubts[side][finding.kind as usize].clone()),
        }
    });
    let mut all: Vec<_> = changed.collect();
    all.sort_by_key(|finding| (finding.change, finding.kind));
    all
}

/// Why a run that lacks a finding of this kind may have its cause all the same.
fn doubt(kind: FindingKind, run: &RunFigures, side: &str) -> Option<String> {
    let Some(findings) = &run.findings else {
        return Some(format!("{side} was saved without --findings"));
    };
    let cause = findings.iter().find(|finding| finding.effects.contains(&kind));
    let unchecked = run.unchecked.iter().find(|unchecked| unchecked.kinds.contains(&kind));
    (cause.map(|cause| format!("{side} has a {kind} as an effect of its {}", cause.kind)))
        .or(unchecked.map(|its| format!("in {side}, {}", its.reason.0)))
}
