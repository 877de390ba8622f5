//! The job of measuring a run: its statistics, and then its findings.

use crate::statistics::SavedStatistics;
use crate::{QuestionError, RulesError, Statistics, StatisticsOptions, StatisticsPass};
use ctf_causes::{Diagnosis, DiagnosisPass};
use ctf_read::Unreporting;
use ctf_read::{Host, Index, Job};
use std::task::{Poll, ready};

/// All that a comparison needs of a trace.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// Its figures.
    pub statistics: Statistics,
    /// Its findings, if they were wanted.
    pub diagnosis: Option<Diagnosis>,
}

impl Measurement {
    /// As [`write_json`](crate::write_json) saves it for a later comparison.
    pub fn saved(&self) -> SavedStatistics<'_> {
        SavedStatistics::new(&self.statistics, self.diagnosis.as_ref())
    }
}

/// The job that gives a [`Measurement`]. It [reports](Host::report) each problem once.
pub struct MeasurementPass {
    figures: StatisticsPass,
    statistics: Option<Statistics>,
    findings: Option<DiagnosisPass>,
}

impl MeasurementPass {
    /// The findings are of all the events, whatever range the options have.
    pub fn new(
        index: &Index,
        options: StatisticsOptions,
        wants_findings: bool,
    ) -> Result<Self, QuestionError> {
        let findings =
            wants_findings.then(|| DiagnosisPass::new(index, &options.rules)).transpose()?;
        Ok(Self { figures: StatisticsPass::new(index, options)?, statistics: None, findings })
    }

    /// The warnings about the rules.
    pub fn warnings(&self) -> &[RulesError] {
        &self.figures.warnings
    }

    /// Says that some of the traces could not be given to it, and why.
    pub fn leave_out(&mut self, cause: String) {
        self.findings.iter_mut().for_each(|pass| pass.leave_out(cause.clone()));
        self.figures.leave_out(cause);
    }
}

impl Job for MeasurementPass {
    type Output = Measurement;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Measurement> {
        let statistics = match &mut self.statistics {
            Some(known) => known,
            unknown => unknown.insert(ready!(self.figures.step(host))),
        };
        let diagnosis = match &mut self.findings {
            Some(pass) => Some(ready!(pass.step(&mut Unreporting(host)))),
            None => None,
        };
        Poll::Ready(Measurement { statistics: statistics.clone(), diagnosis })
    }

    fn progress(&self) -> f64 {
        let figures = self.figures.progress();
        self.findings.as_ref().map_or(figures, |pass| (figures + pass.progress()) / 2.0)
    }
}
