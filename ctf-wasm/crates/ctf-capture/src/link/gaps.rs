//! Noting which accepted bytes follow a gap, so that readers of the stored streams see it too.

use super::output::{Accepted, CaptureOutput, OutputSink};
use crate::{Notice, NoticeKind, StreamKey, has_counter};
use ctf_core::Role;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct GapMarker {
    /// Whether the capture can begin, and whether it is ending, in the middle of a packet.
    pub joins_late: bool,
    pub leaves_early: bool,
    /// The bytes of the gaps since the last accepted ones.
    pending: Option<u64>,
    /// The number of gaps in this run, and what it was at each stream's last bytes.
    gaps: u64,
    seen: BTreeMap<StreamKey, u64>,
    last: Option<StreamKey>,
    /// Whether a stream's own counter shows a packet that is missing from it.
    is_counted: bool,
    /// Whether the next notice is about a packet that was set aside, and so is not missing.
    has_set_aside: bool,
    has_accepted: bool,
}

impl GapMarker {
    pub fn joining_late() -> Self {
        Self { joins_late: true, ..Self::default() }
    }

    /// Passes `output` on, with its seams.
    #[inline]
    pub fn take(&mut self, output: CaptureOutput<'_>, sink: OutputSink<'_>) {
        match output {
            CaptureOutput::Accepted(accepted) => {
                return sink(CaptureOutput::Accepted(self.mark(accepted)));
            }
            CaptureOutput::SetAside(packet) => {
                self.has_set_aside = true;
                return sink(CaptureOutput::SetAside(self.mark(packet)));
            }
            CaptureOutput::Notice(Notice { kind: NoticeKind::Gap(ref gap), .. }) => {
                let is_harmless =
                    gap.is_harmless(self.joins_late && !self.has_accepted, self.leaves_early);
                if !(std::mem::take(&mut self.has_set_aside) || is_harmless) {
                    self.add_gap(gap.length);
                }
            }
            CaptureOutput::Schema(schema) => {
                self.is_counted = has_counter(schema.metadata(), Role::SequenceNumber);
            }
            CaptureOutput::Restart => self.end_run(sink),
            _ => {}
        }
        sink(output);
    }

    /// Says that the link has lost an unknown number of bytes.
    pub fn cut(&mut self) {
        if self.last.is_some() {
            self.add_gap(0);
        }
    }

    pub fn end_run(&mut self, sink: OutputSink<'_>) {
        if let Some(stream) = self.last.take() {
            self.pending
                .take()
                .into_iter()
                .for_each(|bytes| sink(CaptureOutput::LastGap(stream, bytes)));
        }
        self.seen.clear();
    }

    fn add_gap(&mut self, bytes: u64) {
        (self.pending, self.gaps) = (Some(self.pending.unwrap_or(0) + bytes), self.gaps + 1);
    }

    #[inline]
    fn mark<'a>(&mut self, mut accepted: Accepted<'a>) -> Accepted<'a> {
        if accepted.is_head() {
            return accepted;
        }
        (self.last, self.has_accepted) = (Some(accepted.stream), true);
        // The bytes of a gap can have been any stream's, but are counted once.
        let has_missed = !self.is_counted
            && self.seen.insert(accepted.stream, self.gaps).is_some_and(|seen| seen < self.gaps);
        accepted.gap = self.pending.take().or(has_missed.then_some(0));
        accepted
    }
}
