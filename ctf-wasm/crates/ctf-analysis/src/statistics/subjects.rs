//! Finding the spans and the events that an assertion names.

use super::assertion::Assertion;
use super::figure::{Figure, Statistic, Subject, looks_like_filter};
use crate::NoSubject;
use ctf_model::names::Symbols;
use ctf_model::rules::RulePlan;
use foldhash::{HashMap, HashSet};

/// The names of the spans that the rules have.
pub fn span_names(plan: &RulePlan, symbols: &Symbols) -> Vec<String> {
    plan.spans.iter().filter(|rule| !rule.is_period).map(|rule| symbols.text(rule.name)).collect()
}

/// The spans and the events that there are under some rules.
pub(crate) struct Subjects<'a> {
    spans: HashSet<String>,
    /// The indexes of the series with each name.
    events: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Subjects<'a> {
    pub fn new(plan: &'a RulePlan, symbols: &Symbols) -> Self {
        let mut events = HashMap::<_, Vec<_>>::default();
        for (index, series) in plan.series.iter().enumerate() {
            events.entry(&*series.name).or_default().push(index);
        }
        Self { spans: span_names(plan, symbols).into_iter().collect(), events }
    }

    /// The indexes of the series of the events with this name.
    pub fn series(&self, name: &str) -> &[usize] {
        self.events.get(name).map_or(&[], Vec::as_slice)
    }

    fn is_event(&self, name: &str) -> bool {
        self.events.contains_key(name)
    }

    /// The name and the label in `NAME[LABEL]`, if `NAME` is that of a span.
    pub fn find_span<'t>(&self, text: &'t str) -> Option<(&'t str, Option<&'t str>)> {
        let labelled = text.strip_suffix(']').and_then(|text| text.split_once('['));
        let readings =
            [Some((text, None)), labelled.map(|(name, label)| (name.trim(), Some(label.trim())))];
        readings.into_iter().flatten().find(|(name, _)| self.spans.contains(*name))
    }

    /// The filter in `count(FILTER)`, unless that is the name of a span or an event.
    pub fn counted_filter<'t>(&self, assertion: &'t Assertion) -> Option<&'t str> {
        let Figure::Of(Statistic::Count, Subject::Span(text)) = &assertion.figure else {
            return None;
        };
        let is_name = self.is_event(text) || self.find_span(text).is_some();
        (looks_like_filter(text) && !is_name).then_some(text)
    }

    /// The name in an assertion, if that is seen to be wrong before any event is read.
    pub fn unknown_in<'t>(&self, assertion: &'t Assertion) -> Option<&'t str> {
        let (name, is_known) = match &assertion.figure {
            _ if self.counted_filter(assertion).is_some() => return None,
            Figure::Rate(name) => (name, self.is_event(name)),
            Figure::Of(Statistic::Count, Subject::Span(name)) if self.is_event(name) => {
                return None;
            }
            Figure::Of(_, Subject::Span(name)) | Figure::Open(Subject::Span(name)) => {
                (name, self.find_span(name).is_some())
            }
            _ => return None,
        };
        (!is_known).then_some(name)
    }

    /// Refuses an assertion with such a name.
    pub fn check(&self, assertion: &Assertion) -> Result<(), NoSubject> {
        let Some(name) = self.unknown_in(assertion) else { return Ok(()) };
        let (spans, events) = (self.spans.iter().map(String::as_str), self.events.keys().copied());
        let bare = name.split('[').next().unwrap_or(name);
        Err(match assertion.figure {
            Figure::Rate(_) => NoSubject::unknown("event", name, events),
            _ if self.is_event(name) => NoSubject::Event(name.into()),
            Figure::Of(Statistic::Count, _) => {
                NoSubject::unknown("span or event", bare, spans.chain(events))
            }
            _ => NoSubject::unknown("span", bare, spans),
        })
    }
}
