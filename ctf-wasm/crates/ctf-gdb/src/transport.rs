//! The way to a GDB server.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// What carries the bytes.
pub trait Transport: Read + Write {
    /// Makes a read fail once it has waited this long.
    fn wait_at_most(&self, time: Duration) -> io::Result<()>;
}

impl Transport for TcpStream {
    fn wait_at_most(&self, time: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(time))
    }
}
