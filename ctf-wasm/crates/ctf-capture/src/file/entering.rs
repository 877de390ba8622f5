//! Going into the next packet of a file: its stream, its counters, and the time that it starts at.

use super::StreamReader;
use crate::finder::PacketExtent;
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::source::{ByteSource, Need};
use crate::time::{GapBefore, PacketStart, Succession, TimeStep, end_of_open_packet};
use crate::trial::content_bytes;
use crate::{Cause, Notice, NoticeKind, StreamKey};
use ctf_core::{Cycles, Packet, Role, limits};

/// Beyond this, the events of a packet that was never closed are not looked for.
const OPEN_PACKET_BYTES: u64 = 16 << 20;

/// Whether a packet of a file of `size` bytes is whole, has events, is stored as it is and is not the last.
#[inline]
pub(super) fn is_usual(packet: &Packet, extent: PacketExtent, size: u64) -> bool {
    (extent.is_followed && !extent.is_unpadded && !extent.is_open)
        && extent.length != size.wrapping_sub(extent.offset)
        && packet.size.is_some_and(|(content, _)| content != packet.head)
        && Packing::of(packet).is_none()
}

impl StreamReader {
    /// It can be called again after a [`Need`], so it changes nothing before it has all its bytes.
    #[inline]
    pub(super) fn enter(&mut self, extent: PacketExtent) -> Result<(), Need> {
        if self.enter_plainly(extent).is_some() { Ok(()) } else { self.enter_any(extent) }
    }

    /// A short way for a usual packet that is next in its stream.
    #[inline]
    fn enter_plainly(&mut self, extent: PacketExtent) -> Option<()> {
        let (packet, offset) = (&*self.finder.packet, extent.offset);
        let is_usual = is_usual(packet, extent, self.buffers.size)
            && (self.gap_before == GapBefore::Nothing
                && self.reentry.is_none()
                && self.share.is_none())
            && self.seams.next_offset().is_none_or(|at| at > offset)
            && self.hidden_wraps.is_none();
        is_usual.then_some(())?;
        let head = self.buffers.main.at(offset).get(..packet.head.ceil_bytes() as usize)?;
        let key = StreamKey::in_file(packet);
        let index = self.ledger.open(key, &self.schema, packet)?;
        let its = &mut self.ledger.counters[index];
        let is_own = self.schema.foreign_uuid(packet, head) == self.foreign_uuid;
        (is_own && its.succession.is_plain(packet, its.clock)).then_some(())?;
        let start = PacketStart::plain(packet, its.clock).start;
        self.open.start(&self.schema, packet, extent, head, (index, start), false);
        self.batch.add_packet(offset, packet.stream, head, true);
        (self.found, self.is_open, self.batch.is_unpacked) = (None, true, false);
        self.packets += 1;
        its.count(packet, |kind| {
            let time = self.schema.nanos(packet.stream, start);
            self.notices.push_back(Notice { offset, time, kind });
        });
        Some(())
    }

    #[inline(never)]
    fn enter_any(&mut self, mut extent: PacketExtent) -> Result<(), Need> {
        let (packet, offset) = (&self.finder.packet, extent.offset);
        let key = match &self.share {
            Some(_) => StreamKey::on_link(packet),
            None => StreamKey::in_file(packet),
        };
        if self.share.as_ref().is_some_and(|share| !share.takes(key)) {
            self.found = None;
            return Ok(());
        }
        let Some(mut index) = self.ledger.open(key, &self.schema, packet) else {
            self.found = None;
            self.finder.abandon(&self.schema, offset, Cause::TOO_MANY_STREAMS);
            return Ok(());
        };
        let (its, is_new) = (&self.ledger.counters[index], self.reentry.is_none());
        let is_plain = !is_new
            || packet.size.is_none()
            || self.gap_before != GapBefore::Text && its.succession.is_plain(packet, its.clock);
        if !is_plain && its.succession.is_garbled(packet) {
            self.found = None;
            self.finder.abandon(&self.schema, offset, Cause::WildTimestamp);
            return Ok(());
        }
        let packing = Packing::of(packet);
        if is_new && packet.size.is_some() {
            let is_last = !extent.is_followed || offset + extent.length == self.buffers.size;
            extent.is_open = packet.value(Role::ContentSize) == Some(0)
                || is_last && packing.is_none() && its.succession.is_open(packet);
        }
        let length = packet.head.ceil_bytes();
        let wanted = match packing.map(|_| content_bytes(packet).min(extent.length)) {
            Some(stored @ ..=limits::HELD_PACKET_BYTES) => stored,
            _ if is_new && extent.is_open => extent.length.min(OPEN_PACKET_BYTES),
            _ if !is_plain => extent.length.min(Succession::observed_bytes(packet)),
            _ => 0,
        };
        let wanted = wanted.max(length) as usize;
        let is_stored = packing.is_none() || self.buffers.main.at(offset).len() >= wanted;
        if !is_stored || self.buffers.get(offset, wanted).is_err() {
            return Err(self.buffers.ask_main(Need { offset, length: wanted }));
        }
        self.found = None;
        let mut start = PacketStart::plain(packet, its.clock).start;
        // A later file of a stream with no packets repeats its header, whose time has long passed.
        if packet.size.is_none() && its.clock != Cycles(0) {
            start = its.clock;
        }
        let first_notice = self.notices.len();
        if !is_plain {
            start = self.judge_entry(&mut index, extent, wanted);
        }
        while is_new
            && self.finder.packet.size.is_some()
            && self.seams.next_offset().is_some_and(|at| at <= offset)
        {
            let (time, notice) = self.seams.pass();
            start = time.map_or(start, Cycles);
            self.notices.extend(notice.map(|kind| Notice { offset, time: None, kind }));
        }
        let (packet, bytes) = (&self.finder.packet, self.buffers.at(offset));
        let (head, judges) = (&bytes[..length as usize], self.seams.seams.is_none());
        self.open.start(&self.schema, packet, extent, head, (index, start), judges);
        self.is_open = true;
        if is_new {
            self.batch.add_packet(offset, packet.stream, head, true);
            (self.packets, self.gap_before) = (self.packets + 1, GapBefore::Nothing);
            let mut notify = |kind| self.notices.push_back(Notice { offset, time: None, kind });
            self.ledger.counters[index].count(packet, &mut notify);
            let foreign = self.schema.foreign_uuid(packet, head);
            if let Some(found) = foreign.filter(|_| foreign != self.foreign_uuid) {
                notify(NoticeKind::ForeignUuid(found));
            }
            self.foreign_uuid = foreign;
            if extent.is_unpadded && !std::mem::replace(&mut self.reported_padding, true) {
                notify(NoticeKind::NoPadding);
            }
            if extent.is_open {
                let usual = self.ledger.counters[index].succession.usual_cycles();
                let (cursor, slots) = (self.open.cursor, &mut self.open.slots);
                let end = end_of_open_packet(&self.schema, cursor, usual, &bytes[..wanted], slots);
                self.open.cursor.end = end;
                notify(NoticeKind::OpenPacket);
            }
            if self.notices.len() > first_notice {
                let time = self.time_at(offset);
                self.notices.range_mut(first_notice..).for_each(|notice| notice.time = time);
            }
        }
        if let Some(packing) = packing {
            self.open.unpack(&self.schema, &self.finder.packet, packing, &mut self.buffers);
        }
        if self.reentry.is_some() {
            self.reentry.take().into_iter().for_each(|place| self.open.move_to(place));
        }
        self.batch.is_unpacked = self.open.is_unpacked;
        Ok(())
    }

    /// The start time of a packet that does not plainly go on from the last.
    #[cold]
    fn judge_entry(&mut self, index: &mut usize, extent: PacketExtent, length: usize) -> Cycles {
        let (packet, offset) = (&self.finder.packet, extent.offset);
        let (its, bytes) = (&self.ledger.counters[*index], &self.buffers.at(offset)[..length]);
        let (key, clock) = (its.key, its.clock);
        let events =
            its.succession.observe(&self.schema, (packet, bytes), clock, (self.gap_before, None));
        let mut entry = its.succession.enter(packet, clock, &events);
        if extent.is_open && entry.is_mended
            || self.seams.seams.is_some() && entry.verdict == TimeStep::Restart
        {
            entry = PacketStart::plain(packet, clock);
        }
        let kind = match entry {
            PacketStart { verdict: TimeStep::Restart, start, .. } => {
                let is_wide = its.succession.bits() >= 64;
                self.ledger = Ledger::default();
                *index = self.ledger.open(key, &self.schema, packet).unwrap_or(0);
                Some(NoticeKind::Restart {
                    breaks_format: is_wide
                        && start < clock
                        && packet.get(Role::Timestamp).is_none(),
                })
            }
            PacketStart { is_mended: true, .. } => Some(NoticeKind::DamagedBeginning),
            PacketStart { is_doubtful: true, .. } if self.seams.seams.is_none() => {
                Some(NoticeKind::DoubtfulTime)
            }
            _ => None,
        };
        self.notices.extend(kind.map(|kind| Notice { offset, time: None, kind }));
        self.ledger.counters[*index].succession.note_events(&events);
        entry.start
    }
}
