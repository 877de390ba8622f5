//! Reading a target's memory through a GDB server, by GDB's remote serial protocol.

mod error;
mod packets;
mod target;
mod transport;

pub use error::GdbError;
pub use target::{Target, Unreadable};
pub use transport::Transport;
