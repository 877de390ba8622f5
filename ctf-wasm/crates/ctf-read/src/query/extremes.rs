//! The lowest and the highest value of a field for each pixel, so that a plot loses no spike.

use super::{Measure, Pixels};
use crate::index::Chunk;
use crate::{Item, NumericField, Selection};

/// A field's extremes in each pixel. Both are NaN where it has no value, or only NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extremes {
    /// For each pixel.
    pub minima: Vec<f64>,
    /// For each pixel.
    pub maxima: Vec<f64>,
    pixels: Pixels,
    field: NumericField,
}

impl Extremes {
    /// With no values yet.
    pub fn new(pixels: Pixels, field: NumericField) -> Self {
        let none = vec![f64::NAN; pixels.count()];
        Self { minima: none.clone(), maxima: none, pixels, field }
    }
}

impl Measure for Extremes {
    fn narrow(&self, selection: &mut Selection) {
        self.pixels.narrow(selection);
    }

    fn must_read(&mut self, chunk: &Chunk, selection: &Selection) -> bool {
        chunk.may_hold(selection, |class| self.field.is_in(chunk.stream(), class as usize))
    }

    fn add(&mut self, item: &Item<'_>) {
        let &Item::Events(stream, ref events) = item else { return };
        self.pixels.split(events, |pixel, events| {
            let (low, high) = (&mut self.minima[pixel], &mut self.maxima[pixel]);
            for event in events.iter().filter(|event| self.field.is_in(stream, event.class_index()))
            {
                self.field.read(stream, &event, &mut |value| {
                    (*low, *high) = (low.min(value), high.max(value))
                });
            }
        });
    }
}
