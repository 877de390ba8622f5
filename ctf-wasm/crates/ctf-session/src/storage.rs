//! What a session needs of the place that it stores a capture in.

use ctf_capture::{Accepted, Cause, Notice, Schema, StreamKey};
use ctf_metadata::Metadata;
use std::sync::Arc;

/// Where a [`CaptureSession`](crate::CaptureSession) puts what it accepts.
///
/// No method can fail. A storage that does I/O keeps its first error, for its host to end on.
pub trait CaptureStorage {
    /// Stores a packet or some events, which decode with `schema`. Returns false if there is no room.
    ///
    /// `head` comes with the first events after a restart of a stream with no packets. The target
    /// did not send it again, but the stream's new file must start with it.
    fn write(
        &mut self,
        schema: &Arc<Schema>,
        head: Option<&Accepted<'_>>,
        accepted: &Accepted<'_>,
    ) -> bool;

    /// The target restarted, so the next bytes begin another trace. Returns false if nothing was
    /// written since the last restart.
    fn restart(&mut self) -> bool;

    /// The metadata file has these contents from now on.
    fn set_metadata(&mut self, _file: Vec<u8>) {}

    /// The trace ends in a gap of so many bytes, after the last bytes of `stream`.
    fn end_in_gap(&mut self, _stream: StreamKey, _bytes: u64) {}

    /// These bytes belong to no valid packet.
    fn reject(&mut self, _bytes: &[u8]) {}

    /// A gap, a loss or a leap of the clock comes before the next bytes. It is harmless if it
    /// cannot have cost events: console text, say, or a packet that joining the link cut short.
    fn notice(&mut self, _notice: &Notice, _is_harmless: bool, _metadata: Option<&Metadata>) {}

    /// This is the first packet whose events do not fit the metadata.
    fn show_undecodable(&mut self, _packet: &[u8], _cause: &Cause, _metadata: &Metadata) {}

    /// `ctf-mishap` has found one cause of all the damage. It comes before the notices of the bytes
    /// that show it.
    fn show_mishap(&mut self, _advice: &str) {}
}
