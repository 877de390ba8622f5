//! The board of `hw-bridge simulate`: two processors, their firmware, and the packets that it sends.

mod firmware;
mod kernel;
mod processor;
mod unit;

pub use firmware::{BANNER, Build, Firmware, TICK};
pub use unit::{PACKET_BYTES, metadata_packets};
