//! A USB device's bulk endpoint, through libusb.

mod advice;
mod choice;
mod connection;
mod devices;
mod ft60x;
mod ftdi;
mod io;
#[cfg(test)]
mod scripted;
mod selector;
mod transfers;

pub use choice::{UsbArguments, ways_to_capture};
pub use devices::Device;
use selector::DeviceSelector;

use super::identity::KnownDevice;
use super::serial::UartArguments;
use super::{ConnectError, Connection, Connector, LinkFlag, LinkInfo, LinkSettings, Queueing};
use anyhow::{Result, anyhow, ensure};
use choice::BridgeChip;
use clap::Args;
use connection::{BulkConnection, ChipProtocol, PlainBulk};
use devices::BulkEndpoint;
use io::ClaimedDevice;

pub fn devices() -> Result<Vec<Device>> {
    Ok(devices::scan().map_err(advice::no_usb)?.0)
}

#[derive(Args)]
#[group(skip)]
pub(super) struct UsbFlag {
    /// A USB device, as `hw-bridge list` shows it. With no value, the only plausible one
    #[arg(long, value_name = "VID:PID[:SERIAL]", group = "link")]
    usb: Option<Option<DeviceSelector>>,
}

impl LinkFlag for UsbFlag {
    fn connector(&self, shared: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>> {
        let Some(selector) = self.usb.clone() else { return Ok(None) };
        let (options, uart) = (shared.arguments.usb.clone(), shared.arguments.uart);
        Ok(Some(Box::new(UsbConnector {
            selector,
            options,
            uart,
            known: None,
            name: String::new(),
        })))
    }
}

struct UsbConnector {
    selector: Option<DeviceSelector>,
    options: UsbArguments,
    uart: UartArguments,
    /// Once a capture has begun, no other device will do, whatever the selector allows.
    known: Option<KnownDevice>,
    name: String,
}

impl Connector for UsbConnector {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError> {
        let (all, raw) = devices::scan().map_err(advice::no_usb)?;
        let identities = || all.iter().map(|device| &device.identity);
        let index = match &self.known {
            None => self.options.device(self.selector.as_ref(), &all)?,
            Some(known) => known.find(identities()).ok_or_else(|| {
                ConnectError::Absent(anyhow!("{} has not come back", self.info().name))
            })?,
        };
        let device = &all[index];
        let (bridge, pipe) = (self.options.bridge(device), self.options.pipe(device)?);
        let protocol = protocol(bridge, device, pipe, self.uart)?;
        let interfaces: &[u8] = match bridge {
            BridgeChip::Ft60x => &[ft60x::COMMAND_INTERFACE, pipe.interface],
            _ => &[pipe.interface],
        };
        let stream = ClaimedDevice::new(&raw[index], interfaces, pipe)
            .and_then(|usb| BulkConnection::start(usb, protocol, pipe.clone()))
            .map_err(|error| advice::cannot_open(device, error))?;
        self.known = Some(KnownDevice::new(&device.identity, identities()));
        // The chip may have been recognised by its kernel driver, which binds late after a replug.
        self.options.bridge = Some(bridge);
        self.name = format!("USB {device}");
        Ok(Box::new(stream))
    }

    fn info(&self) -> LinkInfo {
        // A device that is held up overflows its own buffer, where nothing counts the loss.
        let queueing = if self.uart.has_flow_control() { Queueing::Waits } else { Queueing::Drops };
        let info = match self.options.bridge {
            Some(BridgeChip::FtdiUart) => self.uart.info(&self.name, queueing),
            _ => LinkInfo::new(self.name.clone(), queueing),
        };
        LinkInfo { reconnects: true, ..info }
    }
}

fn protocol(
    bridge: BridgeChip,
    device: &Device,
    pipe: &BulkEndpoint,
    uart: UartArguments,
) -> Result<Box<dyn ChipProtocol>> {
    ensure!(
        bridge == BridgeChip::FtdiUart || uart == UartArguments::default(),
        "{device} is not used as a UART, so --baud, --flow, --dtr and --rts do not apply. \
         Leave them out, or use --serial or --bridge ftdi-uart"
    );
    Ok(match bridge {
        BridgeChip::Bulk => Box::new(PlainBulk),
        BridgeChip::FtdiUart => Box::new(ftdi::Ftdi::uart(device.chip(), pipe, uart)?),
        BridgeChip::FtdiFifo => Box::new(ftdi::Ftdi::fifo(device.chip(), pipe)?),
        BridgeChip::Ft60x => Box::new(ft60x::Ft60x::new(pipe)),
    })
}
