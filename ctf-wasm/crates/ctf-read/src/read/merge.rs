//! Merging the batches that the tracks have in hand.

use super::Order;
use super::tournament::{OUT, RankKey, Tournament};
use super::track_reader::TrackReader;
use crate::Nanos;
use crate::mark::TrackPosition;
use std::ops::Range;

/// The low bits of a key hold its track. Any clock's times fit the rest.
const TRACK_BITS: u32 = 28;
const TRACK_MASK: RankKey = (1 << TRACK_BITS) - 1;

/// Consecutive events in the batch of one track.
#[derive(Clone)]
pub(super) struct EventRange {
    pub track: usize,
    pub events: Range<usize>,
}

#[derive(Clone, Default)]
struct MergeQueue {
    /// What each event of the batch is merged by. The lowest comes first.
    keys: Vec<RankKey>,
    /// The index of the first event that has not been merged.
    next: usize,
    /// The key of the event after `next`. It is fetched early, since it is seldom in the cache.
    upcoming: RankKey,
    /// In packet order, the last packet and its rank.
    packet: Option<(TrackPosition, Nanos)>,
}

pub(super) struct Merge {
    order: Order,
    queues: Vec<MergeQueue>,
    /// The key of each waiting track's next event.
    ready: Tournament,
}

impl Merge {
    pub fn new(order: Order, tracks: usize) -> Self {
        Self { order, queues: vec![MergeQueue::default(); tracks], ready: Tournament::new(tracks) }
    }

    pub fn is_empty(&self) -> bool {
        self.ready.lowest() == OUT
    }

    /// All ones if keys are inverted, so that the latest comes first.
    fn inversion(&self) -> RankKey {
        -RankKey::from(self.order == Order::Backwards)
    }

    /// Takes the batch that `track_reader` has just yielded.
    pub fn add(&mut self, track: usize, track_reader: &TrackReader) {
        let (inversion, events) = (self.inversion(), track_reader.events());
        let MergeQueue { keys, next, upcoming, packet } = &mut self.queues[track];
        let key = |rank: Nanos| {
            let farthest = (RankKey::MAX >> TRACK_BITS) - 1;
            (rank.0.clamp(-farthest, farthest) << TRACK_BITS | track as RankKey) ^ inversion
        };
        keys.clear();
        if self.order == Order::Packets {
            keys.extend(events.iter().enumerate().map(|(index, event)| {
                let position =
                    TrackPosition::at_packet(track_reader.stream(), event.packet_offset());
                packet.take_if(|(known, _)| *known != position);
                key(packet
                    .get_or_insert_with(|| (position, track_reader.picked.reached(&events, index)))
                    .1)
            }));
        } else {
            track_reader.picked.extend_reached(&events, keys, key);
        }
        (*next, *upcoming) = (0, keys.get(1).copied().unwrap_or(OUT));
        self.ready.set(track, keys[0]);
    }

    /// Appends runs, in order, up to the first that ends its batch. Gives the track of that one.
    pub fn take(&mut self, runs: &mut Vec<EventRange>) -> Option<usize> {
        let (inversion, mut lowest) = (self.inversion(), self.ready.lowest());
        while lowest != OUT {
            let track = ((lowest ^ inversion) & TRACK_MASK) as usize;
            let MergeQueue { keys, next, upcoming, .. } = &mut self.queues[track];
            let first = *next;
            let key_at = |index| keys.get(index).copied().unwrap_or(OUT);
            *next += 1;
            lowest = self.ready.set(track, *upcoming);
            // Where a track goes on winning, its whole run is found at once.
            if lowest == *upcoming && lowest != OUT {
                let rival = self.ready.set(track, OUT);
                *next += keys[*next..].iter().take_while(|&&key| key < rival).count();
                lowest = self.ready.set(track, key_at(*next));
            }
            *upcoming = key_at(*next + 1);
            runs.push(EventRange { track, events: first..*next });
            if *next == keys.len() {
                return Some(track);
            }
        }
        None
    }
}
