//! Writing a program's symbols as an ELF file that has nothing else of it.

use super::table::{ElfSymbol, SymbolTable};
use object::elf::{self, FileHeader64, SectionHeader64, SectionType, Sym64, SymbolSection};
use object::{LittleEndian as LE, U16, U32, U64, bytes_of, bytes_of_slice};

/// The section that lists where the program was loaded, if that was in several places.
pub(super) const BASES: SectionType = SectionType(elf::SHT_LOUSER + 0x43_5446);
const STRINGS_INDEX: u16 = 1;

impl SymbolTable {
    /// An ELF file with only the names, addresses and sizes of the functions and objects. It gives
    /// the same names once it is at the same [`base`](Self::base).
    pub fn to_elf(&self) -> Vec<u8> {
        self.part_to_elf(|_| true)
    }

    /// The same for the symbols whose index `is_kept`.
    pub(super) fn part_to_elf(&self, is_kept: impl Fn(usize) -> bool) -> Vec<u8> {
        let kept = self.symbols.iter().enumerate().filter(|&(index, _)| is_kept(index));
        let (entries, strings) = self.entries(kept.map(|(_, symbol)| symbol).collect());
        let bases = self.bases.get().filter(|all| all.len() > 1).into_iter().flatten();
        let bases: Vec<u8> = bases.flat_map(|base| base.to_le_bytes()).collect();
        let contents = [
            (elf::SHT_NULL, &[][..]),
            (elf::SHT_STRTAB, &strings),
            (elf::SHT_SYMTAB, bytes_of_slice(&entries)),
            (BASES, &bases),
        ];
        let mut file = bytes_of(&self.header(contents.len() as u16)).to_vec();
        let mut offset = file.len() + contents.len() * size_of::<SectionHeader64<LE>>();
        for (kind, bytes) in contents {
            file.extend(bytes_of(&section(kind, offset, bytes.len())));
            offset += bytes.len();
        }
        contents.iter().for_each(|(_, bytes)| file.extend(*bytes));
        file
    }

    /// The symbol entries, and a string table of only their names. Names that shared a suffix still
    /// do.
    fn entries(&self, mut symbols: Vec<&ElfSymbol>) -> (Vec<Sym64<LE>>, Vec<u8>) {
        symbols.sort_by_key(|symbol| symbol.name.start);
        let (mut entries, mut strings, mut copied_until) = (vec![Sym64::default()], Vec::new(), 0);
        for symbol in symbols {
            let (start, end) = (symbol.name.start as usize, symbol.name.end as usize);
            if start >= copied_until {
                strings.push(0);
                copied_until = start;
            }
            entries.push(entry(symbol, strings.len() - (copied_until - start)));
            strings.extend(&self.strings[copied_until..end.max(copied_until)]);
            copied_until = end.max(copied_until);
        }
        strings.push(0);
        (entries, strings)
    }

    fn header(&self, sections: u16) -> FileHeader64<LE> {
        let has_thumb = self.symbols.iter().any(|symbol| symbol.is_thumb);
        let size = size_of::<FileHeader64<LE>>() as u16;
        FileHeader64 {
            e_ident: elf::Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi: elf::ELFOSABI_NONE,
                abi_version: 0,
                padding: [0; 7],
            },
            e_type: U16::new(LE, if self.is_relocatable { elf::ET_DYN } else { elf::ET_EXEC }),
            e_machine: U16::new(LE, if has_thumb { elf::EM_ARM } else { elf::EM_NONE }),
            e_version: U32::new(LE, elf::EV_CURRENT.0.into()),
            e_entry: U64::default(),
            e_phoff: U64::default(),
            e_shoff: U64::new(LE, size.into()),
            e_flags: U32::default(),
            e_ehsize: U16::new(LE, size),
            e_phentsize: U16::default(),
            e_phnum: U16::default(),
            e_shentsize: U16::new(LE, size_of::<SectionHeader64<LE>>() as u16),
            e_shnum: U16::new(LE, sections),
            e_shstrndx: U16::new(LE, SymbolSection(STRINGS_INDEX)),
        }
    }
}

fn entry(symbol: &ElfSymbol, name: usize) -> Sym64<LE> {
    let kind = if symbol.is_code { elf::STT_FUNC } else { elf::STT_OBJECT };
    Sym64 {
        st_name: U32::new(LE, name as u32),
        st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
        st_other: Default::default(),
        // Any section will do, since only a symbol that is in none is passed over.
        st_shndx: U16::new(LE, SymbolSection(STRINGS_INDEX)),
        st_value: U64::new(LE, symbol.start | u64::from(symbol.is_thumb)),
        st_size: U64::new(LE, symbol.size),
    }
}

fn section(kind: SectionType, offset: usize, size: usize) -> SectionHeader64<LE> {
    let has_symbols = u32::from(kind == elf::SHT_SYMTAB);
    SectionHeader64 {
        sh_name: U32::default(),
        sh_type: U32::new(LE, kind),
        sh_flags: U64::default(),
        sh_addr: U64::default(),
        sh_offset: U64::new(LE, if size == 0 { 0 } else { offset as u64 }),
        sh_size: U64::new(LE, size as u64),
        sh_link: U32::new(LE, has_symbols * u32::from(STRINGS_INDEX)),
        sh_info: U32::new(LE, has_symbols),
        sh_addralign: U64::default(),
        sh_entsize: U64::new(LE, u64::from(has_symbols) * size_of::<Sym64<LE>>() as u64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ELF: &[u8] = include_bytes!("../../../../../fixtures/ctf1/pointers.elf");

    fn names(table: &SymbolTable) -> Vec<Option<String>> {
        let addresses = (0..0x3000).chain(0x2000_0000..0x2000_3000);
        addresses.map(|at| table.find(at).map(|name| format!("{name:?}"))).collect()
    }

    #[test]
    fn it_gives_the_same_names_at_all_bases() {
        for bases in [vec![], vec![0x1000, 0x2000]] {
            let table = SymbolTable::from_elf(std::io::Cursor::new(ELF)).unwrap();
            if !bases.is_empty() {
                table.bases.set(bases).unwrap();
            }
            let extract = SymbolTable::from_elf(std::io::Cursor::new(&table.to_elf())).unwrap();
            assert!(names(&table).iter().any(Option::is_some));
            assert_eq!(names(&extract), names(&table));
        }
    }

    #[test]
    fn it_has_only_the_strings_of_its_symbols() {
        let mut table = SymbolTable::from_elf(std::io::Cursor::new(ELF)).unwrap();
        table.strings = b"\0secret.c\0pre_main\0CONFIG_KEY\0tick\0".as_slice().into();
        table.symbols.truncate(3);
        for (symbol, name) in table.symbols.iter_mut().zip([14..18, 30..34, 10..18]) {
            symbol.name = name;
        }
        assert_eq!(table.entries(table.symbols.iter().collect()).1, b"\0pre_main\0tick\0");
        assert_eq!(
            names(&SymbolTable::from_elf(std::io::Cursor::new(&table.to_elf())).unwrap()),
            names(&table)
        );
    }
}
