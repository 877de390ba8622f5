//! A USB device's bulk endpoint, through libusb.

mod advice;
mod choice;
mod devices;
mod ft60x;
mod ftdi;
#[cfg(test)]
mod scripted;
mod selector;
mod stream;
mod transfers;
mod wire;

pub use choice::{Options, ways_to_capture};
pub use devices::Device;
pub use selector::Selector;

use super::identity::Known;
use super::serial::Uart;
use super::{Connection, Facts, Failure, Queueing, Source};
use anyhow::{Result, anyhow, ensure};
use choice::Bridge;
use devices::Pipe;
use stream::{PlainBulk, Protocol, Stream};
use wire::Claimed;

pub fn devices() -> Result<Vec<Device>> {
    Ok(devices::scan().map_err(advice::no_usb)?.0)
}

pub(super) struct Usb {
    selector: Option<Selector>,
    options: Options,
    uart: Uart,
    /// Once a capture has begun, no other device will do, whatever the selector allows.
    known: Option<Known>,
    facts: Facts,
}

impl Usb {
    pub fn new(selector: Option<Selector>, options: Options, uart: Uart) -> Self {
        Self { selector, options, uart, known: None, facts: Facts::default() }
    }
}

impl Source for Usb {
    fn connect(&mut self) -> Result<Box<dyn Connection>, Failure> {
        let (all, raw) = devices::scan().map_err(advice::no_usb)?;
        let identities = || all.iter().map(|device| &device.identity);
        let index = match &self.known {
            None => self.options.device(self.selector.as_ref(), &all)?,
            Some(known) => known
                .find(identities())
                .ok_or_else(|| Failure::Absent(anyhow!("{} has not come back", self.facts.name)))?,
        };
        let device = &all[index];
        let (bridge, pipe) = (self.options.bridge(device), self.options.pipe(device)?);
        let protocol = protocol(bridge, device, pipe, self.uart)?;
        let interfaces: &[u8] = match bridge {
            Bridge::Ft60x => &[ft60x::COMMAND_INTERFACE, pipe.interface],
            _ => &[pipe.interface],
        };
        let stream = Claimed::new(&raw[index], interfaces, pipe)
            .and_then(|wire| Stream::start(wire, protocol, pipe.clone()))
            .map_err(|error| advice::cannot_open(device, error))?;
        self.known = Some(Known::new(&device.identity, identities()));
        // After a replug, the driver that gave the chip away may not have it yet.
        self.options.bridge = Some(bridge);
        let name = format!("USB {device}");
        self.facts = match bridge {
            Bridge::FtdiUart => self.uart.facts(&name),
            _ => Facts { name, is_live: true, ..Facts::default() },
        };
        Ok(Box::new(stream))
    }

    fn facts(&self) -> Facts {
        self.facts.clone()
    }

    /// A device that is held up overflows its own buffer, where nothing counts the loss.
    fn queueing(&self) -> Queueing {
        if self.uart.has_flow_control() { Queueing::Waits } else { Queueing::Drops }
    }

    fn comes_back(&self) -> bool {
        true
    }
}

fn protocol(bridge: Bridge, device: &Device, pipe: &Pipe, uart: Uart) -> Result<Box<dyn Protocol>> {
    ensure!(
        bridge == Bridge::FtdiUart || uart == Uart::default(),
        "{device} is not used as a UART, so --baud, --flow, --dtr and --rts do not apply. \
         Leave them out, or use --serial or --bridge ftdi-uart"
    );
    Ok(match bridge {
        Bridge::Bulk => Box::new(PlainBulk),
        Bridge::FtdiUart => Box::new(ftdi::Ftdi::uart(device.chip(), pipe, uart)?),
        Bridge::FtdiFifo => Box::new(ftdi::Ftdi::fifo(device.chip(), pipe)?),
        Bridge::Ft60x => Box::new(ft60x::Ft60x::new(pipe)),
    })
}
