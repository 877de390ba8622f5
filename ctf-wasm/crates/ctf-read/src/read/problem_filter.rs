//! Deciding which problems of a track bear on a range of time.
//!
//! A problem covers the time from the event before it to the event after it. Events that the tracer
//! discarded may have been anywhere up to the end of the packet that counts them.

use crate::{Events, Nanos, Problem, ProblemKind, Selection};
use std::collections::VecDeque;

/// Beyond this many problems between two events, they are reported without waiting for the second.
const MOST_HELD: usize = 1000;

#[derive(Default)]
pub(super) struct ProblemFilter {
    earliest: Option<Nanos>,
    latest: Option<Nanos>,
    /// The time of the last event.
    previous: Option<Nanos>,
    /// Problems that wait for the next event's time.
    held: Vec<Problem>,
    /// Problems to report.
    pub passed: VecDeque<Problem>,
}

impl ProblemFilter {
    pub fn new(selection: &Selection) -> Self {
        Self { earliest: selection.earliest(), latest: selection.latest(), ..Self::default() }
    }

    pub fn add(&mut self, problem: Problem) {
        if problem.offset.is_none() {
            return self.passed.push_back(problem);
        }
        if self.latest.is_some_and(|latest| self.previous > Some(latest)) {
            return;
        }
        self.held.push(problem);
        if self.earliest <= self.previous || self.held.len() > MOST_HELD {
            self.release();
        }
    }

    /// Takes note of the next events, of which there is at least one.
    pub fn see(&mut self, events: &Events<'_>) {
        let last = events.get(events.records().len() - 1);
        self.previous = last.time();
        for problem in std::mem::take(&mut self.held) {
            let is_about = |event: &crate::Event<'_>| {
                problem.kind == ProblemKind::LostEvents
                    && problem.stream_offset() == Some(event.packet_offset())
            };
            let end = events.iter().take_while(is_about).last().unwrap_or(events.get(0));
            if end.time() >= self.earliest {
                self.passed.push_back(problem);
            } else if is_about(&last) {
                self.held.push(problem);
            }
        }
    }

    /// Reports those that wait, since no event follows.
    pub fn release(&mut self) {
        self.passed.extend(self.held.drain(..));
    }

    /// Says that the next event is from elsewhere in the track.
    pub fn jump(&mut self) {
        self.held.clear();
        self.previous = None;
    }
}
