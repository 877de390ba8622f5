//! Finding the instances that are over a bound, and keeping nothing of the others.

use super::SpanBound;
use super::prefilter::OverrunPrefilter;
use super::subject::BoundSubject;
use crate::{QuestionError, RulesError, StatisticsOptions, statistics};
use ctf_model::analyzer::{Analyzer, Span, SpanEnding, SpanRole, Time, time_from};
use ctf_model::driver::Driver;
use ctf_model::names::{Names, Symbol};
use ctf_model::rules::{Action, RulePlan};
use ctf_read::{Cycles, Events, Nanos, TraceSet};
use foldhash::HashSet;
use std::sync::Arc;

/// The lanes and open spans that one review may look at, on average.
const REVIEW_STEPS: usize = 256;

/// An instance that is over a bound.
#[derive(Clone, Copy, Debug)]
pub struct Overrun {
    /// The index of the bound.
    pub bound: usize,
    /// The index of the stream that it began in.
    pub stream: usize,
    /// When it began.
    pub begin: Nanos,
    /// If it has not ended, the time that it has lasted until.
    pub end: Nanos,
    /// Whether it has ended. If not, it is under way, or the rules have given up on its end.
    pub has_ended: bool,
    /// Whether it was reported before, while it was under way.
    pub is_known: bool,
    /// Whether events were lost since its begin.
    pub is_uncertain: bool,
    label: Symbol,
}

/// The instances that have ended, of those that one bound is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct SeenInstances {
    /// Their number.
    pub count: u64,
    /// The duration of the longest.
    pub longest_ns: i64,
}

impl SeenInstances {
    fn add(&mut self, length: Time) {
        *self = Self { count: self.count + 1, longest_ns: self.longest_ns.max(length) };
    }
}

/// Watches events, in the order of reading, for overruns. Each is reported at the next review at
/// the latest.
pub struct SpanWatch {
    options: StatisticsOptions,
    bounds: Vec<SpanBound>,
    names: Names,
    driver: Driver,
    prefilter: OverrunPrefilter,
    subjects: Vec<BoundSubject>,
    finished: EndedInstances,
    /// The bound and the first event of each instance that was reported while it was under way.
    reported: HashSet<(usize, u64)>,
    review_steps: usize,
    /// For each bound.
    pub seen: Vec<SeenInstances>,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

/// The instances that the model has reported, and that have not been checked yet.
#[derive(Default)]
struct EndedInstances(Vec<Span>);

impl Analyzer for EndedInstances {
    fn wants_states(&self) -> bool {
        false
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        let is_measured = !span.lacks_begin
            && !matches!(span.ending, SpanEnding::Unmeasured | SpanEnding::Bounded);
        self.0.extend(
            (is_measured && matches!(span.role, SpanRole::Span(_) | SpanRole::Latency(_)))
                .then_some(span),
        );
    }
}

impl SpanWatch {
    /// For `bounds` on what the text of a file of rules makes of these traces.
    pub fn new(
        set: &Arc<TraceSet>,
        rules: &str,
        bounds: &[SpanBound],
    ) -> Result<Self, QuestionError> {
        let assertions = bounds.iter().map(|bound| bound.assertion.clone()).collect();
        let options =
            StatisticsOptions { rules: rules.into(), assertions, ..StatisticsOptions::default() };
        let mut names = Names::default();
        let (mut plan, warnings) = options.compile(set, &mut names.symbols)?;
        let subject = |bound: &SpanBound| {
            BoundSubject::new(bound, &plan, &names.symbols)
                .map_err(|cause| QuestionError::Subject(bound.to_string(), cause))
        };
        let subjects: Vec<_> = bounds.iter().map(subject).collect::<Result<_, _>>()?;
        let prefilter = prune(&mut plan, &subjects);
        Ok(Self {
            options,
            bounds: bounds.into(),
            driver: Driver::new(Arc::new(plan), set),
            names,
            prefilter,
            subjects,
            finished: EndedInstances::default(),
            reported: HashSet::default(),
            review_steps: 0,
            seen: vec![SeenInstances::default(); bounds.len()],
            warnings,
        })
    }

    /// Goes on with `set`, which has more streams or classes. What is under way stays so, if it can.
    pub fn grow(&mut self, set: &Arc<TraceSet>) -> Result<(), QuestionError> {
        let fresh = Self::new(set, &self.options.rules, &self.bounds)?;
        let shape = |watch: &Self| {
            let names = statistics::span_names(&watch.driver.plan, &watch.names.symbols);
            (names, watch.driver.plan.systems[0].has_parallel_streams)
        };
        if shape(self) != shape(&fresh) {
            *self = Self { seen: std::mem::take(&mut self.seen), ..fresh };
            return Ok(());
        }
        // The lanes under way are known by the old symbols.
        let (mut plan, _) = self.options.compile(set, &mut self.names.symbols)?;
        self.prefilter = prune(&mut plan, &self.subjects);
        self.driver.flush(&mut self.names, &mut self.finished);
        self.driver.adopt(Arc::new(plan), set);
        Ok(())
    }

    /// Replaces `needed` with the indexes of those of a stream's next `events` that are still to be
    /// applied. With a `time` for their cycles, it counts many short instances at once.
    pub fn select(
        &mut self,
        events: &Events<'_>,
        time: Option<impl Fn(Cycles) -> Nanos>,
        needed: &mut Vec<u32>,
    ) {
        let Self { prefilter, subjects, seen, .. } = self;
        let settle = |rule, [begin, end]: [Cycles; 2]| {
            let Some(time) = &time else { return false };
            let length = time_from(time(begin), time(end));
            let own =
                || subjects.iter().enumerate().filter(|(_, subject)| subject.rules.contains(&rule));
            let is_short =
                own().all(|(_, subject)| (0..subject.shortest_overrun).contains(&length));
            own().filter(|_| is_short).for_each(|(bound, _)| seen[bound].add(length));
            is_short
        };
        prefilter.run(events.records(), settle, needed);
    }

    /// Notes lost events in a stream, as [`Driver::note_loss`] does.
    pub fn note_loss(&mut self, stream: usize, packet: Option<u64>) {
        self.driver.note_loss(stream as u32, packet);
    }

    /// Takes events of the stream with this index. With a `time`, they all have that. `reached` is as
    /// for [`Self::review`].
    #[inline]
    pub fn apply(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        time: Option<Nanos>,
        reached: impl Fn(usize) -> Nanos,
        emit: impl FnMut(Overrun),
    ) {
        self.driver.push((stream, events), time, &mut self.names, &mut self.finished);
        if !self.finished.0.is_empty() {
            self.emit_finished(reached, emit);
        }
    }

    fn emit_finished(&mut self, reached: impl Fn(usize) -> Nanos, mut emit: impl FnMut(Overrun)) {
        let mut finished = std::mem::take(&mut self.finished.0);
        for mut span in finished.drain(..) {
            // Another stream has begun the next, and its end may be in a packet that never came.
            if span.lacks_end() && matches!(span.role, SpanRole::Span(_)) {
                let shown = self.driver.time_of(reached(span.begin.track as usize));
                span.end = span.end.min(shown).max(span.begin.time);
            }
            for bound in 0..self.subjects.len() {
                let subject = &mut self.subjects[bound];
                if self.names.stands_for_idle(span.label) && subject.rules.is_empty()
                    || !subject.takes(&span, &self.names.symbols)
                {
                    continue;
                }
                if !span.lacks_end() && !span.is_uncertain {
                    self.seen[bound].add(span.length());
                }
                if span.length() >= subject.shortest_overrun {
                    emit(self.overrun(bound, &span));
                }
            }
        }
        self.finished.0 = finished;
    }

    /// Reports every instance that has lasted too long, even if it is under way. `reached` gives
    /// the time up to which a stream has been taken. Where thousands are under way it may skip
    /// those, unless the review `is_due`.
    pub fn review(
        &mut self,
        is_due: bool,
        reached: impl Fn(usize) -> Nanos,
        mut emit: impl FnMut(Overrun),
    ) {
        self.driver.flush(&mut self.names, &mut self.finished);
        self.emit_finished(&reached, &mut emit);
        self.review_steps += REVIEW_STEPS;
        if self.driver.origin().is_none() || !is_due && self.review_steps < self.driver.model.size()
        {
            return;
        }
        let (mut extents, mut unfinished, mut reported) =
            (self.driver.extents(), EndedInstances::default(), HashSet::default());
        (0..)
            .zip(&mut extents.track_ends)
            .for_each(|(track, end)| *end = self.driver.time_of(reached(track)));
        self.driver.emit_unfinished(&extents, &self.names, &mut unfinished);
        for span in unfinished.0 {
            for bound in 0..self.subjects.len() {
                let subject = &mut self.subjects[bound];
                if span.length() >= subject.shortest_overrun
                    && !(span.is_uncertain && subject.rules.is_empty())
                    && subject.takes(&span, &self.names.symbols)
                {
                    emit(self.overrun(bound, &span));
                    reported.insert((bound, span.begin.event));
                }
            }
        }
        (self.reported, self.review_steps) = (reported, 0);
    }

    /// The label of an overrun or, for a latency, its thread.
    pub fn label(&self, overrun: &Overrun) -> String {
        self.subjects[overrun.bound].short(&self.names.symbols.text(overrun.label)).into()
    }

    fn overrun(&self, bound: usize, span: &Span) -> Overrun {
        Overrun {
            bound,
            stream: span.begin.track as usize,
            begin: self.driver.nanos(span.begin.time),
            end: self.driver.nanos(span.end),
            has_ended: !span.lacks_end(),
            is_known: self.reported.contains(&(bound, span.begin.event)),
            is_uncertain: span.is_uncertain,
            label: span.label,
        }
    }
}

/// Drops the actions that no bound depends on, so that most events need no look at all.
fn prune(plan: &mut RulePlan, subjects: &[BoundSubject]) -> OverrunPrefilter {
    let is_watched =
        |rule: usize| subjects.iter().any(|subject| subject.rules.contains(&(rule as u32)));
    let goes_by_thread = |rule: usize| {
        let rule = &plan.spans[rule];
        let keys = rule.keys.iter().chain([&rule.lane, &rule.label]);
        rule.is_preemptible || keys.flatten().any(|key| key.has_thread())
    };
    let needs_threads = subjects.iter().any(|subject| {
        subject.rules.is_empty() || subject.rules.iter().any(|&rule| goes_by_thread(rule as usize))
    });
    plan.retain(|spans, action| match action {
        Action::Begin(rule) | Action::End(rule) | Action::Reset(rule) | Action::EndsBy(rule) => {
            is_watched(rule) || needs_threads && spans[rule].is_interrupt
        }
        Action::Thread(_) | Action::Object(..) => needs_threads && !action.is_detail(),
        Action::Name(_) => true,
        _ => false,
    });
    let is_labelled = |subject: &&BoundSubject| subject.label.is_some();
    OverrunPrefilter::new(plan, |rule| {
        subjects.iter().filter(is_labelled).any(|subject| subject.rules.contains(&rule))
    })
}
