//! The options that arm a trigger.

use crate::capture::parse_size;
use clap::{ArgGroup, Args};
use ctf_analysis::FindingKinds;
use ctf_analysis::live::SpanBound;
use ctf_trigger::HistoryLimits;
use std::time::Duration;

/// The names of windows sort in order up to this.
const MOST_WINDOWS: u32 = 9999;
/// The window of a finding that is known only later than this after its begin may lack its start.
const LONGEST_FINDING: Duration = Duration::from_secs(5);

#[derive(Args, Clone)]
#[group(skip)]
#[command(
    next_help_heading = "Triggers",
    group = ArgGroup::new("armed").multiple(true).conflicts_with_all(["keep_last", "serve"]),
)]
pub struct TriggerArguments {
    /// Save only a window around each event that matches this filter
    #[arg(long = "trigger", value_name = "EXPR", group = "armed")]
    pub filter: Option<String>,
    /// Likewise around each span, latency or period that lasts too long, as in 'isr > 50us'
    #[arg(long = "trigger-span", value_name = "BOUND", group = "armed")]
    pub bounds: Vec<SpanBound>,
    /// Likewise around each finding of these kinds, which are those of `ctf diagnose`
    #[arg(long = "trigger-finding", value_name = "KIND,...|any", group = "armed")]
    pub findings: Vec<FindingKinds>,
    /// The trace time to save before a match. Alone, it arms for SIGUSR1 only [default: 10s]
    #[arg(long, value_name = "D", value_parser = ctf_core::parse_duration, group = "armed")]
    pre: Option<Duration>,
    /// The trace time to save after a match
    #[arg(long, value_name = "D", value_parser = ctf_core::parse_duration, default_value = "2s", requires = "armed")]
    pub post: Duration,
    /// Stop once this many windows are saved
    #[arg(long, value_name = "N", default_value_t = MOST_WINDOWS, requires = "armed", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_windows: u32,
    /// The most memory that the history may take, whatever the target's clock does
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "1GB", requires = "armed")]
    pub max_history: u64,
    /// How long to wait for a stream whose packets come later than those of the others [default: as
    /// long as streams are seen to need, from 2s to 60s]
    #[arg(long, value_name = "D", value_parser = ctf_core::parse_duration, requires = "armed")]
    max_lag: Option<Duration>,
    /// Exit with 1 if anything matched, or if a span that is watched never occurred
    #[arg(long, requires = "armed")]
    pub fail_on_trigger: bool,
}

impl TriggerArguments {
    pub fn is_armed(&self) -> bool {
        self.looks_at_events() || self.pre.is_some()
    }

    pub fn looks_at_events(&self) -> bool {
        self.filter.is_some() || self.takes_names()
    }

    pub fn takes_names(&self) -> bool {
        !self.bounds.is_empty() || !self.findings.is_empty()
    }

    pub fn pre(&self) -> Duration {
        self.pre.unwrap_or(Duration::from_secs(10))
    }

    /// Until the streams show that they need more.
    pub fn max_lag(&self) -> Duration {
        self.max_lag.unwrap_or(Duration::from_secs(2))
    }

    pub fn history_limits(&self) -> HistoryLimits {
        HistoryLimits {
            reach: self.reach(),
            max_lag: nanos(self.max_lag()),
            most_learnt_lag: nanos(self.max_lag.unwrap_or(Duration::from_secs(60))),
            max_memory: self.max_history,
        }
    }

    /// How far before the moment of a match its window can begin, in nanoseconds.
    pub fn reach(&self) -> i128 {
        let longest = self.bounds.iter().map(|bound| bound.duration().0).max();
        let finding = (!self.findings.is_empty()).then_some(nanos(LONGEST_FINDING));
        nanos(self.pre()) + longest.max(finding).unwrap_or(0)
    }
}

pub fn nanos(duration: Duration) -> i128 {
    duration.as_nanos() as i128
}
