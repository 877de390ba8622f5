//! How figures vary within a run, from their values in equal slices of its time.
//!
//! Neighbouring instances depend on each other, so their own spread would promise too much. Slices
//! are long enough to be nearly independent.

use super::histogram::Sums;
use super::variation::{DurationVariation, Variation};
use ctf_model::analyzer::Time;

/// A run has from half as many slices to this many, however long it is.
const MOST: Time = 32;

/// Where the slices lie. When there would be too many, each two become one.
#[derive(Clone, Copy)]
pub(super) struct Slicer {
    origin: Time,
    width: Time,
    /// Of the slice under way.
    index: u32,
    /// The first time after that slice.
    pub end: Time,
}

/// The end of one slice.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    index: u32,
    /// How often the width doubles then.
    doublings: u32,
}

impl Slicer {
    pub fn starting_at(origin: Time) -> Self {
        Self { origin, width: 1, index: 0, end: origin + 1 }
    }

    /// The first time of the slice under way.
    #[inline]
    pub fn start(&self) -> Time {
        self.end - self.width
    }

    /// Ends the slice under way, and goes on to the one that has `time`.
    pub fn advance(&mut self, time: Time) -> Cut {
        let (mut cut, passed) =
            (Cut { index: self.index, doublings: 0 }, time.max(self.start()) - self.origin);
        while passed / self.width >= MOST {
            (self.width, cut.doublings) = (self.width * 2, cut.doublings + 1);
        }
        self.index = (passed / self.width) as u32;
        self.end = self.origin + (Time::from(self.index) + 1) * self.width;
        cut
    }

    /// The time of each slice, as far as it lies between these two.
    fn overlaps(&self, (begin, end): (Time, Time)) -> impl Iterator<Item = (u32, f64)> {
        (0..=self.index).filter_map(move |index| {
            let start = self.origin + Time::from(index) * self.width;
            let length = end.min(start + self.width) - begin.max(start);
            (length > 0).then_some((index, length as f64))
        })
    }
}

/// What one slice has of a figure.
#[derive(Clone, Copy, Default)]
pub(super) struct Slice {
    pub count: f64,
    pub total: f64,
    pub squares: f64,
    pub highest: f64,
}

impl Slice {
    fn plus(self, more: Self) -> Self {
        Self {
            count: self.count + more.count,
            total: self.total + more.total,
            squares: self.squares + more.squares,
            highest: self.highest.max(more.highest),
        }
    }
}

/// The slices of one figure. They are taken from its running sums at each cut, so an instance costs
/// nothing more.
#[derive(Clone, Default)]
pub(super) struct Slices {
    /// Those that are not empty, by index.
    closed: Vec<(u32, Slice)>,
    /// The running sums at the last cut.
    taken: Slice,
}

impl Slices {
    pub fn len(&self) -> usize {
        self.closed.len()
    }

    /// `so_far` has the running sums, and the highest value since the last cut.
    pub fn close(&mut self, cut: Cut, so_far: Slice) {
        let taken = std::mem::replace(&mut self.taken, so_far);
        let new = Slice {
            count: so_far.count - taken.count,
            total: so_far.total - taken.total,
            squares: so_far.squares - taken.squares,
            highest: so_far.highest,
        };
        if new.count > 0.0 || new.total > 0.0 {
            self.add(cut.index, new);
        }
        if cut.doublings > 0 {
            for (index, slice) in std::mem::take(&mut self.closed) {
                self.add(index.checked_shr(cut.doublings).unwrap_or(0), slice);
            }
        }
    }

    pub fn close_sums(&mut self, cut: Cut, sums: &mut Sums) {
        let [count, total, squares, highest] = sums.take_recent();
        self.close(cut, Slice { count, total, squares, highest });
    }

    /// A level lasts until it changes, so each slice has one.
    pub fn close_level(&mut self, cut: Cut, highest: f64) {
        self.close(cut, Slice { count: self.taken.count + 1.0, highest, ..Slice::default() });
    }

    /// Gives the earlier slices their parts of a stretch that is being added to the running total.
    #[cold]
    pub fn spread(&mut self, slicer: &Slicer, (begin, end): (Time, Time)) {
        for (index, total) in slicer.overlaps((begin, end.min(slicer.start()))) {
            self.add(index, Slice { total, ..Slice::default() });
            self.taken.total += total;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.closed.iter().for_each(|&(index, slice)| self.add(index, slice));
    }

    fn add(&mut self, index: u32, slice: Slice) {
        match self.closed.binary_search_by_key(&index, |(known, _)| *known) {
            Ok(place) => self.closed[place].1 = self.closed[place].1.plus(slice),
            Err(place) => self.closed.insert(place, (index, slice)),
        }
    }

    fn at(&self, index: u32) -> Slice {
        let found = self.closed.iter().find(|(known, _)| *known == index);
        found.map(|(_, slice)| *slice).unwrap_or_default()
    }

    /// Of the figures of these durations, apart from percentiles.
    pub fn of_durations(&self, sums: &Sums) -> Option<DurationVariation> {
        let of_mean = |part: &dyn Fn(&Slice) -> f64| {
            of_ratio(self.closed.iter().map(|(_, slice)| (part(slice), slice.count)))
        };
        let (mean, jitter) = (sums.mean(), sums.jitter());
        let variance =
            of_mean(&|its| its.squares - 2.0 * mean * its.total + mean * mean * its.count)?;
        Some(DurationVariation {
            slices: variance.slices,
            mean_ns: of_mean(&|slice| slice.total)?.error,
            jitter_ns: if jitter > 0.0 { variance.error / jitter / 2.0 } else { 0.0 },
            p99_ns: None,
            max_ns: self.of_highest()?.error,
        })
    }

    /// Of `value`, which is in proportion to `part` for each nanosecond of `extent`.
    pub fn of_rate(
        &self,
        value: f64,
        part: fn(Slice) -> f64,
        (slicer, extent): (&Slicer, (Time, Time)),
    ) -> Option<Variation> {
        let pairs = slicer.overlaps(extent).map(|(index, time)| (part(self.at(index)), time));
        let pairs: Vec<_> = pairs.collect();
        let (sum, time) = sums(&pairs);
        let found = of_ratio(pairs.into_iter()).filter(|_| sum > 0.0)?;
        Some(Variation { error: found.error * time / sum * value, ..found })
    }

    /// Of its count, as a share of that of `whole`.
    pub fn of_share_in(&self, whole: &Self) -> Option<Variation> {
        of_ratio(whole.closed.iter().map(|(index, slice)| (self.at(*index).count, slice.count)))
    }

    /// A maximum is one draw, which more slices make no surer. So its error is half the largest step
    /// from the maximum of one slice to that of the next: one outlier is no change, and growth is.
    pub fn of_highest(&self) -> Option<Variation> {
        let steps = self.closed.windows(2).map(|pair| pair[0].1.highest - pair[1].1.highest);
        let error = steps.map(f64::abs).reduce(f64::max).filter(|step| step.is_finite())? / 2.0;
        Some(Variation { error, slices: self.len() as u32 })
    }
}

fn sums(pairs: &[(f64, f64)]) -> (f64, f64) {
    pairs.iter().fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1))
}

/// The standard error of the ratio of two sums, each of which has a term for each slice.
fn of_ratio(pairs: impl Iterator<Item = (f64, f64)>) -> Option<Variation> {
    let pairs: Vec<_> = pairs.collect();
    let ((above, below), count) = (sums(&pairs), pairs.len() as f64);
    let squares: f64 = pairs.iter().map(|pair| (pair.0 - above / below * pair.1).powi(2)).sum();
    let error = (squares * count / (count - 1.0)).sqrt() / below;
    error.is_finite().then_some(Variation { error, slices: pairs.len() as u32 })
}
