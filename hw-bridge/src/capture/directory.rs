//! The trace directory that a capture writes.
//!
//! Readers take every visible file for a stream, so all else goes under `.hw-bridge`. A stream file
//! only ever grows by whole packets.

use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const PRIVATE: &str = ".hw-bridge";
const REPORT: &str = "report.json";
const REJECTED: &str = "rejected.bin";
const STREAM_PREFIX: &str = "stream_";
/// Packets wait in memory until there are this many bytes of them, or until a flush.
const PENDING_BYTES: usize = 256 << 10;
/// Rejected bytes beyond this many are only counted.
const KEPT_REJECTED_BYTES: usize = 1 << 20;

/// A file that is only open while it is written, since a capture can have thousands.
struct Appender {
    path: PathBuf,
    pending: Vec<u8>,
}

impl Appender {
    fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let append = || {
            let mut file = File::options().create(true).append(true).open(&self.path)?;
            let whole = file.metadata()?.len();
            file.write_all(&self.pending).inspect_err(|_| drop(file.set_len(whole)))
        };
        let appended = append().with_context(|| {
            format!("cannot write {}; it keeps its whole packets", self.path.display())
        });
        self.pending.clear();
        appended
    }
}

pub struct Directory {
    path: PathBuf,
    streams: Vec<Appender>,
    pending_bytes: usize,
    rejected: Appender,
    rejected_room: usize,
}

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

    /// Creates the directory with its metadata. Of an earlier capture, it removes what that wrote.
    pub fn create(path: &Path, metadata: &[u8]) -> Result<Self> {
        let private = path.join(PRIVATE);
        let prepare = || {
            if private.is_dir() {
                for entry in fs::read_dir(path)? {
                    let entry = entry?;
                    if entry.file_name().as_encoded_bytes().starts_with(STREAM_PREFIX.as_bytes()) {
                        fs::remove_file(entry.path())?;
                    }
                }
                fs::remove_dir_all(&private)?;
            }
            fs::create_dir_all(&private)?;
            fs::write(path.join("metadata"), metadata)
        };
        prepare()
            .with_context(|| format!("cannot create the trace directory {}", path.display()))?;
        let rejected = Appender { path: private.join(REJECTED), pending: Vec::new() };
        Ok(Self {
            path: path.to_owned(),
            streams: Vec::new(),
            pending_bytes: 0,
            rejected,
            rejected_room: KEPT_REJECTED_BYTES,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rejected_path(&self) -> &Path {
        &self.rejected.path
    }

    /// Adds a stream, whose index is the number of those before it, and returns its file's name.
    pub fn add_stream(&mut self, class_id: u64, instance: Option<u64>) -> String {
        let name = format!(
            "{STREAM_PREFIX}{class_id}{}",
            instance.map_or(String::new(), |id| format!("_{id}"))
        );
        self.streams.push(Appender { path: self.path.join(&name), pending: Vec::new() });
        name
    }

    pub fn write_packet(&mut self, stream: usize, packet: &[u8]) -> Result<()> {
        self.streams[stream].pending.extend_from_slice(packet);
        self.pending_bytes += packet.len();
        if self.pending_bytes >= PENDING_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn keep_rejected(&mut self, bytes: &[u8]) {
        let kept = &bytes[..bytes.len().min(self.rejected_room)];
        self.rejected_room -= kept.len();
        self.rejected.pending.extend_from_slice(kept);
    }

    pub fn flush(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        self.streams.iter_mut().chain([&mut self.rejected]).try_for_each(Appender::flush)
    }

    pub fn write_report(&self, report: &impl serde::Serialize) -> Result<()> {
        let path = self.path.join(PRIVATE).join(REPORT);
        let text = serde_json::to_string_pretty(report)? + "\n";
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Removes a directory that nothing was captured into, so that the same command can be tried again.
    pub fn remove(self) {
        fs::remove_file(self.path.join("metadata")).ok();
        fs::remove_dir_all(self.path.join(PRIVATE)).ok();
        fs::remove_dir(&self.path).ok();
    }
}
