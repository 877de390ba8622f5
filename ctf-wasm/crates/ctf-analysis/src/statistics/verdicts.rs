//! Adding what comes of all the assertions to the statistics.

use super::assertion::Assertion;
use super::check_assertion::AssertionCheck;
use super::directory::Directories;
use super::durations::LocatedSpan;
use super::figure::{Figure, Statistic, Subject};
use super::figures::{Judgement, Outcome, Statistics, judge_matches};
use super::matcher::Matcher;
use super::options::StatisticsOptions;
use super::report::FigureBuilder;
use super::saved::{RunFigures, SavedStatistics};
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The failures of one assertion with `*` that get an account of their worst instance.
const EXPLAINED_MATCHES: usize = 5;

pub(super) struct Verdicts<'a, 'b> {
    pub builder: &'a FigureBuilder<'a>,
    pub directories: &'b Directories<'a>,
    pub options: &'b StatisticsOptions,
    /// The events that the filter of each `count(FILTER)` has matched.
    pub matches: BTreeMap<&'b Figure, u64>,
    /// That later runs of a capture are left out, if they are.
    pub left_out_runs: Option<String>,
    /// That part of the traces could not be read, if so.
    pub unread: Option<String>,
}

impl<'a, 'b> Verdicts<'a, 'b> {
    pub fn check<'c>(&self, assertion: &'c Assertion) -> AssertionCheck<'a, 'c>
    where
        'b: 'c,
    {
        AssertionCheck {
            assertion,
            builder: self.builder,
            directories: self.directories,
            allows_uncertain: self.options.allows_uncertain,
            matches: self.matches.get(&assertion.figure).copied(),
            blamed: None.into(),
        }
    }

    /// Returns, for each judgement that fails through an instance worth explaining, its index and that.
    pub fn add_to(&self, statistics: &mut Statistics) -> Vec<(usize, LocatedSpan)> {
        let shows_causes = !statistics.threads.is_empty() || !statistics.locks.is_empty();
        let (mut all, mut blamed, mut asserted) = (Vec::new(), Vec::new(), BTreeSet::new());
        let run = LazyCell::new(|| RunFigures::of(&SavedStatistics::new(statistics, None)).ok());
        let mut matcher = Matcher::default();
        for assertion in &self.options.assertions {
            let matches = match assertion.is_pattern {
                true => matcher.matches(assertion, &Vec::from_iter(run.as_ref())),
                false => Ok(vec![assertion.clone()]),
            };
            let Ok(matches) = matches.map_err(|failure| all.push(*failure)) else { continue };
            let figures = matches.iter().map(|its| its.figure.clone());
            asserted
                .extend(figures.filter(|figure| !assertion.is_pattern || may_be_unlisted(figure)));
            if assertion.is_relative() {
                continue;
            }
            let (judgements, spans): (Vec<_>, HashMap<_, _>) = matches
                .iter()
                .map(|its| self.judge(its))
                .map(|(judgement, span)| (judgement.clone(), (judgement.assertion, span)))
                .unzip();
            let judgements = judge_matches(assertion, judgements);
            let places =
                (all.len()..).zip(&judgements).take(EXPLAINED_MATCHES).filter(|_| shows_causes);
            blamed.extend(
                places.filter_map(|(place, its)| Some((place, (*spans.get(&its.assertion)?)?))),
            );
            all.extend(judgements);
        }
        drop(run);
        all.extend(self.deadlines_without_thread());
        let measure = |figure| self.check(&Assertion::measuring(figure)).measurement();
        statistics.asserted_figures = asserted.into_iter().filter_map(measure).collect();
        statistics.assertions = all;
        statistics.doubt =
            self.unread.clone().or(self.left_out_runs.clone()).or(statistics.doubt.take());
        blamed
    }

    fn judge(&self, assertion: &Assertion) -> (Judgement, Option<LocatedSpan>) {
        let check = self.check(assertion);
        let mut judgement = check.judgement();
        let is_explained = judgement.outcome == Outcome::Failed
            && !matches!(assertion.subject(), Some(Subject::Execution(_)));
        if let (Outcome::Passed, Some(left_out)) = (judgement.outcome, &self.left_out_runs) {
            judgement.outcome = Outcome::Uncertain;
            judgement.reason += &format!(", but {left_out}");
        }
        if let Some(unread) = &self.unread {
            judgement.outcome = Outcome::Failed;
            judgement.reason += &format!(", but {unread}");
        }
        (judgement, check.blamed.get().filter(|span| is_explained && span.instance.length > 0))
    }

    fn deadlines_without_thread(&self) -> impl Iterator<Item = Judgement> {
        self.options.deadlines.iter().filter_map(|deadline| {
            let reason = self.directories.threads().called(&deadline.thread).err()?.to_string();
            Some(Judgement {
                assertion: deadline.to_string(),
                pattern: None,
                outcome: Outcome::Failed,
                value: None,
                reason,
                worst: Vec::new(),
                why: None,
            })
        })
    }
}

/// Whether saved statistics may lack it, although they list what it is of.
fn may_be_unlisted(figure: &Figure) -> bool {
    matches!(
        figure,
        Figure::Misses(_) | Figure::Of(Statistic::Percentile(_) | Statistic::Jitter, _)
    )
}
