//! The bindings that the `ctf-wasm` npm package is built on. They are not an API of their own.
//!
//! Nothing here does I/O. JavaScript steps each job, and answers its requests for bytes. Events
//! cross as a flat tape of values in typed arrays; only descriptions and totals go through serde.

mod census;
mod cursor;
mod exchange;
mod import;
mod plan;
mod shape;
mod tape;
mod traces;

pub use census::Census;
pub use cursor::Cursor;
pub use exchange::{ReadRequest, Status};
pub use import::{Importer, served_limits};
pub use traces::{Opener, Traces};
