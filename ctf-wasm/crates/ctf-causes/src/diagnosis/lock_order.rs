//! Pairs of locks that are taken in both orders.

use super::FindingKind;
use super::verdict::Verdict;
use crate::account::Wording;
use ctf_core::limits;
use ctf_model::analyzer::{Nesting, Time};
use ctf_model::names::{Symbol, ThreadId};
use foldhash::HashMap;

/// The most ways to take two locks in one order that are told apart.
const WAYS: usize = 4;

/// One thread's way to take one lock inside another.
struct Way {
    thread: ThreadId,
    first: Time,
    /// The other locks that it holds each time.
    guards: Vec<Symbol>,
}

#[derive(Default)]
struct Order {
    count: u64,
    ways: Vec<Way>,
}

#[derive(Default)]
pub(super) struct LockOrders {
    /// By the outer lock and the inner.
    orders: HashMap<(Symbol, Symbol), Order>,
    /// Whether some were left out.
    pub is_full: bool,
}

impl LockOrders {
    pub fn add(&mut self, Nesting { thread, time, outer, held, inner }: Nesting<'_>) {
        if self.orders.len() == limits::ORDERED_PAIRS && !self.orders.contains_key(&(outer, inner))
        {
            return self.is_full = true;
        }
        let order = self.orders.entry((outer, inner)).or_default();
        order.count += 1;
        match order.ways.iter().position(|way| way.thread == thread) {
            Some(known) => order.ways[known].guards.retain(|guard| held.contains(guard)),
            None if order.ways.len() < WAYS => {
                let guards = held.iter().copied().filter(|&lock| lock != outer).collect();
                order.ways.push(Way { thread, first: time, guards });
            }
            None => {}
        }
    }

    /// One thread cannot block itself, nor can two that both hold a third lock block each other.
    pub fn verdicts(&self, wording: &Wording<'_>) -> impl Iterator<Item = Verdict> {
        self.orders.iter().filter_map(|(&(outer, inner), rare)| {
            let usual = self.orders.get(&(inner, outer))?;
            let rank = |order: &Order, outer| (order.count, -order.ways[0].first, outer);
            (rank(rare, outer) < rank(usual, inner)).then_some(())?;
            let mut pairs = rare.ways.iter().flat_map(|own| usual.ways.iter().map(move |other| (own, other)));
            let (own, other) = pairs.find(|(own, other)| {
                own.thread != other.thread && !own.guards.iter().any(|guard| other.guards.contains(guard))
            })?;
            let [own_name, other_name] = [own, other].map(|way| wording.thread(way.thread));
            let [outer_name, inner_name] = [outer, inner].map(|lock| wording.object(lock));
            let text = format!(
                "{own_name} takes {inner_name} while it holds {outer_name}, and {other_name} takes them in the other order. \
                 They will deadlock if both do so at once"
            );
            let mut verdict = Verdict::new(FindingKind::LockOrder, text, (own.first, own.first), wording);
            let finding = &mut verdict.finding;
            finding.threads = [own, other].map(|way| wording.names.thread_text(way.thread)).into();
            finding.thread = finding.threads.first().cloned();
            finding.evidence = [(&outer_name, &inner_name, rare, own), (&inner_name, &outer_name, usual, other)]
                .map(|(first, second, order, way)| {
                    let (times, thread) = (ctf_capture::counted(order.count, "time"), wording.thread(way.thread));
                    format!("{first} and then {second}: {times}, by {thread} first at {}", wording.nanos(way.first))
                })
                .into();
            (finding.count, finding.object) = (rare.count, Some(inner_name));
            let (time, identity) = (own.first.max(other.first), (outer.min(inner).0, outer.max(inner).0));
            Some(Verdict { identity, latest: (time, time), locks: vec![outer, inner], gravity: rare.count as f64, ..verdict })
        })
    }
}
