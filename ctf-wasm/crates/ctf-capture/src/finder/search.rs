//! Looking for a packet where none is expected.

use super::Finder;
use crate::Schema;
use crate::packing::Packing;
use crate::source::{ByteSource, Need};
use crate::trial::{LOOKAHEAD, TrialVerdict, packet_guard};
use ctf_core::Packet;

/// What must bear out a magic number and a valid header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    /// Nothing, since the caller decodes each packet whole.
    Header,
    /// A few events, since a file keeps the good start of a bad packet.
    GoodStart,
    /// All the events in sight.
    Events,
}

const GOOD_START: u64 = 2;

impl Finder {
    /// Moves `from` to the next convincing packet that starts before `limit`, or else to `limit`.
    pub(super) fn search(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        from: &mut u64,
        limit: u64,
        proof: Proof,
    ) -> Result<Option<Packet>, Need> {
        while *from < limit {
            if let Some(magic) = &schema.magic {
                let overlap = magic.needle().len() - 1;
                let bytes = source.get(*from, overlap + 1)?;
                let bytes = &bytes[..(limit - *from)
                    .saturating_add(overlap as u64)
                    .min(bytes.len() as u64) as usize];
                let Some(found) = magic.find(bytes) else {
                    *from = if bytes.len() > overlap {
                        *from + (bytes.len() - overlap) as u64
                    } else {
                        limit
                    };
                    continue;
                };
                *from += found as u64;
            }
            let found = match proof == Proof::Header && schema.magic.is_some() {
                true => self.header(schema, source, *from)?.ok(),
                false => self.confirm(schema, source, *from, proof)?,
            };
            if let Some(packet) = found {
                return Ok(Some(packet));
            }
            *from += 1;
        }
        Ok(None)
    }

    fn confirm(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        offset: u64,
        proof: Proof,
    ) -> Result<Option<Packet>, Need> {
        let Ok(packet) = self.header(schema, source, offset)? else { return Ok(None) };
        let trial_end = offset + packet.head.ceil_bytes() + LOOKAHEAD as u64;
        // A trial starts again after a `Need`, so all that it reads must be in one piece.
        let whole =
            |need: Need| Need { offset, length: (need.offset - offset) as usize + need.length };
        let mut trial = self.trial(schema, offset, &packet);
        if schema.magic.is_none() {
            trial.cursor.guard = packet_guard(&packet, trial.cursor.clock);
        }
        let is_packed = Packing::hides_events(&packet);
        let is_sound = is_packed
            || trial.run(schema.program(), source, trial_end).map_err(whole)?
                == TrialVerdict::Sound;
        let starts_well =
            proof == Proof::GoodStart && schema.magic.is_some() && trial.events >= GOOD_START;
        if !(is_sound || starts_well) {
            return Ok(None);
        }
        if schema.magic.is_some() {
            return Ok(Some(packet));
        }
        // With no magic number, it takes events, and a next packet where this one says that it ends.
        let is_convincing = match packet.size.map(|(_, size)| offset + size) {
            _ if trial.events == 0 && !is_packed => false,
            Some(end) if source.end().is_some_and(|last| last <= end) => source.end() == Some(end),
            Some(end) if end < trial_end => {
                self.header(schema, source, end).map_err(whole)?.is_ok()
            }
            _ => trial.events >= 16,
        };
        Ok(is_convincing.then_some(packet))
    }
}
