//! The directory at the end of a zip archive.

use super::{ZipEntry, ZipEntryKind};
use crate::archive::FileRange;
use crate::archive::catalogue::MemberName;
use crate::archive::io_buffer::{ArchiveIo, ArchiveRefusal, over_limit};
use ctf_core::limits::ARCHIVE_INDEX_BYTES;
use rawzip::{ReaderAt, ZipArchive, ZipLocator};
use std::io::{self, Read};

pub(super) const END_SIGNATURE: &[u8] = b"PK\x05\x06";
/// The size of the records that end an archive, with the longest comment.
const END_BYTES: u64 = 66 << 10;
/// The size of a record with the longest name, extra field and comment.
const RECORD_BYTES: usize = 200 << 10;

/// The last bytes of an archive, read by their offsets in the whole archive.
struct DirectoryEnd {
    offset: u64,
    bytes: Vec<u8>,
}

impl ReaderAt for DirectoryEnd {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let start = offset.checked_sub(self.offset).and_then(|start| usize::try_from(start).ok());
        start.and_then(|start| self.bytes.get(start..)).unwrap_or_default().read(buffer)
    }
}

/// The members and the offsets of their headers, unless the directory is missing or damaged.
pub(super) async fn read(
    io: &mut ArchiveIo,
    archive: FileRange,
) -> Result<Option<Vec<(u64, ZipEntry)>>, ArchiveRefusal> {
    let mut buffer = vec![0; RECORD_BYTES];
    let start = archive.size.saturating_sub(END_BYTES);
    let Some(mut zip) = locate(io, archive, start, &mut buffer).await? else { return Ok(None) };
    if zip.directory_offset() < start {
        if archive.size - zip.directory_offset() > ARCHIVE_INDEX_BYTES {
            let limit = ARCHIVE_INDEX_BYTES >> 20;
            return Err(over_limit(&format!("its directory has more than {limit} MiB")));
        }
        let whole = locate(io, archive, zip.directory_offset(), &mut buffer).await?;
        zip = whole.unwrap_or(zip);
    }
    let (mut entries, mut records) = (zip.entries(&mut buffer), Vec::new());
    loop {
        let entry = match entries.next_entry() {
            Ok(Some(entry)) => entry,
            Ok(None) if records.len() as u64 >= zip.entries_hint() => return Ok(Some(records)),
            _ => return Ok(None),
        };
        io.count_member()?;
        let name = entry.file_path().as_bytes();
        let record = ZipEntry {
            name: MemberName::new(name)?,
            kind: if entry.mode().is_symlink() {
                ZipEntryKind::Link
            } else {
                ZipEntryKind::by_name(name)
            },
            is_encrypted: entry.flags().is_encrypted(),
            method: entry.compression_method(),
            packed_size: entry.compressed_size_hint(),
            size: entry.uncompressed_size_hint(),
            crc: Some(entry.crc32()),
        };
        records.push((entry.local_header_offset(), record));
    }
}

/// Looks for the directory from `offset` on.
async fn locate(
    io: &mut ArchiveIo,
    archive: FileRange,
    offset: u64,
    buffer: &mut [u8],
) -> Result<Option<ZipArchive<DirectoryEnd>>, ArchiveRefusal> {
    let tail = DirectoryEnd { offset, bytes: io.bytes(archive.after(offset)).await?.to_vec() };
    let locator = ZipLocator::new().max_search_space(END_BYTES);
    Ok(locator.locate_in_reader(tail, buffer, archive.size).ok())
}
