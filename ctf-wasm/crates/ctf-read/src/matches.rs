//! Numbering the events that a filter takes, so that a table can scroll through them.

use crate::{Filter, Host, Index, Job, Mark, Order, Reader, Selection, Watermark};
use std::task::{Poll, ready};

/// With an empty index, this alone bounds what must be read to find a match by its number.
const MOST_PER_SEGMENT: u64 = 8192;

/// Consecutive matches that lie close together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatchRange {
    /// The number of its first match, from 0.
    pub number: u64,
    /// Before its first match.
    pub from: Mark,
    /// After its last.
    pub until: Mark,
}

/// The job of finding all matches. It keeps a [`MatchRange`] for about each chunk that has any.
pub struct Matches {
    reader: Reader,
    segments: Vec<MatchRange>,
    count: u64,
    /// Places that no segment may reach across, the latest first.
    borders: Vec<Mark>,
    selection: Selection,
    is_disordered: bool,
}

impl Matches {
    /// For a filter that was compiled for the traces of `index`.
    pub fn new(index: &Index, filter: Filter) -> Self {
        let borders = borders(index, Mark::FIRST);
        let selection = Selection { filter: Some(filter), ..Selection::default() };
        let reader = Reader::select(index, Order::Time, selection.clone());
        Self { reader, segments: Vec::new(), count: 0, borders, selection, is_disordered: false }
    }

    /// As [`Reader::follow`], for traces of the shape that it was made for.
    pub fn follow(&mut self, index: &Index, watermark: Watermark) {
        self.borders = borders(index, self.segments.last().map_or(Mark::FIRST, |last| last.until));
        self.reader.follow(index, self.selection.clone(), watermark);
    }

    /// Whether a match came too late to get its right number.
    pub fn is_disordered(&self) -> bool {
        self.is_disordered
    }

    /// The matches found so far.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The range that holds the match of this number.
    pub fn segment_of(&self, number: u64) -> Option<&MatchRange> {
        let started = self.segments.partition_point(|segment| segment.number <= number);
        self.segments[..started].last().filter(|_| number < self.count)
    }

    /// The first range that reaches beyond `mark`.
    pub fn segment_after(&self, mark: Mark) -> Option<&MatchRange> {
        self.segments.get(self.segments.partition_point(|segment| segment.until <= mark))
    }

    fn add(&mut self, events: usize) -> Option<()> {
        let (from, until) = (self.reader.mark(0)?, self.reader.mark(events - 1)?.after());
        self.is_disordered |= self.reader.is_late();
        let ahead = self.borders.partition_point(|&border| border > from);
        let is_near = ahead == self.borders.len();
        self.borders.truncate(ahead);
        match self.segments.last_mut() {
            Some(last) if is_near && self.count - last.number < MOST_PER_SEGMENT => {
                last.until = until
            }
            _ => self.segments.push(MatchRange { number: self.count, from, until }),
        }
        self.count += events as u64;
        Some(())
    }
}

fn borders(index: &Index, from: Mark) -> Vec<Mark> {
    let mut starts: Vec<_> =
        index.chunks().map(|chunk| chunk.first).filter(|&start| start >= from).collect();
    starts.sort();
    // Reading anywhere costs a chunk of each track, so as many again make little difference.
    starts.into_iter().step_by(index.tracks.len().max(1)).rev().collect()
}

impl Job for Matches {
    type Output = ();

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        while ready!(self.reader.step(host)) {
            self.reader.item_events().and_then(|events| self.add(events));
        }
        Poll::Ready(())
    }

    fn progress(&self) -> f64 {
        self.reader.progress()
    }
}
