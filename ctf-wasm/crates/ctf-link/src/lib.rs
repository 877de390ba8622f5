//! What a link adds to the bytes of a trace: framings, and the protocol of FTDI's chips.
//!
//! It knows nothing of CTF, and does no I/O.

mod framing;
pub mod ftdi;

pub use framing::{Deframer, Framing, UnknownFraming};
