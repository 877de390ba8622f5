//! From the bytes of a link to valid packets.
//!
//! Silences, arrival times and the link's own losses are inputs like the bytes, so the same calls
//! always give the same outputs.

mod clock_context;
mod data;
mod event_times;
mod events;
mod gaps;
mod in_band;
mod live;
mod output;
mod packets;
mod queue;
mod reorder;
mod validation;

pub use clock_context::{ClockContext, StreamClocks};
pub use live::LiveReader;
pub use output::{Accepted, CaptureOutput, Stamps};
pub use reorder::{Ordered, Reorderer};

use crate::{Key, Schema};
use ctf_metadata::{Metadata, Severity};
use data::DataReceiver;
use events::Pause;
use gaps::GapMarker;
use in_band::{MetadataAssembler, MetadataSplitter, SplitBytes};
use output::OutputSink;
use std::sync::Arc;
use std::time::Duration;

/// A whole packet waits no longer than this to see what follows it, even if bytes still trickle in.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Events that have no packets, and align to more or less than a byte, cannot be captured: they
/// could not be written without the stray bytes between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "these events have no packets and are not aligned to bytes, so they cannot be told from stray bytes"
)]
pub struct UnalignedEvents;

/// What a capture has been told to forgive.
#[derive(Clone, Copy)]
pub struct CapturePolicy {
    /// Whether it can begin in the middle of a packet.
    pub joins_late: bool,
    /// Whether it is ending in the middle of one.
    pub leaves_early: bool,
    /// Whether it keeps packets whose events do not decode.
    pub keeps_undecodable: bool,
}

/// Turns the bytes of a link into packets, or into whole events where there are none.
pub struct Capture {
    splitter: MetadataSplitter,
    assembler: MetadataAssembler,
    data: DataReceiver,
    gaps: GapMarker,
    /// A recent mark: the bytes received by then, and its time.
    waiting: (u64, Duration),
}

impl Default for Capture {
    /// For a device that sends its metadata.
    fn default() -> Self {
        Self {
            splitter: MetadataSplitter::new(),
            assembler: MetadataAssembler::default(),
            data: DataReceiver::new(),
            gaps: GapMarker::joining_late(),
            waiting: Default::default(),
        }
    }
}

impl Capture {
    /// For a device whose metadata is `text`, which gave `metadata`.
    pub fn new(metadata: Metadata, text: &str) -> Result<Self, UnalignedEvents> {
        let mut capture =
            Self { assembler: MetadataAssembler::new(text.as_bytes()), ..Self::default() };
        DataReceiver::can_read(&metadata)
            .then(|| capture.data.replace(metadata))
            .ok_or(UnalignedEvents)?;
        Ok(capture)
    }

    /// Sets the key with which the events of encrypted packets are validated.
    #[must_use]
    pub fn with_key(mut self, key: Option<Key>) -> Self {
        self.data.key = key;
        self
    }

    /// Sets whether a packet is accepted although its events do not decode.
    #[must_use]
    pub fn keeping_undecodable(mut self, keeps: bool) -> Self {
        self.data.keeps_undecodable = keeps;
        self
    }

    /// Says that the first bytes are those that the target sent first, as in a file.
    #[must_use]
    pub fn from_the_start(mut self) -> Self {
        self.gaps.joins_late = false;
        self
    }

    /// Says that the capture is ending as asked, and so may cut a packet short.
    pub fn leave_early(&mut self) {
        self.gaps.leaves_early = true;
    }

    /// What packets are validated with, once that is known.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        self.data.schema()
    }

    /// The latest metadata, also before the data has settled what it leaves open.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.data.metadata()
    }

    /// What it has been told to forgive.
    pub fn policy(&self) -> CapturePolicy {
        let GapMarker { joins_late, leaves_early, .. } = self.gaps;
        CapturePolicy { joins_late, leaves_early, keeps_undecodable: self.data.keeps_undecodable }
    }

    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8], sink: &mut dyn FnMut(CaptureOutput<'_>)) {
        let Self { splitter, assembler, data, gaps, .. } = self;
        let sink = &mut |output: CaptureOutput<'_>| gaps.take(output, sink);
        splitter.push(bytes, &mut |part| match part {
            SplitBytes::Data([]) => {}
            SplitBytes::Data(bytes) => {
                adopt(assembler, data, sink);
                data.queue.push(bytes);
                data.drain(Pause::None, 0, sink);
            }
            SplitBytes::Metadata(size, text) => {
                assembler.add(text);
                sink(CaptureOutput::MetadataPacket(size as u64));
            }
        });
    }

    /// Tells the host's time, and whether the link has fallen silent. On a live link, call it about
    /// ten times a second, and before the first bytes after a silence.
    pub fn mark(
        &mut self,
        time: Duration,
        is_silent: bool,
        sink: &mut dyn FnMut(CaptureOutput<'_>),
    ) {
        if is_silent {
            self.release(true, sink);
        }
        let received = self.data.queue.received();
        let is_due = time.saturating_sub(self.waiting.1) >= LONGEST_WAIT;
        let overdue =
            if is_due { std::mem::replace(&mut self.waiting, (received, time)).0 } else { 0 };
        let (pause, overdue) =
            if is_silent { (Pause::Silence, received) } else { (Pause::Moment, overdue) };
        self.drain(pause, overdue, sink);
        let silences = &mut self.data.queue.noticed.silences;
        *silences = silences.wrapping_add(is_silent.into());
        self.data.queue.mark(time);
    }

    /// Says that the bytes of the next push had arrived by this time. It is exact where
    /// [`Capture::mark`] is rough, and cheap enough for each read.
    pub fn arrive(&mut self, time: Duration) {
        self.data.queue.arrive(time);
    }

    /// Says that nobody listened for a while before this time. The bytes from here on may have come
    /// at any time since the last mark.
    pub fn stall(&mut self, time: Duration) {
        let stalls = &mut self.data.queue.noticed.stalls;
        *stalls = stalls.wrapping_add(1);
        self.arrive(time);
    }

    /// Whether the bytes so far end just where a packet does, which waits to see what follows it.
    pub fn is_at_packet_end(&self) -> bool {
        self.data.awaited_end() == Some(self.data.queue.received())
    }

    /// Says that no bytes have come for some milliseconds. A sender that pauses just at the end of a
    /// packet has sent it whole, so that packet need not wait for a silence.
    pub fn lull(&mut self, sink: &mut dyn FnMut(CaptureOutput<'_>)) {
        if self.is_at_packet_end() {
            self.drain(Pause::Moment, self.data.queue.received(), sink);
        }
    }

    /// Says that the link has lost bytes here.
    pub fn cut(&mut self, sink: &mut dyn FnMut(CaptureOutput<'_>)) {
        self.release(false, sink);
        self.drain(Pause::Break, self.data.queue.received(), sink);
        self.gaps.cut();
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self, sink: &mut dyn FnMut(CaptureOutput<'_>)) {
        self.release(false, sink);
        self.data.queue.end = Some(self.data.queue.received());
        self.drain(Pause::Break, 0, sink);
        self.gaps.end_run(sink);
    }

    fn drain(&mut self, pause: Pause, overdue: u64, sink: OutputSink<'_>) {
        self.data.drain(pause, overdue, &mut |output| self.gaps.take(output, sink));
    }

    fn release(&mut self, may_wait: bool, sink: OutputSink<'_>) {
        adopt(&mut self.assembler, &mut self.data, &mut |output| self.gaps.take(output, sink));
        self.data.queue.push(&self.splitter.release(may_wait));
    }
}

/// Puts to use the metadata that has come, if it is whole.
fn adopt(assembler: &mut MetadataAssembler, data: &mut DataReceiver, sink: OutputSink<'_>) {
    let Some(text) = assembler.take_new_text().map(<[u8]>::to_vec) else { return };
    let parsed = ctf_metadata::parse(&text);
    let is_sound = parsed.diagnostics.iter().all(|found| found.severity < Severity::Error);
    let is_usable = |metadata: &Metadata| {
        is_sound && !metadata.events.is_empty() && DataReceiver::can_read(metadata)
    };
    let Some(metadata) = parsed.metadata.filter(is_usable) else { return };
    let schema = Arc::new(Schema::new(metadata.clone()));
    if text.starts_with(&assembler.known) {
        data.grow(metadata);
    } else {
        // Other metadata is other firmware's.
        data.queue.end = Some(data.queue.received());
        data.drain(Pause::Break, 0, sink);
        data.queue.end = None;
        data.replace(metadata);
        sink(CaptureOutput::Restart);
    }
    sink(CaptureOutput::Metadata(&parsed.text, &schema));
    assembler.known = text;
}
