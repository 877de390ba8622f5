//! Finding threads, labels and objects by any way to say their names.

use super::details::LockTally;
use super::durations::SpanTally;
use super::object_figures::QueueFigures;
use super::report::FigureBuilder;
use super::spelling::{ThreadIds, short_label, short_name, spellings};
use super::subjects::Subjects;
use super::tally::ThreadTally;
use crate::NoSubject;
use ctf_core::limits;
use ctf_model::names::ThreadId;
use foldhash::HashMap;
use std::cell::{Cell, OnceCell};

/// The things of one kind.
pub(super) struct Directory<T> {
    thing: &'static str,
    all: Vec<(String, T)>,
    /// For each spelling, the indexes of those that have it.
    places: HashMap<String, Vec<usize>>,
    /// The unknown names that have been asked for. Advice takes a look at all the known ones.
    misses: Cell<usize>,
}

impl<T> Directory<T> {
    pub fn new(thing: &'static str, all: impl IntoIterator<Item = (String, T)>) -> Self {
        Self::with_ids(thing, all, &ThreadIds::default())
    }

    /// A name with threads in it may then also be said without their ids.
    fn with_ids(
        thing: &'static str,
        all: impl IntoIterator<Item = (String, T)>,
        ids: &ThreadIds,
    ) -> Self {
        let (all, mut places) = (Vec::from_iter(all), HashMap::<_, Vec<_>>::default());
        for (place, (text, _)) in all.iter().enumerate() {
            for spelling in spellings(text).map(String::from).chain([ids.strip(text)]) {
                let known = places.entry(spelling).or_default();
                known.extend((known.last() != Some(&place)).then_some(place));
            }
        }
        Self { thing, all, places, misses: Cell::new(0) }
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.all.iter().map(|(_, item)| item)
    }

    /// Those that are called `name`, of which there must be one.
    pub fn called(&self, name: &str) -> Result<Vec<&T>, NoSubject> {
        let places = self.places.get(name).ok_or_else(|| {
            if self.misses.replace(self.misses.get() + 1) >= limits::WARNINGS {
                return NoSubject::Unknown(
                    self.thing,
                    name.into(),
                    "many other names are unknown too".into(),
                );
            }
            NoSubject::unknown(self.thing, name, self.all.iter().map(|(text, _)| short_name(text)))
        })?;
        Ok(places.iter().map(|&place| &self.all[place].1).collect())
    }
}

/// Each is made when an assertion first needs it, and serves the thousands that one `*` can stand for.
pub(super) struct Directories<'a> {
    builder: &'a FigureBuilder<'a>,
    subjects: OnceCell<Subjects<'a>>,
    threads: OnceCell<Directory<(ThreadId, &'a ThreadTally)>>,
    /// Of spans, and of periods.
    labels: [OnceCell<HashMap<String, Directory<SpanTally>>>; 2],
    /// Of all objects that are waited for or held, and of those that serve as locks.
    locks: [OnceCell<Directory<&'a LockTally>>; 2],
    queues: OnceCell<Directory<QueueFigures>>,
}

impl<'a> Directories<'a> {
    pub fn new(builder: &'a FigureBuilder<'a>) -> Self {
        let (subjects, threads, labels, locks, queues) = Default::default();
        Self { builder, subjects, threads, labels, locks, queues }
    }

    pub fn subjects(&self) -> &Subjects<'a> {
        self.subjects.get_or_init(|| Subjects::new(self.builder.plan, &self.builder.names.symbols))
    }

    pub fn threads(&self) -> &Directory<(ThreadId, &'a ThreadTally)> {
        let FigureBuilder { names, tally, .. } = self.builder;
        let named = tally.active_threads().map(|thread| (names.thread_text(thread.0), thread));
        self.threads.get_or_init(|| Directory::new("thread", named))
    }

    /// Of the span or the period with this name, if it occurs.
    pub fn labels(&self, name: &str, is_period: bool) -> Option<&Directory<SpanTally>> {
        let list = || {
            let ids = ThreadIds::of(self.threads().all.iter().map(|(text, _)| &**text));
            let spans = self.builder.spans(is_period).into_iter().map(|(name, labels)| {
                let short = |(text, spans): (String, _)| (short_label(&name, &text).into(), spans);
                let labels = Directory::with_ids("label", labels.into_iter().map(short), &ids);
                (name, labels)
            });
            spans.collect()
        };
        self.labels[usize::from(is_period)].get_or_init(list).get(name)
    }

    pub fn locks(&self, must_be_lock: bool) -> &Directory<&'a LockTally> {
        let FigureBuilder { names, tally, .. } = self.builder;
        let all = tally.details.locks.iter().filter(|(_, lock)| lock.is_lock() || !must_be_lock);
        let named = all.map(|(&id, lock)| (names.object_text(id), &**lock));
        self.locks[usize::from(must_be_lock)].get_or_init(|| Directory::new("lock", named))
    }

    pub fn queues(&self) -> &Directory<QueueFigures> {
        let (builder, details) = (self.builder, &self.builder.tally.details);
        let named = details.queues.keys().map(|&id| {
            let figures =
                details.queue_figures(id, builder.plan, builder.names, builder.origin_ns());
            (figures.name.clone(), figures)
        });
        self.queues.get_or_init(|| Directory::new("queue", named))
    }
}
