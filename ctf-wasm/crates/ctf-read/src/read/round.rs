//! Events of several streams, and the order in which they take turns.

use crate::{Cycles, Events, Nanos};

/// The events that can come out before any stream must be decoded further.
pub struct Round<'a> {
    /// Consecutive events, each with the index of their stream.
    pub parts: Vec<(usize, Events<'a>)>,
    /// Their order: the index of a part, and how many of its events come next.
    pub runs: Vec<(usize, usize)>,
}

impl<'a> Round<'a> {
    /// For events of the stream with this index alone.
    pub fn of(stream: usize, events: Events<'a>) -> Self {
        Self { runs: vec![(0, events.records().len())], parts: vec![(stream, events)] }
    }

    /// The events in their order, run by run, each with the index of its stream.
    #[inline]
    pub fn in_order(&self) -> impl Iterator<Item = (usize, Events<'a>)> {
        let mut taken = vec![0; self.parts.len()];
        self.runs.iter().map(move |&(part, count)| {
            let ((stream, events), first) = (self.parts[part], taken[part]);
            taken[part] += count;
            (stream, events.slice(first..first + count))
        })
    }

    /// The time of the last event that has one.
    pub fn last_time(&self) -> Option<(Nanos, Cycles)> {
        let mut left: Vec<_> = self.parts.iter().map(|(_, its)| its.records().len()).collect();
        self.runs.iter().rev().find_map(|&(part, count)| {
            left[part] -= count;
            let events = self.parts[part].1.slice(left[part]..left[part] + count);
            events.iter().rev().find_map(|event| event.time().zip(event.cycles()))
        })
    }
}
