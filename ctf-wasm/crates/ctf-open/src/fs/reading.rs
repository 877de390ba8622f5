//! Reading opened traces with blocking calls.

use super::Traces;
use super::host::{Observer, Runner};
use ctf_read::{Index, Indexer, Item, Job, Mark, Nanos, Order, Problem, Selection, Watermark};
use std::task::Poll;

impl Traces {
    /// The next output of `job`. A read that fails is an error, since the output would be
    /// incomplete.
    pub fn run<J: Job>(
        &self,
        job: &mut J,
        observer: &mut dyn Observer,
    ) -> Result<J::Output, Box<Problem>> {
        let mut runner = self.runner();
        loop {
            if let Poll::Ready(output) = runner.step(job, observer, true) {
                return Ok(output);
            }
            if let Some((file, cause)) = runner.failures.pop_first() {
                return Err(Box::new(Problem::unreadable(&self.set.files[file].path, &cause)));
            }
        }
    }

    /// Reads all events once, and gives their index. If a read fails, the index covers what came
    /// before and is not [complete](Index::is_complete), so a job that uses it reads the rest
    /// itself.
    pub fn index(&self) -> Index {
        let mut indexer = Indexer::new(Index::new(self.set.clone()));
        self.run(&mut indexer, &mut ()).unwrap_or_else(|_| indexer.index().clone())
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

/// Reads the events of opened traces. After a [failed read](Problem::is_failed_read), it goes on with
/// the other files.
pub struct Reader {
    job: ctf_read::Reader,
    runner: Runner,
    observer: Box<dyn Observer + Send>,
}

impl Reader {
    /// For all events.
    pub fn new(traces: Traces, order: Order) -> Self {
        Self::select(&traces, &Index::new(traces.set.clone()), order, Selection::default())
    }

    /// For some events. `index` is of the same traces, and may be empty.
    pub fn select(traces: &Traces, index: &Index, order: Order, selection: Selection) -> Self {
        let job = ctf_read::Reader::select(index, order, selection);
        Self { job, runner: traces.runner(), observer: Box::new(()) }
    }

    /// Goes on with `traces` that have grown, as [`ctf_read::Reader::follow`] does.
    #[doc(hidden)]
    pub fn follow(
        &mut self,
        traces: &Traces,
        index: &Index,
        selection: Selection,
        watermark: Watermark,
    ) {
        self.job.follow(index, selection, watermark);
        self.runner = traces.runner();
    }

    /// Between reads, `progress` gets how much is done, from 0 to 1.
    #[must_use]
    pub fn with_progress(self, progress: impl FnMut(f64) + Send + 'static) -> Self {
        Self { observer: Box::new(progress), ..self }
    }

    /// The next events or the next problem, until all is read.
    #[inline]
    pub fn next_item(&mut self) -> Option<Item<'_>> {
        self.runner.run(&mut self.job, &mut *self.observer).then(|| self.job.item())
    }

    /// The job that it drives, to take more from it than an item.
    #[doc(hidden)]
    pub fn job_mut(&mut self) -> &mut ctf_read::Reader {
        &mut self.job
    }

    /// The job that it drives.
    pub fn job(&self) -> &ctf_read::Reader {
        &self.job
    }
}
