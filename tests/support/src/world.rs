//! Files in memory, and what a plain pass over them finds.

use crate::harness::fixture;
use crate::host::SlowHost;
use crate::random::{Layout, Stream};
use ctf_open::{Opening, Options, discover};
use ctf_read::{
    Dialect, FileInfo, Filter, Index, Indexer, Item, Job, Key, Mark, Nanos, Order, Problem, Reader,
    Selection, TraceSet,
};
use ctf_write::{JsonLines, LineFormat};
use fastrand::Rng;
use std::cell::Cell;
use std::sync::Arc;

pub type Files = Vec<(String, Vec<u8>)>;

pub struct World {
    pub files: Files,
    pub set: Arc<TraceSet>,
    pub bytes_read: Cell<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub line: String,
    pub stream: usize,
    pub packet: u64,
    pub class: usize,
    pub time: Option<Nanos>,
    pub cycles: Option<u64>,
}

#[derive(Default)]
pub struct Reading {
    pub events: Vec<Seen>,
    pub marks: Vec<Mark>,
    pub problems: Vec<Problem>,
}

impl World {
    pub fn open(files: Files) -> Self {
        Self::open_after(files, None)
    }

    pub fn open_after(files: Files, earlier: Option<Arc<TraceSet>>) -> Self {
        let info = |(path, bytes): &(String, Vec<u8>)| FileInfo {
            path: path.clone(),
            size: bytes.len() as u64,
        };
        let infos: Vec<_> = files.iter().map(info).collect();
        let mut options = Options::default();
        options.key = Key::parse(include_bytes!("../../../fixtures/draft/sealed.key")).ok();
        let opening =
            Opening::new(infos.clone(), discover(&infos)).with_options(options).after(earlier);
        let mut world = Self { files, set: Arc::default(), bytes_read: Cell::new(0) };
        world.set = Arc::new(world.run(opening, 1 << 20));
        world
    }

    /// Lends a host that reads about `window` bytes at a time.
    pub fn with_host<T>(&self, window: usize, work: impl FnOnce(&mut SlowHost<'_>) -> T) -> T {
        let mut host = SlowHost::new(self.files.iter().map(|(_, bytes)| &bytes[..]), window);
        let outcome = work(&mut host);
        self.bytes_read.set(self.bytes_read.get() + host.bytes_read);
        outcome
    }

    /// The output of a job that has only one.
    pub fn run<J: Job>(&self, mut job: J, window: usize) -> J::Output {
        self.with_host(window, |host| host.run(&mut job))
    }

    /// A job that keeps what it finds, once it is finished.
    pub fn finished<J: Job<Output = ()>>(&self, mut job: J, window: usize) -> J {
        self.with_host(window, |host| host.run(&mut job));
        job
    }

    pub fn unindexed(&self) -> Index {
        Index::new(self.set.clone())
    }

    /// Goes on from `index` for at most this many reads, in chunks of some size.
    pub fn index_further(&self, rng: &mut Rng, index: Index, requests: usize) -> Index {
        let (window, mut indexer) = (16 << rng.u32(..9), Indexer::new(index));
        self.with_host(window, |host| {
            host.reads_left = requests;
            host.try_run(&mut indexer)
        });
        indexer.index().clone()
    }

    /// One that is empty, one that has been stopped, and one that is complete.
    pub fn indexes(&self, rng: &mut Rng) -> [Index; 3] {
        let requests = rng.usize(..40);
        let part = self.index_further(rng, self.unindexed(), requests);
        [self.unindexed(), part.clone(), self.index_further(rng, part, usize::MAX)]
    }

    /// Hands `take` each item, for as long as it returns true.
    pub fn drive(
        &self,
        reader: &mut Reader,
        window: usize,
        mut take: impl FnMut(&Reader, &Item<'_>) -> bool,
    ) {
        self.with_host(window, |host| while host.run(reader) && take(reader, &reader.item()) {});
    }

    /// Stops once it has `most` events.
    pub fn read(
        &self,
        index: &Index,
        order: Order,
        selection: &Selection,
        window: usize,
        most: usize,
    ) -> Reading {
        let (mut format, mut reading) = (JsonLines::new(&self.set), Reading::default());
        self.drive(&mut Reader::select(index, order, selection.clone()), window, |reader, item| {
            match *item {
                Item::Problem(_, problem) => reading.problems.push(problem.clone()),
                Item::Events(stream, events) => {
                    for (at, event) in events.iter().enumerate().take(most - reading.events.len()) {
                        let mut line = Vec::new();
                        format.write(stream, &events.slice(at..at + 1), &mut line);
                        reading.marks.extend(reader.mark(at));
                        reading.events.push(Seen {
                            line: String::from_utf8(line).unwrap(),
                            stream,
                            packet: event.packet_offset(),
                            class: event.class_index(),
                            time: event.time(),
                            cycles: event.cycles().map(|cycles| cycles.0),
                        });
                    }
                }
            }
            reading.events.len() < most
        });
        reading
    }

    pub fn read_all(&self, order: Order) -> Reading {
        self.read(&self.unindexed(), order, &Selection::default(), usize::MAX, usize::MAX)
    }

    /// Every file from its start, and then a stable sort by the time that each track has reached.
    pub fn plain_pass(&self) -> Reading {
        let Reading { events, problems, .. } = self.read_all(Order::Streams);
        let mut reached = vec![None; self.set.tracks.len()];
        let with_reached = |event: Seen| {
            let track = self.set.tracks.partition_point(|track| track.end <= event.stream);
            reached[track] = event.time.max(reached[track]);
            (reached[track], event)
        };
        let mut events: Vec<_> = events.into_iter().map(with_reached).collect();
        events.sort_by_key(|(reached, _)| *reached);
        Reading {
            events: events.into_iter().map(|(_, event)| event).collect(),
            marks: Vec::new(),
            problems,
        }
    }

    /// A range of time and a filter, each or neither, and the same as a predicate.
    pub fn draw_selection(
        &self,
        rng: &mut Rng,
        events: &[Seen],
    ) -> (Selection, impl Fn(&Seen) -> bool + use<>) {
        let mut selection = Selection::default();
        let mut times = [draw_time(rng, events), draw_time(rng, events)];
        times.sort();
        let [begin, end] = times.map(|time| Some(time).filter(|_| rng.u32(..3) > 0));
        (selection.begin, selection.end) = (begin, end);
        let ids: Vec<Vec<_>> = (self.set.streams.iter())
            .map(|stream| {
                self.set.traces[stream.trace]
                    .schema
                    .metadata()
                    .events
                    .iter()
                    .map(|class| class.id)
                    .collect()
            })
            .collect();
        let model = rng.choice(events).filter(|_| rng.bool());
        let wanted = model
            .map(|event| (ids[event.stream][event.class], event.cycles.filter(|_| rng.bool())));
        selection.filter = wanted.map(|(id, cycles)| {
            let more =
                cycles.map_or(String::new(), |cycles| format!(" and event.cycles <= {cycles}"));
            Filter::new(&format!("event.id == {id}{more}"), &self.set).unwrap()
        });
        let holds = move |event: &Seen| {
            let is_early = |most| event.cycles.is_some_and(|cycles| cycles <= most);
            (begin.is_none() || event.time >= begin)
                && (end.is_none() || event.time.is_some() && event.time <= end)
                && wanted.is_none_or(|(id, most)| {
                    ids[event.stream][event.class] == id && most.is_none_or(is_early)
                })
        };
        (selection, holds)
    }
}

/// The time of an event, or one beside it.
pub fn draw_time(rng: &mut Rng, events: &[Seen]) -> Nanos {
    let time = rng.choice(events).and_then(|event| event.time);
    Nanos(time.map_or(0, |time| time.0) + rng.i128(-1..=1))
}

pub fn window(rng: &mut Rng) -> usize {
    [300, 4 << 10, 1 << 20][rng.usize(..3)]
}

#[track_caller]
pub fn assert_same<'a>(found: &[Seen], expected: impl IntoIterator<Item = &'a Seen>, what: &str) {
    let mut expected = expected.into_iter();
    for (index, event) in found.iter().enumerate() {
        assert_eq!(Some(event), expected.next(), "{what}: event {index}");
    }
    assert_eq!(None, expected.next(), "{what}: after {} events", found.len());
}

/// One or two traces in any dialects. A stream may be rotated, restarted or, if small, damaged.
/// With `is_large`, the first is too large to be scanned for a seek.
pub fn draw_files(rng: &mut Rng, is_large: bool) -> Files {
    let mut files = Files::new();
    for folder in ["a", "b/c"].into_iter().take(rng.usize(1..=2)) {
        let dialect = *rng.choice(Dialect::ALL).unwrap();
        let layout = (dialect != Dialect::Draft)
            .then(|| Layout { has_packets: rng.u32(..5) > 0, ..Layout::draw(rng, dialect) });
        let draft = ["draft/sealed", "draft/bit-fields", ""][rng.usize(..3)];
        let metadata = match &layout {
            Some(layout) => layout.metadata(),
            None if draft.is_empty() => DRAFT.to_owned(),
            None => fixture(draft).0,
        };
        for name in ["x", "y", "z"].into_iter().take(rng.usize(1..=3)) {
            let is_large = is_large && files.is_empty();
            let draw = |rng: &mut Rng, packets| match &layout {
                Some(layout) => {
                    let stream = Stream::draw(rng, layout, packets);
                    (stream.packets.iter().map(|(bytes, _)| bytes.start).collect(), stream.bytes)
                }
                None if draft.is_empty() => (Vec::new(), draft_packets(rng, packets)),
                None => (Vec::new(), fixture(draft).1.repeat(packets.min(40))),
            };
            let packets = if is_large { rng.usize(1500..2500) } else { rng.usize(..50) };
            let (starts, mut bytes): (Vec<usize>, _) = draw(rng, packets);
            match rng.u32(..6) {
                0 => {
                    let packets = 1 << rng.u32(..if is_large { 12 } else { 5 });
                    let (_, other_run) = draw(rng, packets);
                    let at = [0, bytes.len()][rng.usize(..2)];
                    bytes.splice(at..at, other_run);
                }
                1 if !is_large => (0..3).for_each(|_| {
                    let (at, noise) = (rng.usize(..=bytes.len()), rng.usize(..30));
                    bytes.splice(
                        at..bytes.len().min(at + rng.usize(..30)),
                        (0..noise).map(|_| rng.u8(..)),
                    );
                }),
                2 => {
                    for &start in starts.iter().step_by(starts.len() / 4 + 1).skip(1).rev() {
                        files.push((format!("{folder}/{name}_{start}"), bytes.split_off(start)));
                    }
                }
                _ => {}
            }
            files.push((format!("{folder}/{name}"), bytes));
        }
        files.push((format!("{folder}/metadata"), metadata.into_bytes()));
    }
    files
}

/// Packets of 256 bytes with no magic number, and no times of their own.
pub const DRAFT: &str = "
typealias integer { size = 16; } := uint16_t;
typealias integer { size = 64; } := uint64_t;
trace { major = 0; minor = 1; endian = little; };
stream {
    packet.context := struct { uint16_t packet_size; uint16_t content_size; };
    event.header := struct { uint64_t timestamp; };
};
event { name = level; fields := struct { uint16_t value:11; uint16_t flags:5; }; };";

pub fn draft_packets(rng: &mut Rng, packets: usize) -> Vec<u8> {
    let (mut bytes, mut clock) = (Vec::new(), 1_u64);
    for _ in 0..packets {
        let (end, events) = (bytes.len() + 256, rng.u16(1..=25));
        bytes.extend([256, 4 + 10 * events].into_iter().flat_map(u16::to_le_bytes));
        for _ in 0..events {
            clock += rng.u64(..3);
            bytes.extend(clock.to_le_bytes().into_iter().chain(rng.u16(..).to_le_bytes()));
        }
        bytes.resize(end, 0);
    }
    bytes
}
