//! What rules make of events: lanes, pictures and statistics.

mod assertions;
mod built_in;
mod losses;
mod own_rules;
mod scale;
mod scheduler;
mod script;
