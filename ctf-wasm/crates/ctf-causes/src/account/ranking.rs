//! Which of two threads runs first: by their priorities, or else by how the scheduler has chosen.

use ctf_core::limits;
use ctf_model::analyzer::{Evidence, Time};
use ctf_model::names::{ThreadId, grown};
use foldhash::HashMap;
use std::cmp::Ordering;
use std::collections::VecDeque;

/// A timer that expires during a switch gives a wrong vote, so a majority this large decides.
const MAJORITY: u32 = 4;
/// The most threads that are looked at for an order that follows from others.
const MOST_SEARCHED: usize = 64;

/// What shows that one thread runs before another.
#[derive(Clone, Copy)]
pub(super) enum Vote {
    /// It ran while the other was ready.
    Chosen,
    /// It ran in a short break of the other, which gave no reason to leave, and no CPU idled.
    Interposed,
}

#[derive(Default)]
pub(crate) struct Ranking {
    /// By thread, each rank that it has had, and since when.
    traced: Vec<VecDeque<(Time, i64)>>,
    /// For the first of two threads, by the kind of vote.
    votes: HashMap<(ThreadId, ThreadId), [u32; 2]>,
    /// By thread, those against which it has a vote.
    rivals: Vec<Vec<ThreadId>>,
}

impl Ranking {
    pub(super) fn set_rank(&mut self, thread: ThreadId, time: Time, rank: i64) {
        grown(&mut self.traced, thread.index()).push_back((time, rank));
    }

    #[inline]
    pub fn is_traced(&self, thread: ThreadId) -> bool {
        self.traced.get(thread.index()).is_some_and(|ranks| !ranks.is_empty())
    }

    #[inline]
    pub(super) fn vote(&mut self, winner: ThreadId, loser: ThreadId, vote: Vote) {
        if winner == loser || self.is_traced(winner) && self.is_traced(loser) {
            return;
        }
        if let Some(votes) = self.votes.get_mut(&(winner, loser)) {
            votes[vote as usize] = votes[vote as usize].saturating_add(1);
        } else if self.votes.len() < limits::ORDERED_PAIRS {
            self.votes.entry((winner, loser)).or_default()[vote as usize] = 1;
            grown(&mut self.rivals, winner.index()).push(loser);
        }
    }

    /// A thread's traced rank at this time. Before the first, it is that.
    pub fn rank(&self, thread: ThreadId, time: Time) -> Option<i64> {
        let ranks = self.traced.get(thread.index())?;
        Some(ranks.get(ranks.partition_point(|&(since, _)| since <= time).saturating_sub(1))?.1)
    }

    /// `Greater` if `first` runs before `second` at this time.
    pub fn compare(
        &self,
        first: ThreadId,
        second: ThreadId,
        time: Time,
    ) -> Option<(Ordering, Evidence)> {
        if let Some((first, second)) = self.rank(first, time).zip(self.rank(second, time)) {
            return Some((first.cmp(&second), Evidence::Observed));
        }
        let order = self.by_votes(first, second).or_else(|| {
            match (self.reaches(first, second), self.reaches(second, first)) {
                (false, false) => None,
                (above, below) => Some(above.cmp(&below)),
            }
        });
        Some((order?, Evidence::Inferred))
    }

    fn by_votes(&self, first: ThreadId, second: ThreadId) -> Option<Ordering> {
        let [ours, theirs] = [(first, second), (second, first)]
            .map(|pair| self.votes.get(&pair).copied().unwrap_or_default());
        let order = |vote: Vote, least: u32| {
            let (ours, theirs) = (ours[vote as usize], theirs[vote as usize]);
            let wins = |more: u32, fewer: u32| more > fewer.saturating_mul(MAJORITY);
            (ours.max(theirs) >= least).then(|| wins(ours, theirs).cmp(&wins(theirs, ours)))
        };
        match (order(Vote::Chosen, 1), order(Vote::Interposed, 2)) {
            (Some(chosen), Some(interposed)) if chosen == interposed.reverse() => {
                Some(Ordering::Equal)
            }
            (chosen, interposed) => chosen.or(interposed),
        }
    }

    /// Whether `top` is above a thread that is above another, and so on down to `bottom`.
    fn reaches(&self, top: ThreadId, bottom: ThreadId) -> bool {
        let (mut found, mut next) = (vec![top], 0);
        while let Some(&thread) = found.get(next).filter(|_| found.len() < MOST_SEARCHED) {
            for &rival in self.rivals.get(thread.index()).into_iter().flatten().take(MOST_SEARCHED)
            {
                if !found.contains(&rival)
                    && self.by_votes(thread, rival) == Some(Ordering::Greater)
                {
                    found.push(rival);
                }
            }
            next += 1;
        }
        found.contains(&bottom)
    }

    /// Drops the ranks that had been replaced by `horizon`.
    pub(super) fn trim(&mut self, horizon: Time) {
        for ranks in &mut self.traced {
            ranks.drain(..ranks.partition_point(|&(since, _)| since <= horizon).saturating_sub(1));
        }
    }
}
