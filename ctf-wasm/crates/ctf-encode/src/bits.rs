//! Writing bit fields.

use ctf_core::ByteOrder;

/// The end of a packet that is being written. A write changes no bits but its own.
#[derive(Default)]
pub(crate) struct BitWriter {
    pub bytes: Vec<u8>,
    /// How many bytes of the packet come before `bytes`.
    pub passed: u64,
    /// In bits, from the start of the packet.
    pub position: u64,
    /// Whether a write has changed a bit since this was last cleared.
    pub has_changed: bool,
}

impl BitWriter {
    /// The bytes that hold the next `bits`, which are added if need be.
    #[inline]
    fn room(&mut self, bits: u64) -> &mut [u8] {
        let end = ((self.position + bits).div_ceil(8) - self.passed) as usize;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        &mut self.bytes[(self.position / 8 - self.passed) as usize..end]
    }

    /// Makes the bytes end with the one that the position is in.
    pub fn end_here(&mut self) {
        self.bytes.resize((self.position.div_ceil(8) - self.passed) as usize, 0);
    }

    /// Writes the low `bits` of `value`, from 1 to 64.
    #[inline]
    pub fn put(&mut self, value: u64, bits: u32, order: ByteOrder) {
        let (skip, mask) = ((self.position % 8) as u32, u128::from(u64::MAX >> (64 - bits)));
        let place = |word: u128| match order {
            ByteOrder::Little => (word << skip).to_le_bytes(),
            ByteOrder::Big => (word << (128 - skip - bits)).to_be_bytes(),
        };
        let (new, mask, mut changes) = (place(u128::from(value) & mask), place(mask), 0);
        for (byte, (new, mask)) in self.room(bits.into()).iter_mut().zip(new.into_iter().zip(mask))
        {
            changes |= (*byte & mask) ^ new;
            *byte = *byte & !mask | new;
        }
        self.has_changed |= changes != 0;
        self.position += u64::from(bits);
    }

    /// The position must be at the start of a byte.
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        let room = &mut self.room(bytes.len() as u64 * 8)[..bytes.len()];
        let differs = room != bytes;
        room.copy_from_slice(bytes);
        self.has_changed |= differs;
        self.position += bytes.len() as u64 * 8;
    }

    /// Copies `bits` from `bytes`. The first of `bytes` replaces the byte that the position is in.
    #[inline]
    pub fn copy(&mut self, bytes: &[u8], bits: u64) {
        self.bytes.resize((self.position / 8 - self.passed) as usize, 0);
        self.bytes.extend_from_slice(&bytes[..(self.position % 8 + bits).div_ceil(8) as usize]);
        self.position += bits;
    }
}
