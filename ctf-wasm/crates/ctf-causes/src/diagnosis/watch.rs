//! Diagnosing the events of a link as they come, for a trigger.

use super::{Diagnoser, Finding, FindingKind, FindingKinds};
use crate::ProblemLog;
use ctf_model::analyzer::Time;
use ctf_model::driver::Driver;
use ctf_model::names::Names;
use ctf_model::rules::RulesError;
use ctf_read::{Events, Nanos, TraceSet};
use foldhash::HashMap;
use std::sync::Arc;

/// The longest that a conclusion is put off for its cost, in the time of the trace.
const LONGEST_DELAY: Time = 500_000_000;
/// The entries that a conclusion may look at for each new event.
const ENTRIES_FOR_AN_EVENT: u64 = 4;

/// A new instance of a finding.
#[derive(Clone, Debug)]
pub struct LiveFinding {
    /// Its kind.
    pub kind: FindingKind,
    /// The verdict on its cause so far, which tells of the worst instance. If that is an earlier one,
    /// it says so.
    pub text: String,
    /// When the instance begins.
    pub begin: Nanos,
    /// As far as it has lasted.
    pub end: Nanos,
}

/// Watches events, in the order of time, for findings of some kinds. It judges by the events so far.
pub struct FindingWatch {
    rules: String,
    kinds: FindingKinds,
    names: Names,
    driver: Driver,
    diagnoser: Diagnoser,
    /// For each cause, the begin of its last instance to be reported.
    reported: HashMap<(FindingKind, (u32, u32)), Time>,
    /// The events and the time at the last conclusion.
    concluded: (u64, Time),
    /// What the last review has found.
    pub found: Vec<LiveFinding>,
}

impl FindingWatch {
    /// For what the text of a file of rules makes of these traces.
    pub fn new(set: &Arc<TraceSet>, rules: &str, kinds: FindingKinds) -> Result<Self, RulesError> {
        let mut names = Names::default();
        let driver = Driver::new(Arc::new(Diagnoser::compile(rules, set, &mut names)?.0), set);
        let (diagnoser, (reported, concluded, found)) =
            (Diagnoser::new(&driver, ProblemLog::default()), Default::default());
        Ok(Self {
            rules: rules.into(),
            kinds,
            names,
            driver,
            diagnoser,
            reported,
            concluded,
            found,
        })
    }

    /// Why none of its kinds can ever be found with these rules and classes, if that is so.
    pub fn why_blind(&self) -> Option<String> {
        let lacks = self.kinds.0.iter().map(|&kind| {
            Some(format!("{kind} needs {}", super::unchecked::lack(kind, &self.driver.plan)?))
        });
        Some(lacks.collect::<Option<Vec<_>>>()?.join("; "))
    }

    /// Goes on with `set`, which has more streams or classes.
    pub fn grow(&mut self, set: &Arc<TraceSet>) -> Result<(), RulesError> {
        let plan = Arc::new(Diagnoser::compile(&self.rules, set, &mut self.names)?.0);
        self.driver.flush(&mut self.names, &mut self.diagnoser);
        // What is under way goes by the indexes of rules.
        if (plan.spans.len(), plan.objects.len())
            != (self.driver.plan.spans.len(), self.driver.plan.objects.len())
        {
            *self = Self::new(set, &self.rules, self.kinds.clone())?;
            return Ok(());
        }
        self.diagnoser.plan = plan.clone();
        self.driver.adopt(plan, set);
        Ok(())
    }

    /// Notes lost events in a stream, as [`Driver::note_loss`] does.
    pub fn note_loss(&mut self, stream: usize, packet: Option<u64>) {
        self.driver.note_loss(stream as u32, packet);
    }

    /// Takes an event of the stream with this index.
    #[inline]
    pub fn apply(&mut self, stream: usize, events: &Events<'_>, time: Option<Nanos>) {
        self.driver.push((stream, events), time, &mut self.names, &mut self.diagnoser);
        if self.diagnoser.history.is_due(&self.driver) {
            self.diagnoser.review(&self.driver, &self.names);
        }
    }

    /// Replaces [`found`](Self::found) with what is new. Where that costs much it may leave it to a
    /// later review, unless this one `is_due`.
    pub fn review(&mut self, is_due: bool) {
        let Self { driver, names, diagnoser, .. } = self;
        self.found.clear();
        driver.flush(names, diagnoser);
        diagnoser.log.unreported.clear();
        let (events, now) = (driver.events() - self.concluded.0, driver.model.now);
        let is_worth_it = events * ENTRIES_FOR_AN_EVENT >= diagnoser.size() as u64
            || now - self.concluded.1 >= LONGEST_DELAY;
        if events == 0 || !(is_due || is_worth_it) {
            return;
        }
        self.concluded = (driver.events(), now);
        for verdict in diagnoser.conclude(driver, &driver.extents(), names).0 {
            let (kind, (begin, end)) = (verdict.finding.kind, verdict.latest);
            let known = self.reported.get(&(kind, verdict.identity));
            if self.kinds.admit(&verdict.finding) && known.is_none_or(|&known| known < begin) {
                self.reported.insert((kind, verdict.identity), begin);
                let [begin, end] = [if begin == Time::MIN { end } else { begin }, end]
                    .map(|time| driver.nanos(time));
                let Finding { text, begin_ns, duration_ns, .. } = verdict.finding;
                let is_earlier = begin_ns + i128::from(duration_ns) < begin.0;
                let text = match is_earlier {
                    true => format!("again; at {}, {text}", Nanos(begin_ns)),
                    false => text,
                };
                self.found.push(LiveFinding { kind, text, begin, end });
            }
        }
    }
}
