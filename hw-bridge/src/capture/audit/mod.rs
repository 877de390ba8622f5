//! For `--strict`: finding the losses that only switches and interrupts show, by not pairing.
//!
//! What is on the disk is read once the link is closed. What is not kept has only the `follower`.

mod follower;

use super::Arguments;
use super::report::TraceReport;
use super::rules::Rules;
use anyhow::{Result, anyhow};
use ctf_analysis::{Inquiry, Questions};
use ctf_capture::{Accepted, Schema};
use ctf_open::{Options, fs};
use ctf_read::{Index, Key};
use follower::Follower;
use std::sync::Arc;

pub struct Audit {
    rules: Rules,
    options: Options,
    follower: Option<Follower>,
}

impl Audit {
    pub fn new(arguments: &Arguments, rules: &Rules, key: Option<Key>, is_live: bool) -> Self {
        let mut options = Options::default();
        (options.dialect, options.key) = (arguments.dialect, key);
        let follower = arguments.keeps_part().then(|| Follower::start(&rules.text, is_live));
        Self { rules: rules.clone(), options, follower: follower.flatten() }
    }

    pub fn take(&mut self, schema: &Arc<Schema>, accepted: &Accepted<'_>) {
        self.follower.take_if(|follower| !follower.take(schema, accepted));
    }

    /// Says that the next events do not follow from the last, for a reason that is known.
    pub fn note_break(&mut self) {
        self.follower.iter_mut().for_each(Follower::note_break);
    }

    /// The number of places where events are missing, at least.
    pub fn finish(self, traces: &[TraceReport]) -> Result<u64> {
        let mut stored = 0;
        let has_events = |its: &&TraceReport| its.streams.iter().any(|its| its.count.events > 0);
        for trace in traces.iter().filter(has_events) {
            let traces = fs::open(&[&trace.directory], self.options.clone())?;
            let questions = Questions { rules: self.rules.text.clone(), ..Questions::default() };
            let mut inquiry =
                Inquiry::new(&Index::new(traces.set.clone()), questions, fs::READ_BYTES)
                    .map_err(|bad| anyhow!(self.rules.explain("--strict", bad)))?;
            traces.compute(&mut inquiry, |_, _| {})?;
            stored += inquiry.statistics().unpaired;
        }
        Ok(stored.max(self.follower.map_or(0, Follower::finish)))
    }
}
