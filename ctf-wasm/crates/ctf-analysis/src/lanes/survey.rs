//! Reading some of the events again, for one answer.

use super::LaneAnalysis;
use ctf_model::analyzer::{Analyzer, Time};
use ctf_model::driver::Pass;
use ctf_model::model::Extents;
use ctf_model::names::Names;
use ctf_read::{Host, Job, fraction};
use std::task::{Poll, ready};

/// An analyzer that has one answer.
pub(super) trait Survey: Analyzer + Send {
    type Answer;

    /// Whether it needs more events, when the model has come to `now`.
    fn goes_on(&self, now: Time) -> bool;
    /// It is about to be told of the spans that are still under way.
    fn near_end(&mut self) {}
    fn answer(&mut self, pass: &Pass, names: &Names) -> Self::Answer;
}

pub(super) struct SurveyPass<S> {
    pub pass: Pass,
    pub survey: S,
    /// As far as the analysis has seen.
    extents: Extents,
    range: (Time, Time),
}

impl<S> SurveyPass<S> {
    /// `range` is only for its progress.
    pub fn new(analysis: &LaneAnalysis, pass: Pass, range: (Time, Time), survey: S) -> Self {
        Self { pass, survey, extents: analysis.pass.driver.extents(), range }
    }
}

impl<S: Survey> Job for SurveyPass<S> {
    type Output = S::Answer;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let Self { pass, survey, extents, .. } = self;
        ready!(pass.step_while(survey, host, |pass, survey| survey.goes_on(pass.driver.model.now)));
        let names = &*pass.names();
        survey.near_end();
        pass.driver.emit_unfinished(extents, names, survey);
        Poll::Ready(survey.answer(pass, names))
    }

    fn progress(&self) -> f64 {
        let (begin, end) = self.range;
        let done = (self.pass.driver.model.now.min(end) - begin).max(0);
        fraction(done as u64, (end - begin).max(0) as u64)
    }
}
