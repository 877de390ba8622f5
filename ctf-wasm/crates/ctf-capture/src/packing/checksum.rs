//! The checksum of a packet's content, and the CRC of its header.

use super::PackingFault;
use ctf_core::{Packet, Role};
#[cfg(feature = "packing")]
use {crc32fast::hash as crc32, md5::Digest};

/// The tables of `crc32fast` take 16 kB, and do not compress.
#[cfg(not(feature = "packing"))]
fn crc32(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(bytes)
}

/// The name of a checksum scheme, and what it makes of `content`.
pub fn digest(scheme: u64, content: &[u8]) -> Option<(&'static str, Vec<u8>)> {
    match scheme {
        #[cfg(feature = "packing")]
        1 => Some(("MD5", md5::Md5::digest(content).to_vec())),
        #[cfg(feature = "packing")]
        2 => Some(("SHA-1", sha1::Sha1::digest(content).to_vec())),
        3 => Some(("CRC-32", crc32(content).to_be_bytes().to_vec())),
        _ => None,
    }
}

/// `field_bytes` is the length of a checksum field that is an array.
pub(super) fn verify(
    scheme: u64,
    packet: &Packet,
    bytes: &[u8],
    field_bytes: usize,
) -> Result<(), PackingFault> {
    let Some(field) = packet.get(Role::Checksum).filter(|_| scheme != 0) else { return Ok(()) };
    let content = bytes.get(packet.head.ceil_bytes() as usize..).unwrap_or_default();
    let (name, digest) =
        digest(scheme, content).ok_or(PackingFault::UnknownScheme("checksum", scheme))?;
    let stored = bytes.get(field.position as usize / 8..).unwrap_or_default();
    let matches = match field.bits as usize {
        0 => stored.starts_with(&digest[..field_bytes.min(digest.len())]),
        bits @ ..=64 => {
            let leading = &digest[..bits.div_ceil(8).min(digest.len())];
            let value = leading.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
            field.value == value >> (leading.len() * 8).saturating_sub(bits)
        }
        // Too wide for a reading, so its bytes are compared, in either byte order.
        bits => {
            let leading = &digest[..(bits / 8).min(digest.len())];
            let stored = &stored[..(bits / 8).min(stored.len())];
            stored.ends_with(leading) || stored.iter().take(leading.len()).rev().eq(leading)
        }
    };
    matches.then_some(()).ok_or(PackingFault::Checksum(name))
}

/// `bytes` starts with the packet.
#[inline]
pub(crate) fn header_is_intact(packet: &Packet, bytes: &[u8]) -> bool {
    let field = packet.get(Role::HeaderCrc).filter(|field| field.position % 8 == 0);
    field.is_none_or(|field| field.value as u32 == crc32(&bytes[..field.position as usize / 8]))
}
