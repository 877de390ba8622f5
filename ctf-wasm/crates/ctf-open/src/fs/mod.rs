//! Traces in the file system, read with blocking calls.

mod archives;
mod elf_file;
mod events;
mod files;
mod following;
mod found;
mod host;
mod listing;
mod metadata;
mod part;
mod parts;
mod reading;
mod scratch;

pub use elf_file::{BadBase, ElfFile};
pub use events::{DecodedEvent, EventIter};
pub use following::Watcher;
pub use host::Observer;
pub use metadata::{MetadataFile, find_metadata, firmware_among, read_metadata};
pub use reading::Reader;

use crate::{Opening, Options, TraceFiles};
use ctf_core::limits;
use ctf_read::{Key, Problem, Request, SymbolTable, TraceSet};
use files::{Files, Location};
use found::{Entry, Found, refusal, unreadable};
use host::Runner;
use listing::Lister;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

const LONGEST_KEY_FILE: u64 = 1 << 10;

/// Opened traces, and where their files are.
#[derive(Clone, Debug)]
pub struct Traces {
    /// The traces.
    pub set: Arc<TraceSet>,
    files: Arc<Files>,
}

impl Traces {
    /// The files on disk that are read in place.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.locations.iter().filter_map(Location::path)
    }

    /// Fills `buffer` from one of [`TraceSet::files`], which may be a member of an archive.
    pub fn read_file(&self, file: usize, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.files.read(Request { file, offset, length: buffer.len() }, buffer)
    }

    fn runner(&self) -> Runner {
        Runner::new(self.files.clone())
    }
}

/// Opens the traces at `paths`. Each is a folder, which is searched at any depth, a metadata file,
/// JSON CTF, a zip or tar archive, or a path into an archive.
///
/// It fails if a path holds no trace. What is wrong inside a trace is in [`TraceSet::problems`].
pub fn open(paths: &[impl AsRef<Path>], options: Options) -> Result<Traces, Box<Problem>> {
    open_with_progress(paths, None, options, |_| {})
}

/// Opens the stream files that `metadata` describes. Each of `paths` is one, or a folder or an
/// archive of them.
pub fn open_streams(
    paths: &[impl AsRef<Path>],
    metadata: &Path,
    options: Options,
) -> Result<Traces, Box<Problem>> {
    open_with_progress(paths, Some(metadata), options, |_| {})
}

/// Like [`open`], or [`open_streams`] if there is `metadata`. While archives are unpacked,
/// `progress` is often called with how much is done, from 0 to 1.
pub fn open_with_progress(
    paths: &[impl AsRef<Path>],
    metadata: Option<&Path>,
    options: Options,
    mut progress: impl FnMut(f64),
) -> Result<Traces, Box<Problem>> {
    let (lister, paths) = (Lister::default(), paths.iter().map(AsRef::as_ref).collect::<Vec<_>>());
    let Some(metadata) = metadata else {
        let (all, traces) = lister.traces(&paths, &mut progress)?;
        return Ok(open_found(all, traces, options, None));
    };
    let mut all = Found::default();
    for (index, path) in paths.iter().enumerate() {
        let progress = &mut |part| progress((index as f64 + part) / paths.len() as f64);
        all.append(lister.streams(path, metadata, progress)?);
    }
    all.add_captures_files(|_| true);
    let trace =
        TraceFiles { metadata: all.entries.len(), streams: (0..all.entries.len()).collect() };
    all.entries.push(Entry::of_file(metadata)?);
    Ok(open_found(all, vec![trace], options, None))
}

fn open_found(
    mut found: Found,
    mut traces: Vec<TraceFiles>,
    options: Options,
    earlier: Option<Arc<TraceSet>>,
) -> Traces {
    let infos = found.infos();
    let locations: Vec<_> = found.entries.into_iter().map(|entry| entry.location).collect();
    let mut runner = Runner::new(Files::new(locations.clone()));
    let mut set = loop {
        let opening = Opening::new(infos.clone(), traces.clone()).with_options(options.clone());
        let set = runner.run(&mut opening.after(earlier.clone()), &mut ());
        let failures = std::mem::take(&mut runner.failures);
        if failures.is_empty() || earlier.is_some() {
            break set;
        }
        // What was concluded from part of a file may be wrong, so opening starts again without the
        // files that failed.
        traces.retain_mut(|trace| {
            trace.streams.retain(|file| !failures.contains_key(file));
            !failures.contains_key(&trace.metadata)
        });
        let problem =
            |(file, cause): (usize, io::Error)| Problem::unreadable(&infos[file].path, &cause);
        found.problems.extend(failures.into_iter().map(problem));
    };
    // A damaged archive is the cause of what is wrong with the metadata in it.
    found.problems.append(&mut set.problems);
    set.problems = found.problems;
    Traces { set: Arc::new(set), files: Files::new(locations) }
}

/// Reads a file that holds an AES key, as bytes or in hexadecimal.
pub fn read_key(path: &Path) -> Result<Key, Box<Problem>> {
    Key::parse(&read_start(path, LONGEST_KEY_FILE)?)
        .map_err(|cause| refusal(path, &cause.to_string()))
}

/// Reads a file of rules, in UTF-8 or UTF-16.
pub fn read_rules(path: &Path) -> Result<String, Box<Problem>> {
    // Enough to be over the limit in either encoding.
    let bytes = read_start(path, 2 * limits::RULES_BYTES as u64 + 4)?;
    let text =
        ctf_metadata::decode_text(&bytes).map_err(|cause| refusal(path, &cause.to_string()))?;
    Ok(text.into())
}

/// Reads the symbols of an ELF file.
pub fn read_symbols(path: &Path) -> Result<SymbolTable, Box<Problem>> {
    let file = open_program(path)?;
    let symbols = SymbolTable::from_elf(file).map_err(|cause| refusal(path, &cause.to_string()))?;
    Ok(symbols.of_file(&path.to_string_lossy()))
}

/// Opens a file that should be ELF, and so is read out of order.
fn open_program(path: &Path) -> Result<File, Box<Problem>> {
    // To open a pipe would be to wait for its writer.
    if path.metadata().is_ok_and(|status| !status.is_file() && !status.is_dir()) {
        return Err(refusal(
            path,
            "an ELF file cannot be read from a pipe or a device; save it first",
        ));
    }
    // This gives a folder its own error, rather than that of a file that is not ELF.
    read_start(path, 1)?;
    File::open(path).map_err(|cause| unreadable(path, &cause))
}

/// Reads a table or a report that a capture has left. It is empty if it cannot be read.
pub fn read_private(path: &Path) -> Vec<u8> {
    let bytes = path.is_file().then(|| read_start(path, limits::CAPTURE_TABLE_BYTES).ok());
    bytes.flatten().unwrap_or_default()
}

/// Reads up to `length` bytes from the start of a file or a pipe.
pub fn read_start(path: &Path, length: u64) -> Result<Vec<u8>, Box<Problem>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| unreadable(path, &cause))
}

#[cfg(unix)]
fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

/// Threads share the position of a file, so they take turns.
#[cfg(not(unix))]
fn read_at(mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}
