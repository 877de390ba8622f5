//! TCP, as client or listener.

use super::address::Address;
use super::{Connection, Facts, Failure, Queue, Queueing, Reading, Source};
use super::{READ_PATIENCE, SEND_PATIENCE};
use anyhow::{Context, Result, anyhow};
use socket2::{SockRef, TcpKeepalive};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

const CONNECT_PATIENCE: Duration = Duration::from_secs(3);
/// A board that lost power never closes its connection. These two find that out.
const KEEPALIVE: Duration = Duration::from_secs(5);
const REPLACEABLE_SILENCE: Duration = Duration::from_secs(1);

pub struct Client {
    pub address: Address,
    pub redials: bool,
}

impl Source for Client {
    fn connect(&mut self) -> Result<Box<dyn Connection>, Failure> {
        let address = &self.address;
        let absent = |why| Failure::Absent(anyhow!("cannot connect to {address}: {why}"));
        let mut why = String::from("the host has no address");
        for peer in address.resolve().map_err(|error| absent(error.to_string()))? {
            match TcpStream::connect_timeout(&peer, CONNECT_PATIENCE).and_then(Stream::new) {
                Ok(stream) => return Ok(Box::new(stream)),
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                    why = "nothing listens there. Is the server running?".into();
                }
                Err(error) => why = error.to_string(),
            }
        }
        Err(absent(why))
    }

    fn facts(&self) -> Facts {
        Facts { name: format!("TCP server {}", self.address), is_live: true, ..Facts::default() }
    }

    fn queueing(&self) -> Queueing {
        Queueing::Waits
    }

    fn comes_back(&self) -> bool {
        self.redials
    }
}

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    /// A connection that was accepted to replace a silent one.
    successor: (Sender<TcpStream>, Receiver<TcpStream>),
}

impl Listener {
    pub fn bind(address: &Address) -> Result<Self> {
        let socket = address.bind(|addresses| TcpListener::bind(addresses))?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket, successor: mpsc::channel() })
    }

    fn adopt(&self, stream: TcpStream) -> io::Result<Accepted> {
        Ok(Accepted {
            stream: Stream::new(stream)?,
            heard: Instant::now(),
            listener: self.socket.try_clone()?,
            successor: self.successor.0.clone(),
        })
    }
}

impl Source for Listener {
    fn connect(&mut self) -> Result<Box<dyn Connection>, Failure> {
        let accept = |_| self.socket.accept().map(|(stream, _)| stream);
        match self.successor.1.try_recv().or_else(accept) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(Failure::Absent(anyhow!("nothing connected to {}", self.address)))
            }
            stream => {
                let accepted = stream.and_then(|stream| self.adopt(stream));
                Ok(Box::new(accepted.context("cannot take a connection")?))
            }
        }
    }

    fn facts(&self) -> Facts {
        Facts { name: format!("TCP port {}", self.address), is_live: true, ..Facts::default() }
    }

    fn queueing(&self) -> Queueing {
        Queueing::Waits
    }

    fn comes_back(&self) -> bool {
        true
    }

    fn listens(&self) -> bool {
        true
    }
}

struct Stream {
    socket: TcpStream,
    buffer: Vec<u8>,
}

impl Stream {
    fn new(socket: TcpStream) -> io::Result<Self> {
        // On macOS and Windows it inherits the listener's mode.
        socket.set_nonblocking(false)?;
        // These fail on macOS if the peer has already closed, when there is still data to read.
        socket.set_read_timeout(Some(READ_PATIENCE)).ok();
        socket.set_write_timeout(Some(SEND_PATIENCE)).ok();
        socket.set_nodelay(true).ok();
        let keepalive = TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE);
        SockRef::from(&socket).set_tcp_keepalive(&keepalive).ok();
        Ok(Self { socket, buffer: vec![0; 128 << 10] })
    }
}

impl Connection for Stream {
    fn read(&mut self, queue: &Queue) -> io::Result<Reading> {
        Ok(match super::unless_silent(self.socket.read(&mut self.buffer))? {
            None => Reading::Nothing,
            Some(0) => Reading::End,
            Some(count) => {
                queue.push(&self.buffer[..count]);
                Reading::Bytes
            }
        })
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.socket.write_all(bytes)
    }
}

struct Accepted {
    stream: Stream,
    heard: Instant,
    listener: TcpListener,
    successor: Sender<TcpStream>,
}

impl Connection for Accepted {
    fn read(&mut self, queue: &Queue) -> io::Result<Reading> {
        let reading = self.stream.read(queue)?;
        if reading != Reading::Nothing {
            self.heard = Instant::now();
        } else if self.heard.elapsed() >= REPLACEABLE_SILENCE
            && let Ok((stream, peer)) = self.listener.accept()
        {
            self.successor.send(stream).ok();
            return Err(io::Error::other(format!("it fell silent, and {peer} connected")));
        }
        Ok(reading)
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.send(bytes)
    }
}
