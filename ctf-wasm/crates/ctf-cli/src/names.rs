//! `--elf`

use crate::{Failure, Reporter, scope};
use ctf_metadata::Printable;
use ctf_trace::{Index, NameSearch, Naming, fs};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

#[derive(Clone)]
pub struct ElfFile {
    trace: Option<String>,
    pub path: PathBuf,
    base: Option<u64>,
}

impl FromStr for ElfFile {
    type Err = String;

    /// A path can have either sign in it, so what exists is not taken apart.
    fn from_str(text: &str) -> Result<Self, String> {
        let exists = |path: &str| Path::new(path).exists();
        let (rest, base) = match text.rsplit_once('@').filter(|_| !exists(text)) {
            Some((rest, base)) if !base.contains(['/', '\\', '.']) => {
                let digits = base.strip_prefix("0x").or(base.strip_prefix("0X"));
                let base = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                (rest, Some(base.ok_or("write the base address in hexadecimal, as in @0x8000000")?))
            }
            _ => (text, None),
        };
        let (trace, path) = if exists(rest) { (None, rest) } else { scope::split(rest) };
        Ok(Self { trace, path: path.into(), base })
    }
}

pub fn read(files: &[ElfFile]) -> Result<Vec<Naming>, Failure> {
    let read = |ElfFile { trace, path, base }: &ElfFile| {
        let symbols = fs::read_symbols(path)?;
        let symbols =
            Arc::new(if let Some(base) = *base { symbols.at_base(base) } else { symbols });
        Ok(Naming { symbols, trace: trace.clone() })
    };
    files.iter().map(read).collect()
}

/// Fits each file to `traces`, which have been given `namings`, and warns if it names nothing.
pub fn check(
    files: &[ElfFile],
    namings: &[Naming],
    traces: &fs::Traces,
    reporter: &mut Reporter,
) -> Result<(), Failure> {
    for (file, naming) in files.iter().zip(namings).filter(|_| !traces.set.traces.is_empty()) {
        scope::check("--elf", file.trace.as_deref(), &traces.set)?;
        let (index, path) = (Index::new(traces.set.clone()), file.path.to_string_lossy());
        let mut search = NameSearch::new(&index, naming.symbols.clone(), &path, fs::READ_BYTES);
        traces.compute(&mut search, |_, _| {})?;
        if let Some(mismatch) = search.mismatch() {
            reporter.warn(&format!("{}: {mismatch}", Printable(&path)));
        }
    }
    Ok(())
}
