//! A pseudo-terminal that stands in for a board's UART.

use anyhow::{Context, Result};
use serialport::{SerialPort, TTYPort};
use std::io::{self, Write};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(50);

pub struct Pty {
    master: TTYPort,
    /// Held open, so that bytes wait for a reader instead of being lost.
    slave: TTYPort,
}

impl Pty {
    /// Returns it with the path to capture from.
    pub fn open() -> Result<(Self, String)> {
        let (master, slave) = TTYPort::pair().context("cannot create a pseudo-terminal")?;
        let path = slave.name().context("the pseudo-terminal has no name")?;
        Ok((Self { master, slave }, path))
    }
}

impl Write for Pty {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.master.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::TimedOut => {}
                result => return result,
            }
        }
    }

    /// Waits until all has been read: closing the master throws away what has not.
    fn flush(&mut self) -> io::Result<()> {
        // Bytes take a moment to reach the slave's queue, so one look at it is not enough.
        let mut empty_looks = 0;
        while empty_looks < 3 {
            std::thread::sleep(POLL);
            empty_looks = if self.slave.bytes_to_read()? == 0 { empty_looks + 1 } else { 0 };
        }
        Ok(())
    }
}
