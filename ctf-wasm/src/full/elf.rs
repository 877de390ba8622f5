//! Reading an ELF file's symbols by range, since its debugging information can take gigabytes.

use super::Symbols;
use super::job::request_to_js;
use ctf_core::limits::ELF_TABLE_BYTES;
use ctf_read::{ElfError, Naming, Request, SymbolTable};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// The job of reading symbols. It starts over with each range that it is given, of which it needs
/// about five.
#[wasm_bindgen]
pub struct ElfReader {
    file: PartialFile,
    outcome: Option<Result<SymbolTable, ElfError>>,
}

#[wasm_bindgen]
impl ElfReader {
    /// Starts on a file of this size.
    #[wasm_bindgen(constructor)]
    pub fn new(size: f64) -> Self {
        Self { file: PartialFile { size: size as u64, ..PartialFile::default() }, outcome: None }
    }

    /// Works until it needs bytes, or is finished.
    #[wasm_bindgen(unchecked_return_type = "ReadRequest | false")]
    pub fn step(&mut self) -> JsValue {
        if self.outcome.is_none() && self.file.missing.is_none() {
            let outcome = SymbolTable::from_elf(&mut self.file);
            self.outcome = self.file.missing.is_none().then_some(outcome);
        }
        let request = |(offset, length)| request_to_js(Request { file: 0, offset, length });
        self.file.missing.map_or(JsValue::FALSE, request)
    }

    /// Answers the request.
    pub fn fill(&mut self, bytes: Vec<u8>) {
        self.file.ranges.extend(self.file.missing.take().map(|(offset, _)| (offset, bytes)));
    }

    /// Takes the symbols, once it is finished, or throws a string that says why there are none.
    pub fn symbols(
        &mut self,
        path: &str,
        trace: Option<String>,
        base: Option<u64>,
    ) -> Result<Symbols, JsValue> {
        let table = self.outcome.take().ok_or("it has not been read")?;
        let table = table.map_err(|cause| cause.to_string())?.of_file(path);
        let table = if let Some(base) = base { table.at_base(base) } else { table };
        Ok(Symbols(Naming { symbols: Arc::new(table), trace }))
    }
}

/// The ranges that have been read. A read of any other fails, and is noted.
#[derive(Default)]
struct PartialFile {
    size: u64,
    position: u64,
    ranges: Vec<(u64, Vec<u8>)>,
    missing: Option<(u64, usize)>,
}

impl Read for PartialFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (offset, left) = (self.position, self.size.saturating_sub(self.position));
        let length = left.min(buffer.len() as u64) as usize;
        let known = self.ranges.iter().find(|(at, bytes)| (*at, bytes.len()) == (offset, length));
        match known {
            Some((_, bytes)) => buffer[..length].copy_from_slice(bytes),
            None if length == 0 => {}
            None if length as u64 > ELF_TABLE_BYTES => {
                return Err(io::ErrorKind::InvalidData.into());
            }
            None => {
                self.missing.get_or_insert((offset, length));
                return Err(io::ErrorKind::WouldBlock.into());
            }
        }
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for PartialFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
