//! The bindings that the `ctf-wasm` npm package is built on. They are not an API of their own.
//!
//! Nothing here does I/O. JavaScript steps each job, and answers its requests for bytes. Events
//! cross in typed arrays, as a flat tape or as columns; only descriptions and totals go through serde.

mod analyser;
mod buffer;
mod calculation;
mod choice;
mod columns;
mod converter;
mod cursor;
mod description;
mod exchange;
mod feed;
mod findings;
mod ftdi;
mod growth;
#[cfg(target_arch = "wasm32")]
mod headroom;
mod import;
mod matcher;
mod plan;
mod recorder;
mod run;
mod shape;
mod tape;
mod traces;

pub use analyser::Analyser;
pub use calculation::Calculation;
pub use choice::{Choice, mark_after, mark_at, parse_moment};
pub use columns::Columns;
pub use converter::Converter;
pub use cursor::Cursor;
pub use exchange::{ReadRequest, Status};
pub use feed::{Feed, Parcel};
pub use ftdi::ftdi_setup;
pub use import::{Importer, served_limits};
pub use matcher::Matcher;
pub use recorder::Recorder;
pub use traces::{Opener, Traces};
