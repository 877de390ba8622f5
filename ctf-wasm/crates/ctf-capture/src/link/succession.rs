//! How a packet follows the last of its stream.

use super::timeline::{Moment, Passage, Timeline};
use ctf_core::{Packet, Role};

/// What the last packet of a stream said.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Predecessor {
    packet: Option<Packet>,
    pub timeline: Timeline,
}

impl Predecessor {
    /// Whether `packet` has the same header, with a counter or times that should have moved on.
    pub fn is_repeated_by(&self, packet: &Packet) -> bool {
        let spans_time = packet
            .value(Role::Timestamp)
            .zip(packet.value(Role::EndTimestamp))
            .is_some_and(|(begin, end)| begin < end);
        let is_wide = packet.get(Role::Timestamp).is_some_and(|begin| begin.bits >= 32);
        let is_counted = packet.value(Role::SequenceNumber).is_some_and(|number| number > 0);
        (is_counted || (spans_time && is_wide)) && self.packet.as_ref() == Some(packet)
    }

    /// One counter alone can wrap or be damaged, so the sequence number and the clock must agree.
    pub fn passage(
        &self,
        packet: &Packet,
        start: Moment,
        hertz: u64,
        follows_gap: bool,
    ) -> Passage {
        let Some(last) = &self.packet else { return Passage::Unknown };
        let clock = match (packet.get(Role::Timestamp), last.value(Role::Timestamp)) {
            (Some(begin), Some(before)) if begin.bits >= 64 && begin.value < before => {
                Passage::Restart
            }
            _ => self.timeline.passage(start, hertz, follows_gap),
        };
        let (Some(now), Some(before)) =
            (packet.get(Role::SequenceNumber), last.value(Role::SequenceNumber))
        else {
            return clock;
        };
        let bits = packet.sequence_bits().clamp(1, 64);
        let step = now.value.wrapping_sub(before) & u64::MAX >> (64 - bits);
        let is_reset = now.value == 0
            && before > 0
            && (bits >= 16 || (clock != Passage::Forwards && follows_gap));
        match clock {
            Passage::Restart if step == 1 => Passage::Unknown,
            _ if step == 1 => clock,
            _ if is_reset && (bits >= 32 || before >> (bits - 1) == 0 || follows_gap) => {
                Passage::Restart
            }
            Passage::Unknown | Passage::HiddenWraps(_) if bits >= 32 && now.value < before / 2 => {
                Passage::Restart
            }
            _ => clock,
        }
    }

    pub fn replace(&mut self, packet: &Packet, end: Moment) {
        self.packet = Some(*packet);
        self.timeline.advance(end);
    }
}
