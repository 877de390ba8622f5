//! `--keep-last`

use crate::board::{Board, EVENT_BYTES, ticks};
use crate::{Bench, finish};
use std::io::Write;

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
