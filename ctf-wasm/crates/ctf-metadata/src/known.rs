//! What can be known of a position from the metadata alone.

use ctf_core::limits;

/// The position is `residue` modulo `modulus`, a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KnownAlignment {
    modulus: u64,
    residue: u64,
}

impl KnownAlignment {
    pub const NOTHING: Self = Self::multiple_of(1);
    pub const PACKET_START: Self = Self::multiple_of(limits::ALIGNMENT_BITS);

    pub const fn multiple_of(modulus: u64) -> Self {
        Self { modulus, residue: 0 }
    }

    pub fn plus(self, bits: u64) -> Self {
        Self { residue: self.residue.wrapping_add(bits) % self.modulus, ..self }
    }

    /// After an unknown multiple of `bits`.
    pub fn plus_multiple_of(self, bits: u64) -> Self {
        let modulus = 1 << (bits | self.modulus).trailing_zeros();
        Self { modulus, residue: self.residue % modulus }
    }

    /// The fewest and the most bits up to a multiple of `alignment`.
    pub fn padding(self, alignment: u64) -> (u64, u64) {
        let least = self.residue.wrapping_neg() % alignment.min(self.modulus);
        (least, least + alignment.saturating_sub(self.modulus))
    }

    /// What holds whichever of two paths was taken.
    pub fn either(self, other: Self) -> Self {
        self.plus_multiple_of(other.modulus).plus_multiple_of(self.residue ^ other.residue)
    }
}
