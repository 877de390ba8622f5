//! The events in what a link has accepted.

use super::batch::Batch;
use super::buffers::Buffer;
use super::{Events, MOST_RECORDS};
use crate::ledger::Ledger;
use crate::packing::Packing;
use crate::trial::content_bytes;
use crate::{Accepted, PackingFault, Schema};
use ctf_core::{Bits, Stop, Window};

/// Decodes what one [`Capture`](crate::Capture) accepts, in order.
#[derive(Default)]
pub struct LiveReader {
    ledger: Ledger,
    /// In a stream with no packets, the header and the context that it started with.
    head: Option<Vec<u8>>,
    buffer: Buffer,
    /// Gives each piece an offset of its own, as if they stood in one file.
    offset: u64,
}

impl LiveReader {
    /// Forgets the clocks, since the target has restarted.
    pub fn restart(&mut self) {
        self.ledger = Ledger::default();
    }

    /// Hands `take` the events of `accepted`. It fails if they are encrypted and there is no key.
    pub fn read(
        &mut self,
        schema: &Schema,
        accepted: &Accepted<'_>,
        take: &mut dyn FnMut(&Events<'_>),
    ) -> Result<(), PackingFault> {
        let Accepted { bytes, is_packet, events, .. } = *accepted;
        if !is_packet && events == 0 {
            self.head = Some(bytes.to_vec());
            return Ok(());
        }
        let (program, mut slots, offset) = (schema.program(), schema.slots(), self.offset);
        let head = self.head.as_deref().filter(|_| !is_packet).unwrap_or_default();
        let packet = program.read_packet(if is_packet { bytes } else { head }, &mut slots);
        let is_first = !self.ledger.accounts.iter().any(|account| account.key == accepted.stream);
        let (Ok(packet), Some(account)) = (packet, self.ledger.open(accepted.stream)) else {
            return Ok(());
        };
        let account = &mut self.ledger.accounts[account];
        let mut cursor = program.cursor(&packet, account.clock);
        self.buffer.replace(offset, |plain| match Packing::of(&packet) {
            Some(packing) if is_packet && Packing::hides_events(&packet) => {
                let content = &bytes[..content_bytes(&packet) as usize];
                packing.unpack(content, false, schema.key.as_ref(), &mut cursor, plain)
            }
            _ => {
                *plain = [head, bytes].concat();
                Ok(())
            }
        })?;
        let bytes = self.buffer.at(offset);
        self.offset += bytes.len() as u64;
        if !is_packet {
            (cursor.end, cursor.end_is_exact) = (Bits::from_bytes(bytes.len() as u64), false);
            cursor.clock = if is_first { cursor.clock } else { account.clock };
        }
        let head = &bytes[..packet.head.ceil_bytes() as usize];
        let mut batch = Batch::new(schema, (events as usize).clamp(1, MOST_RECORDS));
        loop {
            batch.clear();
            cursor.tag = batch.tag(offset, packet.stream, head);
            let (count, stop) =
                program.scan(&mut cursor, Window::new(bytes, 0), &mut slots, batch.free());
            batch.count = count;
            take(&batch.events(schema, &self.buffer));
            if stop != Stop::BatchFull {
                break;
            }
        }
        let last = cursor.clock;
        if is_packet {
            account.close(&packet, last)
        } else {
            account.clock = last
        }
        Ok(())
    }
}
