//! The figures of one run, by the names that assertions give them.

use super::file::*;
use super::reading::Reading;
use super::write::SavedStatistics;
use crate::statistics::check_assertion::crossing;
use crate::statistics::check_levels::{GAP, depth_doubt};
use crate::statistics::figure::{Figure, Level, Statistic, Subject};
use crate::statistics::spelling::{ThreadIds, short_label};
use std::collections::{BTreeMap, BTreeSet};

/// Several things can have one name.
type Named<Name, T> = BTreeMap<Name, Vec<T>>;

/// The figures of one run. Threads are known by their names alone, without their ids.
pub(crate) struct RunFigures {
    pub(crate) duration_ns: u64,
    pub(crate) events: u64,
    pub(crate) losses: SavedLosses,
    has_gap: bool,
    pub(crate) doubt: Option<String>,
    classes: Named<String, SavedClass>,
    threads: Named<String, SavedThread>,
    pub(crate) durations: Named<Subject, SavedSpan>,
    /// Each with the number of its holds.
    locks: Named<String, (SavedLock, u64)>,
    queues: Named<String, SavedQueue>,
    heap: Option<SavedHeap>,
    values: Named<String, SavedLevels>,
    asserted: BTreeMap<String, SavedAsserted>,
    pub(crate) findings: Option<Vec<SavedFinding>>,
    pub(crate) unchecked: Vec<SavedUnchecked>,
    pub(crate) ids: ThreadIds,
}

fn named<Name: Ord, T>(all: impl IntoIterator<Item = (Name, T)>) -> Named<Name, T> {
    let mut by_name = Named::new();
    for (name, item) in all {
        by_name.entry(name).or_insert_with(|| Vec::with_capacity(1)).push(item);
    }
    by_name
}

impl RunFigures {
    /// Reads the bytes of a file that `ctf stats --json` wrote.
    pub fn parse(bytes: &[u8]) -> Result<Self, BaselineError> {
        SavedFile::parse(bytes).map(Self::of_file)
    }

    /// As if the statistics had been saved and read again.
    pub fn of(statistics: &SavedStatistics<'_>) -> Result<Self, BaselineError> {
        let mut bytes = Vec::new();
        crate::json::write_compact(statistics, &mut bytes)?;
        Ok(Self::of_file(serde_json::from_slice(&bytes)?))
    }

    fn of_file(mut file: SavedFile) -> Self {
        let ids = ThreadIds::of(file.threads.iter().map(|thread| &*thread.name.0));
        let durations = take_durations(&mut file, &ids);
        let holds = durations.iter().filter_map(|(subject, all)| {
            let Subject::Hold(name) = subject else { return None };
            Some((name, all.iter().fold(0, |sum: u64, span| sum.saturating_add(span.count))))
        });
        let holds: BTreeMap<_, _> = holds.collect();
        let class =
            |class: SavedClass| (class.event.as_ref().unwrap_or(&class.name).0.clone(), class);
        let locks = file.locks.into_iter().map(|lock| {
            let name = lock.name.0.clone();
            let count = holds.get(&name).copied().unwrap_or(0);
            (name, (lock, count))
        });
        Self {
            duration_ns: file.duration_ns,
            events: file.events,
            losses: file.losses,
            has_gap: file.has_gap,
            doubt: file.doubt.map(|doubt| doubt.0),
            classes: named(file.classes.into_iter().map(class)),
            threads: named(file.threads.into_iter().map(|its| (ids.strip(&its.name.0), its))),
            locks: named(locks),
            durations,
            queues: named(file.queues.into_iter().map(|queue| (queue.name.0.clone(), queue))),
            heap: file.heap,
            values: named(file.values.into_iter().map(|its| (ids.strip(&its.name.0), its.levels))),
            asserted: file
                .asserted_figures
                .into_iter()
                .map(|its| (its.figure.0.clone(), its))
                .collect(),
            findings: file.findings,
            unchecked: file.unchecked,
            ids,
        }
    }

    /// With `allows_gaps`, what a gap may hide is no doubt.
    pub(crate) fn reading(&self, figure: &Figure, allows_gaps: bool) -> Option<Reading> {
        let asserted = || {
            let SavedAsserted { value, doubt, .. } = self.asserted.get(&figure.to_string())?;
            let value = if figure.is_share() { value / 100.0 } else { *value };
            Some(Reading::new(value, None).doubted(doubt.as_ref().map(|its| its.0.clone())))
        };
        self.listed_reading(figure, allows_gaps).or_else(asserted).filter(|_| self.events > 0)
    }

    fn listed_reading(&self, figure: &Figure, allows_gaps: bool) -> Option<Reading> {
        fn pool<Name: Ord, T>(
            (all, name): (&Named<Name, T>, &Name),
            figure: &Figure,
            read: impl Fn(&T) -> Option<Reading>,
        ) -> Option<Reading> {
            let mut readings = all.get(name)?.iter().filter_map(read);
            let first = readings.next()?;
            readings.try_fold(first, |sum, more| sum.pooled(more, figure))
        }
        let gap = || (self.has_gap && !allows_gaps).then(|| GAP.into());
        match figure {
            Figure::Of(Statistic::Count, subject @ Subject::Span(name))
                if !self.durations.contains_key(subject) =>
            {
                pool((&self.classes, name), figure, |class| Some(Reading::of_count(class.count)))
            }
            Figure::Of(statistic, subject) => {
                let all = self.durations.get(subject)?;
                if matches!(subject, Subject::Wait(_)) && all.iter().all(SavedSpan::is_empty) {
                    return Some(Reading::of_count(0));
                }
                pool((&self.durations, subject), figure, |span| {
                    Reading::of_span(span, *statistic, allows_gaps)
                })
            }
            Figure::Open(subject) => pool((&self.durations, subject), figure, |span| {
                let doubt = (span.uncertain > 0 && !allows_gaps).then(|| crossing(span.uncertain));
                span.median_ns.map(|_| Reading::of_count(span.open).doubted(doubt))
            }),
            Figure::Rate(name) => pool((&self.classes, name), figure, |its| {
                Some(Reading::new(its.rate_hz?, its.variation))
            }),
            Figure::Share(name) => pool((&self.threads, name), figure, |thread| {
                let own = Reading::new(thread.cpu_share, thread.variation);
                let range = thread.cpu_share_range.filter(|_| !allows_gaps).unwrap_or(own.range);
                let range = (range.0.min(own.value), range.1.max(own.value));
                // Less than this is the time before the first switch.
                let is_wide = range.1 - range.0 > 0.001;
                let doubt = "for some of the time it is not known who runs";
                Some(if is_wide {
                    Reading { range, doubt: Some(doubt.into()), ..own }
                } else {
                    own
                })
            }),
            Figure::Contention(name) => pool((&self.locks, name), figure, |(lock, holds)| {
                let reading = Reading::new(lock.contention, lock.variation).doubted(gap());
                Some(Reading { weight: *holds as f64, ..reading })
            }),
            Figure::FailedSends(name) => pool((&self.queues, name), figure, |queue| {
                Some(Reading::of_count(queue.failed_sends?).doubted(gap()))
            }),
            Figure::Extreme(is_max, Level::Depth(name)) => {
                pool((&self.queues, name), figure, |queue| {
                    let doubt =
                        depth_doubt(queue.unknown_depths).filter(|_| !allows_gaps).or_else(gap);
                    Some(Reading::of_levels(queue.depth.as_ref()?, *is_max)?.doubted(doubt))
                })
            }
            Figure::Extreme(is_max, Level::Value(name)) => {
                pool((&self.values, name), figure, |its| {
                    Some(Reading::of_levels(its, *is_max)?.doubted(gap()))
                })
            }
            Figure::Extreme(is_max, Level::Heap) => {
                let SavedHeap { bytes, doubt } = self.heap.as_ref()?;
                let doubt =
                    doubt.clone().map(|doubt| doubt.0).filter(|_| !allows_gaps).or_else(gap);
                Some(Reading::of_levels(bytes.as_ref()?, *is_max)?.doubted(doubt))
            }
            Figure::Events => Some(Reading::of_count(self.events)),
            Figure::Losses(which) => {
                let SavedLosses { lost_events, lost_packets, skipped_bytes, unpaired } =
                    self.losses;
                let counts = [lost_events.saturating_add(unpaired), lost_packets, skipped_bytes];
                let sum = counts
                    .iter()
                    .zip(which)
                    .map(|(&count, &is_added)| count as f64 * f64::from(is_added));
                let is_unmeasured = self.has_gap && counts == [0; 3];
                let doubt = is_unmeasured.then(|| "the capture has gaps of unknown size".into());
                Some(Reading::new(sum.sum(), None).doubted(doubt))
            }
            // It is always asserted, since it has doubts that the lists do not show.
            Figure::Misses(_) => None,
        }
    }

    /// The figures that a comparison lists, whether it has a value for each or not.
    pub(crate) fn compared(&self) -> impl Iterator<Item = Figure> {
        let of_durations =
            self.durations.iter().filter(|(_, all)| !all.iter().all(SavedSpan::is_empty));
        let of_durations = of_durations.flat_map(|(subject, _)| {
            // The mean of a period says no more than the rate.
            let first = if matches!(subject, Subject::Period(_)) {
                Statistic::Jitter
            } else {
                Statistic::Mean
            };
            [first, Statistic::Percentile(990_000), Statistic::Max]
                .map(|its| Figure::Of(its, subject.clone()))
        });
        let of_queues = self.queues.keys().flat_map(|name| {
            [Figure::FailedSends(name.clone()), Figure::Extreme(true, Level::Depth(name.clone()))]
        });
        let of_values =
            self.values.keys().map(|name| Figure::Extreme(true, Level::Value(name.clone())));
        (self.threads.keys().cloned().map(Figure::Share))
            .chain(self.classes.keys().cloned().map(Figure::Rate))
            .chain(self.locks.keys().cloned().map(Figure::Contention))
            .chain(of_durations.chain(of_queues).chain(of_values))
            .chain(self.heap.iter().map(|_| Figure::Extreme(true, Level::Heap)))
    }

    pub(crate) fn is_idle(&self, thread: &str) -> bool {
        self.threads.get(thread).is_some_and(|all| all.iter().all(|thread| thread.is_idle))
    }

    pub(crate) fn has_threads(&self) -> bool {
        !self.threads.is_empty()
    }

    /// The names that it has for figures like this one.
    pub(crate) fn names_for(&self, figure: &Figure) -> Vec<String> {
        let spans = |wanted: &Subject| {
            let wants_labels = matches!(wanted, Subject::Span(name) if name.ends_with(']'));
            let fits = |subject: &Subject, span: &SavedSpan| match subject {
                Subject::Wait(_) => true,
                Subject::Period(_) => span.count > 0,
                _ => !span.is_empty() && span.is_label == wants_labels,
            };
            let kind = std::mem::discriminant(wanted);
            let all = self.durations.iter().filter(|(subject, all)| {
                std::mem::discriminant(*subject) == kind
                    && all.iter().any(|span| fits(subject, span))
            });
            all.filter_map(|(subject, _)| Figure::Open(subject.clone()).name()).collect::<Vec<_>>()
        };
        let threads = |fits: fn(&SavedThread) -> bool| {
            self.threads
                .iter()
                .filter(|(_, all)| all.iter().any(fits))
                .map(|(name, _)| name.clone())
                .collect()
        };
        match figure {
            Figure::Of(Statistic::Count, subject @ Subject::Span(_)) => {
                [spans(subject), self.classes.keys().cloned().collect()].concat()
            }
            Figure::Of(_, subject) | Figure::Open(subject) => spans(subject),
            Figure::Rate(_) => self.classes.keys().cloned().collect(),
            Figure::Share(_) => threads(|thread| !thread.is_idle),
            Figure::Misses(_) => threads(|thread| thread.misses.is_some()),
            Figure::Contention(_) => self.locks.keys().cloned().collect(),
            Figure::FailedSends(_) | Figure::Extreme(_, Level::Depth(_)) => {
                self.queues.keys().cloned().collect()
            }
            Figure::Extreme(_, Level::Value(_)) => self.values.keys().cloned().collect(),
            Figure::Events | Figure::Losses(_) | Figure::Extreme(_, Level::Heap) => Vec::new(),
        }
    }

    /// How many there are, of all kinds.
    pub(crate) fn name_count(&self) -> usize {
        let objects = self.locks.len() + self.queues.len() + self.values.len();
        self.classes.len() + self.threads.len() + self.durations.len() + objects
    }
}

impl SavedSpan {
    fn is_empty(&self) -> bool {
        [self.count, self.open, self.uncertain, self.unknown] == [0; 4] && self.unended_ns.is_none()
    }
}

/// Moves all the durations out of `file`.
fn take_durations(file: &mut SavedFile, ids: &ThreadIds) -> Named<Subject, SavedSpan> {
    let mut all = Vec::new();
    let mut add =
        |subject: fn(String) -> Subject, name: &str, span: &mut Option<Box<SavedSpan>>| {
            all.extend(span.take().map(|span| (subject(ids.strip(name)), *span)));
        };
    for SavedThread { name, latency, execution, response, .. } in &mut file.threads {
        add(Subject::Latency, &name.0, latency);
        add(Subject::Execution, &name.0, execution);
        add(Subject::Response, &name.0, response);
    }
    for SavedLock { name, waits, holds, .. } in &mut file.locks {
        add(Subject::Wait, &name.0, waits);
        add(Subject::Hold, &name.0, holds);
    }
    for mut span in file.spans.drain(..) {
        let name = span.name.0.clone();
        for label in std::mem::take(&mut span.labels) {
            let text = format!("{name}[{}]", ids.strip(short_label(&name, &label.name.0)));
            all.push((Subject::Span(text), SavedSpan { is_label: true, ..label }));
        }
        all.push((Subject::Span(name), span));
    }
    let asked: BTreeSet<_> = file.periods.iter().map(|period| period.name.clone()).collect();
    for class in &mut file.classes {
        let name = class.event.as_ref().unwrap_or(&class.name);
        let Some(period) = class.period.take().filter(|_| !asked.contains(name)) else { continue };
        let span = SavedSpan {
            count: class.count.saturating_sub(1),
            min_ns: Some(period.min_ns),
            mean_ns: Some(period.mean_ns),
            max_ns: Some(period.max_ns),
            jitter_ns: Some(period.jitter_ns),
            variation: period.variation,
            ..SavedSpan::default()
        };
        all.push((Subject::Period(name.0.clone()), span));
    }
    all.extend(file.periods.drain(..).map(|span| (Subject::Period(span.name.0.clone()), span)));
    named(all)
}
