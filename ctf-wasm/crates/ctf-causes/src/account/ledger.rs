//! Adding up the pieces of a critical path.

use super::{
    Blame, Chain, Explanation, Link, Part, Party, Step, ThreadState, Wording, length_text,
};
use ctf_model::analyzer::Time;
use ctf_model::names::{Names, Symbol};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// The most chains that are told apart, and the most that are reported.
const CHAINS: (usize, usize) = (4096, 20);
/// The most culprits that a cause names.
const CULPRITS: usize = 5;

#[derive(Default)]
pub(crate) struct Ledger {
    parts: HashMap<(ThreadState, Option<Party>, Option<Symbol>), Time>,
    blame: HashMap<(Option<Party>, ThreadState), Time>,
    /// Those that have kept the first thread from its work, or that are at work for it.
    culprits: HashMap<Party, Time>,
    /// The time of each, and when it first holds.
    chains: HashMap<(Vec<Link>, Step), (Time, Time)>,
    /// The time for which it is only inferred that a thread was ready.
    inferred: Time,
    /// Whether any chain goes to the thread in which a waking is traced.
    has_wakers: bool,
    total: Time,
}

/// The gist of a [`Ledger`].
#[derive(Clone)]
pub(crate) struct Cause {
    /// The longest chain, and its time.
    pub chain: (Vec<Link>, Step, Time),
    /// The largest first.
    pub culprits: Vec<(Party, Time)>,
    /// The time of all culprits, and how much of that is inferred.
    pub explained: Time,
    pub inferred: Time,
    pub unknown: Time,
}

impl Cause {
    pub fn culprit(&self) -> Option<Party> {
        Some(self.culprits.first()?.0)
    }

    /// Its stretch lasts this long. A few percent change no verdict.
    pub fn doubts(&self, length: Time, wording: &Wording<'_>) -> Vec<String> {
        let notable = |time: Time| if time > length / 20 { time } else { 0 };
        let mut doubts =
            wording.doubts(notable(self.inferred), self.chain.0.iter().any(|link| !link.is_held));
        if notable(self.unknown) > 0 {
            doubts.push(format!(
                "For {} of it, the trace does not show who ran",
                length_text(self.unknown)
            ));
        }
        doubts
    }
}

/// The largest first, and equals in a fixed order.
fn by_time<K: Ord + Hash + Copy>(times: &HashMap<K, Time>) -> Vec<(K, Time)> {
    let mut all: Vec<_> = times.iter().map(|(&key, &time)| (key, time)).collect();
    all.sort_unstable_by_key(|&(key, time)| (Reverse(time), key));
    all
}

impl Ledger {
    pub fn add(&mut self, chain: &[Link], step: Step, begin: Time, end: Time) {
        let (length, last) = (end - begin, step.thread.map(Party::Thread));
        let part = match chain {
            [] => (step.state, step.by, step.object),
            [first] => (ThreadState::Blocked, last, first.object),
            [first, second, ..] => {
                (ThreadState::Blocked, Some(Party::Thread(second.thread)), first.object)
            }
        };
        let holder = last.filter(|_| chain.iter().any(|link| link.is_held));
        if let Some(culprit) = step.runner().or(holder).filter(|&party| party != Party::Scheduler) {
            *self.culprits.entry(culprit).or_default() += length;
            self.inferred += if step.is_inferred { length } else { 0 };
        }
        *self.parts.entry(part).or_default() += length;
        *self.blame.entry(step.blamed()).or_default() += length;
        let key = (chain.to_vec(), Step { may_be_raised: false, ..step });
        if self.chains.len() < CHAINS.0 || self.chains.contains_key(&key) {
            self.chains.entry(key).or_insert((0, begin)).0 += length;
        }
        self.has_wakers |= chain.iter().any(|link| !link.is_held);
        self.total += length;
    }

    /// Each with its time and its begin, the longest first.
    fn longest_chains(&self) -> Vec<(&[Link], Step, Time, Time)> {
        let chains = self
            .chains
            .iter()
            .map(|((links, step), &(time, begin))| (&links[..], *step, time, begin));
        let mut all: Vec<_> = chains.collect();
        all.sort_unstable_by_key(|&(_, _, time, begin)| (Reverse(time), begin));
        all
    }

    fn unknown(&self) -> Time {
        self.blame.get(&(None, ThreadState::Unknown)).copied().unwrap_or(0)
    }

    /// There is none if it has no time.
    pub fn cause(&self, names: &Names) -> Option<Cause> {
        let mut culprits = by_time(&self.culprits);
        culprits
            .retain(|&(party, _)| !matches!(party, Party::Thread(thread) if names.is_idle(thread)));
        let explained = culprits.iter().map(|(_, time)| time).sum();
        // What takes under a hundredth is no cause.
        culprits.retain(|&(_, time)| time >= explained / 100);
        culprits.truncate(CULPRITS);
        let &(links, step, time, _) = self.longest_chains().first()?;
        let (inferred, unknown) = (self.inferred.min(explained), self.unknown());
        Some(Cause { chain: (links.into(), step, time), culprits, explained, inferred, unknown })
    }

    /// `subject` is what the thread or the CPU is called.
    pub fn explanation(&self, subject: String, begin: Time, wording: &Wording<'_>) -> Explanation {
        let parts = by_time(&self.parts).into_iter().map(|((state, by, object), time)| Part {
            state,
            by: by.map(|party| wording.full(party)),
            object: object.map(|object| wording.object(object)),
            duration_ns: time as u64,
        });
        let blame = by_time(&self.blame).into_iter().map(|((party, state), time)| Blame {
            name: party.map_or("unknown".into(), |party| wording.full(party)),
            state,
            duration_ns: time as u64,
        });
        let chains =
            self.longest_chains().into_iter().take(CHAINS.1).map(|(links, step, time, begin)| {
                Chain {
                    text: wording.chain(links, step),
                    links: wording.links(links, step, &subject),
                    begin_ns: wording.nanos(begin).0,
                    duration_ns: time as u64,
                }
            });
        let chains: Vec<_> = chains.collect();
        let whole = length_text(self.total);
        let text = match chains.first() {
            Some(chain) if chain.duration_ns == self.total as u64 => {
                format!("For all {whole}, {}", chain.text)
            }
            Some(chain) => {
                format!("For {} of {whole}, {}", length_text(chain.duration_ns as Time), chain.text)
            }
            None => "The stretch lasts no time".into(),
        };
        Explanation {
            thread: subject,
            begin_ns: wording.nanos(begin).0,
            duration_ns: self.total as u64,
            text,
            parts: parts.collect(),
            blame: blame.collect(),
            chains,
            doubts: wording.doubts(self.inferred, self.has_wakers),
        }
    }
}
