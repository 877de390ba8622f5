//! The statistics of a range of time.

use super::Analysis;
use super::lanes::{Sink, Span, Time};
use super::run::{Run, Witness};
use super::statistics::{Reporter, Statistics};
use super::tally::Tally;
use crate::{Computation, Index, Job, Nanos, Request};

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
        Self { run, tally: Tally::new(begin, end), known_until: analysis.state().now }
    }

    /// The result, once there is no request.
    pub fn statistics(&self) -> Statistics {
        let now = self.known_until.max(self.run.machine.state.now);
        report(&self.run, &self.tally, now, self.tally.end < now)
    }
}

impl Witness for Tally {}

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

/// With what the run has under way until `now`. If it `goes_on`, that may yet end.
pub(super) fn report(run: &Run, tally: &Tally, now: Time, goes_on: bool) -> Statistics {
    let mut tally = tally.clone();
    for span in run.machine.state.all_unfinished() {
        tally.span(&Span { end: now, lacks_end: !goes_on, ..span });
    }
    let (plan, origin) = (&*run.shared.plan, run.origin.map_or(0, |origin| origin.0));
    Reporter { plan, names: &run.shared.names(), origin }.report(&tally, now)
}
