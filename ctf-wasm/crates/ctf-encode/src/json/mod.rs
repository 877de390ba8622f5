//! The headers, contexts and events of JSON CTF, which `docs/convert.md` describes.

mod node;
mod read;
mod scalars;
mod write;

pub use node::{ValueMistake, cause_of, suggestion};
pub use read::ValueReader;
pub use write::{write_event, write_head, write_string};

/// What starts a `metadata` string that names a file.
pub const EXTERNAL: &str = "external:";

/// The keys of the file and of a packet. `byteOrder`, `sizeUnit`, `stream` and `keepTimes` are this
/// project's extensions.
pub mod key {
    /// The metadata, or the name of its file.
    pub const METADATA: &str = "metadata";
    /// The list of packets.
    pub const PACKETS: &str = "packets";
    /// The byte order, where the metadata leaves it open.
    pub const BYTE_ORDER: &str = "byteOrder";
    /// The unit of packet sizes, where the metadata leaves it open.
    pub const SIZE_UNIT: &str = "sizeUnit";

    /// A packet's header.
    pub const HEADER: &str = "header";
    /// A packet's context.
    pub const CONTEXT: &str = "context";
    /// A packet's events.
    pub const EVENTS: &str = "events";
    /// The name of a packet's stream.
    pub const STREAM: &str = "stream";
    /// Whether a packet's times stay as they are written.
    pub const KEEP_TIMES: &str = "keepTimes";
}

const HEAD_KEYS: [&str; 2] = [key::HEADER, key::CONTEXT];
const EVENT_KEYS: [&str; 4] = ["header", "streamContext", "eventContext", "payload"];
const MANTISSA: &str = "mantissa";
const EXPONENT: &str = "exponent";
/// The keys of a variable-length integer that takes more bytes than it needs.
const PADDED: [&str; 2] = ["value", "bytes"];
