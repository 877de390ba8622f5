//! The host's side of `hw-bridge/recorder`: the metadata in a firmware's ELF file, its log lines,
//! and its buffer in a dump of memory.

mod error;
mod literal;
mod log;
mod memory;
mod metadata;
mod partial_file;
mod program;
mod sites;
mod vectors;

pub use error::FirmwareError;
pub use log::LogFormat;
pub use memory::RecorderMemory;
pub use metadata::{embedded_metadata, is_elf};
pub use partial_file::PartialFile;
pub use program::{CodeSample, sample_code};
