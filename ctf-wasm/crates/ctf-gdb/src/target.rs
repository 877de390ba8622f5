//! A target behind a GDB server, which is only read.
//!
//! It sends neither `?` nor `D`. To those, some servers remove breakpoints or let the target run.

use crate::Transport;
use crate::error::{GdbError, REPLY_TIME, Result};
use crate::packets::{PacketLink, from_hex};
use ctf_core::limits;
use ctf_metadata::Printable;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const CONNECT_TIME: Duration = Duration::from_secs(2);
/// For what a server does at once, if it does it at all.
const PROMPT_TIME: Duration = Duration::from_millis(500);
/// It names a feature, as GDB does. Without one, probe-rs hangs up and pyOCD states no size.
const ASK_FEATURES: &str = "qSupported:swbreak+";
/// The bytes of one read: for a server that states no size, and for any.
const READ_BYTES: (u64, u64) = (128, 4096);
/// `$`, `#` and the checksum.
const FRAME_BYTES: u64 = 4;
const SIGINT: u8 = 2;

/// A connection to a GDB server.
pub struct Target<'a> {
    interrupted: &'a AtomicBool,
    link: PacketLink,
    read_bytes: u64,
    /// Whether it is known to have run until this connection halted it.
    pub was_running: bool,
}

/// The server's answer for the first address that it cannot read.
pub struct Unreadable {
    /// The address.
    pub address: u64,
    /// The answer, which is safe on a terminal.
    pub reply: String,
}

/// The signal of a stop reply.
fn signal_of(packet: &[u8]) -> Option<u8> {
    let [b'S' | b'T', high, low, ..] = *packet else { return None };
    from_hex(&[high, low])?.pop()
}

impl<'a> Target<'a> {
    /// Connects to the first of `places` that answers. Reading fails once `interrupted` is set.
    pub fn connect(places: &[SocketAddr], interrupted: &'a AtomicBool) -> Result<Self> {
        let mut stream = Err(io::ErrorKind::AddrNotAvailable.into());
        for place in places {
            stream = stream.or_else(|_: io::Error| TcpStream::connect_timeout(place, CONNECT_TIME));
        }
        let stream = stream.map_err(GdbError::NoServer)?;
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(REPLY_TIME))?;
        Self::over(stream, interrupted)
    }

    /// As [`Target::connect`], for a server that has been reached.
    pub fn over(transport: impl Transport + 'static, interrupted: &'a AtomicBool) -> Result<Self> {
        let link = PacketLink::new(Box::new(transport))?;
        let mut target = Self { interrupted, link, read_bytes: READ_BYTES.0, was_running: false };
        let features = target.ask(ASK_FEATURES)?;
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

    /// The bytes at these addresses.
    pub fn read(&mut self, range: Range<u64>) -> Result<Result<Vec<u8>, Unreadable>> {
        let (mut bytes, start) = (Vec::new(), Instant::now());
        loop {
            let address = range.start + bytes.len() as u64;
            let count = (range.end - address).min(self.read_bytes);
            if count == 0 {
                return Ok(Ok(bytes));
            }
            if self.interrupted.load(Ordering::Relaxed) {
                return Err(GdbError::Interrupted);
            }
            let earned = Duration::from_secs(bytes.len() as u64) / limits::GDB_BYTES_PER_SECOND;
            if start.elapsed() > REPLY_TIME + earned {
                return Err(GdbError::TooSlow(address));
            }
            // A reply may have fewer bytes than were asked for.
            let reply = self.ask(&format!("m{address:x},{count:x}"))?;
            match from_hex(&reply).filter(|more| !more.is_empty()) {
                Some(more) if more.len() as u64 <= count => bytes.extend(more),
                Some(_) => {
                    return Err(GdbError::Garbled("a reply has more bytes than were asked for"));
                }
                None => {
                    let reply = String::from_utf8_lossy(&reply[..reply.len().min(80)]);
                    return Ok(Err(Unreadable { address, reply: Printable(&reply).to_string() }));
                }
            }
        }
    }

    /// Asks to halt a target that the server has left running. Returns whether it is said to have
    /// halted, which OpenOCD says only to a client that has resumed it.
    pub fn halt(&mut self) -> Result<bool> {
        self.link.interrupt()?;
        self.link.wait_at_most(PROMPT_TIME);
        self.was_running = true;
        loop {
            match self.link.receive() {
                Ok(packet) if signal_of(&packet).is_some() => return Ok(true),
                Ok(_) => {}
                Err(GdbError::NoReply) => return Ok(false),
                Err(other) => return Err(other),
            }
        }
    }

    /// Lets the target run, and hangs up.
    pub fn resume(mut self) -> Result<()> {
        self.link.send("c")?;
        self.link.await_acknowledgement()
    }
}
