//! A file, a pipe or standard input.

use super::connector::unless_silent;
use super::{
    ConnectError, Connection, Connector, LinkFlag, LinkInfo, LinkSettings, Queueing, ReadOutcome,
    ReadQueue, RingDump,
};
use anyhow::{Result, anyhow};
use clap::Args;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
#[group(skip)]
pub struct FileFlag {
    /// A file of raw bytes, or - for standard input
    #[arg(long, value_name = "PATH", group = "link")]
    #[arg(conflicts_with_all = ["commands", "uart", "usb_options"])]
    file: Option<PathBuf>,
}

impl LinkFlag for FileFlag {
    fn connector(&self, shared: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>> {
        let Some(path) = self.path() else { return Ok(None) };
        let is_standard_input = self.file.as_deref() != Some(path);
        Ok(Some(Box::new(FileConnector {
            path: path.into(),
            is_standard_input,
            ring: shared.ring.clone(),
        })))
    }
}

impl FileFlag {
    pub fn path(&self) -> Option<&Path> {
        let path = self.file.as_deref()?;
        Some(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })
    }
}

struct FileConnector {
    path: PathBuf,
    is_standard_input: bool,
    ring: Option<RingDump>,
}

impl Connector for FileConnector {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError> {
        if self.is_standard_input {
            return Ok(Box::new(FileConnection::Ready(Box::new(io::stdin()))));
        }
        let name = self.path.display();
        let failure = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => ConnectError::Absent(anyhow!("cannot open {name}: {error}")),
            _ => ConnectError::Unusable(anyhow!("cannot open {name}: {error}")),
        };
        let kind = self.path.metadata().map_err(failure)?;
        if kind.is_dir() {
            return Err(anyhow!("{name} is a folder; --file takes one file of raw bytes").into());
        }
        if let Some(ring) = &self.ring {
            return Ok(ring.open(File::open(&self.path).map_err(failure)?));
        }
        Ok(Box::new(match kind.is_file() {
            true => FileConnection::Ready(Box::new(File::open(&self.path).map_err(failure)?)),
            false => FileConnection::Later(self.path.clone()),
        }))
    }

    fn info(&self) -> LinkInfo {
        let is_stored = self.path.is_file();
        let (name, file) = match self.is_standard_input {
            true => ("standard input".into(), None),
            false => (self.path.display().to_string(), is_stored.then(|| self.path.clone())),
        };
        // A read from a silent pipe cannot always be cut short, and needs no cleaning up.
        let closing_time = Duration::from_millis(if is_stored { 10_000 } else { 200 });
        LinkInfo {
            is_live: !is_stored,
            file,
            closing_time,
            ..LinkInfo::new(name, Queueing::Stored)
        }
    }
}

#[cfg(unix)]
trait Pollable: Read + Send + std::os::fd::AsFd {}
#[cfg(not(unix))]
trait Pollable: Read + Send {}

impl Pollable for File {}
impl Pollable for io::Stdin {}

/// Whether bytes are there within `READ_TIMEOUT`, or `None` if only a read can tell.
#[cfg(unix)]
fn await_bytes(input: &dyn Pollable) -> Option<bool> {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut files = [PollFd::from_borrowed_fd(input.as_fd(), PollFlags::IN)];
    match poll(&mut files, Some(&super::READ_TIMEOUT.try_into().ok()?)) {
        // macOS cannot poll a device.
        Ok(_) if files[0].revents().contains(PollFlags::NVAL) => None,
        Ok(ready) => Some(ready > 0),
        Err(error) => (error == rustix::io::Errno::INTR).then_some(false),
    }
}

#[cfg(not(unix))]
fn await_bytes(_: &dyn Pollable) -> Option<bool> {
    None
}

enum FileConnection {
    Ready(Box<dyn Pollable>),
    /// Opening a named pipe waits for its writer, which must not keep Ctrl-C from working.
    Later(PathBuf),
}

impl Connection for FileConnection {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        let input = match self {
            Self::Ready(input) => input,
            Self::Later(path) => {
                queue.expect_reader(None);
                *self = Self::Ready(Box::new(File::open(path)?));
                return Ok(ReadOutcome::Nothing);
            }
        };
        match await_bytes(&**input) {
            Some(true) => {}
            Some(false) => return Ok(ReadOutcome::Nothing),
            None => queue.expect_reader(None),
        }
        let mut buffer = queue.spare();
        match unless_silent(input.read(&mut buffer))? {
            Some(0) => Ok(ReadOutcome::End),
            Some(count) => {
                queue.push_buffer(buffer, count);
                Ok(ReadOutcome::Bytes)
            }
            None => {
                // Only a pipe that was left non-blocking gets here.
                queue.recycle(buffer);
                std::thread::sleep(Duration::from_millis(1));
                Ok(ReadOutcome::Nothing)
            }
        }
    }

    fn needs_draining(&self) -> bool {
        false
    }
}
