//! Looking for the cause of damage that lies beyond what opening a trace has seen.

use crate::{Host, Problem, ProblemKind, Request, TraceSet};
use ctf_capture::{Cause, Notice, NoticeKind, Schema};
use ctf_mishap::{Finding, Mishap};
use std::task::{Poll, ready};

/// A sample starts this far before a gap, whose cause may lie in the events before it.
const LEAD_BYTES: u64 = 1 << 10;

/// Looks into damage beyond what opening saw, and adds any mishap to the message of its first gap.
#[derive(Default)]
pub(crate) struct MishapCheck {
    /// The gap that waits, and the sample that it waits for.
    waiting: Option<(Box<Problem>, Request)>,
    /// The stream and the offset up to which gaps are passed over.
    rests_until: (usize, u64),
    looks: u32,
}

impl MishapCheck {
    /// The sample to read before `notice` is reported, if it is worth one.
    fn sample_for(&mut self, set: &TraceSet, stream: usize, notice: &Notice) -> Option<Request> {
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

    /// The gap that it holds, with its cause if the sample shows one. One that cannot be read shows none.
    pub fn release(&mut self, schema: &Schema, host: &mut dyn Host) -> Poll<Option<Box<Problem>>> {
        let Some((gap, request)) = &mut self.waiting else { return Poll::Ready(None) };
        let mut sample = vec![0; request.length];
        if ready!(host.read(*request, &mut sample)).is_ok()
            && let Finding::Mishap(mishap) = Mishap::find(schema, &sample, true)
        {
            gap.message += &format!("; the cause is that {}", mishap.describe(schema.metadata()));
            self.rests_until.1 = u64::MAX;
        }
        Poll::Ready(self.waiting.take().map(|(gap, _)| gap))
    }

    /// For a reader that goes elsewhere.
    pub fn abandon(&mut self) {
        self.waiting = None;
    }
}
