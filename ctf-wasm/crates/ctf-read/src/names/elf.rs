//! Reading the symbols of an ELF file.

use super::extract::BASES;
use super::table::{ElfSymbol, SymbolTable};
use ctf_core::limits;
use ctf_metadata::Printable;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, FileKind, ReadCache, ReadRef, SectionIndex, U32};
use std::cmp::Reverse;
use std::fmt::{self, Write};
use std::io::{Read, Seek};
use std::sync::OnceLock;

/// The recorder's constant that has its packets' magic number, and then their UUID.
const IDENTITY: &[u8] = b"ctf_recorder_identity\0";

/// Why a file gives no symbols.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ElfError {
    /// It is of another format.
    #[error(
        "this is not an ELF file; names are in the linker's own output, and not in a .bin, .hex, .uf2 or .map made from it"
    )]
    NotElf,
    /// It cannot be parsed.
    #[error("this ELF file is damaged or cut short: {0}")]
    Damaged(#[from] object::Error),
    /// It is an object file.
    #[error("this object file has no addresses yet; use the linked program")]
    NotLinked,
    /// It has no symbols.
    #[error("this ELF file has no symbols; use the one from before it was stripped")]
    Stripped,
    /// Its symbols are over the size limit.
    #[error("its symbols take over {} MiB", limits::ELF_TABLE_BYTES >> 20)]
    TooLarge,
    /// It has more sections than the limit.
    #[error("its header gives {0} sections, which is over the limit of {limit}", limit = limits::ELF_SECTIONS)]
    TooManySections(u32),
    /// It has more symbols than the limit.
    #[error("it has over the limit of {} functions and objects", limits::ELF_SYMBOLS)]
    TooManySymbols,
    /// Its symbols share their names so much that those are over the limit.
    #[error("the names of its symbols add up to over {} MiB", limits::ELF_FULL_NAMES_BYTES >> 20)]
    LongNames,
}

/// The header of a linked program whose sections can be listed, and its byte order.
pub fn linked_header<'a, Header: FileHeader>(
    data: impl ReadRef<'a>,
) -> Result<(&'a Header, Header::Endian), ElfError> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    match header.shnum(endian, data)? {
        _ if header.e_type(endian) == elf::ET_REL => Err(ElfError::NotLinked),
        count if count > limits::ELF_SECTIONS => Err(ElfError::TooManySections(count)),
        _ => Ok((header, endian)),
    }
}

impl SymbolTable {
    /// Reads an ELF file, but little beside its symbols.
    pub fn from_elf(file: impl Read + Seek) -> Result<Self, ElfError> {
        let data = &ReadCache::new(file);
        match FileKind::parse(data) {
            Ok(FileKind::Elf32) => read_class::<FileHeader32<Endianness>>(data),
            Ok(FileKind::Elf64) => read_class::<FileHeader64<Endianness>>(data),
            _ => Err(ElfError::NotElf),
        }
    }
}

fn read_class<'a, Header: FileHeader<Endian = Endianness>>(
    data: impl ReadRef<'a>,
) -> Result<SymbolTable, ElfError> {
    let (header, endian) = linked_header::<Header>(data)?;
    let sections = header.sections(endian, data)?;
    let of_type = |kind| sections.iter().find(|section| section.sh_type(endian) == kind);
    let table =
        of_type(elf::SHT_SYMTAB).or_else(|| of_type(elf::SHT_DYNSYM)).ok_or(ElfError::Stripped)?;
    let strings = sections.section(table.link(endian))?;
    let bases = of_type(BASES);
    let mut wanted = [table, strings].into_iter().chain(bases);
    if wanted.any(|section| section.sh_size(endian).into() > limits::ELF_TABLE_BYTES) {
        return Err(ElfError::TooLarge);
    }
    let entries: &[Header::Sym] = table.data_as_array(endian, data)?;
    let strings = strings.data(endian, data)?;
    let is_arm = header.e_machine(endian) == elf::EM_ARM;
    let symbols = by_address(entries, endian, strings, is_arm)?;
    let bases = bases.map_or(Ok(&[][..]), |section| section.data(endian, data))?;
    let mut bases: Vec<_> =
        bases.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    bases.sort_unstable();
    let is_identity = |entry: &&Header::Sym| {
        strings.get(entry.st_name(endian) as usize..).is_some_and(|its| its.starts_with(IDENTITY))
    };
    let uuid = (0..).zip(entries).find(|(_, entry)| is_identity(entry)).and_then(|(at, entry)| {
        let index = match entry.st_shndx(endian) {
            // An index that needs over 16 bits is in a table of its own.
            elf::SHN_XINDEX => {
                let start = of_type(elf::SHT_SYMTAB_SHNDX)?.file_range(endian)?.0;
                data.read_at::<U32<Endianness>>(start.checked_add(4 * at)?).ok()?.get(endian)
            }
            short => short.0.into(),
        };
        let section = sections.section(SectionIndex(index as usize)).ok()?;
        let within = entry.st_value(endian).into().checked_sub(section.sh_addr(endian).into())?;
        let start = section.file_range(endian)?.0.checked_add(within)?;
        data.read_bytes_at(start.checked_add(4)?, 16).ok()
    });
    Ok(SymbolTable {
        uuid: uuid.and_then(|bytes| ctf_metadata::Uuid::from_slice(bytes).ok()),
        file_name: "program.elf".into(),
        symbols,
        strings: strings.into(),
        spell,
        is_relocatable: header.e_type(endian) == elf::ET_DYN,
        bases: if bases.is_empty() { OnceLock::new() } else { bases.into() },
        has_matched: false.into(),
    })
}

/// One symbol for each address, in their order.
fn by_address<Entry: Sym>(
    entries: &[Entry],
    endian: Entry::Endian,
    strings: &[u8],
    is_arm: bool,
) -> Result<Vec<ElfSymbol>, ElfError> {
    let read = |at: u32| ranked(&entries[at as usize], endian, strings, is_arm);
    // Keys are sorted, since the symbols themselves would take several times the memory.
    let (mut keys, mut name_bytes) = (Vec::new(), 0);
    for at in 0..entries.len() as u32 {
        let Some((rank, symbol)) = read(at) else { continue };
        name_bytes += symbol.name.len() as u64;
        (name_bytes <= limits::ELF_FULL_NAMES_BYTES).then_some(()).ok_or(ElfError::LongNames)?;
        (keys.len() < limits::ELF_SYMBOLS).then_some(()).ok_or(ElfError::TooManySymbols)?;
        keys.push((symbol.start, symbol.size == 0, rank, Reverse(symbol.size), at));
    }
    keys.sort_unstable();
    keys.dedup_by_key(|(start, ..)| *start);
    keys.first().ok_or(ElfError::Stripped)?;
    Ok(keys.into_iter().filter_map(|(.., at)| Some(read(at)?.1)).collect())
}

/// The symbol of a function or an object, with a rank. Of several at one address, such as the weak
/// names of a default interrupt handler, the lowest rank wins.
fn ranked<Entry: Sym>(
    entry: &Entry,
    endian: Entry::Endian,
    strings: &[u8],
    is_arm: bool,
) -> Option<(u8, ElfSymbol)> {
    let is_code = entry.st_type() == elf::STT_FUNC;
    let is_placed = !matches!(entry.st_shndx(endian), elf::SHN_UNDEF | elf::SHN_COMMON);
    // An absolute function is in ROM, but an absolute object is a constant, such as Zephyr's CONFIG_*.
    let is_object = entry.st_type() == elf::STT_OBJECT && entry.st_shndx(endian) != elf::SHN_ABS;
    (is_placed && (is_code || is_object)).then_some(())?;
    let first = entry.st_name(endian);
    let rest = strings.get(first as usize..)?.iter().take(limits::ELF_NAME_BYTES);
    let length =
        Some(rest.take_while(|&&byte| byte != 0).count() as u32).filter(|&length| length > 0)?;
    let value: u64 = entry.st_value(endian).into();
    let is_thumb = is_arm && is_code && value & 1 == 1;
    let rank = match entry.st_bind() {
        elf::STB_GLOBAL => 0,
        elf::STB_WEAK => 2,
        _ => 1,
    };
    let (start, size) = (value - u64::from(is_thumb), entry.st_size(endian).into());
    let (name, text) = (first..first + length, Default::default());
    Some((rank, ElfSymbol { start, size, name, is_code, is_thumb, text }))
}

/// A name as its programmer wrote it.
fn spell(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let mut out = Bounded(String::new());
    // Rust's older scheme is a part of C++'s, and is told from it by the hash at its end.
    let rust = rustc_demangle::try_demangle(&name).ok();
    let written = match rust.filter(|_| name.starts_with("_R") || name.contains("17h")) {
        Some(rust) => write!(out, "{rust:#}").ok(),
        // Without the prefix, a C function `f` would be the type `float`.
        None if name.starts_with("_Z") => cpp_demangle::Symbol::new(name.as_bytes())
            .ok()
            .and_then(|symbol| symbol.structured_demangle(&mut out, &Default::default()).ok()),
        None => None,
    };
    Printable(written.map_or(&name, |()| &out.0)).to_string()
}

/// A short mangled name can stand for an enormous one.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::ELF_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damaged_byte_makes_it_panic() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/ctf1/pointers.elf");
        let (whole, mut named) = (std::fs::read(path).unwrap(), 0);
        for (at, byte) in (0..whole.len()).flat_map(|at| [(at, 0), (at, 0x7f), (at, 0xff)]) {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            let Ok(table) = SymbolTable::from_elf(std::io::Cursor::new(&bytes)) else { continue };
            named +=
                [0x201, 0x301, 0x401, u64::MAX].iter().filter_map(|&at| table.find(at)).count();
        }
        assert!(named > whole.len());
    }

    #[test]
    fn only_what_is_mangled_is_demangled() {
        assert_eq!(spell(b"f"), "f");
        assert_eq!(spell(b"_Zero"), "_Zero");
        assert_eq!(spell(b"_ZN3dma7pendingE"), "dma::pending");
        assert_eq!(spell(b"_RNvCs1234_5radio4send"), "radio::send");
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled() {
        let steps = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars();
        let doubled: String = steps.map(|step| format!("S_IS{step}_S{step}_E")).collect();
        let name = format!("_Z1f1pIiiE{doubled}");
        assert_eq!(spell(name.as_bytes()), name);
        assert_eq!(spell(b"_Z1f1pIiiES_IS0_S0_E"), "f(p<int, int>, p<p<int, int>, p<int, int> >)");
    }
}
