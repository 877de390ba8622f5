//! Faults, and what their threads did last.

use super::FindingKind;
use super::verdict::Verdict;
use crate::account::{History, Party, Wording, length_text, listed};
use ctf_model::analyzer::{EventInfo, Fault, Stamp, Time};
use ctf_model::names::Symbol;

/// The events that are remembered, and those of a faulting thread that are told.
const EVENTS: (usize, usize) = (1024, 6);
/// The most faults that are told apart.
const MOST_FAULTS: usize = 32;

struct KnownFault {
    first: Fault,
    count: u64,
    latest: Time,
    /// The stamps and the classes of the events before it. Once examined, only its thread's.
    events: Vec<(Stamp, u32)>,
    /// Known once it has been examined.
    locks: Option<Vec<Symbol>>,
}

pub(super) struct Faults {
    /// A ring.
    recent: Box<[(Stamp, u32); EVENTS.0]>,
    seen: usize,
    faults: Vec<KnownFault>,
}

impl Default for Faults {
    fn default() -> Self {
        Self { recent: Box::new([Default::default(); EVENTS.0]), seen: 0, faults: Vec::new() }
    }
}

impl Faults {
    #[inline]
    pub fn see(&mut self, event: &EventInfo) {
        self.recent[self.seen % EVENTS.0] = (event.stamp, event.class);
        self.seen = self.seen.wrapping_add(1);
    }

    pub fn add(&mut self, fault: Fault) {
        let place = |fault: &Fault| {
            (fault.address, fault.context.thread.filter(|_| fault.address.is_none()))
        };
        let known = self.faults.iter().position(|known| place(&known.first) == place(&fault));
        match known.or((self.faults.len() == MOST_FAULTS).then_some(MOST_FAULTS - 1)) {
            Some(known) => {
                let known = &mut self.faults[known];
                (known.count, known.latest) = (known.count + 1, fault.stamp.time);
            }
            None => {
                let before = self.seen.saturating_sub(EVENTS.0)..self.seen.saturating_sub(1);
                let events = before.map(|at| self.recent[at % EVENTS.0]).collect();
                self.faults.push(KnownFault {
                    first: fault,
                    count: 1,
                    latest: fault.stamp.time,
                    events,
                    locks: None,
                });
            }
        }
    }

    pub fn has_news(&self) -> bool {
        self.faults.last().is_some_and(|fault| fault.locks.is_none())
    }

    pub fn examine(&mut self, history: &History) {
        for KnownFault { first: Fault { stamp, context, .. }, events, locks, .. } in
            self.faults.iter_mut().filter(|fault| fault.locks.is_none())
        {
            let thread_of =
                |stamp: &Stamp| history.thread_at(history.cpu_of_track(stamp.track)?, stamp.time);
            let thread =
                context.thread.filter(|_| context.interrupt.is_none() && !history.cpus.is_empty());
            events.retain(|(its, _)| {
                if thread.is_some() { thread_of(its) == thread } else { its.track == stamp.track }
            });
            events.drain(..events.len().saturating_sub(EVENTS.1));
            let is_held = |hold: Option<_>| hold.is_some() && hold == context.thread;
            let held = history
                .holds
                .iter()
                .filter(|(_, holds)| is_held(holds.at(stamp.time - 1).map(|hold| hold.what)));
            locks.insert(held.map(|(&lock, _)| lock).collect()).sort_unstable();
        }
    }

    pub fn verdicts(&self, wording: &Wording<'_>) -> impl Iterator<Item = Verdict> {
        self.faults.iter().zip(0..).map(|(known, index)| {
            let (Fault { stamp, context, address, detail }, plan) =
                (known.first, &wording.driver.plan);
            let [address, detail] =
                [address, detail].map(|symbol| Some(wording.names.symbols.text(symbol?)));
            let thread = context.thread.map(|thread| wording.thread(thread));
            let who = match (
                context.interrupt.map(|label| wording.full(Party::Interrupt(label))),
                thread,
            ) {
                (Some(interrupt), Some(thread)) => format!("{interrupt}, on top of {thread},"),
                (interrupt, thread) => interrupt.or(thread).unwrap_or("The system".into()),
            };
            let name = |&(_, class): &(Stamp, u32)| {
                &plan.series[plan.class_series[class as usize].0 as usize].name
            };
            let parts = [
                address.as_ref().map(|address| format!(" at {address}")),
                detail.map(|detail| format!(", {detail}")),
                known
                    .events
                    .last()
                    .map(|last| format!(". Its last event before that was {}", name(last))),
            ];
            let text = format!("{who} faulted{}", parts.into_iter().flatten().collect::<String>());
            let mut verdict =
                Verdict::new(FindingKind::Fault, text, (stamp.time, stamp.time), wording);
            let finding = &mut verdict.finding;
            finding.evidence.extend(known.events.iter().map(|event| {
                format!(
                    "{} at {}, {} before",
                    name(event),
                    wording.nanos(event.0.time),
                    length_text((stamp.time - event.0.time).max(0))
                )
            }));
            let locks = known.locks.iter().flatten().map(|&lock| wording.object(lock));
            finding.evidence.extend(
                Some(listed(locks))
                    .filter(|locks| !locks.is_empty())
                    .map(|locks| format!("It held {locks}")),
            );
            finding.thread = context.thread.map(|thread| wording.names.thread_text(thread));
            (finding.count, finding.site) = (known.count, address);
            // The first fault may be the cause of the others.
            Verdict {
                identity: (index, 0),
                latest: (known.latest, known.latest),
                gravity: -f64::from(index),
                ..verdict
            }
        })
    }
}
