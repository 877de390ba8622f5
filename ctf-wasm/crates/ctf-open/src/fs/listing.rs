//! Listing the files under the paths that a user names.

use super::archives;
use super::files::{Files, Location, Store};
use super::scratch::Scratch;
use crate::discover::is_metadata_name;
use crate::{
    NoTrace, Searched, TraceFiles, captured, discover, metadata_by_content, sniffed_lengths,
};
use ctf_capture::Seam;
use ctf_read::{FileInfo, Problem, ProblemKind, Request, Severity};
use std::collections::BTreeSet;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;
use walkdir::WalkDir;

pub(super) struct Entry {
    pub info: FileInfo,
    pub location: Location,
}

impl Entry {
    pub fn of_file(path: &Path) -> Result<Self, Box<Problem>> {
        let status = path.metadata().map_err(|cause| unreadable(path, &cause))?;
        if !status.is_file() {
            return Err(refusal(
                path,
                "this is not a regular file; `hw-bridge capture` saves a pipe or a device as a trace",
            ));
        }
        Ok(Self {
            info: FileInfo { path: shown(path), size: status.len() },
            location: Location { store: Store::Disk(path.into()), offset: 0 },
        })
    }

    /// Reads its first bytes, of which it must have that many.
    pub fn start(&self, length: usize) -> Result<Vec<u8>, Box<Problem>> {
        let mut bytes = vec![0; length];
        let request = Request { file: 0, offset: 0, length };
        let read = Files::new([self.location.clone()].into()).read(request, &mut bytes);
        read.map(|()| bytes).map_err(|cause| unreadable(Path::new(&self.info.path), &cause))
    }

    /// Looks up its size again.
    pub fn refresh(&mut self) {
        if let Store::Disk(path) = &self.location.store {
            self.info.size = path.metadata().map_or(self.info.size, |status| status.len());
        }
    }
}

/// Some files, and what kept others from being listed.
#[derive(Default)]
pub(super) struct Found {
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
}

impl Found {
    pub fn of_file(path: &Path) -> Result<Self, Box<Problem>> {
        Ok(Self { entries: vec![Entry::of_file(path)?], problems: Vec::new() })
    }

    pub fn of_folder(path: &Path, depth: usize) -> Self {
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut found = Self::default();
        let walk = WalkDir::new(path).follow_links(true).max_depth(depth).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_visible) {
            let added = match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    Entry::of_file(entry.path()).map(|entry| found.entries.push(entry))
                }
                Ok(_) => Ok(()),
                Err(error) => error
                    .io_error()
                    .map_or(Ok(()), |cause| Err(unreadable(error.path().unwrap_or(path), cause))),
            };
            found.problems.extend(added.err().map(|problem| *problem));
        }
        found
    }

    pub fn infos(&self) -> Vec<FileInfo> {
        self.entries.iter().map(|entry| entry.info.clone()).collect()
    }

    pub fn traces(&self) -> Vec<TraceFiles> {
        discover(&self.infos())
    }

    pub fn append(&mut self, mut more: Self) {
        self.entries.append(&mut more.entries);
        self.problems.append(&mut more.problems);
    }

    /// Adds what captures keep beside these files in hidden folders, if its name `is_wanted`. They are
    /// listed last because the bridge writes them first, so they cover all the bytes listed before.
    pub fn add_captures_files(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let on_disk = self.entries.iter().filter_map(|Entry { info, location }| {
            let path = location.path().filter(|path| shown(path) == info.path)?;
            Some(path.with_file_name(Seam::FOLDER))
        });
        for folder in on_disk.collect::<BTreeSet<_>>().into_iter().filter(|folder| folder.is_dir())
        {
            let Self { mut entries, mut problems } = Self::of_folder(&folder, 1);
            let is_used =
                |path: &str| captured::split(path).is_some_and(|(_, name)| is_wanted(name));
            entries.retain(|entry| is_used(&entry.info.path));
            problems.retain(|problem| is_used(&problem.file) || problem.file == shown(&folder));
            self.append(Self { entries, problems });
        }
    }

    /// For when no file is named `metadata`: the trace of the one that starts as metadata does.
    pub fn trace_by_content(&self, path: &Path) -> Result<Option<TraceFiles>, Box<Problem>> {
        let infos = self.infos();
        let lengths = sniffed_lengths(&infos).filter(|_| self.error().is_none());
        let Some(lengths) = lengths else { return Ok(None) };
        let starts = self.entries.iter().zip(lengths).map(|(entry, length)| entry.start(length));
        let metadata = metadata_by_content(&infos, &starts.collect::<Result<Vec<_>, _>>()?)
            .map_err(|cause| lacks_metadata(path, &cause.to_string()))?;
        let streams = (0..infos.len()).filter(|&file| Some(file) != metadata).collect();
        Ok(metadata.map(|metadata| TraceFiles { metadata, streams }))
    }

    /// Why there is no trace at `path`, which is where these files are.
    pub fn no_trace(&self, path: &Path, searched: Searched) -> Box<Problem> {
        let paths = self.entries.iter().map(|entry| &*entry.info.path);
        self.error()
            .unwrap_or_else(|| lacks_metadata(path, &NoTrace::new(searched, paths).to_string()))
    }

    /// An error that may be why nothing was found.
    fn error(&self) -> Option<Box<Problem>> {
        self.problems.iter().find(|its| its.severity == Severity::Error).cloned().map(Box::new)
    }
}

/// Lists paths, and opens their archives into one scratch file.
#[derive(Default)]
pub(super) struct Lister {
    scratch: Arc<Scratch>,
}

impl Lister {
    /// The files at `paths`, and their traces. Each path must hold one, unless one file among all is
    /// metadata by its content.
    pub fn traces(
        &self,
        paths: &[&Path],
        progress: &mut dyn FnMut(f64),
    ) -> Result<(Found, Vec<TraceFiles>), Box<Problem>> {
        let (mut all, mut traces, mut lacking) = (Found::default(), Vec::new(), None);
        for (index, path) in paths.iter().enumerate() {
            let progress = &mut |part| progress((index as f64 + part) / paths.len() as f64);
            let (mut found, searched) = self.search(path, progress)?;
            let (first, its) = (all.entries.len(), found.traces());
            if its.is_empty() {
                lacking = lacking.or_else(|| Some((path, found.no_trace(path, searched))));
            } else {
                found.add_captures_files(|_| true);
            }
            traces.extend(its.into_iter().map(|trace| TraceFiles {
                metadata: first + trace.metadata,
                streams: trace.streams.iter().map(|file| first + file).collect(),
            }));
            all.append(found);
        }
        let Some((path, refusal)) = lacking else { return Ok((all, traces)) };
        // A file that is named by itself may have its streams beside it, so it is no whole trace.
        let is_alone = matches!(&all.entries[..], [only] if only.info.path == shown(path));
        if !traces.is_empty() || is_alone {
            return Err(refusal);
        }
        let trace = all.trace_by_content(path)?.ok_or(refusal)?;
        all.add_captures_files(|_| true);
        Ok((all, vec![trace]))
    }

    /// The files that `path` stands for.
    pub fn search(
        &self,
        path: &Path,
        progress: &mut dyn FnMut(f64),
    ) -> Result<(Found, Searched), Box<Problem>> {
        if path.is_dir() {
            let mut found = Found::of_folder(path, usize::MAX);
            if found.traces().is_empty() {
                self.open_archives(path, &mut found, progress)?;
            }
            return Ok((found, Searched::Folder));
        }
        let is_metadata = is_named_as_metadata(path);
        let root = path.parent().filter(|_| is_metadata).unwrap_or(path);
        if is_metadata && path.exists() {
            let folder = if root == Path::new("") { Path::new(".") } else { root };
            return Ok((Found::of_folder(folder, 1), Searched::Folder));
        }
        let Some(mut found) = self.archive(path, root, progress)? else {
            return Ok((Found::of_file(path)?, Searched::File));
        };
        if is_metadata {
            found.entries.retain(|entry| Path::new(entry.info.folder()) == root);
        }
        Ok((found, Searched::Archive))
    }

    /// The file at `path`, those in the folder, or those in the archive.
    pub fn streams(
        &self,
        path: &Path,
        metadata: &Path,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Found, Box<Problem>> {
        let mut found = if path.is_dir() {
            Found::of_folder(path, 1)
        } else {
            self.archive(path, path, progress)?.map_or_else(|| Found::of_file(path), Ok)?
        };
        let real = metadata.canonicalize().ok();
        found.entries.retain(|Entry { info, .. }| {
            let is_same = real.is_some() && Path::new(&info.path).canonicalize().ok() == real;
            !is_same && !is_metadata_name(info.name())
        });
        Ok(found)
    }

    /// If `path` is an archive or leads into one, its members at or under `root`.
    fn archive(
        &self,
        path: &Path,
        root: &Path,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Option<Found>, Box<Problem>> {
        let archive = path.ancestors().find(|part| part.is_file()).unwrap_or(path);
        let mut found = Found::of_file(archive)?;
        if !self.open_archives(archive, &mut found, progress)? {
            return path.metadata().map(|_| None).map_err(|cause| unreadable(path, &cause));
        }
        if archive != path {
            let is_under = |shown: &str| Path::new(shown).starts_with(root);
            found.entries.retain(|entry| is_under(&entry.info.path));
            found
                .problems
                .retain(|problem| is_under(&problem.file) || root.starts_with(&problem.file));
            if found.entries.is_empty() {
                let absent = || refusal(path, "the archive has no such file or folder");
                return Err(found.error().unwrap_or_else(absent));
            }
        }
        Ok(Some(found))
    }

    fn open_archives(
        &self,
        path: &Path,
        found: &mut Found,
        progress: &mut dyn FnMut(f64),
    ) -> Result<bool, Box<Problem>> {
        archives::open(found, &self.scratch, progress).map_err(|cause| unreadable(path, &cause))
    }
}

pub(super) fn is_named_as_metadata(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(is_metadata_name)
}

pub(super) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Box<Problem> {
    Box::new(Problem::unreadable(&shown(path), &cause.to_string()))
}

/// A refusal that giving the metadata by name may overcome.
pub(super) fn lacks_metadata(path: &Path, message: &str) -> Box<Problem> {
    let mut problem = refusal(path, message);
    problem.kind = ProblemKind::NoMetadata;
    problem
}

pub(super) fn refusal(path: &Path, message: &str) -> Box<Problem> {
    Box::new(Problem::new(
        Severity::Error,
        ProblemKind::File,
        &shown(path),
        ctf_metadata::Printable(message).to_string(),
    ))
}
