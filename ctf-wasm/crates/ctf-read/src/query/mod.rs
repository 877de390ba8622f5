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
use crate::{
    Computation, Index, Item, Job, Order, Problem, Reader, Request, Selection, Step, Verdict,
};

/// What a [`Query`] works out. It cannot be implemented outside this crate.
pub trait Measure {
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
    /// It reads at most `largest_read` bytes at a time.
    pub fn new(index: &Index, selection: Selection, measure: M, largest_read: usize) -> Self {
        Self::start(index, selection, measure, largest_read, false)
    }

    /// The same, but it also reads wherever the index has a problem, and tells of each.
    #[doc(hidden)]
    pub fn meeting_problems(
        index: &Index,
        selection: Selection,
        measure: M,
        largest_read: usize,
    ) -> Self {
        Self::start(index, selection, measure, largest_read, true)
    }

    fn start(
        index: &Index,
        mut selection: Selection,
        mut measure: M,
        largest_read: usize,
        meets_problems: bool,
    ) -> Self {
        measure.narrow(&mut selection);
        let must_read = |chunk: &Chunk, selection: &Selection| {
            meets_problems && chunk.may_trouble(selection) || measure.must_read(chunk, selection)
        };
        Self {
            reader: Reader::of_chunks(index, Order::Streams, selection, largest_read, must_read),
            measure,
            meets_problems,
        }
    }

    /// The result so far.
    pub fn measure(&self) -> &M {
        &self.measure
    }

    /// The result, once there is no request.
    pub fn finish(self) -> M {
        self.measure
    }
}

impl<M: Measure> Computation for Query<M> {
    fn request(&mut self) -> Option<Request> {
        self.request_telling(&mut |_| {})
    }

    fn request_telling(&mut self, report: &mut dyn FnMut(&Problem)) -> Option<Request> {
        loop {
            match self.reader.step() {
                Step::Read(request) => return Some(request),
                Step::Item => {
                    let item = self.reader.item();
                    if let (Item::Problem(_, problem), true) = (&item, self.meets_problems) {
                        report(problem);
                    }
                    self.measure.add(&item);
                }
                Step::Done => return None,
            }
        }
    }

    fn progress(&self) -> (u64, u64) {
        self.reader.progress()
    }
}

impl<M> Job for Query<M> {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.reader.fill(read);
    }
}
