//! The job of saying why a stretch of time took as long as it did.

use crate::{Assertion, NoSubject, QuestionError, RulesError, StatisticsOptions, StatisticsPass};
use ctf_causes::{ExplainPass, Explanation};
use ctf_read::{Host, Index, Job, Nanos};
use std::task::{Poll, ready};

const UNENDED: &str = "Only a part of this instance is seen, so it lasted at least this long";

/// Which stretch is to be accounted for.
#[derive(Clone, Debug)]
pub enum WhyStretch {
    /// All the range, for the thread of this name or id.
    Thread(String),
    /// The longest instance in the range of this span, or of `latency(THREAD)`, `response(THREAD)`,
    /// `period(EVENTS)`, `wait(OBJECT)` or `hold(LOCK)`.
    Worst(String),
}

/// What a [`WhyPass`] is to account for.
#[derive(Clone, Debug)]
pub struct WhyOptions {
    /// The text of a file of rules.
    pub rules: String,
    /// The stretch.
    pub stretch: WhyStretch,
    /// The start of the range, unless that is the first event.
    pub begin: Option<Nanos>,
    /// Its end, unless that is the last.
    pub end: Option<Nanos>,
}

impl WhyOptions {
    /// The statistics that find the stretch.
    pub fn statistics(&self) -> StatisticsOptions {
        let Self { rules, stretch, begin, end } = self.clone();
        let assertions = match stretch {
            WhyStretch::Thread(_) => Vec::new(),
            WhyStretch::Worst(subject) => vec![Assertion::about(subject.trim())],
        };
        StatisticsOptions { rules, begin, end, assertions, ..StatisticsOptions::default() }
    }
}

/// It reads the events once to find the stretch, and again as far as that. It
/// [reports](Host::report) each problem that it meets, and fails if there is no such stretch.
pub struct WhyPass {
    stretch: WhyStretch,
    finding: StatisticsPass,
    explaining: Option<ExplainPass>,
    is_unended: bool,
}

impl WhyPass {
    /// It fails if the options name something that the traces lack.
    pub fn new(index: &Index, options: WhyOptions) -> Result<Self, QuestionError> {
        let finding = StatisticsPass::new(index, options.statistics())?;
        Ok(Self { stretch: options.stretch, finding, explaining: None, is_unended: false })
    }

    /// The warnings about the rules.
    pub fn warnings(&self) -> &[RulesError] {
        &self.finding.warnings
    }
}

impl Job for WhyPass {
    type Output = Result<Explanation, NoSubject>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        loop {
            if let Some(pass) = &mut self.explaining {
                let mut explanation = ready!(pass.step(host)).remove(0);
                explanation.doubts.extend(self.is_unended.then(|| UNENDED.into()));
                return Poll::Ready(Ok(explanation));
            }
            ready!(self.finding.read(host));
            let question;
            (question, self.is_unended) = match &self.stretch {
                WhyStretch::Thread(name) => (self.finding.thread_stretch(name.trim())?, false),
                WhyStretch::Worst(_) => self.finding.worst_instance()?,
            };
            self.explaining = Some(self.finding.explain([question]));
        }
    }

    fn progress(&self) -> f64 {
        (self.finding.progress() + self.explaining.as_ref().map_or(0.0, Job::progress)) / 2.0
    }
}
