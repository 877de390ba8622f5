//! The analyzers that give writers all that the rules make of the events.
//!
//! Any release may change this crate.

mod lanes;
mod tables;

pub use ctf_model::driver::Restarts;
pub use lanes::{LaneEvent, LaneExporter, LaneName};
pub use tables::{Cell, CellType, DERIVED_TABLES, DerivedTable, RowBatch, TablesPass};
