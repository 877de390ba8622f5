//! Adding up the instances of one span, latency or period.

use super::histogram::{Histogram, HistogramScale, SpanSample};
use super::slices::{Cut, Slices};
use ctf_model::analyzer::{Span, SpanEnding, Time};
use ctf_model::names::{LaneId, Symbol};
use std::cmp::Reverse;

/// The length of each list of longest spans.
const LISTED: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct LocatedSpan {
    pub instance: SpanSample,
    pub lane: LaneId,
    pub label: Symbol,
}

/// The longest first, and of equals the earliest.
#[derive(Clone, Default)]
pub(super) struct Longest(pub Vec<LocatedSpan>);

impl Longest {
    #[inline]
    fn add(&mut self, new: LocatedSpan) {
        let rank = |span: &LocatedSpan| (Reverse(span.instance.length), span.instance.event);
        if self.0.get(LISTED - 1).is_none_or(|last| rank(&new) < rank(last)) {
            self.0.truncate(LISTED - 1);
            self.0.insert(self.0.partition_point(|known| rank(known) < rank(&new)), new);
        }
    }

    pub fn length(&self) -> Option<u64> {
        self.0.first().map(|span| span.instance.length as u64)
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&more| self.add(more));
    }
}

#[derive(Clone, Default)]
pub(super) struct SpanTally {
    /// The durations of the instances that lie whole in the range, and cross no gap.
    pub durations: Option<Histogram>,
    pub slices: Slices,
    pub longest: Longest,
    pub shortest: Option<LocatedSpan>,
    /// Those that lack an event, and the first of them.
    pub open: u64,
    pub first_open: Option<SpanSample>,
    /// Those that lack their end or that the range cuts, for as long as they lasted within it.
    pub unended: Longest,
    /// Those that cross a gap.
    pub uncertain: u64,
    pub longest_uncertain: Longest,
    /// Those whose length the trace does not show.
    pub unknown: u64,
    /// Those whose begin or end it does not show, for as long as they can have lasted within the range.
    pub unmeasured: Longest,
    /// Those that were given up for being too many.
    pub evicted: u64,
}

impl SpanTally {
    /// `span` reaches into the range.
    #[inline]
    pub fn add(&mut self, span: &Span, (first, last): (Time, Time), scale: &mut HistogramScale) {
        let (begin, end) = (span.begin.time.max(first), span.end.min(last));
        let instance = SpanSample { begin, length: end - begin, event: span.begin.event };
        let placed = || LocatedSpan { instance, lane: span.lane, label: span.label };
        let is_whole = instance.length == span.length() && !span.lacks_begin;
        if !(is_whole && span.ending == SpanEnding::Seen) || span.is_uncertain {
            return self.add_inexact(span, placed());
        }
        let is_usual =
            self.longest.0.get(LISTED - 1).is_some_and(|its| instance.length < its.instance.length)
                && self.shortest.as_ref().is_some_and(|its| instance.length >= its.instance.length);
        if !is_usual {
            self.note_extreme(placed());
        }
        match &mut self.durations {
            Some(known) => known.add(instance, scale),
            None => self.durations = Some(Histogram::of(instance, scale)),
        }
    }

    #[inline(never)]
    fn note_extreme(&mut self, placed: LocatedSpan) {
        self.longest.add(placed);
        self.note_if_shortest(placed);
    }

    #[inline(never)]
    fn add_inexact(&mut self, span: &Span, placed: LocatedSpan) {
        let SpanSample { begin, length, .. } = placed.instance;
        let (has_its_begin, has_its_end) = (begin == span.begin.time, begin + length == span.end);
        match span.ending {
            _ if span.is_uncertain => {
                self.uncertain += 1;
                self.longest_uncertain.add(placed);
            }
            SpanEnding::Unmeasured => {
                *(if span.lacks_begin { &mut self.open } else { &mut self.unknown }) += 1;
                self.unmeasured.add(placed);
            }
            SpanEnding::Bounded => {
                self.unmeasured.add(placed);
                self.add_open(placed.instance);
            }
            _ if span.lacks_begin && !has_its_end => {}
            _ if span.lacks_begin => {
                self.add_open(SpanSample { begin: span.end, ..placed.instance })
            }
            ending => {
                self.unended.add(placed);
                self.evicted += u64::from(ending == SpanEnding::Evicted);
                if has_its_begin
                    && has_its_end
                    && matches!(ending, SpanEnding::Unseen | SpanEnding::Evicted)
                {
                    self.add_open(placed.instance);
                }
            }
        }
    }

    fn add_open(&mut self, instance: SpanSample) {
        self.open += 1;
        self.note_if_first_open(SpanSample { length: 0, ..instance });
    }

    fn note_if_first_open(&mut self, new: SpanSample) {
        if self.first_open.is_none_or(|first| new.event < first.event) {
            self.first_open = Some(new);
        }
    }

    #[inline]
    fn note_if_shortest(&mut self, new: LocatedSpan) {
        if self.shortest.is_none_or(|known| new.instance.length < known.instance.length) {
            self.shortest = Some(new);
        }
    }

    /// The instances that it has had, with a duration or without.
    pub fn count(&self) -> u64 {
        self.durations.as_ref().map_or(0, |all| all.sums.count)
            + self.open
            + self.uncertain
            + self.unknown
    }

    pub fn close_slice(&mut self, cut: Cut) -> &mut Slices {
        self.durations.iter_mut().for_each(|all| self.slices.close_sums(cut, &mut all.sums));
        &mut self.slices
    }

    pub fn merge(&mut self, more: &Self) {
        more.shortest.into_iter().for_each(|shortest| self.note_if_shortest(shortest));
        more.first_open.into_iter().for_each(|first| self.note_if_first_open(first));
        (self.open, self.uncertain) = (self.open + more.open, self.uncertain + more.uncertain);
        (self.unknown, self.evicted) = (self.unknown + more.unknown, self.evicted + more.evicted);
        self.slices.merge(&more.slices);
        self.longest.merge(&more.longest);
        self.unended.merge(&more.unended);
        self.longest_uncertain.merge(&more.longest_uncertain);
        self.unmeasured.merge(&more.unmeasured);
        match (&mut self.durations, &more.durations) {
            (Some(known), Some(more)) => known.merge(more),
            (known, more) => *known = known.take().or(more.clone()),
        }
    }
}
