//! From a listing of files to opened traces: discovery, archives, JSON CTF and captures.
//!
//! Only [`fs`] does I/O. Programs use it through `ctf-trace`.

#[cfg(feature = "archive")]
pub mod archive;
mod captured;
mod discover;
mod dump;
#[cfg(feature = "fs")]
pub mod fs;
mod join;
mod mishaps;
mod open;
mod rings;
mod shares;
mod strays;

pub use captured::{Arrival, arrivals_of};
pub use discover::{TraceFiles, discover, stream_file_name};
pub use open::{Opening, Options};
