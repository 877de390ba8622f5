//! Which events are wanted.

use crate::mark::TIMELESS;
use crate::{Filter, Mark, Nanos};

/// Conditions that events must all meet. The default takes every event.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The earliest time. With this or `end`, events that have no time are left out.
    pub begin: Option<Nanos>,
    /// The latest time.
    pub end: Option<Nanos>,
    /// An expression, compiled for the same traces.
    pub filter: Option<Filter>,
    /// Only the events after this place.
    pub from: Mark,
    /// Only the events before this place.
    pub until: Mark,
}

impl Default for Selection {
    fn default() -> Self {
        Self { begin: None, end: None, filter: None, from: Mark::FIRST, until: Mark::LAST }
    }
}

impl Selection {
    #[inline]
    pub(crate) fn holds_time(&self, time: Option<Nanos>) -> bool {
        match time {
            Some(time) => {
                self.begin.is_none_or(|begin| begin <= time)
                    && self.end.is_none_or(|end| time <= end)
            }
            None => self.begin.is_none() && self.end.is_none(),
        }
    }

    /// Whether any time from the first of `times` to the second can be wanted.
    pub(crate) fn meets_times(&self, times: Option<(Nanos, Nanos)>) -> bool {
        times.map_or(self.holds_time(None), |(earliest, latest)| {
            self.begin.is_none_or(|begin| begin <= latest)
                && self.end.is_none_or(|end| earliest <= end)
        })
    }

    /// A track has no wanted event before it reaches this time.
    pub(crate) fn earliest(&self) -> Option<Nanos> {
        self.begin.max(Some(self.from.reached)).filter(|&time| time != TIMELESS)
    }

    /// No wanted event has a later time.
    pub(crate) fn latest(&self) -> Option<Nanos> {
        let until = (self.until != Mark::LAST).then_some(self.until.reached);
        self.end.into_iter().chain(until).min()
    }
}
