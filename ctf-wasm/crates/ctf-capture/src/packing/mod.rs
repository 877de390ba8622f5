//! Packets whose content is checksummed, encrypted or compressed.

mod checksum;
#[cfg(feature = "packing")]
mod cipher;
mod compression;

pub use checksum::digest;
pub(crate) use checksum::header_is_intact;

use crate::{Key, Schema};
#[cfg(feature = "packing")]
use cipher::decrypt;
use ctf_core::{Bits, Cursor, Packet, Role};
use std::fmt;

/// Why the content of a packet cannot be had.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PackingFault {
    /// The packet names a scheme of this kind that the format does not have.
    UnknownScheme(&'static str, u64),
    /// The content does not have this checksum.
    Checksum(&'static str),
    /// The content is encrypted, and no key was given.
    NoKey,
    /// The content makes no sense once it is decrypted.
    WrongKey,
    /// The content is not valid in this format, for this reason.
    Compression(&'static str, String),
    /// See [`limits::HELD_PACKET_BYTES`](ctf_core::limits::HELD_PACKET_BYTES).
    TooLarge,
}

impl fmt::Display for PackingFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownScheme(kind, id) if cfg!(not(feature = "packing")) => {
                write!(out, "the packet has the {kind} scheme {id}, which this lite decoder lacks")
            }
            Self::UnknownScheme(kind, id) => {
                write!(out, "the packet has the unknown {kind} scheme {id}")
            }
            Self::Checksum(name) => {
                write!(out, "the packet's content does not match its {name} checksum")
            }
            Self::NoKey => out.write_str("the packet is encrypted, and no key was given"),
            Self::WrongKey => {
                out.write_str("the packet does not decode once it is decrypted; is the key right?")
            }
            Self::Compression(name, cause) => {
                write!(out, "the packet's {name} content is damaged ({cause})")
            }
            Self::TooLarge => {
                let limit = ctf_core::limits::HELD_PACKET_BYTES >> 20;
                write!(out, "the packet's content is over the limit of {limit} MiB")
            }
        }
    }
}

#[cfg(not(feature = "packing"))]
fn decrypt(scheme: u64, _: Option<&Key>, stored: &[u8]) -> Result<Vec<u8>, PackingFault> {
    if scheme == 0 {
        Ok(stored.into())
    } else {
        Err(PackingFault::UnknownScheme("encryption", scheme))
    }
}

/// The schemes that a packet's context names. Zero is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Packing {
    compression: u64,
    encryption: u64,
    checksum: u64,
}

impl Packing {
    #[inline]
    pub fn of(packet: &Packet) -> Option<Self> {
        let scheme = |role| packet.value(role).unwrap_or(0);
        let packing = Self {
            compression: scheme(Role::CompressionScheme),
            encryption: scheme(Role::EncryptionScheme),
            checksum: packet.get(Role::Checksum).map_or(0, |_| scheme(Role::ChecksumScheme)),
        };
        (packing != Self::default()).then_some(packing)
    }

    /// Whether the packet's bytes are not its events as they stand.
    pub fn hides_events(packet: &Packet) -> bool {
        Self::of(packet).is_some_and(|packing| packing.compression != 0 || packing.is_encrypted())
    }

    pub fn has_checksum(&self) -> bool {
        self.checksum != 0
    }

    pub fn is_encrypted(&self) -> bool {
        self.encryption != 0
    }

    /// `bytes` is the packet up to the end of its content.
    pub fn verify(
        &self,
        packet: &Packet,
        bytes: &[u8],
        schema: &Schema,
    ) -> Result<(), PackingFault> {
        let field_bytes = schema.streams[packet.stream as usize].checksum_bytes;
        checksum::verify(self.checksum, packet, bytes, field_bytes)
    }

    /// Sets `plain` to the packet as it would be with no cipher or compression, and `cursor` to
    /// its events. `bytes` is the packet up to the end of its content, unless it `is_cut`.
    pub fn unpack(
        &self,
        bytes: &[u8],
        is_cut: bool,
        key: Option<&Key>,
        cursor: &mut Cursor,
        plain: &mut Vec<u8>,
    ) -> Result<(), PackingFault> {
        let (head, stored) =
            bytes.split_at((cursor.position.ceil_bytes() as usize).min(bytes.len()));
        plain.clear();
        plain.extend_from_slice(head);
        if !stored.is_empty() {
            let content = decrypt(self.encryption, key, stored)?;
            compression::expand(self.compression, &content, is_cut, plain)?;
        }
        let is_exact = cursor.end_is_exact && self.compression == 0 && !is_cut;
        let spare_bits = if is_exact { cursor.end.0.wrapping_neg() % 8 } else { 0 };
        cursor.position = Bits::from_bytes(head.len() as u64);
        cursor.end = Bits(Bits::from_bytes(plain.len() as u64).0 - spare_bits).max(cursor.position);
        cursor.end_is_exact = is_exact;
        Ok(())
    }
}
