//! From a tally to its figures.

use super::figures::{
    Bar, ClassFigures, Durations, Instance, Period, PlacedInstance, SpanFigures, Statistics,
    ThreadFigures,
};
use super::histogram::{self, Histogram};
use super::lanes::{Names, Time};
use super::plan::{Plan, Series};
use super::run::Run;
use super::symbols::Symbol;
use super::tally::{Placed, SeriesTally, SpanTally, Tally};
use ctf_read::Nanos;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Of a reported histogram.
const BARS: usize = 32;

/// The tallies of one span, by the text of their labels.
pub(super) type Labels = BTreeMap<String, SpanTally>;

pub(super) struct Reporter<'a> {
    pub plan: &'a Plan,
    pub names: &'a Names,
    pub tally: &'a Tally,
    origin: Option<Nanos>,
    /// The time of the last event.
    now: Time,
}

/// Lends `tell` a reporter of `tally`, and of what the run has under way until `now`.
pub(super) fn report<T>(
    run: &Run,
    tally: &Tally,
    now: Time,
    tell: impl FnOnce(&Reporter<'_>) -> T,
) -> T {
    let mut tally = tally.clone();
    tally.finish(&run.machine.state, now);
    let (plan, names) = (&*run.shared.plan, &*run.shared.names());
    tell(&Reporter { plan, names, tally: &tally, origin: run.origin, now })
}

impl Reporter<'_> {
    pub fn statistics(&self) -> Statistics {
        let (losses, begin) = (self.tally.losses, i128::from(self.tally.begin.max(0)));
        let figures = |is_period| {
            self.spans(is_period).into_iter().map(|(name, its)| self.rule(name, its)).collect()
        };
        Statistics {
            begin_ns: self.origin.map(|origin| origin.0 + begin),
            duration_ns: self.duration(),
            events: self.events() as f64,
            lost_events: losses.lost_events as f64,
            lost_packets: losses.lost_packets as f64,
            skipped_bytes: losses.skipped_bytes as f64,
            classes: self.classes(),
            threads: self.threads(),
            spans: figures(false),
            periods: figures(true),
            assertions: Vec::new(),
        }
    }

    pub fn events(&self) -> u64 {
        self.tally.series.iter().map(|series| series.count).sum()
    }

    fn duration(&self) -> f64 {
        (self.tally.end.min(self.now) - self.tally.begin.max(0)).max(0) as f64
    }

    /// `amount` for each nanosecond that the system was traced.
    pub fn rate(&self, amount: f64, system: usize) -> Option<f64> {
        let duration = match self.tally.extents[..] {
            [_] => self.duration(),
            _ => self.tally.extents[system].map_or(0.0, |(first, last)| (last - first) as f64),
        };
        (duration > 0.0).then(|| amount / duration)
    }

    /// By name. Several rules can have one name, and several labels one text.
    pub fn spans(&self, is_period: bool) -> BTreeMap<String, Labels> {
        let (symbols, mut names) = (&self.names.symbols, BTreeMap::<String, Labels>::new());
        let mut spans: Vec<(&(u32, Symbol), _)> = self.tally.spans.iter().collect();
        spans.sort_by_key(|(key, _)| **key);
        for (&(rule, label), its) in spans {
            let rule = &self.plan.spans[rule as usize];
            if rule.is_period == is_period {
                let labels = names.entry(symbols.text(rule.name)).or_default();
                labels.entry(symbols.text(label)).or_default().merge(its);
            }
        }
        names
    }

    fn classes(&self) -> Vec<ClassFigures> {
        let all = self.plan.series.iter().zip(&self.tally.series);
        let mut all: Vec<_> = all.filter(|(_, tally)| tally.count > 0).collect();
        all.sort_by_key(|(_, tally)| Reverse(tally.count));
        let figures = |(Series { system, name }, tally): (&Series, &SeriesTally)| ClassFigures {
            name: format!("{}{name}", ctf_metadata::Printable(&self.plan.systems[*system].prefix)),
            count: tally.count as f64,
            rate_hz: self.rate(tally.count as f64 * Nanos::PER_SECOND as f64, *system),
            period: tally.periods.map(|sums| Period {
                min: self.instance(sums.shortest),
                mean_ns: sums.mean(),
                max: self.instance(sums.longest),
                jitter_ns: sums.jitter(),
            }),
        };
        all.into_iter().map(figures).collect()
    }

    fn threads(&self) -> Vec<ThreadFigures> {
        let (symbols, never_ready) = (&self.names.symbols, SpanTally::default());
        let mut threads: Vec<_> = self.tally.threads.iter().collect();
        threads.sort_by_key(|(symbol, thread)| (Reverse(thread.time), **symbol));
        let figures = threads.into_iter().map(|(symbol, thread)| ThreadFigures {
            name: symbols.text(*symbol),
            is_idle: symbols.is_idle(*symbol),
            running_ns: thread.time as f64,
            share: self.rate(thread.time as f64, thread.system).unwrap_or(0.0),
            turns: thread.turns as f64,
            longest: self.instance(thread.longest),
            latency: self.figures(
                symbols.text(*symbol),
                self.tally.latencies.get(symbol).unwrap_or(&never_ready),
            ),
        });
        figures.collect()
    }

    fn rule(&self, name: String, labels: Labels) -> SpanFigures {
        let mut whole = SpanTally::default();
        labels.values().for_each(|its| whole.merge(its));
        let is_labelled = labels.keys().any(|label| *label != name);
        let mut labels: Vec<_> = labels.into_iter().filter(|_| is_labelled).collect();
        labels.sort_by_key(|(_, its)| Reverse(its.durations.as_ref().map(|all| all.sums.total)));
        let labels = labels.into_iter().map(|(label, its)| self.figures(label, &its)).collect();
        SpanFigures { labels, ..self.figures(name, &whole) }
    }

    fn figures(&self, name: String, tally: &SpanTally) -> SpanFigures {
        let durations = tally.durations.as_ref().map(|all| Durations {
            count: all.sums.count as f64,
            total_ns: all.sums.total as f64,
            mean_ns: all.sums.mean(),
            jitter_ns: all.sums.jitter(),
            min: self.instance(all.sums.shortest),
            median: self.instance(all.percentile(500_000)),
            p99: self.instance(all.percentile(990_000)),
            max: self.instance(all.sums.longest),
            longest: self.placed(&tally.longest.0),
            histogram: self.bars(all),
        });
        SpanFigures {
            name,
            open: tally.open as f64,
            first_open: tally.first_open.map(|first| self.instance(first)),
            uncertain: tally.uncertain as f64,
            longest_uncertain: self.placed(&tally.longest_uncertain.0),
            durations,
            labels: Vec::new(),
        }
    }

    fn bars(&self, all: &Histogram) -> Vec<Bar> {
        let scale = |instance: histogram::Instance| (instance.length as f64).ln_1p();
        let lowest = scale(all.sums.shortest);
        let width = scale(all.sums.longest) - lowest;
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

    pub fn placed<'a>(&self, all: impl IntoIterator<Item = &'a Placed>) -> Vec<PlacedInstance> {
        let Names { symbols, lanes, .. } = self.names;
        let named = |its: &Placed| {
            let Instance { begin_ns, duration_ns, event } = self.instance(its.instance);
            let [label, lane] =
                [its.label, lanes[its.lane.index()].title].map(|id| symbols.text(id));
            PlacedInstance { begin_ns, duration_ns, event, label, lane }
        };
        all.into_iter().map(named).collect()
    }

    fn instance(&self, instance: histogram::Instance) -> Instance {
        Instance {
            begin_ns: self.origin.unwrap_or_default().0 + i128::from(instance.begin),
            duration_ns: instance.length as f64,
            event: instance.event as f64,
        }
    }
}
