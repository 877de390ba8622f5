//! Statistics with assertions, in one pass that keeps nothing to draw. If an assertion fails, a
//! second pass says why.

use super::assertion::Assertion;
use super::directory::{Directories, Directory};
use super::durations::LocatedSpan;
use super::figure::{Figure, Statistic, Subject};
use super::options::strict_filter;
use super::report::{FigureBuilder, report};
use super::verdicts::Verdicts;
use super::{Statistics, StatisticsOptions, Subjects, Tally, tell_tally};
use crate::{NoSubject, QuestionError};
use ctf_causes::ProblemLog;
use ctf_causes::{ExplainPass, Question, QuestionSubject, ThreadState};
use ctf_model::analyzer::{Analyzer, EventInfo, GapEnds, Span, Time, ValueRange, time_from};
use ctf_model::driver::Pass;
use ctf_model::names::{LaneId, Names, ThreadId};
use ctf_model::rules::{Action, RulePlan, RulesError};
use ctf_read::filter::Allowance;
use ctf_read::{Events, Filter, FilterScratch, Host, Index, Job, Nanos, Problem, TraceSet};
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
    pub fn new(index: &Index, mut options: StatisticsOptions) -> Result<Self, QuestionError> {
        let (set, mut names, mut counters) = (index.traces(), Names::default(), Vec::new());
        let (mut plan, warnings) = options.compile(set, &mut names.symbols)?;
        let (subjects, mut allowance) = (Subjects::new(&plan, &names.symbols), Allowance::new(set));
        for assertion in std::mem::take(&mut options.assertions) {
            let may_leave_out = options.may_leave_out(&assertion);
            if may_leave_out && !assertion.is_pattern && subjects.unknown_in(&assertion).is_some() {
                continue;
            }
            match MatchCounter::for_checked(&assertion, &subjects, set, &mut allowance) {
                Err(_) if may_leave_out && !allowance.is_spent() => continue,
                counter => counters.extend(counter?),
            }
            options.assertions.push(assertion);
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
                && !assertion.is_relative()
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

    fn verdicts<'a, 'b>(
        &'b self,
        builder: &'a FigureBuilder<'a>,
        directories: &'b Directories<'a>,
    ) -> Verdicts<'a, 'b> {
        let RangeTally { options, counters, log, .. } = &self.analyzer;
        Verdicts {
            builder,
            directories,
            options,
            matches: counters.iter().map(|counter| (&counter.figure, counter.count)).collect(),
            left_out_runs: self.pass.reader.traces().left_out_runs().map(|runs| runs.to_string()),
            unread: log.left_out.as_ref().map(|cause| format!("not all was read ({cause})")),
        }
    }

    /// The longest instance of what the first assertion is about, and whether it lacks its end.
    pub(crate) fn worst_instance(&self) -> Result<(Question, bool), NoSubject> {
        self.with_figures(|builder| {
            let directories = Directories::new(builder);
            let check =
                self.verdicts(builder, &directories).check(&self.analyzer.options.assertions[0]);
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
            let mut threads: Vec<_> =
                Directory::new("thread", all).called(name)?.into_iter().copied().collect();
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
        self.with_figures(|builder| {
            let (mut statistics, directories) = (builder.statistics(), Directories::new(builder));
            let blamed = self.verdicts(builder, &directories).add_to(&mut statistics);
            let questions =
                blamed.iter().map(|(place, span)| (*place, question(span, builder.names)));
            (statistics, questions.collect())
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
    figure: Figure,
    filter: Filter,
    scratch: FilterScratch,
    count: u64,
}

impl MatchCounter {
    /// The one that an assertion needs, if any. It fails if that names something that the traces lack.
    fn for_checked(
        assertion: &Assertion,
        subjects: &Subjects<'_>,
        set: &TraceSet,
        allowance: &mut Allowance,
    ) -> Result<Option<Self>, QuestionError> {
        if assertion.is_pattern {
            return Ok(None);
        }
        subjects
            .check(assertion)
            .map_err(|cause| QuestionError::Subject(assertion.to_string(), cause))?;
        let counter = |text| {
            let filter = strict_filter(text, set, allowance)
                .map_err(|error| QuestionError::Count(assertion.to_string(), error.into()))?;
            Ok(Self {
                figure: assertion.figure.clone(),
                filter,
                scratch: FilterScratch::default(),
                count: 0,
            })
        };
        subjects.counted_filter(assertion).map(counter).transpose()
    }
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
