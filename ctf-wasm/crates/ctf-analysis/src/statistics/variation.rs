//! How much figures vary within a run, as that is reported.

use serde::{Deserialize, Serialize};

/// How much a figure varies within a run.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Variation {
    /// Its standard error, in its own unit.
    pub error: f64,
    /// The number of slices of the run's time that this comes from.
    pub slices: u32,
}

/// The standard errors of the figures of some durations.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all(serialize = "camelCase"))]
#[cfg_attr(test, ts(rename_all = "camelCase"))]
pub struct DurationVariation {
    /// The number of slices of the run's time that have any of the durations.
    pub slices: u32,
    /// Of the mean.
    pub mean_ns: f64,
    /// Of the standard deviation.
    pub jitter_ns: f64,
    /// Of the 99th percentile, where there is one.
    pub p99_ns: Option<f64>,
    /// Of the maximum.
    pub max_ns: f64,
}
