//! Driving jobs with blocking reads.

use super::{Files, Traces, Watcher};
use ctf_read::{
    Computation, Horizon, Index, Indexer, Item, Job, Mark, Nanos, Order, Problem, Request,
    Selection, Step, TraceSet,
};
use std::sync::Arc;

/// Small enough to stay in the processor's cache while it is decoded.
pub const READ_BYTES: usize = 256 << 10;

impl Traces {
    /// Runs `job` to its end. Before each read, `progress` gets the bytes passed and their total.
    ///
    /// A read that fails ends it, and the job then has no result.
    pub fn compute(
        &self,
        job: &mut impl Computation,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<(), Box<Problem>> {
        let mut files = self.answerer();
        while let Some(request) = job.request() {
            let (passed, total) = job.progress();
            progress(passed, total);
            files.answer(job, request)?;
        }
        Ok(())
    }

    /// Something to answer the requests of any job on these traces with.
    pub fn answerer(&self) -> Answerer {
        Answerer { files: self.files(), set: self.set.clone() }
    }

    /// Reads all events once, and gives their index. If a read fails, that covers what came before
    /// and is not [complete](Index::is_complete), so a job that uses it reads the rest itself.
    pub fn index(&self) -> Index {
        let mut indexer = Indexer::new(Index::new(self.set.clone()), READ_BYTES);
        self.compute(&mut indexer, |_, _| {}).ok();
        indexer.index().clone()
    }

    /// The time of the first event that has one, in this order.
    pub fn first_time(&self, index: &Index, order: Order) -> Result<Option<Nanos>, Box<Problem>> {
        let mut timed = Selection::default();
        timed.from = Mark::FIRST_TIMED;
        let mut reader = Reader::select(self, index, order, timed);
        while let Some(item) = reader.next_item() {
            match item {
                Item::Events(_, events) => {
                    if let Some(time) = events.iter().find_map(|event| event.time()) {
                        return Ok(Some(time));
                    }
                }
                Item::Problem(_, problem) if problem.is_failed_read() => {
                    return Err(Box::new(problem.clone()));
                }
                Item::Problem(..) => {}
            }
        }
        Ok(None)
    }
}

/// Reads the ranges that jobs ask for.
pub struct Answerer {
    files: Files,
    set: Arc<TraceSet>,
}

impl Answerer {
    /// Answers the last request of `job`. If that fails, whatever the job gives would be short.
    pub fn answer(&mut self, job: &mut impl Job, request: Request) -> Result<(), Box<Problem>> {
        let path = &self.set.files[request.file].path;
        self.files.answer(job, request).map_err(|cause| Box::new(Problem::unreadable(path, &cause)))
    }
}

/// Reads the events of opened traces. After a [failed read](Problem::is_failed_read), it goes on with
/// the other files.
pub struct Reader {
    job: ctf_read::Reader,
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
        let job = ctf_read::Reader::select(index, order, selection, READ_BYTES);
        Self { job, files: traces.files(), progress: None }
    }

    /// Goes on with what `watcher` last saw, as [`ctf_read::Reader::follow`] does.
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
                    // The job makes a problem of a failure.
                    self.files.answer(&mut self.job, request).ok();
                }
                Step::Item => return Some(self.job.item()),
                Step::Done => return None,
            }
        }
    }

    /// The job that it drives.
    pub fn job(&self) -> &ctf_read::Reader {
        &self.job
    }
}
