//! A tally, as it is reported.

use super::histogram::{self, Histogram};
use super::lanes::{Names, Time};
use super::plan::Plan;
use super::symbols::Symbol;
use super::tally::{SpanTally, Tally};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Of a reported histogram.
const BARS: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    /// The length of the range, as far as there are events.
    pub duration_ns: f64,
    /// The busiest first.
    pub threads: Vec<ThreadFigures>,
    /// By name.
    pub spans: Vec<SpanFigures>,
}

/// One span, or one turn of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub begin_ns: i128,
    pub duration_ns: f64,
    /// The number of its first event.
    pub event: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadFigures {
    pub name: String,
    pub is_idle: bool,
    pub running_ns: f64,
    pub turns: f64,
    pub longest: Instance,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SpanFigures {
    pub name: String,
    /// Those that lack their first or their last event. They have no duration.
    pub open: f64,
    pub first_open: Option<Instance>,
    pub durations: Option<Durations>,
    /// The same for each label, with the most time first, unless there is only the name.
    pub labels: Vec<SpanFigures>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Durations {
    pub count: f64,
    pub total_ns: f64,
    pub min: Instance,
    pub median: Instance,
    pub p99: Instance,
    pub max: Instance,
    /// Equal steps on a logarithmic scale from `min` to `max`, without those that are empty.
    pub histogram: Vec<Bar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bar {
    /// From 0 to 31.
    pub step: u32,
    pub count: f64,
    pub example: Instance,
}

pub(super) struct Reporter<'a> {
    pub plan: &'a Plan,
    pub names: &'a Names,
    pub origin: i128,
}

impl Reporter<'_> {
    /// `now` is the time of the last event.
    pub fn report(&self, tally: &Tally, now: Time) -> Statistics {
        let symbols = &self.names.symbols;
        let mut threads: Vec<_> = tally.threads.iter().collect();
        threads.sort_by_key(|(symbol, thread)| (Reverse(thread.time), **symbol));
        let threads = threads.into_iter().map(|(&symbol, thread)| ThreadFigures {
            name: symbols.text(symbol),
            is_idle: symbols.is_idle(symbol),
            running_ns: thread.time as f64,
            turns: thread.turns as f64,
            longest: self.instance(thread.longest),
        });
        // Several rules can have one name, and several labels one text.
        let mut names = BTreeMap::<String, BTreeMap<String, SpanTally>>::new();
        let mut spans: Vec<(&(u32, Symbol), _)> = tally.spans.iter().collect();
        spans.sort_by_key(|(key, _)| **key);
        for (&(rule, label), its) in spans {
            let labels =
                names.entry(symbols.text(self.plan.spans[rule as usize].name)).or_default();
            add(labels.entry(symbols.text(label)).or_default(), its);
        }
        Statistics {
            duration_ns: (tally.end.min(now) - tally.begin.max(0)).max(0) as f64,
            threads: threads.collect(),
            spans: names.into_iter().map(|(name, labels)| self.rule(name, labels)).collect(),
        }
    }

    fn rule(&self, name: String, labels: BTreeMap<String, SpanTally>) -> SpanFigures {
        let mut whole = SpanTally::default();
        labels.values().for_each(|its| add(&mut whole, its));
        let is_labelled = labels.keys().any(|label| *label != name);
        let mut labels: Vec<_> = labels.into_iter().filter(|_| is_labelled).collect();
        labels.sort_by_key(|(_, its)| Reverse(its.durations.as_ref().map(|all| all.total)));
        let labels = labels.into_iter().map(|(label, its)| self.figures(label, &its)).collect();
        SpanFigures { labels, ..self.figures(name, &whole) }
    }

    fn figures(&self, name: String, tally: &SpanTally) -> SpanFigures {
        let durations = tally.durations.as_ref().map(|all| Durations {
            count: all.count as f64,
            total_ns: all.total as f64,
            min: self.instance(all.shortest),
            median: self.instance(all.percentile(50)),
            p99: self.instance(all.percentile(99)),
            max: self.instance(all.longest),
            histogram: self.bars(all),
        });
        let first_open = tally.first_open.map(|first| self.instance(first));
        SpanFigures { name, open: tally.open as f64, first_open, durations, labels: Vec::new() }
    }

    fn bars(&self, all: &Histogram) -> Vec<Bar> {
        let scale = |instance: histogram::Instance| (instance.length as f64).ln_1p();
        let (lowest, width) = (scale(all.shortest), scale(all.longest) - scale(all.shortest));
        let mut bars = Vec::<Bar>::new();
        for bucket in &all.buckets {
            let share = (scale(bucket.example) - lowest) / width;
            let step = ((share * BARS as f64) as usize).min(BARS - 1) as u32;
            match bars.last_mut().filter(|bar| bar.step == step) {
                Some(bar) => bar.count += bucket.count as f64,
                None => bars.push(Bar {
                    step,
                    count: bucket.count as f64,
                    example: self.instance(bucket.example),
                }),
            }
        }
        bars
    }

    fn instance(
        &self,
        histogram::Instance { begin, length, event }: histogram::Instance,
    ) -> Instance {
        Instance {
            begin_ns: self.origin + i128::from(begin),
            duration_ns: length as f64,
            event: event as f64,
        }
    }
}

fn add(sum: &mut SpanTally, more: &SpanTally) {
    sum.open += more.open;
    sum.first_open =
        sum.first_open.into_iter().chain(more.first_open).min_by_key(|first| first.event);
    match (&mut sum.durations, &more.durations) {
        (Some(known), Some(more)) => known.merge(more),
        (known, more) => *known = known.take().or(more.clone()),
    }
}
