//! Reading a stream file, and keeping all that is intact in it.

mod batch;
mod bookmark;
mod buffers;
mod class_groups;
mod leaps;
mod live;
mod open_packet;
mod scout;
mod settling;

pub use batch::{Event, Events};
pub use bookmark::Bookmark;
pub use class_groups::ClassGroups;
pub use leaps::Leap;
pub use live::LiveReader;
pub use scout::{Landmark, Scout};
pub use settling::Settling;

use crate::finder::{Extent, Finder, Piece};
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::source::{Need, Source};
use crate::trial::content_bytes;
use crate::{Cause, Notice, NoticeKind, Schema, StreamKey};
use batch::Batch;
use bookmark::Reentry;
use buffers::Buffers;
use ctf_core::{Role, limits};
use ctf_metadata::Uuid;
use open_packet::{OpenPacket, Progress};
use std::collections::VecDeque;
use std::sync::Arc;

/// Bytes of window for each record of the batch, so that both come out of one budget.
const WINDOW_PER_RECORD: usize = 32;
/// More records would only crowd the processor's cache.
const MOST_RECORDS: usize = 2048;
/// But it may have this many for each class, so that reading by column still has many of each.
const RECORDS_PER_CLASS: usize = 40;

/// What a [`StreamReader`] has for its caller.
#[derive(Debug)]
pub enum Step {
    /// Read this range with [`StreamReader::fill`].
    Read(Need),
    /// [`StreamReader::events`] has the next events, until the next step. There are none if only
    /// packets started.
    Events,
    /// Something to report, between the events before it and those after.
    Notice(Notice),
    /// The file is finished.
    End,
}

/// Reads one file from its start or a [`Bookmark`], a bounded piece of work at a time.
pub struct StreamReader {
    schema: Arc<Schema>,
    buffers: Buffers,
    finder: Finder,
    ledger: Ledger,
    batch: Batch,
    /// A packet that was found, and whose header is yet to be copied.
    found: Option<Extent>,
    reentry: Option<Reentry>,
    open: OpenPacket,
    is_open: bool,
    notices: VecDeque<Notice>,
    foreign_uuid: Option<Uuid>,
    packets: u64,
    is_broken: bool,
    leaps: Option<Arc<[Leap]>>,
}

impl StreamReader {
    /// For a file of `size` bytes, to be read about `window` at a time. The result does not depend
    /// on `window`.
    pub fn new(schema: Arc<Schema>, size: u64, window: usize) -> Self {
        Self {
            buffers: Buffers::new(size, window),
            finder: Finder::for_file(&schema, 0),
            ledger: Ledger::default(),
            batch: Batch::new(
                &schema,
                (window / WINDOW_PER_RECORD)
                    .clamp(2, MOST_RECORDS.max(schema.metadata().events.len() * RECORDS_PER_CLASS)),
            ),
            found: None,
            reentry: None,
            open: OpenPacket::new(&schema),
            is_open: false,
            notices: VecDeque::new(),
            foreign_uuid: None,
            packets: 0,
            is_broken: false,
            leaps: None,
            schema,
        }
    }

    /// Lends `read` a buffer for the range of the last [`Step::Read`]. It returns how many bytes it
    /// put there; with any fewer than asked for, the reader ends.
    pub fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> usize) {
        self.is_broken |= !self.buffers.fill(read);
    }

    /// The events of the last [`Step::Events`].
    #[inline]
    pub fn events(&self) -> Events<'_> {
        self.batch.events(&self.schema, self.buffers.of_events(self.batch.is_unpacked))
    }

    /// The number of packets so far. A stream with no packets counts as one.
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// Works until there is something for the caller.
    pub fn step(&mut self) -> Step {
        self.batch.clear();
        while self.notices.is_empty() && !self.is_broken {
            match self.advance() {
                Ok(true) => {}
                Err(need) if self.batch.is_empty() => return Step::Read(need),
                Ok(false) | Err(_) => break,
            }
        }
        if self.batch.is_empty() {
            self.notices.pop_front().map_or(Step::End, Step::Notice)
        } else {
            self.mend_batch();
            Step::Events
        }
    }

    /// Returns false when the batch is full or the file is finished.
    fn advance(&mut self) -> Result<bool, Need> {
        if self.is_open {
            return self.scan();
        }
        if let Some(extent) = self.found {
            let is_apart = self.batch.is_unpacked || Packing::hides_events(&self.finder.packet);
            if is_apart && !self.batch.is_empty() {
                return Ok(false);
            }
            return self.enter(extent).map(|()| true);
        }
        if let Some(Reentry { extent, .. }) = self.reentry {
            let found = self.finder.return_to(&self.schema, &self.buffers, extent);
            self.found = found.map_err(|need| self.buffers.ask_probe(need))?;
            self.reentry.take_if(|_| self.found.is_none());
            return Ok(true);
        }
        match self
            .finder
            .next(&self.schema, &self.buffers)
            .map_err(|need| self.buffers.ask_probe(need))?
        {
            Piece::Packet(extent) => self.found = Some(extent),
            Piece::Gap(offset, gap) => self.notify(offset, NoticeKind::Gap(gap)),
            Piece::End => return Ok(false),
        }
        Ok(true)
    }

    fn notify(&mut self, offset: u64, kind: NoticeKind) {
        let time = (self.packets > 0).then(|| self.time_at(offset)).flatten();
        self.notices.push_back(Notice { offset, time, kind });
    }

    fn enter(&mut self, extent: Extent) -> Result<(), Need> {
        let (packet, offset) = (&self.finder.packet, extent.offset);
        let length = packet.head.ceil_bytes() as usize;
        let packing = Packing::of(packet);
        let stored = packing.map_or(0, |_| content_bytes(packet).min(extent.length));
        if (1..=limits::HELD_PACKET_BYTES).contains(&stored)
            && self.buffers.main.at(offset).len() < stored as usize
        {
            return Err(self.buffers.ask_main(Need { offset, length: stored as usize }));
        }
        let head = match self.buffers.get(offset, length) {
            Ok(bytes) => &bytes[..length],
            Err(need) => return Err(self.buffers.ask_main(need)),
        };
        self.found = None;
        let key = StreamKey { class: packet.stream, instance: packet.value(Role::StreamId) };
        let Some(account) = self.ledger.open(key) else {
            self.finder.abandon(&self.schema, offset, Cause::TOO_MANY_STREAMS);
            return Ok(());
        };
        self.open.start(
            &self.schema,
            packet,
            extent,
            head,
            account,
            self.ledger.accounts[account].clock,
        );
        self.is_open = true;
        if self.reentry.is_none() {
            self.batch.add_packet(offset, packet.stream, head, true);
            self.packets += 1;
            let time = self.time_at(offset);
            let mut notify = |kind| self.notices.push_back(Notice { offset, time, kind });
            self.ledger.accounts[account].count(packet, &mut notify);
            let foreign = self.schema.foreign_uuid(packet, head);
            if let Some(found) = foreign.filter(|_| foreign != self.foreign_uuid) {
                notify(NoticeKind::ForeignUuid(found));
            }
            self.foreign_uuid = foreign;
        }
        if let Some(packing) = packing {
            self.open.unpack(&self.schema, packet, packing, &mut self.buffers);
        }
        if self.reentry.is_some() {
            self.reentry.take().into_iter().for_each(|place| self.open.move_to(place));
        }
        self.batch.is_unpacked = self.open.is_unpacked;
        Ok(())
    }

    fn scan(&mut self) -> Result<bool, Need> {
        let damage = match self.open.advance(&self.schema, &mut self.buffers, &mut self.batch)? {
            Progress::More => return Ok(true),
            Progress::BatchFull => return Ok(false),
            Progress::Notice(offset, kind) => {
                self.notify(offset, kind);
                return Ok(true);
            }
            Progress::Finished => None,
            Progress::Damaged(offset, cause) => Some((offset, cause)),
        };
        self.is_open = false;
        self.ledger.accounts[self.open.account].close(&self.finder.packet, self.open.clock());
        if let Some((offset, cause)) = damage {
            self.finder.abandon(&self.schema, offset, cause);
        }
        Ok(true)
    }
}
