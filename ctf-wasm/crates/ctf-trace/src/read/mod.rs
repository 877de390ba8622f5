//! Reading the wanted events of all tracks, merged or one track after another.

mod lane;
mod picked;
mod route;
mod screen;

use crate::index::Chunk;
use crate::mark::Spot;
use crate::{Events, Index, Job, Mark, Nanos, Problem, Request, Selection, TraceSet};
use lane::{Common, Lane, Manner, Yield};
use picked::Picker;
use route::Route;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

/// Bytes of buffers that all the tracks being read share.
const BUFFER_BUDGET: usize = 24 << 20;
const SMALLEST_WINDOW: usize = 4 << 10;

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

/// What a [`Reader`] has for its caller.
#[derive(Debug)]
pub enum Step {
    /// Answer this with [`Job::fill`].
    Read(Request),
    /// [`Reader::item`] has the next events or the next problem.
    Item,
    /// Everything has been read.
    Done,
}

/// What comes out of traces.
#[derive(Debug)]
pub enum Item<'a> {
    /// The next events, which are all of the stream with this index.
    Events(usize, Events<'a>),
    /// A problem of the stream with this index.
    Problem(usize, &'a Problem),
}

enum Current {
    /// Of this track.
    Events(usize, Range<usize>),
    /// Of this stream.
    Problem(usize, Box<Problem>),
}

/// What a track's next event is merged by. The lowest comes first.
type Rank = (Nanos, usize);

/// Where a track stands in the merge.
#[derive(Clone, Default)]
struct Turn {
    /// The first event of its batch that has not come out.
    next: usize,
    /// In packet order: the packet in hand, and the time that it is merged by.
    packet: Option<(Spot, Nanos)>,
    /// The bytes of its files that lie behind it.
    passed: u64,
}

/// The job of reading events.
pub struct Reader {
    common: Common,
    order: Order,
    lanes: Vec<(Lane, Turn)>,
    /// Tracks that must find their next events before any can come out. The last is in hand.
    hungry: Vec<usize>,
    /// The others that are not finished.
    ready: BinaryHeap<Reverse<Rank>>,
    current: Current,
    /// The bytes in the files before each stream's, and then in all.
    starts: Vec<u64>,
    passed: u64,
}

impl Reader {
    /// For all events. It reads at most `largest_read` bytes at a time, unless one event is larger.
    pub fn new(set: Arc<TraceSet>, order: Order, largest_read: usize) -> Self {
        Self::select(&Index::new(set), order, Selection::default(), largest_read)
    }

    /// For some events, and the problems that bear on their range of time. It skips what `index`
    /// rules out, and beyond the index, what the packets' headers do.
    pub fn select(index: &Index, order: Order, selection: Selection, largest_read: usize) -> Self {
        let is_wanted = |chunk: &Chunk, selection: &Selection| {
            chunk.may_hold(selection, |_| true) || chunk.may_trouble(selection)
        };
        Self::of_chunks(index, order, selection, largest_read, is_wanted)
    }

    pub(crate) fn of_chunks(
        index: &Index,
        order: Order,
        selection: Selection,
        largest_read: usize,
        mut is_wanted: impl FnMut(&Chunk, &Selection) -> bool,
    ) -> Self {
        let (set, count) = (index.traces(), index.tracks.len());
        let is_plain = selection.earliest().or(selection.latest()).is_none()
            && (selection.filter.is_none() && selection.from == Mark::FIRST)
            && index.tracks.iter().all(|track| track.chunks.is_empty());
        let manner = match order {
            Order::Backwards => Manner::Backwards,
            Order::Streams if is_plain => Manner::Unexamined,
            _ => Manner::Forwards,
        };
        let lane = |track| {
            let is_wanted = |chunk: &Chunk| is_wanted(chunk, &selection);
            let route = Route::new(set, track, &selection, manner == Manner::Backwards, is_wanted);
            (Lane::new(route, &selection), Turn::default())
        };
        let lanes = index.tracks.iter().map(lane).collect();
        let at_once = if order == Order::Streams { 1 } else { count.max(1) };
        let common = Common {
            set: set.clone(),
            manner,
            // A track has two windows, and a batch of about the size of one.
            window: (BUFFER_BUDGET / 3 / at_once).max(SMALLEST_WINDOW).min(largest_read),
            picker: Picker::new(selection),
            packets: vec![0; set.streams.len()],
            other_files: Vec::new(),
        };
        Self {
            common,
            order,
            lanes,
            hungry: (0..count).rev().collect(),
            ready: BinaryHeap::new(),
            current: Current::Events(0, 0..0),
            starts: set.stream_starts(),
            passed: 0,
        }
    }

    /// What is being read.
    pub fn traces(&self) -> &Arc<TraceSet> {
        &self.common.set
    }

    /// The bytes of the stream files that have been passed, and their total.
    pub fn progress(&self) -> (u64, u64) {
        (self.passed, self.starts[self.starts.len() - 1])
    }

    /// The packets in the stream with this index, once all its events have been read.
    pub fn packets(&self, stream: usize) -> u64 {
        self.common.packets[stream]
    }

    /// What the last [`Step::Item`] announced.
    #[inline]
    pub fn item(&self) -> Item<'_> {
        match &self.current {
            Current::Problem(stream, problem) => Item::Problem(*stream, problem),
            Current::Events(track, range) => {
                let (lane, _) = &self.lanes[*track];
                Item::Events(lane.stream(), lane.events().slice(range.clone()))
            }
        }
    }

    /// The place just before the event of [`Reader::item`] with this index. There is none in
    /// [`Order::Streams`], which does not keep track of time.
    pub fn mark(&self, index: usize) -> Option<Mark> {
        let Current::Events(track, range) = &self.current else { return None };
        let index = range.clone().nth(index).filter(|_| self.order != Order::Streams)?;
        let (lane, _) = &self.lanes[*track];
        let events = lane.events();
        let spot = Spot::of(lane.stream(), &events.get(index));
        Some(Mark { reached: lane.reached(&events, index), spot })
    }

    /// Works until there is something for the caller.
    pub fn step(&mut self) -> Step {
        while let Some(&track) = self.hungry.last() {
            if let Some(step) = self.feed(track) {
                return step;
            }
        }
        if let Some(Reverse((_, tie))) = self.ready.pop() {
            return self.take_run(if self.order == Order::Backwards { !tie } else { tie });
        }
        let Common { set, other_files, .. } = &mut self.common;
        match Problem::of_only_text(set, &std::mem::take(other_files)) {
            Some((stream, problem)) => self.report(stream, Box::new(problem)),
            None => Step::Done,
        }
    }

    /// One step of a hungry track. It returns `None` if there is nothing for the caller.
    fn feed(&mut self, track: usize) -> Option<Step> {
        let (lane, turn) = &mut self.lanes[track];
        match lane.step(&mut self.common) {
            Yield::Read(request) => {
                self.note_progress(track, false);
                return Some(Step::Read(request));
            }
            Yield::Problem(problem) => {
                let stream = lane.stream();
                return Some(self.report(stream, problem));
            }
            Yield::Events if self.order == Order::Streams => {
                self.current = Current::Events(track, 0..lane.events().records().len());
                return Some(Step::Item);
            }
            Yield::Events => {
                turn.next = 0;
                self.ready.push(Reverse(turn.rank(self.order, track, lane, &lane.events(), 0)));
            }
            Yield::End => {
                lane.close();
                self.note_progress(track, true);
            }
        }
        self.hungry.pop();
        None
    }

    /// Passes on the events of `track` that come before any of another.
    fn take_run(&mut self, track: usize) -> Step {
        let (lane, turn) = &mut self.lanes[track];
        let events = lane.events();
        let (start, count) = (turn.next, events.records().len());
        let overtaken = self.ready.peek().and_then(|&Reverse(rival)| {
            let mut ranks = (start + 1..count)
                .map(|index| (index, turn.rank(self.order, track, lane, &events, index)));
            ranks.find(|&(_, rank)| rank > rival)
        });
        turn.next = overtaken.map_or(count, |(index, _)| index);
        match overtaken {
            Some((_, rank)) => self.ready.push(Reverse(rank)),
            None => self.hungry.push(track),
        }
        self.current = Current::Events(track, start..turn.next);
        Step::Item
    }

    fn note_progress(&mut self, track: usize, has_ended: bool) {
        let ((lane, turn), streams) = (&mut self.lanes[track], &self.common.set.tracks[track]);
        let (start, end) = (self.starts[streams.start], self.starts[streams.end]);
        let passed = match lane.place.map(|(stream, offset)| self.starts[stream] + offset) {
            _ if has_ended => end - start,
            Some(place) if self.order == Order::Backwards => end.saturating_sub(place),
            place => place.map_or(0, |place| place - start),
        };
        self.passed += passed.saturating_sub(turn.passed);
        turn.passed = turn.passed.max(passed);
    }

    fn report(&mut self, stream: usize, problem: Box<Problem>) -> Step {
        self.current = Current::Problem(stream, problem);
        Step::Item
    }
}

impl Turn {
    /// It is called for the events of a track in their order.
    #[inline]
    fn rank(
        &mut self,
        order: Order,
        track: usize,
        lane: &Lane,
        events: &Events<'_>,
        index: usize,
    ) -> Rank {
        match order {
            Order::Backwards => (Nanos(!lane.reached(events, index).0), !track),
            Order::Packets => {
                let packet = Spot::at_packet(lane.stream(), events.get(index).packet_offset());
                self.packet.take_if(|(known, _)| *known != packet);
                (self.packet.get_or_insert_with(|| (packet, lane.reached(events, index))).1, track)
            }
            _ => (lane.reached(events, index), track),
        }
    }
}

impl Job for Reader {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        if let Some(&track) = self.hungry.last() {
            self.lanes[track].0.fill(read);
        }
    }
}
