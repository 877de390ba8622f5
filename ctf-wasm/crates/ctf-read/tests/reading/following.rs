//! Following files as they grow gives what a plain pass gives in the end.

use ctf_read::{
    Dialect, Index, Item, Order, Problem, ProblemKind, Reader, Selection, Watermark,
    WatermarkTracker,
};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use ctf_test_support::world::{Files, World, draw_files, window};
use ctf_write::{JsonLines, LineFormat};
use fastrand::Rng;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// With no magic number, this many events beside a gap may be judged by what comes after them.
const BESIDE_DAMAGE: usize = 4;

struct Follower {
    index: Index,
    reader: Reader,
    tracker: WatermarkTracker,
    /// Each with the path of its file.
    lines: Vec<(String, String)>,
    problems: Vec<String>,
    is_disordered: bool,
}

impl Follower {
    fn new() -> Self {
        Self {
            index: Index::new(Default::default()),
            reader: Reader::new(Default::default(), Order::Time),
            tracker: WatermarkTracker::default(),
            lines: Vec::new(),
            problems: Vec::new(),
            is_disordered: false,
        }
    }

    /// With no time, it is the last look.
    fn look(&mut self, rng: &mut Rng, files: Files, milliseconds: Option<u64>) {
        let world = World::open_after(files, milliseconds.map(|_| self.index.traces().clone()));
        self.index =
            world.index_further(rng, self.index.carried_over(world.set.clone()), usize::MAX);
        let watermark = milliseconds.map_or(Some(Watermark::END), |now| {
            self.tracker.watermark(&self.index, Duration::from_millis(now))
        });
        let Some(watermark) = watermark else { return };
        self.reader.follow(&self.index, Selection::default(), watermark);
        let mut format = JsonLines::new(&world.set);
        world.drive(&mut self.reader, window(rng), |reader, item| {
            self.is_disordered |= reader.is_late();
            match *item {
                Item::Problem(_, problem) => self.problems.push(problem.to_string()),
                Item::Events(stream, events) => {
                    let (mut text, path) = (Vec::new(), &world.set.stream_file(stream).path);
                    format.write(stream, &events, &mut text);
                    let text = String::from_utf8(text).unwrap();
                    self.lines.extend(text.lines().map(|line| (path.clone(), line.to_owned())));
                }
            }
            true
        });
    }
}

fn plain_lines(world: &World) -> Vec<(String, String)> {
    let events = world.plain_pass().events.into_iter();
    events
        .map(|event| {
            (world.set.stream_file(event.stream).path.clone(), event.line.trim_end().into())
        })
        .collect()
}

/// Streams of one layout, which are whole.
fn draw_sound_files(rng: &mut Rng) -> Files {
    let dialect = [Dialect::Ctf1, Dialect::Ctf2][rng.usize(..2)];
    let layout = Layout { has_packets: rng.u32(..4) > 0, ..Layout::draw(rng, dialect) };
    let streams = (0..rng.usize(1..4))
        .map(|number| (format!("s{number}"), Stream::draw(rng, &layout, 300).bytes));
    streams.chain([("metadata".into(), layout.metadata().into())]).collect()
}

fn grow(rng: &mut Rng, files: &Files, sizes: &mut [usize]) -> Files {
    let part = |((path, bytes), size): (&(String, Vec<u8>), &mut usize)| {
        *size = if path.ends_with("metadata") {
            bytes.len()
        } else {
            bytes.len().min(*size + rng.usize(..=bytes.len() / 4))
        };
        (*size > 0).then(|| (path.clone(), bytes[..*size].to_vec()))
    };
    files.iter().zip(sizes).filter_map(part).collect()
}

fn follow_to_end(rng: &mut Rng, files: &Files, step: u64) -> Follower {
    let (mut follower, mut sizes) = (Follower::new(), vec![0; files.len()]);
    follower.look(rng, Files::new(), Some(0));
    for look in 1..12 {
        let part = grow(rng, files, &mut sizes);
        follower.look(rng, part, Some(look * step));
    }
    follower.look(rng, files.clone(), None);
    follower
}

#[test]
fn each_event_and_problem_comes_once_wherever_the_files_were_cut() {
    let disordered = AtomicUsize::new(0);
    for_seeds(60, |rng| {
        let files = draw_sound_files(rng);
        let (world, step) = (World::open(files.clone()), [1, 400, 2000][rng.usize(..3)]);
        let mut follower = follow_to_end(rng, &files, step);
        let mut expected = plain_lines(&world);
        if step == 1 {
            assert!(follower.lines == expected && !follower.is_disordered, "no stream was overdue");
        }
        disordered.fetch_add(follower.is_disordered.into(), Ordering::Relaxed);
        [&mut follower.lines, &mut expected]
            .into_iter()
            .for_each(|lines| lines.sort_by(|a, b| a.0.cmp(&b.0)));
        assert!(
            follower.lines == expected,
            "{} lines for {}",
            follower.lines.len(),
            expected.len()
        );
        let mut problems: Vec<_> =
            world.plain_pass().problems.iter().map(ToString::to_string).collect();
        [&mut follower.problems, &mut problems].into_iter().for_each(|list| list.sort());
        assert_eq!(follower.problems, problems);
    });
    assert!(disordered.into_inner() > 0);
}

#[test]
fn no_intact_event_is_missed_in_damaged_or_rotated_files() {
    for_seeds(60, |rng| {
        let files = draw_files(rng, false);
        let (follower, world) = (follow_to_end(rng, &files, 400), World::open(files));
        let (expected, problems) = (plain_lines(&world), world.plain_pass().problems);
        let seen: HashSet<_> = follower.lines.iter().collect();
        for (number, stream) in world.set.streams.iter().enumerate() {
            let path = &world.set.stream_file(number).path;
            let missed = expected.iter().filter(|line| line.0 == *path && !seen.contains(line));
            let is_gap = |its: &&Problem| its.file == *path && its.kind == ProblemKind::Gap;
            let doubtful = match world.set.traces[stream.trace].schema.has_magic() {
                true => 0,
                false => BESIDE_DAMAGE * problems.iter().filter(is_gap).count(),
            };
            assert!(missed.clone().count() <= doubtful, "{:?}", missed.collect::<Vec<_>>());
        }
    });
}

#[test]
fn events_wait_for_their_metadata() {
    for_seeds(40, |rng| {
        let layout = Layout { has_packets: true, ..Layout::draw(rng, Dialect::Ctf1) };
        let early = Layout { classes: layout.classes[..1].to_vec(), ..layout.clone() };
        let stream = Stream::draw(rng, &layout, 100).bytes;
        let files = |layout: &Layout| {
            vec![("metadata".into(), layout.metadata().into()), ("s".into(), stream.clone())]
        };
        let mut follower = Follower::new();
        for (layout, now) in [(&early, 0), (&early, 500), (&layout, 600)] {
            follower.look(rng, files(layout), Some(now));
        }
        assert!(follower.lines == plain_lines(&World::open(files(&layout))));
    });
}
