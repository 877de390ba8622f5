//! Finding an event by its number.

use crate::{
    Computation, Counts, Index, Item, Job, Mark, Order, Query, Reader, Request, Selection, Step,
};

enum Phase {
    /// The events before a place that the index shows to be no later than the one sought.
    Counting(Query<Counts>),
    /// From that place, with this many events still to pass.
    Passing(Reader, u64),
    Found(Mark),
}

/// The job of finding the event that has a given number of others before it in [`Order::Time`].
///
/// Nothing is needed to seek a time: that is [`Mark::at_time`]. The number of events before a mark
/// is a [`Query`] for [`Counts`].
pub struct Seek {
    index: Index,
    number: u64,
    from: Mark,
    largest_read: usize,
    phase: Phase,
}

impl Seek {
    /// It reads about a chunk of each track, and all from the end of the index up to the event.
    pub fn new(index: &Index, number: u64, largest_read: usize) -> Self {
        let frontier = index.frontier();
        let mut chunks: Vec<_> = index.chunks().map(|chunk| (chunk.first, chunk.events)).collect();
        chunks.sort();
        // No more events can precede a chunk than are in the chunks that start before it.
        let (mut from, mut most_before) = (Mark::FIRST, 0);
        for (first, events) in chunks.into_iter().chain([(Mark::LAST, 0)]) {
            if most_before > number || from == frontier {
                break;
            }
            (from, most_before) = (first.min(frontier), most_before + events);
        }
        let before = Selection { until: from, ..Selection::default() };
        let counting = Query::new(index, before, Counts::new(index.traces()), largest_read);
        Self { index: index.clone(), number, from, largest_read, phase: Phase::Counting(counting) }
    }

    /// Once there is no request: the place just before the event, or [`Mark::LAST`] if there are
    /// too few events.
    pub fn mark(&self) -> Option<Mark> {
        if let Phase::Found(mark) = self.phase { Some(mark) } else { None }
    }
}

impl Computation for Seek {
    fn request(&mut self) -> Option<Request> {
        loop {
            self.phase = match &mut self.phase {
                Phase::Counting(query) => {
                    if let Some(request) = query.request() {
                        return Some(request);
                    }
                    let after = Selection { from: self.from, ..Selection::default() };
                    let reader = Reader::select(&self.index, Order::Time, after, self.largest_read);
                    Phase::Passing(reader, self.number.saturating_sub(query.measure().events))
                }
                Phase::Passing(reader, left) => match reader.step() {
                    Step::Read(request) => return Some(request),
                    Step::Done => Phase::Found(Mark::LAST),
                    Step::Item => {
                        let Item::Events(_, events) = reader.item() else { continue };
                        match left.checked_sub(events.records().len() as u64) {
                            Some(fewer) => {
                                *left = fewer;
                                continue;
                            }
                            None => Phase::Found(reader.mark(*left as usize).unwrap_or(Mark::LAST)),
                        }
                    }
                },
                Phase::Found(_) => return None,
            };
        }
    }

    fn progress(&self) -> (u64, u64) {
        match &self.phase {
            Phase::Counting(query) => (0, query.progress().1),
            Phase::Passing(reader, _) => reader.progress(),
            Phase::Found(_) => (1, 1),
        }
    }
}

impl Job for Seek {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        match &mut self.phase {
            Phase::Counting(query) => query.fill(read),
            Phase::Passing(reader, _) => reader.fill(read),
            Phase::Found(_) => {}
        }
    }
}
