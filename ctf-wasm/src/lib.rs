//! The bindings that the `ctf-wasm` npm package is built on. They are not an API of their own.
//!
//! Nothing here does I/O. JavaScript steps each job, and answers its requests for bytes. Events
//! cross in typed arrays, as a flat list or as columns; only descriptions and totals go through serde.

mod buffer;
mod flat_events;
#[cfg(feature = "full")]
mod full;
mod link_decoder;
mod plan;
mod records;
mod shape;

#[cfg(feature = "full")]
pub use full::*;
pub use link_decoder::{DecodedItem, LinkDecoder};
