//! Figures about many events, taken from the index wherever it is enough.

mod counts;
mod density;
mod extremes;
mod losses;
mod pixels;

pub use counts::Counts;
pub use density::Density;
pub use extremes::Extremes;
pub use losses::Losses;
pub use pixels::Pixels;

use crate::index::Chunk;
use crate::{Host, Index, Item, Job, Order, Reader, Selection, Verdict};
use std::task::{Poll, ready};

/// What a [`Query`] works out. It cannot be implemented outside this crate.
pub trait Measure: Clone + Send {
    /// Narrows the selection to what it can use.
    #[doc(hidden)]
    fn narrow(&self, _: &mut Selection) {}

    /// Takes what it can from a chunk alone, and returns whether the chunk must be read instead.
    #[doc(hidden)]
    fn must_read(&mut self, chunk: &Chunk, selection: &Selection) -> bool;

    #[doc(hidden)]
    fn add(&mut self, item: &Item<'_>);
}

/// The counts of the classes that the selection takes from a chunk, if the index can tell.
fn known_counts<'a>(
    chunk: &'a Chunk,
    selection: &'a Selection,
) -> Option<impl Iterator<Item = (usize, u64)> + 'a> {
    let verdict = |&(class, _): &(u32, u64)| chunk.verdict(selection, class);
    let is_known = chunk.is_within(selection)
        && chunk.classes.iter().all(|class| verdict(class) != Verdict::Depends);
    let taken = chunk.classes.iter().filter(move |class| verdict(class) == Verdict::Always);
    is_known.then(|| taken.map(|&(class, count)| (class as usize, count)))
}

/// The job of measuring the events of a selection. The result is exact, whatever the index covers.
pub struct Query<M> {
    reader: Reader,
    measure: M,
    meets_problems: bool,
}

impl<M: Measure> Query<M> {
    /// `measure` is the result for no events.
    pub fn new(index: &Index, selection: Selection, measure: M) -> Self {
        Self::start(index, selection, measure, false)
    }

    /// As [`Query::new`], but it also reads wherever the index has a problem, and
    /// [reports](Host::report) each.
    pub fn meeting_problems(index: &Index, selection: Selection, measure: M) -> Self {
        Self::start(index, selection, measure, true)
    }

    fn start(
        index: &Index,
        mut selection: Selection,
        mut measure: M,
        meets_problems: bool,
    ) -> Self {
        measure.narrow(&mut selection);
        let must_read = |chunk: &Chunk, selection: &Selection| {
            meets_problems && chunk.may_have_problem(selection)
                || measure.must_read(chunk, selection)
        };
        Self {
            reader: Reader::of_chunks(index, Order::Streams, selection, must_read),
            measure,
            meets_problems,
        }
    }
}

impl<M: Measure> Job for Query<M> {
    type Output = M;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        while ready!(self.reader.step(host)) {
            let item = self.reader.item();
            if let (Item::Problem(_, problem), true) = (&item, self.meets_problems) {
                host.report(problem);
            }
            self.measure.add(&item);
        }
        Poll::Ready(self.measure.clone())
    }

    fn progress(&self) -> f64 {
        self.reader.progress()
    }
}
