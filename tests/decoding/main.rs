//! From metadata and bytes to events and problems, through every library at once.

mod access;
mod analysis;
mod converting;
mod csv_rows;
mod damaged_events;
mod damaged_packets;
mod dialects;
mod faulty_link;
mod field_maps;
mod filter_examples;
mod filters;
mod harness;
mod json_errors;
mod live_link;
mod mangled;
mod metadata_errors;
mod metadata_limits;
mod nested_packets;
mod packets;
mod packing;
mod random;
mod round_trips;
mod samples;
mod tsdl;
mod written_metadata;
