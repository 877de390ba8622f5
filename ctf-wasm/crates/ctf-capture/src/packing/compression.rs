//! bzip2, gzip and xz.

use super::PackingFault;
use ctf_core::limits::HELD_PACKET_BYTES;
use std::io::Read;

/// Appends to `plain`. Of content that `is_cut`, it gives as much as there is.
pub(super) fn expand(
    scheme: u64,
    content: &[u8],
    is_cut: bool,
    plain: &mut Vec<u8>,
) -> Result<(), PackingFault> {
    let (name, decoder): (_, Box<dyn Read>) = match scheme {
        0 => ("plain", Box::new(content)),
        #[cfg(feature = "packing")]
        1 => ("bzip2", Box::new(bzip2::bufread::MultiBzDecoder::new(content))),
        #[cfg(feature = "packing")]
        2 => ("gzip", Box::new(flate2::bufread::MultiGzDecoder::new(content))),
        #[cfg(feature = "packing")]
        3 => {
            let dictionary_kib = (HELD_PACKET_BYTES >> 10) as u32;
            ("xz", Box::new(lzma_rust2::XzReader::new_mem_limit(content, true, dictionary_kib)))
        }
        _ => return Err(PackingFault::UnknownScheme("compression", scheme)),
    };
    let mut decoder = decoder.take(HELD_PACKET_BYTES + 1);
    match decoder.read_to_end(plain) {
        _ if decoder.limit() == 0 => Err(PackingFault::TooLarge),
        Err(error) if !is_cut => Err(PackingFault::Compression(name, error.to_string())),
        _ => Ok(()),
    }
}
