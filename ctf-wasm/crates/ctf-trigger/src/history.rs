//! The latest segments of each stream.

use crate::segment::{HistorySegment, LossPlace};
use ctf_capture::{Accepted, ClockContext, Schema, StreamKey};
use ctf_core::{Clock, Nanos, Role};
use std::collections::{BTreeMap, VecDeque};

/// Later than any clock can tell, with room to add durations.
pub const FOREVER: Nanos = Nanos(i128::MAX / 4);
/// Earlier than any clock can tell, likewise.
pub const NEVER: Nanos = Nanos(-FOREVER.0);

/// What is kept of one stream. Its segments are numbered from the start of the run.
pub struct TrackHistory {
    /// Which stream it is.
    pub key: StreamKey,
    /// The name of its file.
    pub name: String,
    /// Its clock, if it has one.
    pub clock: Option<Clock>,
    /// The index of that clock in the metadata.
    pub clock_index: Option<usize>,
    pub(crate) widest_stamp: u32,
    /// What a stream with no packets must start with.
    pub head: Option<HistorySegment>,
    /// From the oldest.
    pub segments: VecDeque<HistorySegment>,
    /// The number of the first of `segments`.
    pub first: u64,
    /// The end of its last segment.
    pub reached: Nanos,
    /// The end of the segment before that.
    previous: Nanos,
    /// The end of the last segment that is gone.
    pub forgotten: Nanos,
}

impl TrackHistory {
    /// The one with this number, if it has come and is still kept.
    pub fn segment(&self, number: u64) -> Option<&HistorySegment> {
        self.segments.get(usize::try_from(number.checked_sub(self.first)?).ok()?)
    }

    /// The number of the first segment that ends no earlier than `time`, or of the one to come.
    pub fn first_at(&self, time: Nanos) -> u64 {
        // Times can be out of order, so this is no bisection.
        self.first + self.segments.iter().take_while(|segment| segment.end < time).count() as u64
    }

    /// A time that its last two segments have both reached, so that one wild timestamp moves nothing.
    fn surely_reached(&self) -> Nanos {
        self.reached.min(self.previous)
    }
}

/// How much a [`TriggerHistory`] keeps. Times are nanoseconds of the trace.
#[derive(Clone, Copy, Debug)]
pub struct HistoryLimits {
    /// How far before a match its window can begin.
    pub reach: i128,
    /// How long a stream is waited for, once others have sent later packets.
    pub max_lag: i128,
    /// `max_lag` grows up to this, with the lag that streams are seen to have.
    pub most_learnt_lag: i128,
    /// In bytes. The host keeps it within this, by [`TriggerHistory::oldest_if_full`].
    pub max_memory: u64,
}

/// What is kept of one run of the target.
pub struct TriggerHistory {
    /// The streams, in the order in which they turned up.
    pub tracks: Vec<TrackHistory>,
    indexes: BTreeMap<StreamKey, usize>,
    limits: HistoryLimits,
    memory: u64,
    /// Until this time, more streams are expected to turn up.
    awaits_others: Option<Nanos>,
}

impl TriggerHistory {
    /// An empty one.
    pub fn new(limits: HistoryLimits) -> Self {
        Self {
            tracks: Vec::new(),
            indexes: BTreeMap::new(),
            limits,
            memory: 0,
            awaits_others: None,
        }
    }

    /// Keeps `accepted`, with any `loss` that was noticed before it. Returns the index of its track.
    pub fn add(
        &mut self,
        schema: &Schema,
        accepted: &Accepted<'_>,
        timing: ClockContext,
        loss: Option<LossPlace>,
    ) -> usize {
        let index = *self.indexes.entry(accepted.stream).or_insert_with(|| {
            self.tracks.push(new_track(schema, accepted.stream));
            self.tracks.len() - 1
        });
        let clock = self.tracks[index].clock;
        let now = if clock.is_some() { NEVER } else { self.newest() };
        let segment =
            HistorySegment { loss, ..HistorySegment::new(accepted, timing, clock.as_ref(), now) };
        if accepted.is_head() {
            self.tracks[index].head = Some(segment);
            return index;
        }
        if self.memory == 0 && can_have_several_streams(schema) {
            self.awaits_others = Some(Nanos(segment.end.0 + self.limits.max_lag));
        }
        if clock.is_some() {
            self.learn_lag(index, segment.begin);
        }
        self.awaits_others.take_if(|until| segment.end >= *until);
        self.memory += segment.memory();
        let track = &mut self.tracks[index];
        (track.previous, track.reached) = (track.reached, segment.end);
        track.segments.push_back(segment);
        index
    }

    /// The track's next packet will come about as late as one that begins at `begin` has.
    fn learn_lag(&mut self, track: usize, begin: Nanos) {
        let others = self.tracks.iter().enumerate().filter(|&(other, _)| other != track);
        let Some(ahead) = others.map(|(_, its)| its.surely_reached()).max() else { return };
        let lag = (ahead.0.saturating_sub(begin.0).max(0) / 2 * 3).min(self.limits.most_learnt_lag);
        self.limits.max_lag = self.limits.max_lag.max(lag);
    }

    /// Whether it is too early in the run to tell which streams there are.
    pub fn is_awaiting_streams(&self) -> bool {
        self.awaits_others.is_some()
    }

    /// Whether nothing of the run is earlier than `time`.
    pub fn is_all_from(&self, time: Nanos) -> bool {
        let begins_by = |segment: &HistorySegment| segment.begin >= time;
        self.tracks.iter().all(|its| its.first == 0 && its.segments.front().is_none_or(begins_by))
    }

    /// The latest time of any stream.
    pub fn newest(&self) -> Nanos {
        self.tracks.iter().map(|track| track.reached).max().unwrap_or(NEVER)
    }

    /// The time up to which all events have come, but for those of a stream that lags too far.
    pub fn settled(&self) -> Nanos {
        let timed = self.tracks.iter().filter(|track| track.clock.is_some());
        let slowest =
            timed.map(|track| track.reached).min().filter(|_| self.awaits_others.is_none());
        slowest.unwrap_or(NEVER).max(Nanos(self.newest().0 - self.limits.max_lag))
    }

    /// Drops the segments of one track that no window can want, below the number `unread`.
    pub fn forget_old(&mut self, index: usize, settled: Nanos, unread: u64) {
        let track = &self.tracks[index];
        let earliest_needed = Nanos(settled.min(track.surely_reached()).0 - self.limits.reach);
        // What lies this far ahead is from before the clock jumped back.
        let future =
            Nanos(track.reached.max(track.previous).0 + self.limits.reach + self.limits.max_lag);
        loop {
            let track = &self.tracks[index];
            let (Some(oldest), Some(next)) = (track.segments.front(), track.segments.get(1)) else {
                return;
            };
            let ends_period = oldest.missed_cycles() != next.missed_cycles();
            let is_held = ends_period
                && oldest.end.0 >= earliest_needed.0 - self.limits.max_lag
                && self.has_other_starting_by(index, oldest.missed_cycles(), earliest_needed);
            if track.first >= unread || is_held || (earliest_needed..=future).contains(&oldest.end)
            {
                return;
            }
            self.drop_oldest(index);
        }
    }

    /// Whether a window from `time` would have another stream of the same clock start in the period
    /// that is `cycles` from the origin, or earlier. This one would then have to start there too.
    fn has_other_starting_by(&self, index: usize, cycles: u64, time: Nanos) -> bool {
        let clock = self.tracks[index].clock_index;
        let mut others = self.tracks.iter().enumerate().filter(|(other, _)| *other != index);
        others.any(|(_, other)| {
            let start = other.segment(other.first_at(time)).or(other.segments.back());
            other.clock_index == clock && start.is_some_and(|its| its.missed_cycles() <= cycles)
        })
    }

    /// If it takes too much memory: the index of the track that has the oldest segment.
    pub fn oldest_if_full(&self) -> Option<usize> {
        (self.memory > self.limits.max_memory).then_some(())?;
        let age = |index: &usize| {
            let segments = &self.tracks[*index].segments;
            (segments.front().map_or(FOREVER, |segment| segment.end), usize::MAX - segments.len())
        };
        (0..self.tracks.len()).min_by_key(age)
    }

    /// Drops the oldest segment of the track with this index.
    pub fn drop_oldest(&mut self, index: usize) {
        let track = &mut self.tracks[index];
        let Some(segment) = track.segments.pop_front() else { return };
        track.first += 1;
        self.memory -= segment.memory();
        if segment.end <= track.reached {
            track.forgotten = segment.end;
        }
    }
}

fn new_track(schema: &Schema, key: StreamKey) -> TrackHistory {
    let class = &schema.metadata().streams[key.class as usize];
    TrackHistory {
        key,
        name: key.name_in(schema),
        clock: schema.clock(key.class),
        clock_index: class.clock,
        widest_stamp: widest_stamp(schema, key.class),
        head: None,
        segments: VecDeque::new(),
        first: 0,
        reached: NEVER,
        previous: NEVER,
        forgotten: NEVER,
    }
}

fn can_have_several_streams(schema: &Schema) -> bool {
    let metadata = schema.metadata();
    let mut roles = metadata.fields.iter().flat_map(|field| &field.roles);
    metadata.streams.len() > 1 || roles.any(|role| matches!(role, Role::StreamId | Role::Cpu))
}

/// The bits of the widest field that sets the clock in a stream of this class.
fn widest_stamp(schema: &Schema, class: u32) -> u32 {
    let metadata = schema.metadata();
    let stream = &metadata.streams[class as usize];
    let roots = [stream.packet_context, stream.event_header];
    let fields = roots.into_iter().flat_map(|root| metadata.subtree(root)).map(|id| &metadata[id]);
    let is_stamp = |role: &Role| matches!(role, Role::Timestamp | Role::EndTimestamp);
    let stamps = fields.filter(|field| field.roles.iter().any(is_stamp));
    stamps.map(|field| field.kind.layout().map_or(64, |layout| layout.bits)).max().unwrap_or(0)
}
