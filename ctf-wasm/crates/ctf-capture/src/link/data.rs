//! The bytes that are not metadata. They wait for the metadata, and then go to the receiver of
//! packets or of events.

use super::events::{EventReceiver, Pause};
use super::output::{CaptureOutput, OutputSink};
use super::packets::PacketReceiver;
use super::queue::ReceivedBytes;
use crate::source::ByteSource;
use crate::{Cause, Content, Gap, Key, LayoutDetector, Notice, NoticeKind, Schema};
use ctf_metadata::Metadata;
use std::sync::Arc;
use std::task::Poll;

/// Bytes are kept for metadata that has yet to come, up to this many.
const KEPT_FOR_METADATA: u64 = 16 << 20;
/// By this many bytes, what the metadata leaves open is settled.
const SETTLED_BY: u64 = 1 << 20;

enum ReceiverState {
    NoMetadata,
    /// The metadata leaves the byte order or the unit of sizes to the data.
    Unsettled(Box<Metadata>),
    Packets(Arc<Schema>, Box<PacketReceiver>),
    Events(Arc<Schema>, Box<EventReceiver>),
}

pub(super) struct DataReceiver {
    pub queue: ReceivedBytes,
    receiver: ReceiverState,
    /// The schema of the last [`CaptureOutput::Schema`].
    announced: Option<Arc<Schema>>,
    pub key: Option<Key>,
    pub keeps_undecodable: bool,
}

impl DataReceiver {
    pub fn new() -> Self {
        Self {
            queue: ReceivedBytes::default(),
            receiver: ReceiverState::NoMetadata,
            announced: None,
            key: None,
            keeps_undecodable: false,
        }
    }

    pub fn schema(&self) -> Option<&Arc<Schema>> {
        match &self.receiver {
            ReceiverState::Packets(schema, _) | ReceiverState::Events(schema, _) => Some(schema),
            _ => None,
        }
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match &self.receiver {
            ReceiverState::Unsettled(metadata) => Some(metadata),
            _ => self.schema().map(|schema| schema.metadata()),
        }
    }

    pub fn awaited_end(&self) -> Option<u64> {
        let ReceiverState::Packets(_, packets) = &self.receiver else { return None };
        packets.awaited_end()
    }

    pub fn can_read(metadata: &Metadata) -> bool {
        let schema = Schema::new(metadata.clone());
        schema.has_packets() || EventReceiver::can_read(&schema)
    }

    /// Starts over with this metadata, at the first byte that has not come out.
    pub fn replace(&mut self, metadata: Metadata) {
        self.receiver = ReceiverState::Unsettled(Box::new(metadata));
    }

    /// Goes on with metadata that has more classes.
    pub fn grow(&mut self, mut metadata: Metadata) {
        if let Some(settled) = self.schema().map(|schema| schema.metadata()) {
            (metadata.native_order, metadata.sizes_in_bytes) =
                (settled.native_order, settled.sizes_in_bytes);
        }
        let grown = Arc::new(Schema::new(metadata.clone()).with_key(self.key.clone()));
        match &mut self.receiver {
            ReceiverState::Packets(schema, packets) => {
                packets.grow(&grown);
                *schema = grown;
            }
            ReceiverState::Events(schema, events) if !grown.has_packets() => {
                events.grow(&grown);
                *schema = grown;
            }
            _ => self.replace(metadata),
        }
    }

    /// A packet that ends by the offset `overdue` waits for nothing after it.
    pub fn drain(&mut self, pause: Pause, overdue: u64, sink: OutputSink<'_>) {
        self.settle(pause);
        if self.schema().map(Arc::as_ptr) != self.announced.as_ref().map(Arc::as_ptr) {
            self.announced =
                self.schema().cloned().inspect(|schema| sink(CaptureOutput::Schema(schema)));
        }
        let queue = &mut self.queue;
        match &mut self.receiver {
            ReceiverState::Packets(schema, packets) => {
                packets.drain(schema, queue, overdue, sink);
                if pause == Pause::Break {
                    packets.cut(queue);
                }
            }
            ReceiverState::Events(schema, events) => events.drain(schema, queue, pause, sink),
            ReceiverState::Unsettled(_) => {}
            ReceiverState::NoMetadata => {
                let kept = if queue.end.is_some() { 0 } else { KEPT_FOR_METADATA };
                let (offset, end) = (queue.passed, queue.received().saturating_sub(kept));
                if end > offset {
                    sink(CaptureOutput::Rejected(queue.pass(end)));
                    let gap = Gap {
                        length: end - offset,
                        content: Content::Binary,
                        is_last: kept == 0,
                        cause: Cause::NoMetadata,
                    };
                    sink(CaptureOutput::Notice(Notice {
                        offset,
                        time: None,
                        kind: NoticeKind::Gap(gap),
                    }));
                }
            }
        }
    }

    fn settle(&mut self, pause: Pause) {
        let ReceiverState::Unsettled(metadata) = &self.receiver else { return };
        let (start, pending) = (self.queue.passed, self.queue.at(self.queue.passed));
        let pending = &pending[..pending.len().min(SETTLED_BY as usize)];
        let is_due = self.queue.end.is_some() || pending.len() as u64 == SETTLED_BY;
        let is_open = metadata.native_order.is_none() || metadata.sizes_in_bytes.is_none();
        if is_open && !is_due && pause == Pause::None {
            return;
        }
        let mut detector = LayoutDetector::new((**metadata).clone(), pending.len() as u64);
        _ = detector.step(&mut |offset, buffer| {
            buffer.copy_from_slice(&pending[pending.len().min(offset as usize)..][..buffer.len()]);
            Poll::Ready(true)
        });
        let is_sure = detector.is_sure();
        let schema = Arc::new(detector.finish().with_key(self.key.clone()));
        if !schema.has_packets() && (metadata.native_order.is_some() || is_due) {
            self.receiver =
                ReceiverState::Events(schema.clone(), Box::new(EventReceiver::new(&schema, start)));
        } else if !is_open || is_sure || is_due {
            let packets = PacketReceiver::new(&schema, start, self.keeps_undecodable);
            self.receiver = ReceiverState::Packets(schema, Box::new(packets));
        }
    }
}
