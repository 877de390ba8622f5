//! Naming, before any of their damage, what went wrong with whole streams.

use crate::task::Port;
use crate::{FileInfo, Problem, ProblemKind, Request, Severity, TraceSet};
use ctf_capture::{Cause, Finding, Mishap, Notice, NoticeKind, Schema};

/// Of more streams than this only the largest is looked at, unless that has a mishap.
const FEW_STREAMS: usize = 4;
const MOST_STREAMS: usize = 64;
/// A sample starts this far before a gap, whose cause may lie in the events before it.
const LEAD_BYTES: u64 = 1 << 10;

/// Adds an error for each mishap among a trace's `streams`, and returns the schema to read them
/// with. That is amended only if `may_amend`, and if no stream fits the declared one.
pub(crate) async fn examine(
    port: &Port,
    (files, streams): (&[FileInfo], &[usize]),
    schema: Schema,
    may_amend: bool,
    problems: &mut Vec<Problem>,
) -> Schema {
    let with_data = || streams.iter().copied().filter(|&file| files[file].size > 0);
    let Some(largest) = with_data().max_by_key(|&file| files[file].size) else { return schema };
    let others = with_data().filter(|&file| file != largest).take(MOST_STREAMS);
    let (mut found, mut amendment) = (Vec::new(), None);
    let mut is_unanimous = true;
    for file in [largest].into_iter().chain(others) {
        let Some((mishap, sample)) = look_at(port, &schema, file, files[file].size).await else {
            if found.is_empty() && streams.len() > FEW_STREAMS {
                break;
            }
            // Another stream may have too few events, or none of that class, to tell.
            is_unanimous &= file != largest;
            continue;
        };
        let is_of_metadata = matches!(mishap, Mishap::ByteOrder | Mishap::Size { .. });
        if is_of_metadata && found.iter().any(|&(_, known)| known == mishap) {
            continue;
        }
        is_unanimous &= found.is_empty();
        if found.is_empty() && may_amend {
            amendment = mishap.amended(&schema, &sample);
        }
        found.push((file, mishap));
    }
    let amendment = amendment.filter(|_| is_unanimous);
    for (file, mishap) in found {
        let reading = match (mishap, &amendment) {
            (_, None) => "",
            (Mishap::Size { .. }, _) => ". They are read as if the difference were at their end",
            _ => ". It is read in that order",
        };
        let message = mishap.describe(schema.metadata()) + reading;
        problems.push(Problem::new(Severity::Error, ProblemKind::File, &files[file].path, message));
    }
    amendment.unwrap_or(schema)
}

/// The mishap at the start of a file, and the bytes that show it.
async fn look_at(
    port: &Port,
    schema: &Schema,
    file: usize,
    size: u64,
) -> Option<(Mishap, Vec<u8>)> {
    let mut sample = Vec::new();
    for wanted in [Mishap::GLANCE_BYTES, Mishap::SAMPLE_BYTES] {
        let length = size.min(wanted as u64) as usize - sample.len();
        // A stream that cannot be read is reported when its events are.
        let more = port.ask(Request { file, offset: sample.len() as u64, length }).await.ok()?;
        sample.extend_from_slice(&more);
        let is_all = wanted == Mishap::SAMPLE_BYTES || sample.len() as u64 == size;
        match Mishap::find(schema, &sample, is_all) {
            Finding::Mishap(mishap) => return Some((mishap, sample)),
            Finding::Unexplained if !is_all => {}
            _ => break,
        }
    }
    None
}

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
