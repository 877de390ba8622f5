//! The statistics of a range of time.

use super::LaneAnalysis;
use crate::statistics::{Statistics, Tally, report};
use ctf_model::driver::Pass;
use ctf_model::model::Extents;
use ctf_read::{Host, Index, Job, Nanos, fraction};
use std::task::{Poll, ready};

/// The job of working out the statistics of a range. It reads from the analysis's last snapshot
/// before the range.
pub struct RangeStatistics {
    pass: Pass,
    tally: Tally,
    /// As far as the analysis has seen.
    extents: Extents,
    last_switches: Vec<Option<u64>>,
}

impl RangeStatistics {
    /// `analysis` must have passed `end`, or be finished.
    pub fn new(analysis: &LaneAnalysis, index: &Index, begin: Nanos, end: Nanos) -> Self {
        let driver = &analysis.pass.driver;
        let [begin, end] = [begin, end].map(|time| driver.time_of(time));
        let (mut tally, pass) =
            (Tally::new(driver.plan.clone(), Some((begin, end))), analysis.replay(index, begin));
        if pass.driver.events() > 0 {
            tally.start_late();
        }
        let (extents, last_switches) = (driver.extents(), driver.model.last_switches());
        Self { pass, tally, extents, last_switches }
    }
}

impl Job for RangeStatistics {
    type Output = Statistics;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let Self { pass, tally, last_switches, extents } = self;
        // Only its next switch may tell who had a CPU in the range.
        ready!(pass.step_while(tally, host, |Pass { driver, .. }, tally| {
            driver.model.now <= tally.end || driver.model.awaits_occupant(tally.end, last_switches)
        }));
        Poll::Ready(report(pass, tally, extents, |builder| builder.statistics()))
    }

    fn progress(&self) -> f64 {
        let last = self.extents.last().unwrap_or(0);
        let begin = self.tally.begin.max(0);
        let end = self.tally.end.min(last).max(begin);
        fraction(
            (self.pass.driver.model.now.clamp(begin, end) - begin) as u64,
            (end - begin) as u64,
        )
    }
}
