//! `--keep-last`

use crate::board::{Board, EVENT_BYTES, ticks};
use crate::{Bench, finish, wait_until};
use ctf_open::{Options, fs};
use ctf_read::{Item, Order, Selection};
use std::io::Write;
use std::process::Child;

fn disk_bytes(bench: &Bench, path: &str) -> u64 {
    let own = bench.path(path).metadata().unwrap().len().next_multiple_of(4096);
    own + bench
        .list(path)
        .iter()
        .map(|name| disk_bytes(bench, &format!("{path}/{name}")))
        .sum::<u64>()
}

#[test]
fn a_boot_loop_stays_within_the_size() {
    const BOOTS: u64 = 300;
    let mut board = Board::new(true);
    for _ in 0..BOOTS {
        board.restart();
        (0..2).for_each(|step| board.send(0, &ticks(10 * step..10 * step + 5)));
    }
    let (bench, said) = board.capture("--keep-last 400kB");
    let mut folders = bench.list(".");
    folders.retain(|name| name.starts_with("out-") && *name != format!("out-{BOOTS}"));
    let total: u64 = folders.iter().map(|folder| disk_bytes(&bench, folder)).sum();
    assert!(folders.len() > 5 && total <= 400_000, "{total} in {folders:?}");
    assert_eq!(folders[0], format!("out-{}", BOOTS - folders.len() as u64));

    let report = bench.report();
    assert_eq!(report["traces"].as_array().unwrap().len(), folders.len() + 2);
    assert_eq!(report["forgotten_runs"], BOOTS - 2 - folders.len() as u64);
    assert_eq!(report["forgotten"]["packets"], 2 * (BOOTS - 1 - folders.len() as u64));
    assert!(said.contains(&format!("Read it with: ctf print {};", folders[0])), "{said}");
}

#[test]
fn a_stream_with_no_packets_keeps_its_header() {
    let mut board = Board::new(false);
    board.send(0, &ticks(0..20_000));
    let bench = board.bench();
    let header = "le; packet.header := struct { u32 magic; };";
    bench.write("metadata", board.metadata().replace("le;", header));
    let events = bench.read("tape");
    bench.write("headed", [&crate::MAGIC[..], &events].concat());
    // With the smaller size, each part is forgotten before the next is written.
    for size in ["40kB", "5kB"] {
        let command = "capture --file headed --metadata metadata -o out --force --keep-last";
        assert_eq!(bench.run(&format!("{command} {size}")).0, 0);
        let (stream, report) = (bench.read("out/stream_0"), bench.report());
        let kept = stream.strip_prefix(&crate::MAGIC).unwrap();
        assert!(!kept.is_empty() && kept.len() < 40_000 && events.ends_with(kept), "{size}");
        let forgotten = report["forgotten"]["events"].as_u64().unwrap() * EVENT_BYTES;
        assert_eq!(forgotten as usize + kept.len(), events.len());
        assert_eq!(report["forgotten"]["bytes"], forgotten);
    }
}

#[test]
fn the_guard_deletes_a_part_once_all_of_it_has_been_joined() {
    let bench = Bench::empty();
    for (length, mended, is_kept) in [(700, 512, true), (1024, 1024, false)] {
        bench.write("stream", vec![1; length]);
        bench.write("part", [1; 512]);
        let mut guard = bench.start("guard");
        let line = r#"{"path": "stream", "from": 512, "to": 1024, "source": "part"}"#;
        writeln!(guard.stdin.take().unwrap(), "{line}").unwrap();
        assert_eq!((finish(guard).0, bench.read("stream").len()), (0, mended));
        assert_eq!(bench.path("part").exists(), is_kept);
    }
}

/// A board whose clock wraps many times in a recorder, and its capture.
struct Flight {
    board: Board,
    bench: Bench,
    bridge: Child,
    /// The times of the events that have been sent.
    sent: Vec<u64>,
}

impl Flight {
    fn start(has_packets: bool, has_head: bool) -> Self {
        let board = Board::new(has_packets);
        let bench = board.bench();
        if has_head {
            let header = "le; packet.header := struct { u32 magic; };";
            bench.write("metadata", board.metadata().replace("le;", header));
        }
        let mut bridge =
            bench.start("capture --file - --metadata metadata -o out --keep-last 16kB");
        bridge
            .stdin
            .as_mut()
            .unwrap()
            .write_all(if has_head { &crate::MAGIC } else { &[] })
            .unwrap();
        Self { board, bench, bridge, sent: Vec::new() }
    }

    /// Returns once so many pieces of about a part's size are on the disk.
    fn send(&mut self, pieces: usize) {
        for _ in 0..pieces {
            let events = ticks((self.sent.len() as u64..).take(130).map(|step| 100 * step));
            self.sent.extend(events.iter().map(|(time, _)| time));
            let bytes = self.board.encode(0, &events);
            self.bridge.stdin.as_mut().unwrap().write_all(&bytes).unwrap();
            let is_last = |name: &String| {
                self.bench.read(&format!("out/{name}")).ends_with(&bytes[bytes.len() - 7..])
            };
            wait_until(|| self.bench.list("out").iter().any(is_last));
        }
    }
}

/// Adds the times of the events to `times`, and returns the problems.
fn read_on(reader: &mut fs::Reader, times: &mut Vec<u64>) -> Vec<String> {
    let mut problems = Vec::new();
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(_, events) => {
                times.extend(events.iter().map(|it| it.time().unwrap().0 as u64 / 1_000_000));
            }
            Item::Problem(_, problem) => problems.push(problem.to_string()),
        }
    }
    problems
}

const SHAPES: [(bool, bool); 3] = [(false, false), (false, true), (true, false)];

#[test]
fn a_recorder_reads_in_order_after_a_kill() {
    for (has_packets, has_head) in SHAPES {
        let mut flight = Flight::start(has_packets, has_head);
        flight.send(22);
        flight.bridge.kill().and_then(|()| flight.bridge.wait()).unwrap();
        let traces = fs::open(&[flight.bench.path("out")], Options::default()).unwrap();
        let mut times = Vec::new();
        assert_eq!(read_on(&mut fs::Reader::new(traces, Order::Time), &mut times), [""; 0]);
        assert!((1000..flight.sent.len()).contains(&times.len()), "{}", times.len());
        assert!(times.windows(2).all(|pair| pair[1] == pair[0] + 100), "{times:?}");
    }
}

#[test]
fn a_follower_gets_each_event_once_while_parts_are_deleted_and_joined() {
    for (has_packets, has_head) in SHAPES {
        let mut flight = Flight::start(has_packets, has_head);
        let mut watcher =
            fs::Watcher::new(vec![flight.bench.path("out")], None, Options::default());
        let mut reader = fs::Reader::new(watcher.traces().clone(), Order::Time);
        let mut look = |reader: &mut fs::Reader, is_last| {
            let watermark = watcher.look(is_last).unwrap().unwrap();
            reader.follow(watcher.traces(), watcher.index(), Selection::default(), watermark);
        };
        let mut times = Vec::new();
        for _ in 0..5 {
            flight.send(5);
            look(&mut reader, false);
            assert_eq!(read_on(&mut reader, &mut times), [""; 0]);
        }
        // The recorder goes on, and then ends, between a look and the reading of what it saw.
        flight.send(12);
        look(&mut reader, false);
        flight.send(8);
        assert_eq!(finish(flight.bridge).0, 0);
        assert_eq!(read_on(&mut reader, &mut times), [""; 0]);
        look(&mut reader, true);
        assert_eq!(read_on(&mut reader, &mut times), [""; 0]);
        assert!(times == flight.sent, "{} events for {}", times.len(), flight.sent.len());
    }
}

#[test]
fn a_follower_that_falls_behind_a_recorder_says_so() {
    let mut flight = Flight::start(true, false);
    let mut watcher = fs::Watcher::new(vec![flight.bench.path("out")], None, Options::default());
    let mut reader = fs::Reader::new(watcher.traces().clone(), Order::Time);
    for (pieces, warnings) in [(2, 0), (25, 1), (2, 0)] {
        flight.send(pieces);
        let watermark = watcher.look(false).unwrap().unwrap();
        reader.follow(watcher.traces(), watcher.index(), Selection::default(), watermark);
        let problems = read_on(&mut reader, &mut Vec::new());
        assert!(
            problems.len() == warnings && problems.iter().all(|it| it.contains("deleted events")),
            "{problems:?}"
        );
    }
    assert_eq!(finish(flight.bridge).0, 0);
}
