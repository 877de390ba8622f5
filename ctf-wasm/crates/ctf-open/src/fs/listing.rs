//! Listing the files under the paths that a user names.

use super::archives;
use super::files::{Location, Store};
use super::scratch::Scratch;
use crate::discover::is_metadata_name;
use crate::{TraceFiles, captured, discover};
use ctf_capture::Seam;
use ctf_read::{FileInfo, Problem, ProblemKind, Severity};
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

    /// Adds what captures keep beside these files in hidden folders, if its name `is_wanted`. The seams
    /// of all the bytes that have been listed are there by now, and then the packets that they name.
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

    /// What to do about having no metadata.
    fn advice(&self) -> String {
        let named = |fits: fn(&str) -> bool| {
            self.entries
                .iter()
                .find(|entry| fits(&entry.info.name().to_lowercase()))
                .map(|its| &its.info.path)
        };
        let is_yaml = |name: &str| name.ends_with(".yaml") || name.ends_with(".yml");
        let is_near = |name: &str| name.contains("metadata") || name.ends_with(".tsdl");
        match (named(is_near), named(is_yaml)) {
            (Some(near), yaml) if yaml != Some(near) => {
                format!("if it is {near}, rename that or give it to --metadata")
            }
            (_, Some(yaml)) => format!(
                "if {yaml} is barectf's configuration, `barectf generate` writes one from it"
            ),
            _ => "if it is elsewhere, add --metadata FILE".into(),
        }
    }

    /// An error that may be why nothing was found, or else `message`.
    fn explain(self, path: &Path, message: &str) -> Box<Problem> {
        let error = self.problems.into_iter().find(|problem| problem.severity == Severity::Error);
        error.map_or_else(|| refusal(path, message), Box::new)
    }
}

/// Lists paths, and opens their archives into one scratch file.
#[derive(Default)]
pub(super) struct Lister {
    scratch: Arc<Scratch>,
}

impl Lister {
    /// Files that hold at least one trace, or none if `path` is some other file.
    pub fn traces(
        &self,
        path: &Path,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Option<Found>, Box<Problem>> {
        let is_metadata = is_named_as_metadata(path);
        let root = match path.parent() {
            Some(parent) if is_metadata && !path.is_dir() => parent,
            _ => path,
        };
        let (mut found, place) = if path.is_dir() {
            let mut found = Found::of_folder(path, usize::MAX);
            if found.traces().is_empty() {
                self.open_archives(path, &mut found, progress)?;
            }
            (found, "this folder or under it")
        } else if is_metadata && path.exists() {
            let folder = if root == Path::new("") { Path::new(".") } else { root };
            (Found::of_folder(folder, 1), "this folder")
        } else {
            let Some(mut found) = self.archive(path, root, progress)? else { return Ok(None) };
            if is_metadata {
                found.entries.retain(|entry| Path::new(entry.info.folder()) == root);
            }
            (found, "this archive")
        };
        if found.traces().is_empty() {
            let advice = found.advice();
            return Err(
                found.explain(path, &format!("no file named `metadata` is in {place}; {advice}"))
            );
        }
        found.add_captures_files(|_| true);
        Ok(Some(found))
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
                return Err(found.explain(path, "the archive has no such file or folder"));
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

pub(super) fn refusal(path: &Path, message: &str) -> Box<Problem> {
    Box::new(Problem::new(
        Severity::Error,
        ProblemKind::File,
        &shown(path),
        ctf_metadata::Printable(message).to_string(),
    ))
}
