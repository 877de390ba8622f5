//! Learning from a stream what its metadata leaves open: the byte order, and the unit of sizes.

use super::buffers::Buffers;
use crate::Schema;
use crate::schema::magic_bytes;
use crate::source::{ByteSource, Need, ReadStream};
use crate::trial::LOOKAHEAD;
use ctf_core::ByteOrder;
use ctf_metadata::Metadata;
use memchr::memmem;
use std::task::{Poll, ready};

/// A chain of this many packets is no accident.
const CONVINCING_CHAIN: u32 = 16;

/// The packets that follow one another under one reading of their sizes.
struct PacketChain {
    schema: Schema,
    next: Option<u64>,
    length: u32,
}

/// Detects the byte order and the unit of sizes in as few reads as it can, and gives the schema.
pub struct LayoutDetector {
    metadata: Metadata,
    buffers: Buffers,
    /// Sizes as bits, then as bytes.
    chains: Vec<PacketChain>,
    is_sure: bool,
}

impl LayoutDetector {
    /// Starts on a stream file of `size` bytes.
    pub fn new(metadata: Metadata, size: u64) -> Self {
        Self {
            metadata,
            buffers: Buffers::new(size, LOOKAHEAD),
            chains: Vec::new(),
            is_sure: false,
        }
    }

    /// Works until it has decided. A stream that cannot be read counts as empty.
    pub fn step(&mut self, read: ReadStream<'_>) -> Poll<()> {
        loop {
            if !ready!(self.buffers.fill(read)) {
                self.buffers = Buffers::new(0, LOOKAHEAD);
            }
            let Err(need) = self.settle() else { return Poll::Ready(()) };
            self.buffers.ask_main(need);
        }
    }

    /// Whether the stream showed what the metadata left open, so that nothing was guessed.
    pub fn is_sure(&self) -> bool {
        self.is_sure
    }

    /// The schema, with whatever was learnt.
    pub fn finish(self) -> Schema {
        Schema::new(self.metadata)
    }

    fn settle(&mut self) -> Result<(), Need> {
        if self.metadata.native_order.is_some() && self.metadata.sizes_in_bytes.is_some() {
            return Ok(());
        }
        if self.chains.is_empty() {
            let start = self.buffers.get(0, LOOKAHEAD)?;
            let find = |order| Some((memmem::find(start, &magic_bytes(order))?, order));
            let first = [ByteOrder::Little, ByteOrder::Big]
                .into_iter()
                .filter_map(find)
                .min_by_key(|found| found.0);
            self.metadata
                .native_order
                .get_or_insert(first.map_or(ByteOrder::Little, |(_, order)| order));
            if self.metadata.sizes_in_bytes.is_some() {
                self.is_sure = first.is_some();
                return Ok(());
            }
            for in_bytes in [false, true] {
                let mut metadata = self.metadata.clone();
                metadata.sizes_in_bytes = Some(in_bytes);
                let schema = Schema::new(metadata);
                let next =
                    first.filter(|_| schema.magic.is_some()).map_or(0, |(offset, _)| offset as u64);
                self.chains.push(PacketChain { schema, next: Some(next), length: 0 });
            }
        }
        let mut lengths = [0; 2];
        for (chain, length) in self.chains.iter_mut().zip(&mut lengths) {
            *length = chain.follow(&self.buffers)?;
        }
        // Where bits are right, bytes can chain too, by skipping seven packets in eight.
        self.metadata.sizes_in_bytes = Some(lengths[1] > lengths[0]);
        self.is_sure = lengths[0] != lengths[1] && self.chains.iter().any(|chain| chain.length > 0);
        Ok(())
    }
}

impl PacketChain {
    /// The number of packets, or [`CONVINCING_CHAIN`] if they end exactly with the file.
    fn follow(&mut self, source: &Buffers) -> Result<u32, Need> {
        while let Some(offset) = self.next.filter(|_| self.length < CONVINCING_CHAIN) {
            if source.end() == Some(offset) {
                return Ok(CONVINCING_CHAIN);
            }
            let packet = source.packet(&self.schema, offset, &mut self.schema.slots())?;
            self.next = packet.ok().and_then(|packet| packet.size).map(|(_, size)| offset + size);
            self.length += u32::from(self.next.is_some());
        }
        Ok(self.length)
    }
}
