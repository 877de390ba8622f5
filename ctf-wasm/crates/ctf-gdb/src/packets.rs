//! The packets of GDB's remote serial protocol, as the "Overview" in its manual has them.

use crate::Transport;
use crate::error::{GdbError, REPLY_TIME, Result};
use ctf_core::limits::GDB_PACKET_BYTES;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::time::{Duration, Instant};

const MOST_RETRIES: u32 = 3;
const INTERRUPT: u8 = 3;

pub struct PacketLink {
    stream: BufReader<Box<dyn Transport>>,
    deadline: Instant,
    /// It is sent again if the server asks for that.
    last_request: Vec<u8>,
    retries: u32,
}

fn checksum(data: &[u8]) -> u8 {
    data.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}

impl PacketLink {
    /// As GDB does, it first acknowledges whatever the server may have sent. OpenOCD waits for that.
    pub fn new(stream: Box<dyn Transport>) -> Result<Self> {
        let (stream, deadline) = (BufReader::new(stream), Instant::now());
        let mut link = Self { stream, deadline, last_request: Vec::new(), retries: 0 };
        link.write(b"+")?;
        Ok(link)
    }

    pub fn send(&mut self, request: &str) -> Result<()> {
        self.begin(format!("${request}#{:02x}", checksum(request.as_bytes())).into_bytes())
    }

    pub fn interrupt(&mut self) -> Result<()> {
        self.begin(vec![INTERRUPT])
    }

    /// Waits no longer than this for what the last request brings.
    pub fn wait_at_most(&mut self, time: Duration) {
        self.deadline = self.deadline.min(Instant::now() + time);
    }

    fn begin(&mut self, request: Vec<u8>) -> Result<()> {
        (self.deadline, self.retries) = (Instant::now() + REPLY_TIME, 0);
        let sent = self.write(&request);
        self.last_request = request;
        sent
    }

    /// Waits until the server has taken a request that gets no reply.
    pub fn await_acknowledgement(&mut self) -> Result<()> {
        loop {
            match self.byte()? {
                b'+' => return Ok(()),
                b'-' => self.retry(&self.last_request.clone())?,
                _ => {}
            }
        }
    }

    /// The next packet, with its runs expanded.
    pub fn receive(&mut self) -> Result<Vec<u8>> {
        loop {
            match self.byte()? {
                b'-' => self.retry(&self.last_request.clone())?,
                // A notification is not acknowledged.
                b'%' => self.skip_notification()?,
                b'$' => match self.rest_of_packet()? {
                    Some(data) => return self.write(b"+").and_then(|()| expand(&data)),
                    None => self.retry(b"-")?,
                },
                _ => {}
            }
        }
    }

    /// A `%` in noise starts none, so a packet that follows is left to be read.
    fn skip_notification(&mut self) -> Result<()> {
        while self.peek()? != b'$' {
            if self.byte()? == b'#' {
                break;
            }
        }
        Ok(())
    }

    fn retry(&mut self, bytes: &[u8]) -> Result<()> {
        self.retries += 1;
        if self.retries > MOST_RETRIES {
            return Err(GdbError::Garbled("packets keep arriving damaged"));
        }
        self.write(bytes)
    }

    /// Its data, if its checksum is right.
    fn rest_of_packet(&mut self) -> Result<Option<Vec<u8>>> {
        let mut data = Vec::new();
        loop {
            match self.byte()? {
                b'#' => break,
                // No packet has this, so what came before it was cut short.
                b'$' => data.clear(),
                byte => data.push(byte),
            }
            if data.len() > GDB_PACKET_BYTES {
                return Err(GdbError::TooLong);
            }
        }
        let sum = from_hex(&[self.byte()?, self.byte()?]);
        Ok((sum == Some(vec![checksum(&data)])).then_some(data))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.stream.get_mut().write_all(bytes)?)
    }

    fn byte(&mut self) -> Result<u8> {
        self.peek().inspect(|_| self.stream.consume(1))
    }

    fn peek(&mut self) -> Result<u8> {
        if self.stream.buffer().is_empty() {
            let left = self.deadline.checked_duration_since(Instant::now());
            let left = left.filter(|left| !left.is_zero()).ok_or(GdbError::NoReply)?;
            self.stream.get_ref().wait_at_most(left)?;
        }
        match self.stream.fill_buf() {
            Err(error) if error.kind() == ErrorKind::Interrupted => self.peek(),
            bytes => bytes?.first().copied().ok_or(GdbError::Closed),
        }
    }
}

/// `x*N` stands for `x` and `N - 29` more.
fn expand(mut data: &[u8]) -> Result<Vec<u8>> {
    let mut plain = Vec::with_capacity(data.len());
    loop {
        data = match (data, plain.last()) {
            ([], _) => return Ok(plain),
            ([b'*', count @ 29..=126, rest @ ..], Some(&last)) => {
                plain.extend(std::iter::repeat_n(last, usize::from(count - 29)));
                rest
            }
            ([b'*', ..], _) => return Err(GdbError::Garbled("a reply has a run of nothing")),
            ([byte, rest @ ..], _) => {
                plain.push(*byte);
                rest
            }
        };
        if plain.len() > GDB_PACKET_BYTES {
            return Err(GdbError::TooLong);
        }
    }
}

pub fn from_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_chunks() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_as_the_manual_gives_them() {
        assert_eq!(expand(b"0* ").unwrap(), b"0000");
        assert_eq!(expand(b"0*\"00").unwrap(), b"00000000");
        assert!(expand(b"* ").is_err() && expand(b"0*").is_err() && expand(b"0*\x01").is_err());
        assert!(expand(&b"0*~".repeat(1000)).is_err());
    }
}
