//! Work that is shared among threads gives what one thread does.

use ctf_parallel::{Background, IndexAhead, Ordered, ScanAhead, Stretch, Workers, scan_stretch};
use ctf_read::{
    Index, Indexer, Item, Job, Mark, MemoryHost, Order, Problem, ProblemKind, Reader, Seek,
    Selection, Summary,
};
use ctf_test_support::long_streams::Packing;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::World;
use fastrand::Rng;
use std::task::Poll;

/// A thread can start only one pool. Reads fail beyond the offset `readable`.
fn with_workers<T: Send>(
    world: &World,
    threads: usize,
    readable: u64,
    work: impl FnOnce(&World, Workers) -> T + Send,
) -> T {
    let (files, own) = (world.files.clone(), world.files.clone());
    let workers = Workers::new(threads, move |asked, buffer| {
        buffer.copy_from_slice(&files[asked.file].1[asked.offset as usize..][..asked.length]);
        if asked.offset > readable { Err(std::io::ErrorKind::Other.into()) } else { Ok(()) }
    });
    std::thread::scope(|scope| scope.spawn(|| work(&World::open(own), workers)).join().unwrap())
}

/// The summary, the problems, and the share of the events that the reader never saw.
fn scan(world: &World, workers: Workers) -> ((String, Vec<Problem>), f64) {
    let (mut reader, mut ahead) =
        (Reader::new(world.set.clone(), Order::Streams), ScanAhead::new(&workers));
    let (mut summary, mut problems, mut seen) = (Summary::new(&world.set), Vec::new(), 0);
    world.with_host(64 << 10, |host| {
        while host.run(&mut reader) {
            summary.add(&reader.item());
            match reader.item() {
                Item::Events(_, events) => seen += events.records().len(),
                Item::Problem(_, problem) => problems.push(problem.clone()),
            }
            while let Some((stream, counts)) = ahead.leap(&mut reader) {
                summary.add_counts(stream, counts);
            }
        }
    });
    summary.count_packets(&reader);
    ((format!("{summary:?}"), problems), 1.0 - seen as f64 / summary.events as f64)
}

#[test]
fn scanning_ahead_finds_just_what_reading_in_order_does() {
    for_seeds(40, |rng| {
        let (packing, streams, packets) =
            (Packing::draw(rng), rng.usize(1..3), rng.usize(500..6000));
        let world = World::open(packing.trace(rng, streams, packets));
        let readable = if rng.u32(..5) == 0 { rng.u64(..2 << 20) } else { u64::MAX };
        let (shared, _) = with_workers(&world, rng.usize(2..6), readable, scan);
        assert!(shared == scan(&world, Workers::default()).0, "{packing:?}");
    });
}

#[test]
fn most_of_a_sound_stream_is_scanned_ahead() {
    for (is_narrow, is_tight) in [(false, false), (false, true), (true, false), (true, true)] {
        let packing = Packing { is_narrow, is_tight, mishap_odds: u32::MAX };
        let world = World::open(packing.trace(&mut Rng::with_seed(1), 1, 30_000));
        let ((_, problems), passed) = with_workers(&world, 2, u64::MAX, scan);
        assert!(passed > if is_narrow { 0.6 } else { 0.95 }, "{packing:?}: {passed}");
        assert!(problems.iter().filter(|its| its.kind == ProblemKind::LostEvents).count() > 100);
    }
}

#[test]
fn results_come_in_the_order_of_their_work() {
    let world =
        World::open(Packing::draw(&mut Rng::with_seed(1)).trace(&mut Rng::with_seed(1), 1, 1));
    for threads in [1, 2, 7] {
        let taken = with_workers(&world, threads, 0, |_, workers| {
            let (mut queue, mut taken) = (Ordered::new(&workers), Vec::new());
            for number in 0..300_u64 {
                queue.spawn(move || {
                    std::thread::sleep(std::time::Duration::from_micros(number * 37 % 200));
                    number
                });
                taken.extend(queue.is_full().then(|| queue.pop()).flatten());
                assert!(number - taken.len().saturating_sub(1) as u64 <= 33, "too much waits");
            }
            taken.into_iter().chain(std::iter::from_fn(|| queue.pop())).collect::<Vec<_>>()
        });
        assert_eq!(taken, Vec::from_iter(0..300));
    }
}

#[test]
fn a_job_in_the_background_comes_back_when_a_read_fails_there() {
    let rng = &mut Rng::with_seed(2);
    let world = World::open(Packing::draw(rng).trace(rng, 2, 3000));
    let expected = world.run(Indexer::new(world.unindexed()), 1 << 20).events();
    for (threads, readable) in [(1, u64::MAX), (2, u64::MAX), (2, 500_000), (3, 0)] {
        let events = with_workers(&world, threads, readable, |world, workers| {
            let mut job = Background::new(Indexer::new(world.unindexed()), |_| true, &workers);
            let contents: Vec<_> = world.files.iter().map(|(_, bytes)| &bytes[..]).collect();
            let mut host = MemoryHost::new(&contents);
            job.start();
            loop {
                if let Poll::Ready(index) = job.step(&mut host) {
                    return index.events();
                }
            }
        });
        assert_eq!(events, expected);
    }
}

/// The index, and the events that helpers scanned. One in `failure_odds` of their orders fails.
fn index_with_helpers(world: &World, rng: &mut Rng, failure_odds: u32) -> (Index, u64) {
    let mut ahead = IndexAhead::new(&world.set, rng.usize(1..4), 200_000).unwrap();
    let contents: Vec<_> = world.files.iter().map(|(_, bytes)| &bytes[..]).collect();
    let (mut indexer, mut host) = (Indexer::new(world.unindexed()), MemoryHost::new(&contents));
    loop {
        if let Poll::Ready(index) = indexer.step_with(&mut host, &mut ahead) {
            return (index, ahead.passed_events);
        }
        let order = ahead.new_orders.swap_remove(rng.usize(..ahead.new_orders.len()));
        let file = contents[world.set.streams[order.stream].file];
        let scan = |(stretch, end): (Stretch, u64)| {
            let start = stretch.range.start;
            scan_stretch(&world.set, order.stream, stretch, &mut |offset, buffer| {
                buffer.copy_from_slice(&file[offset as usize..][..buffer.len()]);
                Poll::Ready(start <= offset && offset + buffer.len() as u64 <= end)
            })
        };
        let mut result: Vec<_> = order.parts.into_iter().flat_map(scan).collect();
        if rng.u32(..failure_odds) == 0 {
            result.truncate(rng.usize(..=result.len()));
        }
        ahead.deliver(order.id, result);
    }
}

#[test]
fn an_index_from_helpers_answers_as_any_other() {
    for_seeds(16, |rng| {
        let (packing, streams, packets) =
            (Packing::draw(rng), rng.usize(1..3), rng.usize(1000..24_000));
        let world = World::open(packing.trace(rng, streams, packets));
        let own = world.run(Indexer::new(world.unindexed()), 256 << 10);
        let (helped, _) = index_with_helpers(&world, rng, 4);
        // Which problems are among the first 100 depends on how the tracks have taken turns.
        let facts = |index: &Index| {
            let (listed, count) = index.problems();
            let listed = (streams == 1 || count <= 100).then_some(listed);
            (format!("{:?}", Summary::of(index)), count, listed)
        };
        assert!(facts(&helped) == facts(&own), "{packing:?}");
        for _ in 0..10 {
            let (number, order) =
                (rng.u64(..own.events()), [Order::Time, Order::Backwards][rng.usize(..2)]);
            let [found, expected] = [&helped, &own].map(|index| {
                let (mark, mut selection) =
                    (world.run(Seek::new(index, number), 1 << 16), Selection::default());
                (selection.from, selection.until) =
                    if order == Order::Time { (mark, Mark::LAST) } else { (Mark::FIRST, mark) };
                (mark, world.read(index, order, &selection, 1 << 16, 50).events)
            });
            assert!(found == expected, "{packing:?}: event {number}");
        }
    });
}

#[test]
fn helpers_index_most_of_a_sound_stream_in_chunks_of_the_usual_size() {
    for is_tight in [false, true] {
        let (rng, packing) =
            (&mut Rng::with_seed(3), Packing { is_narrow: false, is_tight, mishap_odds: u32::MAX });
        let world = World::open(packing.trace(rng, 1, 30_000));
        let (index, passed) = index_with_helpers(&world, rng, u32::MAX);
        assert!(passed > index.events() / 100 * 95, "{passed} of {}", index.events());
        let own = world.run(Indexer::new(world.unindexed()), 256 << 10);
        assert!((own.bytes() / 4 * 3..own.bytes() / 4 * 5).contains(&index.bytes()));
    }
}
