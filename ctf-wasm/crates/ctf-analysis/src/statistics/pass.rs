//! Statistics with assertions, in one pass that keeps nothing to draw. If an assertion fails, a
//! second pass says why.

use super::assertion::{Figure, Statistic, Subject};
use super::check_assertion::AssertionCheck;
use super::durations::LocatedSpan;
use super::options::strict_filter;
use super::report::{FigureBuilder, report};
use super::{Judgement, Outcome, Statistics, StatisticsOptions, Tally, subjects, tell_tally};
use crate::{NoSubject, QuestionError};
use ctf_causes::ProblemLog;
use ctf_causes::{ExplainPass, Question, QuestionSubject, ThreadState};
use ctf_model::analyzer::{Analyzer, EventInfo, GapEnds, Span, Time, ValueRange, time_from};
use ctf_model::driver::Pass;
use ctf_model::names::{LaneId, Names, ThreadId};
use ctf_model::rules::{Action, RulePlan, RulesError};
use ctf_read::{Events, Filter, FilterScratch, Host, Index, Job, Nanos, Problem};
use std::sync::Arc;
use std::task::{Poll, ready};

/// The job of answering [`StatisticsOptions`]. It [reports](Host::report) each problem that it meets.
pub struct StatisticsPass {
    index: Index,
    pass: Pass,
    analyzer: RangeTally,
    /// The figures, the indexes of the assertions that are being explained, and the job of that.
    explaining: Option<(Statistics, Vec<usize>, ExplainPass)>,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

impl StatisticsPass {
    /// It fails if the options name something that the traces lack.
    pub fn new(index: &Index, options: StatisticsOptions) -> Result<Self, QuestionError> {
        let (set, mut names, mut counters) = (index.traces(), Names::default(), Vec::new());
        let (mut plan, warnings) = options.compile(set, &mut names.symbols)?;
        for (place, assertion) in options.assertions.iter().enumerate() {
            subjects::check(assertion, &plan, &names.symbols)
                .map_err(|cause| QuestionError::Subject(assertion.to_string(), cause))?;
            if let Some(text) = subjects::counted_filter(assertion, &plan, &names.symbols) {
                let filter = strict_filter(text, set)
                    .map_err(|error| QuestionError::Count(assertion.to_string(), error.into()))?;
                counters.push(MatchCounter {
                    assertion: place,
                    filter,
                    scratch: FilterScratch::default(),
                    count: 0,
                });
            }
        }
        let lines = plan.lines();
        plan.retain(|_, action| !matches!(action, Action::Plot(plot) if !lines[plot]));
        let pass = Pass::new(index, plan, names);
        let (plan, range) = (
            pass.driver.plan.clone(),
            options.begin.or(options.end).map(|_| (Time::MIN, Time::MAX)),
        );
        let mut tally = Tally::new(plan.clone(), range);
        let percentiles = options.assertions.iter().filter(|assertion| {
            matches!(assertion.figure, Figure::Of(Statistic::Percentile(_), _))
        });
        let deadlines = options.deadlines.iter().map(|deadline| deadline.length);
        tally.split_at(percentiles.map(|assertion| assertion.bound as Time).chain(deadlines));
        tally.deadlines.clone_from(&options.deadlines);
        let analyzer = RangeTally {
            tally,
            options,
            plan,
            log: ProblemLog::new(set),
            counters,
            matches: Vec::new(),
        };
        Ok(Self { index: index.clone(), pass, analyzer, explaining: None, warnings })
    }

    /// Says that some of the traces could not be given to it, and why. No assertion then passes.
    pub fn leave_out(&mut self, cause: String) {
        self.analyzer.log.left_out.get_or_insert(cause);
    }

    /// The first reading of the events.
    pub(crate) fn read(&mut self, host: &mut dyn Host) -> Poll<()> {
        let poll = self.pass.step(&mut self.analyzer, host);
        self.analyzer.log.report(host);
        poll
    }

    pub(crate) fn explain(&self, questions: impl IntoIterator<Item = Question>) -> ExplainPass {
        ExplainPass::new(&self.pass, &self.index, questions)
    }

    fn with_figures<T>(&self, build: impl FnOnce(&FigureBuilder<'_>) -> T) -> T {
        report(&self.pass, &self.analyzer.tally, &self.pass.driver.extents(), build)
    }

    fn check<'a>(&'a self, place: usize, builder: &'a FigureBuilder<'a>) -> AssertionCheck<'a> {
        let RangeTally { options, counters, .. } = &self.analyzer;
        let matches =
            counters.iter().find(|counter| counter.assertion == place).map(|counter| counter.count);
        let (assertion, allows_uncertain) = (&options.assertions[place], options.allows_uncertain);
        AssertionCheck { assertion, builder, allows_uncertain, matches, blamed: None.into() }
    }

    /// The longest instance of what the first assertion is about, and whether it lacks its end.
    pub(crate) fn worst_instance(&self) -> Result<(Question, bool), NoSubject> {
        self.with_figures(|builder| {
            let check = self.check(0, builder);
            let subject = check
                .assertion
                .subject()
                .filter(|subject| !matches!(subject, Subject::Execution(_)));
            let tally = check.tally(subject.ok_or(NoSubject::Lacking(
                "an execution time is no stretch of time; ask about the response",
            ))?)?;
            let is_period = matches!(subject, Some(Subject::Period(_)));
            let ended = tally.longest.0.first().map(|span| (span, false));
            let unended = tally.unended.0.first().filter(|_| !is_period).map(|span| (span, true));
            let longest =
                unended.into_iter().chain(ended).max_by_key(|(span, _)| span.instance.length);
            let (span, is_unended) =
                longest.ok_or(NoSubject::Lacking("the trace shows no whole instance of it"))?;
            Ok((question(span, builder.names), is_unended))
        })
    }

    /// The range, for the thread of this name. Of several, it is the one that is active in it.
    pub(crate) fn thread_stretch(&self, name: &str) -> Result<Question, NoSubject> {
        self.with_figures(|FigureBuilder { names, tally, .. }| {
            let all =
                (0..names.threads.len() as u32).map(ThreadId).map(|id| (names.thread_text(id), id));
            let mut threads = subjects::called("thread", name, all.collect())?;
            let active: Vec<_> = tally
                .active_threads()
                .map(|(id, _)| id)
                .filter(|id| threads.contains(id))
                .collect();
            if !active.is_empty() {
                threads = active;
            }
            let [thread] = threads[..] else {
                return Err(NoSubject::ambiguous(
                    name,
                    threads.iter().map(|&id| names.thread_text(id)),
                ));
            };
            let (first, last) = self.pass.driver.extents().systems
                [names.threads[thread.index()].system as usize]
                .unwrap_or_default();
            let (begin, end) = (
                if tally.begin == Time::MIN { first } else { tally.begin },
                if tally.end == Time::MAX { last } else { tally.end },
            );
            if begin > last || end < first {
                return Err(NoSubject::Outside(
                    self.pass.driver.nanos(first),
                    self.pass.driver.nanos(last),
                ));
            }
            // A longer one would not add up exactly in the numbers of JavaScript.
            let (begin, end) = if end - begin > 1 << 53 {
                (begin.max(first), end.min(last))
            } else {
                (begin, end)
            };
            Ok(Question { subject: QuestionSubject::Thread(thread), begin, end })
        })
    }

    /// The figures, and for each assertion that fails through an instance, its index and that.
    fn statistics(&self) -> (Statistics, Vec<(usize, Question)>) {
        let (options, left_out) =
            (&self.analyzer.options, self.pass.reader.traces().left_out_runs());
        self.with_figures(|builder| {
            let (mut statistics, mut questions) = (builder.statistics(), Vec::new());
            let shows_causes = !statistics.threads.is_empty() || !statistics.locks.is_empty();
            for place in 0..options.assertions.len() {
                let check = self.check(place, builder);
                let mut judgement = check.judgement();
                let is_explained = shows_causes
                    && judgement.outcome == Outcome::Failed
                    && !matches!(check.assertion.subject(), Some(Subject::Execution(_)));
                let blamed =
                    check.blamed.get().filter(|span| is_explained && span.instance.length > 0);
                questions.extend(blamed.map(|span| (place, question(&span, builder.names))));
                if let (Outcome::Passed, Some(left_out)) = (judgement.outcome, &left_out) {
                    judgement.outcome = Outcome::Uncertain;
                    judgement.reason = format!("{}, but {left_out}", judgement.reason);
                }
                if let Some(cause) = &self.analyzer.log.left_out {
                    judgement.outcome = Outcome::Failed;
                    judgement.reason += &format!(", but not all was read ({cause})");
                }
                statistics.assertions.push(judgement);
            }
            for deadline in &options.deadlines {
                let threads = statistics.threads.iter().map(|thread| (thread.name.clone(), ()));
                statistics.assertions.extend(
                    subjects::called("thread", &deadline.thread, threads.collect()).err().map(
                        |cause| {
                            let (assertion, reason) = (deadline.to_string(), cause.to_string());
                            Judgement {
                                assertion,
                                outcome: Outcome::Failed,
                                value: None,
                                reason,
                                worst: Vec::new(),
                                why: None,
                            }
                        },
                    ),
                );
            }
            (statistics, questions)
        })
    }
}

fn question(span: &LocatedSpan, names: &Names) -> Question {
    let thread = names.symbols.thread_of(names.lanes[span.lane.index()].title);
    let subject = thread
        .map_or(QuestionSubject::Span(span.lane, span.instance.event), QuestionSubject::Thread);
    Question {
        subject,
        begin: span.instance.begin,
        end: span.instance.begin + span.instance.length,
    }
}

/// For `count(FILTER)`.
struct MatchCounter {
    /// The index of its assertion.
    assertion: usize,
    filter: Filter,
    scratch: FilterScratch,
    count: u64,
}

/// A tally whose range is yet to be placed, and whose problems are passed on.
struct RangeTally {
    tally: Tally,
    options: StatisticsOptions,
    plan: Arc<RulePlan>,
    log: ProblemLog,
    counters: Vec<MatchCounter>,
    /// Scratch space for those.
    matches: Vec<u32>,
}

impl Analyzer for RangeTally {
    fn wants_states(&self) -> bool {
        self.tally.wants_states()
    }

    fn span(&mut self, span: &Span) {
        self.tally.span(span);
    }

    #[inline]
    fn event(&mut self, event: &EventInfo, gap_ends: &GapEnds) {
        self.tally.event(event, gap_ends);
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        self.tally.values(lane, time, values);
    }

    fn unpaired(&mut self, track: u32, begin: Time, end: Time) {
        let known = self.tally.unpaired;
        self.tally.unpaired(track, begin, end);
        if self.tally.unpaired > known {
            self.log.add_unpaired(&self.plan, track, begin, end);
        }
    }

    fn start(&mut self, origin: Nanos) {
        self.log.origin = origin;
        self.tally.begin = self.options.begin.map_or(Time::MIN, |begin| time_from(origin, begin));
        self.tally.end = self.options.end.map_or(Time::MAX, |end| time_from(origin, end));
    }

    #[inline]
    fn read(&mut self, stream: usize, events: &Events<'_>) {
        let StatisticsOptions { begin, end, .. } = self.options;
        for counter in &mut self.counters {
            counter.scratch.sift(&counter.filter, stream, events, &mut self.matches);
            let is_in_range = |&&index: &&u32| {
                let is_within = |time| {
                    begin.is_none_or(|begin| begin <= time) && end.is_none_or(|end| time <= end)
                };
                begin.or(end).is_none() || events.get(index as usize).time().is_some_and(is_within)
            };
            counter.count += self.matches.iter().filter(is_in_range).count() as u64;
        }
    }

    fn problem(&mut self, track: u32, problem: &Problem, time: Option<Time>) {
        self.tally.problem(track, problem, time);
        self.log.unreported.push(problem.clone());
    }

    tell_tally!();
}

impl Job for StatisticsPass {
    type Output = Statistics;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        loop {
            if let Some((statistics, places, pass)) = &mut self.explaining {
                for (explanation, &place) in ready!(pass.step(host)).into_iter().zip(&*places) {
                    let is_telling =
                        explanation.blame.iter().any(|blame| blame.state != ThreadState::Unknown);
                    statistics.assertions[place].why = is_telling.then_some(explanation);
                }
                return Poll::Ready(statistics.clone());
            }
            ready!(self.read(host));
            let (statistics, questions) = self.statistics();
            if questions.is_empty() {
                return Poll::Ready(statistics);
            }
            let (places, questions): (_, Vec<_>) = questions.into_iter().unzip();
            self.explaining = Some((statistics, places, self.explain(questions)));
        }
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}
