//! Seeks, steps, ranges, filters and queries all agree with a plain pass over every event.

mod following;
mod growth;
mod places;
mod queries;
mod reading;
mod tracks;
pub mod world;
