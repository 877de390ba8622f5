//! Where in time each track lost something.

use ctf_model::analyzer::Time;
use ctf_read::{Discontinuity, Event, Loss, Problem, ProblemKind};

/// The most gaps kept for all tracks. Beyond this, neighbours merge.
const MOST_GAPS: usize = 20_000;

/// The time within which one loss or several happened.
#[derive(Clone, Copy, Debug)]
pub(super) struct LossRange {
    pub begin: Time,
    pub end: Time,
    pub loss: Loss,
    /// Whether it reaches to the next event.
    is_open: bool,
    /// A tracer may drop events up to the end of the packet that counts them. This is its offset.
    packet: Option<u64>,
}

impl LossRange {
    pub fn absorb(&mut self, later: &Self) {
        (self.begin, self.end) = (self.begin.min(later.begin), self.end.max(later.end));
        self.loss += later.loss;
        (self.is_open, self.packet) = (self.is_open || later.is_open, later.packet.or(self.packet));
    }
}

#[derive(Clone, Default)]
pub(super) struct TrackGaps {
    pub gaps: Vec<LossRange>,
    /// The time of the last event.
    latest: Option<Time>,
    /// Of the last gaps, at most this many are open.
    open: usize,
}

impl TrackGaps {
    fn reach(&mut self, now: Time, packet: u64) {
        let first = self.gaps.len().saturating_sub(self.open);
        let last = &mut self.gaps[first..];
        for gap in last.iter_mut().filter(|gap| gap.is_open) {
            (gap.end, gap.is_open) = (now.max(gap.end), gap.packet == Some(packet));
        }
        self.open = last.iter().skip_while(|gap| !gap.is_open).count();
    }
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
        let track = &mut self.tracks[track];
        track.latest = Some(now);
        if track.open > 0 {
            track.reach(now, event.packet_offset());
        }
    }

    /// `time` is the problem's own.
    pub fn add(&mut self, track: usize, problem: &Problem, time: Option<Time>) {
        let track = &mut self.tracks[track];
        if problem.loss == Loss::default() && problem.breaks != Some(Discontinuity::Gap) {
            return;
        }
        let begin = track.latest.or(time).unwrap_or(0).max(0);
        let packet = problem.stream_offset().filter(|_| problem.kind == ProblemKind::LostEvents);
        track.gaps.push(LossRange { begin, end: begin, loss: problem.loss, is_open: true, packet });
        track.open += 1;
        self.count_one();
    }

    /// Switches or interrupts do not pair between these times, so events are lost. Their number is not known.
    pub fn add_unpaired(&mut self, track: usize, begin: Time, end: Time) {
        let (track, loss) = (&mut self.tracks[track], Loss::default());
        let closed = &track.gaps[..track.gaps.len().saturating_sub(track.open)];
        let place = closed.partition_point(|gap| gap.begin <= begin);
        track.gaps.insert(
            place,
            LossRange { begin, end: end.max(begin), loss, is_open: false, packet: None },
        );
        self.count_one();
    }

    fn count_one(&mut self) {
        self.count += 1;
        if self.count > MOST_GAPS + 2 * self.tracks.len() {
            self.merge_nearest();
        }
    }

    /// Merges about half, where they are closest together.
    fn merge_nearest(&mut self) {
        let pairs = self.tracks.iter().flat_map(|track| track.gaps.windows(2));
        let mut lengths: Vec<_> = pairs.map(|pair| pair[1].end - pair[0].begin).collect();
        let middle = lengths.len() / 2;
        let grain = *lengths.select_nth_unstable(middle).1;
        for track in &mut self.tracks {
            track.gaps.dedup_by(|later, gap| {
                (later.end - gap.begin <= grain).then(|| gap.absorb(later)).is_some()
            });
        }
        self.count = self.tracks.iter().map(|track| track.gaps.len()).sum();
    }
}
