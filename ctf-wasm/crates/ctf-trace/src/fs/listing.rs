//! Listing the files under the paths that a user names.

use crate::discover::METADATA_NAMES;
use crate::{FileInfo, Problem, ProblemKind, Severity, TraceFiles, discover};
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use walkdir::WalkDir;

#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<FileInfo>,
    pub paths: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

impl Listing {
    pub fn add_traces(&mut self, path: &Path) -> Result<Vec<TraceFiles>, Box<Problem>> {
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

    pub fn add_streams<'a>(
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

    pub fn add_file(&mut self, path: &Path) -> Result<usize, Box<Problem>> {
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

pub(super) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Box<Problem> {
    Box::new(Problem::unreadable(&shown(path), &cause.to_string()))
}

pub(super) fn refusal(path: &Path, message: &str) -> Box<Problem> {
    Box::new(Problem::new(
        Severity::Error,
        ProblemKind::File,
        &shown(path),
        ctf_metadata::Printable(message).to_string(),
    ))
}
