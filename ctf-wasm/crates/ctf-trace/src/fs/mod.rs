//! Traces in the file system, read with blocking calls.
//!
//! ```
//! use ctf_trace::{Item, Options, Order, fs};
//!
//! # std::env::set_current_dir("../../..")?;
//! let traces = fs::open(&["fixtures/ctf1/rtos"], Options::default())?;
//! let mut reader = fs::Reader::new(traces, Order::Time);
//! let mut switches = 0;
//! while let Some(item) = reader.next_item() {
//!     match item {
//!         Item::Events(_, events) => {
//!             let names = events.iter().filter_map(|event| event.class().name.as_deref());
//!             switches += names.filter(|&name| name == "thread_switched_in").count();
//!         }
//!         Item::Problem(_, problem) => eprintln!("{problem}"),
//!     }
//! }
//! assert!(switches > 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod listing;
mod reading;

pub use reading::{READ_BYTES, Reader};

use crate::{Dialect, Job, Key, Opening, Options, Problem, Request, TraceFiles, TraceSet};
use ctf_core::limits;
use ctf_metadata::Parsed;
use listing::{Listing, refusal, shown, unreadable};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Well under the 256 that some systems allow a process.
const OPEN_FILES: usize = 128;
const LONGEST_KEY_FILE: u64 = 1 << 10;

/// Opened traces, and where their files are.
#[derive(Clone, Debug)]
pub struct Traces {
    /// The traces.
    pub set: Arc<TraceSet>,
    paths: Arc<[PathBuf]>,
}

/// Opens the traces at `paths`. Each is a folder, which is searched at any depth, or a metadata file.
///
/// It fails if a path holds no trace. What is wrong inside a trace is in [`TraceSet::problems`].
pub fn open(paths: &[impl AsRef<Path>], options: Options) -> Result<Traces, Box<Problem>> {
    let (mut listing, mut traces) = (Listing::default(), Vec::new());
    for path in paths {
        traces.extend(listing.add_traces(path.as_ref())?);
    }
    Ok(open_listed(listing, traces, options))
}

/// Opens the stream files that `metadata` describes. Each of `paths` is one, or a folder of them.
pub fn open_streams(
    paths: &[impl AsRef<Path>],
    metadata: &Path,
    options: Options,
) -> Result<Traces, Box<Problem>> {
    let mut listing = Listing::default();
    let streams = listing.add_streams(paths.iter().map(AsRef::as_ref), metadata)?;
    let trace = TraceFiles { metadata: listing.add_file(metadata)?, streams };
    Ok(open_listed(listing, vec![trace], options))
}

fn open_listed(mut listing: Listing, traces: Vec<TraceFiles>, options: Options) -> Traces {
    let mut files = Files { paths: listing.paths.into(), open: HashMap::new() };
    let mut opening = Opening::new(listing.files, traces).with_options(options);
    while let Some(request) = opening.request() {
        files.answer(&mut opening, request);
    }
    let mut set = opening.finish();
    set.problems.append(&mut listing.problems);
    Traces { set: Arc::new(set), paths: files.paths }
}

/// Reads a file that holds an AES key, as bytes or in hexadecimal.
pub fn read_key(path: &Path) -> Result<Key, Box<Problem>> {
    Key::parse(&read_start(path, LONGEST_KEY_FILE)?).map_err(|cause| refusal(path, cause))
}

fn read_start(path: &Path, length: u64) -> Result<Vec<u8>, Box<Problem>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| unreadable(path, &cause))
}

/// The path of the metadata file that `path` is, or of the only one under it.
pub fn find_metadata(path: &Path) -> Result<PathBuf, Box<Problem>> {
    if path.is_file() {
        return Ok(path.to_owned());
    }
    let mut listing = Listing::default();
    match &listing.add_traces(path)?[..] {
        [only] => Ok(listing.paths.swap_remove(only.metadata)),
        several => {
            let folders: Vec<_> =
                several.iter().map(|trace| listing.files[trace.metadata].folder()).collect();
            Err(refusal(
                path,
                &format!("there are several traces here; name one of them: {}", folders.join(", ")),
            ))
        }
    }
}

/// Reads a metadata file by itself. The diagnostics are moved to the list of problems.
pub fn read_metadata(
    path: &Path,
    dialect: Option<Dialect>,
) -> Result<(Parsed, Vec<Problem>), Box<Problem>> {
    let mut parsed =
        ctf_metadata::parse_as(&read_start(path, limits::METADATA_BYTES + 1)?, dialect);
    let problems = parsed
        .diagnostics
        .drain(..)
        .map(|found| Problem::in_metadata(&shown(path), found))
        .collect();
    Ok((parsed, problems))
}

impl Traces {
    fn files(&self) -> Files {
        Files { paths: self.paths.clone(), open: HashMap::new() }
    }
}

struct Files {
    paths: Arc<[PathBuf]>,
    open: HashMap<usize, File>,
}

impl Files {
    fn answer(&mut self, job: &mut impl Job, request: Request) {
        job.fill(|buffer| {
            self.read(request, buffer).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => "it became shorter while it was read".into(),
                _ => error.to_string(),
            })
        });
    }

    fn read(
        &mut self,
        Request { file: index, offset, .. }: Request,
        buffer: &mut [u8],
    ) -> io::Result<()> {
        let mut file =
            self.open.remove(&index).map_or_else(|| File::open(&self.paths[index]), Ok)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)?;
        if self.open.len() >= OPEN_FILES {
            self.open.clear();
        }
        self.open.insert(index, file);
        Ok(())
    }
}
