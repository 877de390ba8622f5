//! What fields mean to the decoder.

/// The number that starts a packet, where the metadata declares one.
pub const MAGIC: u32 = 0xC1FC_1FC1;

/// What a field means to the decoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Holds [`MAGIC`].
    Magic,
    /// Sixteen bytes that name the metadata.
    Uuid,
    /// Selects the stream class.
    StreamClassId,
    /// Tells streams of one class apart.
    StreamId,
    /// The processor that wrote the packet.
    Cpu,
    /// The packet's size with its padding.
    TotalSize,
    /// The packet's size without its padding.
    ContentSize,
    /// Updates the stream's clock.
    Timestamp,
    /// The clock at the end of the packet.
    EndTimestamp,
    /// A running count of the events that the tracer dropped.
    DiscardedEvents,
    /// A running count of the stream's packets.
    SequenceNumber,
    /// How many bits of the sequence number count.
    SequenceBits,
    /// How the content is compressed.
    CompressionScheme,
    /// How the content is encrypted.
    EncryptionScheme,
    /// Which digest the checksum is.
    ChecksumScheme,
    /// The first bytes of the content's digest.
    Checksum,
    /// The CRC-32 of the packet's bytes before it.
    HeaderCrc,
    /// Selects the event class.
    EventClassId,
}

pub(crate) const ROLES: usize = Role::EventClassId as usize + 1;

/// The field that had a role. For one made of bytes, only the position is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// Its value.
    pub value: u64,
    /// Its width.
    pub bits: u32,
    /// Its first bit, from the start of the packet.
    pub position: u32,
}

/// Receives the fields that have a role.
pub(crate) trait Roles {
    const WANTS_ROLES: bool = true;
    fn take(&mut self, role: Role, reading: Reading);
}

impl Roles for () {
    const WANTS_ROLES: bool = false;
    fn take(&mut self, _: Role, _: Reading) {}
}
