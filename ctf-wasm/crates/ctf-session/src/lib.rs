//! One capture, from the bytes of a link to the calls that store them. The bridge and the browser
//! differ only in their [`CaptureStorage`].
//!
//! Any release may change this crate.

mod buffered;
mod storage;
mod totals;

pub use buffered::{BufferedStorage, BufferedWrite};
pub use storage::CaptureStorage;
pub use totals::CaptureTotals;

use ctf_capture::CapturePolicy;
use ctf_capture::{Accepted, Capture, CaptureOutput, Cause, Deframer, Framing, Schema, StreamKey};
use ctf_metadata::Metadata;
use std::sync::Arc;
use std::time::Duration;

/// What happened on a link between two bytes. Times are the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkMark {
    /// The time, while bytes are flowing. A live link needs one about ten times a second.
    Time(Duration),
    /// The link has fallen silent by this time.
    Silence(Duration),
    /// The bytes that follow had been read by this time.
    Read(Duration),
    /// Nobody listened for a while before this time. The bytes that follow may have come at any time
    /// since the last mark.
    Stall(Duration),
    /// A pause of some milliseconds, too short for a silence.
    Lull,
    /// The link lost bytes.
    Cut,
}

/// Takes the framing off a link's bytes, validates them, counts them and stores them.
pub struct CaptureSession<S> {
    /// Where it stores the capture.
    pub storage: S,
    /// The counts so far. A host adds the bytes that it takes out itself.
    pub totals: CaptureTotals,
    framings: Vec<Framing>,
    deframer: Deframer,
    capture: Capture,
    state: OutputState,
}

/// What the outputs of the capture so far mean for the next.
#[derive(Default)]
struct OutputState {
    schema: Option<Arc<Schema>>,
    /// What must start the stream of the next run.
    head: Option<(StreamKey, Vec<u8>)>,
    /// Why the first packet that does not fit the metadata fails.
    undecodable: Option<(Cause, Arc<Schema>)>,
}

impl<S: CaptureStorage> CaptureSession<S> {
    /// `framings` are listed from the outermost.
    pub fn new(capture: Capture, framings: Vec<Framing>, storage: S) -> Self {
        let (deframer, (totals, state)) = (Deframer::new(&framings), Default::default());
        Self { storage, totals, framings, deframer, capture, state }
    }

    /// Stores the file that the capture's metadata came from. It comes before any bytes.
    pub fn set_metadata_file(&mut self, file: Vec<u8>) {
        self.capture.metadata().inspect(|metadata| self.totals.start_counting_losses(metadata));
        self.storage.set_metadata(file);
    }

    /// Takes the next bytes. `examine` sees them first, without their framing, and with the metadata
    /// and the damaged bytes so far, as `ctf-mishap` needs them.
    pub fn push(
        &mut self,
        bytes: &[u8],
        examine: impl FnOnce(&mut S, Option<&Metadata>, &[u8], u64),
    ) {
        let Self { storage, totals, capture, state, .. } = self;
        let content = self.deframer.push(bytes);
        totals.received_bytes += bytes.len() as u64;
        // A frame can be let go only in a later push, so the framing's share can shrink.
        totals.framing_bytes = totals.framing_bytes + bytes.len() as u64 - content.len() as u64;
        examine(storage, capture.metadata(), content, totals.damaged_bytes);
        let policy = capture.policy();
        capture.push(content, &mut |output| state.take(output, policy, totals, storage));
        totals.framing_faults = self.deframer.faults();
    }

    /// Takes what happened since the last bytes.
    pub fn mark(&mut self, mark: LinkMark) {
        let Self { storage, totals, capture, state, .. } = self;
        let policy = capture.policy();
        let sink = &mut |output: CaptureOutput<'_>| state.take(output, policy, totals, storage);
        match mark {
            LinkMark::Time(time) => capture.mark(time, false, sink),
            LinkMark::Silence(time) => capture.mark(time, true, sink),
            LinkMark::Read(time) => capture.arrive(time),
            LinkMark::Stall(time) => capture.stall(time),
            LinkMark::Lull => capture.lull(sink),
            LinkMark::Cut => {
                self.deframer.reset();
                capture.cut(sink);
            }
        }
    }

    /// Says that the capture is ending as asked, so that a packet which that cuts short is no loss.
    pub fn leave_early(&mut self) {
        self.capture.leave_early();
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self) {
        let Self { storage, totals, capture, state, .. } = self;
        let policy = capture.policy();
        capture.end(&mut |output| state.take(output, policy, totals, storage));
    }

    /// What validates its bytes.
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    /// The framings that it takes off.
    pub fn framings(&self) -> &[Framing] {
        &self.framings
    }

    /// Why the first packet that came whole and does not fit the metadata fails, and that metadata.
    pub fn first_undecodable(&self) -> Option<(&Cause, &Metadata)> {
        self.state.undecodable.as_ref().map(|(cause, schema)| (cause, schema.metadata()))
    }
}

impl OutputState {
    fn take(
        &mut self,
        output: CaptureOutput<'_>,
        policy: CapturePolicy,
        totals: &mut CaptureTotals,
        storage: &mut impl CaptureStorage,
    ) {
        match output {
            CaptureOutput::Accepted(accepted) if self.write(&accepted, storage) => {
                totals.accepted_bytes += accepted.received_bytes();
                totals.packets += u64::from(accepted.is_packet);
                totals.events += accepted.events;
            }
            CaptureOutput::Accepted(_) => {}
            CaptureOutput::SetAside(packet) => {
                totals.undecodable_packets += u64::from(self.write(&packet, storage));
                totals.invalid_bytes += packet.received_bytes();
            }
            CaptureOutput::Rejected(bytes) => {
                totals.invalid_bytes += bytes.len() as u64;
                storage.reject(bytes);
            }
            CaptureOutput::Undecodable(packet, cause) => {
                totals.undecodable_packets += u64::from(policy.keeps_undecodable);
                let is_misfit = !matches!(cause, Cause::OpenPacket | Cause::WildTimestamp);
                if let (None, Some(schema), true) = (&self.undecodable, &self.schema, is_misfit) {
                    storage.show_undecodable(packet, cause, schema.metadata());
                    self.undecodable = Some((cause.clone(), schema.clone()));
                }
            }
            CaptureOutput::MetadataPacket(size) => totals.metadata_bytes += size,
            CaptureOutput::Metadata(text, schema) => {
                totals.start_counting_losses(schema.metadata());
                storage.set_metadata(text.into());
            }
            CaptureOutput::Schema(schema) => self.schema = Some(schema.clone()),
            CaptureOutput::LastGap(stream, bytes) => storage.end_in_gap(stream, bytes),
            CaptureOutput::Restart => totals.restarts += u64::from(storage.restart()),
            CaptureOutput::Head(stream, bytes) => self.head = Some((stream, bytes.to_vec())),
            CaptureOutput::Notice(notice) => {
                let is_harmless = totals.count(&notice, policy);
                storage.notice(&notice, is_harmless, self.schema.as_deref().map(Schema::metadata));
            }
        }
    }

    fn write(&mut self, accepted: &Accepted<'_>, storage: &mut impl CaptureStorage) -> bool {
        let head = self.head.take();
        let head = head.as_ref().map(|(stream, bytes)| Accepted::of_head(*stream, bytes));
        self.schema.as_ref().is_some_and(|schema| storage.write(schema, head.as_ref(), accepted))
    }
}
