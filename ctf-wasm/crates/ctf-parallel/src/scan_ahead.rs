//! Scanning stretches of one stream on other threads, ahead of its reader.

use crate::stretches::{Planner, Stretch, has_stretches};
use crate::workers::{Pool, READ_SIZE};
use crate::{Ordered, Workers};
use ctf_capture::{PacketLog, StreamReader};
use ctf_read::{EventCounts, Events, Reader, Request, TraceSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// A stretch has about this many packets, so that their log stays small.
const PACKETS: u64 = 512;
/// Unless it then has fewer or more bytes than this.
const BYTES: Range<u64> = 256 << 10..2 << 20;

/// All that is wanted of the events of a stretch.
pub trait Digest: Default + Send + 'static {
    /// Takes events of the stream with this index. Returns false if they must come out of the reader.
    fn add(&mut self, set: &TraceSet, stream: usize, events: &Events<'_>) -> bool;
}

impl Digest for EventCounts {
    fn add(&mut self, _: &TraceSet, _: usize, events: &Events<'_>) -> bool {
        self.add(events);
        true
    }
}

/// Lets a reader in [`Order::Streams`](ctf_read::Order::Streams) pass over stretches of usual packets.
/// Their problems still come out of the reader, in their order.
pub struct ScanAhead<D> {
    workers: Workers,
    scanner: Option<Arc<Scanner>>,
    planner: Planner,
    results: Ordered<Option<(PacketLog, D)>>,
}

/// Scans stretches of one stream.
struct Scanner {
    set: Arc<TraceSet>,
    stream: usize,
    pool: Arc<dyn Pool>,
    /// Kept for their buffers.
    idle_readers: Mutex<Vec<StreamReader>>,
}

impl<D: Digest> ScanAhead<D> {
    /// With one thread, it never passes over anything.
    pub fn new(workers: &Workers) -> Self {
        let (planner, results) = (Planner::default(), Ordered::new(workers));
        Self { workers: workers.clone(), scanner: None, planner, results }
    }

    /// To be called after each item, until it gives nothing. If the reader now passes over some events,
    /// it gives the index of their stream and their digest.
    pub fn leap(&mut self, reader: &mut Reader) -> Option<(usize, D)> {
        let (pool, set) = (self.workers.0.clone()?, reader.traces().clone());
        let (stream, reader) = reader.stream_reader()?;
        let Some(scanner) = self.scanner.clone().filter(|scanner| scanner.stream == stream) else {
            if has_stretches(&set, stream) {
                reader.break_at(0);
            }
            let scanner = Scanner { set, stream, pool, idle_readers: Mutex::default() };
            *self = Self { scanner: Some(scanner.into()), ..Self::new(&self.workers) };
            return None;
        };
        let here = reader.boundary()?;
        let bytes = here.bytes.saturating_mul(PACKETS).clamp(BYTES.start, BYTES.end);
        while !self.results.is_full()
            && let Some(stretch) = self.planner.next(here, bytes, set.stream_size(stream))
        {
            let scanner = scanner.clone();
            self.results.spawn(move || scanner.scan(stretch));
        }
        let digest =
            self.results.pop()?.and_then(|(log, digest)| reader.pass(&log).then_some(digest));
        if !self.planner.conclude(reader, digest.is_some()) {
            self.results.clear();
        }
        digest.map(|digest| (stream, digest))
    }
}

impl Scanner {
    fn scan<D: Digest>(&self, stretch: Stretch) -> Option<(PacketLog, D)> {
        let Self { set, stream, pool, idle_readers } = self;
        let file = set.streams[*stream].file;
        let read = &mut |offset, buffer: &mut [u8]| {
            Poll::Ready(pool.read(Request { file, offset, length: buffer.len() }, buffer).is_ok())
        };
        let Stretch { range, clock } = stretch.aligned(set, *stream, read)?;
        let idle = idle_readers.lock().ok()?.pop();
        let mut reader = idle.unwrap_or_else(|| {
            StreamReader::new(
                set.stream_schema(*stream).clone(),
                set.stream_size(*stream),
                READ_SIZE,
            )
        });
        let mut digest = D::default();
        let log =
            reader.scan_ahead((range, clock), read, |events| digest.add(set, *stream, events))?;
        idle_readers.lock().ok()?.push(reader);
        Some((log, digest))
    }
}
