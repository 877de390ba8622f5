//! From a tally to its figures.

use super::Deadline;
use super::details::LockTally;
use super::durations::{LocatedSpan, SpanTally};
use super::figures::{
    Bar, ClassFigures, CpuFigures, Durations, Instance, LockFigures, Period, PlacedInstance,
    SpanFigures, Statistics, ThreadFigures,
};
use super::histogram::{Histogram, SpanSample};
use super::object_figures::QueueFigures;
use super::slices::{Slice, Slices};
use super::spelling::spellings;
use super::tally::{CpuTally, Tally, ThreadTally};
use super::variation::{DurationVariation, Variation};
use ctf_capture::counted;
use ctf_core::limits;
use ctf_metadata::Printable;
use ctf_model::analyzer::Time;
use ctf_model::driver::Pass;
use ctf_model::model::Extents;
use ctf_model::names::{CpuId, Names, Symbol, ThreadId};
use ctf_model::rules::RulePlan;
use ctf_read::{Loss, Nanos};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Of a reported histogram.
pub(crate) const BARS: usize = 32;

/// The tallies of one span, by the text of their labels.
pub(super) type Labels = BTreeMap<String, SpanTally>;

pub(crate) struct FigureBuilder<'a> {
    pub(super) plan: &'a RulePlan,
    pub(super) names: &'a Names,
    pub(super) tally: &'a Tally,
    /// For each series: the number of its events, and their rate in a second.
    pub(super) series: Vec<(u64, Option<f64>)>,
    pub(super) origin: Option<Nanos>,
    pub(super) deadlines: &'a [Deadline],
    extents: &'a Extents,
}

/// Calls `build` with the figures of `tally`, and of what the pass has under way within `extents`.
pub(crate) fn report<T>(
    pass: &Pass,
    tally: &Tally,
    extents: &Extents,
    build: impl FnOnce(&FigureBuilder<'_>) -> T,
) -> T {
    let (mut tally, plan, names) = (tally.clone(), &*pass.driver.plan, &*pass.names());
    pass.driver.emit_unfinished(extents, names, &mut tally);
    tally.close_slice(extents.last().unwrap_or(0).min(tally.end));
    let (series, origin) = (Vec::new(), pass.driver.origin());
    let builder = FigureBuilder {
        plan,
        names,
        tally: &tally,
        series,
        origin,
        extents,
        deadlines: &tally.deadlines,
    };
    build(&FigureBuilder { series: builder.count_series(), ..builder })
}

pub(super) fn over_the_limits() -> String {
    let (cpus, lanes, labels) = (limits::CPUS, limits::LANES, limits::SYMBOLS);
    format!("the trace is over the limit of {cpus} CPUs, {lanes} lanes or {labels} labels")
}

impl FigureBuilder<'_> {
    pub fn statistics(&self) -> Statistics {
        let (losses, begin) = (self.tally.losses, self.tally.begin.max(0));
        let last = self.extents.last();
        let figures = |is_period| {
            self.spans(is_period)
                .into_iter()
                .map(|(name, labels)| self.rule(name, labels))
                .collect()
        };
        Statistics {
            begin_ns: self.origin.map(|origin| origin.0 + i128::from(begin)),
            duration_ns: last.and_then(|last| self.tally.overlap(0, last)).unwrap_or(0) as u64,
            events: self.events(),
            lost_events: losses.lost_events,
            lost_packets: losses.lost_packets,
            skipped_bytes: losses.skipped_bytes,
            unpaired: self.tally.unpaired,
            losses: self.losses_text(),
            has_gap: self.tally.details.has_gap,
            doubt: self.names.is_abridged().then(over_the_limits),
            classes: self.classes(),
            unknown_cpus: self.unknown_cpus(),
            threads: self.threads(),
            spans: figures(false),
            periods: figures(true),
            locks: self.locks(),
            queues: self.queues(),
            heap: self.tally.details.heap_figures(self.origin_ns()),
            values: self.tally.details.value_figures(self.names, self.origin_ns()),
            assertions: Vec::new(),
            asserted_figures: Vec::new(),
        }
    }

    pub(super) fn origin_ns(&self) -> i128 {
        self.origin.unwrap_or_default().0
    }

    fn locks(&self) -> Vec<LockFigures> {
        let figures = |id: Symbol, lock: &LockTally| {
            let (name, (waits, calls)) = (self.names.object_text(id), lock.contention());
            let contention = waits as f64 / calls.max(1) as f64;
            let variation = lock.waits.slices.of_share_in(&lock.holds.slices).map(|its| {
                // A wait that is not seen whole is in no slice.
                let whole = lock.waits.durations.as_ref().map_or(0, |all| all.sums.count);
                Variation { error: its.error + (waits - whole) as f64 / calls.max(1) as f64, ..its }
            });
            let [waits, holds] =
                [&lock.waits, &lock.holds].map(|tally| self.figures(name.clone(), tally));
            LockFigures {
                name,
                contention,
                variation,
                failed_waits: lock.failed_waits,
                waits,
                holds,
            }
        };
        let locks = self.tally.details.locks.iter().filter(|(_, lock)| lock.is_lock());
        let mut all: Vec<_> = locks.map(|(&id, lock)| figures(id, lock)).collect();
        all.sort_by_cached_key(|lock| {
            (Reverse(lock.waits.durations.as_ref().map(|all| all.total_ns)), lock.name.clone())
        });
        all
    }

    fn queues(&self) -> Vec<QueueFigures> {
        let details = &self.tally.details;
        let mut all: Vec<_> = details
            .queues
            .keys()
            .map(|&id| details.queue_figures(id, self.plan, self.names, self.origin_ns()))
            .collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The last that is given for the thread.
    pub(super) fn deadline(&self, thread: &str) -> Option<&Deadline> {
        self.deadlines
            .iter()
            .rfind(|deadline| spellings(thread).any(|name| name == deadline.thread))
    }

    /// Its execution times and its response times, unless it has turned out to be an idle thread.
    pub(super) fn activations<'a>(
        &self,
        id: ThreadId,
        thread: &'a ThreadTally,
    ) -> Option<&'a [SpanTally; 2]> {
        thread.activations.as_deref().filter(|_| !self.names.is_idle(id))
    }

    pub(super) fn events(&self) -> u64 {
        self.series.iter().map(|(count, _)| count).sum()
    }

    pub(super) fn losses_text(&self) -> String {
        let (counted_ones, unpaired) = (self.tally.losses, self.tally.unpaired);
        let places = counted(unpaired, "place");
        let unpaired_text =
            format!("events are missing in {places}, where switches or interrupts do not pair");
        match (counted_ones == Loss::default(), unpaired) {
            (_, 0) => {
                counted_ones.describe(self.plan.systems.iter().all(|system| system.counts_losses))
            }
            (true, _) => unpaired_text,
            (false, _) => format!("{counted_ones}; {unpaired_text}"),
        }
    }

    /// The time of the range for which a system was traced.
    fn own_time(&self, system: u32) -> Time {
        self.extents.systems[system as usize]
            .and_then(|(first, last)| self.tally.overlap(first, last))
            .unwrap_or(0)
    }

    /// Of `value`, which is in proportion to `part` for each second of a system's time.
    fn rate_variation(
        &self,
        (slices, part): (&Slices, fn(Slice) -> f64),
        value: f64,
        system: usize,
    ) -> Option<Variation> {
        let (first, last) = self.extents.systems[system]?;
        slices.of_rate(
            value,
            part,
            (self.tally.slicer.as_ref()?, (first, last.min(self.tally.end))),
        )
    }

    fn count_series(&self) -> Vec<(u64, Option<f64>)> {
        let mut by_system = vec![Vec::new(); self.plan.systems.len()];
        (0..)
            .zip(&self.plan.series)
            .for_each(|(index, series)| by_system[series.system].push(index));
        let mut all = vec![(0, None); self.plan.series.len()];
        for (track, place) in self.tally.tracks.iter().zip(&self.plan.tracks) {
            let seconds =
                (self.own_time(place.system) - track.holes) as f64 / Nanos::PER_SECOND as f64;
            for (&count, &series) in track.counts.iter().zip(&by_system[place.system as usize]) {
                let (sum, rate): &mut (u64, Option<f64>) = &mut all[series];
                *sum += count;
                *rate =
                    (seconds > 0.0).then(|| rate.unwrap_or(0.0) + count as f64 / seconds).or(*rate);
            }
        }
        for ((_, rate), series) in all.iter_mut().zip(&self.plan.series) {
            *rate = rate.or((self.own_time(series.system as u32) > 0).then_some(0.0));
        }
        all
    }

    /// Its share of one CPU, in the time for which it is known who had each.
    pub(super) fn share(&self, thread: &ThreadTally) -> f64 {
        let known = |cpu: CpuId| self.tally.cpus[cpu.index()].known.max(1) as f64;
        thread.times.iter().fold(0.0, |sum, &(cpu, time)| sum + time as f64 / known(cpu))
    }

    /// The least and the most that the share of these threads can be, however the unknown time was spent.
    pub(super) fn share_range(&self, threads: &[(ThreadId, &ThreadTally)]) -> Option<(f64, f64)> {
        let system = |thread: ThreadId| self.names.threads[thread.index()].system;
        let own = || {
            self.tally
                .cpus
                .iter()
                .zip(&self.names.cpus)
                .filter(|(_, name)| threads.iter().any(|&(id, _)| system(id) == name.system))
        };
        own().find(|(cpu, _)| cpu.known > 0)?;
        let whole = |cpu: &CpuTally| (cpu.known + cpu.hidden).max(1) as f64;
        let times = threads.iter().flat_map(|(_, thread)| &thread.times);
        let least = times.fold(0.0, |sum, &(cpu, time)| {
            sum + time as f64 / whole(&self.tally.cpus[cpu.index()])
        });
        let most = own().fold(least, |sum, (cpu, _)| sum + cpu.hidden as f64 / whole(cpu));
        Some((least, most.min(least.max(threads.len() as f64))))
    }

    fn unknown_cpus(&self) -> Vec<CpuFigures> {
        let cpus = self.tally.cpus.iter().zip(&self.names.cpus).filter(|(cpu, _)| cpu.is_seen);
        let figures = cpus.map(|(cpu, name)| CpuFigures {
            name: self.names.symbols.text(name.symbol),
            known_ns: cpu.known as u64,
            unknown_ns: (self.own_time(name.system) - cpu.known).max(0) as u64,
        });
        let mut all: Vec<_> = figures.filter(|cpu| cpu.unknown_ns > 0).collect();
        all.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        all
    }

    /// Its latencies, unless it has turned out to be an idle thread.
    pub(super) fn latency<'a>(
        &self,
        id: ThreadId,
        thread: &'a ThreadTally,
    ) -> Option<&'a SpanTally> {
        thread.latency.as_deref().filter(|_| !self.names.is_idle(id))
    }

    /// By name. Several rules can have one name, and several labels one text.
    pub(super) fn spans(&self, is_period: bool) -> BTreeMap<String, Labels> {
        let (symbols, mut names) = (&self.names.symbols, BTreeMap::<String, Labels>::new());
        let mut spans: Vec<(&(u32, Symbol), _)> = self.tally.spans.iter().collect();
        spans.sort_by_key(|(key, _)| **key);
        for (&(rule, label), tally) in spans {
            let rule = &self.plan.spans[rule as usize];
            if rule.is_period == is_period {
                let labels = names.entry(symbols.text(rule.name)).or_default();
                labels.entry(symbols.text(label)).or_default().merge(tally);
            }
        }
        names
    }

    fn classes(&self) -> Vec<ClassFigures> {
        let all = self.plan.series.iter().zip(&self.series).zip(&self.tally.series);
        let all = all.filter(|((_, (count, _)), _)| *count > 0);
        let figures = all.map(|((series, &(count, rate_hz)), tally)| ClassFigures {
            name: format!("{}{}", Printable(&self.plan.systems[series.system].prefix), series.name),
            event: series.name.clone(),
            count,
            rate_hz,
            variation: rate_hz.and_then(|rate| {
                self.rate_variation((&tally.slices, |slice| slice.count), rate, series.system)
            }),
            period: tally.periods.map(|sums| Period {
                min: self.instance(sums.shortest),
                mean_ns: sums.mean(),
                max: self.instance(sums.longest),
                jitter_ns: sums.jitter(),
                variation: tally.slices.of_durations(&sums),
            }),
        });
        let mut all: Vec<_> = figures.collect();
        all.sort_by_key(|class| Reverse(class.count));
        all
    }

    fn threads(&self) -> Vec<ThreadFigures> {
        let (none, begin) = (<[SpanTally; 2]>::default(), self.tally.begin.max(0));
        let figures = self.tally.active_threads().map(|(id, thread)| {
            let (name, [executions, responses]) =
                (self.names.thread_text(id), self.activations(id, thread).unwrap_or(&none));
            let (deadline, share) = (self.deadline(&name), self.share(thread));
            let system = self.names.threads[id.index()].system as usize;
            ThreadFigures {
                is_idle: self.names.is_idle(id),
                running_ns: thread
                    .times
                    .iter()
                    .fold(0, |sum: u64, &(_, time)| sum.saturating_add(time as u64)),
                share,
                share_range: self.share_range(&[(id, thread)]),
                variation: self.rate_variation(
                    (&thread.slices, |slice| slice.total),
                    share,
                    system,
                ),
                turns: thread.turns,
                longest: self.instance(thread.longest.unwrap_or(SpanSample {
                    begin,
                    length: 0,
                    event: 0,
                })),
                latency: self.figures(name.clone(), self.latency(id, thread).unwrap_or(&none[0])),
                execution: self.figures(name.clone(), executions),
                response: self.figures(name.clone(), responses),
                deadline_ns: deadline.map(|deadline| deadline.length as u64),
                misses: deadline.map(|deadline| deadline.misses(responses)),
                name,
            }
        });
        let mut all: Vec<_> = figures.collect();
        all.sort_by(|a, b| (b.running_ns, &a.name).cmp(&(a.running_ns, &b.name)));
        all
    }

    fn rule(&self, name: String, labels: Labels) -> SpanFigures {
        let mut whole = SpanTally::default();
        labels.values().for_each(|tally| whole.merge(tally));
        let is_labelled = labels.keys().any(|label| *label != name);
        let mut labels: Vec<_> = labels.into_iter().filter(|_| is_labelled).collect();
        labels
            .sort_by_key(|(_, tally)| Reverse(tally.durations.as_ref().map(|all| all.sums.total)));
        let labels = labels.into_iter().map(|(label, tally)| self.figures(label, &tally)).collect();
        SpanFigures { labels, ..self.figures(name, &whole) }
    }

    fn figures(&self, name: String, tally: &SpanTally) -> SpanFigures {
        let durations = tally.durations.as_ref().map(|all| Durations {
            count: all.sums.count,
            total_ns: all.sums.total.try_into().unwrap_or(u64::MAX),
            mean_ns: all.sums.mean(),
            jitter_ns: all.sums.jitter(),
            min: self.instance(all.sums.shortest),
            median: self.instance(all.percentile(500_000)),
            p99: self.instance(all.percentile(990_000)),
            max: self.instance(all.sums.longest),
            longest: self.placed(&tally.longest.0),
            histogram: self.bars(all),
            variation: tally.slices.of_durations(&all.sums).map(|variation| DurationVariation {
                p99_ns: all.percentile_error(990_000),
                ..variation
            }),
        });
        SpanFigures {
            name,
            open: tally.open,
            first_open: tally.first_open.map(|first| self.instance(first)),
            uncertain: tally.uncertain,
            unknown: tally.unknown,
            unended_ns: tally.unended.length(),
            unmeasured_ns: tally.unmeasured.length(),
            longest_uncertain: self.placed(&tally.longest_uncertain.0),
            durations,
            labels: Vec::new(),
        }
    }

    fn bars(&self, all: &Histogram) -> Vec<Bar> {
        let scale = |instance: SpanSample| (instance.length as f64).ln_1p();
        let lowest = scale(all.sums.shortest);
        let width = scale(all.sums.longest) - lowest;
        let mut bars = Vec::<Bar>::new();
        for bucket in &all.buckets {
            let share = (scale(bucket.example) - lowest) / width;
            let step = ((share * BARS as f64) as usize).min(BARS - 1) as u32;
            match bars.last_mut().filter(|bar| bar.step == step) {
                Some(bar) => bar.count += bucket.count,
                None => bars.push(Bar {
                    step,
                    count: bucket.count,
                    example: self.instance(bucket.example),
                }),
            }
        }
        bars
    }

    pub(super) fn placed(&self, all: &[LocatedSpan]) -> Vec<PlacedInstance> {
        let Names { symbols, lanes, .. } = self.names;
        let named = |span: &LocatedSpan| {
            let Instance { begin_ns, duration_ns, event } = self.instance(span.instance);
            let (label, lane) =
                (self.names.object_text(span.label), symbols.text(lanes[span.lane.index()].title));
            PlacedInstance { begin_ns, duration_ns, event, label, lane }
        };
        all.iter().map(named).collect()
    }

    fn instance(&self, instance: SpanSample) -> Instance {
        Instance {
            begin_ns: self.origin_ns() + i128::from(instance.begin),
            duration_ns: instance.length as u64,
            event: instance.event,
        }
    }
}
