//! The problems that take the whole set to describe.

use super::TraceSet;
use crate::problem::{Problem, ProblemKind, Provisional};
use ctf_capture::{Cause, Gap, Notice, NoticeKind};
use ctf_metadata::Severity;

impl Problem {
    /// A text file beside the streams is harmless, but must not pass for an empty trace. So there is
    /// an error, in the first of `text_streams`, if no other stream has data.
    pub(crate) fn of_only_text(set: &TraceSet, text_streams: &[usize]) -> Option<(usize, Self)> {
        let &first = text_streams.first()?;
        let with_data = (0..set.streams.len()).filter(|&stream| set.stream_size(stream) > 0);
        let message =
            "there is only text where the streams should be: is it a console log, or a hex dump?";
        let problem = Self::new(
            Severity::Error,
            ProblemKind::File,
            &set.stream_file(first).path,
            message.into(),
        );
        (with_data.count() == text_streams.len())
            .then_some((first, Self { provisional: Some(Provisional::Unfinished), ..problem }))
    }

    /// The problem for a notice about a stream, placed in the file that stores those bytes.
    pub(crate) fn of_notice(set: &TraceSet, stream: usize, notice: &Notice) -> Self {
        let (file, offset) = set.stored_at(stream, notice.offset);
        let mut stored = notice.clone();
        stored.offset = offset;
        if let NoticeKind::Gap(Gap { cause: Cause::BadEvent { packet, .. }, .. }) = &mut stored.kind
        {
            *packet = set.stored_at(stream, *packet).1;
        }
        let metadata = set.stream_schema(stream).metadata();
        let problem = Self::in_stream(&set.files[file].path, &stored, metadata);
        Self { spliced_offset: problem.offset.and(Some(notice.offset)), ..problem }
    }
}
