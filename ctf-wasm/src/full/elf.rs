//! Reading an ELF file's symbols or metadata by range, since its debugging information can take gigabytes.

use super::Symbols;
use super::job::request_to_js;
use ctf_firmware::{FirmwareError, PartialFile, embedded_metadata};
use ctf_read::{ElfError, Naming, Request, SymbolTable};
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
        Self { file: PartialFile::new(size as u64, Vec::new()), outcome: None }
    }

    /// Works until it needs bytes, or is finished.
    #[wasm_bindgen(unchecked_return_type = "ReadRequest | false")]
    pub fn step(&mut self) -> JsValue {
        attempt(&mut self.file, &mut self.outcome, |file| SymbolTable::from_elf(file))
    }

    /// Answers the request.
    pub fn fill(&mut self, bytes: Vec<u8>) {
        self.file.fill(bytes);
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

/// The job of reading the recorder's metadata, in the same way.
#[wasm_bindgen]
pub struct FirmwareReader {
    file: PartialFile,
    outcome: Option<Result<String, FirmwareError>>,
}

#[wasm_bindgen]
impl FirmwareReader {
    /// Starts on a file of this size.
    #[wasm_bindgen(constructor)]
    pub fn new(size: f64) -> Self {
        Self { file: PartialFile::new(size as u64, Vec::new()), outcome: None }
    }

    /// Works until it needs bytes, or is finished.
    #[wasm_bindgen(unchecked_return_type = "ReadRequest | false")]
    pub fn step(&mut self) -> JsValue {
        attempt(&mut self.file, &mut self.outcome, |file| embedded_metadata(file))
    }

    /// Answers the request.
    pub fn fill(&mut self, bytes: Vec<u8>) {
        self.file.fill(bytes);
    }

    /// Takes the metadata, once it is finished. There is none unless it is an ELF file. Throws a
    /// string that says why that has none.
    pub fn metadata(&mut self) -> Result<Option<String>, JsValue> {
        match self.outcome.take().ok_or("it has not been read")? {
            Err(FirmwareError::Elf(ElfError::NotElf)) => Ok(None),
            outcome => outcome.map(Some).map_err(|cause| cause.to_string().into()),
        }
    }
}

fn attempt<T>(
    file: &mut PartialFile,
    outcome: &mut Option<T>,
    parse: impl FnOnce(&mut PartialFile) -> T,
) -> JsValue {
    if outcome.is_none() && file.missing().is_none() {
        *outcome = Some(parse(file)).filter(|_| file.missing().is_none());
    }
    let request = |(offset, length)| request_to_js(Request { file: 0, offset, length });
    file.missing().map_or(JsValue::FALSE, request)
}
