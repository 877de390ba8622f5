//! Where events, packets and bytes are missing.

use super::{Measure, Pixels};
use crate::index::Chunk;
use crate::mark::TIMELESS;
use crate::{Item, Loss, Problem, Selection};

/// Beyond this many problems, the rest are only added up.
const LISTED: usize = 1000;

/// The problems that bear on a range of time. One that starts outside it counts in the nearest pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Losses {
    /// The sum of their losses.
    pub total: Loss,
    /// For each pixel, the number of problems and the sum of their losses.
    pub pixels: Vec<(u64, Loss)>,
    /// Up to 1,000 of them, each with the index of its stream.
    pub listed: Vec<(usize, Problem)>,
    range: Pixels,
    /// How many will be listed from the chunks that are to be read.
    promised: u64,
}

impl Losses {
    /// With no problems yet.
    pub fn new(range: Pixels) -> Self {
        let pixels = vec![Default::default(); range.count()];
        Self { total: Loss::default(), pixels, listed: Vec::new(), range, promised: 0 }
    }

    fn count(&mut self, pixel: usize, problems: u64, loss: Loss) {
        self.pixels[pixel].0 += problems;
        self.pixels[pixel].1 += loss;
        self.total += loss;
    }
}

impl Measure for Losses {
    fn narrow(&self, selection: &mut Selection) {
        self.range.narrow(selection);
        selection.filter = None;
    }

    fn must_read(&mut self, chunk: &Chunk, selection: &Selection) -> bool {
        let Some(problems) = chunk.problems.as_ref().filter(|_| chunk.may_have_problem(selection))
        else {
            return false;
        };
        let is_within = chunk.events > 0 && chunk.is_within(selection);
        match self.range.of_both(problems.times).filter(|_| is_within) {
            Some(pixel) if self.promised >= LISTED as u64 => {
                self.count(pixel, problems.count, problems.loss);
                false
            }
            _ => {
                self.promised += if is_within { problems.count } else { 0 };
                true
            }
        }
    }

    fn add(&mut self, item: &Item<'_>) {
        if let &Item::Problem(stream, problem) = item {
            self.count(self.range.of(problem.time.unwrap_or(TIMELESS)), 1, problem.loss);
            if self.listed.len() < LISTED {
                self.listed.push((stream, problem.clone()));
            }
        }
    }
}
