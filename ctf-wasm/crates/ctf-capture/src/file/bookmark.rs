//! Leaving a file, and coming back to the same place.

use super::StreamReader;
use super::open_packet::{OpenPacket, Reentry};
use super::seam_cursor::SeamsPassed;
use crate::finder::{Finder, PacketExtent};
use crate::ledger::{Ledger, StreamCounters};
use crate::resync::Resync;
use crate::time::{GapBefore, PacketTimes};
use ctf_core::Cursor;
use ctf_metadata::Uuid;

/// All that a [`StreamReader`] needs to go on from a place between two events. The default is the
/// start of a file.
#[derive(Clone, Default)]
pub struct Bookmark {
    /// The offset of the packet that it is in, or else of the next.
    offset: u64,
    inside: Option<PacketExtent>,
    cursor: Option<Cursor>,
    resync: Option<Box<Resync>>,
    counters: Box<[StreamCounters]>,
    events: u64,
    packets: u64,
    foreign_uuid: Option<Uuid>,
    is_key_right: Option<bool>,
    starts_late: bool,
    is_provisional: bool,
    times: PacketTimes,
    seams: SeamsPassed,
    gap_before: GapBefore,
    reported_disorder: bool,
    reported_padding: bool,
}

impl Bookmark {
    /// The start of the packet at `offset`, with nothing known of those before it.
    pub fn at_packet(offset: u64) -> Self {
        Self { offset, starts_late: true, ..Self::default() }
    }

    /// About how far into the file it is.
    pub fn offset(&self) -> u64 {
        let within = self.inside.zip(self.cursor);
        self.offset + within.map_or(0, |(packet, at)| at.position.floor_bytes().min(packet.length))
    }

    /// The number of packets that have started before it.
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// Whether it stays valid when the file grows and, with `has_more_classes`, the metadata too.
    pub fn survives_growth(&self, has_more_classes: bool) -> bool {
        !(self.is_provisional || has_more_classes && self.resync.is_some())
    }

    /// The bytes that it has allocated and does not share with `earlier`.
    pub fn heap_bytes(&self, earlier: Option<&Self>) -> usize {
        let earlier = earlier.and_then(|earlier| earlier.resync.as_deref());
        size_of_val(&*self.counters)
            + self.resync.as_ref().map_or(0, |resync| resync.bytes_beside(earlier))
    }
}

impl StreamReader {
    /// The place after the last [`Decoded::Events`](super::Decoded::Events), unless it is amid damage.
    pub fn bookmark(&self) -> Option<Bookmark> {
        if !self.notices.is_empty() || self.reentry.is_some() || self.is_broken {
            return None;
        }
        let mut bookmark = Bookmark {
            cursor: Some(self.open.cursor),
            events: self.open.events,
            packets: self.packets,
            is_provisional: self.buffers.has_reached_end,
            times: self.open.times,
            seams: self.seams.passed,
            gap_before: self.gap_before,
            ..self.bookmark_of_next_file()
        };
        if self.is_open {
            let extent = self.open.extent;
            bookmark.resync = self.open.resync_at_rest()?;
            bookmark.is_provisional |=
                bookmark.resync.is_none() && extent.offset + extent.length == self.buffers.size;
            (bookmark.offset, bookmark.inside) = (extent.offset, Some(extent));
        } else {
            bookmark.offset = self.found.map(|found| found.offset).or(self.finder.expected())?;
        }
        Some(bookmark)
    }

    /// The start of a file that goes on from this one, with the clocks and counters as they stand.
    pub fn bookmark_of_next_file(&self) -> Bookmark {
        Bookmark {
            counters: self.ledger.counters[..].into(),
            foreign_uuid: self.foreign_uuid,
            is_key_right: self.open.is_key_right,
            starts_late: self.ledger.starts_late,
            reported_disorder: self.open.reported_disorder,
            reported_padding: self.reported_padding,
            ..Bookmark::default()
        }
    }

    /// Goes on from `bookmark`, which is of the same file. What is in memory is not read again.
    pub fn resume(&mut self, bookmark: &Bookmark) {
        self.finder = Finder::for_file(&self.schema, bookmark.offset);
        self.ledger = Ledger::resumed(&bookmark.counters, bookmark.starts_late);
        self.open = OpenPacket::new(&self.schema);
        self.open.cursor = bookmark.cursor.unwrap_or(self.open.cursor);
        (self.open.events, self.open.is_key_right) = (bookmark.events, bookmark.is_key_right);
        (self.packets, self.foreign_uuid) = (bookmark.packets, bookmark.foreign_uuid);
        (self.found, self.is_open, self.is_abandoning) = (None, false, false);
        (self.seams.passed, self.gap_before) = (bookmark.seams, bookmark.gap_before);
        self.seams.skip_to(bookmark.offset);
        self.open.reported_disorder = bookmark.reported_disorder;
        self.reported_padding = bookmark.reported_padding;
        self.notices.clear();
        self.break_at(u64::MAX);
        self.buffers.cancel();
        self.buffers.has_reached_end |= bookmark.is_provisional;
        self.reentry = bookmark.inside.map(|extent| Reentry {
            extent,
            cursor: self.open.cursor,
            times: bookmark.times,
            resync: bookmark.resync.clone(),
        });
    }
}
