//! The ways in which bytes reach the host.

mod address;
mod arguments;
mod commands;
mod file;
mod identity;
mod pump;
mod queue;
mod reader;
mod ring;
pub mod serial;
mod tcp;
mod udp;
pub mod usb;
mod vigil;
mod waiting;

pub use address::Address;
pub use arguments::Arguments;
pub use pump::{Arrival, Facts, Pump};
pub use ring::Ring;

use queue::{Queue, Queueing};
use std::io;
use std::time::Duration;

/// How long a read waits, and so how soon a request to stop is seen.
const READ_PATIENCE: Duration = Duration::from_millis(50);
/// How long a device has to take the start or stop bytes.
const SEND_PATIENCE: Duration = Duration::from_millis(500);

/// Where connections come from: a device to find, an address, a path.
trait Source: Send {
    fn connect(&mut self) -> Result<Box<dyn Connection>, Failure>;

    /// Complete only once it has connected, unless it listens.
    fn facts(&self) -> Facts;

    fn queueing(&self) -> Queueing;

    /// Whether another connection can follow one that ended.
    fn comes_back(&self) -> bool;

    /// Whether the capture starts without a connection, so that the peer can learn the port.
    fn listens(&self) -> bool {
        false
    }

    /// The longest that stopping may take.
    fn closing_time(&self) -> Duration {
        Duration::from_secs(10)
    }
}

/// An open link.
trait Connection: Send {
    /// Queues what arrives within about `READ_PATIENCE`.
    fn read(&mut self, queue: &Queue) -> io::Result<Reading>;

    fn send(&mut self, _bytes: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Whether the device sees where each `send` ends, so that a command needs no terminator.
    fn keeps_messages_apart(&self) -> bool {
        false
    }

    /// Whether what is not read before it closes is lost.
    fn needs_draining(&self) -> bool {
        true
    }

    /// Queues what it still holds, and leaves the device as it was found.
    fn close(&mut self, _queue: &Queue) {}
}

/// What one read gave.
#[derive(Debug, PartialEq, Eq)]
enum Reading {
    Bytes,
    Nothing,
    End,
}

/// Why there is no connection.
#[derive(Debug)]
enum Failure {
    /// Nothing is there, so waiting may help.
    Absent(anyhow::Error),
    /// It is there, but someone must do something about it.
    Unusable(anyhow::Error),
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Unusable(error)
    }
}

/// `None` if the read only timed out or was interrupted.
fn unless_silent(read: io::Result<usize>) -> io::Result<Option<usize>> {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match read {
        Ok(count) => Ok(Some(count)),
        Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => Ok(None),
        Err(error) => Err(error),
    }
}
