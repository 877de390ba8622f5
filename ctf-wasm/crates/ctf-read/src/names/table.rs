//! The functions and objects of a program, by address.

use ctf_metadata::{Metadata, Uuid};
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// How many symbols that start later are looked past, for one that holds them.
const DEEPEST_NESTING: usize = 16;

/// The functions and objects of a program.
pub struct SymbolTable {
    pub(crate) file_name: String,
    /// Sorted by address, with one symbol for each.
    pub(crate) symbols: Vec<ElfSymbol>,
    /// Their names as the linker knows them.
    pub(crate) strings: Box<[u8]>,
    pub(crate) spell: fn(&[u8]) -> String,
    /// Whether it has its addresses from zero, and is loaded anywhere.
    pub(crate) is_relocatable: bool,
    /// Where it was loaded, in rising order.
    pub(crate) bases: OnceLock<Vec<u64>>,
    pub(crate) has_matched: AtomicBool,
    /// That of the traces which it writes, if it has the recorder.
    pub(crate) uuid: Option<Uuid>,
}

pub(crate) struct ElfSymbol {
    pub start: u64,
    pub size: u64,
    pub name: Range<u32>,
    pub is_code: bool,
    /// Whether a pointer to it has its lowest bit set.
    pub is_thumb: bool,
    pub text: OnceLock<String>,
}

/// A place in a program. It displays as `main` or `main+0x1c`, and is safe on a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddressName<'a> {
    /// The function or object, demangled.
    pub symbol: &'a str,
    /// Bytes from its start.
    pub offset: u64,
    /// Whether it is a function.
    pub is_code: bool,
}

impl SymbolTable {
    /// Sets the address at which the program was loaded.
    #[must_use]
    pub fn at_base(self, base: u64) -> Self {
        Self { bases: vec![base].into(), ..self }
    }

    /// Where it was loaded, if that is known and was in one place.
    pub fn base(&self) -> Option<u64> {
        self.bases.get().filter(|all| all.len() == 1).map(|all| all[0])
    }

    /// Sets the path of the program's file, for [`SymbolTable::file_name`].
    #[must_use]
    pub fn of_file(self, path: &str) -> Self {
        Self { file_name: path.rsplit(['/', '\\']).next().unwrap_or(path).into(), ..self }
    }

    /// The name of the program's file, without its folder.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The UUID of the traces that the program writes, if it has the recorder.
    pub fn uuid(&self) -> Option<Uuid> {
        self.uuid
    }

    /// Whether the program wrote a trace that has this metadata, if the recorder's UUIDs tell.
    pub(crate) fn wrote(&self, metadata: &Metadata) -> Option<bool> {
        metadata.is_of_recorder().then_some(self.uuid? == metadata.uuid?)
    }

    /// The addresses of each object that has this name.
    pub fn objects_named(&self, name: &str) -> Vec<Range<u64>> {
        // A mangled name has the last word too, so few need to be demangled.
        let word =
            name.rsplit(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next();
        let may_be_it = |ElfSymbol { name, .. }: &&ElfSymbol| {
            let mangled = &self.strings[name.start as usize..name.end as usize];
            String::from_utf8_lossy(mangled).contains(word.unwrap_or(""))
        };
        let objects = self.symbols.iter().filter(|its| !its.is_code).filter(may_be_it);
        let named = objects.filter(|its| self.text_of(its) == name);
        named.map(|symbol| symbol.start..symbol.start.saturating_add(symbol.size)).collect()
    }

    pub(crate) fn lacks_base(&self) -> bool {
        self.is_relocatable && self.bases.get().is_none()
    }

    /// The function or object that has this address.
    pub fn find(&self, address: u64) -> Option<AddressName<'_>> {
        self.locate(address).map(|(_, name)| name)
    }

    /// Like [`SymbolTable::find`], with the index of the symbol.
    pub(crate) fn locate(&self, address: u64) -> Option<(usize, AddressName<'_>)> {
        let bases = self.bases.get().map_or(&[0][..], Vec::as_slice);
        let address = address - bases[..bases.partition_point(|&base| base <= address)].last()?;
        let started =
            &self.symbols[..self.symbols.partition_point(|symbol| symbol.start <= address)];
        started.iter().enumerate().rev().take(DEEPEST_NESTING).find_map(|(index, symbol)| {
            let offset = (address - symbol.start) & !u64::from(symbol.is_thumb);
            (offset < symbol.size.max(1)).then(|| {
                (
                    index,
                    AddressName { symbol: self.text_of(symbol), offset, is_code: symbol.is_code },
                )
            })
        })
    }

    fn text_of<'a>(&self, symbol: &'a ElfSymbol) -> &'a str {
        let Range { start, end } = symbol.name;
        symbol.text.get_or_init(|| (self.spell)(&self.strings[start as usize..end as usize]))
    }

    /// The name and the addresses of each function and object, wherever the program was loaded.
    pub(crate) fn places(&self) -> impl Iterator<Item = (&str, ctf_metadata::Range)> {
        self.bases.get().map_or(&[0][..], Vec::as_slice).iter().flat_map(move |&base| {
            self.symbols.iter().map(move |symbol| {
                let start = i128::from(base) + i128::from(symbol.start);
                (
                    self.text_of(symbol),
                    start..=start + i128::from(symbol.size.max(1 + u64::from(symbol.is_thumb))) - 1,
                )
            })
        })
    }

    pub(crate) fn note_match(&self) {
        self.has_matched.store(true, Ordering::Relaxed);
    }

    /// Whether it has named any field's value so far.
    pub(crate) fn has_matched(&self) -> bool {
        self.has_matched.load(Ordering::Relaxed)
    }

    /// What to say if it names nothing in `events`, such as "the first 100 events".
    pub(crate) fn mismatch(&self, events: &str) -> String {
        let count = ctf_capture::counted(self.symbols.len() as u64, "symbol");
        let cause = match self.lacks_base() {
            true => {
                "it is position-independent, so it needs the base address at which it was loaded"
            }
            false => "is it the build that was traced?",
        };
        format!("no address in {events} matches any of its {count}; {cause}")
    }
}

impl fmt::Debug for SymbolTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} symbols", self.symbols.len())
    }
}

impl fmt::Display for AddressName<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.symbol)?;
        if self.offset == 0 { Ok(()) } else { write!(out, "+{:#x}", self.offset) }
    }
}
