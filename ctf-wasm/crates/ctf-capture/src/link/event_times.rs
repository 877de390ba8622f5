//! Passing on the events that were found on a link, in pieces whose times all need one correction.

use super::events::{Found, Stream};
use super::output::{Accepted, Output, Sink, Stamps};
use super::queue::Queue;
use crate::source::Source;
use crate::time::{Judgement, Lead, Outlook, Passage, Sighting};
use crate::{Cause, Content, Gap, Leap, Notice, NoticeKind, Schema};
use ctf_core::{Bits, Cycles, Window};

/// Events are passed on in pieces of about this size.
const PIECE_BYTES: u64 = 4 << 10;

/// The events that are yet to come out.
#[derive(Default)]
struct Piece {
    end: u64,
    events: u64,
    stamps: Stamps,
    leap: Option<Leap>,
}

impl Stream {
    /// Passes on the first `count` of `found`. Returns false if it has stopped at an event whose
    /// time those that are yet to come will tell.
    pub(super) fn pass(
        &mut self,
        schema: &Schema,
        queue: &mut Queue,
        (found, count): (&[Found], usize),
        outlook: Outlook,
        sink: Sink<'_>,
    ) -> bool {
        let (places, mut sightings) = self.sight(queue, found);
        let (mut piece, mut index) = (Piece::default(), 0);
        for item in &found[..count] {
            let Found::Event { end, .. } = *item else {
                self.flush(queue, &mut piece, sink);
                if let Found::Gap(offset, gap) = item {
                    self.reject(queue, *offset, gap.clone(), sink);
                }
                continue;
            };
            let mut content = |later: usize, sighting: Sighting| {
                let (start, end) = places[index + later];
                let window = Window::new(queue.at(start.floor_bytes()), start.floor_bytes());
                sighting.with_content(schema, window, (start, end), &mut self.slots)
            };
            let Some(judgement) = self.clock.next(&mut sightings[index..], outlook, &mut content)
            else {
                self.flush(queue, &mut piece, sink);
                return false;
            };
            let (offset, stamp) = (places[index].0.floor_bytes(), sightings[index].stamp);
            index += 1;
            if judgement.passage != Passage::Forwards || judgement.is_doubtful {
                self.flush(queue, &mut piece, sink);
            }
            if judgement.passage == Passage::Wild {
                let (content, cause) = (Content::Binary, Cause::WildTimestamp);
                self.reject(
                    queue,
                    offset,
                    Gap { length: end - offset, content, is_last: false, cause },
                    sink,
                );
                continue;
            }
            self.close_gap(false, sink);
            if piece.events == 0 {
                piece = self.start_piece(schema, (offset, stamp), judgement, sink);
            }
            self.cursor.clock = self.cursor.clock.advanced_to(stamp, piece.stamps.bits);
            (piece.end, piece.events) = (end, piece.events + 1);
            if end - queue.passed >= PIECE_BYTES {
                self.flush(queue, &mut piece, sink);
            }
        }
        self.flush(queue, &mut piece, sink);
        true
    }

    /// Where each event lies, and what its time is judged by.
    fn sight(&self, queue: &Queue, found: &[Found]) -> (Vec<(Bits, Bits)>, Vec<Sighting>) {
        let mut lead = self.gap.as_ref().map_or(Lead::Nothing, |(_, gap)| Lead::of(gap));
        let sighting = |item: &Found| match *item {
            Found::Gap(_, ref gap) => {
                lead = Lead::of(gap);
                None
            }
            Found::Event { record, end } => {
                let (lead, arrival) = (std::mem::take(&mut lead), queue.arrival(end));
                let sighting =
                    Sighting { lead, arrival, ..Sighting::new(record.cycles.0, record.class) };
                Some(((record.position, Bits::from_bytes(end)), sighting))
            }
        };
        found.iter().filter_map(sighting).unzip()
    }

    /// For the event at `offset`, after saying what there is to say of its time.
    fn start_piece(
        &mut self,
        schema: &Schema,
        (offset, stamp): (u64, u64),
        Judgement { passage, time, is_doubtful }: Judgement,
        sink: Sink<'_>,
    ) -> Piece {
        let (leap, remark) = match passage {
            Passage::Restart => {
                sink(Output::Restart);
                sink(Output::Head(self.key, &self.head));
                self.cursor.clock = Cycles(0);
                (None, None)
            }
            Passage::Late => {
                let remark = NoticeKind::OutOfOrder { breaks_format: false };
                (Some(Leap::Late), self.clock.is_first_disorder().then_some(remark))
            }
            Passage::Silence(wraps) => {
                (Some(Leap::Silence), (wraps > 0).then_some(NoticeKind::HiddenWraps(wraps)))
            }
            Passage::Rollover(hertz) => (Some(Leap::Rollover), Some(NoticeKind::Rollover(hertz))),
            Passage::Forwards | Passage::Wild => (None, None),
        };
        for kind in remark.into_iter().chain(is_doubtful.then_some(NoticeKind::DoubtfulTime)) {
            sink(Output::Notice(Notice { offset, time: None, kind }));
        }
        let (before, bits) =
            (self.cursor.clock, schema.streams[self.key.class as usize].stamping.bits);
        let first = before.advanced_to(stamp, bits);
        let stamps =
            Stamps { before, first, last: first, bits, hidden: time.wrapping_sub(first.0) as i64 };
        Piece {
            stamps,
            leap: if is_doubtful { Some(Leap::Doubt) } else { leap },
            ..Piece::default()
        }
    }

    fn flush(&mut self, queue: &mut Queue, piece: &mut Piece, sink: Sink<'_>) {
        let Piece { end, events: events @ 1.., stamps, leap } = std::mem::take(piece) else {
            return;
        };
        let arrived = queue.arrival(end).map(|arrival| arrival.time);
        let stamps = Stamps { last: self.cursor.clock, ..stamps };
        let piece = Accepted::of_head(self.key, queue.pass(end));
        sink(Output::Accepted(Accepted { events, stamps, arrived, leap, ..piece }));
        self.events += events;
    }
}
