//! A file, a pipe or standard input.

use super::{Connection, Facts, Failure, Queue, Queueing, Reading, Ring, Source, unless_silent};
use anyhow::anyhow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct Input {
    pub path: PathBuf,
    pub ring: Option<Ring>,
}

impl Input {
    fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    fn is_stored(&self) -> bool {
        if self.is_standard_input() { Path::new("/dev/stdin") } else { &self.path }.is_file()
    }
}

impl Source for Input {
    fn connect(&mut self) -> Result<Box<dyn Connection>, Failure> {
        if self.is_standard_input() {
            return Ok(Box::new(Opened::Ready(Box::new(io::stdin()))));
        }
        let name = self.path.display();
        let failure = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Failure::Absent(anyhow!("cannot open {name}: {error}")),
            _ => Failure::Unusable(anyhow!("cannot open {name}: {error}")),
        };
        let kind = self.path.metadata().map_err(failure)?;
        if kind.is_dir() {
            return Err(anyhow!("{name} is a folder; --file takes one file of raw bytes").into());
        }
        if let Some(ring) = &self.ring {
            return Ok(ring.open(File::open(&self.path).map_err(failure)?));
        }
        Ok(Box::new(match kind.is_file() {
            true => Opened::Ready(Box::new(File::open(&self.path).map_err(failure)?)),
            false => Opened::Later(self.path.clone()),
        }))
    }

    fn facts(&self) -> Facts {
        let is_live = !self.is_stored();
        let (name, file) = match self.is_standard_input() {
            true => ("standard input".into(), None),
            false => (self.path.display().to_string(), (!is_live).then(|| self.path.clone())),
        };
        Facts { name, is_live, file, ..Facts::default() }
    }

    fn queueing(&self) -> Queueing {
        Queueing::Stored
    }

    fn comes_back(&self) -> bool {
        false
    }

    /// A read from a silent pipe cannot always be cut short, and there is nothing to clean up after it.
    fn closing_time(&self) -> Duration {
        Duration::from_millis(if self.is_stored() { 10_000 } else { 200 })
    }
}

#[cfg(unix)]
trait Stream: Read + Send + std::os::fd::AsFd {}
#[cfg(not(unix))]
trait Stream: Read + Send {}

impl Stream for File {}
impl Stream for io::Stdin {}

/// Whether bytes are there within `READ_PATIENCE`, or `None` if only a read can tell.
#[cfg(unix)]
fn await_bytes(input: &dyn Stream) -> Option<bool> {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut files = [PollFd::from_borrowed_fd(input.as_fd(), PollFlags::IN)];
    match poll(&mut files, Some(&super::READ_PATIENCE.try_into().ok()?)) {
        // macOS cannot poll a device.
        Ok(_) if files[0].revents().contains(PollFlags::NVAL) => None,
        Ok(ready) => Some(ready > 0),
        Err(error) => (error == rustix::io::Errno::INTR).then_some(false),
    }
}

#[cfg(not(unix))]
fn await_bytes(_: &dyn Stream) -> Option<bool> {
    None
}

enum Opened {
    Ready(Box<dyn Stream>),
    /// Opening a named pipe waits for its writer, which must not keep Ctrl-C from working.
    Later(PathBuf),
}

impl Connection for Opened {
    fn read(&mut self, queue: &Queue) -> io::Result<Reading> {
        let input = match self {
            Self::Ready(input) => input,
            Self::Later(path) => {
                queue.expect_reader(None);
                *self = Self::Ready(Box::new(File::open(path)?));
                return Ok(Reading::Nothing);
            }
        };
        match await_bytes(&**input) {
            Some(true) => {}
            Some(false) => return Ok(Reading::Nothing),
            None => queue.expect_reader(None),
        }
        let mut buffer = queue.spare();
        match unless_silent(input.read(&mut buffer))? {
            Some(0) => Ok(Reading::End),
            Some(count) => {
                queue.push_buffer(buffer, count);
                Ok(Reading::Bytes)
            }
            None => {
                // Only a pipe that was left non-blocking gets here.
                queue.recycle(buffer);
                std::thread::sleep(Duration::from_millis(1));
                Ok(Reading::Nothing)
            }
        }
    }

    fn needs_draining(&self) -> bool {
        false
    }
}
