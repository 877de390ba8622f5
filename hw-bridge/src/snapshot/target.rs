//! A target behind a GDB server, which is only read.
//!
//! It sends neither `?` nor `D`. To those, some servers remove breakpoints or let the target run.

use super::packets::{PacketLink, from_hex};
use crate::link::Address;
use anyhow::{Context, Result, anyhow, bail, ensure};
use ctf_metadata::Printable;
use std::net::TcpStream;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const CONNECT_TIME: Duration = Duration::from_secs(2);
/// The bytes of one read: for a server that states no size, and for any.
const READ_BYTES: (u64, u64) = (128, 4096);
/// `$`, `#` and the checksum.
const FRAME_BYTES: u64 = 4;
const SIGINT: u8 = 2;

pub struct Target<'a> {
    interrupted: &'a AtomicBool,
    link: PacketLink,
    read_bytes: u64,
    /// Whether it is known to have run until this connection halted it.
    pub was_running: bool,
}

/// The server's answer for the first address that it cannot read.
pub struct Unreadable {
    pub address: u64,
    pub reply: String,
}

/// The signal of a stop reply.
fn signal_of(packet: &[u8]) -> Option<u8> {
    let [b'S' | b'T', high, low, ..] = *packet else { return None };
    from_hex(&[high, low])?.pop()
}

impl<'a> Target<'a> {
    pub fn connect(address: &Address, interrupted: &'a AtomicBool) -> Result<Self> {
        let places = address.resolve().context("its name is not known")?;
        let mut tries = places.iter().map(|place| TcpStream::connect_timeout(place, CONNECT_TIME));
        let first = tries.next().context("its name has no address")?;
        let stream = first.or_else(|error| tries.find_map(Result::ok).ok_or(error)).map_err(|error| {
            anyhow!(
                "{error}. Start a GDB server for the probe first. The usual ports are 3333 for OpenOCD and pyOCD, \
                 2331 for J-Link, 1337 for probe-rs, and 1234 for QEMU's -s"
            )
        })?;
        let link = PacketLink::new(stream)?;
        let mut target = Self { interrupted, link, read_bytes: READ_BYTES.0, was_running: false };
        let features = target.ask("qSupported")?;
        let size = String::from_utf8_lossy(&features)
            .split(';')
            .find_map(|feature| u64::from_str_radix(feature.strip_prefix("PacketSize=")?, 16).ok());
        if let Some(size) = size {
            // Whole words, which some probes read faster.
            target.read_bytes = (size.saturating_sub(FRAME_BYTES) / 8 * 4).clamp(4, READ_BYTES.1);
        }
        Ok(target)
    }

    /// A server that halts the target for a new connection may say so at once, unasked.
    fn ask(&mut self, request: &str) -> Result<Vec<u8>> {
        self.link.send(request)?;
        loop {
            let packet = self.link.receive()?;
            let is_console_text = packet.strip_prefix(b"O").and_then(from_hex).is_some();
            match signal_of(&packet) {
                Some(signal) => self.was_running |= signal == SIGINT,
                None if is_console_text => {}
                None => return Ok(packet),
            }
        }
    }

    pub fn read(&mut self, range: Range<u64>) -> Result<Result<Vec<u8>, Unreadable>> {
        let mut bytes = Vec::new();
        loop {
            let address = range.start + bytes.len() as u64;
            let count = (range.end - address).min(self.read_bytes);
            if count == 0 {
                return Ok(Ok(bytes));
            }
            ensure!(!self.interrupted.load(Ordering::Relaxed), "the reading was interrupted");
            // A reply may have fewer bytes than were asked for.
            let reply = self.ask(&format!("m{address:x},{count:x}"))?;
            match from_hex(&reply).filter(|more| !more.is_empty()) {
                Some(more) if more.len() as u64 <= count => bytes.extend(more),
                Some(_) => bail!("a reply has more bytes than were asked for; is it a GDB server?"),
                None => {
                    let reply = String::from_utf8_lossy(&reply[..reply.len().min(80)]);
                    return Ok(Err(Unreadable { address, reply: Printable(&reply).to_string() }));
                }
            }
        }
    }

    /// For a server that has left the target running.
    pub fn halt(&mut self) -> Result<()> {
        self.link.interrupt()?;
        self.was_running = true;
        while signal_of(&self.link.receive()?).is_none() {}
        Ok(())
    }

    pub fn resume(mut self) -> Result<()> {
        self.link.send("c")?;
        self.link.await_acknowledgement()
    }
}
