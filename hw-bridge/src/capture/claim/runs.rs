//! The runs of one capture: `DIR`, and then `DIR-2`, `DIR-3` and so on, one for each restart.

use super::lock::DirectoryLock;
use crate::capture::disk::directory::TraceDirectory;
use crate::capture::disk::names::{PRIVATE, RUN_RECORD, WINDOW_REPORT};
use anyhow::{Context, Result};
use ctf_open::fs::read_private;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// What tells the folders of one capture from all others.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RunRecord {
    pub capture: String,
    /// From 1.
    pub run: u64,
}

impl RunRecord {
    pub fn first() -> Result<Self> {
        let mut id = [0; 16];
        getrandom::fill(&mut id).ok().context("the system gives no random numbers")?;
        Ok(Self { capture: format!("{:032x}", u128::from_le_bytes(id)), run: 1 })
    }

    pub fn of(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&read_private(&folder.join(PRIVATE).join(RUN_RECORD))).ok()
    }

    pub fn write(&self, directory: &TraceDirectory) -> Result<()> {
        let text = serde_json::to_string(self)? + "\n";
        directory.replace(&directory.private(RUN_RECORD), text.as_bytes())
    }
}

/// Makes the folders of later runs.
pub struct RunFolders {
    first: TraceDirectory,
    latest: RunRecord,
    /// The number in the latest folder's name. It passes the run's number when a name is in use.
    number: u64,
}

impl RunFolders {
    pub fn new(first: TraceDirectory, record: RunRecord) -> Self {
        Self { first, latest: record, number: 1 }
    }

    /// Creates the next folder whose name is free.
    pub fn create_next(&mut self) -> Result<TraceDirectory> {
        let first = named(self.first.path());
        self.latest.run += 1;
        loop {
            self.number += 1;
            let mut path = first.clone().into_os_string();
            path.push(format!("-{}", self.number));
            let path = Path::new(&path);
            let is_empty = || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
            // Of two captures that find it free, only one can make its private folder.
            let made = match path.symlink_metadata() {
                Ok(_) if !is_empty() => continue,
                _ => fs::create_dir_all(path).and_then(|()| fs::create_dir(path.join(PRIVATE))),
            };
            if made.is_err_and(|error| error.kind() == std::io::ErrorKind::AlreadyExists) {
                continue;
            }
            let directory = TraceDirectory::create(path, self.first.syncer.clone())?;
            return self.latest.write(&directory).map(|()| directory);
        }
    }
}

/// The same folder, by a path that ends in its name.
pub fn named(folder: &Path) -> PathBuf {
    match folder.file_name() {
        Some(_) => folder.components().collect(),
        None => folder.canonicalize().unwrap_or_else(|_| folder.to_owned()),
    }
}

/// The name of the first folder and the number, if `name` is like that of a later run.
pub fn split_name(name: &OsStr) -> Option<(&[u8], u64)> {
    let name = name.as_encoded_bytes();
    let hyphen = name.iter().rposition(|&byte| byte == b'-')?;
    Some((&name[..hyphen], str::from_utf8(&name[hyphen + 1..]).ok()?.parse().ok()?))
}

/// Whether `folder` is a later run or a window of a capture that is under way. Only the first
/// directory is locked, since a capture can have more than a process can keep files open.
pub fn is_part_of_live_capture(folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else { return false };
    let Some(record) = RunRecord::of(&folder) else {
        return folder.join(PRIVATE).join(WINDOW_REPORT).exists()
            && folder.parent().is_some_and(DirectoryLock::is_held);
    };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let first = name.rsplit_once('-').map(|(first, _)| folder.with_file_name(first));
    first.is_some_and(|first| {
        RunRecord::of(&first).is_some_and(|its| its.capture == record.capture)
            && record.run > 1
            && DirectoryLock::is_held(&first)
    })
}
