//! Putting the clocks of several traces on one axis.
//!
//! Any release may change this crate.

mod arrivals;
mod domains;
mod endpoints;
mod fit;
mod messages;
mod placement;

pub use placement::{Method, Placement};

use ctf_analysis::QuestionError;
use ctf_core::Retiming;
use ctf_read::{Nanos, Port, Task, TraceSet};
use domains::ClockDomain;
use std::sync::Arc;

/// How to move the clocks of some traces. It is done in the order of these fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClockOptions {
    /// Whether to set each capture of `hw-bridge` on the host's clock.
    pub anchor: bool,
    /// The errors of clocks that are known beforehand.
    pub shifts: Vec<Shift>,
    /// Names of spans that begin when a message is sent, and end when another trace receives it.
    pub messages: Vec<String>,
    /// The text of the rules that define those.
    pub rules: String,
}

/// A known error of some clocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shift {
    /// Picks the traces, as in [`TraceSet::traces_at`]. With none, it is all of them.
    pub trace: Option<String>,
    /// What is added to the time of the first event.
    pub offset: Nanos,
    /// How much too fast the clock runs from there on, in parts per million.
    pub drift_ppm: f64,
}

impl Shift {
    /// A clock that is further off has the wrong frequency in its metadata.
    pub const LARGEST_DRIFT_PPM: f64 = 100_000.0;
}

/// What [`align_clocks`] has done.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Aligned {
    /// The traces with their new clocks. An index of the old ones does not hold for them.
    pub set: Arc<TraceSet>,
    /// Each clock that it has fitted.
    pub placements: Vec<Placement>,
    /// What it could not do.
    pub warnings: Vec<String>,
    /// If the traces still have unrelated clocks, a sentence that says so.
    pub unrelated: Option<String>,
    /// A sentence for each capture in which more wraps may be hidden, or fewer, than were counted.
    pub hidden_wraps: Vec<String>,
}

/// The job of applying a [`ClockOptions`]. With the default one it only looks for what is amiss.
/// `set` is as it was opened.
pub fn align_clocks(
    set: Arc<TraceSet>,
    options: ClockOptions,
) -> Task<Result<Aligned, QuestionError>> {
    Task::new(|port| async move {
        let domains = domains::of(&set);
        ClockAligner { port, domains, result: Aligned { set, ..Aligned::default() } }
            .run(&options)
            .await
    })
}

struct ClockAligner {
    port: Port,
    domains: Vec<ClockDomain>,
    result: Aligned,
}

impl ClockAligner {
    async fn run(mut self, options: &ClockOptions) -> Result<Aligned, QuestionError> {
        if options.anchor {
            self.anchor_all().await;
        }
        let doubt = |domain| {
            format!("{}: it is not sure how often its narrow clock wrapped", self.name_of(domain))
        };
        let doubtful = (0..self.domains.len()).filter(|&domain| self.has_doubtful_times(domain));
        self.result.hidden_wraps = doubtful.map(doubt).collect();
        for shift in &options.shifts {
            self.shift(shift).await?;
        }
        if !options.messages.is_empty() {
            self.fit_messages(&options.rules, &options.messages).await?;
        }
        self.result.unrelated = self.unrelated().await;
        Ok(self.result)
    }

    async fn shift(&mut self, shift: &Shift) -> Result<(), QuestionError> {
        let (set, path) = (self.result.set.clone(), shift.trace.as_deref().unwrap_or_default());
        set.check_trace(path)?;
        if shift.drift_ppm.is_nan() || shift.drift_ppm.abs() > Shift::LARGEST_DRIFT_PPM {
            return Err(QuestionError::Drift);
        }
        if i64::try_from(shift.offset.0).is_err() {
            return Err(QuestionError::Offset);
        }
        let chosen = set.traces_at(path);
        for domain in 0..self.domains.len() {
            let mut traces = self.domains[domain].traces.clone();
            traces.retain(|trace| chosen.binary_search(trace).is_ok());
            if !traces.is_empty() {
                let pivot = self.first_time(domain).await.unwrap_or_default();
                let slope = placement::inverse(shift.drift_ppm / 1e6);
                self.retime(&traces, None, Retiming { pivot, offset: shift.offset, slope });
                self.domains[domain].is_placed = true;
            }
        }
        Ok(())
    }

    /// Moves the clock of this name in each of `traces`, or else all their clocks.
    fn retime(&mut self, traces: &[usize], clock: Option<&str>, retiming: Retiming) {
        if retiming.offset.0 == 0 && retiming.slope == 0.0 {
            return;
        }
        let set = Arc::make_mut(&mut self.result.set);
        for &trace in traces {
            let schema = &mut set.traces[trace].schema;
            *schema = Arc::new(schema.retimed(clock, retiming));
        }
    }
}
