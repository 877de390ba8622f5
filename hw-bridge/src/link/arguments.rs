//! The link's part of the command line.

use super::address::Address;
use super::commands::Commands;
use super::waiting::Wait;
use super::{Source, file, serial, tcp, udp, usb};
use anyhow::{Result, bail};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Link")]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    /// Wait for the device or server, for ever or at most this long, such as 30s
    #[arg(long, value_name = "DEADLINE", value_parser = humantime::parse_duration)]
    #[arg(conflicts_with = "udp")]
    pub(super) wait: Option<Option<std::time::Duration>>,
    #[command(flatten)]
    pub(super) commands: Commands,
    #[command(flatten)]
    uart: serial::Uart,
    #[command(flatten)]
    usb: usb::Options,
}

#[derive(Args)]
#[group(id = "link", required = true, multiple = false)]
struct Choice {
    /// A USB device, as `hw-bridge list` shows it. With no value, the only plausible one
    #[arg(long, value_name = "VID:PID[:SERIAL]")]
    usb: Option<Option<usb::Selector>>,
    /// A serial port, such as /dev/ttyUSB0 or COM3
    #[arg(long, value_name = "PORT")]
    serial: Option<String>,
    /// A TCP server to connect to, such as a probe's RTT or SWO port
    #[arg(long, value_name = "HOST:PORT", value_parser = Address::remote)]
    tcp: Option<Address>,
    /// A TCP port to take connections on; on loopback unless a host is given
    #[arg(long, value_name = "[HOST:]PORT", value_parser = Address::local)]
    listen: Option<Address>,
    /// A UDP port to receive on; on loopback unless a host is given
    #[arg(long, value_name = "[HOST:]PORT", value_parser = Address::local)]
    udp: Option<Address>,
    /// A file of raw bytes, or - for standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

impl Arguments {
    /// The file that is read, if the link is one.
    pub fn file(&self) -> Option<&Path> {
        let path = self.choice.file.as_deref()?;
        Some(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })
    }

    pub(super) fn source(&self, ring: Option<super::Ring>) -> Result<Box<dyn Source>> {
        let wait: Wait = self.wait;
        Ok(match &self.choice {
            Choice { usb: Some(selector), .. } => {
                Box::new(usb::Usb::new(selector.clone(), self.usb.clone(), self.uart))
            }
            Choice { serial: Some(path), .. } => Box::new(serial::Serial::new(path, self.uart)),
            Choice { tcp: Some(address), .. } => {
                Box::new(tcp::Client { address: address.clone(), redials: wait.is_some() })
            }
            Choice { listen: Some(address), .. } => Box::new(tcp::Listener::bind(address)?),
            Choice { udp: Some(address), .. } => Box::new(udp::Udp::bind(address)?),
            Choice { file: Some(path), .. } => Box::new(file::Input { path: path.clone(), ring }),
            _ => bail!("name a link, such as --usb or --serial PORT"),
        })
    }
}
