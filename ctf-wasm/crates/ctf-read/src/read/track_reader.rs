//! The wanted events and the problems of one track, forwards or backwards.
//!
//! Bytes only decode forwards. To go backwards, a stretch is read once to note where its batches
//! start, and each of those is then read again, from the last to the first.

use super::picked::{EventPicker, Picked};
use super::problem_filter::ProblemFilter;
use super::route::{Route, Stretch};
use crate::follow::OutputFloor;
use crate::mark::TrackPosition;
use crate::track_decoder::{Checkpoint, DecoderOutput, TrackDecoder};
use crate::{Events, Host, Mark, Problem, Selection, TraceSet};
use ctf_capture::StreamReader;
use std::sync::Arc;
use std::task::{Poll, ready};

/// Bytes of buffers that all the tracks being read share.
const BUFFER_BUDGET: usize = 24 << 20;
const SMALLEST_WINDOW: usize = 4 << 10;
/// The windows of all tracks add up to this many of the largest reads, so that they stay in the
/// CPU's cache.
const READS_IN_HAND: usize = 4;
/// That never shrinks a window below the largest read divided by this.
const SMALLEST_SHARE: usize = 32;

/// How the track readers of a reader go through their batches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Traversal {
    /// Every batch as it comes, with no look at its times.
    Unexamined,
    Forwards,
    Backwards,
}

/// What a reader's track readers share, and what they note for it.
pub(super) struct SharedState {
    pub set: Arc<TraceSet>,
    pub traversal: Traversal,
    /// How many tracks may be unfinished at a time, and so share the memory for buffers.
    pub tracks_at_once: usize,
    pub picker: EventPicker,
    /// The number of packets in each stream that was read to its end.
    pub packets: Vec<u64>,
    /// The streams that turned out to be text.
    pub other_files: Vec<usize>,
}

pub(super) enum TrackOutput {
    /// [`TrackReader::events`] has the next ones.
    Events,
    Problem(Box<Problem>),
    End,
}

/// Going backwards, what was passed on the way to the end of a stretch, and comes out later.
enum Deferred {
    Events(Box<Stretch>),
    Problem(Box<Problem>),
}

pub(super) struct TrackReader {
    route: Route,
    from: Mark,
    /// When following, the place in each file before which all has come out.
    pub passed_in_files: Vec<OutputFloor>,
    decoder: Option<Box<TrackDecoder>>,
    /// What is left of the stretch in hand.
    stretch: Option<Box<Stretch>>,
    pub picked: Picked,
    /// Whether `picked` has yet to come out.
    has_events: bool,
    problem_filter: ProblemFilter,
    deferred: Vec<Deferred>,
    /// The outcome of a step that was taken early.
    ahead: Option<TrackOutput>,
    /// Going backwards, the first problem met before this stretch, and the first met at all.
    first_problems: [TrackPosition; 2],
}

impl TrackReader {
    pub fn new(route: Route, selection: &Selection) -> Self {
        Self {
            route,
            from: selection.from,
            passed_in_files: Vec::new(),
            decoder: None,
            stretch: None,
            picked: Picked::default(),
            has_events: false,
            problem_filter: ProblemFilter::new(selection),
            deferred: Vec::new(),
            ahead: None,
            first_problems: [TrackPosition::LAST; 2],
        }
    }

    /// The stream of [`TrackReader::events`].
    #[inline]
    pub fn stream(&self) -> usize {
        self.decoder.as_ref().map_or(self.route.streams().start, |decoder| decoder.stream)
    }

    #[inline]
    pub fn events(&self) -> Events<'_> {
        self.picked.of(self.decoder.as_ref().expect("the track has yielded events").events())
    }

    pub fn stream_reader(&mut self) -> Option<&mut StreamReader> {
        self.decoder.as_mut().map(|decoder| &mut decoder.reader)
    }

    /// About how far reading has come: a stream, and an offset in it.
    pub fn last_read(&self) -> Option<(usize, u64)> {
        self.decoder.as_ref()?.last_read
    }

    pub fn step(&mut self, shared: &mut SharedState, host: &mut dyn Host) -> Poll<TrackOutput> {
        if let Some(ahead) = self.ahead.take() {
            return Poll::Ready(ahead);
        }
        loop {
            if let Some(problem) = self.problem_filter.passed.pop_front() {
                return Poll::Ready(TrackOutput::Problem(Box::new(problem)));
            }
            if std::mem::take(&mut self.has_events) {
                return Poll::Ready(TrackOutput::Events);
            }
            if self.stretch.is_some() {
                ready!(self.decode(shared, host));
                continue;
            }
            let stretch = match self.deferred.pop() {
                Some(Deferred::Problem(problem)) => {
                    return Poll::Ready(TrackOutput::Problem(problem));
                }
                Some(Deferred::Events(stretch)) => Some(stretch),
                None => ready!(self.route.next(host)).map(Box::new),
            };
            let Some(stretch) = stretch else {
                self.picked = Picked::default();
                return Poll::Ready(TrackOutput::End);
            };
            self.start_stretch(stretch, shared, host.read_size());
        }
    }

    /// Takes its next step now, so that its reads are pending together with those of other tracks.
    pub fn step_ahead(&mut self, shared: &mut SharedState, host: &mut dyn Host) {
        if let Poll::Ready(outcome) = self.step(shared, host) {
            self.ahead = Some(outcome);
        }
    }

    fn start_stretch(&mut self, mut stretch: Box<Stretch>, shared: &SharedState, read_size: usize) {
        let (from, until) = (self.from, shared.picker.selection.until);
        stretch.marks = stretch.marks.start.max(from)..stretch.marks.end.min(until);
        match &mut self.decoder {
            Some(decoder) => decoder.go_to(&stretch.start),
            None => {
                let window = window(shared.tracks_at_once, read_size);
                self.decoder = Some(TrackDecoder::new(shared.set.clone(), &stretch.start, window));
            }
        }
        self.problem_filter.jump();
        self.first_problems[0] = self.first_problems[1];
        self.stretch = Some(stretch);
    }

    /// Frees the buffers, once the track reader has ended.
    pub fn close(&mut self) {
        self.decoder = None;
    }

    fn decode(&mut self, shared: &mut SharedState, host: &mut dyn Host) -> Poll<()> {
        let (Some(decoder), Some(stretch)) = (&mut self.decoder, &self.stretch) else {
            return Poll::Ready(());
        };
        let (stream, stop) = (decoder.stream, stretch.stop);

        match ready!(decoder.step(host)) {
            DecoderOutput::Events if shared.traversal == Traversal::Unexamined => {
                self.picked.take_whole(decoder.reached);
                self.has_events = true;
            }
            DecoderOutput::Events => self.pick_events(shared),
            DecoderOutput::Problem(problem) => self.problem_filter.add(*problem),
            DecoderOutput::OtherFile(problem) => {
                shared.other_files.push(stream);
                self.problem_filter.add(*problem);
            }
            DecoderOutput::FileEnd(packets) => {
                shared.packets[stream] = packets;
                let next = decoder.next_file();
                if next.stream < self.route.streams().end
                    && TrackPosition::start_of(next.stream) < stop
                {
                    decoder.go_to(&next);
                    self.start_again_from(Some(next));
                } else {
                    self.problem_filter.release();
                    self.stretch = None;
                }
            }
        }
        if shared.traversal == Traversal::Backwards {
            self.defer_problems(stream);
        }
        Poll::Ready(())
    }

    fn pick_events(&mut self, shared: &mut SharedState) {
        let (Some(decoder), Some(stretch)) = (&mut self.decoder, &self.stretch) else { return };
        let Some(batch) = decoder.measure() else { return };
        let (stream, is_backward) = (batch.stream, shared.traversal == Traversal::Backwards);
        self.problem_filter.see(&batch.events);
        let passed = self.passed_in_files.get(stream - self.route.streams().start);
        let (mark, position) = passed.copied().unwrap_or((Mark::FIRST, Mark::FIRST.position));
        let marks = stretch.marks.start.max(mark)..stretch.marks.end;
        shared.picker.pick(&batch, (marks, position..stretch.stop), is_backward, &mut self.picked);
        let (events, next) = (self.picked.of(batch.events), batch.last().after());
        self.has_events = !events.records().is_empty();
        if next.position >= stretch.stop || next >= stretch.marks.end {
            self.stretch = None;
        } else if is_backward {
            let mark = |index| Mark {
                reached: self.picked.reached(&events, index),
                position: TrackPosition::of(stream, &events.get(index)),
            };
            let has_events = std::mem::take(&mut self.has_events);
            let marks = has_events.then(|| mark(events.records().len() - 1)..mark(0).after());
            let piece = marks.map(|marks| Stretch {
                start: stretch.start.clone(),
                stop: marks.end.position,
                marks,
            });
            let checkpoint = decoder.checkpoint();
            self.defer_problems(stream);
            self.deferred.extend(piece.map(|piece| Deferred::Events(Box::new(piece))));
            self.start_again_from(checkpoint);
        }
    }

    fn start_again_from(&mut self, checkpoint: Option<Checkpoint>) {
        if let (Some(stretch), Some(checkpoint)) = (&mut self.stretch, checkpoint) {
            stretch.start = checkpoint;
        }
    }

    /// Bytes are read more than once, and their problems must not come out again.
    fn defer_problems(&mut self, stream: usize) {
        for problem in self.problem_filter.passed.drain(..) {
            let position = TrackPosition::at_packet(stream, problem.stream_offset().unwrap_or(0));
            if position < self.first_problems[0] {
                self.first_problems[1] = self.first_problems[1].min(position);
                self.deferred.push(Deferred::Problem(Box::new(problem)));
            }
        }
    }
}

/// A track has two windows, and a batch of about the size of one.
fn window(tracks_at_once: usize, read_size: usize) -> usize {
    let tracks = tracks_at_once.max(1);
    let cached = (read_size.saturating_mul(READS_IN_HAND) / tracks).max(read_size / SMALLEST_SHARE);
    (BUFFER_BUDGET / 3 / tracks).min(cached).max(SMALLEST_WINDOW).min(read_size)
}
