//! Putting together the metadata that an ELF file has. `ctf/metadata.h` has the other side.

use crate::literal::to_tsdl;
use crate::program::Program;
use crate::{FirmwareError, sites, vectors};
use ctf_core::limits;
use std::collections::BTreeSet;
use std::io::{Read, Seek};

/// The word of the UUID that is the clock's frequency.
const FREQUENCY_WORD: usize = 1;

/// Whether a file that starts with these bytes is an ELF file.
pub fn is_elf(start: &[u8]) -> bool {
    start.starts_with(b"\x7fELF")
}

/// The metadata in the ELF file of a firmware that has the recorder, as TSDL.
pub fn embedded_metadata(file: impl Read + Seek) -> Result<String, FirmwareError> {
    let program = Program::open(file)?;
    let read = |name: &'static str| {
        let Some(section) = program.named(name) else { return Ok(None) };
        match program.read(section, 0, limits::FIRMWARE_SECTION_BYTES + 1) {
            Some(bytes) if bytes.len() as u64 <= limits::FIRMWARE_SECTION_BYTES => Ok(Some(bytes)),
            Some(_) => Err(FirmwareError::TooLarge(name)),
            None => Err(FirmwareError::CutShort(name)),
        }
    };
    let template = read(".ctf_metadata")?.ok_or(FirmwareError::NoMetadata)?;
    let template = String::from_utf8_lossy(template).into_owned();
    let sites = read(".ctf_sites")?.unwrap_or_default().to_vec();
    let tables = if program.is_arm { vectors::candidates(&program) } else { Vec::new() };
    // They come last, since a file that is read in parts starts over for each.
    let symbols = program.into_symbols()?;
    let uuid = symbols.uuid().ok_or(FirmwareError::NoIdentity)?;
    let frequency = u32::from_le_bytes(uuid.as_bytes().as_chunks().0[FREQUENCY_WORD]);
    let handlers = vectors::handlers(tables, &symbols);
    let label = |(number, name): &(usize, String)| format!(", {} = {number}", to_tsdl(name));
    let labels: String = handlers.iter().map(label).collect();
    let classes: BTreeSet<_> =
        template.split("name = \"").filter_map(|rest| Some(rest.split_once('"')?.0)).collect();
    let sites = sites::declare(&sites, |name| classes.contains(name))?;
    Ok(template
        .replacen("${uuid}", &uuid.to_string(), 1)
        .replacen("${frequency}", &frequency.to_string(), 1)
        .replacen("${interrupts}", &labels, 2)
        + &sites)
}
