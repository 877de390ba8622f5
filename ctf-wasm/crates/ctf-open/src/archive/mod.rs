//! Zip and tar archives and JSON CTF, as lists of files that can be read by range.
//!
//! A member that is stored as it is stays in its archive. The others are expanded into one scratch
//! file, which the caller lends. A member's name is only ever shown, and never reaches a disk.

mod catalogue;
mod codec;
mod expand;
mod io_buffer;
mod json;
mod tar;
mod zip;

use crate::discover;
use catalogue::Catalogue;
use codec::Codec;
use ctf_read::{FileInfo, Job, Problem, ProblemKind, Severity, Task};
use expand::Expander;
use io_buffer::{Appends, ArchiveIo, ArchiveRefusal};
use std::io;
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// Some bytes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRange {
    /// The index of the file among those imported. The index after the last is the scratch file.
    pub file: usize,
    /// Where the bytes start.
    pub offset: u64,
    /// How many there are.
    pub size: u64,
}

impl FileRange {
    /// All but the first `count` bytes.
    fn after(self, count: u64) -> Self {
        let count = count.min(self.size);
        Self { offset: self.offset + count, size: self.size - count, ..self }
    }

    /// At most the first `count` bytes.
    fn first(self, count: u64) -> Self {
        Self { size: count.min(self.size), ..self }
    }
}

/// A file in an archive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArchiveMember {
    /// The archive's path and then its own name, as messages should show it.
    pub path: String,
    /// Where to read it.
    pub extent: FileRange,
}

impl ArchiveMember {
    /// Its path and size.
    pub fn info(&self) -> FileInfo {
        FileInfo { path: self.path.clone(), size: self.extent.size }
    }
}

/// What an archive holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Contents {
    /// Its visible files, with as much of each as could be read.
    pub members: Vec<ArchiveMember>,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// The name of a file in the same folder that it needs, and that was not among the files. A
    /// caller that can get it should import again.
    pub wanted: Option<String>,
}

/// What a step of an [`Import`] gives.
#[derive(Debug)]
pub enum Imported {
    /// Bytes for the end of the scratch file. If that fails, say so with [`Import::append_failed`].
    Append(Vec<u8>),
    /// The last output: for each file, its contents if it is an archive.
    Contents(Vec<Option<Contents>>),
}

/// Whether to check the CRC of zip members that are not compressed, which takes reading them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    /// For files that are at hand.
    Check,
    /// For files that should be read only on demand.
    Trust,
}

/// The job of opening those among some files that are archives, going by their contents.
pub struct Import {
    task: Task<Vec<Option<Contents>>>,
    appends: Arc<Mutex<Appends>>,
}

impl Import {
    /// Starts on `files`, with an empty scratch file. Its requests number files as [`FileRange::file`] does.
    pub fn new(files: Vec<FileInfo>, stored: Stored) -> Self {
        let appends = Arc::<Mutex<Appends>>::default();
        let shared = appends.clone();
        let task = Task::new(move |port| async move {
            let mut host = ArchiveIo::new(port, shared, &files, stored);
            let mut outcome = Vec::new();
            let member = |(file, FileInfo { path, size })| ArchiveMember {
                path,
                extent: FileRange { file, offset: 0, size },
            };
            let files: Vec<_> = files.into_iter().enumerate().map(member).collect();
            for archive in &files {
                host.turn_to(archive.extent.file);
                let opened = open_outer(&mut host, archive, &files).await;
                outcome.push(opened.unwrap_or_else(|refusal| Some(refused(archive, refusal))));
            }
            outcome
        });
        Self { task, appends }
    }

    /// Says that the last [`Imported::Append`] failed, and why.
    pub fn append_failed(&mut self, cause: io::Error) {
        Appends::of(&self.appends).failure = Some(cause);
    }
}

impl Job for Import {
    type Output = Imported;

    fn step(&mut self, host: &mut dyn ctf_read::Host) -> Poll<Imported> {
        let poll = self.task.step(host).map(Imported::Contents);
        Appends::of(&self.appends).bytes.take().map_or(poll, |bytes| Imported::Append(bytes).into())
    }

    fn progress(&self) -> f64 {
        self.task.progress()
    }
}

/// Build servers wrap whatever is uploaded in a zip, so one with no trace has its archives opened.
async fn open_outer(
    host: &mut ArchiveIo,
    archive: &ArchiveMember,
    siblings: &[ArchiveMember],
) -> Result<Option<Contents>, ArchiveRefusal> {
    let Some(mut contents) = open(host, archive, siblings).await? else { return Ok(None) };
    if discover(&contents.members.iter().map(ArchiveMember::info).collect::<Vec<_>>()).is_empty() {
        let members = std::mem::take(&mut contents.members);
        for member in &members {
            match open(host, member, &members).await? {
                Some(inner) => {
                    contents.members.extend(inner.members);
                    contents.problems.extend(inner.problems);
                }
                None => contents.members.push(member.clone()),
            }
        }
    }
    host.flush().await?;
    Ok(Some(contents))
}

async fn open(
    host: &mut ArchiveIo,
    archive: &ArchiveMember,
    siblings: &[ArchiveMember],
) -> Result<Option<Contents>, ArchiveRefusal> {
    let mut catalogue = Catalogue::new(&archive.path);
    let start = host.bytes(archive.extent.first(tar::BLOCK)).await?;
    if tar::is_header(start) {
        tar::list(host, archive.extent, &mut catalogue).await?;
    } else if zip::is_start(start) {
        zip::list(host, archive.extent, &mut catalogue).await?;
    } else if let Some(codec) = Codec::of(start) {
        let mut expander = Expander::new(codec, archive.extent);
        let start = expander.peek(host, tar::BLOCK as usize).await?;
        let is_json = json::is_start(start);
        if !tar::is_header(start) && !is_json && !expander.has_failed_early(tar::BLOCK as usize) {
            return Ok(None);
        }
        let expanded = expander.finish(host).await?;
        if let Some(fault) = &expanded.fault {
            catalogue.report_at(Severity::Error, expanded.consumed, fault.describe(codec));
        } else if expanded.consumed < archive.extent.size {
            let message = format!("what follows the {codec} data is left out");
            catalogue.report_at(Severity::Warning, expanded.consumed, message);
        }
        if is_json {
            let file = ArchiveMember { path: archive.path.clone(), extent: expanded.extent };
            let mut contents = json::open(host, &file, siblings).await?.unwrap_or_default();
            contents.problems.splice(..0, catalogue.finish(host)?.problems);
            return Ok(Some(contents));
        }
        if expanded.extent.size >= tar::BLOCK {
            tar::list(host, expanded.extent, &mut catalogue).await?;
        }
    } else {
        return json::open(host, archive, siblings).await;
    }
    catalogue.finish(host).map(Some)
}

fn refused(archive: &ArchiveMember, ArchiveRefusal(message): ArchiveRefusal) -> Contents {
    let problem = Problem::new(Severity::Error, ProblemKind::File, &archive.path, message);
    Contents { problems: vec![problem], ..Contents::default() }
}
