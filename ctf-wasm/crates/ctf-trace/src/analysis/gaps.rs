//! Where in time each track lost something.

use super::lanes::Time;
use crate::{Event, Loss, Problem, ProblemKind};

/// In all tracks. Beyond this, neighbours merge.
const MOST_GAPS: usize = 20_000;

/// The time within which one loss or several happened.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub begin: Time,
    pub end: Time,
    pub loss: Loss,
}

impl Gap {
    pub fn absorb(&mut self, later: &Self) {
        (self.begin, self.end) = (self.begin.min(later.begin), self.end.max(later.end));
        self.loss += later.loss;
    }
}

#[derive(Clone, Default)]
pub(super) struct TrackGaps {
    pub gaps: Vec<Gap>,
    /// The time of the last event.
    latest: Option<Time>,
    /// Whether the last gap reaches to the next event.
    is_open: bool,
    /// A tracer may drop events up to the end of the packet that counts them. This is its offset.
    packet: Option<u64>,
}

pub(super) struct Gaps {
    pub tracks: Vec<TrackGaps>,
    count: usize,
}

impl Gaps {
    pub fn new(tracks: usize) -> Self {
        Self { tracks: vec![TrackGaps::default(); tracks], count: 0 }
    }

    #[inline]
    pub fn see(&mut self, track: usize, event: &Event<'_>, now: Time) {
        let its = &mut self.tracks[track];
        its.latest = Some(now);
        if its.is_open
            && let Some(gap) = its.gaps.last_mut()
        {
            gap.end = now.max(gap.begin);
            its.is_open = its.packet == Some(event.packet_offset());
        }
    }

    /// `time` is the problem's own.
    pub fn add(&mut self, track: usize, problem: &Problem, time: Option<Time>) {
        let its = &mut self.tracks[track];
        if problem.loss == Loss::default() {
            return;
        }
        let begin = its.latest.or(time).unwrap_or(0).max(0);
        its.gaps.push(Gap { begin, end: begin, loss: problem.loss });
        its.is_open = true;
        its.packet = problem.offset.filter(|_| problem.kind == ProblemKind::LostEvents);
        self.count += 1;
        if self.count > MOST_GAPS + 2 * self.tracks.len() {
            self.merge_nearest();
        }
    }

    /// Merges about half, where they are closest together.
    fn merge_nearest(&mut self) {
        let pairs = self.tracks.iter().flat_map(|its| its.gaps.windows(2));
        let mut lengths: Vec<_> = pairs.map(|pair| pair[1].end - pair[0].begin).collect();
        let middle = lengths.len() / 2;
        let grain = *lengths.select_nth_unstable(middle).1;
        for its in &mut self.tracks {
            its.gaps.dedup_by(|later, gap| {
                (later.end - gap.begin <= grain).then(|| gap.absorb(later)).is_some()
            });
        }
        self.count = self.tracks.iter().map(|its| its.gaps.len()).sum();
    }
}
