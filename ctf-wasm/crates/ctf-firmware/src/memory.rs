//! The recorder's buffer, as a dump of memory has it. `ctf/layout.h` has the other side.

use ctf_core::MAGIC;
use ctf_metadata::Uuid;
use std::collections::BTreeMap;
use std::ops::Range;

const MARK: &[u8] = b"CTFRECR\xc1";

/// Where the words of the recorder's memory are.
mod head {
    pub const SIZE: usize = 8;
    pub const IS_KEPT: usize = 12;
    pub const BYTES: usize = 16;
}

/// Where those of a packet are.
mod packet {
    pub const UUID: usize = 4;
    pub const SIZES: usize = 20;
    pub const SEQUENCE: usize = 40;
    pub const HEAD: usize = 48;
}

/// The packets in the recorder's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecorderMemory {
    /// Their bytes, from the oldest packet on.
    pub packets: Vec<Range<usize>>,
    /// Their UUID.
    pub uuid: Uuid,
    /// Whether they are from before the last reset.
    pub is_kept: bool,
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

impl RecorderMemory {
    /// So many bytes show where it starts.
    pub const HEAD_BYTES: usize = head::BYTES;

    /// Each place among `bytes` at which it may start, with its size.
    pub fn candidates(bytes: &[u8]) -> impl Iterator<Item = (usize, u64)> {
        memchr::memmem::find_iter(bytes, MARK).filter_map(|at| {
            let (size, is_kept) = (word(bytes, at + head::SIZE)?, word(bytes, at + head::IS_KEPT)?);
            (size as usize > head::BYTES && is_kept <= 1).then_some((at, size.into()))
        })
    }

    /// Reads the memory that `bytes` start with, unless it has no packet.
    ///
    /// It trusts no offsets that the target keeps, which a crash may have overwritten. A packet is
    /// overwritten from its start, so one that has its header is whole.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (mut by_uuid, mut at) = (BTreeMap::<_, Vec<_>>::new(), head::BYTES);
        while at < bytes.len() {
            let found = packet_at(&bytes[at..]);
            if let Some((uuid, sequence, size)) = found {
                by_uuid.entry(uuid).or_default().push((sequence, at..bytes.len().min(at + size)));
            }
            at += found.map_or(4, |(.., size)| size.next_multiple_of(4));
        }
        let (uuid, mut packets) = by_uuid.into_iter().max_by_key(|(_, packets)| packets.len())?;
        let middle = packets[packets.len() / 2].0;
        packets.sort_by_key(|(sequence, _)| sequence.wrapping_sub(middle) as i32);
        Some(Self {
            packets: packets.into_iter().map(|(_, bytes)| bytes).collect(),
            uuid,
            is_kept: bytes.starts_with(MARK) && word(bytes, head::IS_KEPT) == Some(1),
        })
    }
}

/// The UUID, the sequence number and the size of the packet that `bytes` start with.
fn packet_at(bytes: &[u8]) -> Option<(Uuid, u32, usize)> {
    let head = bytes.get(..packet::HEAD).filter(|head| word(head, 0) == Some(MAGIC))?;
    let sizes = word(head, packet::SIZES)? as usize;
    let (content, size) = ((sizes & 0xffff) / 8, (sizes >> 16) / 8);
    let uuid = Uuid::from_bytes(*head[packet::UUID..].first_chunk()?);
    (packet::HEAD..=size).contains(&content).then_some((uuid, word(head, packet::SEQUENCE)?, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packet(uuid: u8, sequence: u32) -> Vec<u8> {
        let sizes = (60 * 0x8_0008_u32).to_le_bytes();
        [&MAGIC.to_le_bytes()[..], &[uuid; 16], &sizes, &[0; 16], &sequence.to_le_bytes(), &[7; 16]]
            .concat()
    }

    #[test]
    fn packets_are_put_in_order_where_their_number_wraps() {
        let head = [MARK, &[0, 1, 0, 0, 1, 0, 0, 0]].concat();
        let bytes = [head, packet(1, 0), vec![9; 4], packet(2, 5), packet(1, u32::MAX)].concat();
        assert_eq!(RecorderMemory::candidates(&bytes).collect::<Vec<_>>(), [(0, 256)]);
        let found = RecorderMemory::parse(&bytes).unwrap();
        assert_eq!((found.packets, found.is_kept), (vec![140..200, 16..76], true));
        assert_eq!(RecorderMemory::parse(&bytes[..60]), None);
    }
}
