//! A thread that checks a lone stream as it comes. Several would have to be merged by time first.

use ctf_capture::{Accepted, Events, LiveReader, Schema, StreamKey};
use ctf_export::{LaneEvent, LaneExporter};
use ctf_read::TraceSet;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

/// The packets that may wait for the thread.
const QUEUE_LENGTH: usize = 1024;

struct QueuedBytes {
    schema: Arc<Schema>,
    accepted: Accepted<'static>,
    bytes: Box<[u8]>,
    follows_break: bool,
}

pub struct LivePairingCheck {
    queue: SyncSender<QueuedBytes>,
    thread: JoinHandle<u64>,
    stream: Option<StreamKey>,
    /// A live link never waits for the thread, which misses some packets instead.
    is_live: bool,
    is_broken: bool,
    /// The bytes that it has missed.
    pub unchecked_bytes: u64,
}

impl LivePairingCheck {
    pub fn start(rules: &str, is_live: bool) -> Option<Self> {
        let ((queue, inbox), rules) = (sync_channel(QUEUE_LENGTH), rules.to_owned());
        let builder = std::thread::Builder::new().name("audit".into());
        let thread = builder.spawn(move || work(&rules, inbox)).ok()?;
        Some(Self { queue, thread, stream: None, is_live, is_broken: false, unchecked_bytes: 0 })
    }

    /// Returns false if there is a second stream, so that what it has found means nothing.
    pub fn take(&mut self, schema: &Arc<Schema>, accepted: &Accepted<'_>) -> bool {
        if *self.stream.get_or_insert(accepted.stream) != accepted.stream {
            return false;
        }
        let queued = QueuedBytes {
            schema: schema.clone(),
            accepted: accepted.with_bytes(&[]),
            bytes: accepted.bytes.into(),
            follows_break: self.is_broken,
        };
        self.is_broken = match self.is_live && !accepted.is_head() {
            true => self.queue.try_send(queued).is_err(),
            false => self.queue.send(queued).is_err(),
        };
        self.unchecked_bytes += if self.is_broken { accepted.bytes.len() as u64 } else { 0 };
        true
    }

    pub fn note_break(&mut self) {
        self.is_broken = true;
    }

    pub fn finish(self) -> u64 {
        drop(self.queue);
        self.thread.join().unwrap_or(0)
    }
}

/// The check of the events between two known gaps, losses or restarts.
struct UnbrokenCheck {
    schema: Arc<Schema>,
    exporter: LaneExporter,
    lane_events: Vec<LaneEvent>,
    unpaired: u64,
}

impl UnbrokenCheck {
    fn new(QueuedBytes { schema, accepted, .. }: &QueuedBytes, rules: &str) -> Option<Self> {
        let name = accepted.stream.name_in(schema);
        let set = TraceSet::without_files(schema, [name].into_iter());
        let exporter = LaneExporter::new(&set.into(), rules).ok()?;
        Some(Self { schema: schema.clone(), exporter, lane_events: Vec::new(), unpaired: 0 })
    }

    fn see(&mut self, events: &Events<'_>) {
        self.exporter.apply(0, events, None);
        self.count();
    }

    fn count(&mut self) {
        self.exporter.take_events(&mut self.lane_events);
        let told = self.lane_events.drain(..);
        self.unpaired +=
            told.filter(|its| matches!(its, LaneEvent::Unpaired { .. })).count() as u64;
    }

    fn finish(mut self) -> u64 {
        self.exporter.finish();
        self.count();
        self.unpaired
    }
}

fn work(rules: &str, inbox: Receiver<QueuedBytes>) -> u64 {
    let (mut reader, mut check, mut unpaired) = (LiveReader::default(), None::<UnbrokenCheck>, 0);
    for queued in inbox {
        let QueuedBytes { schema, accepted, bytes, follows_break } = &queued;
        let ended = check.take_if(|its| *follows_break || !Arc::ptr_eq(&its.schema, schema));
        unpaired += ended.map_or(0, UnbrokenCheck::finish);
        check = check.or_else(|| UnbrokenCheck::new(&queued, rules));
        let see = &mut |events: &Events<'_>| check.iter_mut().for_each(|its| its.see(events));
        // With no key, encrypted events show nothing.
        reader.read(schema, &Accepted { bytes, ..*accepted }, see).ok();
    }
    unpaired + check.map_or(0, UnbrokenCheck::finish)
}
