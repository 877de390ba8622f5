//! A program as a command line names it.

use super::read_symbols;
use ctf_read::{Naming, Problem};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

/// `[TRACE=]FILE[@BASE]`
#[derive(Clone, Debug)]
pub struct ElfFile {
    /// The trace whose addresses it names, as in [`Naming`].
    pub trace: Option<String>,
    /// Where the file is.
    pub path: PathBuf,
    base: Option<u64>,
}

/// The error of an [`ElfFile`] whose base address is not hexadecimal.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("write the base address in hexadecimal, as in @0x8000000")]
pub struct BadBase;

impl FromStr for ElfFile {
    type Err = BadBase;

    /// A path can contain `@` or `=`, so text that names an existing file is not split.
    fn from_str(text: &str) -> Result<Self, BadBase> {
        let exists = |path: &str| Path::new(path).exists();
        let (rest, base) = match text.rsplit_once('@').filter(|_| !exists(text)) {
            Some((rest, base)) if !base.contains(['/', '\\', '.']) => {
                let digits = base.strip_prefix("0x").or(base.strip_prefix("0X"));
                let base = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                (rest, Some(base.ok_or(BadBase)?))
            }
            _ => (text, None),
        };
        let scoped = rest.rsplit_once('=').filter(|_| !exists(rest));
        let (trace, path) = scoped.map_or((None, rest), |(trace, path)| (Some(trace.into()), path));
        Ok(Self { trace, path: path.into(), base })
    }
}

impl ElfFile {
    /// The program at this path, for all traces and at its own addresses.
    pub fn at(path: &Path) -> Self {
        Self { trace: None, path: path.into(), base: None }
    }

    /// Reads its symbols.
    pub fn read(&self) -> Result<Naming, Box<Problem>> {
        let symbols = read_symbols(&self.path)?;
        let symbols = if let Some(base) = self.base { symbols.at_base(base) } else { symbols };
        Ok(Naming { symbols: Arc::new(symbols), trace: self.trace.clone() })
    }
}
