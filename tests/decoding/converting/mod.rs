//! Writing traces, and reading back what was written.

mod cuts;
pub mod driver;
mod editing;
mod large;
mod names;
mod trips;
