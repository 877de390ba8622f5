//! Counting events for each pixel.

use super::{Measure, Pixels, known_counts};
use crate::index::Chunk;
use crate::{Item, Selection};

/// The number of events in each pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Density {
    /// For each pixel.
    pub events: Vec<u64>,
    pixels: Pixels,
}

impl Density {
    /// All at zero.
    pub fn new(pixels: Pixels) -> Self {
        Self { events: vec![0; pixels.count()], pixels }
    }
}

impl Measure for Density {
    fn narrow(&self, selection: &mut Selection) {
        self.pixels.narrow(selection);
    }

    fn must_read(&mut self, chunk: &Chunk, selection: &Selection) -> bool {
        let Some((pixel, counts)) =
            self.pixels.of_both(chunk.times).zip(known_counts(chunk, selection))
        else {
            return chunk.may_hold(selection, |_| true);
        };
        self.events[pixel] += counts.map(|(_, count)| count).sum::<u64>();
        false
    }

    fn add(&mut self, item: &Item<'_>) {
        if let Item::Events(_, events) = item {
            self.pixels
                .split(events, |pixel, events| self.events[pixel] += events.records().len() as u64);
        }
    }
}
