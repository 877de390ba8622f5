//! `--elf`

use crate::{Failure, Reporter, scope};
use ctf_metadata::Printable;
use ctf_open::fs;
use ctf_open::fs::ElfFile;
use ctf_read::{Index, Naming, search_names};

pub fn read(files: &[ElfFile]) -> Result<Vec<Naming>, Failure> {
    Ok(files.iter().map(ElfFile::read).collect::<Result<_, _>>()?)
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
        let mut search = search_names(&index, naming.symbols.clone(), &path);
        if let Some(mismatch) = traces.run(&mut search, &mut ())? {
            reporter.warn(&format!("{}: {mismatch}", Printable(&path)));
        }
    }
    Ok(())
}
