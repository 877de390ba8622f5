//! Perfetto's protobuf trace.
//!
//! It is written in one pass, as far as names are known when they are first needed. An event may give
//! one long after that. The pass then goes on only to learn all names, and a second one writes.

mod declarations;
mod event_packet;
mod instants;
mod lanes;
mod messages;
mod queue;
mod tracks;

use super::time_axis::TimeAxis;
use crate::formats::Settings;
use crate::writer::{Outbox, PassOrder, Writer, Written};
use ctf_analysis::SavedNames;
use ctf_core::Nanos;
use ctf_export::{LaneEvent, LaneExporter};
use ctf_read::{Events, Loss, Problem, TraceSet};
use declarations::Piece;
use instants::{Instants, Layout};
use lanes::LaneWriter;
use queue::PieceQueue;
use std::sync::Arc;

/// Lanes are written after just this many events, so that the bytes do not depend on how those were read.
const EVENTS_PER_ROUND: u64 = 4096;
/// So many losses may wait for the events to reach their time.
const WAITING_LOSSES: usize = 4096;

pub(crate) struct Perfetto {
    settings: Settings,
    exporter: LaneExporter,
    lane_events: Vec<LaneEvent>,
    lanes: LaneWriter,
    instants: Arc<Instants>,
    /// None once what was written has turned out wrong.
    queue: Option<PieceQueue>,
    layout: Layout,
    /// Whether a whole pass has shown the names and the layout.
    is_sure: bool,
    times: TimeAxis,
    first_time: Option<Nanos>,
    events: u64,
    /// Each with the index of its stream. Its time must lie among those of the events.
    losses: Vec<(usize, Nanos, Loss)>,
}

impl Perfetto {
    pub fn new(set: &Arc<TraceSet>, settings: &Settings, out: &mut Outbox) -> Written<Self> {
        let exporter = LaneExporter::new(set, &settings.rules)?;
        out.warn_of_rules(&exporter.warnings);
        let (lane_events, lanes, times, first_time, losses) = Default::default();
        Ok(Self {
            settings: settings.clone(),
            instants: Instants::new(set, |stream, class| exporter.has_rule(stream, class)).into(),
            layout: Layout { origin: Nanos(0), has_plots: exporter.may_plot() },
            exporter,
            lane_events,
            lanes,
            queue: None,
            is_sure: false,
            times,
            first_time,
            events: 0,
            losses,
        })
    }

    /// What must be taken off the times so far, for Perfetto to hold them.
    fn origin(&self) -> Nanos {
        let is_too_late = self.times.latest() > Some(Nanos(i64::MAX.into()));
        self.first_time.filter(|first| first.0 < 0 || is_too_late).unwrap_or_default()
    }

    /// Takes events of one packet.
    #[inline]
    fn take(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) {
        let (first, records) = (events.get(0), events.records());
        if self.first_time.is_none() {
            self.first_time = Some(self.times.place(stream, &first));
            self.layout.origin = if self.is_sure { self.layout.origin } else { self.origin() };
            (self.lanes.origin, self.times) = (self.layout.origin, TimeAxis::default());
        }
        if let Some(queue) = &mut self.queue {
            queue.add_events((stream, events), (&self.times, self.layout), out);
        }
        if first.cycles().is_none() {
            for event in events.iter() {
                self.exporter.apply(stream, &event.alone(), Some(self.times.place(stream, &event)));
            }
            return;
        }
        self.exporter.apply(stream, events, None);
        self.times.place(stream, &first);
        let is_in_order = records.is_sorted_by_key(|record| record.cycles);
        for index in if is_in_order { records.len() - 1 } else { 1 }..records.len() {
            self.times.place(stream, &events.get(index));
        }
    }

    fn write_lanes(&mut self, is_at_end: bool, out: &mut Outbox) {
        let Self { exporter, lane_events, lanes, instants, losses, .. } = self;
        exporter.take_events(lane_events);
        lane_events.iter().for_each(|event| lanes.survey(event));
        let Some(queue) = &mut self.queue else { return losses.clear() };
        let (mut piece, ids) = (Piece::default(), &instants.ids);
        piece.bytes.reserve(size_of_val(&lane_events[..]));
        lane_events.iter().for_each(|event| lanes.write(event, (ids, exporter), &mut piece));
        let (times, is_due) =
            (self.first_time.zip(self.times.latest()), is_at_end || losses.len() >= WAITING_LOSSES);
        let is_reached = |time| is_due || times.is_some_and(|(_, last)| time <= last);
        for (stream, time, loss) in losses.extract_if(.., |&mut (_, time, _)| is_reached(time)) {
            if let Some((first, last)) = times {
                let place = (ids.track_of(stream), time.clamp(first, last));
                lanes.write_loss(place, &loss.to_string(), ids, &mut piece);
            }
        }
        queue.add_piece(piece, out);
    }

    /// Stops writing if what was written is wrong.
    fn review(&mut self, is_at_end: bool) {
        let is_right = self.is_sure
            || self.origin() == self.layout.origin
                && (!is_at_end || self.lanes.has_plots == self.layout.has_plots)
                && self.lanes.is_right(&self.exporter);
        self.queue.take_if(|_| !is_right);
    }

    fn start_again(&mut self, out: &mut Outbox) {
        self.layout = Layout { origin: self.origin(), has_plots: self.lanes.has_plots };
        (self.times, self.first_time, self.events) = Default::default();
        self.is_sure = true;
        self.exporter.rewind();
        self.lanes.rewind();
        out.restart();
    }
}

impl Writer for Perfetto {
    fn wants_names(&self) -> bool {
        true
    }

    fn take_names(&mut self, stream: usize, saved_names: SavedNames) {
        self.exporter.restore_names(stream, saved_names);
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        if done > 0 {
            self.exporter.finish();
            self.write_lanes(true, out);
            self.review(true);
            if let Some(queue) = &mut self.queue {
                queue.write(true, out);
                if self.layout.origin != Nanos(0) {
                    out.change(
                        "Perfetto cannot hold these times, so they count from the first event"
                            .into(),
                    );
                }
                self.times.report_changes(out);
                return Ok(None);
            }
            self.start_again(out);
        }
        let Settings { name, workers, .. } = &self.settings;
        self.queue = Some(PieceQueue::new(out.create(name), &self.instants, workers));
        Ok(Some(PassOrder::Time))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        let mut rest = events.records();
        while let [first, ..] = rest {
            let room = (EVENTS_PER_ROUND - self.events % EVENTS_PER_ROUND) as usize;
            let count = rest.iter().take(room).take_while(|record| record.tag == first.tag).count();
            self.take(stream, &events.with_records(&rest[..count]), out);
            (rest, self.events) = (&rest[count..], self.events + count as u64);
            if count == room {
                self.write_lanes(false, out);
                if self.events.is_power_of_two() {
                    self.review(false);
                }
            }
        }
        Ok(())
    }

    fn problem(&mut self, stream: usize, problem: &Problem, out: &mut Outbox) {
        self.exporter.problem(stream, problem);
        if self.times.note(&self.instants.ids.set, problem) {
            self.queue.iter_mut().for_each(PieceQueue::hand_over);
        }
        let time = problem.time.filter(|_| problem.loss != Loss::default());
        self.losses.extend(time.map(|time| (stream, self.times.moved(stream, time), problem.loss)));
        if self.losses.len() >= WAITING_LOSSES {
            self.write_lanes(false, out);
        }
    }
}
