//! Scanning a stretch of packets before those that precede it.
//!
//! What a packet's events are depends on earlier packets only through the time that it starts at. A
//! scan ahead guesses that, and logs each packet. The reader that comes along then checks every guess
//! against what it knows by then, so the outcome is exactly that of reading in order.

use super::entering::is_usual;
use super::open_packet::OpenPacket;
use super::{Bookmark, Decoded, Events, StreamReader};
use crate::finder::{Finder, PacketExtent};
use crate::ledger::Ledger;
use crate::source::ReadStream;
use crate::time::{GapBefore, PacketStart};
use crate::{Notice, NoticeKind, StreamKey};
use ctf_core::{Cycles, Packet, Role};
use std::ops::Range;
use std::task::Poll;

/// A scan ahead gives up beyond this many packets, so that their log stays within some megabytes.
const MOST_PACKETS: usize = 16_384;

/// A usual packet that was scanned ahead.
#[derive(Clone, Copy, Debug)]
pub struct LoggedPacket {
    /// Its header and context.
    pub packet: Packet,
    /// Where it starts.
    pub offset: u64,
    /// The clock that its scan started with, its beginning, its last event and its end.
    pub times: [Cycles; 4],
}

/// Consecutive packets that were scanned ahead.
#[derive(Debug, Default)]
pub struct PacketLog {
    /// Each of them.
    pub packets: Vec<LoggedPacket>,
    /// The offset of the packet after them.
    pub end: u64,
    /// The number of their events.
    pub events: u64,
}

/// A place just before a packet.
#[derive(Clone, Copy, Debug)]
pub struct PacketBoundary {
    /// The packet's offset.
    pub offset: u64,
    /// Its size, or that of the one before.
    pub bytes: u64,
    /// The time of the last event before it.
    pub clock: Cycles,
    /// The width of the timestamp that it begins with.
    pub stamp_bits: u32,
}

impl StreamReader {
    /// Has a batch end before the first packet that starts at `offset` or later, even if it is empty.
    pub fn break_at(&mut self, offset: u64) {
        (self.break_offset, self.buffers.horizon, self.boundary) = (offset, offset, None);
    }

    /// The place, if it has stopped at such a break or has [passed](Self::pass) some packets, and has
    /// no notice left.
    pub fn boundary(&self) -> Option<PacketBoundary> {
        self.boundary.filter(|_| self.notices.is_empty())
    }

    #[cold]
    pub(super) fn stop_before(&mut self, PacketExtent { offset, length, .. }: PacketExtent) {
        self.break_at(u64::MAX);
        let stamp_bits = self.finder.packet.get(Role::Timestamp).map_or(0, |stamp| stamp.bits);
        self.boundary =
            Some(PacketBoundary { offset, bytes: length, clock: self.open.clock(), stamp_bits });
    }

    /// Logs the packet that has just been closed. The log is given up unless that is a usual one.
    pub(super) fn log_packet(&mut self, (begin, last, end): (Cycles, Cycles, Cycles)) {
        let (packet, OpenPacket { extent, start, .. }) = (*self.finder.packet, &self.open);
        let is_usual = is_usual(&packet, *extent, self.buffers.size);
        self.log.take_if(|log| !is_usual || log.len() == MOST_PACKETS);
        let logged =
            LoggedPacket { packet, offset: extent.offset, times: [*start, begin, last, end] };
        self.log.iter_mut().for_each(|log| log.push(logged));
    }

    /// Gives `take` the events of the packets that start in `range`, the first of them at its start.
    /// `clock` should be less than a wrap before that one begins. It gives up at anything unusual, at a
    /// read that is not done at once, and when `take` returns false.
    pub fn scan_ahead(
        &mut self,
        (range, clock): (Range<u64>, Cycles),
        read: ReadStream<'_>,
        mut take: impl FnMut(&Events<'_>) -> bool,
    ) -> Option<PacketLog> {
        self.resume(&Bookmark::at_packet(range.start));
        (self.ledger.first_clock, self.log) = (clock, Some(Vec::new()));
        self.break_at(range.end);
        loop {
            match self.step(read) {
                Poll::Ready(Some(Decoded::Events))
                    if self.log.is_some() && take(&self.events()) => {}
                Poll::Ready(Some(Decoded::Notice(Notice {
                    kind: NoticeKind::LostEvents(_),
                    ..
                }))) => continue,
                _ => return None,
            }
            if let Some(PacketBoundary { offset: end, .. }) = self.boundary() {
                return Some(PacketLog {
                    packets: self.log.take()?,
                    end,
                    events: self.open.events,
                });
            }
        }
    }

    /// At a [boundary](Self::boundary), goes on after the packets of `log` if it would have found the
    /// same in them. Their notices then come next. Returns whether it has.
    pub fn pass(&mut self, log: &PacketLog) -> bool {
        let (Some((ledger, notices)), Some(last)) = (self.replay(log), log.packets.last()) else {
            return false;
        };
        let [_, _, clock, _] = last.times;
        (self.ledger, self.finder) = (ledger, Finder::for_file(&self.schema, log.end));
        (self.found, self.open.cursor) = (None, self.schema.program().cursor(&last.packet, clock));
        self.open.cursor.clock = clock;
        self.boundary = self.boundary.map(|its| PacketBoundary { offset: log.end, clock, ..its });
        self.packets += log.packets.len() as u64;
        self.open.events += log.events;
        self.notices.extend(notices);
        true
    }

    fn replay(&self, log: &PacketLog) -> Option<(Ledger, Vec<Notice>)> {
        let fits = self.boundary()?.offset == log.packets.first()?.offset
            && self.gap_before == GapBefore::Nothing
            && self.seams.next_offset().is_none_or(|at| at >= log.end)
            && (self.share.is_none() && self.hidden_wraps.is_none())
            && self.foreign_uuid.is_none();
        fits.then_some(())?;
        let mut ledger = Ledger::resumed(&self.ledger.counters, self.ledger.starts_late);
        let mut notices = Vec::new();
        for &LoggedPacket { ref packet, offset, times: [start, begin, last, end] } in &log.packets {
            let index = ledger.open(StreamKey::in_file(packet), &self.schema, packet)?;
            let its = &mut ledger.counters[index];
            let is_same = its.succession.is_plain(packet, its.clock)
                && PacketStart::plain(packet, its.clock).start == start;
            is_same.then_some(())?;
            its.count(packet, |kind| {
                notices.push(Notice {
                    offset,
                    time: self.schema.nanos(packet.stream, start),
                    kind,
                });
            });
            its.close(packet, (begin, last, end), (0, None));
        }
        Some((ledger, notices))
    }
}
