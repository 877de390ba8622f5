//! What statistics are asked for.

use super::Deadline;
use super::assertion::{Assertion, Subject};
use crate::QuestionError;
use ctf_model::names::Symbols;
use ctf_model::rules::{self, RulePlan, RulesError};
use ctf_read::filter::quoted_text;
use ctf_read::{Filter, FilterError, Nanos, TraceSet};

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
    /// The assertions to check.
    pub assertions: Vec<Assertion>,
    /// Whether an assertion may pass although instances cross a gap.
    pub allows_uncertain: bool,
}

/// Finds the mistakes in a file of rules that show without a trace.
pub fn check_rules(text: &str) -> Result<(), RulesError> {
    rules::assertions::<Assertion>(text).map(drop)
}

impl StatisticsOptions {
    /// Puts the assertions of its rules before its own, and leaves out repeats.
    pub fn with_assertions_of_rules(mut self) -> Result<Self, RulesError> {
        let mut all: Vec<Assertion> = rules::assertions(&self.rules)?;
        let ruled: Vec<_> = all.iter().map(Assertion::to_string).collect();
        all.extend(self.assertions.drain(..).filter(|own| !ruled.contains(&own.to_string())));
        Ok(Self { assertions: all, ..self })
    }

    /// The texts in it that may be filters, for a [`NameLearner`](crate::NameLearner).
    pub fn filters(&self) -> Vec<&str> {
        let asserted =
            self.assertions.iter().filter_map(|assertion| match assertion.subject()? {
                Subject::Period(text) | Subject::Span(text) => Some(text),
                _ => None,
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
    set: &TraceSet,
) -> Result<Vec<(&'a str, Filter)>, QuestionError> {
    let asserted = options.assertions.iter().filter_map(|assertion| match assertion.subject()? {
        Subject::Period(events) => Some(events),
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
        Ok((
            text,
            strict_filter(&filter, set)
                .map_err(|error| QuestionError::Period(text.into(), error.into()))?,
        ))
    };
    texts.into_iter().map(compiled).collect()
}

/// A name that no event has would make an assertion hold for no reason, so a warning is an error.
pub(super) fn strict_filter(text: &str, set: &TraceSet) -> Result<Filter, FilterError> {
    let filter = Filter::new(text, set)?;
    filter.warnings().first().cloned().map_or(Ok(filter), Err)
}
