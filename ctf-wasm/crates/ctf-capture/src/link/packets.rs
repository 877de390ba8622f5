//! Taking whole, valid packets from a link.

use super::output::{Accepted, CaptureOutput, OutputSink, Stamps};
use super::queue::ReceivedBytes;
use super::validation::{PacketCheck, Validator};
use crate::finder::{Finder, FinderOutput, PacketExtent};
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::source::ByteSource;
use crate::survey::is_text;
use crate::time::{Arrival, GapBefore, PacketStart, PacketTimes, TimeStep};
use crate::trial::content_bytes;
use crate::{Cause, Content, Gap, Leap, Notice, NoticeKind, Schema, StreamKey};
use ctf_core::{Cycles, Packet, Role};
use std::collections::BTreeMap;
use std::time::Duration;

/// Missing padding is filled in up to this size. A larger packet must be of the size of the last.
const FREELY_PADDED_BYTES: u64 = 64 << 10;
/// So many printable bytes after a packet are console text, rather than its own end.
const TEXT_BYTES: usize = 4;

/// What is kept of a stream's last packet, beside its account in the ledger.
#[derive(Default)]
struct LastPacket {
    packet: Option<Packet>,
    /// The cycles of the wraps that its timestamps do not show.
    hidden: u64,
}

pub(super) struct PacketReceiver {
    finder: Finder,
    ledger: Ledger,
    /// For each account of the ledger.
    last_packets: Vec<LastPacket>,
    /// For each clock class: its true count at the last packet, and when that arrived.
    clocks: BTreeMap<Option<usize>, (u64, Duration)>,
    validator: Validator,
    /// Whether packets come with their padding, and the size of the last that showed it.
    padding: Option<(bool, u64)>,
    /// The last packet that came without it.
    padded: Vec<u8>,
    /// Where the link last lost bytes.
    cuts: Vec<u64>,
    gap_before: GapBefore,
    reported_disorder: bool,
    keeps_undecodable: bool,
}

impl PacketReceiver {
    pub fn new(schema: &Schema, start: u64, keeps_undecodable: bool) -> Self {
        let (ledger, last_packets, clocks, validator, padded, cuts) = Default::default();
        Self {
            finder: Finder::for_link(schema, start),
            ledger,
            last_packets,
            clocks,
            validator,
            padding: None,
            padded,
            cuts,
            gap_before: GapBefore::Nothing,
            reported_disorder: false,
            keeps_undecodable,
        }
    }

    /// Goes on with metadata that has more classes.
    pub fn grow(&mut self, schema: &Schema) {
        self.finder.adopt(schema);
    }

    pub fn awaited_end(&self) -> Option<u64> {
        self.finder.awaited_end(self.padding.is_none_or(|(is_sent, _)| is_sent))
    }

    pub fn cut(&mut self, queue: &ReceivedBytes) {
        self.cuts.retain(|&cut| cut > queue.passed && cut < queue.received());
        self.cuts.push(queue.received());
    }

    /// Passes on all that can be decided. A packet that ends by `overdue` waits for nothing after it.
    pub fn drain(
        &mut self,
        schema: &Schema,
        queue: &mut ReceivedBytes,
        overdue: u64,
        sink: OutputSink<'_>,
    ) {
        loop {
            let piece = self.finder.next(schema, queue).ok().or_else(|| {
                let end = self.awaited_end().filter(|&end| end <= overdue)?;
                let is_padded = self.finder.awaited_end(true) == Some(end);
                let end = queue.end.replace(if is_padded { queue.received() } else { end });
                let piece = self.finder.next(schema, queue);
                queue.end = end;
                piece.ok()
            });
            let settled = match &piece {
                Some(FinderOutput::Packet(extent)) => extent.offset,
                _ => self.finder.settled(),
            };
            if settled > queue.passed {
                sink(CaptureOutput::Rejected(queue.pass(settled)));
            }
            match piece {
                Some(FinderOutput::Packet(extent)) => {
                    if let Err(cause) = self.accept(schema, queue, extent, sink) {
                        self.finder.abandon(schema, extent.offset, cause);
                    }
                }
                Some(FinderOutput::Gap(offset, gap)) => {
                    self.gap_before = GapBefore::of(&gap);
                    sink(CaptureOutput::Notice(Notice {
                        offset,
                        time: None,
                        kind: NoticeKind::Gap(gap),
                    }));
                }
                Some(FinderOutput::End) | None => return,
            }
        }
    }

    /// The size of the packet that was just found, if all of it has come.
    fn whole_size(
        &self,
        schema: &Schema,
        queue: &ReceivedBytes,
        extent: PacketExtent,
    ) -> Result<u64, Cause> {
        let (packet, PacketExtent { offset, length, .. }) = (&self.finder.packet, extent);
        let (_, size) = packet.size.ok_or(Cause::PACKET_TOO_LARGE)?;
        // If other packets come with their padding, this one's missing bytes may be from anywhere in it.
        let lacks_only_padding = extent.is_unpadded
            && self.padding.is_none_or(|(is_sent, _)| !is_sent)
            && (size <= FREELY_PADDED_BYTES || self.padding.is_none_or(|(_, last)| last == size));
        if length < size && !lacks_only_padding && packet.value(Role::TotalSize) != Some(0) {
            return Err(Cause::PacketCut(size - length));
        }
        if let Some(found) = schema.foreign_uuid(packet, queue.at(offset)) {
            return Err(Cause::ForeignUuid(found));
        }
        // A link loses whole transfers, which can join the halves of two packets of one size.
        let is_joined = |&cut: &u64| offset < cut && cut < offset + content_bytes(packet);
        if self.cuts.iter().any(is_joined)
            && !Packing::of(packet).is_some_and(|its| its.has_checksum())
        {
            return Err(Cause::LinkLoss);
        }
        Ok(if lacks_only_padding { size } else { length })
    }

    fn accept(
        &mut self,
        schema: &Schema,
        queue: &mut ReceivedBytes,
        extent: PacketExtent,
        sink: OutputSink<'_>,
    ) -> Result<(), Cause> {
        let size = self.whole_size(schema, queue, extent)?;
        let (offset, end) = (extent.offset, extent.offset + extent.length);
        let (packet, received, arrival) =
            (&*self.finder.packet, queue.at(offset), queue.arrival(end));
        let key = StreamKey::on_link(packet);
        let mut account = self.ledger.open(key, schema, packet).ok_or(Cause::TOO_MANY_STREAMS)?;
        self.last_packets.resize_with(self.ledger.counters.len(), Default::default);
        if self.last_packets[account].packet.as_ref().is_some_and(|last| repeats(packet, last)) {
            return Err(Cause::Repeated);
        }
        let (succession, clock) =
            (&self.ledger.counters[account].succession, self.ledger.counters[account].clock);
        let is_plain = self.gap_before != GapBefore::Text
            && succession.is_plain(packet, clock)
            && succession.is_prompt(arrival);
        if !is_plain && succession.is_garbled(packet) {
            return Err(Cause::WildTimestamp);
        }
        let mut observed = (!is_plain || packet.get(Role::Timestamp).is_none()).then(|| {
            succession.observe(schema, (packet, received), clock, (self.gap_before, arrival))
        });
        let is_open = packet.value(Role::ContentSize) == Some(0) || succession.is_open(packet);
        // A packet can last for more wraps than its own times show, which the host has waited for.
        if let Some(events) = observed.as_mut().filter(|_| arrival.is_some() && !is_open) {
            let times = PacketTimes::new(schema, packet, Cycles(events[0].stamp));
            let decoded = self.validator.decode(schema, (packet, received), extent, times)?;
            let lasts = times.end_after(packet, decoded.last).0.saturating_sub(events[0].stamp);
            if decoded.flaw.is_none() {
                events.iter_mut().for_each(|event| event.lasts = lasts);
            }
        }
        let entry = match &observed {
            Some(events) => succession.enter(packet, clock, events),
            None => PacketStart::plain(packet, clock),
        };
        let times = PacketTimes::new(schema, packet, entry.start);
        let mut decoded = match is_open {
            true => PacketCheck {
                events: 0,
                last: entry.start,
                flaw: Some(Cause::OpenPacket),
                is_out_of_order: false,
            },
            false => self.validator.decode(schema, (packet, received), extent, times)?,
        };
        decoded.flaw = decoded.flaw.or(entry.is_mended.then_some(Cause::WildTimestamp));
        let (whole, rest) = received.split_at(extent.length as usize);
        if let Some(cause) = &decoded.flaw {
            sink(CaptureOutput::Undecodable(whole, cause));
            let is_before_text =
                rest.get(..TEXT_BYTES).is_some_and(|it| it.iter().all(|&byte| is_text(byte)));
            let came_whole = extent.is_followed || extent.is_unpadded || is_before_text || is_open;
            if !(came_whole || self.keeps_undecodable) {
                return Err(cause.clone());
            }
        }

        if entry.verdict == TimeStep::Restart {
            sink(CaptureOutput::Restart);
            (self.ledger, self.last_packets) = (Ledger::default(), vec![LastPacket::default()]);
            (self.clocks, self.reported_disorder) = Default::default();
            account = self.ledger.open(key, schema, packet).unwrap_or(0);
        }
        let first = match &observed {
            Some(events) if packet.get(Role::Timestamp).is_none() => entry
                .start
                .advanced_to(events[0].stamp, self.ledger.counters[account].succession.bits()),
            _ => entry.start,
        };
        let last = if is_open { decoded.last } else { times.end_after(packet, decoded.last) };
        let (wraps, hidden) = self.count_hidden(schema, account, entry, (last, arrival));
        let (packet, its) = (&*self.finder.packet, &mut self.ledger.counters[account]);
        let previous = &mut self.last_packets[account];
        (previous.packet, self.gap_before) = (Some(*packet), GapBefore::Nothing);
        let time = schema.nanos(key.class, Cycles(decoded.last.0.saturating_add(previous.hidden)));
        let mut notify = |kind| sink(CaptureOutput::Notice(Notice { offset, time, kind }));
        let leap = match entry {
            PacketStart { is_doubtful: true, .. } => Some(Leap::Doubt),
            PacketStart { verdict: TimeStep::Silence(_), .. } => Some(Leap::Silence),
            _ => None,
        };
        if wraps > 0 {
            notify(NoticeKind::HiddenWraps(wraps));
        }
        if entry.is_doubtful {
            notify(NoticeKind::DoubtfulTime);
        }
        if decoded.is_out_of_order && !std::mem::replace(&mut self.reported_disorder, true) {
            notify(NoticeKind::OutOfOrder { breaks_format: false });
        }
        its.count(packet, notify);
        observed.inspect(|events| its.succession.note_events(events));
        its.close(packet, (entry.start, decoded.last, last), (hidden, arrival));
        if size > content_bytes(packet) && !is_open {
            self.padding = Some((size == extent.length, size));
        }

        let mut bytes = queue.pass(end);
        if size > extent.length {
            self.padded.clear();
            self.padded.extend_from_slice(bytes);
            self.padded.resize(size as usize, 0);
            bytes = &self.padded;
        }
        let (bits, hidden) = (its.succession.bits(), previous.hidden as i64);
        let accepted = Accepted {
            stream: key,
            bytes,
            is_packet: true,
            is_set_aside: decoded.flaw.is_some() && !self.keeps_undecodable,
            events: decoded.events,
            stamps: Stamps { before: entry.start, first, last, bits, hidden },
            arrived: arrival.map(|arrival| arrival.time),
            padding: size - extent.length,
            gap: None,
            leap,
        };
        match decoded.flaw.filter(|_| !self.keeps_undecodable) {
            None => sink(CaptureOutput::Accepted(accepted)),
            Some(cause) => {
                sink(CaptureOutput::SetAside(accepted));
                let gap =
                    Gap { length: extent.length, content: Content::Binary, is_last: false, cause };
                sink(CaptureOutput::Notice(Notice { offset, time, kind: NoticeKind::Gap(gap) }));
            }
        }
        Ok(())
    }

    /// Adds the wraps that were hidden before a packet that ends at `last`. Returns the number that a
    /// silence hid, and their cycles.
    fn count_hidden(
        &mut self,
        schema: &Schema,
        account: usize,
        entry: PacketStart,
        (last, arrival): (Cycles, Option<Arrival>),
    ) -> (u64, u64) {
        let (its, previous) = (&self.ledger.counters[account], &mut self.last_packets[account]);
        let Some((period, arrival)) = its.succession.hidden_period().zip(arrival) else {
            return (0, 0);
        };
        let wraps = if let TimeStep::Silence(wraps) = entry.verdict { wraps } else { 0 };
        previous.hidden = previous.hidden.saturating_add(wraps.saturating_mul(period));
        let clock = schema.metadata().streams[its.key.class as usize].clock;
        // A stream that starts late has missed the wraps that the others of its clock have seen.
        if let Some(&(count, then)) = self.clocks.get(&clock).filter(|_| previous.packet.is_none())
        {
            let hertz = schema.streams[its.key.class as usize].format.hertz;
            let now = count as f64 + arrival.time.saturating_sub(then).as_secs_f64() * hertz as f64;
            let missed = ((now - last.0 as f64) / period as f64).round() as u64;
            previous.hidden = missed.saturating_mul(period);
        }
        self.clocks.insert(clock, (last.0.saturating_add(previous.hidden), arrival.time));
        (wraps, wraps.saturating_mul(period))
    }
}

/// Whether `packet` has the header of the `last`, with a counter or times that should have moved on.
fn repeats(packet: &Packet, last: &Packet) -> bool {
    let spans_time = packet
        .value(Role::Timestamp)
        .zip(packet.value(Role::EndTimestamp))
        .is_some_and(|(begin, end)| begin < end);
    let is_wide = packet.get(Role::Timestamp).is_some_and(|begin| begin.bits >= 32);
    let is_counted = packet.value(Role::SequenceNumber).is_some_and(|number| number > 0);
    (is_counted || (spans_time && is_wide)) && last == packet
}
