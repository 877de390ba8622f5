//! UDP datagrams, from any sender.

use super::address::Address;
use super::{Connection, Facts, Failure, Queue, Queueing, READ_PATIENCE, Reading, Source};
use anyhow::{Context, Result};
use socket2::SockRef;
use std::io;
use std::net::{SocketAddr, UdpSocket};

const LARGEST_DATAGRAM: usize = 64 << 10;
/// What overflows the system's buffer is lost uncounted, so ask for a large one.
const SYSTEM_BUFFER_BYTES: usize = 4 << 20;

pub struct Udp {
    socket: UdpSocket,
    address: SocketAddr,
}

impl Udp {
    pub fn bind(address: &Address) -> Result<Self> {
        let socket = address.bind(|addresses| UdpSocket::bind(addresses))?;
        socket.set_read_timeout(Some(READ_PATIENCE))?;
        // A system may refuse the size, or grant less.
        SockRef::from(&socket).set_recv_buffer_size(SYSTEM_BUFFER_BYTES).ok();
        Ok(Self { address: socket.local_addr()?, socket })
    }
}

impl Source for Udp {
    fn connect(&mut self) -> Result<Box<dyn Connection>, Failure> {
        let socket = self.socket.try_clone().context("cannot use the UDP socket")?;
        Ok(Box::new(Datagrams { socket, buffer: vec![0; LARGEST_DATAGRAM] }))
    }

    fn facts(&self) -> Facts {
        let name = format!("UDP port {}", self.address);
        Facts { name, is_live: true, reorders: true, ..Facts::default() }
    }

    fn queueing(&self) -> Queueing {
        Queueing::Datagrams
    }

    fn comes_back(&self) -> bool {
        false
    }
}

struct Datagrams {
    socket: UdpSocket,
    buffer: Vec<u8>,
}

impl Connection for Datagrams {
    fn read(&mut self, queue: &Queue) -> io::Result<Reading> {
        let Some(count) = super::unless_silent(self.socket.recv(&mut self.buffer))? else {
            return Ok(Reading::Nothing);
        };
        queue.push(&self.buffer[..count]);
        Ok(Reading::Bytes)
    }
}
