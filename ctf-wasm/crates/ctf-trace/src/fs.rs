//! Traces in the file system, read with blocking calls.
//!
//! ```
//! use ctf_trace::{Item, Order, fs};
//!
//! # std::env::set_current_dir("../../..")?;
//! let traces = fs::open(&["fixtures/ctf1/rtos"], None)?;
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

use crate::discover::METADATA_NAMES;
use crate::{
    FileInfo, Item, Job, Opening, Order, Problem, ProblemKind, Request, Severity, Step, TraceFiles,
    TraceSet, discover,
};
use ctf_core::limits;
use ctf_metadata::Parsed;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

/// Small enough to stay in the processor's cache while it is decoded.
const READ_BYTES: usize = 256 << 10;
/// Well under the 256 that some systems allow a process.
const OPEN_FILES: usize = 128;

/// Opened traces, and where their files are.
#[derive(Clone, Debug)]
pub struct Traces {
    /// The traces.
    pub set: Arc<TraceSet>,
    paths: Arc<[PathBuf]>,
}

/// Opens the traces at `paths`. Each is a folder, which is searched at any depth, or a metadata
/// file. With `metadata`, each is instead a stream file that it describes, or a folder of them.
///
/// It fails if a path holds no trace. What is wrong inside a trace is in [`TraceSet::problems`].
pub fn open(paths: &[impl AsRef<Path>], metadata: Option<&Path>) -> Result<Traces, Box<Problem>> {
    let mut listing = Listing::default();
    let mut traces = Vec::new();
    if let Some(metadata) = metadata {
        let streams = listing.add_streams(paths.iter().map(AsRef::as_ref), metadata)?;
        traces.push(TraceFiles { metadata: listing.add_file(metadata)?, streams });
    } else {
        for path in paths {
            traces.extend(listing.add_traces(path.as_ref())?);
        }
    }
    let mut files = Files { paths: listing.paths.into(), open: HashMap::new() };
    let mut opening = Opening::new(listing.files, traces);
    while let Some(request) = opening.request() {
        files.answer(&mut opening, request);
    }
    let mut set = opening.finish();
    set.problems.append(&mut listing.problems);
    Ok(Traces { set: Arc::new(set), paths: files.paths })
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
pub fn read_metadata(path: &Path) -> Result<(Parsed, Vec<Problem>), Box<Problem>> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(limits::METADATA_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|cause| unreadable(path, &cause))?;
    let mut parsed = ctf_metadata::parse(&bytes);
    let problems = parsed
        .diagnostics
        .drain(..)
        .map(|found| Problem::in_metadata(&shown(path), found))
        .collect();
    Ok((parsed, problems))
}

/// Reads the events of opened traces.
pub struct Reader {
    job: crate::Reader,
    files: Files,
}

impl Reader {
    /// Starts at the first event.
    pub fn new(traces: Traces, order: Order) -> Self {
        let files = Files { paths: traces.paths, open: HashMap::new() };
        Self { job: crate::Reader::new(traces.set, order, READ_BYTES), files }
    }

    /// The next events or the next problem, until all is read.
    #[inline]
    pub fn next_item(&mut self) -> Option<Item<'_>> {
        loop {
            match self.job.step() {
                Step::Read(request) => self.files.answer(&mut self.job, request),
                Step::Item => return Some(self.job.item()),
                Step::Done => return None,
            }
        }
    }

    /// The job that it drives.
    pub fn job(&self) -> &crate::Reader {
        &self.job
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

#[derive(Default)]
struct Listing {
    files: Vec<FileInfo>,
    paths: Vec<PathBuf>,
    problems: Vec<Problem>,
}

impl Listing {
    fn add_traces(&mut self, path: &Path) -> Result<Vec<TraceFiles>, Box<Problem>> {
        let first = self.files.len();
        if is_folder(path)? {
            self.add_folder(path, usize::MAX);
        } else if path
            .file_name()
            .is_some_and(|name| METADATA_NAMES.iter().any(|known| name == *known))
        {
            self.add_folder(
                path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")),
                1,
            );
        } else {
            return Err(refusal(
                path,
                "this is not a trace's folder or its metadata; for a raw stream, add --metadata FILE",
            ));
        }
        let offset = |trace: TraceFiles| TraceFiles {
            metadata: first + trace.metadata,
            streams: trace.streams.iter().map(|file| first + file).collect(),
        };
        let traces: Vec<_> = discover(&self.files[first..]).into_iter().map(offset).collect();
        if traces.is_empty() {
            let none = || {
                refusal(
                    path,
                    "no file named `metadata` is in this folder or under it; if it is elsewhere, add --metadata FILE",
                )
            };
            return Err(self.problems.pop().map_or_else(none, Box::new));
        }
        Ok(traces)
    }

    fn add_streams<'a>(
        &mut self,
        paths: impl Iterator<Item = &'a Path>,
        metadata: &Path,
    ) -> Result<Vec<usize>, Box<Problem>> {
        for path in paths {
            if is_folder(path)? {
                self.add_folder(path, 1);
            } else {
                self.add_file(path)?;
            }
        }
        let metadata = metadata.canonicalize().ok();
        let is_stream = |&file: &usize| {
            !METADATA_NAMES.contains(&self.files[file].name())
                && self.paths[file].canonicalize().ok() != metadata
        };
        Ok((0..self.files.len()).filter(is_stream).collect())
    }

    fn add_folder(&mut self, path: &Path, depth: usize) {
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(path)
            .follow_links(true)
            .max_depth(depth)
            .into_iter()
            .filter_entry(is_visible)
        {
            let added = match entry {
                Ok(entry) if entry.file_type().is_file() => self.add_file(entry.path()).map(drop),
                Ok(_) => Ok(()),
                Err(error) => error
                    .io_error()
                    .map_or(Ok(()), |cause| Err(unreadable(error.path().unwrap_or(path), cause))),
            };
            self.problems.extend(added.err().map(|problem| *problem));
        }
    }

    fn add_file(&mut self, path: &Path) -> Result<usize, Box<Problem>> {
        let status = path.metadata().map_err(|cause| unreadable(path, &cause))?;
        if !status.is_file() {
            return Err(refusal(
                path,
                "this is not a regular file; `hw-bridge capture` saves a pipe or a device as a trace",
            ));
        }
        self.files.push(FileInfo { path: shown(path), size: status.len() });
        self.paths.push(path.to_owned());
        Ok(self.files.len() - 1)
    }
}

fn is_folder(path: &Path) -> Result<bool, Box<Problem>> {
    Ok(path.metadata().map_err(|cause| unreadable(path, &cause))?.is_dir())
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn unreadable(path: &Path, cause: &io::Error) -> Box<Problem> {
    Box::new(Problem::unreadable(&shown(path), &cause.to_string()))
}

fn refusal(path: &Path, message: &str) -> Box<Problem> {
    Box::new(Problem::new(
        Severity::Error,
        ProblemKind::File,
        &shown(path),
        ctf_metadata::Printable(message).to_string(),
    ))
}
