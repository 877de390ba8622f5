//! The job of feeding a driver the events of all streams, in the order of time.

use super::{Driver, Snapshot};
use crate::analyzer::Analyzer;
use crate::names::Names;
use crate::rules::Plan;
use ctf_read::{Index, Item, Order, Reader, Request, Selection, Step};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What a run and its replays have in common.
pub struct Shared {
    names: Mutex<Names>,
    pub largest_read: usize,
}

impl Shared {
    pub fn names(&self) -> MutexGuard<'_, Names> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Run {
    pub shared: Arc<Shared>,
    pub reader: Reader,
    pub driver: Driver,
    pub is_finished: bool,
    /// Whether a stream has grown by events that belong before some that it has taken.
    pub is_disordered: bool,
    /// The number of events after which it wants the next snapshot.
    pub next_snapshot: u64,
}

impl Run {
    /// The first over all the events.
    pub fn new(index: &Index, plan: Plan, names: Names, largest_read: usize) -> Self {
        let shared = Arc::new(Shared { names: Mutex::new(names), largest_read });
        Self::of(shared, index, Driver::new(Arc::new(plan), index.traces()), Selection::default())
    }

    /// Another over the same events: from `snapshot`, or else from the first.
    pub fn replay(&self, index: &Index, snapshot: Option<&Snapshot>) -> Self {
        let mut selection = Selection::default();
        selection.from = snapshot.map_or(selection.from, |snapshot| snapshot.mark);
        Self::of(self.shared.clone(), index, self.driver.replay(snapshot), selection)
    }

    fn of(shared: Arc<Shared>, index: &Index, driver: Driver, selection: Selection) -> Self {
        let reader = Reader::select(index, Order::Time, selection, shared.largest_read);
        Self {
            shared,
            reader,
            driver,
            is_finished: false,
            is_disordered: false,
            next_snapshot: u64::MAX,
        }
    }

    /// Works until it needs bytes, or is finished.
    pub fn request(&mut self, analyzer: &mut impl Analyzer) -> Option<Request> {
        self.request_while(analyzer, |_, _| true)
    }

    /// The same, but it is finished as soon as it no longer `goes_on`.
    pub fn request_while<A: Analyzer>(
        &mut self,
        analyzer: &mut A,
        mut goes_on: impl FnMut(&mut Self, &mut A) -> bool,
    ) -> Option<Request> {
        while !self.is_finished {
            let step = self.reader.step();
            self.reader.take_ended().for_each(|track| self.driver.note_end(track));
            match step {
                Step::Read(request) => return Some(request),
                Step::Done => {
                    self.driver.flush(&mut self.shared.names(), analyzer);
                    self.is_finished = true;
                }
                Step::Item => match self.reader.item() {
                    Item::Problem(stream, problem) => {
                        self.driver.problem(stream, problem, analyzer)
                    }
                    Item::Events(..) => self.take_round(analyzer),
                },
            }
            self.is_finished |= !goes_on(self, analyzer);
        }
        None
    }

    fn take_round(&mut self, analyzer: &mut impl Analyzer) {
        self.is_disordered |= self.reader.is_late();
        let Self { shared, reader, driver, next_snapshot, .. } = self;
        if let Some(mark) = (driver.events() >= *next_snapshot).then(|| reader.mark(0)).flatten() {
            driver.checkpoint(mark);
            *next_snapshot = u64::MAX;
        }
        let (round, names) = (reader.take_round(), &mut *shared.names());
        let mut taken = vec![0; round.parts.len()];
        for (part, count) in round.runs {
            let (stream, events) = &round.parts[part];
            driver.push(
                (*stream, &events.slice(taken[part]..taken[part] + count)),
                None,
                names,
                analyzer,
            );
            taken[part] += count;
        }
    }
}
