//! The few USB operations that the bridges' protocols are made of.

use super::devices::BulkEndpoint;
use super::transfers::Transfers;
use crate::link::{READ_TIMEOUT, SEND_TIMEOUT};
use rusb::{Context, DeviceHandle, Direction, Error, Recipient, RequestType, Result};
use std::sync::Arc;
use std::time::Duration;

/// At the most that each speed carries, these last for 10 ms or more without the reader.
const QUEUED_TRANSFERS: usize = 32;
const CONTROL_TIMEOUT: Duration = Duration::from_secs(1);

/// A device with its interfaces claimed, or a script that stands in for one.
pub trait UsbIo: Send {
    /// A vendor request to the device, without data.
    fn request(&mut self, request: u8, value: u16, index: u16) -> Result<()>;

    fn write(&mut self, endpoint: u8, bytes: &[u8]) -> Result<()>;

    fn queue_transfers(&mut self, pipe: &BulkEndpoint) -> Result<()>;

    /// Delivers each transfer that ends soon, also one that failed, and queues it again.
    fn collect(&mut self, deliver: &mut dyn FnMut(&[u8])) -> Result<()>;

    /// Cancels the transfers, and delivers what they hold.
    fn finish(&mut self, deliver: &mut dyn FnMut(&[u8]));

    fn clear_stall(&mut self, endpoint: u8) -> Result<()>;
}

/// Dropping it releases the interfaces, which gives them back to their kernel drivers.
pub struct ClaimedDevice {
    handle: Arc<DeviceHandle<Context>>,
    transfers: Transfers,
}

impl ClaimedDevice {
    pub fn new(
        device: &rusb::Device<Context>,
        interfaces: &[u8],
        pipe: &BulkEndpoint,
    ) -> Result<Self> {
        let handle = device.open()?;
        // Only Linux lets a program do this. On macOS it would take the whole device, as root.
        if cfg!(target_os = "linux") {
            handle.set_auto_detach_kernel_driver(true)?;
        }
        // Setting the configuration that is already active would reset the device's endpoints.
        if handle.active_configuration() == Ok(0) {
            handle.set_active_configuration(device.config_descriptor(0)?.number())?;
        }
        for &interface in interfaces {
            handle.claim_interface(interface)?;
        }
        if pipe.setting != 0 {
            handle.set_alternate_setting(pipe.interface, pipe.setting)?;
        }
        let handle = Arc::new(handle);
        Ok(Self { transfers: Transfers::new(handle.clone()), handle })
    }
}

impl UsbIo for ClaimedDevice {
    fn request(&mut self, request: u8, value: u16, index: u16) -> Result<()> {
        let kind = rusb::request_type(Direction::Out, RequestType::Vendor, Recipient::Device);
        self.handle.write_control(kind, request, value, index, &[], CONTROL_TIMEOUT).map(drop)
    }

    fn write(&mut self, endpoint: u8, bytes: &[u8]) -> Result<()> {
        let written = self.handle.write_bulk(endpoint, bytes, SEND_TIMEOUT)?;
        if written == bytes.len() { Ok(()) } else { Err(Error::Timeout) }
    }

    fn queue_transfers(&mut self, pipe: &BulkEndpoint) -> Result<()> {
        (0..QUEUED_TRANSFERS).try_for_each(|_| self.transfers.add(pipe.input, pipe.transfer_size()))
    }

    fn collect(&mut self, deliver: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.transfers.collect(READ_TIMEOUT, deliver)
    }

    fn finish(&mut self, deliver: &mut dyn FnMut(&[u8])) {
        self.transfers.finish(deliver);
    }

    fn clear_stall(&mut self, endpoint: u8) -> Result<()> {
        self.handle.clear_halt(endpoint)
    }
}
