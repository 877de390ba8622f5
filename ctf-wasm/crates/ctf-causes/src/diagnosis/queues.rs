//! Sends that fail, and what kept the reader from its queue.

use super::FindingKind;
use super::verdict::{Interval, Verdict};
use crate::account::{Cause, Ledger, PathFinder, Wording, length_text};
use ctf_capture::counted;
use ctf_model::analyzer::{QueueUse, Time};
use ctf_model::names::{Symbol, ThreadId};
use ctf_model::rules::ObjectOperation;
use std::collections::BTreeMap;

/// Failed sends with no receive between them.
#[derive(Clone)]
struct Overflow {
    failures: u64,
    /// From the first to the last.
    failing: Interval,
    /// The last thread to read before them, and when it did.
    reader: Option<(ThreadId, Time)>,
    cause: Option<Cause>,
    is_examined: bool,
}

#[derive(Clone, Default)]
struct QueueState {
    reader: Option<(ThreadId, Time)>,
    deepest: Option<i64>,
    failures: u64,
    overflows: u64,
    current: Option<Overflow>,
    worst: Option<Overflow>,
    latest: Interval,
}

impl QueueState {
    fn end_overflow(&mut self) -> bool {
        let most = self.worst.as_ref().map_or(0, |worst| worst.failures);
        let worse = self.current.take().filter(|overflow| overflow.failures > most);
        worse.is_some_and(|overflow| !self.worst.insert(overflow).is_examined)
    }
}

#[derive(Clone, Default)]
pub(super) struct FullQueues {
    queues: BTreeMap<Symbol, QueueState>,
    /// Whether some overflow has yet to be examined.
    pub has_news: bool,
}

impl FullQueues {
    pub fn has_seen_any(&self) -> bool {
        !self.queues.is_empty()
    }

    pub fn add(&mut self, QueueUse { queue, stamp, operation, thread, depth }: QueueUse) {
        let (queue, time) = (self.queues.entry(queue).or_default(), stamp.time);
        queue.deepest = queue.deepest.max(depth);
        if operation == ObjectOperation::Receive {
            queue.reader = thread.zip(Some(time));
            self.has_news |= queue.end_overflow();
        } else if operation == ObjectOperation::Overflow {
            queue.overflows += u64::from(queue.current.is_none());
            let new = Overflow {
                failures: 0,
                failing: (time, time),
                reader: queue.reader,
                cause: None,
                is_examined: false,
            };
            let overflow = queue.current.get_or_insert(new);
            (overflow.failures, overflow.failing.1) =
                (overflow.failures + 1, time.max(overflow.failing.1));
            (queue.failures, queue.latest) = (queue.failures + 1, overflow.failing);
        }
    }

    /// With `is_last`, overflows that go on are taken as they are.
    pub fn examine(&mut self, is_last: bool, finder: &mut PathFinder<'_>) {
        for queue in self.queues.values_mut() {
            if is_last {
                queue.end_overflow();
            }
            let Some(overflow) = queue.worst.as_mut().filter(|worst| !worst.is_examined) else {
                continue;
            };
            let mut ledger = Ledger::default();
            if let Some((reader, since)) = overflow.reader {
                let since = finder.history.horizon.map_or(since, |horizon| horizon.max(since));
                finder.follow(reader, since, overflow.failing.1, &mut |chain, step, begin, end| {
                    ledger.add(chain, step, begin, end)
                });
            }
            (overflow.cause, overflow.is_examined) = (ledger.cause(finder.names), true);
        }
        self.has_news = false;
    }

    pub fn verdicts(&self, wording: &Wording<'_>) -> impl Iterator<Item = Verdict> {
        self.queues.iter().filter_map(|(&id, queue)| {
            let (worst, name) = (queue.worst.as_ref()?, wording.object(id));
            let reason = match (worst.reader, &worst.cause) {
                (Some((reader, _)), Some(Cause { chain: (links, step, _), .. })) => {
                    format!("its reader, {}, {}", wording.thread(reader), wording.predicate(links, *step))
                }
                (Some((reader, _)), None) => format!("its reader is {}", wording.thread(reader)),
                (None, _) => "no thread was seen to read it before".into(),
            };
            let text = format!("{} to {name} failed; {reason}", counted(queue.failures, "send"));
            let mut verdict = Verdict::new(FindingKind::QueueFull, text, worst.failing, wording);
            if let Some(((reader, since), cause)) = worst.reader.zip(worst.cause.as_ref()) {
                let length = worst.failing.1 - since;
                verdict = verdict.with_cause(cause, length, wording);
                let (reader, since) = (wording.thread(reader), wording.nanos(since));
                let [length, part] = [length, cause.chain.2].map(length_text);
                verdict.finding.evidence.push(format!("{reader} last read it at {since}. Of the {length} until the last failure, that cause took {part}"));
            }
            let finding = &mut verdict.finding;
            finding.evidence.extend((queue.overflows > 1).then(|| {
                format!("It overflowed {} times, and at the worst {} failed", queue.overflows, counted(worst.failures, "send"))
            }));
            finding.evidence.extend(queue.deepest.map(|depth| format!("It held up to {}", counted(depth.max(0) as u64, "item"))));
            finding.thread = worst.reader.map(|(reader, _)| wording.names.thread_text(reader));
            (finding.count, finding.object) = (queue.failures, Some(name));
            Some(Verdict { identity: (id.0, 0), latest: queue.latest, gravity: queue.failures as f64, ..verdict })
        })
    }
}
