//! Collecting the names that a system sends, so that a part of its trace can keep them.

use crate::analyzer::{Analyzer, Span};
use crate::driver::Driver;
use crate::names::{Names, SavedNames};
use crate::rules::{self, Action, NameSource, RulePlan, RulesError, Trigger};
use ctf_read::filter::quoted_text;
use ctf_read::{Event, Events, Filter, TraceSet};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Looks only at the events that give a name which later ones do not repeat.
pub struct NameScanner {
    set: Arc<TraceSet>,
    driver: Driver,
    names: Names,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

struct NoAnalyzer;

impl Analyzer for NoAnalyzer {
    fn wants_states(&self) -> bool {
        false
    }

    fn span(&mut self, _: &Span) {}
}

impl NameScanner {
    /// For the text of a file of rules.
    pub fn new(set: &Arc<TraceSet>, rules: &str) -> Result<Self, RulesError> {
        let mut names = Names::default();
        let (mut plan, warnings) = rules::compile(rules, Vec::new(), set, &mut names.symbols)?;
        prune(&mut plan);
        let driver = Driver::new(Arc::new(plan), set);
        Ok(Self { set: set.clone(), driver, names, warnings })
    }

    /// Goes on with `set`, which has more streams or classes of the same systems.
    pub fn grow(&mut self, set: &Arc<TraceSet>, rules: &str) -> Result<(), RulesError> {
        let mut grown = Self::new(set, rules)?;
        self.driver.flush(&mut self.names, &mut NoAnalyzer);
        let saved_names = (0..).zip(&mut grown.names.symbols.saved_names);
        saved_names.for_each(|(system, names)| *names = SavedNames::of(&self.names, system));
        *self = grown;
        Ok(())
    }

    /// Whether events of any class can give a name.
    pub fn wants_any(&self) -> bool {
        self.driver.plan.triggers.iter().any(|triggers| !triggers.is_empty())
    }

    /// Whether events of this class can, in the stream with this index.
    #[inline]
    pub fn wants(&self, stream: usize, class: usize) -> bool {
        self.driver.plan.has_rule(stream, class)
    }

    /// A filter for the classes that can give a name, if there are any. It reads no field.
    pub fn filter(&self) -> Option<Filter> {
        let classes = self.set.traces.iter().flat_map(|trace| &trace.schema.metadata().events);
        let wanted =
            classes.zip(&self.driver.plan.triggers).filter(|(_, triggers)| !triggers.is_empty());
        let terms: BTreeSet<_> = wanted
            .map(|(class, _)| match &class.name {
                Some(name) => format!("event.name == {}", quoted_text(name)),
                None => format!("event.id == {}", class.id),
            })
            .collect();
        let text = terms.into_iter().reduce(|all, term| all + " or " + &term)?;
        // A blank one takes all, which is only slower.
        Filter::new(&text, &self.set).or_else(|_| Filter::new("", &self.set)).ok()
    }

    /// Takes the next events of the stream with this index.
    pub fn see(&mut self, stream: usize, events: &Events<'_>) {
        for (index, record) in events.records().iter().enumerate() {
            if self.wants(stream, record.class as usize) {
                self.see_one(stream, &events.get(index));
            }
        }
    }

    /// Takes one event of a class that it wants.
    pub fn see_one(&mut self, stream: usize, event: &Event<'_>) {
        let time = Some(Default::default());
        self.driver.push((stream, &event.alone()), time, &mut self.names, &mut NoAnalyzer);
    }

    /// The names so far of the system of the stream with this index, with any from its metadata.
    pub fn saved_names(&mut self, stream: usize) -> SavedNames {
        self.driver.flush(&mut self.names, &mut NoAnalyzer);
        SavedNames::of(&self.names, self.driver.plan.streams[stream].system)
    }
}

/// Leaves only the triggers that give such names.
fn prune(plan: &mut RulePlan) {
    let RulePlan { triggers, threads, names, .. } = plan;
    let rule_of = |trigger: &Trigger| match trigger.action {
        Action::Thread(rule) => Some(&threads[rule]),
        _ => None,
    };
    let switches =
        |triggers: &[Trigger]| triggers.iter().filter_map(rule_of).any(|it| it.switch.is_some());
    let gives_name =
        |triggers: &[Trigger]| triggers.iter().filter_map(rule_of).any(|it| it.name.is_some());
    let sets_state =
        |triggers: &[Trigger]| triggers.iter().filter_map(rule_of).any(|it| it.state.is_some());
    // If switches name their threads, so do wakings, which are as frequent.
    let do_switches_name =
        triggers.iter().any(|triggers| switches(triggers) && gives_name(triggers));
    for triggers in triggers {
        let repeats_threads = switches(triggers) || do_switches_name && sets_state(triggers);
        let begins_span = triggers.iter().any(|trigger| matches!(trigger.action, Action::Begin(_)));
        triggers.retain(|trigger| match trigger.action {
            Action::Thread(rule) => {
                let rule = &threads[rule];
                !repeats_threads && rule.id.is_some() && (rule.name.is_some() || rule.is_idle)
            }
            // Each such span looks up its own label.
            Action::Name(rule) => {
                !(begins_span && matches!(names[rule].name, NameSource::List(..)))
            }
            _ => false,
        });
    }
}
