//! What rules make of events: lanes, pictures and statistics.

mod agreement;
mod asking;
mod assertions;
mod built_in;
mod cpus;
mod latencies;
mod losses;
mod own_rules;
mod scale;
mod script;
mod spans;
