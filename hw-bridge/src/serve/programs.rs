//! The symbols that the page names addresses by. `www/src/opening/linked.ts` has the same type.

use ctf_trace::Naming;
use hyper::body::Bytes;
use serde::Serialize;

#[derive(Serialize)]
pub struct Program {
    /// The name of its file, without the folder.
    name: String,
    /// In hexadecimal, since a JavaScript number cannot hold it.
    base: Option<String>,
    /// An ELF file that has nothing else.
    #[serde(skip)]
    pub symbols: Bytes,
}

impl From<&Naming> for Program {
    fn from(Naming { symbols, .. }: &Naming) -> Self {
        Self {
            name: symbols.file_name().into(),
            base: symbols.base().map(|base| format!("{base:#x}")),
            symbols: symbols.to_elf().into(),
        }
    }
}
