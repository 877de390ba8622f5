//! The job of diagnosing some traces.

use super::{Diagnoser, Diagnosis};
use crate::problems::ProblemLog;
use ctf_model::driver::Pass;
use ctf_model::names::Names;
use ctf_model::rules::RulesError;
use ctf_read::{Host, Index, Job};
use std::task::{Poll, ready};

/// The job of finding what is wrong, in one reading of the events. It [reports](Host::report) each
/// problem that it meets.
pub struct DiagnosisPass {
    /// Its reading of the events.
    pub pass: Pass,
    diagnoser: Diagnoser,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

impl DiagnosisPass {
    /// For the text of a file of rules, which may be empty.
    pub fn new(index: &Index, rules: &str) -> Result<Self, RulesError> {
        let (set, mut names) = (index.traces(), Names::default());
        let (plan, warnings) = Diagnoser::compile(rules, set, &mut names)?;
        let pass = Pass::new(index, plan, names);
        Ok(Self { diagnoser: Diagnoser::new(&pass.driver, ProblemLog::new(set)), pass, warnings })
    }

    /// Says that some of the traces could not be given to it, and why.
    pub fn leave_out(&mut self, cause: String) {
        self.diagnoser.log.left_out.get_or_insert(cause);
    }
}

impl Job for DiagnosisPass {
    type Output = Diagnosis;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Diagnosis> {
        let Self { pass, diagnoser, .. } = self;
        let poll = pass.step_while(diagnoser, host, |pass, diagnoser| {
            if diagnoser.history.is_due(&pass.driver) {
                diagnoser.review(&pass.driver, &pass.names());
            }
            true
        });
        diagnoser.log.report(host);
        ready!(poll);
        Poll::Ready(diagnoser.conclude(&pass.driver, &pass.driver.extents(), &pass.names()).1)
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}
