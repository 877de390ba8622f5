//! A range of time in equal parts.

use crate::{Events, Nanos, Selection};

/// The columns of a plot: times from `begin` to `end`, both included, in equal parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pixels {
    begin: Nanos,
    end: Nanos,
    count: usize,
}

impl Pixels {
    /// More than any screen has.
    pub const MOST: usize = 1 << 16;
    /// No clock reaches this far, and it keeps products of times and pixels in range.
    const FURTHEST: u128 = 1 << 100;

    /// `None` if `end` is before `begin`, a time is beyond any clock, or `count` is not from 1 to
    /// [`Pixels::MOST`].
    pub fn new(begin: Nanos, end: Nanos, count: usize) -> Option<Self> {
        let is_near = [begin, end].iter().all(|time| time.0.unsigned_abs() <= Self::FURTHEST);
        (is_near && begin <= end && (1..=Self::MOST).contains(&count)).then_some(Self {
            begin,
            end,
            count,
        })
    }

    /// The number of pixels.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The pixel that holds `time`, or else the nearest.
    pub fn of(&self, time: Nanos) -> usize {
        ((time.clamp(self.begin, self.end).0 - self.begin.0) * self.count as i128 / self.length())
            as usize
    }

    /// The earliest time of a pixel.
    pub(super) fn start_of(&self, pixel: usize) -> Nanos {
        let count = self.count as i128;
        Nanos(self.begin.0 + (pixel as i128 * self.length() + count - 1) / count)
    }

    /// The pixel that holds both times, if there is one.
    pub(super) fn of_both(&self, times: Option<(Nanos, Nanos)>) -> Option<usize> {
        let (earliest, latest) = times?;
        Some(self.of(earliest)).filter(|&pixel| pixel == self.of(latest))
    }

    /// Hands `take` the events that have a time, each with the neighbours that share its pixel.
    pub(super) fn split(&self, events: &Events<'_>, mut take: impl FnMut(usize, Events<'_>)) {
        let (count, is_in_order, mut first) = (events.records().len(), events.are_in_order(), 0);
        while first < count {
            let pixel = |index: usize| events.get(index).time().map(|time| self.of(time));
            let (here, mut low, mut high) =
                (pixel(first), first + 1, if is_in_order { count } else { first + 1 });
            while low < high {
                let middle = low.midpoint(high);
                if pixel(middle) == here { low = middle + 1 } else { high = middle }
            }
            if let Some(here) = here {
                take(here, events.slice(first..low));
            }
            first = low;
        }
    }

    pub(super) fn narrow(&self, selection: &mut Selection) {
        selection.begin = selection.begin.max(Some(self.begin));
        selection.end = Some(selection.end.map_or(self.end, |end| end.min(self.end)));
    }

    fn length(&self) -> i128 {
        self.end.0 - self.begin.0 + 1
    }
}
