//! Putting events in a packet, and giving it the right sizes and checksums.

use crate::bits::BitWriter;
use crate::encoder::encode;
use crate::{EncodeError, RawValues, StoredValue, event_roots, head_roots};
use ctf_capture::{Schema, digest};
use ctf_core::{Bits, Cycles, Role, limits};
use ctf_metadata::{Kind, Metadata};
use num_bigint::{BigInt, Sign};

/// Beyond this, a packet's bytes are given out before it is finished.
const HELD_BYTES: usize = 8 << 20;

/// What follows a packet's events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Padding {
    /// Padding up to the size in the packet's context, unless the events need more.
    Kept,
    /// Nothing: the packet ends with its content.
    None,
}

/// What is left to write of a packet that was closed.
pub struct Closed<'a> {
    /// Its bytes after those that [`PacketBuilder::spill`] gave.
    pub bytes: &'a [u8],
    /// How many zeros follow those bytes.
    pub padding: u64,
    /// If its start was spilled, the final header and context to write over that.
    pub head: Option<&'a [u8]>,
}

/// Encodes one packet after another.
#[derive(Default)]
pub struct PacketBuilder {
    /// Its header and context, in which times and counters may be set until it is closed.
    pub head: RawValues,
    stream: usize,
    head_bits: u64,
    out: BitWriter,
    /// The bytes of the head, once they have left `out`.
    spilled_head: Vec<u8>,
}

impl PacketBuilder {
    /// Starts a packet of this stream class with [`Self::head`].
    pub fn open(&mut self, metadata: &Metadata, stream: usize) -> Result<(), EncodeError> {
        self.open_copy(stream, &[], Bits(0));
        encode(metadata, &head_roots(metadata, stream), &self.head, &mut self.out)?;
        self.head_bits = self.out.position;
        Ok(())
    }

    /// Like [`Self::open`], where `bytes` has the head already encoded.
    pub fn open_copy(&mut self, stream: usize, bytes: &[u8], Bits(bits): Bits) {
        (self.stream, self.head_bits, self.out.passed, self.out.position) = (stream, bits, 0, 0);
        self.out.copy(bytes, bits);
    }

    /// The end of what it has written, from the start of the packet.
    #[inline]
    pub fn position(&self) -> Bits {
        Bits(self.out.position)
    }

    /// How many bytes [`Self::spill`] has given.
    pub fn spilled(&self) -> u64 {
        self.out.passed
    }

    /// Adds an event. After an error, the packet is as it was.
    pub fn add(
        &mut self,
        metadata: &Metadata,
        class: usize,
        values: &RawValues,
    ) -> Result<(), EncodeError> {
        if self.out.bytes.len() as u64 > limits::HELD_PACKET_BYTES
            && let Some(scheme) = self.head.with_role(metadata, Role::ChecksumScheme).next_back()
            && scheme.value.word() != 0
        {
            let limit = limits::HELD_PACKET_BYTES >> 20;
            let cause = format!("a packet with a checksum is over the limit of {limit} MiB");
            return Err(EncodeError { field: scheme.field, cause });
        }
        let start = self.out.position;
        encode(metadata, &event_roots(metadata, class), values, &mut self.out).inspect_err(|_| {
            self.out.position = start;
            self.out.end_here();
        })
    }

    /// Adds an encoded event. `bytes` starts with the whole byte that it starts in.
    #[inline]
    pub fn copy(&mut self, bytes: &[u8], Bits(bits): Bits) {
        self.out.copy(bytes, bits);
    }

    /// Takes out the finished bytes once a packet is large. A packet with a checksum is held whole.
    #[inline]
    pub fn spill(&mut self, metadata: &Metadata) -> Option<Vec<u8>> {
        if self.out.bytes.len() < HELD_BYTES.max(self.head_bits as usize / 8 + 2)
            || self.head.value_of(metadata, Role::ChecksumScheme).unwrap_or(0) != 0
        {
            return None;
        }
        self.out.end_here();
        if self.out.passed == 0 {
            self.spilled_head = self.out.bytes[..self.head_bits.div_ceil(8) as usize].to_vec();
        }
        let rest = self.out.bytes.split_off((self.out.position / 8 - self.out.passed) as usize);
        self.out.passed = self.out.position / 8;
        Some(std::mem::replace(&mut self.out.bytes, rest))
    }

    /// Ends the packet, and sets its sizes and checksums. It fails if a field cannot hold its size.
    pub fn close(&mut self, schema: &Schema, padding: Padding) -> Result<Closed<'_>, EncodeError> {
        let metadata = schema.metadata();
        self.out.end_here();
        let total = self.set_sizes(schema, padding)?;
        self.head.set(metadata, Role::CompressionScheme, 0);
        self.head.set(metadata, Role::EncryptionScheme, 0);
        self.write_head(metadata)?;
        let (mut slots, program) = (schema.slots(), schema.program());
        if let Some(scheme @ 1..) = self.head.value_of(metadata, Role::ChecksumScheme) {
            let content = self.out.bytes.get(self.head_bits.div_ceil(8) as usize..);
            if let Some((_, digest)) = digest(scheme, content.unwrap_or_default()) {
                self.set_checksum(metadata, &digest);
                self.write_head(metadata)?;
            }
        }
        if self.head.value_of(metadata, Role::HeaderCrc).is_some() {
            let bytes = if self.out.passed > 0 { &self.spilled_head } else { &self.out.bytes };
            let field = program
                .read_packet(bytes, &mut slots)
                .ok()
                .and_then(|its| its.get(Role::HeaderCrc));
            if let Some(field) = field.filter(|field| field.position % 8 == 0) {
                let crc = crc32fast::hash(&bytes[..field.position as usize / 8]);
                self.head.set(metadata, Role::HeaderCrc, crc.into());
                self.write_head(metadata)?;
            }
        }
        let padding = total - self.out.passed - self.out.bytes.len() as u64;
        Ok(Closed {
            bytes: &self.out.bytes,
            padding,
            head: (self.out.passed > 0).then_some(&self.spilled_head),
        })
    }

    /// The stream's clock after the packet, whose last event was at `last`.
    pub fn clock_after(&self, metadata: &Metadata, last: Cycles) -> Cycles {
        let head = &self.head;
        let is_wide = |cell| head.stored_bits(metadata, cell) >= 64;
        let is_needed = !head.with_role(metadata, Role::Timestamp).any(is_wide)
            && head.value_of(metadata, Role::EndTimestamp) != Some(0);
        head.time(metadata, Role::EndTimestamp, last)
            .filter(|_| is_needed)
            .map_or(last, |end| end.max(last))
    }

    /// Returns the packet's size in bytes.
    fn set_sizes(&mut self, schema: &Schema, padding: Padding) -> Result<u64, EncodeError> {
        let (metadata, position) = (schema.metadata(), self.out.position);
        let unit = if metadata.sizes_in_bytes == Some(true) { 8 } else { 1 };
        let [content, total] = [Role::ContentSize, Role::TotalSize].map(|role| {
            let size = self.head.value_of(metadata, role)?;
            Some(if padding == Padding::Kept { size.saturating_mul(unit) } else { 0 })
        });
        // Some tracers count the alignment of an event that never comes.
        let aligned =
            position.next_multiple_of(schema.program().event_alignment(self.stream as u32).0);
        let end = content.or(total).filter(|&end| end == aligned).unwrap_or(position);
        let least = end.next_multiple_of(8);
        let size = content.and(total).filter(|&size| size >= least && size % 8 == 0);
        let size = size.unwrap_or(least);
        for (role, bits) in [(Role::ContentSize, end), (Role::TotalSize, size)] {
            let number = bits.div_ceil(unit);
            if !self.head.set(metadata, role, number)
                && let Some(cell) = self.head.with_role(metadata, role).next()
            {
                let cause = format!("it cannot hold {number}; spread the events over more packets");
                return Err(EncodeError { field: cell.field, cause });
            }
        }
        self.out.position = end;
        self.out.end_here();
        Ok(size / 8)
    }

    fn set_checksum(&mut self, metadata: &Metadata, digest: &[u8]) {
        let has_role = |cell: &crate::RawCell| metadata[cell.field].roles.contains(&Role::Checksum);
        let Some(index) = self.head.cells.iter().rposition(has_role) else { return };
        let (cell, head) = (self.head.cells[index], &mut self.head);
        let padded = || digest.iter().copied().chain(std::iter::repeat(0));
        match &metadata[cell.field].kind {
            Kind::Array { .. } => {
                let elements = head.cells[index + 1..].iter_mut().take(cell.value.word() as usize);
                elements
                    .zip(padded())
                    .for_each(|(cell, byte)| cell.value = StoredValue::Unsigned(byte.into()));
            }
            Kind::Integer(_) => {
                let spare =
                    (digest.len() * 8).saturating_sub(head.stored_bits(metadata, &cell) as usize);
                head.cells[index].value =
                    head.keep_integer(BigInt::from_bytes_be(Sign::Plus, digest) >> spare);
            }
            _ => {
                let bytes: Vec<_> = padded().take(head.bytes(cell.value).len()).collect();
                head.cells[index].value = head.keep_bytes(&bytes);
            }
        }
    }

    /// Writes the head over the old one. Setting a value never changes its width.
    fn write_head(&mut self, metadata: &Metadata) -> Result<(), EncodeError> {
        let bytes = if self.out.passed > 0 { &mut self.spilled_head } else { &mut self.out.bytes };
        let mut out = BitWriter { bytes: std::mem::take(bytes), ..BitWriter::default() };
        let outcome = encode(metadata, &head_roots(metadata, self.stream), &self.head, &mut out);
        *bytes = out.bytes;
        outcome
    }
}
