//! Statistics with assertions, in one pass that keeps nothing to draw.

use super::assertion::{Assertion, Figure, Statistic, Subject};
use super::check_assertion::AssertionCheck;
use super::report::report;
use super::{Outcome, Statistics, Tally, subjects};
use crate::QuestionError;
use ctf_core::RoundedDuration;
use ctf_metadata::Printable;
use ctf_model::analyzer::{Analyzer, EventInfo, GapEnds, Span, Time, time_from};
use ctf_model::driver::Pass;
use ctf_model::names::{Names, Symbols};
use ctf_model::rules::{self, Action, RulePlan, RulesError};
use ctf_read::filter::quoted_text;
use ctf_read::{Filter, Host, Index, Job, Nanos, Problem, ProblemKind, Severity, TraceSet};
use std::task::Poll;

/// What a [`StatisticsPass`] is to find out, beyond the usual figures.
#[derive(Clone, Debug, Default)]
pub struct StatisticsOptions {
    /// The text of a file of rules.
    pub rules: String,
    /// The start of the range, unless that is the first event.
    pub begin: Option<Nanos>,
    /// Its end, unless that is the last.
    pub end: Option<Nanos>,
    /// Names of events, or filters, whose periods are wanted in full.
    pub periods: Vec<String>,
    /// The assertions to check.
    pub assertions: Vec<Assertion>,
    /// Whether an assertion may pass although instances cross a gap.
    pub allows_uncertain: bool,
}

/// The job of answering [`StatisticsOptions`]. It [reports](Host::report) each problem that it meets.
pub struct StatisticsPass {
    pass: Pass,
    tally: Tally,
    options: StatisticsOptions,
    /// Why the figures are of only part of the traces, if they are.
    left_out: Option<String>,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

impl StatisticsPass {
    /// It fails if the options name something that the traces lack.
    pub fn new(index: &Index, options: StatisticsOptions) -> Result<Self, QuestionError> {
        let (set, mut names) = (index.traces(), Names::default());
        let (mut plan, warnings) = options.compile(set, &mut names.symbols)?;
        for assertion in &options.assertions {
            subjects::check(assertion, &plan, &names.symbols)
                .map_err(|cause| QuestionError::Subject(assertion.to_string(), cause))?;
        }
        plan.retain(|_, action| !matches!(action, Action::Plot(_)));
        let pass = Pass::new(index, plan, names);
        let range = options.begin.or(options.end).map(|_| (Time::MIN, Time::MAX));
        let mut tally = Tally::new(pass.driver.plan.clone(), range);
        let percentiles = options.assertions.iter().filter(|assertion| {
            matches!(assertion.figure, Figure::Of(Statistic::Percentile(_), _))
        });
        tally.split_at(percentiles.map(|assertion| assertion.bound as Time));
        let left_out = set.problems.iter().find(|problem| {
            let is_refused =
                set.refused.iter().any(|(file, _)| set.files[*file].path == problem.file);
            problem.severity == Severity::Error && (problem.kind == ProblemKind::File || is_refused)
        });
        let left_out =
            left_out.map(|problem| format!("{}: {}", Printable(&problem.file), problem.message));
        Ok(Self { pass, tally, options, left_out, warnings })
    }

    /// Says that some of the traces could not be given to it, and why. No assertion then passes.
    pub fn leave_out(&mut self, cause: String) {
        self.left_out.get_or_insert(cause);
    }

    fn statistics(&self) -> Statistics {
        let StatisticsOptions { ref assertions, allows_uncertain, .. } = self.options;
        let left_out = self.pass.reader.traces().left_out_runs();
        report(&self.pass, &self.tally, &self.pass.driver.extents(), |builder| {
            let check = |assertion| {
                let mut judgement =
                    AssertionCheck { assertion, builder, allows_uncertain }.judgement();
                if let (Outcome::Passed, Some(left_out)) = (judgement.outcome, &left_out) {
                    judgement.outcome = Outcome::Uncertain;
                    judgement.reason = format!("{}, but {left_out}", judgement.reason);
                }
                if let Some(cause) = &self.left_out {
                    judgement.outcome = Outcome::Failed;
                    judgement.reason += &format!(", but not all was read ({cause})");
                }
                judgement
            };
            Statistics {
                assertions: assertions.iter().map(check).collect(),
                ..builder.statistics()
            }
        })
    }
}

impl StatisticsOptions {
    /// Compiles the rules with the wanted periods, and returns the warnings too.
    pub(crate) fn compile(
        &self,
        set: &TraceSet,
        symbols: &mut Symbols,
    ) -> Result<(RulePlan, Vec<RulesError>), QuestionError> {
        Ok(rules::compile(&self.rules, periods(self, set)?, set, symbols)?)
    }
}

fn periods<'a>(
    options: &'a StatisticsOptions,
    set: &TraceSet,
) -> Result<Vec<(&'a str, Filter)>, QuestionError> {
    let asserted = options.assertions.iter().filter_map(|assertion| match &assertion.figure {
        Figure::Of(_, Subject::Period(events)) => Some(events),
        _ => None,
    });
    let mut texts: Vec<_> =
        options.periods.iter().chain(asserted).map(|text| text.trim()).collect();
    texts.sort_unstable();
    texts.dedup();
    let compiled = |text: &'a str| {
        let mut classes = set.traces.iter().flat_map(|trace| &trace.schema.metadata().events);
        // As a filter, a bare word would match every name and text that has it.
        let is_name = !text.contains([' ', '=', '<', '>', '~', '('])
            || classes.any(|class| class.name.as_deref() == Some(text));
        let filter = if is_name { format!("name == {}", quoted_text(text)) } else { text.into() };
        let mistake = |error| QuestionError::Period(text.into(), error);
        let filter = Filter::new(&filter, set).map_err(mistake)?;
        match filter.warnings().first() {
            Some(warning) => Err(mistake(warning.clone())),
            None => Ok((text, filter)),
        }
    };
    texts.into_iter().map(compiled).collect()
}

/// A tally whose range is yet to be placed, and whose problems are passed on.
struct RangeTally<'a> {
    tally: &'a mut Tally,
    options: &'a StatisticsOptions,
    plan: &'a RulePlan,
    origin: Nanos,
    problems: Vec<Problem>,
}

impl Analyzer for RangeTally<'_> {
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

    fn unpaired(&mut self, track: u32, begin: Time, end: Time) {
        let known = self.tally.unpaired;
        self.tally.unpaired(track, begin, end);
        if self.tally.unpaired > known {
            let time = Nanos(self.origin.0 + i128::from(begin));
            let length = RoundedDuration((end - begin).max(0) as f64);
            let message = format!(
                "events were lost in the {length} after {time}: switches or interrupts do not pair"
            );
            let path = &self.plan.tracks[track as usize].path;
            self.problems.push(Problem::of_unpaired(path, time, message));
        }
    }

    fn start(&mut self, origin: Nanos) {
        self.origin = origin;
        self.tally.begin = self.options.begin.map_or(Time::MIN, |begin| time_from(origin, begin));
        self.tally.end = self.options.end.map_or(Time::MAX, |end| time_from(origin, end));
    }

    fn problem(&mut self, track: u32, problem: &Problem, time: Option<Time>) {
        self.tally.problem(track, problem, time);
        self.problems.push(problem.clone());
    }

    fn hole(&mut self, track: u32, begin: Time, end: Time) {
        self.tally.hole(track, begin, end);
    }
}

impl Job for StatisticsPass {
    type Output = Statistics;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let Self { pass, tally, options, left_out, .. } = self;
        let (plan, origin) = (&*pass.driver.plan.clone(), pass.driver.origin().unwrap_or_default());
        let mut analyzer = RangeTally { tally, options, plan, origin, problems: Vec::new() };
        let poll = pass.step(&mut analyzer, host);
        for problem in analyzer.problems {
            if problem.is_failed_read() {
                left_out.get_or_insert_with(|| problem.to_string());
            }
            host.report(&problem);
        }
        poll.map(|()| self.statistics())
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}
