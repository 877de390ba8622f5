//! Reading a stream file, and keeping all that is intact in it.

mod ahead;
mod batch;
mod bookmark;
mod buffers;
mod class_groups;
mod entering;
mod hidden_wraps;
mod layout_detector;
mod no_packets;
mod open_packet;
mod probe;
mod seam_cursor;
mod share;

pub use ahead::{LoggedPacket, PacketBoundary, PacketLog};
pub use batch::{Event, Events, KeptEvents};
pub use bookmark::Bookmark;
pub use class_groups::ClassGroups;
pub use hidden_wraps::HiddenWraps;
pub use layout_detector::LayoutDetector;
pub use probe::{PacketProbe, PacketSummary};
pub use share::Share;

use crate::finder::{Finder, FinderOutput, PacketExtent};
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::source::{Need, ReadStream};
use crate::time::GapBefore;
use crate::{Notice, NoticeKind, Schema, Seam};
pub(crate) use batch::Batch;
pub(crate) use buffers::Buffer;
use buffers::Buffers;
use ctf_core::Cycles;
use ctf_metadata::Uuid;
use open_packet::{OpenPacket, Reentry, ScanProgress};
use seam_cursor::SeamCursor;
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Poll, ready};

/// Bytes of window for each record of the batch, so that both come out of one budget.
const WINDOW_PER_RECORD: usize = 32;
/// More records would only crowd the processor's cache.
pub(crate) const MOST_RECORDS: usize = 2048;
/// But a batch may have this many for each class, so that reading by column stays fast.
const RECORDS_PER_CLASS: usize = 40;

/// What a [`StreamReader`] has for its caller.
#[derive(Debug)]
pub enum Decoded {
    /// [`StreamReader::events`] has the next events, until the next step. There are none if only
    /// packets started.
    Events,
    /// Something to report, between the events before it and those after.
    Notice(Notice),
}

/// Reads one file from its start or a [`Bookmark`], a bounded piece of work at a time.
pub struct StreamReader {
    schema: Arc<Schema>,
    buffers: Buffers,
    finder: Finder,
    ledger: Ledger,
    batch: Batch,
    /// A packet that was found, and whose header is yet to be copied.
    found: Option<PacketExtent>,
    reentry: Option<Reentry>,
    open: OpenPacket,
    is_open: bool,
    notices: VecDeque<Notice>,
    foreign_uuid: Option<Uuid>,
    packets: u64,
    is_broken: bool,
    hidden_wraps: Option<Arc<[HiddenWraps]>>,
    seams: SeamCursor,
    share: Option<Share>,
    /// What lies between the last packet and the next.
    gap_before: GapBefore,
    reported_padding: bool,
    /// Whether the next gap starts in a packet that it was reading.
    is_abandoning: bool,
    /// A batch ends before the first packet from here on.
    break_offset: u64,
    boundary: Option<PacketBoundary>,
    /// The packets so far, while it scans ahead.
    log: Option<Vec<LoggedPacket>>,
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
            hidden_wraps: None,
            seams: SeamCursor::default(),
            share: None,
            gap_before: GapBefore::Nothing,
            reported_padding: false,
            is_abandoning: false,
            break_offset: u64::MAX,
            boundary: None,
            log: None,
            schema,
        }
    }

    /// For a stream whose times a capture has judged. `seams` must be sorted by offset.
    #[must_use]
    pub fn with_seams(self, seams: Option<Arc<[Seam]>>) -> Self {
        Self { seams: SeamCursor { seams, ..SeamCursor::default() }, ..self }
    }

    /// For a file that has the packets of several streams.
    #[must_use]
    pub fn with_share(self, share: Option<Share>) -> Self {
        Self { share, ..self }
    }

    /// The events of the last [`Decoded::Events`].
    #[inline]
    pub fn events(&self) -> Events<'_> {
        self.batch.events(&self.schema, self.buffers.of_events(self.batch.is_unpacked))
    }

    /// The number of packets so far. A stream with no packets counts as one.
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// Works until it has something for the caller. There is nothing at the end of the file, or
    /// after a read that failed.
    pub fn step(&mut self, read: ReadStream<'_>) -> Poll<Option<Decoded>> {
        self.batch.clear();
        if self.notices.is_empty() {
            self.boundary = None;
        }
        self.is_broken |= !ready!(self.buffers.fill(read));
        while self.notices.is_empty() && !self.is_broken {
            match self.advance() {
                Ok(true) => {}
                Err(_) if self.batch.is_empty() => {
                    self.is_broken = !ready!(self.buffers.fill(read))
                }
                Ok(false) | Err(_) => break,
            }
        }
        // A read would overwrite the bytes of the batch.
        self.buffers.cancel();
        Poll::Ready(if self.batch.is_empty() && self.boundary().is_none() {
            self.notices.pop_front().map(Decoded::Notice)
        } else {
            self.mend_batch();
            Some(Decoded::Events)
        })
    }

    /// Returns false when the batch is full or the file is finished.
    fn advance(&mut self) -> Result<bool, Need> {
        if self.is_open {
            return self.scan();
        }
        if let Some(extent) = self.found {
            if extent.offset >= self.break_offset {
                self.stop_before(extent);
                return Ok(false);
            }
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
            FinderOutput::Packet(extent) => self.found = Some(extent),
            FinderOutput::Gap(offset, gap) => {
                self.gap_before = GapBefore::of(&gap);
                // Of the readers of a shared file, one counts the bytes that are of no packet.
                let is_others = self.share.as_ref().is_some_and(|share| share.own.is_some());
                if !is_others || std::mem::take(&mut self.is_abandoning) {
                    self.notify(offset, NoticeKind::Gap(gap));
                }
            }
            FinderOutput::End
                if self.seams.next_offset().is_some_and(|at| at <= self.buffers.size) =>
            {
                if let (_, Some(kind @ NoticeKind::TakenOut(_))) = self.seams.pass() {
                    self.notify(self.buffers.size, kind);
                }
            }
            FinderOutput::End => return Ok(false),
        }
        Ok(true)
    }

    fn notify(&mut self, offset: u64, kind: NoticeKind) {
        let time = (self.packets > 0).then(|| self.time_at(offset)).flatten();
        self.notices.push_back(Notice { offset, time, kind });
    }

    #[inline]
    fn scan(&mut self) -> Result<bool, Need> {
        let Self { schema, buffers, batch, seams, .. } = self;
        let damage = match self.open.advance(schema, buffers, batch, seams)? {
            ScanProgress::More => return Ok(true),
            ScanProgress::BatchFull => return Ok(false),
            ScanProgress::Notice(offset, kind) => {
                self.notify(offset, kind);
                return Ok(true);
            }
            ScanProgress::Seam(offset, kind) => {
                let time =
                    schema.nanos(self.open.cursor.stream, Cycles(self.open.time_before_seam));
                self.notices.push_back(Notice { offset, time, kind });
                return Ok(true);
            }
            ScanProgress::Finished => None,
            ScanProgress::Damaged(offset, cause) => Some((offset, cause)),
        };
        self.is_open = false;
        let (packet, times, last) = (&self.finder.packet, &self.open.times, self.open.clock());
        let end = if self.open.extent.is_open { last } else { times.end_after(packet, last) };
        let times = (times.begin(), last, end);
        self.ledger.counters[self.open.ledger_index].close(packet, times, (0, None));
        if self.log.is_some() {
            self.log.take_if(|_| damage.is_some());
            self.log_packet(times);
        }
        if let Some((offset, cause)) = damage {
            self.is_abandoning = true;
            self.finder.abandon(&self.schema, offset, cause);
        }
        Ok(true)
    }
}
