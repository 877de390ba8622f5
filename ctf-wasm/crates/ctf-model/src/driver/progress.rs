//! What is known of each track as its events are read: its times, its runs and its gaps.

use super::coverage;
use super::restarts::Restarts;
use crate::analyzer::{Analyzer, Stamp, Time, time_from};
use crate::model::{Coverage, Extents, GapBoundary, GapEdge, Pairing, QueuedEvent};
use crate::names::grown;
use crate::rules::{RulePlan, TrackPlace};
use ctf_read::{Event, Nanos, Schema};

/// About the events of one or two context switches.
const FEW_EVENTS: u64 = 4;

/// The index of a stream, and an offset in it.
type StreamOffset = (usize, Option<u64>);

#[derive(Clone, Copy, Default)]
struct TrackProgress {
    /// The times of its earliest event and of its latest.
    times: Option<(Time, Time)>,
    /// The offset of its last packet.
    packet: Option<u64>,
    packets: u32,
    events: u64,
    /// Where its first packet begins and its last one ends, if they say so.
    begin: Option<Time>,
    end: Option<Time>,
    has_ended: bool,
    is_in_gap: bool,
    /// A tracer may drop events up to the end of the packet that counts them. This is its offset.
    doubtful_packet: Option<u64>,
    /// Whether events are missing directly before its next.
    has_hole: bool,
    last_problem: Option<StreamOffset>,
    /// Problems up to here were taken before a snapshot, and a resumed reader may repeat them.
    known_problems: Option<StreamOffset>,
}

#[derive(Clone, Default)]
pub(super) struct ReadProgress {
    pub origin: Option<Nanos>,
    /// The latest time of any event.
    pub now: Time,
    pub events: u64,
    tracks: Vec<TrackProgress>,
    restarts: Restarts,
}

impl ReadProgress {
    pub fn resumed(mut self) -> Self {
        self.tracks.iter_mut().for_each(|track| track.known_problems = track.last_problem);
        self
    }

    /// Takes an event that has no time.
    #[inline]
    pub fn next_stamp(&mut self, track: u32) -> Stamp {
        self.events += 1;
        Stamp { time: self.now, event: self.events - 1, track }
    }

    /// Looks at the next event of a track. Returns the gap that ends there, if one does.
    #[inline]
    pub fn see(
        &mut self,
        track: u32,
        (event, schema): (&Event<'_>, &Schema),
        time: Nanos,
        analyzer: &mut impl Analyzer,
    ) -> Option<GapBoundary> {
        let origin = *self.origin.get_or_insert_with(|| {
            analyzer.start(time);
            time
        });
        let (time, is_moved) =
            self.restarts.place(track as usize, time_from(origin, time), self.now);
        let stamp = Stamp { time, event: self.events, track };
        analyzer.arrival(track, event, self.now.max(time));
        let track = grown(&mut self.tracks, stamp.track as usize);
        if track.packet != Some(event.packet_offset()) {
            track.enter_packet(event, schema, time);
        }
        let (first, last) = track.times.unwrap_or((time, time));
        track.times = Some((first.min(time), last.max(time)));
        if !(track.is_in_gap || is_moved) {
            return None;
        }
        let goes_on = track.is_in_gap && track.doubtful_packet == track.packet;
        if std::mem::take(&mut track.has_hole) || !goes_on {
            analyzer.hole(stamp.track, last, time.max(last));
        }
        (!goes_on).then(|| {
            track.doubtful_packet = None;
            let edge = if std::mem::take(&mut track.is_in_gap) {
                GapEdge::End
            } else {
                GapEdge::Both { since: last }
            };
            GapBoundary { stamp, edge, is_unpaired: false }
        })
    }

    /// Converts a track's times to the model's, once [`ReadProgress::see`] has had an event of the
    /// run.
    #[inline]
    pub fn placing(&self, track: u32) -> impl Fn(Nanos) -> Time + use<> {
        let (origin, shift) =
            (self.origin.unwrap_or_default(), self.restarts.shift(track as usize));
        move |time| time_from(origin, time).saturating_add(shift).min(Time::MAX / 4)
    }

    /// Counts the event given to [`ReadProgress::see`], and those after it in its packet.
    #[inline]
    pub fn see_all(&mut self, entries: &[QueuedEvent], is_in_order: bool) {
        let extremes = if is_in_order { &entries[entries.len() - 1..] } else { entries };
        for QueuedEvent { stamp: Stamp { time, track, .. }, .. } in extremes {
            let times = &mut self.tracks[*track as usize].times;
            *times = times.map(|(first, last)| (first.min(*time), last.max(*time)));
            self.now = self.now.max(*time);
        }
        self.events += entries.len() as u64;
        self.tracks[entries[0].stamp.track as usize].events += entries.len() as u64;
    }

    /// Returns the gap, unless the track is in one already. `packet` counts the lost events.
    pub fn open_gap(&mut self, track: u32, packet: Option<u64>) -> Option<GapBoundary> {
        let state = grown(&mut self.tracks, track as usize);
        (state.doubtful_packet, state.has_hole) = (packet.or(state.doubtful_packet), true);
        let stamp =
            Stamp { time: state.times.map_or(0, |(_, last)| last), event: self.events, track };
        let gap = GapBoundary { stamp, edge: GapEdge::Begin, is_unpaired: false };
        (!std::mem::replace(&mut state.is_in_gap, true)).then_some(gap)
    }

    /// Whether a problem at this offset has not been taken before.
    pub fn is_new_problem(&mut self, track: u32, offset: StreamOffset) -> bool {
        let track = grown(&mut self.tracks, track as usize);
        track.last_problem = track.last_problem.max(Some(offset));
        Some(offset) > track.known_problems
    }

    /// Says that a new run begins in one of so many tracks.
    pub fn restart(&mut self, tracks: usize) {
        self.restarts.restart(tracks);
    }

    /// A time of a track, as the model counts it.
    pub fn time_of(&self, track: u32, time: Option<Nanos>) -> Option<Time> {
        Some(time_from(self.origin?, time?).saturating_add(self.restarts.shift(track as usize)))
    }

    /// The first and the last time of each system.
    fn system_times(&self, plan: &RulePlan) -> Vec<Option<(Time, Time)>> {
        let mut systems = vec![None; plan.systems.len()];
        for (track, place) in self.tracks.iter().zip(&plan.tracks) {
            let all = track.times.into_iter().chain(systems[place.system as usize]);
            systems[place.system as usize] = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        }
        systems
    }

    /// The time that each track shows, as far as that is known by now.
    pub fn coverage(&self, pairing: &Pairing, plan: &RulePlan) -> Coverage {
        let times = self.system_times(plan);
        let (mut tracks, mut systems) = (Vec::new(), vec![(Time::MIN, Time::MAX); times.len()]);
        for (index, place) in (0..).zip(&plan.tracks) {
            let track = self.tracks.get(index as usize).copied().unwrap_or_default();
            let first = times[place.system as usize].map_or(0, |(first, _)| first);
            let start = track.own_start().map_or(first, |own| own.max(first));
            let end = track.own_end().filter(|_| track.has_ended).unwrap_or(Time::MAX);
            tracks.push((start, end));
            if pairing.is_scheduling(index) {
                let all = &mut systems[place.system as usize];
                *all = (all.0.max(start), all.1.min(end));
            }
        }
        Coverage { tracks, systems }
    }

    pub fn note_end(&mut self, track: usize) {
        grown(&mut self.tracks, track).has_ended = true;
    }

    /// How far each system and track is known, cut off at `latest`.
    pub fn extents(&self, plan: &RulePlan, latest: Time) -> Extents {
        let cut = |times: Option<(Time, Time)>| {
            times
                .map(|(first, last)| (first, last.min(latest)))
                .filter(|(first, last)| first <= last)
        };
        let systems: Vec<_> = self.system_times(plan).into_iter().map(cut).collect();
        let end = |(index, place): (usize, &TrackPlace)| {
            let last = systems[place.system as usize].map_or(0, |(_, last)| last);
            self.tracks
                .get(index)
                .and_then(TrackProgress::own_end)
                .map_or(last, |own| own.min(last))
        };
        Extents { track_ends: plan.tracks.iter().enumerate().map(end).collect(), systems }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.tracks) + self.restarts.bytes()
    }
}

impl TrackProgress {
    #[inline(never)]
    fn enter_packet(&mut self, event: &Event<'_>, schema: &Schema, time: Time) {
        let [before, after] = coverage::around(event, schema);
        if self.packets == 0 {
            self.begin = before.map(|before| time - before);
        }
        (self.packet, self.packets) = (Some(event.packet_offset()), self.packets.saturating_add(1));
        self.end = after.map(|after| time + after);
    }

    /// The time before which the track shows nothing. A lone packet that begins with the first of a
    /// few events is from a quiet CPU, and not from a stream that starts late.
    fn own_start(&self) -> Option<Time> {
        let is_lone = self.has_ended && self.packets == 1 && self.events <= FEW_EVENTS;
        self.begin.filter(|&begin| !is_lone || self.times.is_some_and(|(first, _)| begin < first))
    }

    /// The time after which it shows nothing, unless its silence shows that nothing happened. A lone
    /// packet that ends with its last event was written once all was over.
    fn own_end(&self) -> Option<Time> {
        let (_, last) = self.times?;
        match self.end {
            _ if self.has_hole => Some(last),
            Some(end) if end > last || end == last && self.packets > 1 => Some(end),
            _ => None,
        }
    }
}
