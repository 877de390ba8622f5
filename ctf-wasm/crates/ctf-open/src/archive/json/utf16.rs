//! The UTF-16 that Windows shells write.

use crate::archive::Extent;
use crate::archive::host::{Host, Refusal};
use ctf_core::ByteOrder;

const CHUNK_BYTES: u64 = 1 << 20;

/// For text that starts with a byte order mark or with ASCII.
pub(super) fn order_of(start: &[u8]) -> Option<ByteOrder> {
    match start {
        [0xff, 0xfe, ..] | [_, 0, ..] => Some(ByteOrder::Little),
        [0xfe, 0xff, ..] | [0, ..] => Some(ByteOrder::Big),
        _ => None,
    }
}

/// Appends it to the scratch file as UTF-8, without a byte order mark.
pub(super) async fn transcode(
    host: &mut Host,
    mut rest: Extent,
    order: ByteOrder,
) -> Result<Extent, Refusal> {
    let read = if order == ByteOrder::Big { u16::from_be_bytes } else { u16::from_le_bytes };
    let mut written = host.scratch_end();
    while rest.size >= 2 {
        let bytes = host.bytes(rest.first(CHUNK_BYTES)).await?;
        let mut units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| read(pair)).collect();
        // The first half of a pair waits for the second.
        units.pop_if(|last| rest.size > CHUNK_BYTES && (0xd800..0xdc00).contains(last));
        let text = String::from_utf16_lossy(&units);
        let text = text.strip_prefix('\u{feff}').filter(|_| written.size == 0).unwrap_or(&text);
        host.append(text.as_bytes()).await?;
        written.size += text.len() as u64;
        rest = rest.after(2 * units.len() as u64);
    }
    Ok(written)
}
