//! Finding the spans, events and threads that an assertion names.

use super::assertion::{Assertion, Figure, Statistic, Subject};
use crate::NoSubject;
use ctf_model::names::Symbols;
use ctf_model::rules::RulePlan;

pub(crate) fn span_names(plan: &RulePlan, symbols: &Symbols) -> Vec<String> {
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
    let has_operator = text.contains(['=', '<', '>', '~', '&', '|'])
        || text.split(' ').any(|word| ["and", "or", "not"].contains(&word));
    let is_name = || {
        plan.series.iter().any(|series| series.name == *text)
            || find_span(text, &span_names(plan, symbols)).is_some()
    };
    (has_operator && !is_name()).then_some(text)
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

/// The ways to say `text`: for `sensor (17)`, also `sensor` and `17`.
pub(crate) fn spellings(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    let parts = parts.into_iter().flat_map(|(name, id)| [name, id]);
    [text].into_iter().chain(parts).chain(text.strip_prefix("thread "))
}

/// The things that are called `name`, of which there must be one.
pub(super) fn called<T>(
    thing: &'static str,
    name: &str,
    all: Vec<(String, T)>,
) -> Result<Vec<T>, NoSubject> {
    let is_it = |text: &str| spellings(text).any(|spelling| spelling == name);
    if !all.iter().any(|(text, _)| is_it(text)) {
        let short = all.iter().map(|(text, _)| spellings(text).take(2).last().unwrap_or(text));
        return Err(NoSubject::unknown(thing, name, short));
    }
    Ok(all.into_iter().filter(|(text, _)| is_it(text)).map(|(_, item)| item).collect())
}
