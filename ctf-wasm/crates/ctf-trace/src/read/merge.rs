//! Merging the batches that the tracks have in hand.

use super::Order;
use super::lane::Lane;
use crate::Nanos;
use crate::mark::Spot;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Consecutive events in the batch of one track.
#[derive(Clone)]
pub(super) struct Run {
    pub track: usize,
    pub events: Range<usize>,
}

#[derive(Clone, Default)]
struct Queue {
    /// What each event of the batch is merged by. The lowest comes first.
    ranks: Vec<Nanos>,
    /// The first that is in no run yet.
    next: usize,
    /// In packet order, the last packet and its rank.
    packet: Option<(Spot, Nanos)>,
}

pub(super) struct Merge {
    order: Order,
    queues: Vec<Queue>,
    /// The rank of each waiting track's next event, and what settles a tie.
    ready: BinaryHeap<Reverse<(Nanos, usize)>>,
}

impl Merge {
    pub fn new(order: Order, tracks: usize) -> Self {
        Self { order, queues: vec![Queue::default(); tracks], ready: BinaryHeap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }

    /// Takes the batch that `lane` has just yielded.
    pub fn add(&mut self, track: usize, lane: &Lane) {
        let (Queue { ranks, next, packet }, events) = (&mut self.queues[track], lane.events());
        let reached = (0..events.records().len()).map(|index| lane.reached(&events, index));
        ranks.clear();
        match self.order {
            Order::Backwards => ranks.extend(reached.map(|time| Nanos(!time.0))),
            Order::Packets => ranks.extend(reached.zip(events.iter()).map(|(time, event)| {
                let spot = Spot::at_packet(lane.stream(), event.packet_offset());
                packet.take_if(|(known, _)| *known != spot);
                packet.get_or_insert((spot, time)).1
            })),
            _ => ranks.extend(reached),
        }
        *next = 0;
        self.ready.push(Reverse((ranks[0], tie(self.order, track))));
    }

    /// Appends runs, in order, up to the first that ends its batch. Gives the track of that one.
    pub fn take(&mut self, runs: &mut Vec<Run>) -> Option<usize> {
        let Reverse((_, mut turn)) = self.ready.pop()?;
        loop {
            let track = tie(self.order, turn);
            let Queue { ranks, next, .. } = &mut self.queues[track];
            let rival = self.ready.peek_mut();
            let end = rival.as_deref().and_then(|Reverse(rival)| {
                (*next + 1..ranks.len()).find(|&index| (ranks[index], turn) > *rival)
            });
            runs.push(Run { track, events: *next..end.unwrap_or(ranks.len()) });
            let Some((end, mut rival)) = end.zip(rival) else {
                return Some(track);
            };
            *next = end;
            turn = std::mem::replace(&mut *rival, Reverse((ranks[end], turn))).0.1;
        }
    }
}

/// From a track to what settles its ties, and back.
fn tie(order: Order, track: usize) -> usize {
    if order == Order::Backwards { !track } else { track }
}
