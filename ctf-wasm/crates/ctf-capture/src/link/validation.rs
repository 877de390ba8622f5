//! Decoding a whole packet from a link, to learn whether it is sound.

use crate::finder::PacketExtent;
use crate::packing::Packing;
use crate::time::{PacketTimes, StrayTime};
use crate::trial::{Trial, TrialVerdict, content_bytes};
use crate::{Cause, PackingFault, Schema};
use ctf_core::{Bits, Cursor, Cycles, Packet, TimeGuard, Window};

/// What decoding a packet's events shows.
pub(super) struct PacketCheck {
    pub events: u64,
    /// The time of the last intact event.
    pub last: Cycles,
    /// Why not all events are intact.
    pub flaw: Option<Cause>,
    pub is_out_of_order: bool,
}

#[derive(Default)]
pub(super) struct Validator {
    slots: Vec<u64>,
    /// The last packet that had to be unpacked.
    plain: Vec<u8>,
}

impl Validator {
    /// `received` starts with `packet`, which is whole. It fails if the packet cannot be trusted at all.
    pub fn decode(
        &mut self,
        schema: &Schema,
        (packet, received): (&Packet, &[u8]),
        extent: PacketExtent,
        times: PacketTimes,
    ) -> Result<PacketCheck, Cause> {
        let program = schema.program();
        self.slots.resize(program.slots, 0);
        if program.needs_packet_slots(packet.stream) {
            schema.read_packet(received, &mut self.slots).ok();
        }
        let mut cursor = program.cursor(packet, times.begin());
        (cursor.clock, cursor.guard) = (times.begin(), times.guard());
        let (mut bytes, packing) = (received, Packing::of(packet));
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
                (bytes, cursor.guard) = (&self.plain, TimeGuard::OFF);
            }
        }
        // Bytes that were put into a packet show as stray bytes after it, and as wild times.
        let may_be_stretched =
            !(extent.is_followed || packing.is_some_and(|its| its.has_checksum()));
        let mut trial = Trial::new(0, cursor, std::mem::take(&mut self.slots));
        let (mut flaw, mut is_out_of_order) = (None, false);
        loop {
            trial.previous = None;
            match trial.run(program, &bytes, u64::MAX) {
                Ok(TrialVerdict::Suspect) => {}
                Ok(TrialVerdict::Fault(fault)) => {
                    let (packet, number) = (extent.offset, trial.events + 1);
                    break flaw = Some(Cause::BadEvent { packet, number, fault });
                }
                _ => break,
            }
            match review(schema, &times, &mut trial, bytes) {
                Some(StrayTime::Late(time)) => {
                    is_out_of_order |= trial.events > 0;
                    trial.cursor.clock = time;
                }
                Some(StrayTime::Wild(end) | StrayTime::WildBefore(end)) => {
                    (trial.cursor.position, flaw) = (end, Some(Cause::WildTimestamp));
                }
                None if may_be_stretched && trial.cursor.guard.longest_step < u64::MAX => {
                    trial.cursor.guard.longest_step = u64::MAX;
                }
                None if may_be_stretched => break flaw = Some(Cause::Implausible),
                None => trial.cursor.guard = TimeGuard::OFF,
            }
        }
        self.slots = trial.slots;
        Ok(PacketCheck { events: trial.events, last: trial.cursor.clock, flaw, is_out_of_order })
    }
}

/// Judges a suspect timestamp as a reader of the packet will. If the event before is the damaged one, it takes `trial` back.
fn review(
    schema: &Schema,
    times: &PacketTimes,
    trial: &mut Trial,
    bytes: &[u8],
) -> Option<StrayTime> {
    let mut look = |cursor: Cursor, has_previous| {
        let start = cursor.position.floor_bytes();
        let rest = &bytes[start as usize..];
        let window = Window::new(&rest[..rest.len().min(PacketTimes::REVIEWED_BYTES)], start);
        times.review(schema, (cursor, has_previous), window, &mut trial.slots)
    };
    let before = |(position, clock): (Bits, Cycles)| Cursor { position, clock, ..trial.cursor };
    if let Some(cursor) = trial.previous.map(before)
        && let stray @ Some(StrayTime::WildBefore(_)) = look(cursor, true)
    {
        (trial.cursor, trial.events) = (cursor, trial.events - 1);
        return stray;
    }
    look(trial.cursor, false)
}
