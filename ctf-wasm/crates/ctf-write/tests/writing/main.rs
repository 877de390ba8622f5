//! What conversions and lines hold, read back by other means.

mod csv_rows;
mod cuts;
mod editing;
mod large;
mod names;
mod perfetto;
mod trips;
