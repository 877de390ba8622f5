//! Waits for a lock whose holder is kept from running by threads below the waiter.

use super::FindingKind;
use super::verdict::{Interval, Verdict};
use crate::account::{History, Party, PathFinder, ThreadState, Wording, length_text};
use ctf_core::limits;
use ctf_model::analyzer::{Evidence, Time};
use ctf_model::names::{ObjectKind, Symbol, ThreadId};
use foldhash::HashMap;
use std::cmp::{Ordering, Reverse};

/// Less than this is within the cost of tracing a few switches.
pub(super) const SHORTEST: Time = 200_000;

/// A thread that ran in the holder's place.
#[derive(Clone, Copy)]
struct Runner {
    thread: ThreadId,
    time: Time,
    /// The holder, and the lock that it holds. That is another than the awaited one in a chain.
    holder: (ThreadId, Symbol),
    /// Whether its priority is traced to be below the waiter's. If not, that is yet to be inferred.
    is_lower: bool,
    /// Whether it is only inferred that the holder was ready.
    is_inferred: bool,
}

#[derive(Clone)]
struct Instance {
    wait: Interval,
    is_open: bool,
    /// The longest first.
    runners: Vec<Runner>,
    /// The longest of those that is known to be below the waiter.
    lower: Runner,
    /// The time for which the holders ran.
    held_running: Time,
}

#[derive(Clone)]
struct Group {
    count: u64,
    worst: Instance,
    latest: Interval,
}

#[derive(Clone, Default)]
pub(super) struct Inversions {
    /// By the lock, the waiter and the longest runner, since their order may only be known later.
    groups: HashMap<(Symbol, ThreadId, ThreadId), Group>,
}

/// An inversion counts once it at least doubles the wait that the holder's own work makes.
fn is_notable(runners: &[Runner], held_running: Time) -> bool {
    runners.iter().map(|runner| runner.time).sum::<Time>() >= SHORTEST.max(held_running)
}

impl Inversions {
    pub fn examine(
        &mut self,
        waiter: ThreadId,
        lock: Symbol,
        wait: Interval,
        is_open: bool,
        finder: &mut PathFinder<'_>,
    ) {
        let (ranking, names) = (&finder.history.ranking, finder.names);
        let (mut runners, mut held_running) = (Vec::<Runner>::new(), 0);
        finder.follow(waiter, wait.0, wait.1, &mut |chain, step, begin, end| {
            let held = chain.last().filter(|_| chain.iter().all(|link| link.is_held));
            let Some(holder) = step.thread.zip(held.and_then(|link| link.object)) else { return };
            let thread = match (step.state, step.by) {
                (ThreadState::Running, _) => return held_running += end - begin,
                (ThreadState::Preempted, Some(Party::Thread(thread)))
                    if thread != waiter && !names.is_idle(thread) =>
                {
                    thread
                }
                _ => return,
            };
            let is_lower = match ranking.rank(thread, begin).zip(ranking.rank(waiter, begin)) {
                Some((own, waiters)) if own < waiters => true,
                None if !step.may_be_raised => false,
                _ => return,
            };
            match runners.iter_mut().find(|runner| runner.thread == thread) {
                Some(runner) => runner.time += end - begin,
                None => runners.push(Runner {
                    thread,
                    time: end - begin,
                    holder,
                    is_lower,
                    is_inferred: step.is_inferred,
                }),
            }
        });
        // A runner that is known to be above the waiter would hide the others.
        let is_higher = |runner: &Runner| {
            ranking.compare(runner.thread, waiter, wait.0).is_some_and(|(order, _)| order.is_gt())
        };
        runners.retain(|runner| runner.is_lower || !is_higher(runner));
        if !is_notable(&runners, held_running) || self.groups.len() >= limits::ORDERED_PAIRS {
            return;
        }
        runners.sort_by_key(|runner| Reverse(runner.time));
        let instance = Instance { wait, is_open, lower: runners[0], runners, held_running };
        let key = (lock, waiter, instance.lower.thread);
        let group = self.groups.entry(key).or_insert_with(|| Group {
            count: 0,
            worst: instance.clone(),
            latest: wait,
        });
        (group.count, group.latest) = (group.count + 1, wait);
        if wait.1 - wait.0 > group.worst.wait.1 - group.worst.wait.0 {
            group.worst = instance;
        }
    }

    /// The findings, and the number of waits for which the order of the threads is not known.
    pub fn verdicts(&self, history: &History, wording: &Wording<'_>) -> (Vec<Verdict>, u64) {
        let (mut by_lock, mut undecided) =
            (HashMap::<Symbol, (ThreadId, Symbol, Group)>::default(), 0);
        for (&(lock, waiter, _), group) in &self.groups {
            let order = |runner: &Runner| match runner.is_lower {
                true => Some((Ordering::Greater, Evidence::Observed)),
                false => history.ranking.compare(waiter, runner.thread, group.worst.wait.0),
            };
            let (mut group, is_undecided) =
                (group.clone(), order(&group.worst.runners[0]).is_none());
            group
                .worst
                .runners
                .retain(|runner| order(runner).is_none_or(|(order, _)| order.is_gt()));
            let lower: Vec<_> = group
                .worst
                .runners
                .iter()
                .copied()
                .filter(|runner| order(runner).is_some())
                .collect();
            if !is_notable(&lower, group.worst.held_running) {
                undecided += if is_undecided { group.count } else { 0 };
                continue;
            }
            group.worst.lower = lower[0];
            let (_, held) = group.worst.runners[0].holder;
            let known = by_lock
                .entry(held)
                .or_insert_with(|| (waiter, lock, Group { count: 0, ..group.clone() }));
            let rank = |group: &Group| {
                (group.worst.wait.1 - group.worst.wait.0, Reverse(group.worst.wait.0))
            };
            let (count, latest) = (known.2.count + group.count, known.2.latest.max(group.latest));
            if rank(&group) > rank(&known.2) {
                *known = (waiter, lock, group);
            }
            (known.2.count, known.2.latest) = (count, latest);
        }
        (
            by_lock
                .values()
                .map(|(waiter, lock, group)| verdict(*waiter, *lock, group, wording))
                .collect(),
            undecided,
        )
    }
}

fn verdict(waiter: ThreadId, lock: Symbol, group: &Group, wording: &Wording<'_>) -> Verdict {
    let Instance { wait, is_open, ref runners, lower, held_running } = group.worst;
    let (
        Runner { holder: (holder, held), is_inferred, .. },
        Runner { thread: first, is_lower, .. },
    ) = (runners[0], lower);
    let [waiter_name, holder_name, first_name] =
        [waiter, holder, first].map(|thread| wording.thread(thread));
    let [lock_name, held_name] = [lock, held].map(|object| wording.object(object));
    let times: Vec<_> =
        runners.iter().map(|runner| (Party::Thread(runner.thread), runner.time)).collect();
    let length = length_text(wait.1 - wait.0);
    let waited = if is_open {
        format!("has waited {length}, and still does,")
    } else {
        format!("waited {length}")
    };
    let through = if held == lock {
        String::new()
    } else {
        format!(", and through its holder for {held_name}")
    };
    let is_semaphore = wording.names.object_kind(held) == Some(ObjectKind::Semaphore);
    let remedy = match is_semaphore {
        true => format!("{held_name} is a semaphore, so {holder_name} inherits no priority"),
        false => format!("{holder_name} did not inherit the priority of {waiter_name}"),
    };
    let text = format!(
        "{waiter_name} {waited} for {lock_name}{through}, which {holder_name} held while {}. {remedy}",
        wording.runners(&times)
    );
    let mut verdict = Verdict::new(FindingKind::PriorityInversion, text, wait, wording);
    let finding = &mut verdict.finding;
    (finding.count, finding.object) = (group.count, Some(lock_name));
    (finding.thread, finding.holder) =
        (Some(wording.names.thread_text(waiter)), Some(wording.names.thread_text(holder)));
    finding.culprits = times.iter().map(|&(party, _)| wording.full(party)).collect();
    finding.evidence.push(format!(
        "{first_name} is below {waiter_name}. In that wait, {holder_name} itself ran for {}",
        length_text(held_running)
    ));
    finding.doubts.extend((!is_lower).then(|| {
        format!("The trace has no priorities. That {waiter_name} is above {first_name} is inferred from who preempts whom")
    }));
    finding.doubts.extend(is_inferred.then(|| {
        format!("No event says that {holder_name} was ready. That is inferred, since nothing below it ran meanwhile")
    }));
    Verdict {
        identity: (held.0, 0),
        latest: group.latest,
        culprit: Some(times[0].0),
        locks: vec![lock, held],
        ..verdict
    }
}
