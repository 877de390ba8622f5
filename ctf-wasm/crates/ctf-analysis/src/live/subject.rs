//! Which instances a bound is for.

use super::SpanBound;
use crate::NoSubject;
use crate::statistics::{self, Figure, Subject};
use ctf_metadata::Printable;
use ctf_model::analyzer::{Span, SpanRole, Time};
use ctf_model::names::{Symbol, Symbols};
use ctf_model::rules::RulePlan;
use foldhash::HashMap;

/// What one bound is for.
pub(super) struct BoundSubject {
    /// The indexes of span rules, or none for a latency.
    pub rules: Vec<u32>,
    /// The name of the span, which the labels of a pair start with.
    name: String,
    pub label: Option<String>,
    /// For each label seen so far, whether it is the wanted one.
    verdicts: HashMap<Symbol, bool>,
    pub shortest_overrun: Time,
}

impl BoundSubject {
    pub fn new(bound: &SpanBound, plan: &RulePlan, symbols: &Symbols) -> Result<Self, NoSubject> {
        let assertion = &bound.assertion;
        let subjects = statistics::Subjects::new(plan, symbols);
        subjects.check(assertion)?;
        let rules = |name: &str, is_period| {
            let name = Printable(name).to_string();
            let named = (0..).zip(&plan.spans).filter(|(_, rule)| symbols.text(rule.name) == name);
            named.filter(|(_, rule)| rule.is_period == is_period).map(|(index, _)| index).collect()
        };
        let (rules, name, label) = match &assertion.figure {
            Figure::Of(_, Subject::Span(text)) => {
                let (name, label) = subjects.find_span(text).unwrap_or((text, None));
                (rules(name, false), name, label)
            }
            Figure::Of(_, Subject::Period(events)) => (rules(events.trim(), true), "", None),
            Figure::Of(_, Subject::Latency(thread)) if !plan.threads.is_empty() => {
                (Vec::new(), "", Some(&**thread).filter(|thread| !matches!(*thread, "" | "*")))
            }
            _ => return Err(NoSubject::Lacking("no rule tells of threads in this trace")),
        };
        let allows_bound = assertion.holds_for(assertion.bound);
        Ok(Self {
            rules,
            name: name.into(),
            label: label.map(Into::into),
            verdicts: HashMap::default(),
            shortest_overrun: (assertion.bound as Time).saturating_add(allows_bound.into()),
        })
    }

    #[inline]
    pub fn takes(&mut self, span: &Span, symbols: &Symbols) -> bool {
        let is_its_kind = match span.role {
            SpanRole::Span(rule) => self.rules.contains(&rule),
            _ => self.rules.is_empty(),
        };
        is_its_kind && (self.label.is_none() || self.has_label(span, symbols))
    }

    fn has_label(&mut self, span: &Span, symbols: &Symbols) -> bool {
        // A label can get a name later, so it is read again for an instance that matters.
        let is_long = span.length() >= self.shortest_overrun;
        if let Some(&verdict) = self.verdicts.get(&span.label).filter(|_| !is_long) {
            return verdict;
        }
        let (text, wanted) = (symbols.text(span.label), self.label.as_deref().unwrap_or_default());
        let verdict =
            statistics::spellings(self.short(&text)).any(|spelling| spelling == self.short(wanted));
        self.verdicts.insert(span.label, verdict);
        verdict
    }

    pub fn short<'a>(&self, label: &'a str) -> &'a str {
        label.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(label)
    }
}
