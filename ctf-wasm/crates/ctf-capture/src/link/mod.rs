//! From the bytes of a link to valid packets.
//!
//! Silences, arrival times and the link's own losses are inputs like the bytes, so the same calls
//! always give the same outputs.

mod diagnosis;
mod event_times;
mod events;
mod in_band;
mod live;
mod output;
mod packets;
mod queue;
mod reorder;
mod seaming;
mod stage;
mod validation;

pub use diagnosis::{Diagnosis, diagnose};
pub use live::LiveReader;
pub use output::{Accepted, Output, Stamps};
pub use reorder::{Ordered, Reorderer};

use crate::{Key, Schema};
use ctf_metadata::{Metadata, Severity};
use events::Pause;
use in_band::{Assembly, Part, Splitter};
use output::Sink;
use seaming::Seaming;
use stage::Stage;
use std::sync::Arc;
use std::time::Duration;

/// A whole packet waits no longer than this to see what follows it, even if bytes still trickle in.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Turns the bytes of a link into packets, or into whole events where there are none.
pub struct Capture {
    splitter: Splitter,
    assembly: Assembly,
    stage: Stage,
    seaming: Seaming,
    /// A recent mark: the bytes received by then, and its time.
    waiting: (u64, Duration),
}

impl Default for Capture {
    /// For a device that sends its metadata.
    fn default() -> Self {
        Self {
            splitter: Splitter::new(),
            assembly: Assembly::default(),
            stage: Stage::new(),
            seaming: Seaming::joining_late(),
            waiting: Default::default(),
        }
    }
}

impl Capture {
    /// For a device whose metadata is `text`, which gave `metadata`.
    ///
    /// It fails where events have no packets and align to more or less than a byte: they could not
    /// be written without the stray bytes between them.
    pub fn new(metadata: Metadata, text: &str) -> Option<Self> {
        let mut capture = Self { assembly: Assembly::new(text.as_bytes()), ..Self::default() };
        Stage::can_read(&metadata).then(|| capture.stage.replace(metadata))?;
        Some(capture)
    }

    /// Sets the key with which the events of encrypted packets are validated.
    #[must_use]
    pub fn with_key(mut self, key: Option<Key>) -> Self {
        self.stage.key = key;
        self
    }

    /// Sets whether a packet is accepted although its events do not decode.
    #[must_use]
    pub fn keeping_undecodable(mut self, keeps: bool) -> Self {
        self.stage.keeps_undecodable = keeps;
        self
    }

    /// Says that the first bytes are those that the target sent first, as in a file.
    #[must_use]
    pub fn from_the_start(mut self) -> Self {
        self.seaming.joins_late = false;
        self
    }

    /// Says that the capture is ending as asked, and so may cut a packet short.
    pub fn leave_early(&mut self) {
        self.seaming.leaves_early = true;
    }

    /// What packets are validated with, once that is known.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        self.stage.schema()
    }

    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8], sink: &mut dyn FnMut(Output<'_>)) {
        let Self { splitter, assembly, stage, seaming, .. } = self;
        let sink = &mut |output: Output<'_>| seaming.take(output, sink);
        splitter.push(bytes, &mut |part| match part {
            Part::Data([]) => {}
            Part::Data(bytes) => {
                adopt(assembly, stage, sink);
                stage.queue.push(bytes);
                stage.drain(Pause::None, 0, sink);
            }
            Part::Metadata(size, text) => {
                assembly.add(text);
                sink(Output::MetadataPacket(size as u64));
            }
        });
    }

    /// Tells the host's time, and whether the link has fallen silent. On a live link, call it about
    /// ten times a second, and before the first bytes after a silence.
    pub fn mark(&mut self, time: Duration, is_silent: bool, sink: &mut dyn FnMut(Output<'_>)) {
        if is_silent {
            self.release(true, sink);
        }
        let received = self.stage.queue.received();
        let is_due = time.saturating_sub(self.waiting.1) >= LONGEST_WAIT;
        let overdue =
            if is_due { std::mem::replace(&mut self.waiting, (received, time)).0 } else { 0 };
        let (pause, overdue) =
            if is_silent { (Pause::Silence, received) } else { (Pause::Moment, overdue) };
        self.drain(pause, overdue, sink);
        let silences = &mut self.stage.queue.noticed.silences;
        *silences = silences.wrapping_add(is_silent.into());
        self.stage.queue.mark(time);
    }

    /// Says that the bytes of the next push had arrived by this time. It is exact where
    /// [`Capture::mark`] is rough, and cheap enough for each read.
    pub fn arrive(&mut self, time: Duration) {
        self.stage.queue.arrive(time);
    }

    /// Says that nobody listened for a while before this time. The bytes from here on may have come
    /// at any time since the last mark.
    pub fn stall(&mut self, time: Duration) {
        let stalls = &mut self.stage.queue.noticed.stalls;
        *stalls = stalls.wrapping_add(1);
        self.arrive(time);
    }

    /// Whether the bytes so far end just where a packet does, which waits to see what follows it.
    pub fn is_awaiting_sequel(&self) -> bool {
        self.stage.awaited_end() == Some(self.stage.queue.received())
    }

    /// Says that no bytes have come for some milliseconds. A sender that pauses just at the end of a
    /// packet has sent it whole, so that packet need not wait for a silence.
    pub fn lull(&mut self, sink: &mut dyn FnMut(Output<'_>)) {
        if self.is_awaiting_sequel() {
            self.drain(Pause::Moment, self.stage.queue.received(), sink);
        }
    }

    /// Says that the link has lost bytes here.
    pub fn cut(&mut self, sink: &mut dyn FnMut(Output<'_>)) {
        self.release(false, sink);
        self.drain(Pause::Break, self.stage.queue.received(), sink);
        self.seaming.cut();
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self, sink: &mut dyn FnMut(Output<'_>)) {
        self.release(false, sink);
        self.stage.queue.end = Some(self.stage.queue.received());
        self.drain(Pause::Break, 0, sink);
        self.seaming.end_run(sink);
    }

    fn drain(&mut self, pause: Pause, overdue: u64, sink: Sink<'_>) {
        self.stage.drain(pause, overdue, &mut |output| self.seaming.take(output, sink));
    }

    fn release(&mut self, may_wait: bool, sink: Sink<'_>) {
        adopt(&mut self.assembly, &mut self.stage, &mut |output| self.seaming.take(output, sink));
        self.stage.queue.push(&self.splitter.release(may_wait));
    }
}

/// Puts to use the metadata that has come, if it is whole.
fn adopt(assembly: &mut Assembly, stage: &mut Stage, sink: Sink<'_>) {
    let Some(text) = assembly.news().map(<[u8]>::to_vec) else { return };
    let parsed = ctf_metadata::parse(&text);
    let is_sound = parsed.diagnostics.iter().all(|found| found.severity < Severity::Error);
    let is_usable =
        |metadata: &Metadata| is_sound && !metadata.events.is_empty() && Stage::can_read(metadata);
    let Some(metadata) = parsed.metadata.filter(is_usable) else { return };
    let schema = Arc::new(Schema::new(metadata.clone()));
    if text.starts_with(&assembly.known) {
        stage.grow(metadata);
    } else {
        // Other metadata is other firmware's.
        stage.queue.end = Some(stage.queue.received());
        stage.drain(Pause::Break, 0, sink);
        stage.queue.end = None;
        stage.replace(metadata);
        sink(Output::Restart);
    }
    sink(Output::Metadata(&parsed.text, &schema));
    assembly.known = text;
}
