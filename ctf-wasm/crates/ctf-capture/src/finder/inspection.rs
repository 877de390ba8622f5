//! Deciding whether a packet inside another cuts it short, or is only its payload or padding.
//!
//! That takes bytes from several places, and only one may be at hand at a time. So each answer is
//! kept before the next is asked for.

use super::Finder;
use super::search::Proof;
use crate::Schema;
use crate::packing::Packing;
use crate::source::{ByteSource, Need};
use crate::trial::{Trial, TrialVerdict, content_bytes, packet_guard};
use ctf_core::{Packet, Role};

#[derive(Default)]
pub(super) struct Inspection {
    /// Whether a valid header, or the end of the data, is right after the packet.
    pub is_followed: Option<bool>,
    /// Where the search for packets inside it goes on.
    pub searched: u64,
    suspect: Option<Suspect>,
}

/// A packet that may be only part of the one around it.
struct Suspect {
    start: u64,
    end: u64,
    /// It can be a payload only if the events around it decode, which is yet to be seen.
    awaits_trial: bool,
    trial: Option<Trial>,
}

impl Finder {
    /// The start of a packet before `end` that shows the current one to be cut short. `ends_well`
    /// says whether a packet, or the end of the data, is at `end`.
    pub(super) fn inner_packet(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        inspection: &mut Inspection,
        end: u64,
        ends_well: Result<bool, Need>,
    ) -> Result<Option<u64>, Need> {
        let content_end = self.offset + content_bytes(&self.packet);
        let is_doubtful = self.proof == Proof::GoodStart && inspection.is_followed == Some(false);
        let proof = if is_doubtful { Proof::GoodStart } else { Proof::Events };
        loop {
            if let Some(suspect) = &mut inspection.suspect {
                if suspect.awaits_trial
                    && !self.decodes_in_time(schema, source, &mut suspect.trial)?
                {
                    return Ok(Some(suspect.start));
                }
                suspect.awaits_trial = false;
                // After a cut, it is the inner packet that leads on to the next.
                if !ends_well?
                    && (suspect.end > end || self.is_boundary(schema, source, suspect.end)?)
                {
                    return Ok(Some(suspect.start));
                }
                inspection.suspect = None;
            }
            let Some(inner) = self.search(schema, source, &mut inspection.searched, end, proof)?
            else {
                return Ok(None);
            };
            let start = inspection.searched;
            let may_be_payload = start.saturating_add(content_bytes(&inner)) <= content_end;
            // Padding can hold what the tracer's buffer held before.
            let may_be_stale = start >= content_end && is_older(&inner, &self.packet);
            if !(may_be_payload || may_be_stale) {
                return Ok(Some(start));
            }
            inspection.searched = content_end.max(start + 1);
            inspection.suspect = Some(Suspect {
                start,
                end: start + inner.size.map_or(0, |(_, size)| size),
                awaits_trial: !may_be_stale,
                trial: None,
            });
        }
    }

    /// Whether a packet, or the end of the data, is at `offset`.
    fn is_boundary(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        offset: u64,
    ) -> Result<bool, Need> {
        Ok(source.end() == Some(offset) || self.header(schema, source, offset)?.is_ok())
    }

    /// Whether the whole of the current packet decodes, with believable times.
    fn decodes_in_time(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        trial: &mut Option<Trial>,
    ) -> Result<bool, Need> {
        let trial = match trial {
            Some(trial) => trial,
            None if Packing::hides_events(&self.packet) => return Ok(false),
            None => {
                // Reading other headers has overwritten this one's slots.
                self.header(schema, source, self.offset)?.ok();
                let mut started = self.trial(schema, self.offset, &self.packet);
                started.cursor.guard = packet_guard(&self.packet, started.cursor.clock);
                trial.insert(started)
            }
        };
        Ok(trial.run(schema.program(), source, u64::MAX)? == TrialVerdict::Sound
            && trial.cursor.position >= trial.cursor.end)
    }
}

fn is_older(packet: &Packet, than: &Packet) -> bool {
    let is_wide = packet.get(Role::Timestamp).is_some_and(|reading| reading.bits >= 48);
    is_wide
        && packet.stream == than.stream
        && packet.value(Role::StreamId) == than.value(Role::StreamId)
        && packet.value(Role::Timestamp) < than.value(Role::Timestamp)
}
