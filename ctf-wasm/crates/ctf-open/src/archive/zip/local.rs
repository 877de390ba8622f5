//! The header before each member of a zip archive, and the descriptor after some.

use super::{ZipEntry, ZipEntryKind};
use crate::archive::FileRange;
use crate::archive::catalogue::MemberName;
use crate::archive::io_buffer::{ArchiveIo, ArchiveRefusal};
use memchr::memmem;
use rawzip::extra_fields::{ExtraFieldId, ExtraFields};
use std::ops::Range;

pub(super) const SIGNATURE: &[u8] = b"PK\x03\x04";
const FLAGS: Range<usize> = 6..8;
const METHOD: Range<usize> = 8..10;
const CRC: Range<usize> = 14..18;
const PACKED_SIZE: Range<usize> = 18..22;
const SIZE: Range<usize> = 22..26;
const NAME_LENGTH: Range<usize> = 26..28;
const EXTRA_LENGTH: Range<usize> = 28..30;
const FIXED_BYTES: usize = 30;

const IS_ENCRYPTED: u64 = 1;
const HAS_DESCRIPTOR: u64 = 8;

const ZIP64_SIZE: Range<usize> = 0..8;
const ZIP64_PACKED_SIZE: Range<usize> = 8..16;

const DESCRIPTOR_SIGNATURE: &[u8] = b"PK\x07\x08";
/// In Zip64, this is the low half of the size.
const DESCRIPTOR_PACKED_SIZE: Range<usize> = 8..12;
const LONGEST_DESCRIPTOR: u64 = 24;

pub(super) struct Header {
    pub record: ZipEntry,
    /// All that follows the header.
    pub data: FileRange,
    /// A writer that cannot seek puts the sizes in a descriptor instead.
    pub has_sizes: bool,
}

fn number(bytes: &[u8], field: Range<usize>) -> u64 {
    let bytes = bytes.get(field).unwrap_or_default();
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The header that `rest` starts with, if it does.
pub(super) async fn read(
    io: &mut ArchiveIo,
    rest: FileRange,
) -> Result<Option<Header>, ArchiveRefusal> {
    let fixed = io.bytes(rest.first(FIXED_BYTES as u64)).await?;
    let name_end = FIXED_BYTES + number(fixed, NAME_LENGTH) as usize;
    let length = name_end as u64 + number(fixed, EXTRA_LENGTH);
    if !fixed.starts_with(SIGNATURE) || length > rest.size {
        return Ok(None);
    }
    let bytes = io.bytes(rest.first(length)).await?;
    let name = &bytes[FIXED_BYTES..name_end];
    let zip64 = ExtraFields::new(&bytes[name_end..]).find(|(id, _)| *id == ExtraFieldId::ZIP64);
    let size = |narrow, wide| match (number(bytes, narrow), zip64) {
        (0xffff_ffff, Some((_, zip64))) => number(zip64, wide),
        (size, _) => size,
    };
    let has_sizes = number(bytes, FLAGS) & HAS_DESCRIPTOR == 0;
    // A damaged length must not cost the whole archive.
    let Ok(parsed_name) = MemberName::new(name) else { return Ok(None) };
    let record = ZipEntry {
        name: parsed_name,
        kind: ZipEntryKind::by_name(name),
        is_encrypted: number(bytes, FLAGS) & IS_ENCRYPTED != 0,
        method: (number(bytes, METHOD) as u16).into(),
        packed_size: size(PACKED_SIZE, ZIP64_PACKED_SIZE),
        size: size(SIZE, ZIP64_SIZE),
        crc: has_sizes.then(|| number(bytes, CRC) as u32),
    };
    Ok(Some(Header { record, data: rest.after(length), has_sizes }))
}

/// The part of `data` before a descriptor that gives that part's size.
pub(super) async fn up_to_descriptor(
    io: &mut ArchiveIo,
    data: FileRange,
) -> Result<Option<FileRange>, ArchiveRefusal> {
    let (mut passed, least) = (0, DESCRIPTOR_PACKED_SIZE.end as u64);
    while data.size - passed >= least {
        let bytes = io.start_of(data.after(passed), least).await?;
        let fits = |&at: &usize| {
            number(&bytes[at..], DESCRIPTOR_PACKED_SIZE) as u32 == (passed + at as u64) as u32
        };
        if let Some(at) = memmem::find_iter(bytes, DESCRIPTOR_SIGNATURE).find(fits) {
            return Ok(Some(data.first(passed + at as u64)));
        }
        passed += bytes.len() as u64 - (least - 1);
    }
    Ok(None)
}

/// Passes over the descriptor that `rest` may start with.
pub(super) async fn next(io: &mut ArchiveIo, rest: FileRange) -> Result<FileRange, ArchiveRefusal> {
    let bytes = io.bytes(rest.first(LONGEST_DESCRIPTOR + SIGNATURE.len() as u64)).await?;
    Ok(rest.after(memmem::find(bytes, SIGNATURE).unwrap_or(0) as u64))
}
