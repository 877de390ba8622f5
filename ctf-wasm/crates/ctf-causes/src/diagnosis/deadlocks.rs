//! Threads that each wait for a lock which the next one holds.

use super::FindingKind;
use super::verdict::{Interval, Verdict};
use crate::account::{History, PastState, Wording, length_text, listed};
use ctf_model::analyzer::Time;
use ctf_model::names::{ObjectKind, Symbol, ThreadId};
use foldhash::HashSet;
use std::collections::BTreeMap;

/// The most threads that are followed from one to the next, and the most cycles that are kept.
const MOST: usize = 64;
/// The most threads behind a cycle that are named.
const LISTED_BEHIND: usize = 8;

/// How a wait has ended, other than with the lock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WaitEnding {
    Failed,
    Gap,
    Open,
}

#[derive(Clone, Copy)]
struct Waiter {
    thread: ThreadId,
    lock: Symbol,
    since: Time,
    holder: ThreadId,
    held_since: Time,
}

#[derive(Clone)]
struct Cycle {
    /// The one whose wait closes it comes first.
    members: Vec<Waiter>,
    end: Time,
    ending: WaitEnding,
    behind: Vec<Waiter>,
    count: u64,
    latest: Interval,
}

#[derive(Clone, Default)]
pub(super) struct Deadlocks {
    /// By their locks, in order.
    cycles: BTreeMap<Vec<Symbol>, Cycle>,
}

/// What a thread waits for at this time, if that is a lock with a known holder.
fn waiter_at(history: &History, thread: ThreadId, time: Time) -> Option<Waiter> {
    let past = history.threads.get(thread.index())?;
    let wait = past.waits.at(time)?;
    // Unless it has yet to leave its CPU, one that is ready or runs has been woken.
    let is_woken = past.states.at(time).is_some_and(|state| {
        matches!(state.what, PastState::Ready | PastState::Running(_)) && state.begin > wait.begin
    });
    let hold = history.holds.get(&wait.what.object)?.at(time).filter(|_| !is_woken)?;
    Some(Waiter {
        thread,
        lock: wait.what.object,
        since: wait.begin,
        holder: hold.what,
        held_since: hold.begin,
    })
}

/// The waiters from `thread` on, and the index of the first that is in a cycle.
fn chain_to_cycle(
    history: &History,
    mut thread: ThreadId,
    time: Time,
) -> Option<(Vec<Waiter>, usize)> {
    let mut chain = Vec::<Waiter>::new();
    while chain.len() < MOST {
        chain.push(waiter_at(history, thread, time)?);
        thread = chain.last()?.holder;
        if let Some(first) = chain.iter().position(|waiter| waiter.thread == thread) {
            return Some((chain, first));
        }
    }
    None
}

impl Deadlocks {
    /// `proven` has the objects that a thread has been seen to take and give back.
    pub fn examine(
        &mut self,
        thread: ThreadId,
        (begin, end): Interval,
        ending: WaitEnding,
        history: &History,
        proven: &HashSet<Symbol>,
    ) {
        // A wait that times out ends some time after its thread is woken.
        let states = history.threads[thread.index()]
            .states
            .before(end)
            .take_while(|state| state.end > begin);
        let mut blocked = states.filter(|state| matches!(state.what, PastState::Waiting { .. }));
        let end = blocked
            .next()
            .filter(|_| ending == WaitEnding::Failed)
            .map_or(end, |state| state.end.min(end));
        let Some((mut members, first)) = chain_to_cycle(history, thread, end - 1) else { return };
        let behind = (first > 0).then(|| members[0]);
        members.drain(..first);
        // A thread that waits again for a signal that it has had is not in a deadlock.
        if members.len() == 1 && !proven.contains(&members[0].lock) {
            return;
        }
        let closing = (0..members.len())
            .max_by_key(|&at| (members[at].since, members[at].thread))
            .unwrap_or(0);
        members.rotate_left(closing);
        let mut locks: Vec<_> = members.iter().map(|member| member.lock).collect();
        locks.sort_unstable();
        if self.cycles.len() == MOST && !self.cycles.contains_key(&locks)
            || behind.is_some() && ending == WaitEnding::Failed
        {
            return;
        }
        let since = members[0].since;
        let new =
            Cycle { members, end, ending, behind: Vec::new(), count: 1, latest: (since, end) };
        let known = self.cycles.entry(locks).or_insert_with(|| new.clone());
        let rank = |cycle: &Cycle| (cycle.ending, cycle.end - cycle.members[0].since);
        let (count, latest) =
            (known.count + u64::from(since > known.latest.0), known.latest.max(new.latest));
        if since != known.members[0].since && rank(&new) > rank(known) {
            *known = new;
        }
        (known.count, known.latest) = (count, latest);
        known.behind.extend(behind.filter(|_| since == known.members[0].since));
    }

    pub fn verdicts(&self, wording: &Wording<'_>) -> impl Iterator<Item = Verdict> {
        self.cycles.iter().map(|(locks, cycle)| Verdict {
            identity: (locks[0].0, locks[locks.len() - 1].0),
            locks: locks.clone(),
            ..cycle.verdict(wording)
        })
    }
}

impl Cycle {
    fn verdict(&self, wording: &Wording<'_>) -> Verdict {
        let (closing, names) = (self.members[0], wording.names);
        let waits = |waiter: &Waiter| {
            let holder = if waiter.holder == waiter.thread {
                "it".into()
            } else {
                wording.thread(waiter.holder)
            };
            format!(
                "{} waits for {}, which {holder} holds",
                wording.thread(waiter.thread),
                wording.object(waiter.lock)
            )
        };
        let (since, length) = (wording.nanos(closing.since), length_text(self.end - closing.since));
        let until = match self.ending {
            WaitEnding::Open => {
                format!("That has lasted since {since}, for the last {length} of the trace")
            }
            WaitEnding::Gap => {
                format!("That lasted from {since} for {length}, until a gap in the trace")
            }
            WaitEnding::Failed => {
                format!("That lasted from {since} for {length}, until a wait timed out")
            }
        };
        let mut behind: Vec<_> = self
            .behind
            .iter()
            .take(LISTED_BEHIND)
            .map(|waiter| wording.thread(waiter.thread))
            .collect();
        behind.extend(
            (self.behind.len() > LISTED_BEHIND)
                .then(|| format!("{} more", self.behind.len() - LISTED_BEHIND)),
        );
        let behind = match behind.len() {
            0 => String::new(),
            count => format!(
                ". {} {} stuck behind it",
                listed(behind),
                if count == 1 { "is" } else { "are" }
            ),
        };
        let text = format!(
            "{}. {until}{behind}",
            self.members.iter().map(waits).collect::<Vec<_>>().join("; ")
        );
        let mut verdict =
            Verdict::new(FindingKind::Deadlock, text, (closing.since, self.end), wording);
        let finding = &mut verdict.finding;
        (finding.count, finding.object) = (self.count, Some(wording.object(closing.lock)));
        (finding.thread, finding.holder) =
            (Some(names.thread_text(closing.thread)), Some(names.thread_text(closing.holder)));
        finding.threads =
            self.members.iter().map(|member| names.thread_text(member.thread)).collect();
        finding.evidence.extend(
            self.members.iter().chain(self.behind.iter().take(LISTED_BEHIND)).map(|waiter| {
                let [thread, holder] =
                    [waiter.thread, waiter.holder].map(|thread| wording.thread(thread));
                let [asked, taken] =
                    [waiter.since, waiter.held_since].map(|time| wording.nanos(time));
                format!(
                    "{thread} asked for {} at {asked}; {holder} had taken it at {taken}",
                    wording.object(waiter.lock)
                )
            }),
        );
        let semaphores = self
            .members
            .iter()
            .filter(|member| names.object_kind(member.lock) == Some(ObjectKind::Semaphore));
        finding.doubts.extend(semaphores.map(|member| {
            format!(
                "{} is a semaphore. It is taken for a lock, since its takers give it back",
                wording.object(member.lock)
            )
        }));
        finding.doubts.extend(
            (self.ending == WaitEnding::Gap).then(|| "The gap hides whether it ended".into()),
        );
        Verdict { latest: self.latest, ..verdict }
    }
}
