//! Writing traces, and reading back what was written.

mod cuts;
mod driver;
mod editing;
mod large;
mod trips;
