//! What each stream carries from one packet to the next: its clock and its counters.

use crate::time::{Arrival, Succession};
use crate::{NoticeKind, Schema};
use ctf_core::{Cycles, Packet, Role, limits};
use std::collections::HashMap;

/// Tells apart the streams that share a file or a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamKey {
    /// The index of the stream class.
    pub class: u32,
    /// The stream's id or, if it has none, its processor's.
    pub instance: Option<u64>,
}

impl StreamKey {
    /// What the stream is called, as in `stream_0_1`, where its class has this id.
    pub fn name(&self, class_id: u64) -> String {
        let instance = self.instance.map_or(String::new(), |id| format!("_{id}"));
        format!("{}{class_id}{instance}", Self::NAME_PREFIX)
    }

    /// [`StreamKey::name`] for a stream of one of the classes of `schema`.
    pub fn name_in(self, schema: &Schema) -> String {
        self.name(schema.metadata().streams[self.class as usize].id)
    }

    /// What every such name starts with.
    pub const NAME_PREFIX: &str = "stream_";

    /// The stream of a packet in a file. Unlike on a link, the processor is no part of the key.
    #[inline]
    pub fn in_file(packet: &Packet) -> Self {
        Self { class: packet.stream, instance: packet.value(Role::StreamId) }
    }

    /// The stream of a packet on a link.
    pub fn on_link(packet: &Packet) -> Self {
        Self {
            class: packet.stream,
            instance: packet.value(Role::StreamId).or(packet.value(Role::Cpu)),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct StreamCounters {
    pub key: StreamKey,
    pub clock: Cycles,
    pub succession: Succession,
    discarded: Option<u64>,
    sequence: Option<u64>,
    starts_late: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub counters: Vec<StreamCounters>,
    indexes: HashMap<StreamKey, usize>,
    latest: usize,
    /// Whether packets before its first were passed over.
    pub starts_late: bool,
    /// The clock of each stream before its first packet.
    pub first_clock: Cycles,
}

impl Ledger {
    pub fn resumed(counters: &[StreamCounters], starts_late: bool) -> Self {
        let indexes = counters.iter().map(|its| its.key).zip(0..).collect();
        Self { counters: counters.to_vec(), indexes, starts_late, ..Self::default() }
    }

    /// The index of the counters for this key, or `None` if a new key would be one stream too many.
    #[inline]
    pub fn open(&mut self, key: StreamKey, schema: &Schema, packet: &Packet) -> Option<usize> {
        if self.counters.get(self.latest).is_none_or(|its| its.key != key) {
            if self.counters.len() >= limits::STREAMS_PER_SOURCE && !self.indexes.contains_key(&key)
            {
                return None;
            }
            self.latest = *self.indexes.entry(key).or_insert_with(|| {
                self.counters.push(StreamCounters {
                    key,
                    clock: self.first_clock,
                    succession: Succession::new(schema, packet),
                    discarded: None,
                    sequence: None,
                    starts_late: self.starts_late,
                });
                self.counters.len() - 1
            });
        }
        Some(self.latest)
    }
}

impl StreamCounters {
    /// Compares a packet's counters with the last one's.
    #[inline]
    pub fn count(&mut self, packet: &Packet, mut notify: impl FnMut(NoticeKind)) {
        let rewinds =
            packet.time(Role::Timestamp, self.clock).is_some_and(|start| start < self.clock);
        // A narrow counter may well advance by over half its range; a wide one has gone back.
        let advance = |from: u64, to: u64, bits: u32| {
            let mask = u64::MAX >> (64 - bits.clamp(1, 64));
            Some(to.wrapping_sub(from) & mask)
                .filter(|&step| !(to < from && (rewinds || (bits >= 32 && step > mask / 2))))
        };
        let mut steps_back = false;
        let sequence = packet.get(Role::SequenceNumber);
        if let Some(now) = sequence {
            let bits = packet.sequence_bits();
            match self.sequence.replace(now.value).map(|last| advance(last, now.value, bits)) {
                None | Some(Some(1)) => {}
                // Some tracers declare the counter and leave it at zero.
                Some(Some(0)) if now.value == 0 && !rewinds => {}
                Some(None | Some(0)) => steps_back = true,
                Some(Some(step)) => notify(NoticeKind::LostPackets(step - 1)),
            }
        }
        if let Some(now) = packet.get(Role::DiscardedEvents) {
            // What a stream lost before the first packet at hand is not this data's loss.
            let is_late = self.starts_late || sequence.is_some_and(|reading| reading.value > 0);
            let start = if is_late { now.value } else { 0 };
            match advance(self.discarded.replace(now.value).unwrap_or(start), now.value, now.bits) {
                Some(0) => {}
                Some(lost) if !steps_back => notify(NoticeKind::LostEvents(lost)),
                _ => steps_back = true,
            }
        }
        if steps_back {
            notify(NoticeKind::CounterStepsBack);
        }
    }

    /// Sets the clock after a packet that ran from `start` to its `last` event. Its `end` can bridge
    /// a wrap that the next packet's narrow start would hide. `hidden` is what a silence before it hid.
    #[inline(always)]
    pub fn close(
        &mut self,
        packet: &Packet,
        (start, last, end): (Cycles, Cycles, Cycles),
        (hidden, arrival): (u64, Option<Arrival>),
    ) {
        let is_needed = packet.get(Role::Timestamp).is_none_or(|start| start.bits < 64);
        let step = end.0.saturating_sub(self.clock.0).saturating_add(hidden);
        self.succession.close(packet, [start, last], step, arrival);
        self.clock = if is_needed { end } else { last };
    }
}
