//! Finding an event by its number.

use crate::{Counts, Host, Index, Job, Mark, Order, Query, Reader, Selection};
use std::task::{Poll, ready};

enum Phase {
    /// The events before a place that the index shows to be no later than the one sought.
    Counting(Query<Counts>),
    /// From that place, with this many events still to pass.
    Passing(Reader, u64),
}

/// The job of finding the event that has a given number of others before it in [`Order::Time`].
/// It gives the place just before that, or [`Mark::LAST`] if there are too few events.
///
/// Nothing is needed to seek a time: that is [`Mark::at_time`]. The number of events before a mark
/// is a [`Query`] for [`Counts`].
pub struct Seek {
    index: Index,
    number: u64,
    from: Mark,
    phase: Phase,
}

impl Seek {
    /// It reads about a chunk of each track, and all from the end of the index up to the event.
    pub fn new(index: &Index, number: u64) -> Self {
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
        let counting = Query::new(index, before, Counts::new(index.traces()));
        Self { index: index.clone(), number, from, phase: Phase::Counting(counting) }
    }
}

impl Job for Seek {
    type Output = Mark;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        loop {
            match &mut self.phase {
                Phase::Counting(query) => {
                    let left = self.number.saturating_sub(ready!(query.step(host)).events);
                    let after = Selection { from: self.from, ..Selection::default() };
                    self.phase =
                        Phase::Passing(Reader::select(&self.index, Order::Time, after), left);
                }
                Phase::Passing(reader, left) => {
                    if !ready!(reader.step(host)) {
                        return Poll::Ready(Mark::LAST);
                    }
                    match left.checked_sub(reader.item_events().unwrap_or(0) as u64) {
                        Some(fewer) => *left = fewer,
                        None => {
                            return Poll::Ready(reader.mark(*left as usize).unwrap_or(Mark::LAST));
                        }
                    }
                }
            }
        }
    }

    fn progress(&self) -> f64 {
        if let Phase::Passing(reader, _) = &self.phase { reader.progress() } else { 0.0 }
    }
}
