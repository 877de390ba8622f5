//! The bindings that the `ctf-wasm` npm package is built on. They are not an API of their own.
//!
//! Nothing here does I/O. JavaScript steps each job, and answers its requests for bytes. Events
//! cross in typed arrays, as a flat list or as columns; only descriptions and totals go through serde.

mod buffer;
mod feed;
mod flat_events;
#[cfg(feature = "full")]
mod full;
mod plan;
mod records;
mod shape;

pub use feed::{Feed, Parcel};
#[cfg(feature = "full")]
pub use full::*;
