//! Looking for the cause of damage that lies beyond what opening a trace has seen.

use crate::{Host, Problem, ProblemKind, Request, TraceSet};
use ctf_capture::{Cause, Notice, NoticeKind, Schema};
use ctf_mishap::{Finding, Mishap};
use std::task::{Poll, ready};

/// A sample starts this far before a gap, whose cause may lie in the events before it.
const LEAD_BYTES: u64 = 1 << 10;

/// Samples the bytes at gaps that opening did not see, and adds any mishap found to the gap's
/// message.
#[derive(Default)]
pub(crate) struct MishapCheck {
    /// The gap that waits, and the sample that it waits for.
    waiting: Option<(Box<Problem>, Request)>,
    /// The stream and the offset up to which gaps are passed over.
    skips_until: (usize, u64),
    samples_taken: u32,
}

impl MishapCheck {
    /// The sample to read before `notice` is reported, if it is worth one.
    fn sample_for(&mut self, set: &TraceSet, stream: usize, notice: &Notice) -> Option<Request> {
        let NoticeKind::Gap(gap) = &notice.kind else { return None };
        let (file, offset) = (set.stream_file(stream), notice.offset);
        let is_known = |it: &Problem| it.kind == ProblemKind::File && it.file == file.path;
        if offset < Mishap::GLANCE_BYTES as u64
            || (stream, offset) < self.skips_until
            || gap.is_last
            || set.is_growing
            || set.is_spliced(stream)
            || set.problems.iter().any(is_known)
        {
            return None;
        }
        // Damage that nothing explains is looked into ever less often.
        let pause = (Mishap::SAMPLE_BYTES as u64) << (2 * self.samples_taken).min(40);
        (self.skips_until, self.samples_taken) =
            ((stream, offset.saturating_add(pause)), self.samples_taken + 1);
        let start = match gap.cause {
            Cause::BadEvent { packet, .. } if set.stream_schema(stream).has_packets() => packet,
            _ => offset - LEAD_BYTES,
        };
        let length = file.size.saturating_sub(start).min(Mishap::SAMPLE_BYTES as u64) as usize;
        Some(Request { file: set.streams[stream].file, offset: start, length })
    }

    /// Keeps `gap`, the problem of `notice`, if it is worth a sample. Otherwise it gives it back.
    pub fn hold(
        &mut self,
        set: &TraceSet,
        stream: usize,
        notice: &Notice,
        gap: Box<Problem>,
    ) -> Option<Box<Problem>> {
        let Some(request) = self.sample_for(set, stream, notice) else { return Some(gap) };
        self.waiting = Some((gap, request));
        None
    }

    /// Reads the sample and returns the held gap, if there is one. Its message gains the cause if
    /// the sample can be read and shows one.
    pub fn release(&mut self, schema: &Schema, host: &mut dyn Host) -> Poll<Option<Box<Problem>>> {
        let Some((gap, request)) = &mut self.waiting else { return Poll::Ready(None) };
        let mut sample = vec![0; request.length];
        if ready!(host.read(*request, &mut sample)).is_ok()
            && let Finding::Mishap(mishap) = Mishap::find(schema, &sample, true)
        {
            gap.message += &format!("; the cause is that {}", mishap.describe(schema.metadata()));
            self.skips_until.1 = u64::MAX;
        }
        Poll::Ready(self.waiting.take().map(|(gap, _)| gap))
    }

    /// Drops the held gap, when the decoder jumps elsewhere.
    pub fn abandon(&mut self) {
        self.waiting = None;
    }
}
