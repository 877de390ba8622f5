//! UDP datagrams, from any sender.

use super::connector::unless_silent;
use super::{
    Address, ConnectError, Connection, Connector, LinkFlag, LinkInfo, LinkSettings, Queueing,
    READ_TIMEOUT, ReadOutcome, ReadQueue,
};
use anyhow::{Context, Result};
use clap::Args;
use socket2::SockRef;
use std::io;
use std::net::{SocketAddr, UdpSocket};

const LARGEST_DATAGRAM: usize = 64 << 10;
/// What overflows the system's buffer is lost uncounted, so ask for a large one.
const SYSTEM_BUFFER_BYTES: usize = 4 << 20;

#[derive(Args)]
#[group(skip)]
pub struct UdpFlag {
    /// A UDP port to receive on; on loopback unless a host is given
    #[arg(long, value_name = "[HOST:]PORT", value_parser = Address::local, group = "link")]
    #[arg(conflicts_with_all = ["wait", "commands", "uart", "usb_options"])]
    udp: Option<Address>,
}

impl LinkFlag for UdpFlag {
    fn connector(&self, _: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>> {
        let Some(address) = &self.udp else { return Ok(None) };
        let socket = address.bind(|addresses| UdpSocket::bind(addresses))?;
        socket.set_read_timeout(Some(READ_TIMEOUT))?;
        // A system may refuse the size, or grant less.
        SockRef::from(&socket).set_recv_buffer_size(SYSTEM_BUFFER_BYTES).ok();
        Ok(Some(Box::new(UdpConnector { address: socket.local_addr()?, socket })))
    }
}

struct UdpConnector {
    socket: UdpSocket,
    address: SocketAddr,
}

impl Connector for UdpConnector {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError> {
        let socket = self.socket.try_clone().context("cannot use the UDP socket")?;
        Ok(Box::new(UdpConnection { socket, buffer: vec![0; LARGEST_DATAGRAM] }))
    }

    fn info(&self) -> LinkInfo {
        let name = format!("UDP port {}", self.address);
        LinkInfo { reorders: true, ..LinkInfo::new(name, Queueing::Datagrams) }
    }
}

struct UdpConnection {
    socket: UdpSocket,
    buffer: Vec<u8>,
}

impl Connection for UdpConnection {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        let Some(count) = unless_silent(self.socket.recv(&mut self.buffer))? else {
            return Ok(ReadOutcome::Nothing);
        };
        queue.push(&self.buffer[..count]);
        Ok(ReadOutcome::Bytes)
    }
}
