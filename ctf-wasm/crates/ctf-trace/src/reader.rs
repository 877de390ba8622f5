//! Reading the events of all streams, merged by time or one stream after another.

use crate::job::counting;
use crate::{Events, Job, Nanos, Problem, ProblemKind, Request, Severity, TraceSet};
use ctf_capture::{Step as StreamStep, StreamReader};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

/// Bytes of buffers that all the streams being read share.
const BUFFER_BUDGET: usize = 24 << 20;
const SMALLEST_WINDOW: usize = 4 << 10;
/// Where events with no time sort.
const TIMELESS: Nanos = Nanos(i128::MIN);

/// The order that events come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// By the latest time that their stream has reached, then by stream, then by position.
    Time,
    /// Each stream in turn, which is faster. A batch may hold packets and no events.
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
    /// Consecutive events of the stream with this index.
    Events(usize, Events<'a>),
    /// A problem of the stream with this index.
    Problem(usize, &'a Problem),
}

struct Lane {
    /// Present from the stream's first step to its last.
    reader: Option<Box<StreamReader>>,
    /// The first event of the reader's batch that has not come out.
    next: usize,
    /// The running maximum of the times.
    reached: Nanos,
    /// The offset of the last event that has come out, or the size once all have.
    progress: u64,
    packets: u64,
}

enum Current {
    Events(Range<usize>),
    Problem(Box<Problem>),
}

/// The job of reading events.
pub struct Reader {
    set: Arc<TraceSet>,
    order: Order,
    window: usize,
    lanes: Vec<Lane>,
    /// Streams that must find their next events before any can come out. The last is in hand.
    hungry: Vec<usize>,
    /// The others that are not finished, by the place of their next event.
    ready: BinaryHeap<Reverse<(Nanos, usize)>>,
    current: (usize, Current),
    read_failure: Option<String>,
    /// Files that are no streams, and the first of them.
    set_aside: (usize, Option<usize>),
}

impl Reader {
    /// Starts at the first event. It reads at most `largest_read` bytes at a time, unless one event
    /// is larger.
    pub fn new(set: Arc<TraceSet>, order: Order, largest_read: usize) -> Self {
        let count = set.streams.len();
        let at_once = if order == Order::Time { count.max(1) } else { 1 };
        let lane = |_| Lane { reader: None, next: 0, reached: TIMELESS, progress: 0, packets: 0 };
        Self {
            order,
            // A stream has two windows, and a batch of about the size of one.
            window: (BUFFER_BUDGET / 3 / at_once).max(SMALLEST_WINDOW).min(largest_read),
            lanes: (0..count).map(lane).collect(),
            hungry: (0..count).rev().collect(),
            ready: BinaryHeap::new(),
            current: (0, Current::Events(0..0)),
            read_failure: None,
            set_aside: (0, None),
            set,
        }
    }

    /// What is being read.
    pub fn traces(&self) -> &Arc<TraceSet> {
        &self.set
    }

    /// The bytes of the stream files that have been passed, and their total.
    pub fn progress(&self) -> (u64, u64) {
        let sizes = (0..self.lanes.len()).map(|stream| self.set.stream_file(stream).size);
        (self.lanes.iter().map(|lane| lane.progress).sum(), sizes.sum())
    }

    /// The packets so far in the stream with this index.
    pub fn packets(&self, stream: usize) -> u64 {
        let lane = &self.lanes[stream];
        lane.reader.as_ref().map_or(lane.packets, |reader| reader.packets())
    }

    /// What the last [`Step::Item`] announced.
    #[inline]
    pub fn item(&self) -> Item<'_> {
        match &self.current {
            (stream, Current::Problem(problem)) => Item::Problem(*stream, problem),
            (stream, Current::Events(range)) => {
                let reader =
                    self.lanes[*stream].reader.as_ref().expect("the last step announced an item");
                Item::Events(*stream, reader.events().slice(range.clone()))
            }
        }
    }

    /// Works until there is something for the caller.
    pub fn step(&mut self) -> Step {
        while let Some(&stream) = self.hungry.last() {
            if let Some(step) = self.feed(stream) {
                return step;
            }
        }
        match self.ready.pop() {
            Some(Reverse((_, stream))) => self.take_run(stream),
            None => self.conclude(),
        }
    }

    /// One step of a hungry stream. It returns `None` if there is nothing for the caller.
    fn feed(&mut self, stream: usize) -> Option<Step> {
        let (place, file) = (self.set.streams[stream], self.set.stream_file(stream));
        let (schema, lane) = (&self.set.traces[place.trace].schema, &mut self.lanes[stream]);
        if let Some(cause) = self.read_failure.take() {
            return Some(self.report(stream, Problem::unreadable(&file.path, &cause)));
        }
        let window = self.window.min(file.size.try_into().unwrap_or(usize::MAX));
        let reader = lane
            .reader
            .get_or_insert_with(|| Box::new(StreamReader::new(schema.clone(), file.size, window)));
        match reader.step() {
            StreamStep::Read(need) => {
                return Some(Step::Read(Request {
                    file: place.file,
                    offset: need.offset,
                    length: need.length,
                }));
            }
            StreamStep::Notice(notice) => {
                if notice.is_other_file() {
                    self.set_aside = (self.set_aside.0 + 1, self.set_aside.1.or(Some(stream)));
                }
                return Some(
                    self.report(stream, Problem::in_stream(&file.path, &notice, schema.metadata())),
                );
            }
            StreamStep::Events => {
                let events = reader.events();
                let first = events.iter().next();
                lane.progress = first.map_or(lane.progress, |first| first.offset());
                if self.order == Order::Streams {
                    self.current = (stream, Current::Events(0..events.records().len()));
                    return Some(Step::Item);
                }
                (lane.next, lane.reached) =
                    (0, lane.reached.max(first?.time().unwrap_or(TIMELESS)));
                self.ready.push(Reverse((lane.reached, stream)));
            }
            StreamStep::End => {
                (lane.packets, lane.progress, lane.reader) = (reader.packets(), file.size, None)
            }
        }
        self.hungry.pop();
        None
    }

    /// Passes on the events of `stream` that come before any of another.
    fn take_run(&mut self, stream: usize) -> Step {
        let lane = &mut self.lanes[stream];
        let Some(events) = lane.reader.as_ref().map(|reader| reader.events()) else {
            return Step::Done;
        };
        let (start, count) = (lane.next, events.records().len());
        let overtaken = self.ready.peek().and_then(|&Reverse(rival)| {
            (start + 1..count).find(|&index| {
                lane.reached = lane.reached.max(events.get(index).time().unwrap_or(TIMELESS));
                (lane.reached, stream) > rival
            })
        });
        lane.next = overtaken.unwrap_or(count);
        match overtaken {
            Some(_) => self.ready.push(Reverse((lane.reached, stream))),
            None => self.hungry.push(stream),
        }
        self.current = (stream, Current::Events(start..lane.next));
        Step::Item
    }

    /// A text file beside the streams is harmless, but it must not pass for an empty trace.
    fn conclude(&mut self) -> Step {
        let with_data =
            (0..self.lanes.len()).filter(|&stream| self.set.stream_file(stream).size > 0).count();
        match std::mem::take(&mut self.set_aside) {
            (count, Some(stream)) if count == with_data => {
                let message = "there is only text where the streams should be: is it a console log, or a hex dump?";
                let path = &self.set.stream_file(stream).path;
                self.report(
                    stream,
                    Problem::new(Severity::Error, ProblemKind::File, path, message.into()),
                )
            }
            _ => Step::Done,
        }
    }

    fn report(&mut self, stream: usize, problem: Problem) -> Step {
        self.current = (stream, Current::Problem(Box::new(problem)));
        Step::Item
    }
}

impl Job for Reader {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        if let Some(reader) =
            self.hungry.last().and_then(|&stream| self.lanes[stream].reader.as_mut())
        {
            reader.fill(counting(read, &mut self.read_failure));
        }
    }
}
