//! What `ctf` asks of the system, and what it does when that fails. `strace` shows and spoils the calls.
#![cfg(target_os = "linux")]

use crate::support::{METADATA, STREAM, ctf, trace};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

const CTF: &str = env!("CARGO_BIN_EXE_ctf");

fn has_strace() -> bool {
    let works = Command::new("strace").arg("true").output().is_ok_and(|run| run.status.success());
    if !works {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "this test needs strace");
        writeln!(std::io::stderr(), "SKIPPED: this test needs strace").ok();
    }
    works
}

/// What the program did, and the calls that were traced.
fn traced(folder: &TempDir, options: &str, arguments: &str) -> (Output, String) {
    let mut command = Command::new("strace");
    command.current_dir(folder).args(["-fy", "-o", "calls"]).args(options.split(' '));
    let output = command.arg(CTF).args(arguments.split(' ')).output().unwrap();
    (output, fs::read_to_string(folder.path().join("calls")).unwrap())
}

#[test]
fn whichever_read_fails_no_assertion_passes_and_nothing_is_converted() {
    if !has_strace() {
        return;
    }
    let event = |time: u32| [1, time as u8, 0xab, b'h', b'i', 0];
    let stream: Vec<_> = (0..60_000).flat_map(event).collect();
    let folder = trace(METADATA, &stream);
    fs::write(folder.path().join("t/other"), STREAM).unwrap();
    for arguments in [
        "stats t --json --assert losses==0 --allow-uncertain --begin +1s",
        "convert t out --to ctf1",
        "print t --format csv --begin +1s",
        "info t",
        "check t",
    ] {
        let whole = ctf(&folder, arguments).out;
        fs::remove_dir_all(folder.path().join("out")).ok();
        for read in 1.. {
            let spoiling =
                format!("-P t/stream -e trace=pread64 -e inject=pread64:error=EIO:when={read}");
            let (run, calls) = traced(&folder, &spoiling, arguments);
            let [out, err] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
            if !calls.contains("INJECTED") {
                assert!(read > 2 && run.status.success(), "{arguments}: {err}");
                fs::remove_dir_all(folder.path().join("out")).ok();
                break;
            }
            // A seek can do without the header that it wanted, by reading more.
            if run.status.success() && arguments.contains("--begin") {
                assert!(out == whole, "{arguments}, read {read}");
                continue;
            }
            assert_eq!(run.status.code(), Some(1), "{arguments}, read {read}: {err}");
            assert!(err.contains("error: t/stream: cannot be read: Input/output"), "{err}");
            assert!(!out.contains("passed"), "read {read}: {out}");
            assert!(!folder.path().join("out").exists(), "read {read}");
        }
    }
}

#[test]
fn a_conversion_is_synced_before_it_takes_its_name() {
    if !has_strace() {
        return;
    }
    let folder = trace(METADATA, STREAM);
    let (run, calls) = traced(&folder, "-e trace=fsync,/^rename", "convert t out --to ctf1");
    let (before, after) = calls.split_once("rename").unwrap();
    assert!(run.status.success() && after.contains("fsync("), "{calls}");
    for path in ["/new/out/metadata>", "/new/out/stream>", "/new/out>"] {
        assert!(before.contains(path), "{calls}");
    }
    let (run, _) = traced(&folder, "-e inject=fsync:error=EIO", "convert t out --to ctf2 --force");
    assert_eq!(run.status.code(), Some(1));
    assert!(ctf(&folder, "metadata out").out.starts_with("/* CTF 1.8 */"));
}

#[test]
fn a_hang_up_does_not_end_it_under_nohup() {
    let folder = trace(METADATA, STREAM);
    let mut command = Command::new("nohup");
    command.current_dir(&folder).args([CTF, "print", "--follow", "t", "--format", "cycles"]);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let send = |signal: &str| {
        let script = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    };
    assert_eq!([lines.next(), lines.next()].map(Option::unwrap), ["1", "4"]);
    send("HUP");
    // The last look of a follower that is ending could see the first of these.
    for time in [9, 12] {
        let file = fs::File::options().append(true).open(folder.path().join("t/stream"));
        file.unwrap().write_all(&[1, time, 0, 0]).unwrap();
        assert_eq!(lines.next(), Some(time.to_string()));
    }
    send("TERM");
    assert!(child.wait().unwrap().success());
}
