//! Giving each stream its true times. Files and links both come here, and nowhere else, to learn
//! what a timestamp means.
//!
//! CTF reads a narrow timestamp as the next time that has those low bits. On a real board that is
//! wrong if the event was written late, if the timestamp is damaged, if a silence hid wraps, if the
//! count behind the clock rolled over, or if the board restarted. The evidence is ranked:
//!
//! 1. A packet's own times and counters: [`succession`] and [`within`].
//! 2. When the bytes arrived: [`host`].
//! 3. The stream's habits: [`disorder`], [`boot_signature`] and [`rollover`].
//!
//! [`ClockHistory`] weighs the last two. Where they do not settle it, the place is marked as doubtful.

mod boot_signature;
mod disorder;
mod events;
mod history;
mod host;
mod observed;
mod rollover;
mod step;
mod succession;
mod within;

pub(crate) use events::{EventClock, MoreEvents};
pub(crate) use history::ClockHistory;
pub(crate) use observed::{Arrival, GapBefore, ObservedEvent};
pub(crate) use step::{PreviousEvent, TimeJudgement, TimeStep};
pub(crate) use succession::{PacketStart, Succession};
pub(crate) use within::{PacketTimes, StrayTime, end_of_open_packet};
