//! What a stream's events are usually like, learnt from those that are sure.
//!
//! Evidence is counted in bits: n bits say that an event explains some bytes 2^n times as well as
//! damage does.

use super::region::{Candidate, Region};
use std::collections::HashMap;
use std::mem;

/// The first bytes of a payload are enough to know its class by.
const PAYLOAD_BYTES: usize = 48;
/// Classes whose payloads are learnt, which bounds the memory.
const MOST_SHAPES: usize = 128;
/// How often a payload is unlike any before it, and how often time steps back.
const NOVEL: f32 = 1.0 / 256.0;
const BACKWARDS: f32 = 1.0 / 512.0;
/// How often an event has the class of the one before, or its step to within one part in `PERIODIC`.
const REPEATS: f32 = 0.125;
const PERIODIC: u64 = 256;
/// Steps are told apart by their number of binary digits.
const SIZES: usize = 65;

/// How often each byte was at one place of a payload.
#[derive(Clone)]
struct ByteCounts {
    counts: [u8; 256],
    total: u8,
    distinct: u8,
}

#[derive(Clone)]
pub(super) struct StreamHabits {
    pub events: u32,
    declared_classes: f32,
    classes: HashMap<u32, u32>,
    steps: [f32; SIZES],
    /// By class, and by the bit of its byte that the payload starts at.
    payloads: HashMap<(u32, u8), Vec<ByteCounts>>,
}

impl StreamHabits {
    pub fn new(declared_classes: u32) -> Self {
        let (classes, payloads) = Default::default();
        Self {
            events: 0,
            declared_classes: declared_classes as f32,
            classes,
            steps: [0.0; SIZES],
            payloads,
        }
    }

    /// About its size in memory.
    pub fn bytes(&self) -> usize {
        let places: usize = self.payloads.values().map(Vec::capacity).sum();
        mem::size_of::<Self>()
            + places * mem::size_of::<ByteCounts>()
            + self.classes.capacity() * 48
    }

    pub fn learn(&mut self, class: u32, step: Option<u64>, (phase, payload): (u8, &[u8])) {
        if self.events == u32::MAX {
            return;
        }
        self.events += 1;
        *self.classes.entry(class).or_default() += 1;
        if let Some(size) = step.map(size_of) {
            for (near, share) in [(size.saturating_sub(1), 0.25), (size, 0.5), (size + 1, 0.25)] {
                self.steps[near.min(SIZES - 1)] += share;
            }
        }
        if self.payloads.len() >= MOST_SHAPES && !self.payloads.contains_key(&(class, phase)) {
            return;
        }
        let places = self.payloads.entry((class, phase)).or_default();
        let length = payload.len().min(PAYLOAD_BYTES).max(places.len());
        places.resize(length, ByteCounts { counts: [0; 256], total: 0, distinct: 0 });
        for (place, &byte) in
            places.iter_mut().zip(payload).filter(|(place, _)| place.total < u8::MAX)
        {
            let count = &mut place.counts[usize::from(byte)];
            place.distinct += u8::from(*count == 0);
            (*count, place.total) = (*count + 1, place.total + 1);
        }
    }

    /// The evidence in the id and the payload of an event of this class.
    pub fn weigh(&self, class: u32, event: &Candidate, region: &Region<'_>) -> Weight {
        let seen = self.classes.get(&class).map_or(0.0, |&count| count as f32);
        let share = (seen + 8.0 / self.declared_classes) / (self.events as f32 + 8.0);
        let mut sum =
            if event.header.id_bits == 0 { 0.0 } else { event.id_surprise + share.log2() };
        let (phase, payload) = region.payload(event);
        let places = self.payloads.get(&(class, phase)).map_or(&[][..], Vec::as_slice);
        let mut best_start = (sum, 0);
        for ((place, index), length) in places.iter().zip(payload).zip(1..) {
            let count = f32::from(place.counts[usize::from(region.bytes[index])]);
            let unseen = f32::from(place.distinct) + 1.0;
            sum += ((count / region.chance(index) + unseen) / (f32::from(place.total) + unseen))
                .log2();
            if sum > best_start.0 {
                best_start = (sum, length);
            }
        }
        Weight {
            whole: sum.max(best_start.0 + NOVEL.log2()),
            start: best_start.0,
            start_bytes: best_start.1,
        }
    }

    /// The evidence in an event that is like the one before, while nothing is learnt of its class.
    pub fn for_repeat(&self, event: &Candidate, previous: &Candidate, region: &Region<'_>) -> f32 {
        if event.class != previous.class
            || event.class.is_none_or(|class| self.classes.contains_key(&class))
        {
            return 0.0;
        }
        let pairs = region.payload(event).1.zip(region.payload(previous).1).take(PAYLOAD_BYTES);
        let for_byte = |(index, earlier): (usize, usize)| {
            let is_same = region.bytes[index] == region.bytes[earlier];
            (0.5 + if is_same { 0.5 / region.chance(index) } else { 0.0 }).log2()
        };
        (REPEATS.log2() + pairs.map(for_byte).sum::<f32>()).max(0.0)
    }

    pub fn steps(&self) -> Steps {
        let total: f32 = self.steps.iter().sum();
        let trust = total / (total + 8.0) * 0.9;
        let usual = self.steps.map(|count| trust * count / total.max(1.0));
        // A gap can hide many events.
        let widened = |size: usize| (0..6).map(|more| usual[size.saturating_sub(more)] / 6.0).sum();
        Steps { usual: [usual, std::array::from_fn(widened)], unusual: 1.0 - trust }
    }
}

/// The evidence for an event.
pub(super) struct Weight {
    pub whole: f32,
    /// For its header and as many bytes of its payload as are like those of others.
    pub start: f32,
    pub start_bytes: u64,
}

/// The chance of each size of step: from one event to the next, and across a gap.
pub(super) struct Steps {
    usual: [[f32; SIZES]; 2],
    /// The share of steps that can be of any size.
    unusual: f32,
}

impl Steps {
    /// The binary logarithm of the chance of this very step in a timestamp of `bits` bits.
    pub fn likelihood(
        &self,
        step: u64,
        previous: Option<u64>,
        bits: u32,
        is_across_gap: bool,
    ) -> f32 {
        let chance = |step: u64| {
            let (size, usual) = (size_of(step), &self.usual[usize::from(is_across_gap)]);
            let any = self.unusual / (bits + 1) as f32;
            (usual[size] + any) / (1_u64 << size.saturating_sub(1)) as f32
        };
        let back = step.wrapping_neg() & u64::MAX >> (64 - bits);
        // After a gap, the target may have restarted.
        let restart = if is_across_gap { 0.02 / (bits as f32).exp2() } else { 0.0 };
        let repeated = previous.filter(|&previous| step.abs_diff(previous) <= previous / PERIODIC);
        let repeated =
            repeated.map_or(0.0, |previous| REPEATS / (2 * (previous / PERIODIC) + 1) as f32);
        (chance(step) + BACKWARDS * chance(back) + restart + repeated).log2()
    }
}

fn size_of(step: u64) -> usize {
    (64 - step.leading_zeros()) as usize
}
