//! Names for a Cortex-M's interrupts, from the handlers in its vector table.

use crate::program::Program;
use ctf_read::SymbolTable;
use std::io::{Read, Seek};

const FIRST_INTERRUPT: usize = 16;
/// The labels are also those of a field of one byte.
const MOST_ENTRIES: u64 = 256;
/// A boot loader's header may come before the table.
const MOST_SECTIONS_TRIED: usize = 8;

/// The first words of each section that may be the table.
pub(crate) fn candidates(program: &Program<impl Read + Seek>) -> Vec<Vec<u32>> {
    let mut sections: Vec<_> = program.sections.iter().filter(|its| its.is_constant).collect();
    sections.sort_by_key(|section| section.address);
    let words = |section| {
        let words = program.read(section, 0, 4 * MOST_ENTRIES)?.as_chunks().0;
        Some(words.iter().map(|&word| u32::from_le_bytes(word)).collect())
    };
    sections.into_iter().take(MOST_SECTIONS_TRIED).filter_map(words).collect()
}

/// The number and the handler of each interrupt that has one to itself.
pub(crate) fn handlers(candidates: Vec<Vec<u32>>, symbols: &SymbolTable) -> Vec<(usize, String)> {
    let handler = |word: u32| {
        let name = symbols.find(word.into()).filter(|_| word % 2 == 1)?;
        (name.is_code && name.offset == 0).then_some(name.symbol)
    };
    let table = candidates.into_iter().find(|words| {
        let [stack, reset, _, hard_fault, ..] = words[..] else { return false };
        stack % 4 == 0 && handler(reset).and(handler(hard_fault)).is_some()
    });
    let table = table.unwrap_or_default();
    let is_entry = |word: &&u32| **word == 0 || handler(**word).is_some();
    let entries = table.iter().skip(FIRST_INTERRUPT).take_while(is_entry);
    let table = &table[..table.len().min(FIRST_INTERRUPT + entries.count())];
    let is_unique = |word: u32| table.iter().filter(|&&other| other == word).count() == 1;
    let own = table.iter().enumerate().skip(FIRST_INTERRUPT).filter(|&(_, &word)| is_unique(word));
    own.filter_map(|(number, &word)| Some((number, handler(word)?.to_owned()))).collect()
}
