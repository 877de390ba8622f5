//! From values to Common Trace Format packets, driven by the model.
//!
//! A [`RawValues`] has the values of an event, or of a packet's header and context, exactly as they are
//! stored. It is recorded from a stream or read from [`json`], and a [`PacketBuilder`] encodes it.
//! Reading JSON CTF takes an encoder, which is why this crate lies below `ctf-open`.
//!
//! It serves the other crates of the project. Any release may change it.

pub mod adapt;
mod bits;
mod encoder;
mod float;
pub mod json;
mod packet;
mod raw_values;
mod record;
mod translate;

pub use encoder::EncodeError;
pub use float::to_double;
pub use packet::{Closed, PacketBuilder, Padding};
pub use raw_values::{RawCell, RawCursor, RawValues, StoredValue};
pub use record::to_big;
pub use translate::{NeededBits, Translator};

use ctf_core::FieldId;
use ctf_metadata::Metadata;

/// The header and the context of a packet of this stream class.
fn head_roots(metadata: &Metadata, stream: usize) -> [Option<FieldId>; 2] {
    [metadata.packet_header, metadata.streams[stream].packet_context]
}

/// The header, the two contexts and the payload of an event of this class.
pub fn event_roots(metadata: &Metadata, class: usize) -> [Option<FieldId>; 4] {
    let class = &metadata.events[class];
    let stream = &metadata.streams[class.stream];
    [stream.event_header, stream.common_context, class.specific_context, class.payload]
}
