//! Threads that are ready far longer than they ever are otherwise.

use super::FindingKind;
use super::outliers::Octaves;
use super::verdict::{Interval, Verdict};
use crate::account::{Cause, Ledger, PathFinder, Wording, length_text};
use ctf_model::analyzer::{Span, SpanEnding, Time};
use ctf_model::names::{ThreadId, grown};

/// A thread starves if it waits this many times as long as it otherwise does,
const RATIO: Time = 10;
/// for as long as it usually takes to have this many turns,
const MISSED_TURNS: Time = 3;
/// and this long at least.
const SHORTEST: Time = 10_000_000;
/// What happens on more occasions than this, and in more than one wait of that many, is its habit.
const OCCASIONS: u64 = 3;
const RARITY: u64 = 1000;
/// With fewer other waits, the ratio and the shortest wait are ten times as large.
const ENOUGH_WAITS: u64 = 20;

#[derive(Clone, Default)]
struct Latencies {
    lengths: Octaves,
    /// From the end of the first to that of the last, and the part of that in long ones.
    seen: Option<Interval>,
    in_long: Time,
    unknown: u64,
    worst: Option<(Interval, bool, Option<Cause>)>,
    latest: Interval,
}

#[derive(Clone, Default)]
pub(super) struct Starvation {
    threads: Vec<Latencies>,
    /// Those whose worst has yet to be examined.
    pub news: Vec<ThreadId>,
}

impl Starvation {
    #[inline]
    pub fn add(&mut self, id: ThreadId, span: &Span) {
        let (thread, is_open) =
            (grown(&mut self.threads, id.index()), span.ending == SpanEnding::Unseen);
        if span.is_uncertain || span.lacks_begin || !(is_open || span.ending == SpanEnding::Seen) {
            return thread.unknown +=
                u64::from(span.ending == SpanEnding::Unmeasured && !span.lacks_begin);
        }
        let first = thread.seen.map(|(first, _)| first);
        thread.seen = Some((first.unwrap_or(span.end), span.end));
        // A new thread waits for all that starts up before it.
        if first.is_none() && !is_open {
            return;
        }
        let (length, wait) = (span.length(), (span.begin.time, span.end));
        thread.lengths.add(length);
        if length < SHORTEST {
            return;
        }
        let longest = thread.worst.as_ref().map_or(0, |((begin, end), ..)| end - begin);
        thread.in_long += length;
        thread.latest = if length >= longest / 2 { wait } else { thread.latest };
        if length > longest {
            thread.worst = Some((wait, is_open, None));
            self.news.push(id);
        }
    }

    pub fn examine(&mut self, finder: &mut PathFinder<'_>) {
        for id in self.news.drain(..) {
            let Some(((begin, end), _, cause @ None)) = &mut self.threads[id.index()].worst else {
                continue;
            };
            let (mut ledger, begin) = (
                Ledger::default(),
                finder.history.horizon.map_or(*begin, |horizon| horizon.max(*begin)),
            );
            finder.follow(id, begin, *end, &mut |chain, step, begin, end| {
                ledger.add(chain, step, begin, end)
            });
            // If its CPU idled, the thread was not as ready as it seems.
            *cause = ledger
                .cause(finder.names)
                .filter(|cause| cause.explained >= (*end - begin) / 4 * 3);
        }
    }

    /// The number of threads whose waits for a CPU are mostly not known.
    pub fn unknown_threads(&self) -> usize {
        self.threads.iter().filter(|thread| thread.unknown > thread.lengths.count + 1).count()
    }

    pub fn verdicts(&self, wording: &Wording<'_>) -> impl Iterator<Item = Verdict> {
        (0..).map(ThreadId).zip(&self.threads).filter_map(|(id, thread)| {
            let (&(wait, is_open, ref cause), count) =
                (thread.worst.as_ref()?, thread.lengths.count);
            let (cause, (first, last), length) = (cause.as_ref()?, thread.seen?, wait.1 - wait.0);
            let scale = if count > ENOUGH_WAITS { 1 } else { 10 };
            let usual =
                thread.lengths.longest_usual(RATIO * scale, (count / RARITY).max(OCCASIONS))?;
            let between_turns =
                (last - first - thread.in_long).max(0) / (count + thread.unknown) as Time;
            let least =
                (usual * RATIO * scale).max(SHORTEST * scale).max(between_turns * MISSED_TURNS);
            (length >= least && !wording.names.is_idle(id)).then_some(())?;
            let ready = if is_open { "has been ready for the last" } else { "was ready for" };
            let text = format!(
                "{} {ready} {}, while {}",
                wording.thread(id),
                length_text(length),
                wording.runners(&cause.culprits)
            );
            let mut verdict = Verdict::new(FindingKind::Starvation, text, wait, wording)
                .with_cause(cause, length, wording);
            let finding = &mut verdict.finding;
            (finding.count, finding.thread) =
                (thread.lengths.count_from(least), Some(wording.names.thread_text(id)));
            finding.evidence.push(match count - thread.lengths.count_from(usual + 1) {
                0 => "The trace shows no other wait of that thread for a CPU".into(),
                others => format!(
                    "Its {} for a CPU took {} at most",
                    ctf_capture::counted(others, "usual wait"),
                    length_text(usual)
                ),
            });
            finding
                .evidence
                .extend(cause.chain.1.object.map(|_| "The scheduler was locked".into()));
            Some(Verdict {
                identity: (id.0, 0),
                latest: thread.latest,
                gravity: cause.culprits[0].1 as f64,
                ..verdict
            })
        })
    }
}
