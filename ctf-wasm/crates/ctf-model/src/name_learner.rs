//! Finding out what `$thread` and the names in filters stand for, before those are applied.

use crate::analyzer::{Analyzer, EventContext, Span, Stamp};
use crate::driver::Pass;
use crate::names::{Names, SavedNames, ThreadId, grown};
use crate::rules::{self, Action};
use ctf_core::limits;
use ctf_read::filter::{Allowance, Number};
use ctf_read::{Events, Filter, Host, Index, Job, Nanos, SystemNames, ThreadChange};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Poll, ready};

/// The threads of a range's events are too many to keep.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "`$thread` can follow {} changes from one thread to another, and there are more; take a shorter range of time",
    limits::THREAD_CHANGES
)]
pub struct TooManySwitches;

/// The job of making the [`SystemNames`] of some traces.
pub struct NameLearner {
    pass: Pass,
    rules: String,
    tracker: ThreadTracker,
}

/// Notes where in each stream the thread changes.
#[derive(Default)]
struct ThreadTracker {
    is_wanted: bool,
    /// Events outside it need no thread.
    range: (Option<Nanos>, Option<Nanos>),
    /// The events that have been read and not placed, in the order of reading, and the number of the first.
    waiting: VecDeque<WaitingEvent>,
    first: u64,
    /// By stream, the last event to be placed and its thread.
    last: Vec<Option<(ThreadChange, Option<ThreadId>)>>,
    changes: Vec<Vec<ThreadChange>>,
    count: usize,
}

struct WaitingEvent {
    stream: usize,
    place: ThreadChange,
    is_in_range: bool,
    /// Known once the model has taken it.
    thread: Option<Option<ThreadId>>,
}

impl NameLearner {
    /// There is none unless the text of a file of rules, or one of `filters`, goes by names that the
    /// traces have yet to be read for. A mistake in those is left to whatever applies them.
    pub fn new(
        index: &Index,
        rules: &str,
        filters: &[&str],
        range: (Option<Nanos>, Option<Nanos>),
    ) -> Option<Self> {
        if rules.is_empty() && filters.is_empty() || index.traces().is_growing {
            return None;
        }
        let stand_in =
            Arc::new(SystemNames { asked: Some(Default::default()), ..SystemNames::default() });
        let asked = || {
            stand_in
                .asked
                .iter()
                .flatten()
                .map(|asked| asked.load(Ordering::Relaxed))
                .collect::<Vec<_>>()
        };
        let (known, index, mut names) = (
            &index.traces().system_names,
            index.with_system_names(stand_in.clone()),
            Names::default(),
        );
        // Only a comparison can ask, and most texts are just the name of a span.
        let mut allowance = Allowance::new(index.traces());
        allowance.warnings = 0;
        for text in filters.iter().filter(|text| text.contains(['=', '~'])) {
            if !allowance.is_spent() {
                _ = Filter::within(text, index.traces(), &mut allowance);
            }
        }
        (!rules.is_empty() || asked().contains(&true)).then_some(())?;
        let by_filters = stand_in.asked.as_ref()?[1].swap(false, Ordering::Relaxed);
        let (mut plan, _) =
            rules::compile(rules, Vec::new(), index.traces(), &mut names.symbols).ok()?;
        // What a rule makes of the range may begin before it.
        let (is_wanted, range) =
            if asked()[1] { (true, (None, None)) } else { (by_filters, range) };
        let is_known = known
            .as_ref()
            .is_some_and(|known| known.rules == rules && (known.threads.is_some() || !is_wanted));
        ((is_wanted || asked()[0]) && !is_known).then_some(())?;
        plan.retain(|spans, action| match action {
            Action::Name(_) | Action::Thread(_) => true,
            Action::Begin(rule) | Action::End(rule) | Action::Reset(rule) => {
                is_wanted && spans[rule].is_interrupt
            }
            _ => false,
        });
        let mut pass = Pass::new(&index, plan, names);
        if is_wanted {
            pass.driver.locate_all();
        }
        let tracker = ThreadTracker { is_wanted, range, ..ThreadTracker::default() };
        Some(Self { pass, rules: rules.into(), tracker })
    }

    fn system_names(&mut self) -> SystemNames {
        let (names, plan, set) =
            (&*self.pass.names(), &self.pass.driver.plan, self.pass.reader.traces());
        let mut numbers = vec![Vec::new(); set.traces.len()];
        for place in &plan.streams {
            if numbers[place.trace].is_empty() {
                let SavedNames { threads, objects, .. } = SavedNames::of(names, place.system);
                let numbered = |(id, name): (String, String)| match Number::parse(&id)? {
                    Number::Integer(number) => Some((name, number)),
                    _ => None,
                };
                numbers[place.trace] =
                    threads.into_iter().chain(objects).filter_map(numbered).collect();
            }
        }
        let spellings = |id: u32| {
            let (symbols, symbol) = (&names.symbols, names.threads[id as usize].symbol);
            [symbols.own_text(symbol), symbols.text(symbol)]
                .into_iter()
                .chain(symbols.name_text(symbol))
                .collect()
        };
        let threads = self
            .tracker
            .is_wanted
            .then(|| (0..names.threads.len() as u32).map(spellings).collect());
        let mut changes = std::mem::take(&mut self.tracker.changes);
        changes.iter_mut().for_each(|changes| changes.sort_unstable());
        SystemNames { rules: self.rules.clone(), numbers, threads, changes, asked: None }
    }
}

impl Job for NameLearner {
    type Output = Result<Arc<SystemNames>, TooManySwitches>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let fits = |tracker: &ThreadTracker| tracker.count <= limits::THREAD_CHANGES;
        ready!(self.pass.step_while(&mut self.tracker, host, |_, tracker| fits(tracker)));
        Poll::Ready(if fits(&self.tracker) {
            Ok(self.system_names().into())
        } else {
            Err(TooManySwitches)
        })
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}

impl ThreadTracker {
    /// The model takes a late event out of the order of reading, so one may hold up the others.
    fn place_known(&mut self) {
        while let Some(&WaitingEvent { stream, place, is_in_range, thread: Some(thread) }) =
            self.waiting.front()
        {
            self.waiting.pop_front();
            self.first += 1;
            let thread = thread.filter(|_| is_in_range);
            // The packets of a ring are not read in the order of their file.
            let last = grown(&mut self.last, stream).replace((place, thread));
            if last.is_none_or(|(before, its)| its != thread || place < before) {
                grown(&mut self.changes, stream)
                    .push(thread.map_or(place, |thread| place.to(thread.0)));
                self.count += 1;
            }
        }
    }
}

impl Analyzer for ThreadTracker {
    fn wants_states(&self) -> bool {
        false
    }

    fn wants_contexts(&self) -> bool {
        self.is_wanted
    }

    fn span(&mut self, _: &Span) {}

    fn read(&mut self, stream: usize, events: &Events<'_>) {
        let (begin, end) = self.range;
        self.waiting.extend(events.iter().filter(|_| self.is_wanted).map(|event| {
            let is_in_range = event.time().is_some_and(|time| {
                begin.is_none_or(|begin| begin <= time) && end.is_none_or(|end| time <= end)
            });
            WaitingEvent {
                stream,
                place: ThreadChange::at(&event),
                is_in_range,
                thread: event.time().is_none().then_some(None),
            }
        }));
        self.place_known();
    }

    fn context(&mut self, stamp: Stamp, context: EventContext) {
        if let Some(event) = self.waiting.get_mut(stamp.event.wrapping_sub(self.first) as usize) {
            event.thread = Some(context.thread.filter(|_| context.interrupt.is_none()));
        }
        self.place_known();
    }
}
