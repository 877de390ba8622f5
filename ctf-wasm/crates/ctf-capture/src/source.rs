//! Bytes that are only partly at hand.
//!
//! Work that lacks bytes fails with a [`Need`], and is called again once they are there. What it
//! concludes never depends on how many more than it needs are at hand.

use crate::Schema;
use ctf_core::{Bits, Fault, FaultKind, Halt, Packet};
use std::task::Poll;

/// Fills a buffer with the bytes of a stream from an offset, and says whether it could. If they are
/// pending, the next call has the same offset and the same buffer.
pub type ReadStream<'a> = &'a mut dyn FnMut(u64, &mut [u8]) -> Poll<bool>;

/// A range of bytes that must be at hand, in one piece, for work to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Need {
    pub offset: u64,
    pub length: usize,
}

impl Need {
    /// Up to `end`. Asking for twice what was not enough keeps a long event from being read often.
    pub(crate) fn up_to(end: u64, offset: u64, insufficient: usize) -> Self {
        Self { offset, length: ((end - offset) as usize).max(insufficient * 2) }
    }
}

pub(crate) trait ByteSource {
    /// The total length, once it is known.
    fn end(&self) -> Option<u64>;

    /// The bytes at hand from `offset` on.
    fn at(&self, offset: u64) -> &[u8];

    /// At least `length` bytes from `offset`, or all that there are.
    fn get(&self, offset: u64, length: usize) -> Result<&[u8], Need> {
        let bytes = self.at(offset);
        let reaches_end = self.end().is_some_and(|end| offset + bytes.len() as u64 >= end);
        if bytes.len() >= length || reaches_end { Ok(bytes) } else { Err(Need { offset, length }) }
    }

    /// The header and context of a packet at `offset`.
    #[inline]
    fn packet(
        &self,
        schema: &Schema,
        offset: u64,
        slots: &mut [u64],
    ) -> Result<Result<Packet, Fault>, Need> {
        let bytes = self.at(offset);
        match schema.read_packet(bytes, slots) {
            Ok(packet) => Ok(Ok(packet)),
            Err(Halt::Fault(fault)) => Ok(Err(fault)),
            Err(Halt::NeedMore(bits))
                if self.end().is_some_and(|end| offset + bits.ceil_bytes() > end) =>
            {
                Ok(Err(Fault::at(Bits(0), FaultKind::PastEnd(bits))))
            }
            Err(Halt::NeedMore(bits)) => {
                Err(Need::up_to(offset + bits.ceil_bytes(), offset, bytes.len()))
            }
        }
    }
}

/// The whole of something that starts at offset zero.
impl ByteSource for &[u8] {
    fn end(&self) -> Option<u64> {
        Some(self.len() as u64)
    }

    fn at(&self, offset: u64) -> &[u8] {
        usize::try_from(offset).ok().and_then(|offset| self[..].get(offset..)).unwrap_or_default()
    }
}
