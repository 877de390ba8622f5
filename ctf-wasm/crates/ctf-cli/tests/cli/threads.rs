//! The output is the same, byte for byte, on any number of threads.

use crate::support::{command, ctf};
use ctf_test_support::long_streams::Packing;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::{Files, draw_files};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const COMMANDS: [&str; 9] = [
    "info in --json",
    "check in",
    "print in",
    "print in --clock-cycles --filter event.id!=1",
    "print in --format jsonl",
    "print in --format csv",
    "convert in out --to perfetto",
    "convert in out --to parquet",
    "convert in out --to ctf2",
];

/// Removes a file or a folder, and adds all that was in it.
fn take_files(path: &Path, files: &mut Files) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| take_files(&entry.unwrap().path(), files));
        fs::remove_dir(path).unwrap();
    } else if let Ok(bytes) = fs::read(path) {
        files.push((path.to_string_lossy().into(), bytes));
        fs::remove_file(path).unwrap();
    }
}

/// Returns the bytes of all that it has compared.
fn assert_same_on(threads: usize, files: &Files) -> usize {
    let folder = TempDir::new().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join("in").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let compare = |arguments: &str| {
        let [one, many] = [1, threads].map(|threads| {
            let output =
                command(&folder, &format!("{arguments} --threads {threads}")).output().unwrap();
            let mut files =
                vec![("stdout".into(), output.stdout), ("stderr".into(), output.stderr)];
            take_files(&folder.path().join("out"), &mut files);
            files.sort();
            (output.status.code(), files)
        });
        assert!(matches!(one.0, Some(0..=2)) && one == many, "{arguments} on {threads} threads");
        one.1.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
    };
    COMMANDS.into_iter().map(compare).sum()
}

#[test]
fn long_traces_with_any_mishaps() {
    for_seeds(6, |rng| {
        let (streams, packets) = (rng.usize(1..4), rng.usize(800..2500));
        let files = Packing::draw(rng).trace(rng, streams, packets);
        assert!(assert_same_on(rng.usize(2..9), &files) > 5 << 20);
    });
}

#[test]
fn traces_of_any_layout() {
    for_seeds(12, |rng| {
        let files = draw_files(rng, true);
        assert!(assert_same_on(rng.usize(2..5), &files) > 10_000);
    });
}

#[test]
fn events_too_large_to_wait_in_memory() {
    let metadata = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
        event { name = e; fields := struct {
            integer { size = 32; } count; integer { size = 1; } bits[count];
        }; };";
    let event = |bytes: usize| [&(8 * bytes as u32).to_le_bytes()[..], &vec![0x5a; bytes]].concat();
    let stream = [event(1).repeat(5000), event(100_000), event(1).repeat(5000)].concat();
    let files = vec![("metadata".into(), metadata.into()), ("stream".into(), stream)];
    assert!(assert_same_on(3, &files) > 30 << 20);
}

#[test]
fn no_threads_are_refused() {
    let outcome = ctf(".", "info t --threads 0");
    assert_eq!(outcome.status, 2);
    assert!(outcome.err.contains("--threads"), "{}", outcome.err);
}
