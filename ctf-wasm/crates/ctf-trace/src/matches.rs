//! Numbering the events that a filter takes, so that a table can scroll through them.

use crate::{Computation, Filter, Index, Job, Mark, Order, Reader, Request, Selection, Step};

/// With an empty index, this alone bounds what must be read to find a match by its number.
const MOST_PER_SEGMENT: u64 = 8192;

/// Consecutive matches that lie close together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The number of its first match, from 0.
    pub number: u64,
    /// Before its first match.
    pub from: Mark,
    /// After its last.
    pub until: Mark,
}

/// The job of finding all matches. It keeps a [`Segment`] for about each chunk that has any.
pub struct Matches {
    reader: Reader,
    segments: Vec<Segment>,
    count: u64,
    /// Places that no segment may reach across, the latest first.
    borders: Vec<Mark>,
}

impl Matches {
    /// It reads at most `largest_read` bytes at a time.
    pub fn new(index: &Index, filter: Filter, largest_read: usize) -> Self {
        let mut starts: Vec<_> = index.chunks().map(|chunk| chunk.first).collect();
        starts.sort();
        // Reading anywhere costs a chunk of each track, so as many again make little difference.
        let borders = starts.into_iter().step_by(index.tracks.len().max(1)).rev().collect();
        let selection = Selection { filter: Some(filter), ..Selection::default() };
        let reader = Reader::select(index, Order::Time, selection, largest_read);
        Self { reader, segments: Vec::new(), count: 0, borders }
    }

    /// The matches found so far.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The one that holds the match of this number.
    pub fn segment_of(&self, number: u64) -> Option<&Segment> {
        let started = self.segments.partition_point(|segment| segment.number <= number);
        self.segments[..started].last().filter(|_| number < self.count)
    }

    /// The first that reaches beyond `mark`.
    pub fn segment_after(&self, mark: Mark) -> Option<&Segment> {
        self.segments.get(self.segments.partition_point(|segment| segment.until <= mark))
    }

    fn add(&mut self, events: usize) -> Option<()> {
        let (from, until) = (self.reader.mark(0)?, self.reader.mark(events - 1)?.after());
        let ahead = self.borders.partition_point(|&border| border > from);
        let is_near = ahead == self.borders.len();
        self.borders.truncate(ahead);
        match self.segments.last_mut() {
            Some(last) if is_near && self.count - last.number < MOST_PER_SEGMENT => {
                last.until = until
            }
            _ => self.segments.push(Segment { number: self.count, from, until }),
        }
        self.count += events as u64;
        Some(())
    }
}

impl Computation for Matches {
    fn request(&mut self) -> Option<Request> {
        loop {
            match self.reader.step() {
                Step::Read(request) => return Some(request),
                Step::Item => _ = self.reader.item_events().and_then(|events| self.add(events)),
                Step::Done => return None,
            }
        }
    }

    fn progress(&self) -> (u64, u64) {
        self.reader.progress()
    }
}

impl Job for Matches {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.reader.fill(read);
    }
}
