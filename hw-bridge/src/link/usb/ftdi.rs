//! FTDI's USB 2 chips, as a UART or as a synchronous 245 FIFO.

use super::connection::ChipProtocol;
use super::devices::BulkEndpoint;
use super::io::UsbIo;
use crate::link::ReadQueue;
use crate::link::serial::UartArguments;
use ctf_link::ftdi::{self, Chip, Setup, VendorRequest};
use rusb::Result;

pub struct Ftdi {
    setup: Setup,
    packet_size: usize,
}

impl Ftdi {
    pub fn fifo(chip: Chip, pipe: &BulkEndpoint) -> anyhow::Result<Self> {
        let setup = Setup::fifo(chip, pipe.interface)?;
        Ok(Self { setup, packet_size: pipe.packet_size })
    }

    pub fn uart(chip: Chip, pipe: &BulkEndpoint, uart: UartArguments) -> anyhow::Result<Self> {
        let uart = ftdi::Uart {
            baud: uart.baud(),
            has_flow_control: uart.has_flow_control(),
            dtr: uart.dtr(),
            rts: uart.rts(),
        };
        let setup = Setup::uart(chip, pipe.interface, uart)?;
        Ok(Self { setup, packet_size: pipe.packet_size })
    }
}

fn send(usb: &mut dyn UsbIo, request: VendorRequest) -> Result<()> {
    match usb.request(request.code, request.value, request.index) {
        Err(rusb::Error::Pipe) if request.may_stall => Ok(()),
        outcome => outcome,
    }
}

impl ChipProtocol for Ftdi {
    fn prepare(&mut self, usb: &mut dyn UsbIo) -> Result<()> {
        self.setup.prepare.iter().try_for_each(|&request| send(usb, request))
    }

    fn begin(&mut self, usb: &mut dyn UsbIo) -> Result<()> {
        send(usb, self.setup.begin)
    }

    fn unpack(&self, transfer: &[u8], queue: &ReadQueue) -> bool {
        let mut has_bytes = false;
        for packet in ftdi::packets(transfer, self.packet_size) {
            queue.count_framing(packet.status.len() as u64);
            if packet.has_overrun() {
                queue.count_overrun();
            }
            if !packet.bytes.is_empty() {
                queue.push(packet.bytes);
                has_bytes = true;
            }
        }
        has_bytes
    }

    fn end(&mut self, usb: &mut dyn UsbIo) -> Result<()> {
        send(usb, self.setup.end)
    }
}
