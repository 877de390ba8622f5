//! What a kind of link implements.

use super::queue::{Queueing, ReadQueue};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// How long a read waits, and so how soon a request to stop is seen.
pub const READ_TIMEOUT: Duration = Duration::from_millis(50);
/// How long a device has to take the start or stop bytes.
pub const SEND_TIMEOUT: Duration = Duration::from_millis(500);

/// Makes the connections of one link: to a device, an address or a path.
pub trait Connector: Send {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError>;

    /// Complete only once it has connected, unless it listens.
    fn info(&self) -> LinkInfo;
}

/// How a link behaves.
#[derive(Clone, Debug)]
pub struct LinkInfo {
    pub name: String,
    /// Whether bytes arrive as they are sent, so that their times and silences mean something.
    pub is_live: bool,
    /// Whether packets can overtake one another.
    pub reorders: bool,
    /// The most that a UART can carry.
    pub bytes_per_second: Option<f64>,
    /// The regular file that is read, if it is one.
    pub file: Option<PathBuf>,
    pub queueing: Queueing,
    /// Whether another connection can follow one that ended.
    pub reconnects: bool,
    /// Whether the capture starts without a connection, so that the peer can learn the port.
    pub listens: bool,
    /// How long the reader may take to stop, before it is left behind.
    pub closing_time: Duration,
}

impl LinkInfo {
    /// A live link that keeps its bytes in order and ends with its first connection.
    pub fn new(name: String, queueing: Queueing) -> Self {
        Self {
            name,
            is_live: true,
            reorders: false,
            bytes_per_second: None,
            file: None,
            queueing,
            reconnects: false,
            listens: false,
            closing_time: Duration::from_secs(10),
        }
    }
}

/// An open connection of a link.
pub trait Connection: Send {
    /// Queues what arrives within about `READ_TIMEOUT`.
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome>;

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
    fn close(&mut self, _queue: &ReadQueue) {}
}

/// What one read gave.
#[derive(Debug, PartialEq, Eq)]
pub enum ReadOutcome {
    Bytes,
    Nothing,
    End,
}

/// Why there is no connection.
#[derive(Debug)]
pub enum ConnectError {
    /// Nothing is there, so waiting may help.
    Absent(anyhow::Error),
    /// It is there, but someone must do something about it.
    Unusable(anyhow::Error),
}

impl From<anyhow::Error> for ConnectError {
    fn from(error: anyhow::Error) -> Self {
        Self::Unusable(error)
    }
}

/// `None` if the read only timed out or was interrupted.
pub fn unless_silent(read: io::Result<usize>) -> io::Result<Option<usize>> {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match read {
        Ok(count) => Ok(Some(count)),
        Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => Ok(None),
        Err(error) => Err(error),
    }
}
