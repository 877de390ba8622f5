//! The UTF-16 that Windows shells write.

use crate::archive::FileRange;
use crate::archive::io_buffer::{ArchiveIo, ArchiveRefusal};
use ctf_metadata::FileEncoding;

const CHUNK_BYTES: u64 = 1 << 20;

/// Appends the text in `rest` to the scratch file as UTF-8.
pub(super) async fn transcode(
    io: &mut ArchiveIo,
    mut rest: FileRange,
    encoding: FileEncoding,
) -> Result<FileRange, ArchiveRefusal> {
    let mut written = io.scratch_end();
    while rest.size >= 2 {
        let bytes = io.bytes(rest.first(CHUNK_BYTES)).await?;
        let (mut text, mut used) = (encoding.decode(bytes).into_owned(), bytes.len() as u64);
        // The chunk may end between the halves of a pair, so that half is read again with the next.
        if rest.size > CHUNK_BYTES && text.ends_with(char::REPLACEMENT_CHARACTER) {
            text.pop();
            used -= 2;
        }
        io.append(text.as_bytes()).await?;
        written.size += text.len() as u64;
        rest = rest.after(used);
    }
    Ok(written)
}
