//! Reading the metadata of one trace, even if it is of no use for decoding.

use super::found::{Found, refusal, shown, unreadable};
use super::listing::Lister;
use super::{ElfFile, open_found, open_program, read_start};
use crate::{Options, Searched, TraceFiles};
use ctf_core::limits;
use ctf_firmware::{FirmwareError, embedded_metadata, is_elf};
use ctf_metadata::Parsed;
use ctf_read::{Dialect, ElfError, Metadata, Problem};
use std::path::{Path, PathBuf};

/// One byte over the limit is enough to have it refused.
const READ_BYTES: u64 = limits::METADATA_BYTES + 1;

/// The path of the metadata file that `path` is, or of the only one in the folder or under it.
pub fn find_metadata(path: &Path) -> Result<PathBuf, Box<Problem>> {
    if path.is_file() {
        return Ok(path.to_owned());
    }
    path.metadata().map_err(|cause| unreadable(path, &cause))?;
    let found = Found::of_folder(path, usize::MAX);
    let entry = &found.entries[only_trace(path, &found, Searched::Folder)?.metadata];
    // A name that is not Unicode is shown with other letters.
    Ok(entry.location.path().map_or_else(|| entry.info.path.clone().into(), Path::to_owned))
}

/// Reads a metadata file by itself, or the metadata in an ELF file. The diagnostics are moved to the list of problems.
pub fn read_metadata(
    path: &Path,
    dialect: Option<Dialect>,
) -> Result<(Parsed, Vec<Problem>), Box<Problem>> {
    Ok(parse(&shown(path), &unless_elf(path, read_start(path, READ_BYTES)?)?, dialect))
}

/// `start`, or the metadata in the file at `path` if that is an ELF file's start.
fn unless_elf(path: &Path, start: Vec<u8>) -> Result<Vec<u8>, Box<Problem>> {
    if !is_elf(&start) {
        return Ok(start);
    }
    let file = open_program(path)?;
    Ok(embedded_metadata(file).map_err(|cause| refusal(path, &cause.to_string()))?.into())
}

/// The first of these programs that has the recorder's metadata.
pub fn firmware_among(programs: &[ElfFile]) -> Option<&Path> {
    let has_metadata = |path: &&Path| {
        let outcome = open_program(path).map(embedded_metadata);
        outcome.is_ok_and(|its| {
            !matches!(
                its,
                Err(FirmwareError::NoMetadata
                    | FirmwareError::Elf(ElfError::NotElf | ElfError::Damaged(_)))
            )
        })
    };
    programs.iter().map(|program| program.path.as_path()).find(has_metadata)
}

/// The metadata of the one trace in a folder or an archive, or a metadata file of any name.
pub struct MetadataFile {
    /// Its path, as messages should show it.
    pub path: String,
    /// Its text and model. The diagnostics are moved to `problems`.
    pub parsed: Parsed,
    /// What is wrong with it, and with its archive.
    pub problems: Vec<Problem>,
    found: Found,
    trace: TraceFiles,
    dialect: Option<Dialect>,
}

impl MetadataFile {
    /// Finds and reads it. `progress` is as for [`open_with_progress`](super::open_with_progress).
    pub fn open(
        path: &Path,
        dialect: Option<Dialect>,
        mut progress: impl FnMut(f64),
    ) -> Result<Self, Box<Problem>> {
        let (mut found, searched) = Lister::default().search(path, &mut progress)?;
        let mut trace = match searched {
            Searched::File => TraceFiles { metadata: 0, streams: Vec::new() },
            _ => only_trace(path, &found, searched)?,
        };
        found.add_captures_files(|_| true);
        // Of `metadata` and `metadata.txt` side by side, the one that was named counts.
        let named =
            found.entries.iter().position(|entry| Path::new(&entry.info.path).ends_with(path));
        trace.metadata = named.filter(|_| path.is_file()).unwrap_or(trace.metadata);
        let entry = &found.entries[trace.metadata];
        let bytes = entry.start(entry.info.size.min(READ_BYTES) as usize)?;
        let bytes = if searched == Searched::File { unless_elf(path, bytes)? } else { bytes };
        let path = entry.info.path.clone();
        let (parsed, mut problems) = parse(&path, &bytes, dialect);
        // Damage to an archive may have changed the metadata, but other files in a folder have no
        // bearing.
        if !Path::new(&path).is_file() {
            problems.append(&mut found.problems);
        }
        Ok(Self { path, parsed, problems, found, trace, dialect })
    }

    /// The model, once the streams beside it have settled what the text leaves open.
    pub fn settle(self) -> Option<Metadata> {
        let options = Options { dialect: self.dialect, ..Options::default() };
        let traces = open_found(self.found, vec![self.trace], options, None);
        traces.set.traces.first().map(|trace| trace.schema.metadata().clone())
    }
}

fn only_trace(path: &Path, found: &Found, searched: Searched) -> Result<TraceFiles, Box<Problem>> {
    match &found.traces()[..] {
        [only] => Ok(only.clone()),
        [] => found.trace_by_content(path)?.ok_or_else(|| found.no_trace(path, searched)),
        several => {
            let folders: Vec<_> =
                several.iter().map(|trace| found.entries[trace.metadata].info.folder()).collect();
            let folders = folders.join(", ");
            Err(refusal(
                path,
                &format!("there are several traces here; name one of them: {folders}"),
            ))
        }
    }
}

fn parse(path: &str, bytes: &[u8], dialect: Option<Dialect>) -> (Parsed, Vec<Problem>) {
    let mut parsed = ctf_metadata::parse_as(bytes, dialect);
    let problems =
        parsed.diagnostics.drain(..).map(|found| Problem::in_metadata(path, found)).collect();
    (parsed, problems)
}
