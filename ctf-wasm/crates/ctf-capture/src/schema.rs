//! Metadata made ready for decoding.

use crate::Key;
use crate::timestamp_format::TimestampFormat;
use ctf_core::{
    Bits, ByteOrder, Clock, Cycles, Fault, FaultKind, Halt, MAGIC, Nanos, Packet, Program,
    Retiming, Role,
};
use ctf_metadata::{Compiled, Fusion, Metadata, Uuid};
use memchr::memmem;

/// The bytes that a packet can have if it was never closed, and gets both its sizes only then.
const UNSIZED_OPEN_PACKET: u64 = 1 << 20;

self_cell::self_cell!(
    /// A program is too large to be put together for each packet or event.
    struct Code {
        owner: Compiled,
        #[covariant]
        dependent: Program,
    }
    impl {Debug}
);

/// A model, its program, and what follows from them about finding packets and events.
#[derive(Debug)]
pub struct Schema {
    metadata: Metadata,
    code: Code,
    /// The bytes that every packet starts with.
    pub(crate) magic: Option<memmem::Finder<'static>>,
    pub(crate) streams: Vec<StreamFacts>,
    pub(crate) key: Option<Key>,
    is_retimed: bool,
    is_amended: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct StreamFacts {
    pub clock: Option<Clock>,
    /// The width of the narrowest timestamp in the event header.
    pub timestamp_bits: Option<u32>,
    /// For the widest timestamp, which a tracer uses wherever others would hide a wrap.
    pub format: TimestampFormat,
    /// The number of its event classes.
    pub classes: u32,
    /// The length of the packet's checksum, if that is an array.
    pub checksum_bytes: usize,
}

impl Schema {
    /// Compiles `metadata`.
    pub fn new(metadata: Metadata) -> Self {
        Self::with_fusion(metadata, Fusion::On)
    }

    #[doc(hidden)]
    pub fn with_fusion(metadata: Metadata, fusion: Fusion) -> Self {
        let mut classes = vec![0_u32; metadata.streams.len()];
        metadata.events.iter().for_each(|event| classes[event.stream] += 1);
        let facts = |(stream, classes): (&ctf_metadata::StreamClass, u32)| {
            let widths = |role| {
                let fields = metadata.subtree(stream.event_header).map(|id| &metadata[id]);
                let integers = fields
                    .filter(move |field| field.roles.contains(&role))
                    .filter_map(|field| field.kind.integer());
                integers.map(|integer| integer.layout.map_or(7, |layout| layout.bits.min(64)))
            };
            let checksum = metadata.with_role(stream.packet_context, Role::Checksum);
            let clock = stream.clock.map(|clock| metadata.clocks[clock].clock());
            StreamFacts {
                checksum_bytes: checksum.and_then(|id| metadata.byte_count(id)).unwrap_or(0).min(64)
                    as usize,
                clock,
                timestamp_bits: widths(Role::Timestamp).min(),
                format: TimestampFormat {
                    bits: widths(Role::Timestamp).max().unwrap_or(0),
                    hertz: clock.map_or(1, |clock| clock.frequency()),
                },
                classes,
            }
        };
        Self {
            streams: metadata.streams.iter().zip(classes).map(facts).collect(),
            magic: magic_order(&metadata)
                .map(|order| memmem::Finder::new(&magic_bytes(order)).into_owned()),
            code: Code::new(Compiled::new(&metadata, fusion), Compiled::program),
            metadata,
            key: None,
            is_retimed: false,
            is_amended: false,
        }
    }

    /// Sets the key for packets that are encrypted.
    #[must_use]
    pub fn with_key(self, key: Option<Key>) -> Self {
        Self { key, ..self }
    }

    /// A copy with corrected times: those of the clock of this name, or else of all clocks. Its
    /// metadata has the nearest whole frequency and offset.
    #[must_use]
    pub fn retimed(&self, name: Option<&str>, retiming: Retiming) -> Self {
        let (mut metadata, mut streams) = (self.metadata.clone(), self.streams.clone());
        for (class, facts) in self.metadata.streams.iter().zip(&mut streams) {
            let Some((index, clock)) = class.clock.zip(facts.clock.as_mut()) else { continue };
            if name.is_none_or(|name| name == metadata.clocks[index].name) {
                let pin = clock.cycles_near(retiming.pivot);
                *clock = clock.retimed(retiming);
                metadata.clocks[index].resemble(clock, pin);
            }
        }
        Self { streams, is_retimed: true, ..Self::new(metadata).with_key(self.key.clone()) }
    }

    /// A copy with a model that was changed to fit the data.
    #[must_use]
    pub fn amended(&self, metadata: Metadata) -> Self {
        Self { is_amended: true, ..Self::new(metadata).with_key(self.key.clone()) }
    }

    /// Whether it is from [`Schema::amended`], so that the metadata's text does not describe it.
    pub fn is_amended(&self) -> bool {
        self.is_amended
    }

    /// Whether it is from [`Schema::retimed`], so that no metadata's text describes it.
    pub fn is_retimed(&self) -> bool {
        self.is_retimed
    }

    /// The model.
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The program.
    #[inline]
    pub fn program(&self) -> &Program<'_> {
        self.code.borrow_dependent()
    }

    /// Whether packets start with a magic number.
    pub fn has_magic(&self) -> bool {
        self.magic.is_some()
    }

    /// Where the first magic number in `bytes` starts.
    pub fn find_magic(&self, bytes: &[u8]) -> Option<usize> {
        self.magic.as_ref()?.find(bytes)
    }

    /// The width of the widest timestamp in the event header of this stream class, or 0.
    pub fn timestamp_bits(&self, stream: u32) -> u32 {
        self.streams[stream as usize].format.bits
    }

    /// Whether any stream class says how large its packets are.
    pub fn has_packets(&self) -> bool {
        let has = |root, role| self.metadata.with_role(root, role).is_some();
        let is_sized = |root| has(root, Role::TotalSize) || has(root, Role::ContentSize);
        self.metadata.streams.iter().any(|stream| is_sized(stream.packet_context))
    }

    /// Whether every stream class counts the events that it drops. Without that, a loss may leave no mark.
    pub fn counts_losses(&self) -> bool {
        let has = |root| self.metadata.with_role(root, Role::DiscardedEvents).is_some();
        self.metadata.streams.iter().all(|stream| has(stream.packet_context))
    }

    /// The cycles in which the timestamps of this stream class's events wrap, if they do.
    pub fn event_period(&self, stream: u32) -> Option<u64> {
        1_u64.checked_shl(self.streams[stream as usize].format.bits).filter(|&period| period > 1)
    }

    /// The clock of this stream class, if it has one.
    #[inline]
    pub fn clock(&self, stream: u32) -> Option<Clock> {
        self.streams[stream as usize].clock
    }

    /// The time at `cycles` in a stream of this class, if it has a clock.
    #[inline(always)]
    pub fn nanos(&self, stream: u32, cycles: Cycles) -> Option<Nanos> {
        self.streams[stream as usize].clock.as_ref().map(|clock| clock.nanos(cycles))
    }

    /// Like [`Program::read_packet`], but it also takes a packet that was never closed, and so has
    /// no size for its content.
    #[inline]
    pub fn read_packet(&self, bytes: &[u8], slots: &mut [u64]) -> Result<Packet, Halt> {
        let mut packet = Packet::default();
        match self.program().read_packet_into(bytes, slots, &mut packet) {
            Ok(()) => Ok(packet),
            Err(Halt::Fault(Fault {
                kind: FaultKind::ContentBelowHead { content: Bits(0), head },
                ..
            })) if self.has_magic() && packet.value(Role::ContentSize) == Some(0) => {
                let unit = if self.metadata.sizes_in_bytes == Some(true) { 1 } else { 8 };
                let total = packet.value(Role::TotalSize).map(|total| total / unit);
                let total = total.filter(|total| (head.ceil_bytes()..=1 << 40).contains(total));
                let total = total.unwrap_or(UNSIZED_OPEN_PACKET.max(head.ceil_bytes()));
                packet.size = Some((head, total));
                Ok(packet)
            }
            Err(halt) => Err(halt),
        }
    }

    /// The UUID of the packet that `bytes` starts with, if the metadata has another.
    pub(crate) fn foreign_uuid(&self, packet: &Packet, bytes: &[u8]) -> Option<Uuid> {
        let (expected, found) = (self.metadata.uuid?, Uuid::from_bytes(*packet.uuid(bytes)?));
        (found != expected).then_some(found)
    }

    /// Working memory for its program.
    pub fn slots(&self) -> Vec<u64> {
        vec![0; self.program().slots]
    }
}

/// Whether the packets of every stream class have a field with this role.
pub fn has_counter(metadata: &Metadata, role: Role) -> bool {
    let has = |root| metadata.with_role(root, role).is_some();
    metadata.streams.iter().all(|stream| has(stream.packet_context) || has(metadata.packet_header))
}

pub(crate) fn magic_bytes(order: ByteOrder) -> [u8; 4] {
    match order {
        ByteOrder::Little => MAGIC.to_le_bytes(),
        ByteOrder::Big => MAGIC.to_be_bytes(),
    }
}

/// The byte order of the magic number, if packets start with one.
fn magic_order(metadata: &Metadata) -> Option<ByteOrder> {
    let mut fields = metadata.subtree(metadata.packet_header).map(|id| &metadata[id]);
    let first = fields
        .find(|field| field.extent == 1)
        .filter(|field| field.roles.contains(&Role::Magic))?;
    let layout =
        first.kind.integer()?.layout.filter(|layout| layout.bits == 32 && !layout.reversed)?;
    Some(layout.order.or(metadata.native_order).unwrap_or(ByteOrder::Little))
}
