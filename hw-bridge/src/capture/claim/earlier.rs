//! What an earlier capture wrote, which is all that `--force` removes.

use super::lock::DirectoryLock;
use super::runs::{RunRecord, named, split_name};
use crate::capture::disk::names::{
    LOCK, MANIFEST, METADATA, OWNER, PRIVATE, REPORT, RESERVE, RUN_RECORD, SUCCESSOR, WINDOW_PREFIX,
};
use crate::capture::disk::stream_file::{PARTS_SUFFIX, part_suffix};
use anyhow::{Context, Result};
use ctf_capture::StreamKey;
use ctf_open::fs::read_private;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The part of `report.json` that names files.
#[derive(Default, Deserialize)]
#[serde(default)]
struct EarlierReport {
    ending: Option<String>,
    accepted_bytes: u64,
    trigger: Option<serde::de::IgnoredAny>,
    traces: Vec<ReportedTrace>,
}

#[derive(Deserialize)]
struct ReportedTrace {
    directory: String,
    streams: Vec<ReportedStream>,
}

#[derive(Deserialize)]
struct ReportedStream {
    file: String,
}

#[derive(Default)]
pub struct EarlierCapture {
    /// Its streams and private files, in all its folders.
    files: Vec<PathBuf>,
    /// The metadata of its runs, which a user may well give to the next capture.
    metadata: Vec<PathBuf>,
    /// Its later runs and its windows.
    folders: Vec<PathBuf>,
    pub has_data: bool,
}

impl EarlierCapture {
    pub fn find(first: &Path) -> Self {
        let report = read_private(&first.join(PRIVATE).join(REPORT));
        let report: EarlierReport = serde_json::from_slice(&report).unwrap_or_default();
        let mut earlier = Self { has_data: report.accepted_bytes > 0, ..Self::default() };
        for folder in later_runs(first, &report) {
            if !DirectoryLock::is_held(&folder) {
                earlier.add(&folder, FolderKind::LaterRun, &report);
            }
        }
        earlier.add(first, FolderKind::First, &report);
        earlier
    }

    fn add(&mut self, folder: &Path, kind: FolderKind, report: &EarlierReport) {
        let names = WrittenNames::of(folder, kind, report);
        for (name, path) in entries(folder) {
            let Some(name) = name.filter(|name| names.has(name)) else { continue };
            self.has_data |= name != METADATA;
            if path.is_dir() {
                if kind == FolderKind::First && !path.is_symlink() && path.join(PRIVATE).is_dir() {
                    self.add(&path, FolderKind::Window, report);
                }
            } else if name == METADATA && kind != FolderKind::Window {
                self.metadata.push(path);
            } else {
                self.files.push(path);
            }
        }
        let is_successors =
            |name: &str| kind == FolderKind::First && [LOCK, OWNER, SUCCESSOR].contains(&name);
        let private = entries(&folder.join(PRIVATE));
        let private = private.filter(|(name, _)| !name.as_deref().is_some_and(is_successors));
        self.files.extend(private.map(|(_, path)| path));
        self.folders.extend((kind != FolderKind::First).then(|| folder.to_owned()));
    }

    /// Whether removing it would take the file at `path` too.
    pub fn includes(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        self.files.iter().any(|file| file.canonicalize().is_ok_and(|file| real.starts_with(file)))
    }

    /// A manifest is removed after the files that it lists, so that the next try can finish after a kill.
    pub fn remove(&self, given_metadata: Option<&Path>) -> Result<()> {
        let given = given_metadata.and_then(|path| path.canonicalize().ok());
        let is_given = |path: &Path| given.is_some() && path.canonicalize().ok() == given;
        for path in self.metadata.iter().filter(|path| !is_given(path)).chain(&self.files) {
            remove(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        for folder in &self.folders {
            fs::remove_dir(folder.join(PRIVATE)).and_then(|()| fs::remove_dir(folder)).ok();
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FolderKind {
    First,
    LaterRun,
    Window,
}

/// The names of what a capture has put in one folder.
struct WrittenNames {
    listed: BTreeSet<String>,
    /// Whether there is no full list, so that any name like a stream's or a window's counts.
    goes_by_form: bool,
    /// Whether a flight recorder may not have joined its parts.
    is_unfinished: bool,
}

impl WrittenNames {
    fn of(folder: &Path, kind: FolderKind, report: &EarlierReport) -> Self {
        let is_unfinished = report.ending.as_ref().is_none_or(|ending| ending == "failed");
        let private = folder.join(PRIVATE);
        let manifest = fs::read_to_string(private.join(MANIFEST));
        if manifest.is_ok() || private.join(RUN_RECORD).exists() {
            let listed = manifest.unwrap_or_default().lines().map(String::from).collect();
            return Self { listed, goes_by_form: false, is_unfinished };
        }
        // With no manifest there is the report, which is behind if the bridge was killed.
        let mut traces = report.traces.iter();
        let listed = if kind == FolderKind::First && report.trigger.is_some() {
            traces.map(|trace| trace.name().to_owned()).collect()
        } else {
            let is_own = |trace: &&ReportedTrace| {
                kind == FolderKind::First
                    || folder.file_name().is_some_and(|name| name == trace.name())
            };
            let streams = traces.find(is_own).into_iter().flat_map(|trace| &trace.streams);
            streams.map(|stream| stream.file.clone()).chain([METADATA.into()]).collect()
        };
        Self { listed, goes_by_form: is_unfinished, is_unfinished }
    }

    fn has(&self, name: &str) -> bool {
        let is_part_number = |suffix: &str| suffix.parse().is_ok_and(|n| part_suffix(n) == suffix);
        match name.rsplit_once('.').filter(|(_, suffix)| is_part_number(suffix)) {
            Some((stream, _)) if self.goes_by_form => is_stream_name(stream),
            Some((stream, _)) => {
                self.is_unfinished && self.listed.contains(&format!("{stream}{PARTS_SUFFIX}"))
            }
            None => {
                self.listed.contains(name)
                    || self.goes_by_form && (is_stream_name(name) || is_window_name(name))
            }
        }
    }
}

impl ReportedTrace {
    fn name(&self) -> &str {
        self.directory.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default()
    }
}

fn later_runs(first: &Path, report: &EarlierReport) -> Vec<PathBuf> {
    let (record, first) = (RunRecord::of(first), named(first));
    let name = first.file_name().unwrap_or_default().as_encoded_bytes();
    let number = |path: PathBuf| {
        let (_, number) = split_name(path.file_name()?).filter(|(stem, _)| *stem == name)?;
        (!path.is_symlink()).then(|| (number, path.clone()))
    };
    let parent = Path::new(".").join(first.parent().unwrap_or(Path::new("")));
    let numbered: BTreeMap<_, _> = entries(&parent).filter_map(|(_, path)| number(path)).collect();
    let mut folders = numbered.into_values().collect::<Vec<_>>();
    match record {
        Some(record) => {
            // A second folder of the same run is a user's copy.
            let mut latest = record.run;
            folders.retain(|folder| {
                let is_later = |its: &RunRecord| its.capture == record.capture && its.run > latest;
                let own = RunRecord::of(folder).filter(is_later).filter(|_| record.run == 1);
                own.map(|its| latest = its.run).is_some()
            });
        }
        None => {
            let listed: BTreeSet<_> =
                report.traces.iter().skip(1).map(ReportedTrace::name).collect();
            folders.retain(|folder| {
                let (name, private) =
                    (folder.file_name().unwrap_or_default(), folder.join(PRIVATE));
                // If it has any of these files, another capture has been made there since.
                let is_other =
                    [RUN_RECORD, REPORT, RESERVE].iter().any(|it| private.join(it).exists());
                listed.contains(&*name.to_string_lossy()) && private.is_dir() && !is_other
            });
        }
    }
    folders
}

/// The entries of a folder, each with its name if that is Unicode.
fn entries(folder: &Path) -> impl Iterator<Item = (Option<String>, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().into_string().ok(), entry.path()))
}

fn remove(path: &Path) -> io::Result<()> {
    let is_folder = path.is_dir() && !path.is_symlink();
    let removed = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn is_stream_name(name: &str) -> bool {
    name.strip_prefix(StreamKey::NAME_PREFIX).is_some_and(|ids| ids.splitn(2, '_').all(is_number))
}

fn is_window_name(name: &str) -> bool {
    name.strip_prefix(WINDOW_PREFIX).is_some_and(|rest| rest.splitn(2, "-run").all(is_number))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
