//! Walking the headers of a tar archive: V7, ustar, GNU or pax.

use super::FileRange;
use super::catalogue::{Catalogue, CatalogueEntry, MemberName};
use super::io_buffer::{ArchiveIo, ArchiveRefusal, over_limit};
use ctf_core::limits::ARCHIVE_INDEX_BYTES;
use ctf_read::Severity;
use std::ops::Range;
use tar::{EntryType, Header, PaxExtensions};

pub(super) const BLOCK: u64 = 512;
const CHECKSUM: Range<usize> = 148..156;
/// In a further block of a GNU sparse file's map, whether yet another follows.
const SPARSE_CONTINUES: usize = 504;

/// V7 has no magic number, so a header is recognised by its checksum.
pub(super) fn is_header(bytes: &[u8]) -> bool {
    let Some(block) = bytes.get(..BLOCK as usize) else { return false };
    let header = Header::from_byte_slice(block);
    let summed = |(index, &byte)| u32::from(if CHECKSUM.contains(&index) { b' ' } else { byte });
    header.cksum().is_ok_and(|sum| sum == block.iter().enumerate().map(summed).sum::<u32>())
        && header.entry_size().is_ok()
}

/// What the headers before a member's own say about it.
#[derive(Default)]
struct Extensions {
    name: Option<Vec<u8>>,
    target: Option<Vec<u8>>,
    size: Option<u64>,
    is_sparse: bool,
}

impl Extensions {
    fn read(&mut self, kind: EntryType, bytes: &[u8]) {
        let text = || bytes.split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
        match kind {
            EntryType::GNULongName => self.name = text(),
            EntryType::GNULongLink => self.target = text(),
            _ => PaxExtensions::new(bytes).flatten().for_each(|record| {
                let value = || Some(record.value_bytes().to_vec());
                self.is_sparse |= record.key_bytes().starts_with(b"GNU.sparse.");
                match record.key_bytes() {
                    b"path" if self.is_sparse && self.name.is_some() => {}
                    b"path" | b"GNU.sparse.name" => self.name = value(),
                    b"linkpath" => self.target = value(),
                    b"size" => self.size = record.value().ok().and_then(|size| size.parse().ok()),
                    _ => {}
                }
            }),
        }
    }
}

pub(super) async fn list(
    io: &mut ArchiveIo,
    archive: FileRange,
    catalogue: &mut Catalogue<'_>,
) -> Result<(), ArchiveRefusal> {
    let (mut rest, mut extensions) = (archive, Extensions::default());
    loop {
        io.reach(rest);
        let block = io.bytes(rest.first(BLOCK)).await?;
        if !is_header(block) {
            if !find_header(io, archive, &mut rest, catalogue).await? {
                return Ok(());
            }
            extensions = Extensions::default();
            continue;
        }
        let header = Header::from_byte_slice(block).clone();
        rest = rest.after(BLOCK);
        let mut size = header.entry_size().unwrap_or(0);
        match header.entry_type() {
            kind @ (EntryType::GNULongName | EntryType::GNULongLink | EntryType::XHeader) => {
                if size > ARCHIVE_INDEX_BYTES {
                    let limit = ARCHIVE_INDEX_BYTES >> 20;
                    return Err(over_limit(&format!("a header in it has more than {limit} MiB")));
                }
                extensions.read(kind, io.bytes(rest.first(size)).await?);
            }
            kind => {
                io.count_member()?;
                let mut continues = header.as_gnu().is_some_and(|gnu| gnu.is_extended());
                while continues && kind.is_gnu_sparse() {
                    let map = io.bytes(rest.first(BLOCK)).await?;
                    continues = map.get(SPARSE_CONTINUES).is_some_and(|&flag| flag != 0);
                    rest = rest.after(BLOCK);
                }
                size = if kind.is_dir() { 0 } else { extensions.size.unwrap_or(size) };
                add(&header, std::mem::take(&mut extensions), rest, size, catalogue)?;
                if size > rest.size {
                    return Ok(());
                }
            }
        }
        rest = rest.after(size.next_multiple_of(BLOCK));
    }
}

fn add(
    header: &Header,
    extensions: Extensions,
    rest: FileRange,
    size: u64,
    catalogue: &mut Catalogue<'_>,
) -> Result<(), ArchiveRefusal> {
    let path = extensions.name.unwrap_or_else(|| header.path_bytes().into_owned());
    let target = extensions.target.or_else(|| header.link_name_bytes().map(Into::into));
    let (name, target) = (MemberName::new(&path)?, target.unwrap_or_default());
    let kind = header.entry_type();
    let is_file = kind.is_file() || kind.is_contiguous();
    if kind.is_gnu_sparse() || extensions.is_sparse {
        let message =
            "it is stored as a sparse file, which is not supported; unpack the archive first";
        catalogue.report(Severity::Error, &name, message.into());
    } else if kind.is_hard_link() {
        catalogue.add(&name, CatalogueEntry::Link(MemberName::new(&target)?));
    } else if kind.is_symlink() {
        catalogue.add(&name, CatalogueEntry::Link(name.follow(&target)?));
    } else if is_file && !path.ends_with(b"/") {
        catalogue.add_file(&name, rest.first(size), size);
    }
    if size > rest.size && (!is_file || name.is_hidden()) {
        catalogue.report_at(Severity::Error, None, CUT.into());
    }
    Ok(())
}

const CUT: &str = "the archive is cut short, so members may be missing";

/// Moves `rest` to the next header, if there is one. Zeros end an archive, but another may follow.
async fn find_header(
    io: &mut ArchiveIo,
    archive: FileRange,
    rest: &mut FileRange,
    catalogue: &mut Catalogue<'_>,
) -> Result<bool, ArchiveRefusal> {
    let (start, mut is_blank) = (*rest, true);
    while rest.size >= BLOCK {
        io.reach(*rest);
        let block = &io.start_of(*rest, BLOCK).await?[..BLOCK as usize];
        if block.iter().any(|&byte| byte != 0) {
            if is_header(block) {
                break;
            }
            is_blank = false;
        }
        *rest = rest.after(BLOCK);
    }
    if start.size < BLOCK {
        catalogue.report_at(Severity::Error, None, CUT.into());
    } else if !is_blank {
        let (offset, skipped) = (start.offset - archive.offset, start.size - rest.size);
        let message = format!(
            "the header at byte {offset} of the tar data is damaged; skipped {skipped} bytes"
        );
        catalogue.report_at(Severity::Error, None, message);
    }
    Ok(rest.size >= BLOCK)
}
