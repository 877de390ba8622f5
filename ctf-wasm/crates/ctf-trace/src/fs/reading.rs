//! Driving jobs with blocking reads.

use super::{Files, Traces, Watcher};
use crate::{
    Computation, Horizon, Index, Indexer, Item, Job, Mark, Nanos, Order, Request, Selection, Step,
};

/// Small enough to stay in the processor's cache while it is decoded.
pub const READ_BYTES: usize = 256 << 10;

impl Traces {
    /// Runs `job` to its end. Before each read, `progress` gets the bytes passed and their total.
    pub fn compute(&self, job: &mut impl Computation, mut progress: impl FnMut(u64, u64)) {
        let mut files = self.files();
        while let Some(request) = job.request() {
            let (passed, total) = job.progress();
            progress(passed, total);
            files.answer(job, request);
        }
    }

    /// Something to answer the requests of any job on these traces with.
    pub fn answerer(&self) -> Answerer {
        Answerer(self.files())
    }

    /// Reads all events once, and gives their index.
    pub fn index(&self) -> Index {
        let mut indexer = Indexer::new(Index::new(self.set.clone()), READ_BYTES);
        self.compute(&mut indexer, |_, _| {});
        indexer.index().clone()
    }

    /// The time of the first event that has one, in this order.
    pub fn first_time(&self, index: &Index, order: Order) -> Option<Nanos> {
        let timed = Selection { from: Mark::FIRST_TIMED, ..Selection::default() };
        let mut reader = Reader::select(self, index, order, timed);
        loop {
            if let Item::Events(_, events) = reader.next_item()?
                && let Some(time) = events.iter().find_map(|event| event.time())
            {
                return Some(time);
            }
        }
    }
}

/// Reads the ranges that jobs ask for.
pub struct Answerer(Files);

impl Answerer {
    /// Answers the last request of `job`.
    pub fn answer(&mut self, job: &mut impl Job, request: Request) {
        self.0.answer(job, request);
    }
}

/// Reads the events of opened traces.
pub struct Reader {
    job: crate::Reader,
    files: Files,
    progress: Option<Box<dyn FnMut(u64, u64) + Send>>,
}

impl Reader {
    /// For all events.
    pub fn new(traces: Traces, order: Order) -> Self {
        Self::select(&traces, &Index::new(traces.set.clone()), order, Selection::default())
    }

    /// For some events. `index` is of the same traces, and may be empty.
    pub fn select(traces: &Traces, index: &Index, order: Order, selection: Selection) -> Self {
        let job = crate::Reader::select(index, order, selection, READ_BYTES);
        Self { job, files: traces.files(), progress: None }
    }

    /// Goes on with what `watcher` last saw, as [`crate::Reader::follow`] does.
    #[doc(hidden)]
    pub fn follow(&mut self, watcher: &Watcher, selection: Selection, horizon: Horizon) {
        self.job.follow(watcher.index(), selection, horizon, READ_BYTES);
        self.files = watcher.traces().files();
    }

    /// Before each read, `progress` gets the bytes passed and their total.
    #[must_use]
    pub fn with_progress(self, progress: impl FnMut(u64, u64) + Send + 'static) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// The next events or the next problem, until all is read.
    #[inline]
    pub fn next_item(&mut self) -> Option<Item<'_>> {
        loop {
            match self.job.step() {
                Step::Read(request) => {
                    if let Some(progress) = &mut self.progress {
                        let (passed, total) = self.job.progress();
                        progress(passed, total);
                    }
                    self.files.answer(&mut self.job, request);
                }
                Step::Item => return Some(self.job.item()),
                Step::Done => return None,
            }
        }
    }

    /// The job that it drives.
    pub fn job(&self) -> &crate::Reader {
        &self.job
    }
}
