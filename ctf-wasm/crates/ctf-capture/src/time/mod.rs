//! Giving each stream its true times. Files and links both come here, and nowhere else, to learn
//! what a timestamp means.
//!
//! CTF reads a narrow timestamp as the next time that has those low bits. On a real board that is
//! wrong if the event was written late, if the timestamp is damaged, if a silence hid wraps, if the
//! count behind the clock rolled over, or if the board restarted. The evidence is ranked:
//!
//! 1. A packet's own times and counters: [`succession`] and [`within`].
//! 2. When the bytes arrived: [`host`].
//! 3. The stream's habits: [`disorder`], [`opening`] and [`rollover`].
//!
//! [`Timeline`] weighs the last two. Where they do not settle it, the place is marked as doubtful.

mod disorder;
mod events;
mod host;
mod opening;
mod passage;
mod rollover;
mod sighting;
mod succession;
mod timeline;
mod within;

pub(crate) use events::{EventClock, Outlook};
pub(crate) use passage::{Judgement, Last, Passage};
pub(crate) use sighting::{Arrival, Lead, Sighting};
pub(crate) use succession::{Entry, Succession};
pub(crate) use timeline::Timeline;
pub(crate) use within::{PacketTimes, Stray, end_of_open_packet};
