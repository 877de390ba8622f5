//! Scanning one packet of a file, up to its end or its damage.

use super::batch::Batch;
use super::buffers::Buffers;
use super::seam_cursor::SeamCursor;
use crate::finder::PacketExtent;
use crate::packing::Packing;
use crate::resync::{Resync, hold_back_last};
use crate::source::{ByteSource, Need};
use crate::survey::fill_length;
use crate::time::{PacketTimes, StrayTime};
use crate::trial::{Trial, TrialVerdict, packet_guard};
use crate::{Cause, Content, Gap, NoticeKind, PackingFault, Schema};
use ctf_core::{
    Bits, Cursor, Cycles, Fault, FaultKind, Halt, Packet, Stop, TimeGuard, Window, limits,
};

/// An event out of time that starts with this many zeros is unwritten memory.
const BLANK_BYTES: u64 = 32;

pub(super) enum ScanProgress {
    More,
    BatchFull,
    Notice(u64, NoticeKind),
    /// A notice at a seam, where the clock has already leapt.
    Seam(u64, NoticeKind),
    Finished,
    /// The rest of the packet, from this offset, is lost.
    Damaged(u64, Cause),
}

#[derive(Clone, Copy)]
struct TimeSuspicion {
    time: Cycles,
    has_previous: bool,
}

pub(super) struct OpenPacket {
    pub ledger_index: usize,
    pub extent: PacketExtent,
    /// The clock before its first event.
    pub start: Cycles,
    head: Vec<u8>,
    pub cursor: Cursor,
    pub slots: Vec<u64>,
    pub times: PacketTimes,
    /// Bytes that the packet lacks, and whether any of them are content.
    missing: (u64, bool),
    /// Events so far in the whole file.
    pub events: u64,
    /// A look at the rest of the packet, to judge an event that has this strange time.
    doubt: Option<(Trial, Cycles)>,
    /// For a packet with no size, where there is no next packet to resume at.
    pub resync: Option<Resync>,
    pub time_before_seam: u64,
    /// Whether the guard has stopped at the next event or, if that was taken back, at the one after.
    suspicion: Option<TimeSuspicion>,
    /// Whether the next event has been looked at, and need not wait for the one after it.
    is_cleared: bool,
    pub reported_disorder: bool,
    pub is_unpacked: bool,
    /// Why none of its events can be had.
    refusal: Option<Cause>,
    /// Whether the key is right, once a packet of this file has shown that.
    pub is_key_right: Option<bool>,
}

impl OpenPacket {
    pub fn new(schema: &Schema) -> Self {
        Self {
            ledger_index: 0,
            extent: PacketExtent::default(),
            start: Cycles(0),
            head: Vec::new(),
            cursor: schema.program().cursor(&Packet::default(), Cycles(0)),
            slots: schema.slots(),
            missing: (0, false),
            events: 0,
            doubt: None,
            resync: None,
            times: PacketTimes::default(),
            time_before_seam: 0,
            suspicion: None,
            is_cleared: false,
            reported_disorder: false,
            is_unpacked: false,
            refusal: None,
            is_key_right: None,
        }
    }

    #[inline]
    pub fn start(
        &mut self,
        schema: &Schema,
        packet: &Packet,
        extent: PacketExtent,
        head: &[u8],
        (ledger_index, start): (usize, Cycles),
        judges_times: bool,
    ) {
        let program = schema.program();
        (self.ledger_index, self.extent, self.cursor) =
            (ledger_index, extent, program.cursor(packet, start));
        (self.cursor.clock, self.is_unpacked, self.is_cleared) = (start, false, false);
        self.start = start;
        self.head.clear();
        self.head.extend_from_slice(head);
        if program.needs_packet_slots(packet.stream) {
            schema.read_packet(head, &mut self.slots).ok();
        }
        let present = Bits::from_bytes(extent.length);
        self.missing = packet
            .size
            .map_or((0, false), |(content, size)| (size - extent.length, present < content));
        self.cursor.end = self.cursor.end.min(present);
        self.times = PacketTimes::new(schema, packet, start);
        self.cursor.guard = self.times.guard();
        if extent.is_open || extent.is_unpadded {
            self.missing = (0, false);
        }
        if extent.is_open {
            (self.cursor.end, self.cursor.guard) = (present, TimeGuard::OFF);
        }
        if packet.size.is_none() {
            self.cursor.end_is_exact = false;
            self.resync = Some(Resync::new(schema, &self.cursor, judges_times));
        }
    }

    /// Goes to a place in the packet that was just started.
    pub fn move_to(&mut self, Reentry { cursor, times, resync, .. }: Reentry) {
        self.times = times;
        let Cursor { position, clock, guard, end, .. } = cursor;
        if self.extent.is_open {
            self.cursor.end = self.cursor.end.min(end);
        }
        // A file that was rewritten since may have another packet here.
        let position = position.min(self.cursor.end).max(self.cursor.position);
        self.cursor = Cursor { position, clock, guard, ..self.cursor };
        self.resync = resync.filter(|_| self.resync.is_some()).map(|resync| *resync);
    }

    /// A copy of the state that the cursor lacks, or `None` in the middle of judging some bytes.
    pub fn resync_at_rest(&self) -> Option<Option<Box<Resync>>> {
        match &self.resync {
            _ if self.doubt.is_some() || self.refusal.is_some() => None,
            _ if self.suspicion.is_some() || self.is_cleared => None,
            Some(resync) => resync.is_at_rest().then(|| Some(Box::new(resync.clone()))),
            None => Some(None),
        }
    }

    /// Verifies, decrypts and decompresses the packet that was just started, which is in memory.
    #[cold]
    pub fn unpack(
        &mut self,
        schema: &Schema,
        packet: &Packet,
        packing: Packing,
        buffers: &mut Buffers,
    ) {
        let (missing, is_cut) = self.missing;
        self.refusal = match self.try_unpack(schema, packet, packing, buffers) {
            // With bytes missing somewhere inside, what its checksum would have caught would pass.
            _ if is_cut && self.extent.is_overlapped => Some(Cause::PacketCut(missing)),
            unpacked => unpacked.err().map(Cause::Packing),
        };
    }

    fn try_unpack(
        &mut self,
        schema: &Schema,
        packet: &Packet,
        packing: Packing,
        Buffers { main, unpacked, .. }: &mut Buffers,
    ) -> Result<(), PackingFault> {
        let (offset, is_cut) = (self.extent.offset, self.missing.1);
        let stored =
            Some(self.cursor.end.ceil_bytes()).filter(|&bytes| bytes <= limits::HELD_PACKET_BYTES);
        let bytes = stored.and_then(|stored| main.at(offset).get(..stored as usize));
        let bytes = bytes.ok_or(PackingFault::TooLarge)?;
        if !is_cut {
            packing.verify(packet, bytes, schema)?;
        }
        if !Packing::hides_events(packet) {
            return Ok(());
        }
        (self.is_unpacked, self.resync, self.cursor.guard) = (true, None, TimeGuard::OFF);
        let (key, cursor) = (schema.key.as_ref(), &mut self.cursor);
        let outcome =
            unpacked.replace(offset, |plain| packing.unpack(bytes, is_cut, key, cursor, plain));
        match self.is_key_right {
            Some(false) if packing.is_encrypted() => return Err(PackingFault::WrongKey),
            None if packing.is_encrypted() => {}
            _ => return outcome,
        }
        let mut trial = Trial::new(0, self.cursor, self.slots.clone());
        trial.cursor.guard.latest = packet_guard(packet, self.cursor.clock).latest;
        match outcome.map(|()| trial.run(schema.program(), &unpacked.at(offset), u64::MAX)) {
            Ok(Ok(TrialVerdict::Sound)) => self.is_key_right = (trial.events > 0).then_some(true),
            Ok(Ok(TrialVerdict::Fault(Fault { kind: FaultKind::PastEnd(_), .. }))) if is_cut => {}
            Ok(_) | Err(PackingFault::Compression(..)) => {
                // Only a checksum rules out damage as the cause.
                self.is_key_right = (packing.has_checksum() && !is_cut).then_some(false);
                return Err(PackingFault::WrongKey);
            }
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    /// The true time of the last event.
    #[inline]
    pub fn clock(&self) -> Cycles {
        Cycles(self.cursor.clock.0.wrapping_add(self.resync.as_ref().map_or(0, |its| its.shift)))
    }

    #[inline]
    pub fn advance(
        &mut self,
        schema: &Schema,
        buffers: &mut Buffers,
        batch: &mut Batch,
        seams: &mut SeamCursor,
    ) -> Result<ScanProgress, Need> {
        if self.refusal.is_some() {
            self.resync = None;
            let start = self.extent.offset + self.extent.length.min(self.head.len() as u64);
            return Ok(self
                .refusal
                .take()
                .map_or(ScanProgress::More, |cause| ScanProgress::Damaged(start, cause)));
        }
        if self.doubt.is_some() {
            return self.judge(schema, buffers).map_err(|need| buffers.ask_probe(need));
        }
        if self.resync.is_some() {
            return self.advance_unsized(schema, buffers, batch, seams);
        }
        if let Some(suspicion) = self.suspicion {
            return self.review(schema, buffers, suspicion).map_err(|need| buffers.ask_probe(need));
        }
        let (before, first) = (self.cursor.clock, batch.count);
        let stop = self.scan(schema, buffers, batch, if self.is_cleared { 1 } else { usize::MAX });
        let has_previous = !matches!(stop, Stop::End) && self.hold_back(before, first, stop, batch);
        Ok(match stop {
            Stop::BatchFull if batch.free().len() > usize::from(has_previous) => ScanProgress::More,
            Stop::BatchFull => ScanProgress::BatchFull,
            Stop::Halt(Halt::NeedMore(end)) => return Err(self.ask_up_to(end, buffers)),
            Stop::End if self.missing.0 == 0 => ScanProgress::Finished,
            Stop::End if self.missing.1 => self.damaged(Cause::PacketCut(self.missing.0)),
            Stop::End => ScanProgress::Damaged(
                self.extent.offset + self.extent.length,
                Cause::PacketCut(self.missing.0),
            ),
            Stop::Halt(Halt::Fault(fault)) => self.damaged(self.bad_event(fault)),
            Stop::Suspect(_) if self.extent.is_overlapped && self.missing.1 => {
                self.damaged(Cause::PacketCut(self.missing.0))
            }
            Stop::Suspect(time) => {
                self.suspicion = Some(TimeSuspicion { time, has_previous });
                ScanProgress::More
            }
        })
    }

    /// Takes back the last event of a scan that began at the index `first` of the batch and the time
    /// `before`, if the next can yet show its timestamp to be damaged.
    fn hold_back(&mut self, before: Cycles, first: usize, stop: Stop, batch: &mut Batch) -> bool {
        let count = batch.count - first;
        let was_cleared = count > 0 && std::mem::take(&mut self.is_cleared);
        let is_cut = self.extent.is_overlapped && self.missing.1;
        let has_failed = matches!(stop, Stop::Halt(Halt::Fault(_)));
        if count == 0 || was_cleared || is_cut || has_failed || self.cursor.guard == TimeGuard::OFF
        {
            return false;
        }
        batch.count = first;
        batch.count += hold_back_last(&mut self.cursor, before, &batch.free()[..count]);
        self.events -= 1;
        true
    }

    /// Compares an event that the guard has stopped at with those around it.
    #[cold]
    fn review(
        &mut self,
        schema: &Schema,
        buffers: &Buffers,
        suspicion: TimeSuspicion,
    ) -> Result<ScanProgress, Need> {
        let (TimeSuspicion { time, has_previous }, offset) = (suspicion, self.offset());
        let bytes = buffers.get(offset, PacketTimes::REVIEWED_BYTES)?;
        let bytes = &bytes[..bytes.len().min(PacketTimes::REVIEWED_BYTES)];
        let window = Window::new(bytes, self.cursor.position.floor_bytes());
        let stray = self.times.review(schema, (self.cursor, has_previous), window, &mut self.slots);
        self.suspicion = None;
        Ok(match stray {
            _ if has_previous && !matches!(stray, Some(StrayTime::WildBefore(_))) => {
                self.is_cleared = true;
                ScanProgress::More
            }
            Some(StrayTime::Wild(end) | StrayTime::WildBefore(end)) => {
                let length = end.ceil_bytes()
                    - std::mem::replace(&mut self.cursor.position, end).floor_bytes();
                let (content, cause) = (Content::Binary, Cause::WildTimestamp);
                ScanProgress::Notice(
                    offset,
                    NoticeKind::Gap(Gap { length, content, is_last: false, cause }),
                )
            }
            Some(StrayTime::Late(time)) => {
                (self.cursor.clock, self.is_cleared) = (time, true);
                let is_first = self.cursor.position.ceil_bytes() == self.head.len() as u64;
                match is_first || std::mem::replace(&mut self.reported_disorder, true) {
                    true => ScanProgress::More,
                    false => ScanProgress::Notice(
                        offset,
                        NoticeKind::OutOfOrder { breaks_format: self.times.is_bounded() },
                    ),
                }
            }
            None => {
                let cursor = Cursor { guard: TimeGuard::OFF, ..self.cursor };
                let trial = Trial::new(self.extent.offset, cursor, self.slots.clone());
                self.doubt = Some((trial, time));
                ScanProgress::More
            }
        })
    }

    /// Adds at most `most` events to the batch.
    #[inline]
    pub fn scan(
        &mut self,
        schema: &Schema,
        buffers: &Buffers,
        batch: &mut Batch,
        most: usize,
    ) -> Stop {
        let start = self.cursor.position.floor_bytes();
        let window =
            Window::new(buffers.of_events(self.is_unpacked).at(self.extent.offset + start), start);
        self.cursor.tag = batch.tag(self.extent.offset, self.cursor.stream, &self.head);
        let records = batch.free();
        let room = records.len().min(most);
        let (count, stop) =
            schema.program().scan(&mut self.cursor, window, &mut self.slots, &mut records[..room]);
        batch.count += count;
        self.events += count as u64;
        stop
    }

    pub fn offset(&self) -> u64 {
        self.extent.offset + self.cursor.position.floor_bytes()
    }

    pub fn ask_up_to(&self, end: Bits, buffers: &mut Buffers) -> Need {
        let insufficient = buffers.main.at(self.offset()).len();
        buffers.ask_main(Need::up_to(
            self.extent.offset + end.ceil_bytes(),
            self.offset(),
            insufficient,
        ))
    }

    fn damaged(&self, cause: Cause) -> ScanProgress {
        // A place in unpacked content is no place in the file.
        let offset = if self.is_unpacked {
            self.extent.offset + self.head.len() as u64
        } else {
            self.offset()
        };
        ScanProgress::Damaged(offset.min(self.extent.offset + self.extent.length), cause)
    }

    fn bad_event(&self, fault: Fault) -> Cause {
        Cause::BadEvent { packet: self.extent.offset, number: self.events + 1, fault }
    }

    /// Tracers do write events outside their packet's times. If the rest of the packet decodes,
    /// that is all that happened; if not, the damage starts at the strange event.
    #[cold]
    fn judge(&mut self, schema: &Schema, buffers: &Buffers) -> Result<ScanProgress, Need> {
        let (offset, rest) =
            (self.offset(), self.cursor.end.ceil_bytes() - self.cursor.position.floor_bytes());
        let Some((trial, time)) = &mut self.doubt else { return Ok(ScanProgress::More) };
        let blank = rest.min(BLANK_BYTES) as usize;
        let is_blank = trial.events == 0 && fill_length(buffers.get(offset, blank)?) >= blank;
        let is_sound = !is_blank
            && match trial.run(schema.program(), buffers, u64::MAX)? {
                TrialVerdict::Fault(Fault { kind: FaultKind::PastEnd(_), .. }) => self.missing.1,
                verdict => verdict == TrialVerdict::Sound,
            };
        let step_back = self.cursor.clock.0.checked_sub(time.0);
        (self.doubt, self.cursor.guard) = (None, TimeGuard::OFF);
        let is_first = self.cursor.position.ceil_bytes() == self.head.len() as u64;
        Ok(match step_back {
            _ if !is_sound => self.damaged(Cause::Implausible),
            // barectf stamps an event before it opens the packet that the event goes into.
            Some(cycles @ 1..) if !is_first => {
                ScanProgress::Notice(offset, NoticeKind::ClockStepsBack(cycles))
            }
            _ => ScanProgress::More,
        })
    }
}

/// A place in a packet whose header must be read again.
pub(super) struct Reentry {
    pub extent: PacketExtent,
    pub cursor: Cursor,
    pub times: PacketTimes,
    pub resync: Option<Box<Resync>>,
}
