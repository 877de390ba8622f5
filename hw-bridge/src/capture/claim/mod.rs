//! A capture's hold on its directory, from before the link opens until the end.
//!
//! An earlier capture there stays whole until this one has data. Until then, the report and the
//! rejected bytes of this one are kept apart from its own.

mod earlier;
mod lock;
mod runs;

pub use runs::RunFolders;

use super::disk::directory::TraceDirectory;
use super::disk::names::{LOCK, OWNER, PRIVATE, SUCCESSOR};
use super::disk::syncer::Syncer;
use anyhow::{Context, Result, bail, ensure};
use earlier::EarlierCapture;
use lock::DirectoryLock;
use runs::{RunRecord, is_part_of_live_capture};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub struct DirectoryClaim {
    pub directory: TraceDirectory,
    record: RunRecord,
    /// Where private files go while an earlier capture is still there.
    apart: Option<TraceDirectory>,
    given_metadata: Option<PathBuf>,
    had_capture: bool,
    /// Whether nothing was there, and nothing has been written yet.
    is_unused: bool,
    /// The outermost folder that had to be made for it.
    made: Option<PathBuf>,
    _lock: DirectoryLock,
}

impl DirectoryClaim {
    /// Fails if a capture into `path` would replace anything that it may not. `inputs` are the
    /// other files that it reads.
    pub fn new(
        path: &Path,
        force: bool,
        metadata: Option<&Path>,
        inputs: &[&Path],
    ) -> Result<Self> {
        let shown = path.display();
        let in_use = || {
            format!("another capture is writing into {shown}; end that, or name another with -o")
        };
        ensure!(!DirectoryLock::is_held(path) && !is_part_of_live_capture(path), in_use());
        let (record, syncer) = (RunRecord::first()?, Syncer::start()?);
        let check = || {
            let has_capture = has_capture(path, force)?;
            let earlier =
                if has_capture { EarlierCapture::find(path) } else { EarlierCapture::default() };
            if let Some(input) = inputs.iter().chain(&metadata).find(|it| earlier.includes(it)) {
                bail!(
                    "{} is part of the capture that --force would replace; name a new directory with -o",
                    input.display()
                );
            }
            Ok(has_capture)
        };
        check()?;
        let is_missing = |folder: &&Path| *folder != Path::new("") && !folder.exists();
        let made = path.ancestors().take_while(is_missing).last().map(Path::to_owned);
        let lock = DirectoryLock::take(path)
            .with_context(|| format!("cannot create the trace directory {shown}"))?
            .with_context(in_use)?;
        // Another capture may have come and gone before the lock was had.
        let has_capture = check()?;
        let directory = TraceDirectory::create(path, syncer)?;
        fs::remove_dir_all(directory.private(SUCCESSOR)).ok();
        Ok(Self {
            apart: has_capture.then(|| directory.apart(SUCCESSOR)).transpose()?,
            directory,
            record,
            given_metadata: metadata.map(Path::to_owned),
            had_capture: has_capture,
            is_unused: !has_capture,
            made,
            _lock: lock,
        })
    }

    /// Call it once the link is open. An earlier capture with no data is replaced at once.
    pub fn begin(&mut self) -> Result<()> {
        self.is_unused = false;
        match self.apart {
            None => self.record.write(&self.directory),
            Some(_) if EarlierCapture::find(self.directory.path()).has_data => Ok(()),
            Some(_) => self.take_over(),
        }
    }

    pub fn runs(&self) -> RunFolders {
        RunFolders::new(self.directory.clone(), self.record.clone())
    }

    /// Whether an earlier capture is still there, so that no trace may be written.
    pub fn is_waiting(&self) -> bool {
        self.apart.is_some()
    }

    /// Where the report and the rejected bytes go for now.
    pub fn report_directory(&self) -> &TraceDirectory {
        self.apart.as_ref().unwrap_or(&self.directory)
    }

    /// Removes the earlier capture.
    pub fn take_over(&mut self) -> Result<()> {
        let Self { directory, record, given_metadata, .. } = self;
        EarlierCapture::find(directory.path()).remove(given_metadata.as_deref())?;
        record.write(directory)?;
        let apart = directory.private(SUCCESSOR);
        for entry in fs::read_dir(&apart).into_iter().flatten().flatten() {
            fs::rename(entry.path(), directory.private(&entry.file_name().to_string_lossy())).ok();
        }
        fs::remove_dir_all(apart).ok();
        self.apart = None;
        Ok(())
    }

    /// Removes what was written for a capture of nothing, so that the same command can be tried again.
    pub fn abandon(&mut self) {
        if self.is_waiting() {
            fs::remove_dir_all(self.directory.private(SUCCESSOR)).ok();
            return;
        }
        self.directory.clear();
        // If the user's own files are left, the folder stays marked as a capture, so --force still works.
        let (path, syncer) = (self.directory.path(), self.directory.syncer.clone());
        if self.had_capture && fs::read_dir(path).is_ok_and(|mut rest| rest.next().is_some()) {
            TraceDirectory::create(path, syncer).and_then(|kept| self.record.write(&kept)).ok();
        }
        let is_made = |folder: &&Path| self.made.as_ref().is_some_and(|it| folder.starts_with(it));
        for folder in self.directory.path().ancestors().take_while(is_made) {
            fs::remove_dir(folder).ok();
        }
    }
}

impl Drop for DirectoryClaim {
    fn drop(&mut self) {
        if self.is_unused {
            self.abandon();
        }
        // This fails, and so keeps the rejected bytes, if bytes came and none were valid.
        fs::remove_dir(self.directory.private(SUCCESSOR)).ok();
        fs::remove_file(self.directory.private(OWNER)).ok();
    }
}

/// Whether there is an earlier capture at `path`. It fails if there is anything that must stay as it is.
fn has_capture(path: &Path, force: bool) -> Result<bool> {
    let shown = path.display();
    let has_more_than = |folder: &Path, names: &[&str]| match fs::read_dir(folder) {
        Ok(entries) => Ok(entries.flatten().any(|it| names.iter().all(|n| it.file_name() != *n))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => bail!("cannot capture into {shown}: {error}; name a new directory with -o"),
    };
    // A bridge that is killed while it waits for its link leaves only these.
    if !has_more_than(path, &[PRIVATE])? && !has_more_than(&path.join(PRIVATE), &[LOCK, OWNER])? {
        return Ok(false);
    }
    ensure!(
        path.join(PRIVATE).is_dir(),
        "{shown} already exists and is not an earlier capture; name a new directory with -o"
    );
    ensure!(
        force,
        "{shown} already holds a capture; name a new directory with -o, or add --force to replace it"
    );
    Ok(true)
}
