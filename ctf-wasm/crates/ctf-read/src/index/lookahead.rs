//! Letting others scan the packets that lie ahead of an indexer.

use crate::{Cycles, TraceSet};
use ctf_capture::StreamReader;
use ctf_core::Bits;
use std::task::Poll;

/// What the index needs of the events of some packets, all of one stream class.
#[derive(Debug)]
pub struct PassedEvents {
    /// The index of that class.
    pub stream_class: u32,
    /// The index of each event class that occurs, and how often it does.
    pub counts: Vec<(u32, u64)>,
    /// Of the first event, of the earliest and of the latest.
    pub times: [Cycles; 3],
    /// Of the first event and of the last: the offset of its packet, and its place in that.
    pub places: [(u64, Bits); 2],
}

/// Has an [`Indexer`](super::Indexer) pass over packets.
pub trait Lookahead {
    /// It is called before each step of the reader of the stream with this index. It may set a
    /// break, and at one it may wait for a scan and let the reader pass over that.
    fn leap(
        &mut self,
        set: &TraceSet,
        stream: usize,
        reader: &mut StreamReader,
    ) -> Poll<Option<PassedEvents>>;
}

/// None scans ahead.
impl Lookahead for () {
    fn leap(&mut self, _: &TraceSet, _: usize, _: &mut StreamReader) -> Poll<Option<PassedEvents>> {
        Poll::Ready(None)
    }
}
