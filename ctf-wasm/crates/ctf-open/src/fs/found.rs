//! Files on disk that have been listed, and the problems of listing them.

use super::files::{Files, Location, Store};
use crate::{
    NoTrace, Searched, TraceFiles, captured, discover, metadata_by_content, sniffed_lengths,
};
use ctf_capture::Seam;
use ctf_read::{FileInfo, Problem, ProblemKind, Request, Severity};
use std::collections::BTreeSet;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};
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

    /// Reads its first `length` bytes, and fails if it has fewer.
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

    /// Adds the files from the hidden folders of captures whose name `is_wanted`. They are listed
    /// last because the bridge writes them first, so they cover all the bytes listed before.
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
    pub fn error(&self) -> Option<Box<Problem>> {
        self.problems.iter().find(|its| its.severity == Severity::Error).cloned().map(Box::new)
    }
}

pub(super) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Box<Problem> {
    Box::new(Problem::unreadable(&shown(path), cause))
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
