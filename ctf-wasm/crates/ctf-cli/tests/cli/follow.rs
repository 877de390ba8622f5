//! `ctf print --follow`, on folders that the tests write meanwhile.
#![cfg(unix)]

use crate::support::{FIXTURES, METADATA, STREAM, command, ctf, trace};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

const RX: &str = "event { id = 2; name = rx; fields := struct { u8 length; }; };\n";

struct Follower {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Follower {
    fn start(folder: &TempDir, arguments: &str) -> Self {
        let mut command = command(folder, &format!("print --follow {arguments}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn line(&mut self) -> String {
        self.lines.next().unwrap().unwrap() + "\n"
    }

    /// The exit status, the rest of the output, and the messages.
    fn finish(self) -> (i32, String, String) {
        let rest = self.lines.map(|line| line.unwrap() + "\n").collect();
        let output = self.child.wait_with_output().unwrap();
        (output.status.code().unwrap(), rest, String::from_utf8(output.stderr).unwrap())
    }

    fn interrupt(self) -> (i32, String, String) {
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill -INT {}", self.child.id()))
            .status()
            .unwrap();
        self.finish()
    }
}

fn append(folder: &TempDir, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    let path = folder.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}

fn report(folder: &TempDir, text: &str) {
    append(folder, "t/.hw-bridge/draft", text);
    let private = folder.path().join("t/.hw-bridge");
    fs::rename(private.join("draft"), private.join("report.json")).unwrap();
}

#[test]
fn events_classes_and_streams_come_as_they_are_written() {
    let folder = TempDir::new().unwrap();
    let mut follower = Follower::start(&folder, "t");
    append(&folder, "t/metadata", METADATA);
    append(&folder, "t/stream", &STREAM[..9]);
    let mut text = follower.line();
    append(&folder, "t/metadata", &RX[..30]);
    append(&folder, "t/stream", &STREAM[9..]);
    text += &follower.line();
    append(&folder, "t/metadata", &RX[30..]);
    append(&folder, "t/stream", [2, 5, 77]);
    text += &follower.line();
    append(&folder, "t/other", [2, 9, 78]);
    text += &follower.line();
    assert!(text.contains("rx: { length = 78 }"), "{text}");
    assert_eq!(text, ctf(&folder, "print t").out);
    let (status, rest, messages) = follower.interrupt();
    assert!(
        (status, &*rest) == (0, "")
            && messages.lines().all(|line| line.ends_with("waiting for it")),
        "{messages}"
    );
}

#[test]
fn an_end_that_is_cut_is_a_warning_on_ctrl_c_and_an_error_once_the_capture_has_ended() {
    for (is_interrupted, status, label) in [(true, 0, "warning"), (false, 1, "error")] {
        let folder = trace(METADATA, &STREAM[..9]);
        let mut follower = Follower::start(&folder, "t");
        follower.line();
        let outcome = if is_interrupted {
            follower.interrupt()
        } else {
            report(&folder, r#"{"ending": "duration", "traces": []}"#);
            follower.finish()
        };
        assert!(
            outcome.0 == status && outcome.2.starts_with(&format!("{label}: t/stream: byte 6:")),
            "{outcome:?}"
        );
    }
}

#[test]
fn it_goes_on_after_a_restart_and_ends_with_the_capture() {
    let folder = trace(METADATA, STREAM);
    let mut follower = Follower::start(&folder, "t --filter to==2");
    let first = follower.line();
    append(&folder, "t-2/metadata", METADATA);
    append(&folder, "t-2/stream", STREAM);
    let runs = r#""traces": [{"directory": "elsewhere/t"}, {"directory": "elsewhere/t-2"}]}"#;
    report(&folder, &format!(r#"{{"ending": null, {runs}"#));
    assert_eq!(follower.line(), first);
    report(&folder, &format!(r#"{{"ending": "interrupted", {runs}"#));
    let warning = "warning: the target restarted; the trace goes on in t-2\n";
    assert_eq!(follower.finish(), (0, String::new(), warning.into()));
}

#[test]
fn it_ends_once_the_time_of_end_has_passed() {
    let options = "--format jsonl --begin +1ms --end +5ms ctf1/rtos";
    let followed = ctf(FIXTURES, &format!("print --follow {options}"));
    assert!(followed.status == 0 && followed.out.lines().count() > 1);
    assert_eq!(followed.out, ctf(FIXTURES, &format!("print {options}")).out);
}

#[test]
fn a_file_that_is_replaced_is_read_again_and_an_archive_is_refused() {
    let folder = trace(METADATA, STREAM);
    let mut follower = Follower::start(&folder, "t/stream --metadata t/metadata --no-delta");
    let lines = [follower.line(), follower.line()];
    fs::write(folder.path().join("t/stream"), &STREAM[..6]).unwrap();
    assert_eq!(follower.line(), lines[0]);
    assert!(follower.interrupt().2.contains("it became shorter"));
    let refused = ctf(FIXTURES, "print --follow sample.tar.xz");
    assert!(refused.status == 1 && refused.err.contains("only a folder can be followed"));
}

/// Holds the lock on `t`, as a bridge does.
fn lock(folder: &TempDir) -> File {
    append(folder, "t/.hw-bridge/lock", "");
    let file = File::open(folder.path().join("t/.hw-bridge/lock")).unwrap();
    fs4::FileExt::lock(&file).unwrap();
    file
}

#[test]
fn it_ends_when_the_bridge_has_died_with_the_runs_that_the_report_lacks() {
    let folder = trace(METADATA, STREAM);
    let bridge = lock(&folder);
    append(&folder, "t/.hw-bridge/run.json", r#"{"capture": "a", "run": 1}"#);
    report(&folder, r#"{"ending": null, "traces": [{"directory": "t"}]}"#);
    let mut follower = Follower::start(&folder, "t --filter to==2");
    let first = follower.line();
    // A bridge that is only stopped keeps its lock.
    std::thread::sleep(std::time::Duration::from_secs(1));
    for (name, id, run) in [("t-2", "b", 1), ("t-3", "a", 2)] {
        append(&folder, format!("{name}/metadata"), METADATA);
        append(&folder, format!("{name}/stream"), STREAM);
        let record = format!(r#"{{"capture": "{id}", "run": {run}}}"#);
        append(&folder, format!("{name}/.hw-bridge/run.json"), record);
    }
    drop(bridge);
    let warnings = "warning: the target restarted; the trace goes on in t-3\n\
                    warning: t: hw-bridge died before it ended this capture\n";
    assert_eq!(follower.finish(), (0, first, warnings.into()));
}

#[test]
fn a_bridge_that_took_no_lock_is_dead_once_its_report_stands_still() {
    let folder = trace(METADATA, STREAM);
    report(&folder, r#"{"ending": null, "traces": [{"directory": "t"}]}"#);
    let followed = ctf(&folder, "print --follow t");
    assert!(followed.status == 0 && followed.err.contains("hw-bridge died"), "{}", followed.err);
    assert_eq!(followed.out, ctf(&folder, "print t").out);
}

#[test]
fn a_capture_that_is_about_to_be_replaced_is_not_printed() {
    let folder = trace(METADATA, STREAM);
    report(&folder, r#"{"ending": "duration", "traces": []}"#);
    let _bridge = lock(&folder);
    append(&folder, "t/.hw-bridge/next/reserve", "");
    let follower = Follower::start(&folder, "t");
    std::thread::sleep(std::time::Duration::from_millis(300));
    fs::write(folder.path().join("t/stream"), &STREAM[..6]).unwrap();
    fs::remove_dir_all(folder.path().join("t/.hw-bridge/next")).unwrap();
    assert_eq!(follower.finish(), (0, ctf(&folder, "print t").out, String::new()));
}
