//! The statistics of a range of time.

use super::Analysis;
use crate::statistics::{Statistics, Tally, report};
use ctf_model::driver::Run;
use ctf_model::model::Extents;
use ctf_read::{Computation, Index, Job, Nanos, Request};

/// The job of working them out. It reads from the analysis's last snapshot before the range.
pub struct Census {
    run: Run,
    tally: Tally,
    /// As far as the analysis has seen.
    extents: Extents,
    last_switches: Vec<Option<u64>>,
}

impl Census {
    /// `analysis` must have passed `end`, or be finished.
    pub fn new(analysis: &Analysis, index: &Index, begin: Nanos, end: Nanos) -> Self {
        let driver = &analysis.run.driver;
        let [begin, end] = [begin, end].map(|time| driver.time_of(time));
        let tally = Tally::new(driver.plan.clone(), Some((begin, end)));
        let (extents, last_switches) = (driver.extents(), driver.model.last_switches());
        Self { run: analysis.replay(index, begin), tally, extents, last_switches }
    }

    /// The result, once there is no request.
    pub fn statistics(&self) -> Statistics {
        report(&self.run, &self.tally, &self.extents, |reporter| reporter.statistics())
    }
}

impl Computation for Census {
    fn request(&mut self) -> Option<Request> {
        let Self { run, tally, last_switches, .. } = self;
        // Only its next switch may tell who had a CPU in the range.
        run.request_while(tally, |Run { driver, .. }, tally| {
            driver.model.now <= tally.end || driver.model.awaits_occupant(tally.end, last_switches)
        })
    }

    fn progress(&self) -> (u64, u64) {
        let last = self.extents.systems.iter().flatten().map(|&(_, last)| last).max().unwrap_or(0);
        let begin = self.tally.begin.max(0);
        let end = self.tally.end.min(last).max(begin);
        ((self.run.driver.model.now.clamp(begin, end) - begin) as u64, (end - begin) as u64)
    }
}

impl Job for Census {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.run.reader.fill(read);
    }
}
