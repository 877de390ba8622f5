//! The part of a packet that is in memory.

use crate::Bits;

/// Bytes of a packet, and where in the packet they start. Fields align from the packet's start.
///
/// The bytes may run past the packet's end, which lets fields near that end be read faster.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) start: u64,
}

impl<'a> Window<'a> {
    /// `bytes`, the first of which is `offset` bytes into the packet.
    #[inline]
    pub fn new(bytes: &'a [u8], offset: u64) -> Self {
        Self { bytes, start: Bits::from_bytes(offset).0 }
    }

    /// The position after the last byte.
    #[inline]
    pub fn end(&self) -> Bits {
        Bits(self.start + self.bytes.len() as u64 * 8)
    }

    /// The whole bytes between two positions inside the window.
    #[inline]
    pub fn between(&self, from: Bits, to: Bits) -> &'a [u8] {
        &self.bytes[((from.0 - self.start) / 8) as usize..((to.0 - self.start) / 8) as usize]
    }
}
