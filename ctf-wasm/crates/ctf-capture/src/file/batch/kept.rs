//! Events that outlast their reader's next step.

use super::{Batch, Events};
use crate::Schema;
use crate::file::Buffer;

/// Events that can go to another thread. They share their bytes with the reader, which takes a new
/// buffer for its next read.
#[derive(Debug)]
pub struct KeptEvents {
    batch: Batch,
    buffer: Buffer,
}

impl KeptEvents {
    /// Keeps `events`.
    pub fn new(events: &Events<'_>) -> Self {
        let Batch { is_unpacked, packets, heads, .. } = events.batch;
        // The rest of their batch is likely to follow.
        let mut records = Vec::with_capacity(events.batch.count);
        records.extend_from_slice(events.records);
        let batch = Batch {
            records,
            count: events.records.len(),
            is_unpacked: *is_unpacked,
            packets: packets.clone(),
            heads: heads.clone(),
            ..Batch::new(events.schema, 0)
        };
        Self { batch, buffer: events.buffer.clone() }
    }

    /// Whether `events` have the same bytes in memory.
    #[inline]
    pub fn shares_bytes_with(&self, events: &Events<'_>) -> bool {
        self.buffer.is_clone_of(events.buffer)
    }

    /// Adds later `events` of the same stream, if they are of the same bytes and packets.
    #[inline]
    pub fn try_extend(&mut self, events: &Events<'_>) -> bool {
        let packets =
            |batch: &Batch| (batch.packets.first().map(|its| its.offset), batch.packets.len());
        let is_alike =
            self.shares_bytes_with(events) && packets(&self.batch) == packets(events.batch);
        if is_alike {
            self.batch.records.extend_from_slice(events.records);
            self.batch.count = self.batch.records.len();
        }
        is_alike
    }

    /// The bytes of the file that it keeps in memory.
    pub fn bytes(&self) -> usize {
        self.buffer.padded().len()
    }

    /// `schema` is that of their trace.
    pub fn events<'a>(&'a self, schema: &'a Schema) -> Events<'a> {
        self.batch.events(schema, &self.buffer)
    }
}
