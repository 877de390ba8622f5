//! The sections of an ELF file.

use ctf_core::limits;
use ctf_read::{ElfError, SymbolTable, linked_header};
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef};
use std::io::{Read, Seek};

/// Of each section of code, so many stretches of so many bytes make a sample.
const SAMPLE: (u64, u64) = (16, 256);
const MOST_SAMPLED_SECTIONS: usize = 4;

pub(crate) struct Section {
    name: Vec<u8>,
    pub address: u64,
    offset: u64,
    size: u64,
    /// Whether the target's memory has its bytes, and cannot change them.
    pub is_constant: bool,
    is_code: bool,
}

pub(crate) struct Program<R: Read + Seek> {
    data: ReadCache<R>,
    /// Those that have bytes in the file.
    pub sections: Vec<Section>,
    pub is_arm: bool,
}

impl<R: Read + Seek> Program<R> {
    pub fn open(file: R) -> Result<Self, ElfError> {
        let data = ReadCache::new(file);
        let (sections, is_arm) = match FileKind::parse(&data) {
            Ok(FileKind::Elf32) => list::<FileHeader32<Endianness>>(&data)?,
            Ok(FileKind::Elf64) => list::<FileHeader64<Endianness>>(&data)?,
            _ => return Err(ElfError::NotElf),
        };
        Ok(Self { data, sections, is_arm })
    }

    /// Reads its symbols, which may take long.
    pub fn into_symbols(self) -> Result<SymbolTable, ElfError> {
        SymbolTable::from_elf(self.data.into_inner())
    }

    pub fn named(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name.as_bytes())
    }

    /// Up to `most` bytes of a section, from `start` on. There are none if the file is cut short.
    pub fn read(&self, section: &Section, start: u64, most: u64) -> Option<&[u8]> {
        let length = section.size.checked_sub(start)?.min(most);
        (&self.data).read_bytes_at(section.offset.checked_add(start)?, length).ok()
    }
}

fn list<'a, Header: FileHeader<Endian = Endianness>>(
    data: impl ReadRef<'a>,
) -> Result<(Vec<Section>, bool), ElfError> {
    let (header, endian) = linked_header::<Header>(data)?;
    let headers = header.section_headers(endian, data)?;
    let index = header.shstrndx(endian, data).ok();
    let names = index.and_then(|index| headers.get(index as usize));
    let names = names.filter(|names| names.sh_size(endian).into() <= limits::ELF_TABLE_BYTES);
    let names = names.map(|names| names.data(endian, data)).transpose()?.unwrap_or_default();
    let section = |header: &Header::SectionHeader| {
        let name = names.get(header.sh_name(endian) as usize..).unwrap_or_default();
        let flags = header.sh_flags(endian);
        Section {
            // The names that matter here are short.
            name: name.iter().copied().take(16).take_while(|&byte| byte != 0).collect(),
            address: header.sh_addr(endian).into(),
            offset: header.sh_offset(endian).into(),
            size: header.sh_size(endian).into(),
            is_constant: flags.contains(elf::SHF_ALLOC) && !flags.contains(elf::SHF_WRITE),
            is_code: flags.contains(elf::SHF_EXECINSTR),
        }
    };
    let with_bytes = headers.iter().filter(|header| header.sh_type(endian) == elf::SHT_PROGBITS);
    Ok((with_bytes.map(section).collect(), header.e_machine(endian) == elf::EM_ARM))
}

/// Bytes that a target has if it runs the program.
#[derive(Clone, Debug)]
pub struct CodeSample {
    /// Where it has them.
    pub address: u64,
    /// At most a few hundred.
    pub bytes: Vec<u8>,
}

/// Stretches from all over the code of an ELF file. There are none if it has only symbols.
pub fn sample_code(file: impl Read + Seek) -> Result<Vec<CodeSample>, ElfError> {
    let program = Program::open(file)?;
    let mut code: Vec<_> =
        program.sections.iter().filter(|its| its.is_constant && its.is_code).collect();
    code.sort_by_key(|section| std::cmp::Reverse(section.size));
    let (count, length) = SAMPLE;
    let samples = code.into_iter().take(MOST_SAMPLED_SECTIONS).flat_map(|section| {
        let step = (section.size / count).max(length);
        let starts = (0..count).map(move |index| index * step).filter(|&at| at < section.size);
        starts.map(move |start| (section, start))
    });
    let sample = |(section, start): (&Section, u64)| {
        let bytes = program.read(section, start, length)?.into();
        Some(CodeSample { address: section.address.checked_add(start)?, bytes })
    };
    Ok(samples.filter_map(sample).collect())
}
