//! Feeding a driver the events of all streams, in the order of time.

use super::{Driver, Snapshot};
use crate::analyzer::Analyzer;
use crate::names::Names;
use crate::rules::{self, RulePlan, RulesError};
use ctf_read::{Host, Index, Item, Job, Order, Reader, Selection};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, ready};

/// One reading of the events, in the order of time, for a driver.
pub struct Pass {
    /// Shared with its replays.
    names: Arc<Mutex<Names>>,
    /// Where the events come from.
    pub reader: Reader,
    /// What takes the events.
    pub driver: Driver,
    /// Whether the driver has had all the wanted events.
    pub is_finished: bool,
    /// Whether a stream has grown by events that belong before some that it has taken.
    pub is_disordered: bool,
    /// The number of events after which it wants the next snapshot.
    pub next_snapshot: u64,
}

impl Pass {
    /// A first pass over all the events.
    pub fn new(index: &Index, plan: RulePlan, names: Names) -> Self {
        let driver = Driver::new(Arc::new(plan), index.traces());
        Self::of(Arc::new(Mutex::new(names)), index, driver, Selection::default())
    }

    /// A first pass for the text of a file of rules, and the warnings about those rules.
    pub fn with_rules(index: &Index, rules: &str) -> Result<(Self, Vec<RulesError>), RulesError> {
        let mut names = Names::default();
        let (plan, warnings) =
            rules::compile(rules, Vec::new(), index.traces(), &mut names.symbols)?;
        Ok((Self::new(index, plan, names), warnings))
    }

    /// Another pass over the same events: from `snapshot`, or else from the first.
    pub fn replay(&self, index: &Index, snapshot: Option<&Snapshot>) -> Self {
        let mut selection = Selection::default();
        selection.from = snapshot.map_or(selection.from, |snapshot| snapshot.mark);
        Self::of(self.names.clone(), index, self.driver.replay(snapshot), selection)
    }

    fn of(names: Arc<Mutex<Names>>, index: &Index, driver: Driver, selection: Selection) -> Self {
        let reader = Reader::select(index, Order::Time, selection);
        Self {
            names,
            reader,
            driver,
            is_finished: false,
            is_disordered: false,
            next_snapshot: u64::MAX,
        }
    }

    /// The lanes, threads and CPUs that have turned up so far.
    pub fn names(&self) -> MutexGuard<'_, Names> {
        lock(&self.names)
    }

    /// Gives `analyzer` all events, as a step of its job.
    pub fn step(&mut self, analyzer: &mut impl Analyzer, host: &mut dyn Host) -> Poll<()> {
        self.step_while(analyzer, host, |_, _| true)
    }

    /// As [`Pass::step`], but the pass finishes as soon as `goes_on` returns false.
    pub fn step_while<A: Analyzer>(
        &mut self,
        analyzer: &mut A,
        host: &mut dyn Host,
        mut goes_on: impl FnMut(&mut Self, &mut A) -> bool,
    ) -> Poll<()> {
        while !self.is_finished {
            let step = self.reader.step(host);
            self.reader.take_ended().for_each(|track| self.driver.note_end(track));
            if !ready!(step) {
                self.driver.flush(&mut lock(&self.names), analyzer);
                self.is_finished = true;
            } else if let Item::Problem(stream, problem) = self.reader.item() {
                self.driver.problem(stream, problem, analyzer);
            } else {
                self.take_round(analyzer);
            }
            self.is_finished |= !goes_on(self, analyzer);
        }
        Poll::Ready(())
    }

    fn take_round(&mut self, analyzer: &mut impl Analyzer) {
        self.is_disordered |= self.reader.is_late();
        let Self { names, reader, driver, next_snapshot, .. } = self;
        if let Some(mark) = (driver.events() >= *next_snapshot).then(|| reader.mark(0)).flatten() {
            driver.checkpoint(mark);
            *next_snapshot = u64::MAX;
        }
        let (round, names) = (reader.take_round(), &mut *lock(names));
        for (stream, events) in round.in_order() {
            driver.push((stream, &events), None, names, analyzer);
        }
    }
}

fn lock(names: &Mutex<Names>) -> MutexGuard<'_, Names> {
    names.lock().unwrap_or_else(PoisonError::into_inner)
}
