//! Counting events for each pixel.

use super::{Measure, Pixels, known_counts};
use crate::index::Chunk;
use crate::{Item, Nanos, Selection};

/// The number of events in each pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Density {
    /// For each pixel.
    pub events: Vec<u64>,
    pixels: Pixels,
    blur: usize,
}

impl Density {
    /// All at zero.
    pub fn new(pixels: Pixels) -> Self {
        Self { events: vec![0; pixels.count()], pixels, blur: 0 }
    }

    /// Rather than read a chunk that covers up to this many pixels more than one, it spreads the
    /// chunk's events evenly over them.
    #[must_use]
    pub fn blurred(self, blur: usize) -> Self {
        Self { blur, ..self }
    }

    fn spread(&mut self, events: u64, (earliest, latest): (Nanos, Nanos)) {
        let (length, mut placed) = ((latest.0 - earliest.0 + 1) as f64, 0);
        for pixel in self.pixels.of(earliest)..=self.pixels.of(latest) {
            let share = (self.pixels.start_of(pixel + 1).0 - earliest.0) as f64 / length;
            let so_far = events.min((share * events as f64).round() as u64);
            self.events[pixel] += so_far - std::mem::replace(&mut placed, so_far);
        }
    }
}

impl Measure for Density {
    fn narrow(&self, selection: &mut Selection) {
        self.pixels.narrow(selection);
    }

    fn must_read(&mut self, chunk: &Chunk, selection: &Selection) -> bool {
        let is_narrow =
            |&(first, last): &_| self.pixels.of(last) - self.pixels.of(first) <= self.blur;
        let Some((times, counts)) =
            chunk.times.filter(is_narrow).zip(known_counts(chunk, selection))
        else {
            return chunk.may_hold(selection, |_| true);
        };
        self.spread(counts.map(|(_, count)| count).sum(), times);
        false
    }

    fn add(&mut self, item: &Item<'_>) {
        if let Item::Events(_, events) = item {
            self.pixels
                .split(events, |pixel, events| self.events[pixel] += events.records().len() as u64);
        }
    }
}
