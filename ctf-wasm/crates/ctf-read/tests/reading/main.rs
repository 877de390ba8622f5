//! Seeks, steps, ranges, filters and queries, each held to a plain pass.

mod filter_examples;
mod filters;
mod following;
mod growth;
mod jobs;
mod places;
mod queries;
mod reading;
mod tracks;
