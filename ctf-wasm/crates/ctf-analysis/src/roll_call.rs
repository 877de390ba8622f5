//! Collecting the names that a system sends, so that a part of its trace can keep them.

use crate::analyzer::{Analyzer, Span};
use crate::driver::Driver;
use crate::names::{Names, Roster, Symbols};
use crate::rules::{self, Action, RulesError, Trigger};
use ctf_read::{Events, TraceSet};
use std::sync::Arc;

/// Looks only at the events that name something and are no switches, which repeat their names.
pub struct RollCall {
    driver: Driver,
    names: Names,
}

struct Nobody;

impl Analyzer for Nobody {
    fn span(&mut self, _: &Span) {}
}

impl RollCall {
    pub fn new(set: &Arc<TraceSet>, rules: &str) -> Result<Self, RulesError> {
        let mut symbols = Symbols::new();
        let (mut plan, _) = rules::compile(rules, set, &mut symbols)?;
        let rule_of = |trigger: &Trigger| match trigger.action {
            Action::Thread(rule) => Some(&plan.threads[rule]),
            _ => None,
        };
        for triggers in &mut plan.triggers {
            let is_frequent = triggers
                .iter()
                .filter_map(rule_of)
                .any(|rule| rule.switch.is_some() || rule.state.is_some());
            triggers.retain(|trigger| match rule_of(trigger) {
                Some(rule) => {
                    !is_frequent && rule.id.is_some() && (rule.name.is_some() || rule.is_idle)
                }
                None => matches!(trigger.action, Action::Name(_)),
            });
        }
        Ok(Self { driver: Driver::new(Arc::new(plan), set), names: Names::new(symbols) })
    }

    /// Whether events of this class can give a name, in the stream with this index.
    #[inline]
    pub fn wants(&self, stream: usize, class: usize) -> bool {
        let plan = &self.driver.plan;
        !plan.triggers[plan.streams[stream].first_class + class].is_empty()
    }

    /// Takes the next events of the stream with this index.
    pub fn see(&mut self, stream: usize, events: &Events<'_>) {
        for (index, record) in events.records().iter().enumerate() {
            if self.wants(stream, record.class as usize) {
                let event = (stream, &events.get(index));
                self.driver.push(event, Some(Default::default()), &mut self.names, &mut Nobody);
            }
        }
    }

    /// The names so far of the system of the stream with this index, with any from its metadata.
    pub fn roster(&mut self, stream: usize) -> Roster {
        self.driver.flush(&mut self.names, &mut Nobody);
        Roster::of(&self.names, self.driver.plan.streams[stream].system)
    }
}
