//! Taking whole, valid packets from a link.

use super::output::{Accepted, Output, Sink, Stamps};
use super::queue::Queue;
use super::succession::Predecessor;
use super::timeline::{Moment, Passage};
use crate::finder::{Extent, Finder, Piece};
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::source::Source;
use crate::trial::{Trial, Verdict, content_bytes, packet_guard};
use crate::{Cause, Notice, NoticeKind, PackingFault, Schema, StreamKey};
use ctf_core::{Cursor, Cycles, Packet, Role};

pub(super) struct Packets {
    finder: Finder,
    ledger: Ledger,
    /// For each account of the ledger.
    predecessors: Vec<Predecessor>,
    slots: Vec<u64>,
    /// The last packet that had to be unpacked.
    plain: Vec<u8>,
    /// Where the link last lost bytes.
    cuts: Vec<u64>,
    follows_gap: bool,
    keeps_undecodable: bool,
}

impl Packets {
    pub fn new(schema: &Schema, start: u64, keeps_undecodable: bool) -> Self {
        let (ledger, predecessors, slots, plain, cuts) = Default::default();
        let finder = Finder::for_link(schema, start);
        Self {
            finder,
            ledger,
            predecessors,
            slots,
            plain,
            cuts,
            follows_gap: false,
            keeps_undecodable,
        }
    }

    /// Goes on with metadata that has more classes.
    pub fn grow(&mut self, schema: &Schema) {
        self.finder.adopt(schema);
    }

    pub fn awaited_end(&self) -> Option<u64> {
        self.finder.awaited_end()
    }

    pub fn cut(&mut self, queue: &Queue) {
        self.cuts.retain(|&cut| cut > queue.passed && cut < queue.received());
        self.cuts.push(queue.received());
    }

    /// Passes on all that can be decided. A packet that ends by `overdue` waits for nothing after it.
    pub fn drain(&mut self, schema: &Schema, queue: &mut Queue, overdue: u64, sink: Sink<'_>) {
        loop {
            let piece = self.finder.next(schema, queue).ok().or_else(|| {
                self.finder.awaited_end().filter(|&end| end <= overdue)?;
                let end = queue.end.replace(queue.received());
                let piece = self.finder.next(schema, queue);
                queue.end = end;
                piece.ok()
            });
            let settled = match &piece {
                Some(Piece::Packet(extent)) => extent.offset,
                _ => self.finder.settled(),
            };
            if settled > queue.passed {
                sink(Output::Rejected(queue.pass(settled)));
            }
            match piece {
                Some(Piece::Packet(extent)) => {
                    if let Err(cause) = self.accept(schema, queue, extent, sink) {
                        self.finder.abandon(schema, extent.offset, cause);
                    }
                }
                Some(Piece::Gap(offset, gap)) => {
                    self.follows_gap = true;
                    sink(Output::Notice(Notice { offset, time: None, kind: NoticeKind::Gap(gap) }));
                }
                Some(Piece::End) | None => return,
            }
        }
    }

    fn accept(
        &mut self,
        schema: &Schema,
        queue: &mut Queue,
        extent: Extent,
        sink: Sink<'_>,
    ) -> Result<(), Cause> {
        let (offset, end) = (extent.offset, extent.offset.saturating_add(extent.length));
        let packet = &self.finder.packet;
        let key = StreamKey::on_link(packet);
        let mut before = self.ledger.clock(key);
        let (mut cursor, mut events, mut first) =
            self.validate(schema, queue, extent, before, sink)?;
        let packet = &self.finder.packet;
        let mut account = self.ledger.open(key).ok_or(Cause::TOO_MANY_STREAMS)?;
        self.predecessors.resize_with(self.ledger.accounts.len(), Default::default);
        if self.predecessors[account].is_repeated_by(packet) {
            return Err(Cause::Repeated);
        }

        let (facts, arrived) = (&schema.streams[key.class as usize], queue.arrival(end));
        let bits = packet
            .get(Role::Timestamp)
            .map(|begin| begin.bits)
            .or(facts.timestamp_bits)
            .unwrap_or(0);
        let ahead = last_reading(packet, cursor.clock).0.saturating_sub(first.0);
        let start = Moment { cycles: first, bits, arrived, ahead };
        let hertz = facts.clock.map_or(1, |clock| clock.frequency());
        let passage = self.predecessors[account].passage(
            packet,
            start,
            hertz,
            std::mem::take(&mut self.follows_gap),
        );
        if passage == Passage::Restart {
            sink(Output::Restart);
            (self.ledger, self.predecessors) = (Ledger::default(), vec![Predecessor::default()]);
            account = self.ledger.open(key).unwrap_or(0);
            before = Cycles(0);
            (cursor, events, first) = self.validate(schema, queue, extent, before, &mut |_| {})?;
        }
        let (packet, time) = (&self.finder.packet, schema.nanos(key.class, cursor.clock));
        let mut notify = |kind| sink(Output::Notice(Notice { offset, time, kind }));
        if let Passage::HiddenWraps(count) = passage {
            notify(NoticeKind::HiddenWraps(count));
        }
        self.ledger.accounts[account].count(packet, notify);
        self.ledger.accounts[account].close(packet, cursor.clock);
        let cycles = self.ledger.accounts[account].clock;
        self.predecessors[account].replace(packet, Moment { cycles, ..start });
        let (last, hidden_wraps) = (last_reading(packet, cursor.clock), passage.hidden_wraps());
        sink(Output::Accepted(Accepted {
            stream: key,
            bytes: queue.pass(end),
            is_packet: true,
            events,
            stamps: Stamps { before, first, last, bits, hidden_wraps },
            arrived,
        }));
        Ok(())
    }

    /// Returns the cursor after the packet's events, their number, and the time that it starts at.
    fn validate(
        &mut self,
        schema: &Schema,
        queue: &Queue,
        Extent { offset, length, is_followed, .. }: Extent,
        clock: Cycles,
        sink: Sink<'_>,
    ) -> Result<(Cursor, u64, Cycles), Cause> {
        let (program, packet, received) = (schema.program(), &self.finder.packet, queue.at(offset));
        let (_, size) = packet.size.ok_or(Cause::PACKET_TOO_LARGE)?;
        if length < size {
            return Err(Cause::PacketCut(size - length));
        }
        if let Some(found) = schema.foreign_uuid(packet, received) {
            return Err(Cause::ForeignUuid(found));
        }
        self.slots.resize(program.slots, 0);
        if program.needs_packet_slots(packet.stream) {
            program.read_packet(received, &mut self.slots).ok();
        }
        let (mut cursor, mut bytes) = (program.cursor(packet, clock), received);
        let packing = Packing::of(packet);
        if let Some(packing) = packing {
            bytes = &bytes[..content_bytes(packet) as usize];
            packing.verify(packet, bytes, schema).map_err(Cause::Packing)?;
            if Packing::hides_events(packet) {
                match packing.unpack(
                    bytes,
                    false,
                    schema.key.as_ref(),
                    &mut cursor,
                    &mut self.plain,
                ) {
                    // Whoever captures need not be trusted with the key.
                    Err(PackingFault::NoKey) => cursor.end = cursor.position,
                    unpacked => unpacked.map_err(Cause::Packing)?,
                }
                bytes = &self.plain;
            }
        }
        if !packing.is_some_and(|packing| packing.has_checksum()) {
            // A link loses whole transfers, which can join the halves of two packets of one size.
            if self.cuts.iter().any(|&cut| offset < cut && cut < offset + content_bytes(packet)) {
                return Err(Cause::LinkLoss);
            }
            // Bytes that were put into a packet show as stray bytes after it, and as wild times.
            if !is_followed {
                cursor.guard.latest = packet_guard(packet, cursor.clock).latest;
            }
        }
        let mut trial =
            Trial { offset: 0, cursor, slots: std::mem::take(&mut self.slots), events: 0 };
        let first = if packet.get(Role::Timestamp).is_some() {
            cursor.clock
        } else {
            trial.first_time(program, bytes)
        };
        let verdict = trial.run(program, &bytes, u64::MAX);
        self.slots = trial.slots;
        let cause = match verdict {
            Ok(Verdict::Fault(fault)) => {
                Cause::BadEvent { packet: offset, number: trial.events + 1, fault }
            }
            Ok(Verdict::Suspect) => Cause::Implausible,
            _ => return Ok((trial.cursor, trial.events, first)),
        };
        sink(Output::Undecodable(&received[..size as usize], &cause));
        if self.keeps_undecodable { Ok((trial.cursor, trial.events, first)) } else { Err(cause) }
    }
}

/// The end of a packet whose last event is at `clock`. A crash leaves that field at zero.
fn last_reading(packet: &Packet, clock: Cycles) -> Cycles {
    let end = packet.time(Role::EndTimestamp, clock);
    end.filter(|_| packet.value(Role::EndTimestamp) != Some(0)).map_or(clock, |end| end.max(clock))
}

/// Whether any stream class says how large its packets are.
pub(super) fn are_sized(schema: &Schema) -> bool {
    let metadata = schema.metadata();
    let has = |root, role| metadata.with_role(root, role).is_some();
    let is_sized = |root| has(root, Role::TotalSize) || has(root, Role::ContentSize);
    metadata.streams.iter().any(|stream| is_sized(stream.packet_context))
}
