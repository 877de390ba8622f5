//! What the rules make of the events: slices, counters, and flows from each waker.

use super::messages::*;
use super::tracks::{Part, Tracks};
use crate::writer::Outbox;
use ctf_core::Nanos;
use ctf_export::{LaneEvent, LaneExporter};
use ctf_read::TraceSet;
use foldhash::{HashMap, HashSet};

/// Of the waits for one lock that overlap. Any more share the last.
const MOST_ROWS: usize = 64;

#[derive(Default)]
pub(super) struct LaneWriter {
    /// Whether the rules plot anything. If not, plain numbers become counters.
    pub has_plots: bool,
    /// The objects that are ever held. A wait for another shows in its thread's states alone.
    locks: HashSet<u32>,
    /// Where the last slice on each track ended.
    ends: HashMap<u64, Nanos>,
    /// For each thread that has been woken and has yet to run: when, and the id of the flow.
    wakings: HashMap<u32, (Nanos, u64)>,
    flows: u64,
}

impl LaneWriter {
    /// In the first pass.
    pub fn survey(&mut self, event: LaneEvent) {
        match event {
            LaneEvent::Value { .. } => self.has_plots = true,
            LaneEvent::Use { object, is_wait: false, .. } => _ = self.locks.insert(object),
            _ => {}
        }
    }

    pub fn write(
        &mut self,
        event: LaneEvent,
        (set, exporter): (&TraceSet, &LaneExporter),
        tracks: &mut Tracks,
        out: &mut Outbox,
    ) {
        let mut row_of =
            |lane, row, out: &mut Outbox| tracks.row(lane, row, || exporter.lane(lane), out);
        match event {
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
                let mut start =
                    TrackEvent::named(SLICE_BEGIN, row_of(lane, row, out), exporter.text(label));
                if is_running && self.wakings.get(&lane).is_some_and(|&(time, _)| time <= begin) {
                    start.terminating_flow_id = self.wakings.remove(&lane).map(|(_, flow)| flow);
                }
                self.write_slice(start, (begin, end), [is_open, is_uncertain], tracks, out);
            }
            LaneEvent::Waking { by: Some(by), .. } if LaneExporter::is_timer(by) => {}
            LaneEvent::Waking { lane, time, by: Some(by), object, .. } => {
                let uuid = match exporter.thread_lane(by) {
                    Some(waker) => row_of(waker, 0, out),
                    None => tracks.part((Part::Wakings, by, 0), || exporter.text(by), out),
                };
                self.flows += 1;
                self.wakings.insert(lane, (time, self.flows));
                let mut instant = TrackEvent::named(
                    INSTANT,
                    uuid,
                    format!("wakes {}", exporter.lane(lane).title),
                );
                let through =
                    |object| annotation("object".into(), Argument::Text(exporter.object(object)));
                (instant.flow_id, instant.debug_annotations) =
                    (Some(self.flows), Vec::from_iter(object.map(through)));
                tracks.write(time, instant, out);
            }
            LaneEvent::Use { object, .. } if !self.locks.contains(&object) => {}
            LaneEvent::Use { lane, object, is_wait, begin, end, is_open, is_uncertain } => {
                let (part, mut uuid) = (if is_wait { Part::Waits } else { Part::Holds }, 0);
                for row in 0..MOST_ROWS {
                    uuid = tracks.part((part, object, row), || exporter.object(object), out);
                    if self.ends.get(&uuid).is_none_or(|&last| last <= begin) {
                        break;
                    }
                }
                let start = TrackEvent::named(SLICE_BEGIN, uuid, exporter.lane(lane).title);
                self.write_slice(start, (begin, end), [is_open, is_uncertain], tracks, out);
            }
            LaneEvent::Queue { object, time, depth, has_failed } => {
                let name = || exporter.object(object);
                if let Some(depth) = depth {
                    let uuid = tracks.part((Part::Depth, object, 0), name, out);
                    tracks.write(time, TrackEvent::counter(uuid, depth as f64), out);
                }
                if has_failed {
                    let uuid = tracks.part((Part::FailedSends, object, 0), name, out);
                    tracks.write(time, TrackEvent::named(INSTANT, uuid, "send failed".into()), out);
                }
            }
            LaneEvent::Value { lane, time, value } => {
                let uuid = row_of(lane, 0, out);
                tracks.write(time, TrackEvent::counter(uuid, value), out);
            }
            LaneEvent::Tick { lane, time } => {
                let instant =
                    TrackEvent::named(INSTANT, row_of(lane, 0, out), exporter.lane(lane).title);
                tracks.write(time, instant, out);
            }
            LaneEvent::Unpaired { track, begin, .. } => {
                let (uuid, name) = (
                    tracks.stream(set, set.tracks[track].start, out),
                    "Lost: switches or interrupts do not pair",
                );
                tracks.write(begin, TrackEvent::named(INSTANT, uuid, name.into()), out);
            }
        }
    }

    fn write_slice(
        &mut self,
        mut start: TrackEvent,
        (begin, end): (Nanos, Nanos),
        doubts: [bool; 2],
        tracks: &Tracks,
        out: &mut Outbox,
    ) {
        let uuid = start.track_uuid;
        // One whose begin is missing may seem to overlap the one before.
        let last = self.ends.entry(uuid).or_insert(begin);
        let begin = begin.max(*last);
        *last = end.max(begin);
        let doubts = ["open", "uncertain"].into_iter().zip(doubts).filter(|(_, is_so)| *is_so);
        start
            .debug_annotations
            .extend(doubts.map(|(name, _)| annotation(name.into(), Argument::Boolean(true))));
        tracks.write(begin, start, out);
        tracks.write(*last, TrackEvent::new(SLICE_END, uuid), out);
    }
}
