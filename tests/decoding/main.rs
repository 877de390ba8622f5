//! From metadata and bytes to events and problems, through every library at once.

mod harness;
mod metadata_errors;
mod packets;
mod tsdl;
