//! Output that takes its name only once it is whole. Until then it is in a hidden folder beside it.

use crate::reporter::shown;
use ctf_write::{Conversion, FolderEntry, Occupied, OutputBytes, PathKind};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::panic::resume_unwind;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use tempfile::TempDir;

const WAITING_COMMANDS: usize = 4;

/// Why the output cannot be written. Paths are ready to print.
#[derive(Debug, thiserror::Error)]
pub enum StagingError {
    #[error("{0}: it holds what is being read; write somewhere else")]
    HoldsInput(String),
    #[error("{out}: it is inside {folder}, which is being read; write somewhere else")]
    InsideInput { out: String, folder: String },
    #[error("{path}: {why}{}", if *why == Occupied::Exists { "; --force replaces it" } else { "" })]
    Occupied { path: String, why: Occupied },
    #[error("{path}: cannot be written: {cause}")]
    Write { path: String, cause: io::Error },
    #[error("a thread cannot be started: {0}")]
    Thread(io::Error),
}

pub enum WriteCommand {
    Write(OutputBytes),
    /// Forget all that was written.
    Clear,
}

pub struct StagedOutput {
    /// The folder that the output goes in.
    parent: PathBuf,
    names: Vec<String>,
    is_folder: bool,
    may_replace: bool,
    /// Shared with the handler of Ctrl-C, which deletes it.
    hidden: Arc<Mutex<Option<TempDir>>>,
    last: Option<(Arc<str>, File)>,
}

impl StagedOutput {
    /// It stays clear of the files `sources`, and out of the `folders` that they were found in.
    pub fn new(
        out: &Path,
        conversion: &Conversion,
        may_replace: bool,
        sources: &[&Path],
        folders: &[&Path],
    ) -> Result<Self, StagingError> {
        let (parent, names) =
            (out.parent().unwrap_or(Path::new("")).to_owned(), conversion.names().to_vec());
        let staging = Self {
            parent,
            names,
            is_folder: conversion.is_folder(),
            may_replace,
            hidden: Arc::default(),
            last: None,
        };
        for name in &staging.names {
            let path = staging.parent.join(name);
            staging.check(&path, sources)?;
            // A member of an archive is listed under the archive's path.
            let real =
                |source: &&Path| source.ancestors().find_map(|part| part.canonicalize().ok());
            if path.canonicalize().is_ok_and(|path| {
                sources.iter().filter_map(real).any(|source| source.starts_with(&path))
            }) {
                return Err(StagingError::HoldsInput(shown(&path)));
            }
        }
        let place = real_place(&staging.parent);
        let holds_it =
            |folder: &&&Path| folder.canonicalize().is_ok_and(|its| place.starts_with(its));
        if let Some(folder) = folders.iter().find(holds_it) {
            let (out, folder) = (shown(out), shown(folder));
            return Err(StagingError::InsideInput { out, folder });
        }
        let hidden = staging.hidden.clone();
        // Without the handler, an interruption only leaves the hidden folder behind.
        ctrlc::set_handler(move || {
            let mut hidden = hidden.lock().unwrap_or_else(PoisonError::into_inner);
            drop(hidden.take());
            std::process::exit(crate::INTERRUPTED);
        })
        .ok();
        let mut staging = staging;
        staging.clear().map(|()| staging)
    }

    /// Refuses a path that may not be replaced.
    fn check(&self, path: &Path, sources: &[&Path]) -> Result<(), StagingError> {
        let Ok(status) = path.symlink_metadata() else { return Ok(()) };
        let is_empty =
            status.is_dir() && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        let kind = if is_empty { PathKind::EmptyFolder } else { kind_of(status.file_type()) };
        kind.check(self.is_folder, self.may_replace)
            .and_then(|()| if status.is_dir() { check_folder(path, sources) } else { Ok(()) })
            .map_err(|why| StagingError::Occupied { path: shown(path), why })
    }

    fn hidden(&self) -> MutexGuard<'_, Option<TempDir>> {
        self.hidden.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn failure(&self, cause: io::Error) -> StagingError {
        StagingError::Write { path: shown(&self.parent.join(&self.names[0])), cause }
    }

    /// Carries out the commands that `produce` gives to its argument, which returns false once one has
    /// failed. With several `threads` it takes one of its own, since the system can take as long to store
    /// bytes as a conversion to make them.
    pub fn fill<T>(
        &mut self,
        threads: usize,
        produce: impl FnOnce(&mut dyn FnMut(WriteCommand) -> bool) -> T,
    ) -> Result<T, StagingError> {
        let mut carry_out = |command| match command {
            WriteCommand::Write(piece) => self.write(&piece),
            WriteCommand::Clear => self.clear(),
        };
        if threads == 1 {
            let mut outcome = Ok(());
            let produced = produce(&mut |command| {
                outcome = carry_out(command);
                outcome.is_ok()
            });
            return outcome.map(|()| produced);
        }
        let (sender, commands) = sync_channel(WAITING_COMMANDS);
        thread::scope(|scope| {
            let work = move || commands.into_iter().try_for_each(carry_out);
            let writer =
                thread::Builder::new().spawn_scoped(scope, work).map_err(StagingError::Thread)?;
            let produced = produce(&mut |command| sender.send(command).is_ok());
            drop(sender);
            writer.join().unwrap_or_else(|panic| resume_unwind(panic)).map(|()| produced)
        })
    }

    fn clear(&mut self) -> Result<(), StagingError> {
        self.last = None;
        let mut hidden = self.hidden();
        let mut clear = || {
            let parent = if self.parent == Path::new("") { Path::new(".") } else { &self.parent };
            fs::create_dir_all(parent)?;
            let folder =
                hidden.insert(tempfile::Builder::new().prefix(".ctf-convert-").tempdir_in(parent)?);
            let new = folder.path().join("new");
            fs::create_dir_all(if self.is_folder { new.join(&self.names[0]) } else { new })
        };
        clear().map_err(|cause| self.failure(cause))
    }

    fn write(&mut self, piece: &OutputBytes) -> Result<(), StagingError> {
        let last = self.last.take().filter(|(path, _)| *path == piece.path);
        // The lock is not held while writing, or an interruption could wait for it to the end.
        let open = || {
            let hidden = self.hidden();
            let path = hidden
                .as_ref()
                .ok_or(io::ErrorKind::Interrupted)?
                .path()
                .join("new")
                .join(&*piece.path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().write(true).create(true).truncate(false).open(path)
        };
        let written = last.map_or_else(open, |(_, file)| Ok(file)).and_then(|mut file| {
            file.seek(SeekFrom::Start(piece.offset))?;
            file.write_all(&piece.bytes).map(|()| file)
        });
        self.last = Some((piece.path.clone(), written.map_err(|cause| self.failure(cause))?));
        Ok(())
    }

    /// The first name comes last, so that what it refers to is there.
    pub fn finish(mut self, sources: &[&Path]) -> Result<(), StagingError> {
        self.last = None;
        // The lock is not held for this either.
        let new = self.hidden().as_ref().map(|folder| folder.path().join("new"));
        new.map_or(Ok(()), |new| sync_tree(&new)).map_err(|cause| self.failure(cause))?;
        let hidden = self.hidden();
        let Some(folder) = hidden.as_ref().map(TempDir::path) else { return Ok(()) };
        self.names.iter().try_for_each(|name| self.check(&self.parent.join(name), sources))?;
        for name in self.names.iter().rev() {
            let (new, path, old) =
                (folder.join("new").join(name), self.parent.join(name), folder.join("old"));
            // Only a file replaces a file in one step.
            let is_moved =
                (path.is_dir() || new.is_dir() && path.exists()) && fs::rename(&path, &old).is_ok();
            if let Err(cause) = fs::rename(new, &path) {
                is_moved.then(|| fs::rename(&old, &path));
                return Err(self.failure(cause));
            }
        }
        sync_folder(&real_place(&self.parent));
        Ok(())
    }
}

impl Drop for StagedOutput {
    fn drop(&mut self) {
        self.last = None;
        self.hidden().take();
    }
}

fn kind_of(kind: fs::FileType) -> PathKind {
    match () {
        () if kind.is_file() => PathKind::File,
        () if kind.is_dir() => PathKind::Folder,
        () => PathKind::Special,
    }
}

/// What cannot be read is not known to be a conversion's, so it is refused too.
fn check_folder(folder: &Path, sources: &[&Path]) -> Result<(), Occupied> {
    let read = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let (kind, mut start) = (kind_of(entry.file_type()?), Vec::new());
        if kind == PathKind::File {
            File::open(entry.path())?
                .take(FolderEntry::START_BYTES as u64)
                .read_to_end(&mut start)?;
        }
        let name = entry.file_name().to_string_lossy().into();
        Ok((entry.path(), FolderEntry { name, kind, start }))
    };
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(read).collect());
    let (paths, entries): (Vec<_>, Vec<_>) = listed.map_err(|_| Occupied::ForeignFiles)?;
    let subfolders = FolderEntry::check_all(&entries, sources)?;
    subfolders.into_iter().try_for_each(|index| check_folder(&paths[index], sources))
}

/// Without this, a power cut could leave the name with nothing under it, and the old output gone.
fn sync_tree(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => sync_tree(&path)?,
            path => File::options().write(true).open(path)?.sync_all()?,
        }
    }
    sync_folder(folder);
    Ok(())
}

/// Windows and some file systems cannot do this.
fn sync_folder(folder: &Path) {
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

/// Where a folder is, or will be once it is made, with no links on the way.
fn real_place(folder: &Path) -> PathBuf {
    let start = Path::new(".").canonicalize().unwrap_or_default();
    folder.components().fold(start, |place, part| match place.join(part).canonicalize() {
        Ok(real) => real,
        Err(_) if part == Component::ParentDir => place.parent().unwrap_or(&place).to_owned(),
        Err(_) => place.join(part),
    })
}
