//! ELF files, and dumps of memory.

use crate::elf_file::{firmware, packet};
use crate::fixtures::{FIXTURES, pick};
use crate::halves;
use crate::memory::Files;
use crate::traces::{assert_printable, read_every_way};
use ctf_firmware::{embedded_metadata, is_elf, sample_code};
use ctf_read::SymbolTable;
use std::io::Cursor;
use std::sync::LazyLock;

/// As the first byte of a dump, this and all above it pick the recorder's metadata.
pub const RECORDER: u8 = 128;

static RECORDERS_METADATA: LazyLock<String> =
    LazyLock::new(|| embedded_metadata(Cursor::new(firmware(b""))).expect("it is sound"));

/// The input is an ELF file. If it does not start like one, it is the section `.ctf_sites`, and then
/// the arguments for each of its sites.
pub fn elf(input: &[u8]) -> usize {
    let (sites, arguments) = halves(input);
    let file = if is_elf(input) { input.into() } else { firmware(sites) };
    let sampled = sample_code(Cursor::new(&file)).map_or(0, |samples| samples.len());
    let named = SymbolTable::from_elf(Cursor::new(&file)).map_or(0, |table| check_names(&table));
    let described = Files::of_trace(&file, &[]).open(None);
    described.set.problems.iter().for_each(assert_printable);
    let classes = described.set.traces.iter().flat_map(|trace| &trace.schema.metadata().events);
    let arguments = &arguments[..arguments.len().min(1000)];
    let packets = (0..).zip(classes.take(8)).flat_map(|(number, class)| {
        packet(number, &[&(class.id as u32).to_le_bytes(), arguments].concat())
    });
    let stream: Vec<_> = packets.collect();
    sampled + named + read_every_way(Files::of_trace(&file, &stream).open(None))
}

/// Returns the number of addresses that have a name. The table that a page gets must give the same.
fn check_names(table: &SymbolTable) -> usize {
    let extract = SymbolTable::from_elf(Cursor::new(table.to_elf())).expect("it has symbols");
    let addresses = (0..0x500).step_by(0x40).chain([0x101, 0x201, 0x301, 0x2000_0000, u64::MAX]);
    let names = addresses.filter_map(|address| {
        let name = table.find(address)?;
        assert!(!name.symbol.contains(char::is_control), "{name:?}");
        assert!(extract.find(address).is_some(), "the extract lacks {name:?}");
        Some(table.objects_named(name.symbol))
    });
    names.count()
}

/// The input picks the recorder's metadata or a fixture's, and is then a dump.
pub fn dump(input: &[u8]) -> usize {
    let (fixture, memory) = pick(input);
    let metadata = match input.first() {
        Some(RECORDER..) => RECORDERS_METADATA.as_bytes(),
        _ => &FIXTURES[fixture].metadata,
    };
    let opened = Files::of_trace(metadata, memory).open(None);
    opened.set.problems.iter().for_each(assert_printable);
    let stored: u64 =
        (0..opened.set.streams.len()).map(|at| opened.set.stream_size(at)).max().unwrap_or(0);
    assert!(stored <= memory.len() as u64, "some bytes are read twice");
    opened.all_lines().len()
}
