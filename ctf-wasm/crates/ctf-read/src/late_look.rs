//! Looking for the cause of damage that lies beyond what opening a trace has seen.

use crate::{Problem, ProblemKind, Request, TraceSet};
use ctf_capture::{Cause, Notice, NoticeKind, Schema};
use ctf_mishap::{Finding, Mishap};

/// A sample starts this far before a gap, whose cause may lie in the events before it.
const LEAD_BYTES: u64 = 1 << 10;

/// Looks into damage beyond what opening saw, and adds any mishap to the message of its first gap.
#[derive(Default)]
pub(crate) struct LateLook {
    /// The gap that waits, and the sample that it waits for.
    waiting: Option<(Box<Problem>, Request)>,
    sample: Option<Vec<u8>>,
    /// The stream and the offset up to which gaps are passed over.
    rests_until: (usize, u64),
    looks: u32,
}

impl LateLook {
    /// The sample to read before `notice` is reported, if it is worth one.
    pub fn sample_for(
        &mut self,
        set: &TraceSet,
        stream: usize,
        notice: &Notice,
    ) -> Option<Request> {
        let NoticeKind::Gap(gap) = &notice.kind else { return None };
        let (file, offset) = (set.stream_file(stream), notice.offset);
        let is_known = |it: &Problem| it.kind == ProblemKind::File && it.file == file.path;
        if offset < Mishap::GLANCE_BYTES as u64
            || (stream, offset) < self.rests_until
            || gap.is_last
            || set.is_growing
            || set.is_spliced(stream)
            || set.problems.iter().any(is_known)
        {
            return None;
        }
        // Damage that nothing explains is looked into ever less often.
        let rest = (Mishap::SAMPLE_BYTES as u64) << (2 * self.looks).min(40);
        (self.rests_until, self.looks) = ((stream, offset.saturating_add(rest)), self.looks + 1);
        let start = match gap.cause {
            Cause::BadEvent { packet, .. }
                if set.traces[set.streams[stream].trace].schema.has_packets() =>
            {
                packet
            }
            _ => offset - LEAD_BYTES,
        };
        let length = file.size.saturating_sub(start).min(Mishap::SAMPLE_BYTES as u64) as usize;
        Some(Request { file: set.streams[stream].file, offset: start, length })
    }

    pub fn hold(&mut self, gap: Box<Problem>, request: Request) {
        (self.waiting, self.sample) = (Some((gap, request)), None);
    }

    /// What it still has to read.
    pub fn request(&self) -> Option<Request> {
        self.waiting.as_ref().filter(|_| self.sample.is_none()).map(|(_, request)| *request)
    }

    pub fn fill(&mut self, sample: Vec<u8>) {
        self.sample = Some(sample);
    }

    /// The gap that has waited, with its cause if the sample shows one.
    pub fn release(&mut self, schema: &Schema) -> Option<Box<Problem>> {
        let ((mut gap, _), sample) = (self.waiting.take()?, self.sample.take().unwrap_or_default());
        if let Finding::Mishap(mishap) = Mishap::find(schema, &sample, true) {
            gap.message += &format!("; the cause is that {}", mishap.describe(schema.metadata()));
            self.rests_until.1 = u64::MAX;
        }
        Some(gap)
    }

    /// For a reader that goes elsewhere.
    pub fn abandon(&mut self) {
        self.waiting = None;
    }
}
