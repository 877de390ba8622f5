//! Putting back in order the packets that a network has swapped.

use crate::{Schema, StreamKey};
use ctf_core::{Role, limits};
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

/// A packet waits for those that it overtook until this many more have come, or this long.
const WINDOW: usize = 64;
const LONGEST_HOLD: Duration = Duration::from_millis(200);

/// What leaves a [`Reorderer`].
#[derive(Debug, PartialEq, Eq)]
pub enum Ordered<'a> {
    /// The next bytes.
    Bytes(&'a [u8]),
    /// A packet that is a repeat, or whose turn has passed.
    Late(&'a [u8]),
}

#[derive(Default)]
struct HeldPackets {
    /// By rank, with the time that each came.
    held: BTreeMap<i128, (Duration, Vec<u8>)>,
    newest: Option<i128>,
    /// The ranks of the last packets to leave.
    released: VecDeque<i128>,
}

impl HeldPackets {
    fn release_while(&mut self, is_due: impl Fn(&Self) -> bool, sink: &mut dyn FnMut(Ordered<'_>)) {
        while let Some((rank, (_, bytes))) = is_due(self).then(|| self.held.pop_first()).flatten() {
            self.released.drain(..self.released.len().saturating_sub(WINDOW));
            self.released.push_back(rank);
            sink(Ordered::Bytes(&bytes));
        }
    }
}

/// Orders each stream's packets by sequence number, or else by time. Datagrams that are not whole
/// packets pass as they come.
#[derive(Default)]
pub struct Reorderer {
    streams: BTreeMap<StreamKey, HeldPackets>,
}

impl Reorderer {
    /// Takes whole datagrams that came at the host's time `now`.
    pub fn push(
        &mut self,
        schema: &Schema,
        mut bytes: &[u8],
        now: Duration,
        sink: &mut dyn FnMut(Ordered<'_>),
    ) {
        let (program, mut slots) = (schema.program(), schema.slots());
        while let Ok(packet) = program.read_packet(bytes, &mut slots) {
            let counter =
                packet.value(Role::SequenceNumber).map(|number| (number, packet.sequence_bits()));
            let time = packet.get(Role::Timestamp).map(|begin| (begin.value, begin.bits));
            let split =
                packet.size.and_then(|(_, size)| bytes.split_at_checked(size.try_into().ok()?));
            let (Some((value, bits)), Some((whole, rest))) = (counter.or(time), split) else {
                break;
            };
            if self.streams.len() >= limits::STREAMS_PER_SOURCE {
                break;
            }
            let key = StreamKey::on_link(&packet);
            let stream = self.streams.entry(key).or_default();
            let spare = 128 - bits.clamp(1, 64);
            let rank = stream.newest.map_or(value.into(), |newest| {
                newest + ((i128::from(value) - newest) << spare >> spare)
            });
            let is_passed = stream.released.back().is_some_and(|&last| rank <= last);
            let is_recent =
                value > 0 && stream.released.front().is_some_and(|&oldest| rank > oldest);
            let twin = stream.held.get(&rank).map(|(_, held)| held == whole);
            if twin == Some(true)
                || (is_passed && is_recent && stream.released.back() != Some(&rank))
            {
                sink(Ordered::Late(whole));
            } else if is_passed || twin.is_some() {
                // The target restarted, or its packets cannot be told apart. Nothing may overtake.
                self.release_all(sink);
                self.streams.clear();
                sink(Ordered::Bytes(whole));
                self.streams.entry(key).or_default().released.push_back(value.into());
            } else {
                stream.newest = stream.newest.max(Some(rank));
                stream.held.insert(rank, (now, whole.to_vec()));
                stream.release_while(|stream| stream.held.len() > WINDOW, sink);
            }
            bytes = rest;
        }
        if !bytes.is_empty() {
            self.release_all(sink);
            sink(Ordered::Bytes(bytes));
        }
    }

    /// Gives up waiting where that has gone on too long by `now`.
    pub fn release_overdue(&mut self, now: Duration, sink: &mut dyn FnMut(Ordered<'_>)) {
        let is_due = |stream: &HeldPackets| {
            stream.held.values().any(|(came, _)| now.saturating_sub(*came) >= LONGEST_HOLD)
        };
        self.streams.values_mut().for_each(|stream| stream.release_while(is_due, sink));
    }

    /// Gives up all waiting.
    pub fn release_all(&mut self, sink: &mut dyn FnMut(Ordered<'_>)) {
        self.release_overdue(Duration::MAX, sink);
    }
}
