//! Adding up the events, the spans and the threads' time within a range.

use super::histogram::{Histogram, Instance, Scale, Sums};
use super::lanes::{LaneId, Role, Sink, Span, Time};
use super::machine::State;
use super::plan::Plan;
use super::run::Witness;
use super::symbols::Symbol;
use ctf_read::{Loss, Problem};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::sync::Arc;

/// In the histograms of a tally's spans, and again in those of its threads.
const BUCKETS: usize = 400_000;
/// Of the longest spans, in each list.
const LISTED: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub instance: Instance,
    pub lane: LaneId,
    pub label: Symbol,
}

/// The longest first, and of equals the earliest.
#[derive(Clone, Default)]
pub(super) struct Longest(pub Vec<Placed>);

impl Longest {
    #[inline]
    fn add(&mut self, new: Placed) {
        let rank = |its: &Placed| (Reverse(its.instance.length), its.instance.event);
        if self.0.get(LISTED - 1).is_none_or(|last| rank(&new) < rank(last)) {
            self.0.truncate(LISTED - 1);
            self.0.insert(self.0.partition_point(|known| rank(known) < rank(&new)), new);
        }
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&more| self.add(more));
    }
}

#[derive(Clone, Default)]
pub(super) struct SpanTally {
    /// Of those that lie whole in the range, and cross no gap.
    pub durations: Option<Histogram>,
    pub longest: Longest,
    pub shortest: Option<Placed>,
    /// Those that reach into the range but lack an event, and the first of them.
    pub open: u64,
    pub first_open: Option<Instance>,
    /// Those that lack their end, for as long as they were seen to last.
    pub unended: Longest,
    /// Those that cross a gap.
    pub uncertain: u64,
    pub longest_uncertain: Longest,
}

impl SpanTally {
    #[inline]
    fn add(&mut self, span: &Span, scale: &mut Scale) {
        let instance =
            Instance { begin: span.begin, length: span.end - span.begin, event: span.event };
        let placed = Placed { instance, lane: span.lane, label: span.label };
        if span.is_uncertain {
            self.uncertain += 1;
            self.longest_uncertain.add(placed);
        } else if span.lacks_begin || span.lacks_end {
            self.open += 1;
            let begin = if span.lacks_begin { span.end } else { span.begin };
            self.first_open.get_or_insert(Instance { begin, length: 0, ..instance });
            if !span.lacks_begin {
                self.unended.add(placed);
            }
        } else {
            self.longest.add(placed);
            self.note_if_shortest(placed);
            match &mut self.durations {
                Some(known) => known.add(instance, scale),
                None => self.durations = Some(Histogram::of(instance, scale)),
            }
        }
    }

    #[inline]
    fn note_if_shortest(&mut self, new: Placed) {
        if self.shortest.is_none_or(|known| new.instance.length < known.instance.length) {
            self.shortest = Some(new);
        }
    }

    pub fn merge(&mut self, more: &Self) {
        more.shortest.into_iter().for_each(|shortest| self.note_if_shortest(shortest));
        (self.open, self.uncertain) = (self.open + more.open, self.uncertain + more.uncertain);
        self.first_open =
            self.first_open.into_iter().chain(more.first_open).min_by_key(|first| first.event);
        self.longest.merge(&more.longest);
        self.unended.merge(&more.unended);
        self.longest_uncertain.merge(&more.longest_uncertain);
        match (&mut self.durations, &more.durations) {
            (Some(known), Some(more)) => known.merge(more),
            (known, more) => *known = known.take().or(more.clone()),
        }
    }
}

/// A thread's turns on a CPU, as far as they lie in the range.
#[derive(Clone, Copy)]
pub(super) struct ThreadTally {
    pub system: usize,
    pub time: Time,
    pub turns: u64,
    pub longest: Instance,
}

#[derive(Clone, Copy, Default)]
pub(super) struct SeriesTally {
    pub count: u64,
    /// From each event to the next, unless that crosses a gap.
    pub periods: Option<Sums>,
    /// The time, the number and the track of the last.
    last: Option<(Time, u64, u32)>,
}

#[derive(Clone)]
pub(super) struct Tally {
    plan: Arc<Plan>,
    pub begin: Time,
    pub end: Time,
    /// By the index of the rule, and the label.
    pub spans: HashMap<(u32, Symbol), SpanTally>,
    pub threads: HashMap<Symbol, ThreadTally>,
    pub latencies: HashMap<Symbol, SpanTally>,
    pub series: Vec<SeriesTally>,
    /// For each system, the first and the last time in the range at which it is known to have run.
    pub extents: Vec<Option<(Time, Time)>>,
    pub losses: Loss,
    /// Where events may be missing that no counter tells of.
    pub gaps: u64,
    span_scale: Scale,
    latency_scale: Scale,
}

impl Tally {
    pub fn new(plan: Arc<Plan>, begin: Time, end: Time) -> Self {
        let scale = Scale { spare_buckets: BUCKETS, edges: Vec::new() };
        Self {
            begin,
            end,
            spans: HashMap::default(),
            threads: HashMap::default(),
            latencies: HashMap::default(),
            series: vec![SeriesTally::default(); plan.series.len()],
            extents: vec![None; plan.systems.len()],
            losses: Loss::default(),
            gaps: 0,
            span_scale: scale.clone(),
            latency_scale: scale,
            plan,
        }
    }

    /// Makes every percentile compare with these lengths as the exact one does.
    pub fn split_at(&mut self, bounds: impl Iterator<Item = Time>) {
        let mut edges: Vec<_> = bounds.flat_map(|bound| [bound, bound.saturating_add(1)]).collect();
        edges.sort_unstable();
        (self.span_scale.edges, self.latency_scale.edges) = (edges.clone(), edges);
    }

    /// Adds what is still under way in `state`. The last event of all is at `now`.
    pub fn finish(&mut self, state: &State, now: Time) {
        let (goes_on, plan, extents) = (self.end < now, self.plan.clone(), self.extents.clone());
        let cut_off = |span: Span| {
            // One board's trace may end long before another's.
            let own = extents[plan.track_systems[span.track as usize]].filter(|_| !goes_on);
            let end = own.map_or(now, |(_, last)| last.max(span.begin));
            Span { end, lacks_end: !goes_on, ..span }
        };
        for span in state.all_unfinished() {
            if !matches!(span.role, Role::Span(rule) if !plan.spans[rule as usize].keeps_open) {
                self.span(&cut_off(span));
            }
        }
        state.unfinished_latencies().for_each(|span| self.latency(&cut_off(span)));
    }

    #[inline]
    fn holds(&self, span: &Span) -> bool {
        let holds = |time| (self.begin..=self.end).contains(&time);
        match (span.lacks_begin, span.lacks_end) {
            (true, _) => holds(span.end),
            (_, true) => holds(span.begin),
            _ => holds(span.begin) && holds(span.end),
        }
    }

    #[inline]
    fn extend(&mut self, system: usize, begin: Time, end: Time) {
        let (first, last) = self.extents[system].get_or_insert((begin, end));
        (*first, *last) = (begin.min(*first), end.max(*last));
    }

    fn add_turn(&mut self, span: &Span) {
        let system = self.plan.track_systems[span.track as usize];
        let is_first = span.lacks_begin && self.extents.len() > 1;
        let first = self.extents[system].filter(|_| is_first).map_or(span.begin, |its| its.0);
        let (begin, end) = (first.max(self.begin), span.end.min(self.end));
        if begin > end {
            return;
        }
        self.extend(system, begin, end);
        let turn = Instance { begin, length: end - begin, event: span.event };
        let new = ThreadTally { system, time: 0, turns: 0, longest: turn };
        let thread = self.threads.entry(span.label).or_insert(new);
        (thread.time, thread.turns) = (thread.time.saturating_add(turn.length), thread.turns + 1);
        if turn.length > thread.longest.length {
            thread.longest = turn;
        }
    }
}

impl Sink for Tally {
    fn span(&mut self, span: &Span) {
        match span.role {
            Role::Occupant { .. } => self.add_turn(span),
            // Nothing is missing before the first event of a period.
            Role::Span(rule) if span.lacks_begin && self.plan.spans[rule as usize].is_period => {}
            Role::Span(rule) if self.holds(span) => {
                self.spans.entry((rule, span.label)).or_default().add(span, &mut self.span_scale);
            }
            _ => {}
        }
    }

    fn latency(&mut self, span: &Span) {
        if self.holds(span) {
            self.latencies.entry(span.label).or_default().add(span, &mut self.latency_scale);
        }
    }
}

impl Witness for Tally {
    #[inline]
    fn count(&mut self, series: usize, track: usize, state: &State, has_time: bool) {
        let (now, track) = (state.now, track as u32);
        if !has_time {
            self.series[series].count += u64::from((self.begin, self.end) == (0, Time::MAX));
        } else if (self.begin..=self.end).contains(&now) {
            self.extend(self.plan.track_systems[track as usize], now, now);
            let its = &mut self.series[series];
            its.count += 1;
            if let Some((begin, event, from)) = its.last.replace((now, state.event, track))
                && !state.doubts.lie_after(event, [from, track])
            {
                let period = Sums::of(Instance { begin, length: now - begin, event });
                match &mut its.periods {
                    Some(known) => known.merge(&period),
                    None => its.periods = Some(period),
                }
            }
        }
    }

    fn problem(&mut self, _: usize, problem: &Problem, time: Option<Time>) {
        if (self.begin..=self.end).contains(&time.unwrap_or(0).max(0)) {
            self.losses += problem.loss;
            self.gaps += u64::from(problem.breaks == Some(ctf_read::Break::Gap));
        }
    }
}
