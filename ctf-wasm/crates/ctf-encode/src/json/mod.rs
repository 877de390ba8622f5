//! The headers, contexts and events of JSON CTF, which `docs/json-ctf.md` describes.

mod node;
mod read;
mod scalars;
mod write;

pub use node::{ValueMistake, cause_of, suggestion};
pub use read::ValueReader;
pub use write::{write_event, write_head, write_string};

/// What starts a `metadata` string that names a file.
pub const EXTERNAL: &str = "external:";

/// The keys of the file and of a packet. The last ones of each are ours.
pub mod key {
    pub const METADATA: &str = "metadata";
    pub const PACKETS: &str = "packets";
    pub const BYTE_ORDER: &str = "byteOrder";
    pub const SIZE_UNIT: &str = "sizeUnit";

    pub const HEADER: &str = "header";
    pub const CONTEXT: &str = "context";
    pub const EVENTS: &str = "events";
    pub const STREAM: &str = "stream";
    pub const KEEP_TIMES: &str = "keepTimes";
}

const HEAD_KEYS: [&str; 2] = [key::HEADER, key::CONTEXT];
const EVENT_KEYS: [&str; 4] = ["header", "streamContext", "eventContext", "payload"];
const MANTISSA: &str = "mantissa";
const EXPONENT: &str = "exponent";
/// The keys of a variable-length integer that takes more bytes than it needs.
const PADDED: [&str; 2] = ["value", "bytes"];
