//! The bindings that the `ctf-wasm` npm package is built on. They are not an API of their own.
//!
//! Nothing here does I/O. JavaScript steps each job, and answers its requests for bytes. Events
//! cross in typed arrays, as a flat tape or as columns; only descriptions and totals go through serde.

// The lite module leaves out the users of some shared parts.
#![cfg_attr(not(feature = "full"), allow(dead_code, unused_imports, unused_macros))]

#[cfg(feature = "full")]
mod aligner;
#[cfg(feature = "full")]
mod analyser;
mod buffer;
#[cfg(feature = "full")]
mod calculation;
#[cfg(feature = "full")]
mod choice;
#[cfg(feature = "full")]
mod columns;
#[cfg(feature = "full")]
mod converter;
#[cfg(feature = "full")]
mod cursor;
#[cfg(feature = "full")]
mod description;
#[cfg(feature = "full")]
mod elf;
mod exchange;
mod feed;
#[cfg(feature = "full")]
mod findings;
#[cfg(feature = "full")]
mod ftdi;
#[cfg(feature = "full")]
mod growth;
#[cfg(target_arch = "wasm32")]
mod headroom;
#[cfg(feature = "full")]
mod import;
#[cfg(feature = "full")]
mod inquiry;
#[cfg(feature = "full")]
mod matcher;
#[cfg(feature = "full")]
mod names;
mod plan;
#[cfg(feature = "full")]
mod recorder;
#[cfg(feature = "full")]
mod run;
mod shape;
mod tape;
#[cfg(feature = "full")]
mod traces;

#[cfg(feature = "full")]
pub use aligner::Aligner;
#[cfg(feature = "full")]
pub use analyser::Analyser;
#[cfg(feature = "full")]
pub use calculation::Calculation;
#[cfg(feature = "full")]
pub use choice::{Choice, mark_after, mark_at, parse_moment};
#[cfg(feature = "full")]
pub use columns::Columns;
#[cfg(feature = "full")]
pub use converter::Converter;
#[cfg(feature = "full")]
pub use cursor::Cursor;
#[cfg(feature = "full")]
pub use elf::ElfReader;
pub use exchange::{ReadRequest, Status};
pub use feed::{Feed, Parcel};
#[cfg(feature = "full")]
pub use ftdi::ftdi_setup;
#[cfg(feature = "full")]
pub use import::{Importer, served_limits};
#[cfg(feature = "full")]
pub use matcher::Matcher;
#[cfg(feature = "full")]
pub use names::Symbols;
#[cfg(feature = "full")]
pub use recorder::Recorder;
#[cfg(feature = "full")]
pub use traces::{Opener, Traces};
