//! Reading the members of a zip archive.

mod directory;
mod local;

use super::catalogue::{Catalogue, CatalogueEntry, MemberName};
use super::codec::Codec;
use super::expand::{Expanded, Expander};
use super::io_buffer::{ArchiveIo, ArchiveRefusal};
use super::{FileRange, Stored};
use ctf_core::limits::ARCHIVE_NAME_BYTES;
use ctf_read::Severity;
use rawzip::CompressionMethod;

pub(super) fn is_start(bytes: &[u8]) -> bool {
    bytes.starts_with(local::SIGNATURE) || bytes.starts_with(directory::END_SIGNATURE)
}

/// What the directory or its own header says about a member.
struct ZipEntry {
    name: MemberName,
    kind: ZipEntryKind,
    is_encrypted: bool,
    method: CompressionMethod,
    packed_size: u64,
    size: u64,
    crc: Option<u32>,
}

#[derive(PartialEq, Eq)]
enum ZipEntryKind {
    File,
    Folder,
    Link,
}

impl ZipEntryKind {
    fn by_name(name: &[u8]) -> Self {
        if matches!(name.last(), Some(b'/' | b'\\')) { Self::Folder } else { Self::File }
    }
}

pub(super) async fn list(
    io: &mut ArchiveIo,
    archive: FileRange,
    catalogue: &mut Catalogue<'_>,
) -> Result<(), ArchiveRefusal> {
    let Some(mut records) = directory::read(io, archive).await? else {
        return salvage(io, archive, catalogue).await;
    };
    records.sort_by_key(|(offset, _)| *offset);
    records.retain(|(_, record)| record.kind != ZipEntryKind::Folder && !record.name.is_hidden());
    let mut used = 0;
    for (offset, record) in records {
        let fault = match local::read(io, archive.after(offset)).await? {
            // Bombs list the same bytes many times over.
            Some(_) if offset < used => "it overlaps another member",
            Some(local::Header { data, .. }) => {
                let data = data.first(record.packed_size);
                used = data.offset - archive.offset + add(io, &record, data, catalogue).await?;
                continue;
            }
            None => "its header is damaged",
        };
        let message = format!("cannot be read: at byte {offset} of the archive, {fault}");
        catalogue.report(Severity::Error, &record.name, message);
    }
    Ok(())
}

/// Without the directory, which comes last, goes from each member's header to the next.
async fn salvage(
    io: &mut ArchiveIo,
    archive: FileRange,
    catalogue: &mut Catalogue<'_>,
) -> Result<(), ArchiveRefusal> {
    let message = "the zip has no intact directory at its end: it is cut short, damaged, or one \
                   part of several; members may be missing";
    catalogue.report_at(Severity::Error, None, message.into());
    let mut rest = archive;
    while let Some(local::Header { record, data, has_sizes }) = local::read(io, rest).await? {
        io.count_member()?;
        let packed = if has_sizes {
            data.first(record.packed_size)
        } else if record.method == CompressionMethod::STORE || codec_of(&record).is_err() {
            local::up_to_descriptor(io, data).await?.unwrap_or_else(|| {
                let message = format!("the archive ends after {} bytes of it", data.size);
                catalogue.report(Severity::Error, &record.name, message);
                data
            })
        } else {
            data
        };
        let consumed = add(io, &record, packed, catalogue).await?;
        rest = local::next(io, data.after(if has_sizes { packed.size } else { consumed })).await?;
    }
    Ok(())
}

/// Returns how many bytes of `packed` were the member's.
async fn add(
    io: &mut ArchiveIo,
    record: &ZipEntry,
    packed: FileRange,
    catalogue: &mut Catalogue<'_>,
) -> Result<u64, ArchiveRefusal> {
    let name = &record.name;
    let (range, crc, consumed) = match codec_of(record) {
        Ok(Some(codec)) => {
            let Expanded { range, crc, consumed, fault } =
                Expander::new(codec, packed).finish(io).await?;
            if let Some(fault) = fault {
                let message = format!("after {} bytes, {}", range.size, fault.describe(codec));
                catalogue.report(Severity::Error, name, message);
                catalogue.add(name, CatalogueEntry::File(range));
                return Ok(consumed);
            }
            (range, Some(crc), consumed)
        }
        Ok(None) if io.stored == Stored::Check => {
            (packed, Some(checksum(io, packed).await?), packed.size)
        }
        Ok(None) => (packed, None, packed.size),
        Err(cause) => {
            catalogue.report(Severity::Error, name, format!("{cause}; unpack the archive first"));
            return Ok(packed.size);
        }
    };
    if range.size >= record.size && crc.zip(record.crc).is_some_and(|(found, crc)| found != crc) {
        let message = "its checksum in the archive does not match, so some of it is wrong";
        catalogue.report(Severity::Error, name, message.into());
    }
    match record.kind {
        ZipEntryKind::File => catalogue.add_file(name, range, record.size),
        ZipEntryKind::Link => {
            let target = io.bytes(range.first(ARCHIVE_NAME_BYTES as u64)).await?;
            catalogue.add(name, CatalogueEntry::Link(name.follow(target)?));
        }
        ZipEntryKind::Folder => {}
    }
    Ok(consumed)
}

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("it is encrypted")]
    Encrypted,
    #[error("it is compressed with method {0}, which is not supported")]
    Method(CompressionMethod),
}

/// `None` for a member that is stored as it is.
fn codec_of(record: &ZipEntry) -> Result<Option<Codec>, Unreadable> {
    match record.method {
        _ if record.is_encrypted => Err(Unreadable::Encrypted),
        CompressionMethod::STORE => Ok(None),
        CompressionMethod::DEFLATE => Ok(Some(Codec::Deflate)),
        CompressionMethod::BZIP2 => Ok(Some(Codec::Bzip2)),
        CompressionMethod::XZ => Ok(Some(Codec::Xz)),
        CompressionMethod::ZSTD | CompressionMethod::ZSTD_DEPRECATED => Ok(Some(Codec::Zstd)),
        method => Err(Unreadable::Method(method)),
    }
}

async fn checksum(io: &mut ArchiveIo, mut rest: FileRange) -> Result<u32, ArchiveRefusal> {
    let mut crc = crc32fast::Hasher::new();
    while rest.size > 0 {
        io.reach(rest);
        let bytes = io.start_of(rest, 1).await?;
        crc.update(bytes);
        rest = rest.after(bytes.len() as u64);
    }
    Ok(crc.finalize())
}
