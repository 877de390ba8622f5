//! FTDI's USB 3 FIFOs, the FT600 and FT601. They send nothing until a pipe is told to.

use super::connection::ChipProtocol;
use super::devices::BulkEndpoint;
use super::io::UsbIo;
use rusb::Result;

pub const COMMAND_INTERFACE: u8 = 0;
const COMMAND_ENDPOINT: u8 = 0x01;

const ABORT: u8 = 0;
/// Unlike a request for one read, it holds for any number of transfers, and for cancelled ones.
const STREAM: u8 = 2;
const FLUSH: u8 = 3;

pub struct Ft60x {
    endpoint: u8,
    transfer_size: u32,
    commands_sent: u32,
}

impl Ft60x {
    pub fn new(pipe: &BulkEndpoint) -> Self {
        Self { endpoint: pipe.input, transfer_size: pipe.transfer_size() as u32, commands_sent: 0 }
    }

    /// Ends whatever the pipe was doing, then gives it the command.
    fn command(&mut self, usb: &mut dyn UsbIo, command: u8, length: u32) -> Result<()> {
        for (command, length) in [(ABORT, 0), (command, length)] {
            self.commands_sent += 1;
            let mut message = [0; 20];
            message[..4].copy_from_slice(&self.commands_sent.to_le_bytes());
            message[4..6].copy_from_slice(&[self.endpoint, command]);
            message[8..12].copy_from_slice(&length.to_le_bytes());
            usb.write(COMMAND_ENDPOINT, &message)?;
        }
        Ok(())
    }
}

impl ChipProtocol for Ft60x {
    fn prepare(&mut self, usb: &mut dyn UsbIo) -> Result<()> {
        self.command(usb, FLUSH, 0)?;
        self.command(usb, STREAM, self.transfer_size)
    }

    fn end(&mut self, usb: &mut dyn UsbIo) -> Result<()> {
        self.command(usb, FLUSH, 0)
    }
}
