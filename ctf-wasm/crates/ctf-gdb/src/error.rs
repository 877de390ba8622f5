use ctf_core::limits;
use std::io;
use std::time::Duration;

/// For each request and all that it takes to get its reply.
pub(crate) const REPLY_TIME: Duration = Duration::from_secs(limits::GDB_REPLY_SECONDS);

const ADVICE: &str = "A GDB server takes one debugger at a time, so detach any other. \
    Check also that this is its GDB port, and not that for telnet or RTT";

/// Why a server is of no use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GdbError {
    /// Nothing listens there.
    #[error(
        "{0}. Start a GDB server for the probe first. The usual ports are 3333 for OpenOCD and pyOCD, \
         2331 for J-Link, 1337 for probe-rs, and 1234 for QEMU's -s"
    )]
    NoServer(io::Error),
    /// It is silent.
    #[error("no reply came within {} s. {ADVICE}", REPLY_TIME.as_secs())]
    NoReply,
    /// It has hung up.
    #[error("the server closed the connection. {ADVICE}, and that it has a target")]
    Closed,
    /// It breaks the protocol, as this says.
    #[error("{0}; is this the port of a GDB server?")]
    Garbled(&'static str),
    /// One of its packets is over the size limit.
    #[error("a reply is over the limit of {} KiB; is this the port of a GDB server?", limits::GDB_PACKET_BYTES >> 10)]
    TooLong,
    /// It replies, but the reading would hardly end.
    #[error(
        "at {0:#x}, the server gives under {least} bytes a second; raise the probe's speed, \
         or dump the buffer with a debugger and use `hw-bridge capture --file`",
        least = limits::GDB_BYTES_PER_SECOND
    )]
    TooSlow(u64),
    /// The caller has asked to stop.
    #[error("the reading was interrupted")]
    Interrupted,
}

impl From<io::Error> for GdbError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Self::NoReply,
            _ => Self::Closed,
        }
    }
}

pub(crate) type Result<T, E = GdbError> = std::result::Result<T, E>;
