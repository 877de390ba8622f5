//! Finding the spans and the events that an assertion names.

use super::assertion::Assertion;
use super::figure::{Figure, Statistic, Subject, looks_like_filter};
use crate::NoSubject;
use ctf_model::names::Symbols;
use ctf_model::rules::RulePlan;

/// The names of the spans that the rules have.
pub fn span_names(plan: &RulePlan, symbols: &Symbols) -> Vec<String> {
    plan.spans.iter().filter(|rule| !rule.is_period).map(|rule| symbols.text(rule.name)).collect()
}

/// The name and the label in `NAME[LABEL]`, if `NAME` is one of `spans`.
pub(crate) fn find_span<'a>(text: &'a str, spans: &[String]) -> Option<(&'a str, Option<&'a str>)> {
    let labelled = text.strip_suffix(']').and_then(|text| text.split_once('['));
    let readings =
        [Some((text, None)), labelled.map(|(name, label)| (name.trim(), Some(label.trim())))];
    readings.into_iter().flatten().find(|(name, _)| spans.iter().any(|known| known == name))
}

/// The filter in `count(FILTER)`, unless that is the name of a span or an event.
pub(super) fn counted_filter<'a>(
    assertion: &'a Assertion,
    plan: &RulePlan,
    symbols: &Symbols,
) -> Option<&'a str> {
    let Figure::Of(Statistic::Count, Subject::Span(text)) = &assertion.figure else { return None };
    let is_name = || {
        plan.series.iter().any(|series| series.name == *text)
            || find_span(text, &span_names(plan, symbols)).is_some()
    };
    (looks_like_filter(text) && !is_name()).then_some(text)
}

/// Refuses an assertion that is seen to be wrong before any event is read.
pub(crate) fn check(
    assertion: &Assertion,
    plan: &RulePlan,
    symbols: &Symbols,
) -> Result<(), NoSubject> {
    let events = || plan.series.iter().map(|series| &*series.name);
    let is_event = |name: &str| events().any(|known| known == name);
    let (statistic, name) = match &assertion.figure {
        _ if counted_filter(assertion, plan, symbols).is_some() => return Ok(()),
        Figure::Rate(name) if !is_event(name) => {
            return Err(NoSubject::unknown("event", name, events()));
        }
        Figure::Of(statistic, Subject::Span(name)) => (*statistic, name),
        Figure::Open(Subject::Span(name)) => (Statistic::Max, name),
        _ => return Ok(()),
    };
    let (spans, is_count) = (span_names(plan, symbols), statistic == Statistic::Count);
    if find_span(name, &spans).is_some() || is_count && is_event(name) {
        return Ok(());
    }
    let (spans, bare) = (spans.iter().map(String::as_str), name.split('[').next().unwrap_or(name));
    Err(match is_event(name) {
        true => NoSubject::Event(name.clone()),
        false if is_count => NoSubject::unknown("span or event", bare, spans.chain(events())),
        false => NoSubject::unknown("span", bare, spans),
    })
}
