//! The ways in which bytes reach the host, and their part of the command line.

mod address;
mod commands;
mod connector;
mod file;
mod identity;
mod open;
mod queue;
mod reader;
mod ring;
pub mod serial;
mod stalls;
mod tcp;
mod udp;
pub mod usb;
mod waiting;

pub use address::Address;
pub use connector::LinkInfo;
pub use open::OpenLink;
pub use queue::LinkEvent;
pub use ring::RingDump;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};
use connector::{ConnectError, Connection, Connector, READ_TIMEOUT, ReadOutcome, SEND_TIMEOUT};
use queue::{Queueing, ReadQueue};
use std::path::Path;
use std::time::Duration;

/// Declares `LinkFlags`, which holds the flag of each kind of link.
macro_rules! links {
    ($($name:ident: $flag:ty,)*) => {
        #[derive(Args)]
        #[group(skip)]
        struct LinkFlags {
            $(#[command(flatten)] $name: $flag,)*
        }

        impl LinkFlags {
            fn connector(&self, shared: &LinkSettings<'_>) -> Result<Box<dyn Connector>> {
                $(if let Some(connector) = self.$name.connector(shared)? {
                    return Ok(connector);
                })*
                bail!("name a link, such as --usb or --serial PORT")
            }
        }
    };
}

links! {
    usb: usb::UsbFlag,
    serial: serial::SerialFlag,
    tcp: tcp::TcpFlag,
    listen: tcp::ListenFlag,
    udp: udp::UdpFlag,
    file: file::FileFlag,
}

/// The flag that chooses a kind of link. It is in the group `link`, and conflicts with those of
/// `wait`, `commands`, `uart` and `usb_options` that do not apply to it.
trait LinkFlag {
    /// `None` if the flag was not given.
    fn connector(&self, shared: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>>;
}

/// What a link is set up with, beside its own flag.
struct LinkSettings<'a> {
    arguments: &'a LinkArguments,
    ring: Option<RingDump>,
}

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Link", group = ArgGroup::new("link").required(true))]
pub struct LinkArguments {
    #[command(flatten)]
    flags: LinkFlags,
    /// Wait for the device or server, for ever or at most this long, such as 30s
    #[arg(long, value_name = "DEADLINE", value_parser = ctf_core::parse_duration)]
    wait: Option<Option<Duration>>,
    #[command(flatten)]
    commands: commands::TargetCommands,
    #[command(flatten)]
    uart: serial::UartArguments,
    #[command(flatten)]
    usb: usb::UsbArguments,
}

impl LinkArguments {
    /// The file that is read, if the link is one.
    pub fn file(&self) -> Option<&Path> {
        self.flags.file.path()
    }
}
