//! A comparison, as it is reported.

use crate::statistics::{Figure, Judgement, Level, Statistic};
use ctf_causes::FindingKind;
use ctf_causes::numbers::number;
use ctf_core::RoundedDuration;
use serde::Serialize;

/// Two runs side by side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    /// The earlier run.
    pub before: RunTotals,
    /// The later one.
    pub after: RunTotals,
    /// Every figure of either run, the largest real change first.
    pub changes: Vec<Change>,
    /// The findings of either run, the new ones first.
    pub findings: Vec<ChangedFinding>,
    /// The result of each assertion, as in the statistics.
    pub assertions: Vec<Judgement>,
    /// What keeps the runs from being compared in full.
    pub notes: Vec<String>,
    /// The histograms of the durations that either run has.
    pub overlays: Vec<Overlay>,
}

/// The size of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunTotals {
    /// How long it lasts.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
    /// The number of its events.
    #[serde(serialize_with = "number")]
    pub events: u64,
    /// Whether it has been diagnosed. Saved statistics have been only with `--findings`.
    pub has_findings: bool,
}

/// One figure in both runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Change {
    /// As an assertion spells it, such as `cpu(sensor)`.
    pub figure: String,
    /// Of `before`, `after` and `margin`.
    pub unit: Unit,
    /// Its value in the earlier run, unless that lacks it.
    pub before: Option<f64>,
    /// Likewise in the later one.
    pub after: Option<f64>,
    /// The largest difference that is not significant, unless there are too few instances to tell.
    pub margin: Option<f64>,
    /// Whether the difference is beyond that.
    pub significant: bool,
    /// Why the true values may be others, if they may.
    pub doubt: Option<String>,
    /// The durations that it is a figure of, such as `latency(sensor)`.
    pub subject: Option<String>,
}

impl Change {
    /// The difference as a share of the earlier value.
    pub fn relative(&self) -> Option<f64> {
        Some(relative(self.before?, self.after?))
    }

    /// The difference in words, such as `+12.5%` or `new`.
    pub fn size_text(&self) -> String {
        match (self.before, self.after) {
            (Some(before), Some(after)) => percent_text(relative(before, after)),
            (None, _) => "new".into(),
            (_, None) => "gone".into(),
        }
    }
}

/// From nothing to something it is infinite.
pub(super) fn relative(before: f64, after: f64) -> f64 {
    if after == before { 0.0 } else { (after - before) / before.abs() }
}

pub(super) fn percent_text(share: f64) -> String {
    if share.is_finite() { format!("{:+.1}%", share * 100.0) } else { "from 0".into() }
}

/// What a figure is measured in. A `share` is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Nanoseconds.
    Ns,
    /// From 0 to 1.
    Share,
    /// Events in a second.
    Hz,
    /// Bytes.
    Bytes,
    /// A count, or a plotted value.
    Number,
}

impl Unit {
    pub(super) fn of(figure: &Figure) -> Self {
        match figure {
            _ if figure.is_share() => Self::Share,
            Figure::Of(Statistic::Count, _) => Self::Number,
            Figure::Of(..) => Self::Ns,
            Figure::Rate(_) => Self::Hz,
            Figure::Extreme(_, Level::Heap) => Self::Bytes,
            _ => Self::Number,
        }
    }

    /// `value`, rounded and with the unit.
    pub fn text(self, value: f64) -> String {
        match self {
            Self::Ns => RoundedDuration(value).to_string(),
            Self::Share => format!("{:.2}%", value * 100.0),
            Self::Hz => format!("{value:.*}/s", if value < 100.0 { 3 } else { 1 }),
            Self::Bytes => format!("{value:.0} B"),
            Self::Number if value.fract() == 0.0 && value.abs() < 1e20 => value.to_string(),
            Self::Number if (1e-3..1e9).contains(&value.abs()) => format!("{value:.3}"),
            Self::Number => format!("{value:.3e}"),
        }
    }
}

/// A finding of either run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangedFinding {
    /// Which of the runs have it.
    pub change: FindingChange,
    /// Its kind.
    #[cfg_attr(test, ts(type = "FindingKind"))]
    pub kind: FindingKind,
    /// The other kinds that the same cause brings about.
    #[cfg_attr(test, ts(type = "Array<FindingKind>"))]
    pub effects: Vec<FindingKind>,
    /// The verdict: the later run's, if that has it.
    pub text: String,
    /// Its count in the earlier run, if that has it.
    pub before: Option<f64>,
    /// Likewise in the later one.
    pub after: Option<f64>,
    /// Why the other run may have it all the same, if it may.
    pub doubt: Option<String>,
}

/// It is `unknown` if the other run has not been diagnosed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum FindingChange {
    /// Only the later run has it.
    New,
    /// The other run has not been diagnosed.
    Unknown,
    /// Only the earlier one has it.
    Gone,
    /// Both have it.
    Kept,
}

/// The histograms of the same durations in both runs, on one logarithmic scale.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Overlay {
    /// As the `subject` of a change.
    pub subject: String,
    /// Where the first step begins.
    pub min_ns: f64,
    /// Where the last one ends.
    pub max_ns: f64,
    /// For each step, its share of the earlier run's instances. It is empty if that has none.
    pub before: Vec<f64>,
    /// Likewise for the later one.
    pub after: Vec<f64>,
}
