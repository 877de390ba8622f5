//! What the Rust tests of all crates share.

pub mod babeltrace;
pub mod converting;
pub mod harness;
pub mod host;
pub mod long_streams;
pub mod random;
pub mod samples;
pub mod typescript;
pub mod world;
