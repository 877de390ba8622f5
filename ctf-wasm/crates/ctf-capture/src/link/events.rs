//! Taking whole events from a link whose stream has no packets.
//!
//! The pending bytes are read as if the stream ended with them. All is then passed on but the last
//! gap, which may yet turn out to be the start of events.

use super::output::{Accepted, CaptureOutput, OutputSink, Stamps};
use super::queue::ReceivedBytes;
use crate::finder::{Finder, FinderOutput};
use crate::resync::{Decision, Resync, ResyncContext, hold_back_last};
use crate::source::ByteSource;
use crate::survey::is_text;
use crate::time::{EventClock, MoreEvents};
use crate::{Content, Gap, Notice, NoticeKind, Schema, StreamKey};
use ctf_core::{Bits, Cursor, Cycles, Halt, Record, Stop, Window, limits};

/// Pending bytes are read once there are this many, whatever the time.
const BATCH_BYTES: u64 = 64 << 10;
/// How much of a last gap is read again with the bytes that follow.
const UNSETTLED_BYTES: u64 = 1 << 10;
const SHORT_TEXT: usize = 16;

/// How sure it is that no more bytes are about to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pause {
    None,
    /// Some time has passed.
    Moment,
    Silence,
    /// What comes next does not go on from these bytes.
    Break,
}

pub(super) enum FoundItem {
    /// `end` is the offset after it.
    Event {
        record: Record,
        end: u64,
    },
    Gap(u64, Gap),
}

pub(super) struct EventReceiver {
    /// Finds the header and the context that the stream starts with, if it has any.
    finder: Finder,
    stream: Option<EventStream>,
}

pub(super) struct EventStream {
    pub key: StreamKey,
    pub head: Vec<u8>,
    pub slots: Vec<u64>,
    resync: Resync,
    /// Its clock is as CTF reads the events that have come out.
    pub cursor: Cursor,
    pub clock: EventClock,
    pub events: u64,
    batch: u64,
    /// A gap that has been passed on in part.
    pub gap: Option<(u64, Gap)>,
}

impl EventReceiver {
    pub fn new(schema: &Schema, start: u64) -> Self {
        Self { finder: Finder::for_link(schema, start), stream: None }
    }

    /// Whether events can be taken out of the stream without moving others off their alignment.
    pub fn can_read(schema: &Schema) -> bool {
        let metadata = schema.metadata();
        metadata.fields.iter().all(|field| field.alignment <= 8)
            && (0..metadata.streams.len())
                .all(|stream| schema.program().event_alignment(stream as u32) == Bits(8))
    }

    pub fn grow(&mut self, schema: &Schema) {
        self.finder.adopt(schema);
        self.stream.iter_mut().for_each(|stream| stream.slots.resize(schema.program().slots, 0));
    }

    pub fn drain(
        &mut self,
        schema: &Schema,
        queue: &mut ReceivedBytes,
        pause: Pause,
        sink: OutputSink<'_>,
    ) {
        if self.stream.is_none() {
            self.stream = self.start(schema, queue, sink);
        }
        let Some(stream) = &mut self.stream else { return };
        while queue.received() - queue.passed >= stream.batch {
            let before = queue.passed;
            stream.settle(schema, queue, before + stream.batch, Pause::None, sink);
            // One event may be larger than a batch.
            stream.batch = if queue.passed > before { BATCH_BYTES } else { 2 * stream.batch };
        }
        if pause > Pause::None {
            stream.settle(schema, queue, queue.received(), pause, sink);
        }
    }

    fn start(
        &mut self,
        schema: &Schema,
        queue: &mut ReceivedBytes,
        sink: OutputSink<'_>,
    ) -> Option<EventStream> {
        let offset = loop {
            let piece = self.finder.next(schema, queue).ok();
            if self.finder.settled() > queue.passed {
                sink(CaptureOutput::Rejected(queue.pass(self.finder.settled())));
            }
            match piece? {
                FinderOutput::Packet(extent) => break extent.offset,
                FinderOutput::Gap(offset, gap) => sink(CaptureOutput::Notice(Notice {
                    offset,
                    time: None,
                    kind: NoticeKind::Gap(gap),
                })),
                FinderOutput::End => return None,
            }
        };
        let (program, packet, mut slots) = (schema.program(), &self.finder.packet, schema.slots());
        let head = queue.pass(offset + packet.head.ceil_bytes()).to_vec();
        program.read_packet(&head, &mut slots).ok();
        let (key, cursor) =
            (StreamKey { class: packet.stream, instance: None }, program.cursor(packet, Cycles(0)));
        if !head.is_empty() {
            let stamps = Stamps { last: cursor.clock, ..Stamps::default() };
            sink(CaptureOutput::Accepted(Accepted { stamps, ..Accepted::of_head(key, &head) }));
        }
        Some(EventStream {
            key,
            head,
            slots,
            resync: Resync::new(schema, &cursor, false),
            cursor,
            clock: EventClock::new(schema.streams[key.class as usize].format),
            events: 0,
            batch: BATCH_BYTES,
            gap: None,
        })
    }
}

impl EventStream {
    /// Passes on what is sure of the bytes up to `end`.
    fn settle(
        &mut self,
        schema: &Schema,
        queue: &mut ReceivedBytes,
        end: u64,
        pause: Pause,
        sink: OutputSink<'_>,
    ) {
        // The start of a line is too short to be told from an event.
        let pending = &queue.at(queue.passed)[..(end - queue.passed) as usize];
        let is_short_text = pending.len() < SHORT_TEXT && pending.iter().all(|&byte| is_text(byte));
        if is_short_text && pause < Pause::Break && (self.events == 0 || self.gap.is_some()) {
            return;
        }
        let final_end = queue.end.replace(end);
        let mut found = self.read(schema, queue, end);
        queue.end = final_end;
        let last_gap = found.pop_if(|last| matches!(last, FoundItem::Gap(_, gap) if gap.is_last));
        // Only what follows an event shows whether it is torn.
        let is_held = pause < Pause::Silence && last_gap.as_ref().is_none_or(is_cut_short);
        let is_held = is_held && matches!(found.last(), Some(FoundItem::Event { .. }));
        let outlook = match pause {
            Pause::None | Pause::Moment => MoreEvents::Flowing,
            Pause::Silence => MoreEvents::Silent,
            Pause::Break => MoreEvents::Closed,
        };
        let is_passed =
            self.pass(schema, queue, (&found, found.len() - usize::from(is_held)), outlook, sink);
        if let Some(FoundItem::Gap(offset, mut gap)) = last_gap.filter(|_| is_passed && !is_held) {
            let ends_line =
                gap.content == Content::Text && queue.at(end - 1).first() == Some(&b'\n');
            let unsettled = match pause {
                Pause::Break => 0,
                Pause::Silence if ends_line => 0,
                _ if gap.is_cut_short() && gap.length < limits::EVENT_BYTES => gap.length,
                _ => UNSETTLED_BYTES,
            };
            gap.length = gap.length.saturating_sub(unsettled);
            self.reject(queue, offset, gap, sink);
        }
        if pause == Pause::Break {
            self.close_gap(queue.end.is_some(), sink);
        }
    }

    fn read(&mut self, schema: &Schema, queue: &ReceivedBytes, end: u64) -> Vec<FoundItem> {
        let (program, mut found, mut records) =
            (schema.program(), Vec::new(), [Record::default(); 256]);
        let (position, end) = (Bits::from_bytes(queue.passed), Bits::from_bytes(end));
        let mut cursor = Cursor { position, end, end_is_exact: false, ..self.cursor };
        self.resync.start_again(self.events > 0);
        loop {
            let events = self.events + found.len() as u64;
            let context = ResyncContext { schema, offset: 0, events, slots: &mut self.slots };
            let trusted = match self.resync.decide(context, &mut cursor, queue) {
                Ok(Decision::Report(offset, kind)) => {
                    if let NoticeKind::Gap(gap) = kind {
                        found.push(FoundItem::Gap(offset, gap));
                    }
                    continue;
                }
                Ok(Decision::Trust(count)) => Some(count.min(records.len())),
                Ok(Decision::Scan) => None,
                Err(_) => return found,
            };
            let (before, first) = (cursor, cursor.position.floor_bytes());
            let (window, room) =
                (Window::new(queue.at(first), first), &mut records[..trusted.unwrap_or(256)]);
            let (mut count, stop) = program.scan(&mut cursor, window, &mut self.slots, room);
            if trusted.is_none() && stop != Stop::End {
                count = hold_back_last(&mut cursor, before.clock, &records[..count]);
            }
            let ends =
                records[..count].iter().skip(1).map(|next| next.position).chain([cursor.position]);
            found.extend(
                records[..count]
                    .iter()
                    .zip(ends)
                    .map(|(&record, end)| FoundItem::Event { record, end: end.ceil_bytes() }),
            );
            self.resync.passed(count);
            match stop {
                Stop::End | Stop::Halt(Halt::NeedMore(_)) if trusted.is_none() => return found,
                Stop::BatchFull => {}
                _ if trusted == Some(count) => {}
                _ => self.resync.doubt(),
            }
        }
    }

    pub(super) fn reject(
        &mut self,
        queue: &mut ReceivedBytes,
        offset: u64,
        gap: Gap,
        sink: OutputSink<'_>,
    ) {
        let (start, end) = (queue.passed, offset + gap.length);
        if end <= start {
            return;
        }
        sink(CaptureOutput::Rejected(queue.pass(end)));
        let (_, whole) = self.gap.get_or_insert((start, Gap { length: 0, ..gap.clone() }));
        whole.length += end - start;
        whole.content = if whole.content == gap.content { gap.content } else { Content::Binary };
    }

    pub(super) fn close_gap(&mut self, is_last: bool, sink: OutputSink<'_>) {
        if let Some((offset, gap)) = self.gap.take() {
            sink(CaptureOutput::Notice(Notice {
                offset,
                time: None,
                kind: NoticeKind::Gap(Gap { is_last, ..gap }),
            }));
        }
    }
}

fn is_cut_short(found: &FoundItem) -> bool {
    matches!(found, FoundItem::Gap(_, gap) if gap.is_cut_short())
}
