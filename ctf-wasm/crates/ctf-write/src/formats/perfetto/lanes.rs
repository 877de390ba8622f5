//! What the rules make of the events: slices, counters, and flows from each waker.

use super::declarations::{Declaration, Ids, OBJECT, OPEN, Piece, UNCERTAIN};
use super::event_packet::{EventPacket, EventType, Name, timestamp};
use super::tracks::{Part, Text, Tracks};
use crate::formats::values::ScalarValue;
use ctf_core::Nanos;
use ctf_export::{LaneEvent, LaneExporter};
use foldhash::HashSet;

/// Of the waits for one lock that overlap. Any more share the last.
const MOST_ROWS: usize = 64;

#[derive(Default)]
pub(super) struct LaneWriter {
    /// What is taken off every time.
    pub origin: Nanos,
    /// Whether the rules have plotted anything.
    pub has_plots: bool,
    /// The objects that have been held. A wait for another shows in its thread's states alone.
    locks: HashSet<u32>,
    /// The objects of the waits that were left out for that reason.
    passed_over: HashSet<u32>,
    tracks: Tracks,
    /// By half the UUID of a track, where its last slice ended.
    ends: Vec<u64>,
    /// By lane, for a thread that has been woken and has yet to run: when, and the id of the flow.
    wakings: Vec<Option<(Nanos, u64)>>,
    flows: u64,
}

/// A stretch of time on a track.
struct Slice {
    track: u64,
    name: Text,
    times: (Nanos, Nanos),
    /// Whether it is open, and whether it is uncertain.
    doubts: [bool; 2],
    ending_flow: Option<u64>,
}

impl LaneWriter {
    /// Keeps only what it has learnt, for the same events again.
    pub fn rewind(&mut self) {
        let Self { has_plots, locks, .. } = std::mem::take(self);
        *self = Self { has_plots, locks, ..Self::default() };
    }

    /// Whether it would have written the same with all that is known by now.
    pub fn is_right(&self, exporter: &LaneExporter) -> bool {
        self.passed_over.is_disjoint(&self.locks) && self.tracks.are_names_right(exporter)
    }

    /// Learns from each event, before that is written.
    #[inline]
    pub fn survey(&mut self, event: &LaneEvent) {
        match *event {
            LaneEvent::Value { .. } => self.has_plots = true,
            LaneEvent::Use { object, is_wait: false, .. } => _ = self.locks.insert(object),
            _ => {}
        }
    }

    #[inline]
    pub fn write(
        &mut self,
        event: &LaneEvent,
        (ids, exporter): (&Ids, &LaneExporter),
        piece: &mut Piece,
    ) {
        let (tracks, origin, out) = (&mut self.tracks, self.origin, &mut piece.bytes);
        let instant = |track, time, out| {
            EventPacket::begin(EventType::Instant, track, timestamp(time, origin), out)
        };
        match *event {
            LaneEvent::Span { is_idle: true, .. }
            | LaneEvent::Priority { .. }
            | LaneEvent::Waking { by: None, .. } => {}
            LaneEvent::Span {
                lane,
                row,
                label,
                begin,
                end,
                is_open,
                is_uncertain,
                is_running,
                ..
            } => {
                let waking = self.wakings.get_mut(lane as usize).filter(|_| is_running);
                let waking = waking.and_then(|waking| waking.take_if(|(time, _)| *time <= begin));
                let slice = Slice {
                    track: tracks.row(lane, row, exporter, out),
                    name: Text::Label(label),
                    times: (begin, end),
                    doubts: [is_open, is_uncertain],
                    ending_flow: waking.map(|(_, flow)| flow),
                };
                self.write_slice(slice, exporter, out);
            }
            LaneEvent::Waking { by: Some(by), .. } if LaneExporter::is_timer(by) => {}
            LaneEvent::Waking { lane, time, by: Some(by), object, .. } => {
                let track = match exporter.thread_lane(by) {
                    Some(waker) => tracks.row(waker, 0, exporter, out),
                    None => tracks.part((Part::Wakings, by, 0), exporter, out),
                };
                self.flows += 1;
                self.wakings.resize(self.wakings.len().max(lane as usize + 1), None);
                self.wakings[lane as usize] = Some((time, self.flows));
                let (name, _) = tracks.text(Text::WakingOf(lane), exporter, out);
                let object =
                    object.map(|object| tracks.text(Text::Object(object), exporter, out).1);
                let mut packet = instant(track, time, out).named(Name::Interned(name));
                packet.start_flow(self.flows);
                if let Some(object) = object {
                    packet.argument(Name::Interned(OBJECT), &ScalarValue::Text(object.into()));
                }
                packet.end();
            }
            LaneEvent::Use { object, .. } if !self.locks.contains(&object) => {
                self.passed_over.insert(object);
            }
            LaneEvent::Use { lane, object, is_wait, begin, end, is_open, is_uncertain } => {
                let (part, mut track) = (if is_wait { Part::Waits } else { Part::Holds }, 0);
                for row in 0..MOST_ROWS {
                    track = tracks.part((part, object, row), exporter, out);
                    let last = self.ends.get(track as usize / 2);
                    if last.is_none_or(|&last| last <= timestamp(begin, origin)) {
                        break;
                    }
                }
                let (name, times, doubts) =
                    (Text::Lane(lane), (begin, end), [is_open, is_uncertain]);
                self.write_slice(
                    Slice { track, name, times, doubts, ending_flow: None },
                    exporter,
                    out,
                );
            }
            LaneEvent::Queue { object, time, depth, has_failed } => {
                if let Some(depth) = depth {
                    let track = tracks.part((Part::Depth, object, 0), exporter, out);
                    EventPacket::write_counter(track, timestamp(time, origin), depth as f64, out);
                }
                if has_failed {
                    let track = tracks.part((Part::FailedSends, object, 0), exporter, out);
                    instant(track, time, out).named(Name::Text("send failed")).end();
                }
            }
            LaneEvent::Value { lane, time, value } => {
                let track = tracks.row(lane, 0, exporter, out);
                EventPacket::write_counter(track, timestamp(time, origin), value, out);
            }
            LaneEvent::Tick { lane, time } => {
                let track = tracks.row(lane, 0, exporter, out);
                let (name, _) = tracks.text(Text::Lane(lane), exporter, out);
                instant(track, time, out).named(Name::Interned(name)).end();
            }
            LaneEvent::Unpaired { track, begin, .. } => {
                let loss = "switches or interrupts do not pair";
                self.write_loss((Declaration::Track(track), begin), loss, ids, piece);
            }
        }
    }

    pub fn write_loss(
        &self,
        (track, time): (Declaration, Nanos),
        loss: &str,
        ids: &Ids,
        piece: &mut Piece,
    ) {
        piece.needs.push((piece.bytes.len(), track));
        EventPacket::begin(
            EventType::Instant,
            ids.of(track),
            timestamp(time, self.origin),
            &mut piece.bytes,
        )
        .named(Name::Text(&format!("Lost: {loss}")))
        .end();
    }

    #[inline(always)]
    fn write_slice(&mut self, slice: Slice, exporter: &LaneExporter, out: &mut Vec<u8>) {
        let Slice { track, name, times: (begin, end), doubts, ending_flow } = slice;
        self.ends.resize(self.ends.len().max(track as usize / 2 + 1), 0);
        // One whose begin is missing may seem to overlap the one before.
        let last = &mut self.ends[track as usize / 2];
        let begin = timestamp(begin, self.origin).max(*last);
        *last = timestamp(end, self.origin).max(begin);
        let (name, _) = self.tracks.text(name, exporter, out);
        let mut packet = EventPacket::begin(EventType::SliceBegin, track, begin, out)
            .named(Name::Interned(name));
        ending_flow.into_iter().for_each(|flow| packet.end_flow(flow));
        for (name, _) in [OPEN, UNCERTAIN].into_iter().zip(doubts).filter(|(_, is_so)| *is_so) {
            packet.argument(Name::Interned(name), &ScalarValue::Boolean(true));
        }
        packet.end();
        EventPacket::begin(EventType::SliceEnd, track, *last, out).end();
    }
}
