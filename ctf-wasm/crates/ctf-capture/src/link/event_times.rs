//! Passing on the events that were found on a link, in groups whose times all need one correction.

use super::events::{EventStream, FoundItem};
use super::output::{Accepted, CaptureOutput, OutputSink, Stamps};
use super::queue::ReceivedBytes;
use crate::source::ByteSource;
use crate::time::{GapBefore, MoreEvents, ObservedEvent, TimeJudgement, TimeStep};
use crate::{Cause, Content, Gap, Leap, Notice, NoticeKind, Schema};
use ctf_core::{Bits, Cycles, Window};

/// Events are passed on in groups of about this size.
const PENDING_BYTES: u64 = 4 << 10;

/// The events that are yet to come out.
#[derive(Default)]
struct PendingEvents {
    end: u64,
    events: u64,
    stamps: Stamps,
    leap: Option<Leap>,
}

impl EventStream {
    /// Passes on the first `count` of `found`. Returns false if it has stopped at an event whose
    /// time cannot be judged until more events have come.
    pub(super) fn pass(
        &mut self,
        schema: &Schema,
        queue: &mut ReceivedBytes,
        (found, count): (&[FoundItem], usize),
        outlook: MoreEvents,
        sink: OutputSink<'_>,
    ) -> bool {
        let (places, mut observed_events) = self.observe(queue, found);
        let (mut pending, mut index) = (PendingEvents::default(), 0);
        for item in &found[..count] {
            let FoundItem::Event { end, .. } = *item else {
                self.flush(queue, &mut pending, sink);
                if let FoundItem::Gap(offset, gap) = item {
                    self.reject(queue, *offset, gap.clone(), sink);
                }
                continue;
            };
            let mut content = |later: usize, observed: ObservedEvent| {
                let (start, end) = places[index + later];
                let window = Window::new(queue.at(start.floor_bytes()), start.floor_bytes());
                observed.with_content(schema, window, (start, end), &mut self.slots)
            };
            let Some(judgement) =
                self.clock.next(&mut observed_events[index..], outlook, &mut content)
            else {
                self.flush(queue, &mut pending, sink);
                return false;
            };
            let (offset, stamp) = (places[index].0.floor_bytes(), observed_events[index].stamp);
            index += 1;
            if judgement.verdict != TimeStep::Forwards || judgement.is_doubtful {
                self.flush(queue, &mut pending, sink);
            }
            if judgement.verdict == TimeStep::Wild {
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
            if pending.events == 0 {
                pending = self.start_pending(schema, (offset, stamp), judgement, sink);
            }
            self.cursor.clock = self.cursor.clock.advanced_to(stamp, pending.stamps.bits);
            (pending.end, pending.events) = (end, pending.events + 1);
            if end - queue.passed >= PENDING_BYTES {
                self.flush(queue, &mut pending, sink);
            }
        }
        self.flush(queue, &mut pending, sink);
        true
    }

    /// Where each event lies, and what its time is judged by.
    fn observe(
        &self,
        queue: &ReceivedBytes,
        found: &[FoundItem],
    ) -> (Vec<(Bits, Bits)>, Vec<ObservedEvent>) {
        let mut gap_before =
            self.gap.as_ref().map_or(GapBefore::Nothing, |(_, gap)| GapBefore::of(gap));
        let observed = |item: &FoundItem| match *item {
            FoundItem::Gap(_, ref gap) => {
                gap_before = GapBefore::of(gap);
                None
            }
            FoundItem::Event { record, end } => {
                let (gap_before, arrival) = (std::mem::take(&mut gap_before), queue.arrival(end));
                let observed = ObservedEvent {
                    gap_before,
                    arrival,
                    ..ObservedEvent::new(record.cycles.0, record.class)
                };
                Some(((record.position, Bits::from_bytes(end)), observed))
            }
        };
        found.iter().filter_map(observed).unzip()
    }

    /// Starts a group with the event at `offset`, and gives the notices about its time.
    fn start_pending(
        &mut self,
        schema: &Schema,
        (offset, stamp): (u64, u64),
        TimeJudgement { verdict, time, is_doubtful }: TimeJudgement,
        sink: OutputSink<'_>,
    ) -> PendingEvents {
        let (leap, remark) = match verdict {
            TimeStep::Restart => {
                sink(CaptureOutput::Restart);
                sink(CaptureOutput::Head(self.key, &self.head));
                self.cursor.clock = Cycles(0);
                (None, None)
            }
            TimeStep::Late => {
                let remark = NoticeKind::OutOfOrder { breaks_format: false };
                (Some(Leap::Late), self.clock.is_first_disorder().then_some(remark))
            }
            TimeStep::Silence(wraps) => {
                (Some(Leap::Silence), (wraps > 0).then_some(NoticeKind::HiddenWraps(wraps)))
            }
            TimeStep::Rollover(hertz) => (Some(Leap::Rollover), Some(NoticeKind::Rollover(hertz))),
            TimeStep::Forwards | TimeStep::Wild => (None, None),
        };
        for kind in remark.into_iter().chain(is_doubtful.then_some(NoticeKind::DoubtfulTime)) {
            sink(CaptureOutput::Notice(Notice { offset, time: None, kind }));
        }
        let (before, bits) =
            (self.cursor.clock, schema.streams[self.key.class as usize].format.bits);
        let first = before.advanced_to(stamp, bits);
        let stamps =
            Stamps { before, first, last: first, bits, hidden: time.wrapping_sub(first.0) as i64 };
        PendingEvents {
            stamps,
            leap: if is_doubtful { Some(Leap::Doubt) } else { leap },
            ..PendingEvents::default()
        }
    }

    fn flush(
        &mut self,
        queue: &mut ReceivedBytes,
        pending: &mut PendingEvents,
        sink: OutputSink<'_>,
    ) {
        let PendingEvents { end, events: events @ 1.., stamps, leap } = std::mem::take(pending)
        else {
            return;
        };
        let arrived = queue.arrival(end).map(|arrival| arrival.time);
        let stamps = Stamps { last: self.cursor.clock, ..stamps };
        let bytes = Accepted::of_head(self.key, queue.pass(end));
        sink(CaptureOutput::Accepted(Accepted { events, stamps, arrived, leap, ..bytes }));
        self.events += events;
    }
}
