//! The part of a trigger that does no I/O: what is kept of a live capture, and what fires in it.
//!
//! A [`TriggerHistory`] keeps what a capture has accepted lately, as [`HistorySegment`]s. A
//! [`TriggerMatcher`] reads the new ones in the order of time, for each [`TriggerMatch`]. The host
//! then copies a window from the history: [`start`] says from which segments, and [`excerpt()`]
//! cuts a stream that has no packets.

mod excerpt;
mod history;
mod matcher;
mod segment;
pub mod start;
mod trigger_match;

pub use excerpt::excerpt;
pub use history::{FOREVER, HistoryLimits, NEVER, TrackHistory, TriggerHistory};
pub use matcher::{TriggerConditions, TriggerMatcher, UnreadablePacket};
pub use segment::{HistorySegment, LossPlace};
pub use trigger_match::{MatchCause, TriggerMatch};
