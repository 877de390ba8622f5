//! Reading one track, from file to file.

use crate::mark::{TIMELESS, TrackPosition};
use crate::mishap_check::MishapCheck;
use crate::problem::{Provisional, UNFINISHED_BYTES};
use crate::set::{StreamBytes, StreamLayout};
use crate::{Events, Host, Mark, Nanos, Port, Problem, TraceSet};
use ctf_capture::{Bookmark, Decoded, Notice, NoticeKind, StreamReader};
use std::sync::Arc;
use std::task::{Poll, ready};

/// A place between two events of a track, where reading can start.
#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub stream: usize,
    /// The latest time before it.
    pub reached: Nanos,
    pub bookmark: Bookmark,
}

impl Checkpoint {
    pub fn start_of(stream: usize) -> Self {
        Self { stream, reached: TIMELESS, bookmark: Bookmark::default() }
    }

    /// No event after it has a lower mark.
    pub fn floor(&self) -> Mark {
        Mark { reached: self.reached, position: TrackPosition::start_of(self.stream) }
    }
}

/// The result of one step of a [`TrackDecoder`].
pub(crate) enum DecoderOutput {
    /// [`TrackDecoder::events`] has a batch, which may hold only the starts of packets.
    Events,
    Problem(Box<Problem>),
    /// The whole file is text.
    OtherFile(Box<Problem>),
    /// The file is finished, and had this many packets.
    FileEnd(u64),
}

/// A batch that is not empty, and where it lies in its track.
pub(crate) struct TimedBatch<'a> {
    pub stream: usize,
    pub events: Events<'a>,
    pub times: Option<(Nanos, Nanos)>,
    pub is_in_order: bool,
    /// The latest time before it.
    pub before: Nanos,
}

impl TimedBatch<'_> {
    pub fn first(&self) -> Mark {
        let event = self.events.get(0);
        let reached = self.before.max(event.time().unwrap_or(TIMELESS));
        Mark { reached, position: TrackPosition::of(self.stream, &event) }
    }

    pub fn last(&self) -> Mark {
        let event = self.events.get(self.events.records().len() - 1);
        let reached = self.before.max(self.times.map_or(TIMELESS, |(_, latest)| latest));
        Mark { reached, position: TrackPosition::of(self.stream, &event) }
    }
}

/// Decodes the files of one track into batches of events and problems.
pub(crate) struct TrackDecoder {
    set: Arc<TraceSet>,
    window: usize,
    pub reader: StreamReader,
    bytes: StreamBytes,
    mishap_check: MishapCheck,
    /// The stream and the offset of the last read.
    pub last_read: Option<(usize, u64)>,
    /// Whether the rest of the file is left until it has grown.
    is_waiting: bool,
    /// In a growing file, whether the content of the last packet to start ends where the file does.
    content_ends_file: bool,
    pub stream: usize,
    /// The latest time in the batches that [`TrackDecoder::measure`] has been called for.
    pub reached: Nanos,
}

impl TrackDecoder {
    pub fn new(set: Arc<TraceSet>, start: &Checkpoint, window: usize) -> Box<Self> {
        let Checkpoint { stream, reached, .. } = *start;
        let mut reader = open(&set, stream, window);
        reader.resume(&start.bookmark);
        Box::new(Self {
            set,
            window,
            reader,
            bytes: StreamBytes::default(),
            mishap_check: MishapCheck::default(),
            last_read: None,
            is_waiting: false,
            content_ends_file: false,
            stream,
            reached,
        })
    }

    pub fn go_to(&mut self, place: &Checkpoint) {
        if place.stream != self.stream {
            self.reader = open(&self.set, place.stream, self.window);
        }
        self.reader.resume(&place.bookmark);
        self.bytes = StreamBytes::default();
        self.mishap_check.abandon();
        (self.stream, self.reached, self.is_waiting) = (place.stream, place.reached, false);
    }

    pub fn step(&mut self, host: &mut dyn Host) -> Poll<DecoderOutput> {
        let Self { set, stream, reader, bytes, mishap_check, last_read, .. } = self;
        if let Some(gap) = ready!(mishap_check.release(set.stream_schema(*stream), host)) {
            return Poll::Ready(DecoderOutput::Problem(gap));
        }
        if self.is_waiting {
            return Poll::Ready(DecoderOutput::FileEnd(reader.packets()));
        }
        let mut failure = None;
        let decoded = ready!(reader.step(&mut |offset, buffer| {
            *last_read = Some((*stream, offset));
            failure = ready!(bytes.read((set, *stream), offset, buffer, host)).err();
            Poll::Ready(failure.is_none())
        }));
        Poll::Ready(match (decoded, failure) {
            (_, Some(cause)) => DecoderOutput::Problem(Box::new(Problem::unreadable(
                &set.stream_file(*stream).path,
                &cause,
            ))),
            (None, _) => DecoderOutput::FileEnd(reader.packets()),
            (Some(Decoded::Events), _) => {
                self.content_ends_file = self.set.is_growing && self.does_content_end_file();
                DecoderOutput::Events
            }
            (Some(Decoded::Notice(notice)), _) => return self.report(&notice, host),
        })
    }

    fn report(&mut self, notice: &Notice, host: &mut dyn Host) -> Poll<DecoderOutput> {
        let mut problem = Box::new(Problem::of_notice(&self.set, self.stream, notice));
        if self.may_be_unfinished(notice) {
            (self.is_waiting, problem.provisional) = (true, Some(Provisional::Unfinished));
        }
        if notice.is_other_file() {
            return Poll::Ready(DecoderOutput::OtherFile(problem));
        }
        match self.mishap_check.hold(&self.set, self.stream, notice, problem) {
            Some(problem) => Poll::Ready(DecoderOutput::Problem(problem)),
            None => self.step(host),
        }
    }

    fn does_content_end_file(&self) -> bool {
        let Some((offset, head, _)) = self.events().packet_starts().last() else { return false };
        let program = self.set.stream_schema(self.stream).program();
        let size = program
            .read_packet(head, &mut vec![0; program.slots])
            .ok()
            .and_then(|packet| packet.size);
        size.is_some_and(|(content, _)| {
            offset.saturating_add(content.ceil_bytes()) == self.set.stream_size(self.stream)
        })
    }

    /// Whether `notice` may be only because the writer has not finished the end of the file.
    fn may_be_unfinished(&self, notice: &Notice) -> bool {
        let (set, stream) = (&self.set, self.stream);
        let is_at_end = match &notice.kind {
            // With no magic number, a search in what is half written can find events that never were.
            NoticeKind::Gap(gap) => {
                gap.lacks_bytes()
                    && !set.stream_schema(stream).has_magic()
                    && set.stream_size(stream) < notice.offset.saturating_add(UNFINISHED_BYTES)
            }
            NoticeKind::NoPadding => self.content_ends_file,
            _ => false,
        };
        set.is_growing && is_at_end && set.tracks.iter().any(|streams| streams.end == stream + 1)
    }

    #[inline]
    pub fn events(&self) -> Events<'_> {
        self.reader.events()
    }

    /// The batch, unless it has no events. Its latest time then counts as reached.
    pub fn measure(&mut self) -> Option<TimedBatch<'_>> {
        let (events, before) = (self.reader.events(), self.reached);
        events.records().first()?;
        let is_in_order = events.are_in_order();
        let times = events.time_range_if(is_in_order);
        self.reached = before.max(times.map_or(TIMELESS, |(_, latest)| latest));
        Some(TimedBatch { stream: self.stream, events, times, is_in_order, before })
    }

    /// The place after the batch, unless it is amid damage.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        Some(Checkpoint {
            stream: self.stream,
            reached: self.reached,
            bookmark: self.reader.bookmark()?,
        })
    }

    /// After [`DecoderOutput::FileEnd`], the start of the file that goes on from this one.
    pub fn next_file(&self) -> Checkpoint {
        let bookmark = self.reader.bookmark_of_next_file();
        Checkpoint { stream: self.stream + 1, reached: self.reached, bookmark }
    }
}

fn open(set: &TraceSet, stream: usize, window: usize) -> StreamReader {
    let (schema, size) = (set.stream_schema(stream), set.stream_size(stream));
    let StreamLayout { seams, hidden_wraps, share, .. } =
        set.layout(stream).cloned().unwrap_or_default();
    StreamReader::new(schema.clone(), size, window.min(size.try_into().unwrap_or(usize::MAX)))
        .with_seams(seams)
        .with_hidden_wraps(hidden_wraps)
        .with_share(share)
}

/// The time of the first event of the track with this index.
pub async fn first_time_in(port: &Port, set: &Arc<TraceSet>, track: usize) -> Option<Nanos> {
    /// Enough for the first event, as a rule.
    const FIRST_READ: usize = 16 << 10;
    for stream in set.tracks[track].clone() {
        let mut decoder = TrackDecoder::new(set.clone(), &Checkpoint::start_of(stream), FIRST_READ);
        loop {
            match port.run(|host| decoder.step(host)).await {
                DecoderOutput::Events if !decoder.events().records().is_empty() => {
                    return decoder.events().get(0).time();
                }
                DecoderOutput::FileEnd(_) => break,
                _ => {}
            }
        }
    }
    None
}
