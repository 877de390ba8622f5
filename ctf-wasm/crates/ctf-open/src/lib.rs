//! From a listing of files to opened traces: discovery, archives, JSON CTF and captures.
//!
//! Only [`fs`] does I/O. Programs use it through `ctf-trace`.

#[cfg(feature = "archive")]
pub mod archive;
mod captured;
mod discover;
mod dump;
#[cfg(feature = "firmware")]
mod firmware;
#[cfg(feature = "fs")]
pub mod fs;
mod join;
mod mishaps;
mod no_trace;
mod open;
mod rings;
mod shares;
mod strays;

pub use captured::{ArrivalRow, arrivals_of};
pub use discover::{
    FileRole, TraceFiles, discover, files_in_traces, is_hidden_path, stream_file_name, trace_folder,
};
pub use no_trace::{
    MetadataAdvice, NoTrace, Searched, SeveralMetadata, metadata_by_content, sniffed_lengths,
};
pub use open::{Opening, Options};
