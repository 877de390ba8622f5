//! Statistics, lanes and assertions, held to scripts and to a model kernel.

mod agreement;
mod asking;
mod assertions;
mod built_in;
mod comparisons;
mod cpus;
mod deferred;
mod explanations;
mod findings;
mod firmware;
mod latencies;
mod losses;
mod objects;
mod own_rules;
mod planted;
mod scale;
mod scheduler;
mod script;
mod spans;
mod surveys;
