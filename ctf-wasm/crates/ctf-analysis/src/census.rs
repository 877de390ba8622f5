//! The statistics of a range of time.

use super::lanes::Time;
use super::run::Run;
use super::statistics::report;
use super::tally::Tally;
use super::{Analysis, Statistics};
use ctf_read::{Computation, Index, Job, Nanos, Request};

/// The job of working them out. It reads from the analysis's last snapshot before the range.
pub struct Census {
    run: Run,
    tally: Tally,
    /// The time of the last event that the analysis has seen.
    known_until: Time,
}

impl Census {
    /// `analysis` must have passed `end`, or be finished.
    pub fn new(analysis: &Analysis, index: &Index, begin: Nanos, end: Nanos) -> Self {
        let [begin, end] = [begin, end].map(|time| analysis.time_of(time));
        let run = analysis.replay(index, begin, end);
        let tally = Tally::new(run.shared.plan.clone(), begin, end);
        Self { run, tally, known_until: analysis.state().now }
    }

    /// The result, once there is no request.
    pub fn statistics(&self) -> Statistics {
        let now = self.known_until.max(self.run.machine.state.now);
        report(&self.run, &self.tally, now, |reporter| reporter.statistics())
    }
}

impl Computation for Census {
    fn request(&mut self) -> Option<Request> {
        self.run.request(&mut self.tally)
    }

    fn progress(&self) -> (u64, u64) {
        let Tally { begin, end, .. } = self.tally;
        let (begin, end) = (begin.max(0), end.min(self.known_until).max(begin.max(0)));
        ((self.run.machine.state.now.clamp(begin, end) - begin) as u64, (end - begin) as u64)
    }
}

impl Job for Census {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.run.reader.fill(read);
    }
}
