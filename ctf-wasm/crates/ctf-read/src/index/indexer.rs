//! Filling in an index.

use super::chunk::{Chunk, spanning};
use super::{Index, Lookahead, PassedEvents};
use crate::mark::{TIMELESS, TrackPosition};
use crate::track_decoder::{Checkpoint, DecoderOutput, TrackDecoder};
use crate::{Host, Job, Mark, Naming, Nanos, Problem, ProblemKind, Severity, fraction};
use ctf_core::Bits;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::sync::Arc;
use std::task::{Poll, ready};

/// A chunk has at least this many events, unless they are large.
const CHUNK_EVENTS: u64 = 4096;
/// It also covers this many times the memory that it takes.
const BYTES_PER_INDEX_BYTE: u64 = 200;
/// Whatever it holds, a chunk of this size is enough, and bounds the cost of a seek.
const LARGEST_CHUNK_BYTES: u64 = 2 << 20;
/// A chunk also ends after this many reads, for a host whose reads are small.
const READS_PER_CHUNK: u64 = 8;
/// A track keeps its turn for this many reads, since a change of track can waste one.
const READS_PER_TURN: u64 = 4;
/// Tracks that keep their buffers while they wait.
const WAITING_DECODERS: usize = 8;
/// A badly damaged trace has a problem every few bytes. Beyond this, they are only counted.
const LISTED_PER_KIND: u64 = 100;

/// The job of indexing. The track that is furthest behind goes next, so the index grows in time order.
pub struct Indexer {
    index: Index,
    /// The size of the host's reads.
    window: usize,
    waiting: BinaryHeap<Reverse<(Mark, usize)>>,
    decoders: VecDeque<(usize, Box<TrackDecoder>)>,
    turn: Option<TrackTurn>,
    /// The events of each class in the open chunk, and the classes that have any.
    counts: (Vec<u64>, Vec<u32>),
    tallies: BTreeMap<(Severity, ProblemKind), u64>,
    passed: u64,
    total: u64,
}

struct TrackTurn {
    track: usize,
    decoder: Box<TrackDecoder>,
    chunk: Chunk,
    bytes: u64,
}

impl Indexer {
    /// Goes on from what `index` covers.
    pub fn new(index: Index) -> Self {
        let set = index.traces();
        let starts = set.stream_starts(0..set.streams.len());
        let classes = set.traces.iter().map(|trace| trace.schema.metadata().events.len()).max();
        let (mut waiting, mut tallies, mut passed) = (BinaryHeap::new(), BTreeMap::new(), 0);
        for (number, track) in index.tracks.iter().enumerate() {
            let tail = track.tail.as_ref();
            waiting.extend(tail.map(|tail| Reverse((tail.floor(), number))));
            passed += tail.map_or(starts[track.streams.end], |tail| {
                starts[tail.stream] + tail.bookmark.offset()
            }) - starts[track.streams.start];
        }
        for problem in index.problems().0 {
            *tallies.entry((problem.severity, problem.kind)).or_default() += 1;
        }
        Self {
            window: 0,
            waiting,
            decoders: VecDeque::new(),
            turn: None,
            counts: (vec![0; classes.unwrap_or(0)], Vec::new()),
            tallies,
            passed,
            total: starts[starts.len() - 1],
            index,
        }
    }

    /// The index so far.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Gives its index [names](Index::with_names). A pending read stays valid.
    pub fn name_addresses(&mut self, namings: &[Naming]) {
        self.index = self.index.with_names(namings);
    }

    /// Likewise for the [names for filters](Index::with_system_names).
    pub fn adopt_names(&mut self, names: std::sync::Arc<crate::SystemNames>) {
        self.index = self.index.with_system_names(names);
    }

    /// As [`Job::step`], which is also pending while `ahead` is.
    #[doc(hidden)]
    pub fn step_with(&mut self, host: &mut dyn Host, ahead: &mut dyn Lookahead) -> Poll<Index> {
        self.window = host.read_size();
        while let Some(mut turn) = self.turn.take().or_else(|| self.next_turn()) {
            let Poll::Ready(keeps_turn) = self.advance(&mut turn, host, ahead) else {
                self.turn = Some(turn);
                return Poll::Pending;
            };
            if keeps_turn { self.turn = Some(turn) } else { self.set_aside(turn) }
        }
        Poll::Ready(self.index.clone())
    }

    fn advance(
        &mut self,
        turn: &mut TrackTurn,
        host: &mut dyn Host,
        ahead: &mut dyn Lookahead,
    ) -> Poll<bool> {
        let boundary = turn.decoder.reader.boundary();
        if let Some(keeps_turn) = boundary.and_then(|here| self.close_if_full(turn, here.offset)) {
            return Poll::Ready(keeps_turn);
        }
        let TrackDecoder { stream, reader, .. } = &mut *turn.decoder;
        if let Some(passed) = ready!(ahead.leap(self.index.traces(), *stream, reader)) {
            return Poll::Ready(self.add_passed(turn, passed));
        }
        Poll::Ready(match ready!(turn.decoder.step(host)) {
            DecoderOutput::Events => self.add_events(turn),
            DecoderOutput::Problem(problem) => self.add_problem(&mut turn.chunk, *problem, false),
            DecoderOutput::OtherFile(problem) => self.add_problem(&mut turn.chunk, *problem, true),
            DecoderOutput::FileEnd(packets) => self.end_file(turn, packets),
        })
    }

    fn next_turn(&mut self) -> Option<TrackTurn> {
        let Reverse((_, track)) = self.waiting.pop()?;
        let start = self.index.tracks[track].tail.clone()?;
        let kept = self.decoders.iter().position(|(number, _)| *number == track);
        let decoder = match kept.and_then(|kept| self.decoders.remove(kept)) {
            Some((_, decoder)) => decoder,
            None => TrackDecoder::new(self.index.traces().clone(), &start, self.window),
        };
        Some(TrackTurn { track, decoder, chunk: empty_chunk(start), bytes: 0 })
    }

    fn set_aside(&mut self, TrackTurn { track, decoder, .. }: TrackTurn) {
        if let Some(tail) = &self.index.tracks[track].tail {
            self.waiting.push(Reverse((tail.floor(), track)));
            self.decoders.truncate(WAITING_DECODERS - 1);
            self.decoders.push_front((track, decoder));
        }
    }

    /// Like the methods after it, returns whether the track keeps its turn.
    fn add_events(&mut self, turn: &mut TrackTurn) -> bool {
        let TrackTurn { decoder, chunk, .. } = turn;
        let Some(batch) = decoder.measure() else { return true };
        let (events, (counts, classes)) = (batch.events, &mut self.counts);
        for record in events.records() {
            let count = &mut counts[record.class as usize];
            if *count == 0 {
                classes.push(record.class);
            }
            *count += 1;
        }
        if chunk.events == 0 {
            chunk.first = batch.first();
        }
        chunk.last = batch.last();
        chunk.events += events.records().len() as u64;
        chunk.times = spanning(chunk.times, batch.times);

        let last = events.get(events.records().len() - 1).offset();
        self.close_if_full(turn, last).unwrap_or(true)
    }

    fn add_passed(&mut self, turn: &mut TrackTurn, passed: PassedEvents) -> bool {
        let (TrackTurn { decoder, chunk, .. }, (counts, classes)) = (turn, &mut self.counts);
        let (stream, before) = (decoder.stream, decoder.reached);
        let schema = self.index.traces().stream_schema(stream);
        let [first, earliest, latest] =
            passed.times.map(|cycles| schema.nanos(passed.stream_class, cycles));
        let mark = |time: Option<Nanos>, (packet, bit): (u64, Bits)| Mark {
            reached: before.max(time.unwrap_or(TIMELESS)),
            position: TrackPosition { stream, packet, bit: bit.0 },
        };
        if chunk.events == 0 {
            chunk.first = mark(first, passed.places[0]);
        }
        chunk.last = mark(latest, passed.places[1]);
        (chunk.times, decoder.reached) =
            (spanning(chunk.times, earliest.zip(latest)), chunk.last.reached);
        for (class, count) in passed.counts {
            classes.extend((counts[class as usize] == 0).then_some(class));
            counts[class as usize] += count;
            chunk.events += count;
        }
        true
    }

    /// Nothing, unless it has closed the open chunk, which reaches about to `offset`.
    fn close_if_full(&mut self, turn: &mut TrackTurn, offset: u64) -> Option<bool> {
        let (chunk, (_, classes)) = (&turn.chunk, &self.counts);
        let bytes = offset.saturating_sub(chunk.start.bookmark.offset());
        let earlier = self.index.tracks[turn.track].chunks.last().map(|chunk| &**chunk);
        let cost = (chunk.bytes(earlier) + classes.len() * size_of::<(u32, u64)>()) as u64;
        let is_full = bytes
            >= LARGEST_CHUNK_BYTES.min((self.window as u64).saturating_mul(READS_PER_CHUNK))
            || chunk.events >= CHUNK_EVENTS && bytes >= cost * BYTES_PER_INDEX_BYTE;
        let end = (is_full && chunk.events > 0).then(|| turn.decoder.checkpoint()).flatten()?;
        Some(self.close(turn, end.bookmark.offset(), Some(end)))
    }

    fn add_problem(&mut self, chunk: &mut Chunk, problem: Problem, is_other_file: bool) -> bool {
        let (problems, time) =
            (chunk.problems.get_or_insert_default(), problem.time.unwrap_or(TIMELESS));
        problems.count += 1;
        problems.loss += problem.loss;
        problems.times = spanning(problems.times, Some((time, time)));
        problems.is_other_file |= is_other_file;
        let tally = self.tallies.entry((problem.severity, problem.kind)).or_default();
        *tally += 1;
        problems.listed.extend((*tally <= LISTED_PER_KIND).then_some(problem));
        true
    }

    fn end_file(&mut self, turn: &mut TrackTurn, packets: u64) -> bool {
        let size = self.index.traces().stream_size(turn.decoder.stream);
        let streams = &self.index.tracks[turn.track].streams;
        let next = Some(turn.decoder.next_file()).filter(|next| streams.contains(&next.stream));
        if let Some(next) = &next {
            turn.decoder.go_to(next);
        }
        turn.chunk.packets = Some(packets);
        self.close(turn, size, next)
    }

    /// Adds the open chunk, which ends at `offset` in its file, and opens one at `next`.
    fn close(&mut self, turn: &mut TrackTurn, offset: u64, next: Option<Checkpoint>) -> bool {
        let start = next.clone().unwrap_or_else(|| turn.chunk.start.clone());
        let mut chunk = std::mem::replace(&mut turn.chunk, empty_chunk(start));
        let (set, (counts, classes)) = (self.index.traces(), &mut self.counts);
        let metadata = set.stream_schema(chunk.stream()).metadata();
        let has_clock =
            |class: u32| metadata.streams[metadata.events[class as usize].stream].clock.is_some();
        chunk.has_timeless = !classes.iter().copied().all(has_clock);
        chunk.classes = classes
            .drain(..)
            .map(|class| (class, std::mem::take(&mut counts[class as usize])))
            .collect();

        let bytes = offset.saturating_sub(chunk.start.bookmark.offset());
        (self.passed, turn.bytes) = (self.total.min(self.passed + bytes), turn.bytes + bytes);
        let track = Arc::make_mut(&mut self.index.tracks[turn.track]);
        track.chunks.push(Arc::new(chunk));
        track.tail = next;
        track.tail.is_some() && turn.bytes / READS_PER_TURN < self.window as u64
    }
}

/// Until it has events, its marks lie after all others of its file.
fn empty_chunk(start: Checkpoint) -> Chunk {
    let mark =
        Mark { reached: start.reached, position: TrackPosition::at_packet(start.stream, u64::MAX) };
    Chunk {
        start,
        first: mark,
        last: mark,
        events: 0,
        times: None,
        has_timeless: false,
        classes: Box::default(),
        problems: None,
        packets: None,
    }
}

impl Job for Indexer {
    type Output = Index;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        self.step_with(host, &mut ())
    }

    fn progress(&self) -> f64 {
        fraction(self.passed, self.total)
    }
}
