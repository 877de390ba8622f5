//! A job's output does not depend on how its host reads, or on the thread that steps it.

use ctf_read::{DeferredHost, Host, Item, Job, MemoryHost, Order, Reader, Request};
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::{DRAFT, World, draft_packets, draw_files, window};
use fastrand::Rng;
use std::task::Poll;

/// What tells the reader's item from any other.
fn item_text(reader: &Reader) -> Vec<String> {
    match reader.item() {
        Item::Events(stream, events) => events
            .iter()
            .map(|its| format!("{stream} {:?}", (its.packet_offset(), its.position())))
            .collect(),
        Item::Problem(_, problem) => vec![problem.to_string()],
    }
}

fn read_at_once(world: &World, order: Order, read_size: usize) -> Vec<String> {
    let contents: Vec<_> = world.files.iter().map(|(_, bytes)| bytes).collect();
    let (mut host, mut reader) =
        (MemoryHost::new(&contents), Reader::new(world.set.clone(), order));
    host.read_size = read_size;
    std::iter::from_fn(|| host.run(&mut reader).then(|| item_text(&reader))).flatten().collect()
}

fn three_streams() -> World {
    let stream = |name: &str| (format!("t/{name}"), draft_packets(&mut Rng::with_seed(1), 20));
    World::open(vec![("t/metadata".into(), DRAFT.into()), stream("a"), stream("b"), stream("c")])
}

#[test]
fn reads_may_be_answered_in_any_order() {
    for_seeds(100, |rng| {
        let world = World::open(draw_files(rng, false));
        let (order, read_size) =
            ([Order::Time, Order::Backwards, Order::Packets][rng.usize(..3)], window(rng));
        let (mut host, mut reader) =
            (DeferredHost::new(read_size, 8), Reader::new(world.set.clone(), order));
        let (mut unanswered, mut found) = (Vec::new(), Vec::new());
        loop {
            match reader.step(&mut host) {
                Poll::Ready(true) => found.extend(item_text(&reader)),
                Poll::Ready(false) => break,
                Poll::Pending => {
                    unanswered.extend(host.take_requests());
                    let request: Request = unanswered.swap_remove(rng.usize(..unanswered.len()));
                    let bytes = &world.files[request.file].1[request.offset as usize..];
                    host.answer(request, Ok(bytes[..request.length].to_vec()));
                }
            }
        }
        assert_eq!(found, read_at_once(&world, order, read_size));
    });
}

#[test]
fn as_many_reads_are_pending_as_the_host_wants() {
    let world = three_streams();
    for (wanted, pending) in [(1, 1), (2, 2), (8, 3)] {
        let mut host = DeferredHost::new(4096, wanted);
        let mut reader = Reader::new(world.set.clone(), Order::Time);
        assert!(reader.step(&mut host).is_pending());
        assert_eq!(host.take_requests().len(), pending);
        assert!(reader.step(&mut host).is_pending() && host.take_requests().is_empty());
    }
}

#[test]
fn each_step_may_run_on_another_thread() {
    let world = three_streams();
    let contents: Vec<_> = world.files.iter().map(|(_, bytes)| bytes).collect();
    let (mut reader, mut found) = (Reader::new(world.set.clone(), Order::Time), Vec::new());
    let read_size = MemoryHost::new(&contents).read_size();
    while std::thread::scope(|scope| {
        scope.spawn(|| MemoryHost::new(&contents).run(&mut reader)).join().unwrap()
    }) {
        found.extend(item_text(&reader));
    }
    assert_eq!(found, read_at_once(&world, Order::Time, read_size));
}

#[test]
fn an_answer_that_is_too_short_is_a_failed_read() {
    let (mut host, mut reader) =
        (DeferredHost::new(4096, 1), Reader::new(three_streams().set, Order::Time));
    assert!(reader.step(&mut host).is_pending());
    let request = host.take_requests()[0];
    host.answer(request, Ok(vec![0; request.length - 1]));
    assert_eq!(reader.step(&mut host), Poll::Ready(true));
    assert!(matches!(reader.item(), Item::Problem(_, problem) if problem.is_failed_read()));
}

#[test]
fn progress_rises_within_a_track_although_no_read_is_ever_pending() {
    let stream = draft_packets(&mut Rng::with_seed(1), 200);
    let world = World::open(vec![("t/metadata".into(), DRAFT.into()), ("t/a".into(), stream)]);
    let contents: Vec<_> = world.files.iter().map(|(_, bytes)| bytes).collect();
    let (mut host, mut reader) =
        (MemoryHost::new(&contents), Reader::new(world.set.clone(), Order::Time));
    host.read_size = 512;
    let shares: Vec<_> =
        std::iter::from_fn(|| host.run(&mut reader).then(|| reader.progress())).collect();
    assert!(shares.is_sorted() && shares.iter().any(|share| (0.25..0.75).contains(share)));
    assert_eq!(reader.progress(), 1.0);
}

#[test]
fn a_reader_takes_over_the_equal_requests_of_one_that_was_dropped() {
    let world = three_streams();
    let mut host = DeferredHost::new(4096, 3);
    let [mut dropped, mut reader] = [(); 2].map(|()| Reader::new(world.set.clone(), Order::Time));
    assert!(dropped.step(&mut host).is_pending());
    drop(dropped);
    let mut found = Vec::new();
    loop {
        match reader.step(&mut host) {
            Poll::Ready(true) => found.extend(item_text(&reader)),
            Poll::Ready(false) => break,
            Poll::Pending => {
                let requests = host.take_requests();
                assert!(!requests.is_empty());
                for request in requests {
                    let bytes = &world.files[request.file].1[request.offset as usize..];
                    host.answer(request, Ok(bytes[..request.length].to_vec()));
                }
            }
        }
    }
    assert_eq!(found, read_at_once(&world, Order::Time, 4096));
}
