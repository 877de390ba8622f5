//! From metadata and bytes to events and problems, through every library at once.

mod failed_reads;
mod round_trips;
mod timelines;
