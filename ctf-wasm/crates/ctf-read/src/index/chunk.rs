//! What the index knows about some thousands of consecutive events.

use crate::mark::TrackPosition;
use crate::track_decoder::Checkpoint;
use crate::{Loss, Mark, Nanos, Problem, Selection, Verdict};

/// Consecutive events of one file, and the problems before and among them. A file's last chunk also
/// has the problems after them, and may have no events.
#[derive(Clone)]
pub struct Chunk {
    pub(crate) start: Checkpoint,
    pub(crate) first: Mark,
    pub(crate) last: Mark,
    pub(crate) events: u64,
    /// The earliest and the latest time of its events.
    pub(crate) times: Option<(Nanos, Nanos)>,
    pub(crate) has_timeless: bool,
    /// Each class that occurs, and how often.
    pub(crate) classes: Box<[(u32, u64)]>,
    pub(crate) problems: Option<Box<ChunkProblems>>,
    /// If it ends its file, the packets in that file.
    pub(crate) packets: Option<u64>,
}

/// The problems of a chunk.
#[derive(Clone, Default)]
pub(crate) struct ChunkProblems {
    pub count: u64,
    pub loss: Loss,
    /// The earliest and the latest of their times. No time counts as the earliest there is.
    pub times: Option<(Nanos, Nanos)>,
    /// The problems that are among the first of their kind in the whole index.
    pub listed: Vec<Problem>,
    pub is_other_file: bool,
}

pub(crate) fn spanning(
    a: Option<(Nanos, Nanos)>,
    b: Option<(Nanos, Nanos)>,
) -> Option<(Nanos, Nanos)> {
    a.into_iter().chain(b).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Chunk {
    pub(crate) fn stream(&self) -> usize {
        self.start.stream
    }

    /// Where reading it ends.
    pub(crate) fn stop(&self) -> TrackPosition {
        match self.packets {
            Some(_) => TrackPosition::start_of(self.stream() + 1),
            None => self.last.position.next(),
        }
    }

    /// What the selection's filter says to a class, in this chunk's stream.
    pub(crate) fn verdict(&self, selection: &Selection, class: u32) -> Verdict {
        let filter = selection.filter.as_ref();
        filter.map_or(Verdict::Always, |filter| filter.verdict(self.stream(), class as usize))
    }

    /// Whether the selection can take an event of it, of a class that `matters`.
    pub(crate) fn may_hold(&self, selection: &Selection, matters: impl Fn(u32) -> bool) -> bool {
        let is_possible = |&(class, _): &(u32, u64)| {
            matters(class) && self.verdict(selection, class) != Verdict::Never
        };
        self.last >= selection.from
            && selection.meets_times(self.times)
            && self.classes.iter().any(is_possible)
    }

    /// Whether a problem of it can bear on the selection's range of time.
    pub(crate) fn may_have_problem(&self, selection: &Selection) -> bool {
        let earliest =
            self.times.map_or(self.start.reached, |(first, _)| first.min(self.start.reached));
        self.problems.is_some() && selection.latest().is_none_or(|latest| earliest <= latest)
    }

    /// Whether the selection takes all its events, unless the filter refuses them.
    pub(crate) fn is_within(&self, selection: &Selection) -> bool {
        let holds = |time| selection.holds_time(Some(time));
        (selection.from <= self.first && self.last < selection.until)
            && self.times.is_none_or(|(earliest, latest)| holds(earliest) && holds(latest))
            && (!self.has_timeless || selection.holds_time(None))
    }

    /// The memory that it takes, beside what it shares with the chunk before it.
    pub(crate) fn bytes(&self, earlier: Option<&Self>) -> usize {
        let listed =
            |problem: &Problem| size_of::<Problem>() + problem.file.len() + problem.message.len();
        let problems = |problems: &ChunkProblems| {
            size_of::<ChunkProblems>() + problems.listed.iter().map(listed).sum::<usize>()
        };
        // A pointer to it, and the two counts of its `Arc`.
        (size_of::<Self>() + 3 * size_of::<usize>())
            + self.start.bookmark.heap_bytes(earlier.map(|earlier| &earlier.start.bookmark))
            + size_of_val(&*self.classes)
            + self.problems.as_deref().map_or(0, problems)
    }
}
