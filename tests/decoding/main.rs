//! From metadata and bytes to events and problems, through every library at once.

mod damaged_events;
mod damaged_packets;
mod harness;
mod metadata_errors;
mod packets;
mod random;
mod round_trips;
mod tsdl;
