//! The statistics of queues, the heap and plotted values, as they are reported.

use super::variation::Variation;
use ctf_causes::numbers::{number, optional_number};
use serde::Serialize;

/// One queue.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct QueueFigures {
    /// Its name, or its address.
    pub name: String,
    /// The items that were put in.
    #[serde(serialize_with = "number")]
    pub sends: u64,
    /// The items that were taken out.
    #[serde(serialize_with = "number")]
    pub receives: u64,
    /// The sends that found no room, if a rule says which do.
    #[serde(serialize_with = "optional_number")]
    pub failed_sends: Option<u64>,
    /// The items in it after each of those, where that is known.
    pub depth: Option<Levels>,
    /// The sends after which it is not.
    #[serde(serialize_with = "number")]
    pub unknown_depths: u64,
}

/// All heaps together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct HeapFigures {
    /// The blocks that were allocated.
    #[serde(serialize_with = "number")]
    pub allocations: u64,
    /// The blocks that were freed.
    #[serde(serialize_with = "number")]
    pub frees: u64,
    /// The blocks that the trace shows to be in use.
    pub blocks: Levels,
    /// Their bytes, if sizes are traced.
    pub bytes: Option<Levels>,
    /// Why the true figures may be others, if they may.
    pub doubt: Option<String>,
}

/// One line of a plot.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ValueFigures {
    /// The title of its lane.
    pub name: String,
    /// Its values.
    pub levels: Levels,
}

/// The values that a number has had.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Levels {
    /// The events that give one.
    #[serde(serialize_with = "number")]
    pub samples: u64,
    /// The lowest.
    pub min: Extreme,
    /// The highest.
    pub max: Extreme,
    /// The one that came last.
    pub last: f64,
    /// Of the highest.
    pub variation: Option<Variation>,
}

/// The lowest value or the highest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Extreme {
    /// The value.
    pub value: f64,
    /// When it was first reached.
    #[cfg_attr(test, ts(type = "bigint"))]
    pub time_ns: i128,
}
