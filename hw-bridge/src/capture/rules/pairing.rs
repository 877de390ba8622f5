//! For `--strict`: finding uncounted losses, where switches or interrupts do not pair.
//!
//! What is on the disk is read once the link is closed. What is not kept is checked as it comes.

use super::RulesFile;
use super::live_pairing::LivePairingCheck;
use crate::capture::report::TraceReport;
use anyhow::{Result, anyhow};
use ctf_analysis::{StatisticsOptions, StatisticsPass};
use ctf_capture::{Accepted, Schema};
use ctf_open::{Options, fs};
use ctf_read::Index;
use std::sync::Arc;

pub struct PairingCheck {
    rules: RulesFile,
    options: Options,
    live: Option<LivePairingCheck>,
}

impl PairingCheck {
    /// `options` are those to read the stored traces with. If the capture `keeps_part` of what it
    /// accepts, the rest is checked as it comes.
    pub fn new(rules: &RulesFile, options: Options, keeps_part: bool, is_live: bool) -> Self {
        let live = keeps_part.then(|| LivePairingCheck::start(&rules.text, is_live));
        Self { rules: rules.clone(), options, live: live.flatten() }
    }

    pub fn take(&mut self, schema: &Arc<Schema>, accepted: &Accepted<'_>) {
        self.live.take_if(|live| !live.take(schema, accepted));
    }

    /// Says that the next events do not follow from the last, for a reason that is known.
    pub fn note_break(&mut self) {
        self.live.iter_mut().for_each(LivePairingCheck::note_break);
    }

    /// The bytes that came too fast to be checked.
    pub fn unchecked_bytes(&self) -> u64 {
        self.live.as_ref().map_or(0, |live| live.unchecked_bytes)
    }

    /// The number of places where events are missing, at least.
    pub fn finish(self, traces: &[TraceReport]) -> Result<u64> {
        let mut stored = 0;
        let has_events = |its: &&TraceReport| its.streams.iter().any(|its| its.count.events > 0);
        for trace in traces.iter().filter(has_events) {
            let traces = fs::open(&[&trace.directory], self.options.clone())?;
            let questions = StatisticsOptions {
                rules: self.rules.text.clone(),
                ..StatisticsOptions::default()
            };
            let mut pass = StatisticsPass::new(&Index::new(traces.set.clone()), questions)
                .map_err(|bad| anyhow!("{}", self.rules.explain("--strict", bad)))?;
            stored += traces.run(&mut pass, &mut ())?.unpaired;
        }
        Ok(stored.max(self.live.map_or(0, LivePairingCheck::finish)))
    }
}
