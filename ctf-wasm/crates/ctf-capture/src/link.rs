//! Taking whole, valid packets from a link.

use crate::finder::{Extent, Finder, Piece};
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::source::Source;
use crate::trial::{Trial, Verdict, content_bytes};
use crate::{Cause, Notice, NoticeKind, PackingFault, Schema, StreamKey};
use ctf_core::{Packet, Role};
use ctf_metadata::Uuid;
use std::collections::VecDeque;
use std::sync::Arc;

/// What became of received bytes. Each byte comes out once, in order, in a packet or as rejected.
#[derive(Debug)]
pub enum Output<'a> {
    /// A packet whose header is valid and whose events all decode.
    Packet {
        /// The stream that it belongs to.
        stream: StreamKey,
        /// The whole packet.
        bytes: &'a [u8],
        /// The number of its events.
        events: u64,
    },
    /// Bytes of no valid packet. A [`NoticeKind::Gap`] follows the last of them with the cause.
    Rejected(&'a [u8]),
    /// A gap, or a loss that the packets' counters show.
    Notice(Notice),
}

/// Received bytes that are not yet passed on.
#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    /// The offset of the first of them.
    start: u64,
    is_ended: bool,
}

impl Queue {
    fn received(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl Source for Queue {
    fn end(&self) -> Option<u64> {
        self.is_ended.then(|| self.received())
    }

    fn at(&self, offset: u64) -> &[u8] {
        let skipped = usize::try_from(offset - self.start).ok();
        skipped.and_then(|skipped| self.bytes.get(skipped..)).unwrap_or_default()
    }
}

/// Turns the bytes of a link into packets. Push bytes, then take outputs until there are none.
pub struct Capture {
    schema: Arc<Schema>,
    queue: Queue,
    finder: Finder,
    ledger: Ledger,
    slots: Vec<u64>,
    /// The last packet that had to be unpacked.
    plain: Vec<u8>,
    /// Bytes before this offset have come out.
    passed: u64,
    is_idle: bool,
    notices: VecDeque<Notice>,
}

impl Capture {
    /// Starts a capture of packets that `schema` describes.
    pub fn new(schema: Arc<Schema>) -> Self {
        Self {
            queue: Queue::default(),
            finder: Finder::for_link(&schema),
            ledger: Ledger::default(),
            slots: schema.slots(),
            plain: Vec::new(),
            passed: 0,
            is_idle: false,
            notices: VecDeque::new(),
            schema,
        }
    }

    /// Takes the next bytes from the link.
    pub fn push(&mut self, bytes: &[u8]) {
        self.queue.bytes.drain(..(self.passed - self.queue.start) as usize);
        self.queue.start = self.passed;
        self.queue.bytes.extend_from_slice(bytes);
        self.is_idle = false;
    }

    /// Says that the link has fallen silent. A whole packet no longer waits to see what follows it.
    pub fn idle(&mut self) {
        self.is_idle = true;
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self) {
        self.queue.is_ended = true;
    }

    /// The next output, or `None` until there is more input.
    pub fn next_output(&mut self) -> Option<Output<'_>> {
        loop {
            let settled = self.finder.settled();
            if settled > self.passed {
                return Some(Output::Rejected(self.pass(settled)));
            }
            if let Some(notice) = self.notices.pop_front() {
                return Some(Output::Notice(notice));
            }
            match self.next_piece() {
                Some(Piece::Packet(extent)) => match self.accept(extent) {
                    Ok((stream, events)) => {
                        return Some(Output::Packet {
                            stream,
                            bytes: self.pass(extent.offset + extent.length),
                            events,
                        });
                    }
                    Err(cause) => self.finder.abandon(&self.schema, extent.offset, cause),
                },
                Some(Piece::Gap(offset, gap)) => {
                    self.notices.push_back(Notice {
                        offset,
                        time: None,
                        kind: NoticeKind::Gap(gap),
                    });
                }
                None if self.finder.settled() > self.passed => {}
                Some(Piece::End) | None => return None,
            }
        }
    }

    fn next_piece(&mut self) -> Option<Piece> {
        self.finder.next(&self.schema, &self.queue).ok().or_else(|| {
            self.finder
                .awaited_end()
                .filter(|&end| self.is_idle && end <= self.queue.received())?;
            self.queue.is_ended = true;
            let piece = self.finder.next(&self.schema, &self.queue);
            self.queue.is_ended = false;
            piece.ok()
        })
    }

    fn pass(&mut self, end: u64) -> &[u8] {
        let start = std::mem::replace(&mut self.passed, end);
        &self.queue.at(start)[..(end - start) as usize]
    }

    /// Returns the packet's stream and the number of its events.
    fn accept(&mut self, Extent { offset, length, .. }: Extent) -> Result<(StreamKey, u64), Cause> {
        let (program, packet) = (self.schema.program(), &self.finder.packet);
        let (_, size) = packet.size.ok_or(Cause::Limit("a packet's size"))?;
        if length < size {
            return Err(Cause::PacketCut(size - length));
        }
        if let Some(found) = foreign_uuid(&self.schema, packet, self.queue.at(offset)) {
            return Err(Cause::ForeignUuid(found));
        }
        if program.needs_packet_slots(packet.stream) {
            program.read_packet(self.queue.at(offset), &mut self.slots).ok();
        }
        let instance = packet.value(Role::StreamId).or(packet.value(Role::Cpu));
        let key = StreamKey { class: packet.stream, instance };
        let cursor = program.cursor(packet, self.ledger.clock(key));
        let mut trial = Trial { offset: 0, cursor, slots: self.slots.clone(), events: 0 };
        let mut bytes = self.queue.at(offset);
        if let Some(packing) = Packing::of(packet) {
            bytes = &bytes[..content_bytes(packet) as usize];
            packing.verify(packet, bytes, &self.schema).map_err(Cause::Packing)?;
            if Packing::hides_events(packet) {
                let key = self.schema.key.as_ref();
                match packing.unpack(bytes, false, key, &mut trial.cursor, &mut self.plain) {
                    // Whoever captures need not be trusted with the key.
                    Err(PackingFault::NoKey) => trial.cursor.end = trial.cursor.position,
                    unpacked => unpacked.map_err(Cause::Packing)?,
                }
                bytes = &self.plain;
            }
        }
        if let Ok(Verdict::Fault(fault)) = trial.run(&program, &bytes, u64::MAX) {
            return Err(Cause::BadEvent { packet: offset, number: trial.events + 1, fault });
        }
        let account = self.ledger.open(key).ok_or(Cause::Limit("the number of streams"))?;
        let account = &mut self.ledger.accounts[account];
        account.count(packet, |kind| {
            self.notices.push_back(Notice {
                offset,
                time: self.schema.nanos(packet.stream, cursor.clock),
                kind,
            });
        });
        account.close(packet, trial.cursor.clock);
        Ok((key, trial.events))
    }
}

/// The UUID of the packet that `bytes` starts with, if the metadata has another.
pub(crate) fn foreign_uuid(schema: &Schema, packet: &Packet, bytes: &[u8]) -> Option<Uuid> {
    let (expected, found) = (schema.metadata().uuid?, Uuid::from_bytes(*packet.uuid(bytes)?));
    (found != expected).then_some(found)
}
