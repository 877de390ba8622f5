//! A bulk endpoint as a connection, through the protocol of the chip behind it.

use super::devices::BulkEndpoint;
use super::io::UsbIo;
use crate::link::{Connection, ReadOutcome, ReadQueue};
use rusb::{Error, Result};
use std::io;

/// What a bridge chip needs beside bulk transfers. The defaults are for one that needs nothing.
pub trait ChipProtocol: Send {
    /// Before any transfer is queued.
    fn prepare(&mut self, _usb: &mut dyn UsbIo) -> Result<()> {
        Ok(())
    }

    /// Once transfers are queued, so that the first bytes have somewhere to go.
    fn begin(&mut self, _usb: &mut dyn UsbIo) -> Result<()> {
        Ok(())
    }

    /// Queues the target's bytes among a transfer's, and says whether there were any.
    fn unpack(&self, transfer: &[u8], queue: &ReadQueue) -> bool {
        queue.push(transfer);
        !transfer.is_empty()
    }

    /// After the last transfer.
    fn end(&mut self, _usb: &mut dyn UsbIo) -> Result<()> {
        Ok(())
    }

    fn keeps_messages_apart(&self) -> bool {
        false
    }
}

/// The target's own firmware or gateware is behind the endpoint.
pub struct PlainBulk;

impl ChipProtocol for PlainBulk {
    fn keeps_messages_apart(&self) -> bool {
        true
    }
}

pub struct BulkConnection<W> {
    usb: W,
    protocol: Box<dyn ChipProtocol>,
    pipe: BulkEndpoint,
    has_stalled: bool,
}

impl<W: UsbIo> BulkConnection<W> {
    pub fn start(
        mut usb: W,
        mut protocol: Box<dyn ChipProtocol>,
        pipe: BulkEndpoint,
    ) -> Result<Self> {
        protocol.prepare(&mut usb)?;
        usb.queue_transfers(&pipe)?;
        protocol.begin(&mut usb)?;
        Ok(Self { usb, protocol, pipe, has_stalled: false })
    }
}

impl<W: UsbIo> Connection for BulkConnection<W> {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        let mut has_bytes = false;
        let collected =
            self.usb.collect(&mut |transfer| has_bytes |= self.protocol.unpack(transfer, queue));
        self.has_stalled = collected == Err(Error::Pipe);
        collected.map_err(describe)?;
        Ok(if has_bytes { ReadOutcome::Bytes } else { ReadOutcome::Nothing })
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let missing = || io::Error::other("the interface has no bulk OUT endpoint");
        self.usb.write(self.pipe.output.ok_or_else(missing)?, bytes).map_err(describe)
    }

    fn keeps_messages_apart(&self) -> bool {
        self.protocol.keeps_messages_apart()
    }

    fn close(&mut self, queue: &ReadQueue) {
        self.usb.finish(&mut |transfer| {
            self.protocol.unpack(transfer, queue);
        });
        // Both fail if the device is gone, and then it needs neither.
        if self.has_stalled {
            self.usb.clear_stall(self.pipe.input).ok();
        }
        self.protocol.end(&mut self.usb).ok();
    }
}

fn describe(error: Error) -> io::Error {
    io::Error::other(match error {
        Error::NoDevice => "the device is gone".into(),
        Error::Io => "the device stopped answering".into(),
        Error::Pipe => "the endpoint stalled".into(),
        Error::Overflow => "the device sent a larger packet than its descriptor allows".into(),
        Error::Timeout => "the device does not take them".into(),
        other => other.to_string(),
    })
}
