//! Orders, ranges, seeks and steps.

use ctf_read::{Dialect, Index, Mark, Order, Problem, ProblemKind, Seek, Selection};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use ctf_test_support::world::{
    DRAFT, Reading, World, assert_same, draft_packets, draw_files, draw_time, window,
};
use fastrand::Rng;

fn between(from: Mark, until: Mark) -> Selection {
    let mut selection = Selection::default();
    (selection.from, selection.until) = (from, until);
    selection
}

fn sorted(problems: &[Problem]) -> Vec<String> {
    let mut messages: Vec<_> = problems.iter().map(Problem::to_string).collect();
    messages.sort();
    messages
}

/// Runs `check` on small traces and on some large ones, each with three indexes.
fn for_worlds(check: impl Fn(&mut Rng, &World, &Index, &Reading) + std::panic::RefUnwindSafe) {
    for (count, is_large) in [(40, false), (2, true)] {
        for_seeds(count, |rng| {
            let world = World::open(draw_files(rng, is_large));
            let plain = Reading { marks: world.read_all(Order::Time).marks, ..world.plain_pass() };
            for index in world.indexes(rng) {
                check(rng, &world, &index, &plain);
            }
        });
    }
}

#[test]
fn forwards_and_backwards_give_every_event_and_problem_once() {
    for_worlds(|rng, world, index, plain| {
        let mut read =
            |order| world.read(index, order, &Selection::default(), window(rng), usize::MAX);
        let [forwards, backwards, by_stream] =
            [Order::Time, Order::Backwards, Order::Streams].map(&mut read);
        assert_same(&forwards.events, &plain.events, "forwards");
        assert_same(&backwards.events, plain.events.iter().rev(), "backwards");
        assert!(forwards.marks.is_sorted_by(|a, b| a < b));
        assert!(forwards.marks == plain.marks && backwards.marks.iter().rev().eq(&plain.marks));
        assert_eq!(by_stream.events.len(), plain.events.len());
        for reading in [forwards, backwards, by_stream] {
            assert_eq!(sorted(&reading.problems), sorted(&plain.problems));
        }
    });
}

#[test]
fn a_range_and_a_filter_take_what_a_plain_pass_would() {
    for_worlds(|rng, world, index, plain| {
        for _ in 0..3 {
            let (selection, holds) = world.draw_selection(rng, &plain.events);
            let expected = || plain.events.iter().filter(|event| holds(event));
            let mut read = |order| world.read(index, order, &selection, window(rng), usize::MAX);
            let [forwards, backwards] = [Order::Time, Order::Backwards].map(&mut read);
            assert_same(&forwards.events, expected(), "forwards");
            assert_same(&backwards.events, expected().rev(), "backwards");
            assert!(forwards.problems.iter().all(|problem| plain.problems.contains(problem)));
        }
    });
}

#[test]
fn a_seek_lands_where_a_plain_pass_would_and_steps_both_ways() {
    for_worlds(|rng, world, index, plain| {
        for _ in 0..4 {
            let (time, number) =
                (draw_time(rng, &plain.events), rng.usize(..plain.events.len() + 2));
            let by_time = plain.events.iter().take_while(|event| event.time < Some(time)).count();
            let seek = world.run(Seek::new(index, number as u64), window(rng));
            let found = seek.to_string().parse().unwrap();
            assert_eq!(found, plain.marks.get(number).copied().unwrap_or(Mark::LAST));
            for (mark, number) in [(Mark::at_time(time), by_time), (found, number)] {
                let (before, after) = plain.events.split_at(number.min(plain.events.len()));
                let next =
                    world.read(index, Order::Time, &between(mark, Mark::LAST), window(rng), 40);
                assert_same(&next.events, after.iter().take(40), "forwards");
                let previous = world.read(
                    index,
                    Order::Backwards,
                    &between(Mark::FIRST, mark),
                    window(rng),
                    40,
                );
                assert_same(&previous.events, before.iter().rev().take(40), "backwards");
            }
        }
    });
}

#[test]
fn packet_order_keeps_each_packet_whole() {
    for_seeds(60, |rng| {
        let world = World::open(draw_files(rng, false));
        let plain = world.plain_pass().events;
        let mut firsts = std::collections::HashMap::new();
        let mut expected = plain.clone();
        for (number, event) in plain.iter().enumerate() {
            firsts.entry((event.stream, event.packet)).or_insert(number);
        }
        expected.sort_by_key(|event| firsts[&(event.stream, event.packet)]);
        let found = world.read(
            &world.unindexed(),
            Order::Packets,
            &Selection::default(),
            window(rng),
            usize::MAX,
        );
        assert_same(&found.events, &expected, "by packet");
    });
}

#[test]
fn a_seek_among_packets_reads_little_of_the_file() {
    for_seeds(6, |rng| {
        let layout = Layout::draw(rng, Dialect::Ctf2);
        let (metadata, stream) = match rng.bool() {
            true => (layout.metadata(), Stream::draw(rng, &layout, 40_000).bytes),
            false => (DRAFT.to_owned(), draft_packets(rng, 30_000)),
        };
        let size = stream.len();
        let world = World::open(vec![("metadata".into(), metadata.into()), ("s".into(), stream)]);
        let index = world.unindexed();
        let last = world.read(&index, Order::Backwards, &Selection::default(), 64 << 10, 1);
        let middle = Mark::at_time(ctf_read::Nanos(last.events[0].time.unwrap().0 / 2));
        for (order, selection) in [
            (Order::Time, between(middle, Mark::LAST)),
            (Order::Backwards, between(Mark::FIRST, middle)),
        ] {
            assert_eq!(world.read(&index, order, &selection, 64 << 10, 100).events.len(), 100);
        }
        assert!(world.bytes_read.get() < size / 4, "{} of {size}", world.bytes_read.get());
    });
}

#[test]
fn a_range_has_the_problems_that_may_have_cost_it_events() {
    let rng = &mut Rng::with_seed(1);
    let layout = Layout::draw(rng, Dialect::Ctf1);
    let Stream { mut bytes, packets, events, .. } = Stream::draw(rng, &layout, 4000);
    let (lost_bytes, lost) =
        packets[2000..].iter().find(|(_, events)| events.len() > 2).unwrap().clone();
    bytes.drain(lost_bytes);
    let world =
        World::open(vec![("metadata".into(), layout.metadata().into()), ("s".into(), bytes)]);
    for index in world.indexes(rng) {
        for (range, is_reported) in [
            (lost.start + 1..lost.start + 1, true),
            (0..lost.start, true),
            (0..lost.start - 50, false),
            (lost.end + 50..lost.end + 60, false),
        ] {
            let mut selection = Selection::default();
            [selection.begin, selection.end] =
                [range.start, range.end].map(|event| Some(ctf_read::Nanos(events[event].0.into())));
            let problems = world.read(&index, Order::Time, &selection, 4096, usize::MAX).problems;
            let found = problems.iter().any(|problem| problem.kind == ProblemKind::LostPackets);
            assert_eq!(found, is_reported, "{range:?}");
        }
    }
}

#[test]
fn events_that_lie_ages_apart_merge_in_order() {
    let metadata = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; freq = 1; offset_s = -4000000000; };
        stream { event.header := struct { integer { size = 64; map = clock.c.value; } timestamp; }; };
        event { name = e; fields := struct { integer { size = 8; } nothing; }; };";
    for_seeds(50, |rng| {
        let mut files = vec![("metadata".to_owned(), metadata.into())];
        for name in 0..rng.usize(2..9) {
            let mut times: Vec<_> =
                (0..rng.usize(1..200)).map(|_| rng.u64(..1 << 40) >> rng.u32(..40)).collect();
            times.sort();
            let events = times.iter().flat_map(|time| time.to_le_bytes().into_iter().chain([0]));
            files.push((name.to_string(), events.collect()));
        }
        let world = World::open(files);
        let (expected, all) = (world.plain_pass().events, Selection::default());
        let read = |order| world.read(&world.unindexed(), order, &all, 300, usize::MAX).events;
        assert_same(&read(Order::Time), &expected, "forwards");
        assert_same(&read(Order::Backwards), expected.iter().rev(), "backwards");
    });
}
