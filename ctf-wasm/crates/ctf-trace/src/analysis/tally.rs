//! Adding up the spans and the threads' time within a range.

use super::histogram::{Histogram, Instance};
use super::lanes::{Role, Sink, Span, Time};
use super::symbols::Symbol;
use foldhash::HashMap;

/// In all the histograms of a tally.
const BUCKETS: usize = 400_000;

#[derive(Clone, Default)]
pub(super) struct SpanTally {
    /// Of those that lie whole in the range.
    pub durations: Option<Histogram>,
    /// Those that reach into the range but lack an event, and the first of them.
    pub open: u64,
    pub first_open: Option<Instance>,
}

/// A thread's turns on a CPU, as far as they lie in the range.
#[derive(Clone, Copy)]
pub(super) struct ThreadTally {
    pub time: Time,
    pub turns: u64,
    pub longest: Instance,
}

#[derive(Clone)]
pub(super) struct Tally {
    pub begin: Time,
    pub end: Time,
    /// By the index of the rule, and the label.
    pub spans: HashMap<(u32, Symbol), SpanTally>,
    pub threads: HashMap<Symbol, ThreadTally>,
    spare_buckets: usize,
}

impl Tally {
    pub fn new(begin: Time, end: Time) -> Self {
        Self {
            begin,
            end,
            spans: HashMap::default(),
            threads: HashMap::default(),
            spare_buckets: BUCKETS,
        }
    }
}

impl Sink for Tally {
    fn span(&mut self, span: &Span) {
        let (begin, end) = (span.begin.max(self.begin), span.end.min(self.end));
        if begin > end {
            return;
        }
        let instance = Instance { begin, length: end - begin, event: span.event };
        match span.role {
            Role::Occupant { .. } => {
                let new = ThreadTally { time: 0, turns: 0, longest: instance };
                let thread = self.threads.entry(span.label).or_insert(new);
                (thread.time, thread.turns) =
                    (thread.time.saturating_add(instance.length), thread.turns + 1);
                if instance.length > thread.longest.length {
                    thread.longest = instance;
                }
            }
            Role::Span(rule) if span.lacks_begin || span.lacks_end => {
                let known_time = if span.lacks_begin { span.end } else { span.begin };
                if (self.begin..=self.end).contains(&known_time) {
                    let tally = self.spans.entry((rule, span.label)).or_default();
                    tally.open += 1;
                    tally.first_open.get_or_insert(Instance {
                        begin: known_time,
                        length: 0,
                        ..instance
                    });
                }
            }
            Role::Span(rule) if (begin, end) == (span.begin, span.end) => {
                let durations = &mut self.spans.entry((rule, span.label)).or_default().durations;
                durations
                    .get_or_insert_with(|| Histogram::new(instance))
                    .add(instance, &mut self.spare_buckets);
            }
            _ => {}
        }
    }
}
