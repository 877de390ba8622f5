//! An account of a stretch of time, as it is reported.

use crate::numbers::number;
use serde::Serialize;

/// Why a stretch of a thread's time took as long as it did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// The thread or, for what happens in interrupts, the CPU.
    pub thread: String,
    /// When the stretch begins.
    #[cfg_attr(test, ts(type = "bigint"))]
    pub begin_ns: i128,
    /// How long it lasts.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
    /// Its largest cause, in a sentence.
    pub text: String,
    /// What the thread itself did, the longest first. They add up to the duration.
    pub parts: Vec<Part>,
    /// Where the time went, after following holders and wakers, the largest first. These add up too.
    pub blame: Vec<Blame>,
    /// The longest ways from the thread to those.
    pub chains: Vec<Chain>,
    /// What it rests on that no event shows.
    pub doubts: Vec<String>,
}

/// What a thread does at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum ThreadState {
    /// It has a CPU.
    Running,
    /// An interrupt has its CPU.
    Interrupted,
    /// It is ready, and another has the CPU.
    Preempted,
    /// It waits for an object, a thread or an interrupt.
    Blocked,
    /// It waits for time to pass.
    Sleeping,
    /// It sleeps or is blocked; the trace does not say which.
    Waiting,
    /// The trace does not show it.
    Unknown,
}

impl std::fmt::Display for ThreadState {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// The time that a thread spends in one state, through one cause.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Part {
    /// The state.
    pub state: ThreadState,
    /// Who has the CPU, holds the object or ends the wait: a thread, `isr...` or `scheduler`.
    pub by: Option<String>,
    /// What it waits for, or `scheduler` if that is locked.
    pub object: Option<String>,
    /// The time.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
}

/// The time that comes down to one party.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Blame {
    /// A thread, `isr...`, `scheduler` or `unknown`.
    pub name: String,
    /// `running`, unless the chain ends in a thread that waits for no other.
    pub state: ThreadState,
    /// The time.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
}

/// Threads that each wait for the next, and what the last one does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Chain {
    /// In words.
    pub text: String,
    /// From the thread in question on.
    pub links: Vec<ChainLink>,
    /// When it first holds.
    #[cfg_attr(test, ts(type = "bigint"))]
    pub begin_ns: i128,
    /// For how long in all.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
}

/// One thread of a chain.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ChainLink {
    /// The thread.
    pub thread: String,
    /// What it does.
    pub state: ThreadState,
    /// As in a part.
    pub by: Option<String>,
    /// As in a part.
    pub object: Option<String>,
}
