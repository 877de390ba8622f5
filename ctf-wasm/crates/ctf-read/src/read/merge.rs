//! Merging the batches that the tracks have in hand.

use super::Order;
use super::tournament::{OUT, Tournament};
use super::track_reader::TrackReader;
use crate::Nanos;
use crate::mark::TrackPosition;
use std::ops::Range;

/// A rank, with its track in the low bits.
type RankKey = i128;

/// Ranks are kept within this, which any clock's times are, so that no difference of keys overflows.
const FARTHEST: i128 = 1 << 96;
/// In the tournament, this stands for any key too far above the base.
const FAR: u64 = OUT - 1;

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
    /// The key of the event after `next`, as the tournament has them. It is fetched early, since it is
    /// seldom in the cache.
    upcoming: u64,
    /// In packet order, the last packet and its rank.
    packet: Option<(TrackPosition, Nanos)>,
}

impl MergeQueue {
    #[inline(always)]
    fn narrow_key(&self, index: usize, base: RankKey) -> u64 {
        self.keys.get(index).map_or(OUT, |&key| narrow(key, base))
    }
}

/// One word compares twice as fast as two, and holds years of nanoseconds.
#[inline(always)]
fn narrow(key: RankKey, base: RankKey) -> u64 {
    u64::try_from(key.wrapping_sub(base)).map_or(FAR, |above| above.min(FAR))
}

pub(super) struct Merge {
    order: Order,
    queues: Vec<MergeQueue>,
    track_bits: u32,
    /// The key of each waiting track's next event, above `base`.
    ready: Tournament,
    /// None while a key may lie below it.
    base: Option<RankKey>,
}

impl Merge {
    pub fn new(order: Order, tracks: usize) -> Self {
        let (queues, track_bits) =
            (vec![MergeQueue::default(); tracks], tracks.next_power_of_two().ilog2());
        Self { order, queues, track_bits, ready: Tournament::new(tracks), base: None }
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
        let (MergeQueue { keys, next, packet, .. }, bits) =
            (&mut self.queues[track], self.track_bits);
        let key = |rank: Nanos| {
            (rank.0.clamp(-FARTHEST, FARTHEST) << (bits & 31) | track as RankKey) ^ inversion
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
        *next = 0;
        self.base.take_if(|base| keys[0] < *base);
        self.enter(track, self.base.unwrap_or_default());
    }

    fn enter(&mut self, track: usize, base: RankKey) {
        let queue = &mut self.queues[track];
        queue.upcoming = queue.narrow_key(queue.next + 1, base);
        self.ready.set(track, queue.narrow_key(queue.next, base));
    }

    /// Moves the base to just below the lowest key.
    #[cold]
    fn rebase(&mut self) -> RankKey {
        let lowest = self.queues.iter().filter_map(|queue| queue.keys.get(queue.next)).min();
        let base = lowest.map_or(0, |lowest| lowest >> self.track_bits << self.track_bits);
        (0..self.queues.len()).for_each(|track| self.enter(track, base));
        *self.base.insert(base)
    }

    /// Appends runs, in order, up to the first that ends its batch. Gives the track of that one.
    pub fn take(&mut self, runs: &mut Vec<EventRange>) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let (inversion, track_mask) = (self.inversion() as u64, (1 << self.track_bits) - 1);
        let (mut base, mut lowest) =
            (self.base.unwrap_or_else(|| self.rebase()), self.ready.lowest());
        loop {
            if lowest == FAR {
                (base, lowest) = (self.rebase(), self.ready.lowest());
            }
            let track = ((lowest ^ inversion) & track_mask) as usize;
            let queue = &mut self.queues[track];
            let first = queue.next;
            queue.next += 1;
            lowest = self.ready.set(track, queue.upcoming);
            // Where a track goes on winning, its whole run is found at once.
            if lowest == queue.upcoming && lowest < FAR {
                let rival = self.ready.set(track, OUT);
                let later = queue.keys[queue.next..].iter();
                queue.next += later.take_while(|&&key| narrow(key, base) < rival).count();
                lowest = self.ready.set(track, queue.narrow_key(queue.next, base));
            }
            queue.upcoming = queue.narrow_key(queue.next + 1, base);
            runs.push(EventRange { track, events: first..queue.next });
            if queue.next == queue.keys.len() {
                return Some(track);
            }
        }
    }
}
