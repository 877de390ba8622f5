//! TCP, as client or listener.

use super::address::Address;
use super::connector::unless_silent;
use super::{ConnectError, Connection, Connector, LinkInfo, Queueing, ReadOutcome, ReadQueue};
use super::{LinkFlag, LinkSettings, READ_TIMEOUT, SEND_TIMEOUT};
use anyhow::{Context, Result, anyhow};
use clap::Args;
use socket2::{SockRef, TcpKeepalive};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A board that lost power never closes its connection. These two find that out.
const KEEPALIVE: Duration = Duration::from_secs(5);
const REPLACEABLE_SILENCE: Duration = Duration::from_secs(1);

#[derive(Args)]
#[group(skip)]
pub struct TcpFlag {
    /// A TCP server to connect to, such as a probe's RTT or SWO port
    #[arg(long, value_name = "HOST:PORT", value_parser = Address::remote, group = "link")]
    #[arg(conflicts_with_all = ["uart", "usb_options"])]
    tcp: Option<Address>,
}

impl LinkFlag for TcpFlag {
    fn connector(&self, shared: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>> {
        let Some(address) = self.tcp.clone() else { return Ok(None) };
        Ok(Some(Box::new(TcpConnector { address, reconnects: shared.arguments.wait.is_some() })))
    }
}

struct TcpConnector {
    address: Address,
    reconnects: bool,
}

impl Connector for TcpConnector {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError> {
        let address = &self.address;
        let absent = |why| ConnectError::Absent(anyhow!("cannot connect to {address}: {why}"));
        let mut why = String::from("the host has no address");
        for peer in address.resolve().map_err(|error| absent(error.to_string()))? {
            match TcpStream::connect_timeout(&peer, CONNECT_TIMEOUT).and_then(TcpConnection::new) {
                Ok(stream) => return Ok(Box::new(stream)),
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                    why = "nothing listens there. Is the server running?".into();
                }
                Err(error) => why = error.to_string(),
            }
        }
        Err(absent(why))
    }

    fn info(&self) -> LinkInfo {
        let name = format!("TCP server {}", self.address);
        LinkInfo { reconnects: self.reconnects, ..LinkInfo::new(name, Queueing::Waits) }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct ListenFlag {
    /// A TCP port to take connections on; on loopback unless a host is given
    #[arg(long, value_name = "[HOST:]PORT", value_parser = Address::local, group = "link")]
    #[arg(conflicts_with_all = ["uart", "usb_options"])]
    listen: Option<Address>,
}

impl LinkFlag for ListenFlag {
    fn connector(&self, _: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>> {
        let Some(address) = &self.listen else { return Ok(None) };
        let socket = address.bind(|addresses| TcpListener::bind(addresses))?;
        socket.set_nonblocking(true)?;
        let (address, successor) = (socket.local_addr()?, mpsc::channel());
        Ok(Some(Box::new(ListenConnector { socket, address, successor })))
    }
}

struct ListenConnector {
    socket: TcpListener,
    address: SocketAddr,
    /// A connection that was accepted to replace a silent one.
    successor: (Sender<TcpStream>, Receiver<TcpStream>),
}

impl ListenConnector {
    fn adopt(&self, stream: TcpStream) -> io::Result<IncomingConnection> {
        Ok(IncomingConnection {
            stream: TcpConnection::new(stream)?,
            last_read: Instant::now(),
            listener: self.socket.try_clone()?,
            successor: self.successor.0.clone(),
        })
    }
}

impl Connector for ListenConnector {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError> {
        let accept = |_| self.socket.accept().map(|(stream, _)| stream);
        match self.successor.1.try_recv().or_else(accept) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(ConnectError::Absent(anyhow!("nothing connected to {}", self.address)))
            }
            stream => {
                let accepted = stream.and_then(|stream| self.adopt(stream));
                Ok(Box::new(accepted.context("cannot take a connection")?))
            }
        }
    }

    fn info(&self) -> LinkInfo {
        let name = format!("TCP port {}", self.address);
        LinkInfo { reconnects: true, listens: true, ..LinkInfo::new(name, Queueing::Waits) }
    }
}

struct TcpConnection {
    socket: TcpStream,
    buffer: Vec<u8>,
}

impl TcpConnection {
    fn new(socket: TcpStream) -> io::Result<Self> {
        // On macOS and Windows it inherits the listener's mode.
        socket.set_nonblocking(false)?;
        // These fail on macOS if the peer has already closed, when there is still data to read.
        socket.set_read_timeout(Some(READ_TIMEOUT)).ok();
        socket.set_write_timeout(Some(SEND_TIMEOUT)).ok();
        socket.set_nodelay(true).ok();
        let keepalive = TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE);
        SockRef::from(&socket).set_tcp_keepalive(&keepalive).ok();
        Ok(Self { socket, buffer: vec![0; 128 << 10] })
    }
}

impl Connection for TcpConnection {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        Ok(match unless_silent(self.socket.read(&mut self.buffer))? {
            None => ReadOutcome::Nothing,
            Some(0) => ReadOutcome::End,
            Some(count) => {
                queue.push(&self.buffer[..count]);
                ReadOutcome::Bytes
            }
        })
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.socket.write_all(bytes)
    }
}

/// A connection to the listener, which gives way to a new one once it has fallen silent.
struct IncomingConnection {
    stream: TcpConnection,
    last_read: Instant,
    listener: TcpListener,
    successor: Sender<TcpStream>,
}

impl Connection for IncomingConnection {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        let reading = self.stream.read(queue)?;
        if reading != ReadOutcome::Nothing {
            self.last_read = Instant::now();
        } else if self.last_read.elapsed() >= REPLACEABLE_SILENCE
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
