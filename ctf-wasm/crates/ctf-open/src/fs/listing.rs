//! Listing the files under the paths that a user names.

use super::archives;
use super::found::{Entry, Found, refusal, shown, unreadable};
use super::scratch::Scratch;
use crate::discover::is_metadata_name;
use crate::{Searched, TraceFiles};
use ctf_read::Problem;
use std::path::Path;
use std::sync::Arc;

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
            return Ok((Found::of_folder(folder_of(path), 1), Searched::Folder));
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

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}
