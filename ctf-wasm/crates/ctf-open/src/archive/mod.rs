//! Zip and tar archives and JSON CTF, as lists of files that can be read by range.
//!
//! A member that is stored as it is stays in its archive. The others are expanded into one scratch
//! file, which the caller provides. A member's name is only ever shown, and never reaches a disk.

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
    pub range: FileRange,
}

impl ArchiveMember {
    /// Its path and size.
    pub fn info(&self) -> FileInfo {
        FileInfo { path: self.path.clone(), size: self.range.size }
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
    /// The name of a file in the same folder that is needed but was not imported: the external
    /// metadata of JSON CTF. A caller that can get it should import again.
    pub wanted: Option<String>,
}

/// What a step of an [`Import`] gives.
#[derive(Debug)]
pub enum Imported {
    /// Bytes for the end of the scratch file. Append them before the next step, and call
    /// [`Import::append_failed`] if that fails.
    Append(Vec<u8>),
    /// The last output: for each file, its contents if it is an archive.
    Contents(Vec<Option<Contents>>),
}

/// Whether to check the CRC of zip members that are not compressed, which means reading all their
/// bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    /// Check them, as suits local files.
    Check,
    /// Do not, so that members are read only on demand.
    Trust,
}

/// The job of opening the archives among some files, which it recognises by their contents.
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
            let mut io = ArchiveIo::new(port, shared, &files, stored);
            let mut outcome = Vec::new();
            let member = |(file, FileInfo { path, size })| ArchiveMember {
                path,
                range: FileRange { file, offset: 0, size },
            };
            let files: Vec<_> = files.into_iter().enumerate().map(member).collect();
            for archive in &files {
                io.turn_to(archive.range.file);
                let opened = open_outer(&mut io, archive, &files).await;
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

/// Build servers wrap whatever is uploaded in a zip, so if an archive has no trace, the archives in
/// it are opened too.
async fn open_outer(
    io: &mut ArchiveIo,
    archive: &ArchiveMember,
    siblings: &[ArchiveMember],
) -> Result<Option<Contents>, ArchiveRefusal> {
    let Some(mut contents) = open(io, archive, siblings).await? else { return Ok(None) };
    if discover(&contents.members.iter().map(ArchiveMember::info).collect::<Vec<_>>()).is_empty() {
        let members = std::mem::take(&mut contents.members);
        for member in &members {
            match open(io, member, &members).await? {
                Some(inner) => {
                    contents.members.extend(inner.members);
                    contents.problems.extend(inner.problems);
                }
                None => contents.members.push(member.clone()),
            }
        }
    }
    io.flush().await?;
    Ok(Some(contents))
}

async fn open(
    io: &mut ArchiveIo,
    archive: &ArchiveMember,
    siblings: &[ArchiveMember],
) -> Result<Option<Contents>, ArchiveRefusal> {
    let mut catalogue = Catalogue::new(&archive.path);
    let start = io.bytes(archive.range.first(tar::BLOCK)).await?;
    if tar::is_header(start) {
        tar::list(io, archive.range, &mut catalogue).await?;
    } else if zip::is_start(start) {
        zip::list(io, archive.range, &mut catalogue).await?;
    } else if let Some(codec) = Codec::of(start) {
        let mut expander = Expander::new(codec, archive.range);
        let start = expander.peek(io, tar::BLOCK as usize).await?;
        let is_json = json::is_start(start);
        if !tar::is_header(start) && !is_json && !expander.has_failed_early(tar::BLOCK as usize) {
            return Ok(None);
        }
        let expanded = expander.finish(io).await?;
        if let Some(fault) = &expanded.fault {
            catalogue.report_at(Severity::Error, expanded.consumed, fault.describe(codec));
        } else if expanded.consumed < archive.range.size {
            let message = format!("what follows the {codec} data is left out");
            catalogue.report_at(Severity::Warning, expanded.consumed, message);
        }
        if is_json {
            let file = ArchiveMember { path: archive.path.clone(), range: expanded.range };
            let mut contents = json::open(io, &file, siblings).await?.unwrap_or_default();
            contents.problems.splice(..0, catalogue.finish(io)?.problems);
            return Ok(Some(contents));
        }
        if expanded.range.size >= tar::BLOCK {
            tar::list(io, expanded.range, &mut catalogue).await?;
        }
    } else {
        return json::open(io, archive, siblings).await;
    }
    catalogue.finish(io).map(Some)
}

fn refused(archive: &ArchiveMember, ArchiveRefusal(message): ArchiveRefusal) -> Contents {
    let problem = Problem::new(Severity::Error, ProblemKind::File, &archive.path, message);
    Contents { problems: vec![problem], ..Contents::default() }
}
