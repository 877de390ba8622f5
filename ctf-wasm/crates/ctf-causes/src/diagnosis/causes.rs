//! One finding for each cause.

use super::FindingKind::{
    Deadlock, LatePeriod, LockOrder, PriorityInversion, QueueFull, Starvation,
};
use super::verdict::Verdict;

/// The most effects that a finding's evidence tells of.
const LISTED_EFFECTS: usize = 5;
/// A shorter starvation is told as an effect of a late period, if its cause makes one.
const LONG_STARVATION: u64 = 100_000_000;

fn brings_about(cause: &Verdict, effect: &Verdict) -> bool {
    let has_its_culprit = cause.culprit.is_some() && cause.culprit == effect.culprit;
    let shares_lock = effect.locks.iter().any(|lock| cause.locks.contains(lock));
    // The work that has piled up keeps other threads waiting for about as long again.
    let (begin, length) = (cause.finding.begin_ns, i128::from(cause.finding.duration_ns));
    let its_end = effect.finding.begin_ns + i128::from(effect.finding.duration_ns);
    let is_in_its_wake = begin <= its_end && effect.finding.begin_ns <= begin + 3 * length;
    match (cause.finding.kind, effect.finding.kind) {
        (Deadlock, LockOrder) => effect.locks.iter().all(|lock| cause.locks.contains(lock)),
        (Deadlock, QueueFull | LatePeriod | Starvation) => shares_lock,
        (PriorityInversion, QueueFull) => has_its_culprit && shares_lock,
        (PriorityInversion | QueueFull | Starvation | LatePeriod, LatePeriod | Starvation) => {
            has_its_culprit
                || shares_lock && cause.finding.kind == PriorityInversion
                || is_in_its_wake
        }
        _ => false,
    }
}

/// The gravest first, each with the others that follow from it.
pub(super) fn by_cause(mut all: Vec<Verdict>) -> Vec<Verdict> {
    let place = |Verdict { finding, .. }: &Verdict| match finding.kind {
        Starvation if finding.duration_ns < LONG_STARVATION => (LatePeriod, true),
        kind => (kind, false),
    };
    all.sort_by(|a, b| {
        let order = place(a).cmp(&place(b)).then(b.gravity.total_cmp(&a.gravity));
        order.then_with(|| a.finding.text.cmp(&b.finding.text))
    });
    let mut causes = Vec::<(Verdict, usize)>::new();
    for verdict in all {
        let Some((cause, effects)) =
            causes.iter_mut().find(|(cause, _)| brings_about(cause, &verdict))
        else {
            causes.push((verdict, 0));
            continue;
        };
        let (own, effect) = (&mut cause.finding, verdict.finding);
        if own.kind != effect.kind && !own.effects.contains(&effect.kind) {
            own.effects.push(effect.kind);
        }
        *effects += 1;
        own.evidence.extend(
            (*effects <= LISTED_EFFECTS).then(|| format!("Also {}: {}", effect.kind, effect.text)),
        );
    }
    let with_rest = |(mut cause, effects): (Verdict, usize)| {
        let more = effects.saturating_sub(LISTED_EFFECTS);
        cause.finding.evidence.extend((more > 0).then(|| format!("And {more} more of the like")));
        cause
    };
    causes.into_iter().map(with_rest).collect()
}
