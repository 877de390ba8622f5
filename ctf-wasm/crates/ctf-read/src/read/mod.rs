//! Reading the wanted events of all tracks, merged or one track after another.

mod following;
mod merge;
mod picked;
mod problem_filter;
mod round;
mod route;
mod tournament;
mod track_reader;

pub use round::Round;

use crate::follow::FollowState;
use crate::index::Chunk;
use crate::mark::TrackPosition;
use crate::{Events, Host, Index, Job, Mark, Problem, Selection, TraceSet, fraction};
use ctf_capture::StreamReader;
use merge::{EventRange, Merge};
use picked::EventPicker;
use route::Route;
use std::sync::Arc;
use std::task::{Poll, ready};
use track_reader::{SharedState, TrackOutput, TrackReader, Traversal};

/// The order that events come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By the latest time that their track has reached, then by stream, then by position.
    Time,
    /// The exact reverse of [`Order::Time`].
    Backwards,
    /// A whole packet at a time, as a tracer would send them: by the time of its first event.
    Packets,
    /// Each track in turn, which is the fastest. A batch may hold packets and no events.
    Streams,
}

/// What comes out of traces.
#[derive(Debug)]
pub enum Item<'a> {
    /// The next events, which are all of the stream with this index.
    Events(usize, Events<'a>),
    /// A problem of the stream with this index.
    Problem(usize, &'a Problem),
}

/// The job of reading events. Each step says whether there is another [item](Reader::item).
pub struct Reader {
    shared: SharedState,
    order: Order,
    track_readers: Vec<TrackReader>,
    /// Tracks that must decode their next batch before any event can come out. The last goes first.
    to_refill: Vec<usize>,
    /// Tracks that have ended, until [`Reader::take_ended`].
    ended: Vec<usize>,
    merge: Merge,
    /// Merged ranges of events, of which the first `announced` have come out.
    runs: Vec<EventRange>,
    announced: usize,
    /// While a round is put together, each track's part of it.
    part_of: Vec<Option<usize>>,
    /// If the item is a problem: its stream, and itself.
    problem: Option<(usize, Box<Problem>)>,
    /// The bytes in the files before each stream's, and then in all.
    starts: Vec<u64>,
    /// The bytes read so far in each track, and in all.
    passed: (Vec<u64>, u64),
    /// If it follows traces that grow.
    follow_state: Option<Box<FollowState>>,
}

impl Reader {
    /// For all events.
    pub fn new(set: Arc<TraceSet>, order: Order) -> Self {
        Self::select(&Index::new(set), order, Selection::default())
    }

    /// For some events, and the problems that bear on their range of time. It skips what `index`
    /// rules out, and beyond the index, what the packets' headers do.
    pub fn select(index: &Index, order: Order, selection: Selection) -> Self {
        Self::of_chunks(index, order, selection, may_matter)
    }

    /// As [`Reader::select`], for a caller that chooses the track to read with [`Reader::turn_to`].
    /// It may leave `at_once` tracks unfinished.
    #[doc(hidden)]
    pub fn steered(index: &Index, selection: Selection, at_once: usize) -> Self {
        let mut reader = Self::select(index, Order::Streams, selection);
        reader.shared.tracks_at_once = at_once;
        reader.to_refill.clear();
        reader
    }

    /// Goes on with a track that has not ended. The items then end with that track.
    #[doc(hidden)]
    pub fn turn_to(&mut self, track: usize) {
        self.to_refill.clear();
        self.to_refill.push(track);
    }

    pub(crate) fn of_chunks(
        index: &Index,
        order: Order,
        selection: Selection,
        mut is_wanted: impl FnMut(&Chunk, &Selection) -> bool,
    ) -> Self {
        let (set, count) = (index.traces(), index.tracks.len());
        let is_plain = selection.earliest().or(selection.latest()).is_none()
            && (selection.filter.is_none() && selection.from == Mark::FIRST)
            && index.tracks.iter().all(|track| track.chunks.is_empty());
        let traversal = match order {
            Order::Backwards => Traversal::Backwards,
            Order::Streams if is_plain => Traversal::Unexamined,
            _ => Traversal::Forwards,
        };
        let track_reader = |track| {
            let is_wanted = |chunk: &Chunk| is_wanted(chunk, &selection);
            let route =
                Route::new(set, track, &selection, traversal == Traversal::Backwards, is_wanted);
            TrackReader::new(route, &selection)
        };
        let track_readers = index.tracks.iter().map(track_reader).collect();
        let shared = SharedState {
            set: set.clone(),
            traversal,
            tracks_at_once: if order == Order::Streams { 1 } else { count },
            picker: EventPicker::new(selection),
            packets: vec![0; set.streams.len()],
            other_files: Vec::new(),
        };
        Self {
            shared,
            order,
            track_readers,
            to_refill: (0..count).rev().collect(),
            ended: Vec::new(),
            merge: Merge::new(order, count),
            runs: Vec::new(),
            announced: 0,
            part_of: vec![None; count],
            problem: None,
            starts: set.stream_starts(0..set.streams.len()),
            passed: (vec![0; count], 0),
            follow_state: None,
        }
    }

    /// What is being read.
    pub fn traces(&self) -> &Arc<TraceSet> {
        &self.shared.set
    }

    /// The packets in the stream with this index, once all its events have been read.
    pub fn packets(&self, stream: usize) -> u64 {
        self.shared.packets[stream]
    }

    /// What the last step has found.
    #[inline(always)]
    pub fn item(&self) -> Item<'_> {
        if let Some((stream, problem)) = &self.problem {
            return Item::Problem(*stream, problem);
        }
        let EventRange { track, events } = &self.runs[self.announced - 1];
        let track_reader = &self.track_readers[*track];
        Item::Events(track_reader.stream(), track_reader.events().slice(events.clone()))
    }

    /// The number of events in [`Reader::item`], unless it is a problem.
    #[inline]
    pub fn item_events(&self) -> Option<usize> {
        self.problem.is_none().then(|| self.runs[self.announced - 1].events.len())
    }

    /// The events of [`Reader::item`] and of the items after it that are at hand. Those then count
    /// as having come out. Where streams take turns event by event, this lets each be read in bulk.
    #[doc(hidden)]
    pub fn take_round(&mut self) -> Round<'_> {
        let first = std::mem::replace(&mut self.announced, self.runs.len()).saturating_sub(1);
        let (mut part_of, mut parts) =
            (std::mem::take(&mut self.part_of), Vec::<EventRange>::new());
        let runs = self.runs[first..].iter().map(|run| {
            let part = *part_of[run.track].get_or_insert_with(|| {
                parts.push(run.clone());
                parts.len() - 1
            });
            parts[part].events.end = run.events.end;
            (part, run.events.len())
        });
        let runs = runs.collect();
        parts.iter().for_each(|part| part_of[part.track] = None);
        self.part_of = part_of;
        let part = |EventRange { track, events }| {
            (self.track_readers[track].stream(), self.track_readers[track].events().slice(events))
        };
        Round { parts: parts.into_iter().map(part).collect(), runs }
    }

    /// The index of the stream that is being read, and what decodes it, unless the reader must itself
    /// see every event.
    #[doc(hidden)]
    pub fn stream_reader(&mut self) -> Option<(usize, &mut StreamReader)> {
        let track =
            self.to_refill.last().filter(|_| self.shared.traversal == Traversal::Unexamined)?;
        let track_reader = &mut self.track_readers[*track];
        Some((track_reader.stream(), track_reader.stream_reader()?))
    }

    /// The tracks whose last wanted event has come out since the last call, unless they may grow.
    #[doc(hidden)]
    pub fn take_ended(&mut self) -> impl Iterator<Item = usize> {
        self.ended.drain(..)
    }

    /// The place just before the event of [`Reader::item`] with this index. There is none in
    /// [`Order::Streams`], which does not keep track of time.
    pub fn mark(&self, index: usize) -> Option<Mark> {
        let run = self.runs[..self.announced].last().filter(|_| self.problem.is_none())?;
        let index = run.events.clone().nth(index).filter(|_| self.order != Order::Streams)?;
        let track_reader = &self.track_readers[run.track];
        let events = track_reader.events();
        let position = TrackPosition::of(track_reader.stream(), &events.get(index));
        Some(Mark { reached: track_reader.picked.reached(&events, index), position })
    }

    fn find_more(&mut self, host: &mut dyn Host) -> Poll<bool> {
        self.runs.clear();
        (self.announced, self.problem) = (0, None);
        if let Some((stream, warning)) =
            self.follow_state.as_mut().and_then(|state| state.warnings.pop())
        {
            self.problem = Some((stream, Box::new(warning)));
            return Poll::Ready(true);
        }
        while let Some(&track) = self.to_refill.last() {
            if ready!(self.refill(track, host)) {
                return Poll::Ready(true);
            }
        }
        if let Some(track) = self.merge.take(&mut self.runs) {
            self.to_refill.push(track);
            return self.step(host);
        }
        let mut text = std::mem::take(&mut self.shared.other_files);
        text.sort_unstable();
        let only_text = Problem::of_only_text(&self.shared.set, &text);
        let has_item =
            only_text.is_some_and(|(stream, problem)| self.report(stream, Box::new(problem)));
        self.follow_state.iter_mut().for_each(|state| state.is_round_done |= !has_item);
        Poll::Ready(has_item)
    }

    /// Takes one step of a track that needs a batch. Returns whether that has made an item.
    fn refill(&mut self, track: usize, host: &mut dyn Host) -> Poll<bool> {
        let output = self.track_readers[track].step(&mut self.shared, host);
        self.note_progress(track, matches!(output, Poll::Ready(TrackOutput::End)));
        let track_reader = &mut self.track_readers[track];
        match output {
            Poll::Pending => {
                // All these tracks must be read before the next event, so their reads can overlap.
                let at_once = host.concurrent_reads().min(self.shared.tracks_at_once);
                for &other in self.to_refill.iter().rev().take(at_once).skip(1) {
                    self.track_readers[other].step_ahead(&mut self.shared, host);
                }
                return Poll::Pending;
            }
            Poll::Ready(TrackOutput::Problem(problem)) => {
                let stream = track_reader.stream();
                return Poll::Ready(self.report(stream, problem));
            }
            // With no other track in sight, there is nothing to merge with.
            Poll::Ready(TrackOutput::Events)
                if self.order == Order::Streams
                    || self.to_refill.len() == 1 && self.merge.is_empty() =>
            {
                self.runs
                    .push(EventRange { track, events: 0..track_reader.events().records().len() });
                self.announced = 1;
                return Poll::Ready(true);
            }
            Poll::Ready(TrackOutput::Events) => self.merge.add(track, track_reader),
            Poll::Ready(TrackOutput::End) => {
                track_reader.close();
                self.ended.extend(
                    (self.order == Order::Time && self.follow_state.is_none()).then_some(track),
                );
            }
        }
        self.to_refill.pop();
        Poll::Ready(false)
    }

    fn note_progress(&mut self, track: usize, has_ended: bool) {
        let (track_reader, streams) = (&self.track_readers[track], &self.shared.set.tracks[track]);
        let (start, end) = (self.starts[streams.start], self.starts[streams.end]);
        let passed =
            match track_reader.last_read().map(|(stream, offset)| self.starts[stream] + offset) {
                _ if has_ended => end - start,
                Some(place) if self.order == Order::Backwards => end.saturating_sub(place),
                place => place.map_or(0, |place| place - start),
            };
        let (by_track, in_all) = &mut self.passed;
        *in_all += passed.saturating_sub(by_track[track]);
        by_track[track] = passed.max(by_track[track]);
    }

    /// Makes `problem` the item, unless an earlier round has had it.
    fn report(&mut self, stream: usize, mut problem: Box<Problem>) -> bool {
        let set = &self.shared.set;
        let is_new =
            self.follow_state.as_mut().is_none_or(|state| state.admits(set, stream, &mut problem));
        self.problem = is_new.then_some((stream, problem));
        is_new
    }
}

impl Job for Reader {
    type Output = bool;

    #[inline]
    fn step(&mut self, host: &mut dyn Host) -> Poll<bool> {
        if self.announced == self.runs.len() {
            return self.find_more(host);
        }
        self.announced += 1;
        Poll::Ready(true)
    }

    fn progress(&self) -> f64 {
        fraction(self.passed.1, self.starts[self.starts.len() - 1])
    }
}

fn may_matter(chunk: &Chunk, selection: &Selection) -> bool {
    chunk.may_hold(selection, |_| true) || chunk.may_have_problem(selection)
}
