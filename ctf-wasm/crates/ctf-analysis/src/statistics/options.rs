//! What statistics are asked for.

use super::Deadline;
use super::assertion::Assertion;
use super::figure::Subject;
use crate::QuestionError;
use ctf_model::names::Symbols;
use ctf_model::rules::{self, RulePlan, RulesError};
use ctf_read::filter::{Allowance, Glob, quoted_text};
use ctf_read::{Filter, FilterError, Nanos, TraceSet};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// What a [`StatisticsPass`](super::StatisticsPass) is to find out, beyond the usual figures.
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
    /// The deadlines whose misses are counted.
    pub deadlines: Vec<Deadline>,
    /// The assertions to check. Of a relative one, only the figure is measured.
    pub assertions: Vec<Assertion>,
    /// Whether an assertion may pass although instances cross a gap.
    pub allows_uncertain: bool,
    /// Whether an assertion on something that the traces lack is left out, for a comparison to fail
    /// it. Otherwise it is a mistake, unless it is relative.
    pub is_compared: bool,
}

/// Finds the mistakes in a file of rules that show without a trace.
pub fn check_rules(text: &str) -> Result<(), RulesError> {
    rules::assertions::<Assertion>(text).map(drop)
}

impl StatisticsOptions {
    /// Puts the assertions of its rules before its own, and leaves out repeats.
    pub fn with_assertions_of_rules(mut self) -> Result<Self, RulesError> {
        let mut all: Vec<Assertion> = rules::assertions(&self.rules)?;
        all.append(&mut self.assertions);
        let mut seen = HashSet::new();
        all.retain(|assertion| seen.insert(assertion.to_string()));
        Ok(Self { assertions: all, ..self })
    }

    /// For one side of a comparison. The earlier run is held to no assertion on its own.
    pub fn for_comparison(&self, is_earlier: bool) -> Self {
        let mut options = Self { is_compared: true, ..self.clone() };
        options.assertions.retain(|assertion| assertion.is_relative() || !is_earlier);
        options
    }

    pub(super) fn may_leave_out(&self, assertion: &Assertion) -> bool {
        self.is_compared || assertion.is_relative()
    }

    /// The texts in it that may be filters, for a [`NameLearner`](crate::NameLearner).
    pub fn filters(&self) -> Vec<&str> {
        let asserted =
            self.assertions.iter().filter(|its| !its.is_pattern).filter_map(|assertion| {
                match assertion.subject()? {
                    Subject::Period(text) | Subject::Span(text) => Some(text),
                    _ => None,
                }
            });
        asserted.chain(&self.periods).map(String::as_str).collect()
    }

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
    set: &'a TraceSet,
) -> Result<Vec<(&'a str, Filter)>, QuestionError> {
    let classes = set.traces.iter().flat_map(|trace| &trace.schema.metadata().events);
    let names: BTreeSet<_> = classes.filter_map(|class| class.name.as_deref()).collect();
    // For each text, whether it has to fit the traces.
    let mut texts: BTreeMap<_, _> =
        options.periods.iter().map(|text| (text.trim(), true)).collect();
    let (mut allowance, mut patterns) = (Allowance::new(set), BTreeSet::new());
    for assertion in &options.assertions {
        let Some(Subject::Period(text)) = assertion.subject() else { continue };
        if assertion.is_pattern {
            if !patterns.insert(text) || allowance.spend(1, 0).is_err() {
                continue;
            }
            let glob = Glob::with_stars(text);
            names
                .iter()
                .filter(|name| glob.matches(name))
                .for_each(|name| _ = texts.entry(name).or_default());
        } else {
            *texts.entry(text.trim()).or_default() |= !options.may_leave_out(assertion);
        }
    }
    let compiled = |(text, is_needed): (&'a str, bool)| {
        // As a filter, a bare word would match every name and text that has it.
        let is_name = !text.contains([' ', '=', '<', '>', '~', '(']) || names.contains(text);
        let filter = if is_name { format!("name == {}", quoted_text(text)) } else { text.into() };
        match strict_filter(&filter, set, &mut allowance) {
            Ok(filter) => Some(Ok((text, filter))),
            Err(error) => (is_needed || allowance.is_spent())
                .then(|| Err(QuestionError::Period(text.into(), error.into()))),
        }
    };
    texts.into_iter().filter_map(compiled).collect()
}

/// A name that no event has would make an assertion hold for no reason, so a warning is an error.
pub(super) fn strict_filter(
    text: &str,
    set: &TraceSet,
    allowance: &mut Allowance,
) -> Result<Filter, FilterError> {
    allowance.warnings = 1;
    let filter = Filter::within(text, set, allowance)?;
    filter.warnings().first().cloned().map_or(Ok(filter), Err)
}
