//! One trace directory.
//!
//! Readers take every visible file for a stream, so all else goes under `.hw-bridge`.

use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const PRIVATE: &str = ".hw-bridge";
const STREAM_PREFIX: &str = ctf_capture::StreamKey::NAME_PREFIX;
const WINDOW_PREFIX: &str = "window-";

#[derive(Clone)]
pub struct Directory(PathBuf);

impl Directory {
    /// Fails if a capture into `path` would replace anything that it may not.
    pub fn check(path: &Path, force: bool) -> Result<()> {
        let shown = path.display();
        match fs::read_dir(path).map(|mut entries| entries.next().is_none()) {
            Ok(true) => {}
            Ok(false) => {
                ensure!(
                    path.join(PRIVATE).is_dir(),
                    "{shown} already exists and is not an earlier capture; name a new directory with -o"
                );
                ensure!(
                    force,
                    "{shown} already holds a capture; name a new directory with -o, or add --force to replace it"
                );
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                bail!("cannot capture into {shown}: {error}; name a new directory with -o")
            }
        }
        Ok(())
    }

    /// Of an earlier capture there, it removes what that wrote.
    pub fn create(path: &Path) -> Result<Self> {
        let private = path.join(PRIVATE);
        let prepare = || {
            if private.is_dir() {
                for entry in fs::read_dir(path)? {
                    let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
                    if name == "metadata"
                        || name.as_encoded_bytes().starts_with(STREAM_PREFIX.as_bytes())
                    {
                        fs::remove_file(path)?;
                    } else if name.as_encoded_bytes().starts_with(WINDOW_PREFIX.as_bytes())
                        && !path.is_symlink()
                        && path.join(PRIVATE).is_dir()
                    {
                        Self::create(&path).map_err(io::Error::other)?.remove();
                    }
                }
                fs::remove_dir_all(&private)?;
            }
            fs::create_dir_all(&private)
        };
        prepare()
            .with_context(|| format!("cannot create the trace directory {}", path.display()))?;
        Ok(Self(path.to_owned()))
    }

    /// Creates the first of `DIR-2`, `DIR-3` and so on, from `DIR-number`, that may be written.
    pub fn create_sibling(&self, number: &mut u64, force: bool) -> Result<Self> {
        let base = if self.0.file_name().is_some() {
            self.0.components().collect()
        } else {
            self.0.canonicalize()?
        };
        loop {
            let mut path = base.clone().into_os_string();
            path.push(format!("-{number}"));
            *number += 1;
            if Self::check(path.as_ref(), force).is_ok() || !Path::new(&path).exists() {
                return Self::create(path.as_ref());
            }
        }
    }

    /// Creates the folder of a trigger's window, in this run of the target. Both count from 1.
    pub fn create_window(&self, number: u32, run: u32) -> Result<Self> {
        let run = if run > 1 { format!("-run{run}") } else { String::new() };
        Self::create(&self.0.join(format!("{WINDOW_PREFIX}{number:04}{run}")))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn private(&self, name: &str) -> PathBuf {
        self.0.join(PRIVATE).join(name)
    }

    /// Writes a file so that a reader sees all of the old one or all of the new.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let draft = self.private("draft");
        let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
        written
            .inspect_err(|_| drop(fs::remove_file(&draft)))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Adds to a private file. The capture matters more than these, so it goes on without them.
    pub fn append(&self, name: &str, bytes: &[u8]) {
        let file = File::options().create(true).append(true).open(self.private(name));
        file.and_then(|mut file| file.write_all(bytes)).ok();
    }

    /// Removes a directory that nothing was captured into, so that the same command can be tried again.
    pub fn remove(&self) {
        fs::remove_file(self.0.join("metadata")).ok();
        fs::remove_dir_all(self.0.join(PRIVATE)).ok();
        fs::remove_dir(&self.0).ok();
    }
}
