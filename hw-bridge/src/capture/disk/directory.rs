//! One trace directory, and its private folder.

use super::names::{MANIFEST, METADATA, PRIVATE, WINDOW_PREFIX};
use super::syncer::Syncer;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct TraceDirectory {
    path: PathBuf,
    private: PathBuf,
    pub syncer: Syncer,
}

impl TraceDirectory {
    pub fn create(path: &Path, syncer: Syncer) -> Result<Self> {
        Self { path: path.to_owned(), private: path.join(PRIVATE), syncer }.made()
    }

    /// The same directory, with its private files set apart in a folder of this name.
    pub fn apart(&self, name: &str) -> Result<Self> {
        Self { private: self.private(name), ..self.clone() }.made()
    }

    fn made(self) -> Result<Self> {
        fs::create_dir_all(&self.private).with_context(|| {
            format!("cannot create the trace directory {}", self.path.display())
        })?;
        Ok(self)
    }

    /// Creates the folder of a trigger's window, in this run of the target. Both count from 1.
    pub fn create_window(&self, number: u32, run: u32) -> Result<Self> {
        let run = if run > 1 { format!("-run{run}") } else { String::new() };
        let name = format!("{WINDOW_PREFIX}{number:04}{run}");
        let path = self.path.join(&name);
        // The folder itself may exist, if the user left files in an earlier window.
        ensure!(!path.join(PRIVATE).exists(), "{} is not this capture's", path.display());
        self.list(&name);
        Self::create(&path, self.syncer.clone())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn private(&self, name: &str) -> PathBuf {
        self.private.join(name)
    }

    /// Reserves a name for a visible file. It fails if the file exists.
    pub fn take_name(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        ensure!(
            path.symlink_metadata().is_err(),
            "cannot write {}: it exists, and no capture wrote it; move it away",
            path.display()
        );
        self.list(name);
        Ok(path)
    }

    /// Adds a name to the manifest. That comes before the file, so that a kill leaves none out.
    pub fn list(&self, name: &str) {
        self.append(MANIFEST, format!("{name}\n").as_bytes());
    }

    /// Returns the size of the file. Other metadata that the user put there is renamed, not replaced.
    pub fn write_metadata(&self, bytes: &[u8]) -> Result<u64> {
        let path = self.path.join(METADATA);
        if !self.has_listed(METADATA) {
            if let Ok(theirs) = fs::read(&path) {
                if theirs == bytes || ctf_metadata::parse(&theirs).text.as_bytes() == bytes {
                    return Ok(theirs.len() as u64);
                }
                self.hide(&path)?;
            }
            self.list(METADATA);
        }
        self.replace(&path, bytes).map(|()| bytes.len() as u64)
    }

    fn hide(&self, metadata: &Path) -> Result<()> {
        let mut names = (1_u64..).map(|number| self.path.join(format!(".{METADATA}.{number}")));
        let hidden = names.find(|name| name.symlink_metadata().is_err());
        let (hidden, shown) = (hidden.unwrap_or_default(), metadata.display());
        fs::rename(metadata, &hidden).with_context(|| format!("cannot move {shown} away"))?;
        crate::say(format_args!(
            "warning: {shown} is not this capture's metadata, so it is now {}",
            hidden.display()
        ));
        Ok(())
    }

    fn has_listed(&self, name: &str) -> bool {
        let manifest = fs::read_to_string(self.private(MANIFEST)).unwrap_or_default();
        manifest.lines().any(|line| line == name)
    }

    /// Writes a file so that a reader sees all of the old one or all of the new.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let draft = self.private("draft");
        let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
        self.syncer.note(path);
        written
            .inspect_err(|_| drop(fs::remove_file(&draft)))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Adds to a private file, and ignores a failure, since the streams are whole without it.
    pub fn append(&self, name: &str, bytes: &[u8]) {
        self.try_append(name, bytes).ok();
    }

    /// Adds to a private file that readers of the streams need.
    pub fn try_append(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.private(name);
        let file = File::options().create(true).append(true).open(&path);
        let written = file.and_then(|mut file| file.write_all(bytes));
        self.syncer.note(&path);
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Removes all that the capture has written beside its streams.
    pub fn clear(&self) {
        if self.has_listed(METADATA) {
            fs::remove_file(self.path.join(METADATA)).ok();
        }
        fs::remove_dir_all(&self.private).ok();
    }
}
