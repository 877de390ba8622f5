//! Where the packets of a track go.

use crate::writer::Outbox;
use ctf_core::Nanos;
use ctf_encode::{Closed, RawValues};
use ctf_metadata::Metadata;
use std::ops::Range;

/// A file of the output: a stream of the source, and which of the streams that share its file,
/// if those are split.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StreamDestination {
    pub stream: usize,
    pub part: usize,
}

/// A packet's header and context.
#[derive(Clone, Copy)]
pub(super) struct PacketHead<'a> {
    pub metadata: &'a Metadata,
    pub class: usize,
    pub values: &'a RawValues,
}

/// The bytes of a packet that have not been spilled.
pub(super) enum Rest<'a> {
    /// This range of the source's stream.
    Copied(Range<u64>),
    Built(Closed<'a>),
}

/// Takes the packets of one track, one after another.
#[allow(unused_variables)]
pub(super) trait PacketSink {
    const WANTS_VALUES: bool;

    fn open(
        &mut self,
        destination: StreamDestination,
        begin: Option<Nanos>,
        head: PacketHead<'_>,
        out: &mut Outbox,
    );
    fn event(&mut self, metadata: &Metadata, class: usize, values: &RawValues) {}
    fn bytes(&mut self, bytes: Rest<'_>, out: &mut Outbox) {}
    /// `covers` says whether its times hold those of its events.
    fn close(&mut self, head: PacketHead<'_>, covers: bool) {}
}
