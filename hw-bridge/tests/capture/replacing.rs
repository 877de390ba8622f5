//! What a capture leaves alone, and what `--force` replaces.

use crate::board::{Board, ticks};
use crate::{Bench, finish, first_line, wait_until};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

/// A bench whose `tape` has this many runs of a board.
fn with_runs(runs: u64) -> Bench {
    let mut board = Board::new(true);
    for _ in 0..runs {
        board.restart();
        (0..4).for_each(|step| board.send(0, &ticks(100 * step..100 * step + 50)));
    }
    board.bench()
}

/// Every file under `folder`, but for the lock and what a capture keeps apart.
fn contents(bench: &Bench, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for name in
        bench.list(folder).iter().filter(|name| !["lock", "pid", "next"].contains(&&***name))
    {
        let path = format!("{folder}/{name}");
        match bench.path(&path).is_dir() {
            true => files.extend(contents(bench, &path)),
            false => drop(files.insert(path.clone(), bench.read(&path))),
        }
    }
    files
}

fn copy(bench: &Bench, from: &str, to: &str) {
    for (path, bytes) in contents(bench, from) {
        let path = path.replacen(from, to, 1);
        fs::create_dir_all(bench.path(Path::new(&path).parent().unwrap())).unwrap();
        bench.write(&path, bytes);
    }
}

fn record(bench: &Bench, folder: &str) -> Value {
    serde_json::from_slice(&bench.read(&format!("{folder}/.hw-bridge/run.json"))).unwrap()
}

/// Leaves folders as the first release wrote them.
fn make_old(bench: &Bench, folders: &[&str]) {
    for name in ["files", "run.json", "lock"] {
        let path = |folder| bench.path(format!("{folder}/.hw-bridge/{name}"));
        folders.iter().for_each(|folder| drop(fs::remove_file(path(folder))));
    }
}

fn replace_with_one_run(bench: &Bench, options: &str) {
    bench.write("single", with_runs(1).read("tape"));
    let (status, said) = bench.run(&format!("capture --file single -o out --force {options}"));
    assert!(status == 0 && !said.contains("warning"), "{said}");
}

#[test]
fn the_runs_of_a_capture_share_an_id_and_pass_over_taken_names() {
    let bench = with_runs(3);
    bench.write("single", with_runs(1).read("tape"));
    assert_eq!(bench.run("capture --file single --metadata metadata -o out-2").0, 0);
    let other = contents(&bench, "out-2");
    assert_eq!(bench.replay("--force").0, 0);
    let records = ["out", "out-3", "out-4"].map(|folder| record(&bench, folder));
    for (record, run) in records.iter().zip(1..) {
        assert!(record["run"] == run && record["capture"] == records[0]["capture"], "{record}");
    }
    assert_ne!(record(&bench, "out-2")["capture"], records[0]["capture"]);
    assert_eq!(contents(&bench, "out-2"), other);
}

#[test]
fn force_removes_all_that_the_earlier_capture_wrote_and_nothing_else() {
    for is_old in [false, true] {
        let bench = with_runs(4);
        assert_eq!(bench.replay("").0, 0);
        if is_old {
            make_old(&bench, &["out", "out-2", "out-3", "out-4"]);
        }
        // Another capture has taken the place of one run, and the user has copied another.
        fs::remove_dir_all(bench.path("out-3")).unwrap();
        assert_eq!(bench.run("capture --file tape --metadata metadata -o out-3").0, 0);
        copy(&bench, "out-2", "out-9");
        let others = ["out-3", "out-3-2", "out-9"].map(|folder| contents(&bench, folder));
        let notes =
            ["out/stream_notes.txt", "out/stream_7", "out/stream_0_0.202401", "out-4/notes"];
        notes.iter().for_each(|path| bench.write(path, "mine"));

        replace_with_one_run(&bench, "--metadata metadata");
        assert!(notes.iter().all(|path| bench.read(path) == b"mine"), "{is_old}");
        assert!(!bench.path("out-2").exists() && bench.list("out-4") == ["notes"], "{is_old}");
        assert_eq!(["out-3", "out-3-2", "out-9"].map(|folder| contents(&bench, folder)), others);
        assert_eq!(bench.report()["accepted_bytes"], bench.read("out/stream_0_0").len());
    }
}

#[test]
fn force_removes_the_parts_of_a_killed_recorder_and_the_windows_of_a_trigger() {
    for is_old in [false, true] {
        let bench = Bench::new();
        let mut bridge =
            bench.start("capture --file - --metadata metadata -o out --keep-last 20kB");
        bridge.stdin.as_mut().unwrap().write_all(&bench.read("raw")).unwrap();
        wait_until(|| bench.list("out").len() > 10);
        bridge.kill().and_then(|()| bridge.wait()).unwrap();
        bench.write("out/stream_0_0.bak", "mine");
        let capture = |options: &str| {
            if is_old {
                make_old(&bench, &["out", "out/window-0001"]);
            }
            let command = format!("capture --file raw --metadata metadata -o out --force{options}");
            assert_eq!(bench.run(&command).0, 0);
            bench.list("out")
        };
        let trigger = " --trigger name==thread_switched_in --max-windows 1";
        assert_eq!(capture(trigger), [".hw-bridge", "stream_0_0.bak", "window-0001"]);
        copy(&bench, "out/window-0001", "out/window-0077");
        let own = [".hw-bridge", "metadata", "stream_0_0", "stream_0_0.bak", "stream_0_1"];
        assert_eq!(capture(""), [&own[..], &["window-0077"]].concat());
    }
}

#[test]
fn an_earlier_capture_and_its_recording_outlast_an_attempt_that_gets_nothing() {
    let bench = with_runs(2);
    assert_eq!(bench.replay("--record kept").0, 0);
    let all = || (contents(&bench, "out"), contents(&bench, "out-2"));
    let (before, recording) = (all(), [bench.read("kept"), bench.read("kept.marks")]);
    bench.write("empty", "");
    bench.write("noise", [0x91; 999]);
    for link in ["--file empty --record kept", "--serial ./none --record kept", "--file noise"] {
        let (status, said) =
            bench.run(&format!("capture {link} --metadata metadata -o out --force"));
        assert!(status == 1 && all() == before, "{link}: {said}");
        assert_eq!([bench.read("kept"), bench.read("kept.marks")], recording);
    }
    assert_eq!(bench.read("out/.hw-bridge/next/rejected.bin"), [0x91; 999]);

    replace_with_one_run(&bench, "--metadata metadata --record kept");
    assert_eq!(bench.read("kept"), bench.read("single"));
    assert!(!bench.path("out/.hw-bridge/next").exists() && bench.report()["restarts"] == 0);
}

#[test]
fn metadata_that_is_mended_in_place_outlasts_attempts_that_fail() {
    let bench = with_runs(1);
    bench.write("empty", "");
    bench.write("noise", [0x91; 999]);
    assert_eq!(bench.run("capture --file noise --metadata metadata -o out").0, 1);
    for (file, status) in [("empty", 1), ("noise", 1), ("empty", 1), ("tape", 0)] {
        let outcome = bench.run(&format!("capture --file {file} --metadata out -o out --force"));
        assert!(outcome.0 == status && !outcome.1.contains("new directory"), "{outcome:?}");
        assert_eq!(bench.read("out/metadata"), bench.read("metadata"));
    }
}

#[test]
fn a_header_with_no_events_replaces_nothing() {
    let mut board = Board::new(false);
    board.send(0, &ticks(0..50));
    let bench = board.capture("").0;
    let before = contents(&bench, "out");
    bench.write(
        "metadata",
        board.metadata().replace("le;", "le; packet.header := struct { u8 a; };"),
    );
    bench.write("noise", [0x91; 999]);
    assert_eq!(bench.run("capture --file noise --metadata metadata -o out --force").0, 1);
    assert_eq!(contents(&bench, "out"), before);

    bench.write("headed", [&[7], &bench.read("tape")[..]].concat());
    assert_eq!(bench.run("capture --file headed --metadata metadata -o out --force").0, 0);
    assert_eq!(bench.read("out/stream_0"), bench.read("headed"));
}

#[test]
fn what_a_capture_reads_is_never_replaced() {
    let bench = with_runs(2);
    assert_eq!(bench.replay("").0, 0);
    let before = contents(&bench, "out");
    for input in ["out/stream_0_0", "out-2/stream_0_0", "out/.hw-bridge/rejected.bin"] {
        let (status, said) =
            bench.run(&format!("capture --file {input} --metadata metadata -o out --force"));
        assert!(status == 1 && said.contains("is part of the capture"), "{said}");
        assert_eq!(contents(&bench, "out"), before);
    }
    let mended = [&b"\xef\xbb\xbf"[..], &bench.read("metadata"), b"/* mended */"].concat();
    bench.write("out/metadata", &mended);
    replace_with_one_run(&bench, "--metadata out/metadata");
    assert_eq!(bench.read("out/metadata"), mended);

    let (status, said) = bench.replay("--force");
    assert!(status == 0 && said.contains("is now out/.metadata.1"), "{said}");
    assert_eq!(
        [bench.read("out/.metadata.1"), bench.read("out/metadata")],
        [mended, bench.read("metadata")]
    );
}

#[test]
fn a_file_with_the_name_of_a_new_stream_is_not_written_to() {
    let bench = with_runs(1);
    assert_eq!(bench.replay("").0, 0);
    bench.write("out/stream_0_1", "mine");
    let mut board = Board::new(true);
    board.send(1, &ticks(0..50));
    bench.write("tape", board.bench().read("tape"));
    let (status, said) = bench.replay("--force");
    assert!(status == 1 && said.contains("out/stream_0_1: it exists"), "{said}");
    assert_eq!(bench.read("out/stream_0_1"), b"mine");
}

#[test]
fn a_recording_takes_no_other_file_for_its_own() {
    let bench = with_runs(1);
    bench.write("x.marks", "mine");
    bench.write("y.marks", bench.read("tape.marks"));
    for (options, cause) in [
        ("x", "x.marks, which exists"),
        ("x --force", "x.marks, which exists"),
        ("y", "y.marks already exists"),
        ("tape --force", "tape, which is being read"),
        ("tape.marks --force", "tape.marks, which is being read"),
        ("metadata --force", "metadata, which is being read"),
    ] {
        let before = contents(&bench, ".");
        let (status, said) = bench.replay(&format!("--record {options}"));
        assert!(status == 1 && said.contains(cause), "{options}: {said}");
        assert!(contents(&bench, ".") == before && !bench.path("out").exists(), "{options}");
    }
}

#[test]
fn a_directory_is_locked_for_as_long_as_its_capture_lives() {
    let bench = with_runs(2);
    let assert_locked = |output: &str| {
        for force in ["", " --force"] {
            let (status, said) =
                bench.run(&format!("capture --file tape --metadata metadata -o {output}{force}"));
            assert!(status == 1 && said.contains("another capture is writing"), "{said}");
        }
    };
    let mut waiting = bench.start("capture --serial ./none --wait --metadata metadata -o out");
    assert!(first_line(&mut waiting.stderr).starts_with("Waiting"));
    assert_locked("out");
    waiting.kill().and_then(|()| waiting.wait()).unwrap();

    let mut bridge = bench.start("capture --file - --metadata metadata -o out");
    bridge.stdin.as_mut().unwrap().write_all(&bench.read("tape")).unwrap();
    wait_until(|| !bench.read("out-2/stream_0_0").is_empty());
    ["out", "./out/", "out-2"].into_iter().for_each(assert_locked);
    assert_eq!(finish(bridge).0, 0);
    assert_eq!(bench.replay("--force").0, 0);
}
