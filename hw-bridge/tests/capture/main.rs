//! `hw-bridge capture`, fed by `hw-bridge simulate`.
#![cfg(unix)]

mod arrivals;
mod board;
mod ending;
mod findings;
mod gates;
mod mangled;
mod names;
mod recorder;
mod replacing;
mod scheduler;
mod stalls;
mod triggers;
mod unpaired;

use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_hw-bridge");
const PACKET: usize = 512;
const MAGIC: [u8; 4] = ctf_core::MAGIC.to_le_bytes();

/// A folder with a simulated board's `metadata`, and its bytes in `raw`.
struct Bench(TempDir);

impl Bench {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn new() -> Self {
        let bench = Self::empty();
        assert_eq!(bench.run("simulate --metadata metadata --file raw --duration 2s").0, 0);
        bench
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&self.0).args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The exit status and the messages.
    fn run(&self, arguments: &str) -> (i32, String) {
        finish(self.start(arguments))
    }

    /// Captures `tape` into `out`.
    fn replay(&self, options: &str) -> (i32, String) {
        self.run(format!("capture --file tape --metadata metadata -o out {options}").trim())
    }

    fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    /// The names in a folder, sorted.
    fn list(&self, path: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(path)).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|it| it.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.0.path().join(path)).unwrap_or_default()
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(path), bytes).unwrap();
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&self.read("out/.hw-bridge/report.json")).unwrap()
    }

    /// The packets in `raw`.
    fn sent(&self) -> Vec<Vec<u8>> {
        let raw = self.read("raw");
        let starts = (0..raw.len()).filter(|&start| raw[start..].starts_with(&MAGIC));
        starts.map(|start| raw[start..][..PACKET].to_vec()).collect()
    }

    #[track_caller]
    fn assert_balanced(&self, received: usize) {
        let report = self.report();
        let parts = ["accepted_bytes", "framing_bytes", "metadata_bytes"].map(|key| &report[key]);
        let parts = parts.into_iter().chain(report["rejected_bytes"].as_object().unwrap().values());
        let total: u64 = parts.map(|bytes| bytes.as_u64().unwrap()).sum();
        assert!(total == received as u64 && report["received_bytes"] == received, "{report}");
    }

    #[track_caller]
    fn assert_captured(&self, packets: &[Vec<u8>]) {
        for stream in [0, 1] {
            let own = packets.iter().filter(|packet| packet[21] == stream);
            let expected: Vec<_> = own.flatten().copied().collect();
            assert!(!expected.is_empty());
            assert!(self.read(&format!("out/stream_0_{stream}")) == expected, "stream {stream}");
        }
        assert_eq!(self.read("out/metadata"), self.read("metadata"));
    }
}

fn finish(child: Child) -> (i32, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn first_line(pipe: &mut Option<impl Read>) -> String {
    BufReader::with_capacity(1, pipe.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

#[test]
fn a_serial_port_gives_every_packet_byte_for_byte() {
    let bench = Bench::new();
    let mut board = bench.start("simulate --metadata metadata --duration 2s --fast");
    let port = first_line(&mut board.stdout);
    let (status, said) = bench.run(&format!("capture --serial {port} --metadata metadata -o out"));
    assert_eq!((status, finish(board).0), (0, 0), "{said}");
    bench.assert_captured(&bench.sent());
}

#[test]
fn ctrl_c_ends_with_whole_packets_and_a_summary() {
    let bench = Bench::new();
    let mut board = bench.start("simulate --metadata metadata --duration 120s");
    let port = first_line(&mut board.stdout);
    let mut bridge = bench.start(&format!("capture --serial {port} --metadata metadata -o out"));
    while bench.read("out/stream_0_0").is_empty() && bridge.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    signal(&bridge, "INT");
    let (status, said) = finish(bridge);
    board.kill().unwrap();
    board.wait().unwrap();
    let report = bench.report();
    assert!(
        status == 0 && said.contains(&format!("Accepted  {} packet", report["packets"])),
        "{said}"
    );
    assert_eq!(report["ending"], "interrupted");
    let written = bench.read("out/stream_0_0").len() + bench.read("out/stream_0_1").len();
    assert_eq!(report["packets"].as_u64().unwrap() * PACKET as u64, written as u64);
}

#[test]
fn only_valid_packets_are_kept_and_every_other_byte_is_counted() {
    let bench = Bench::new();
    let sent = bench.sent();
    let mut pieces = sent.clone();
    pieces[3].truncate(200);
    pieces[6][4] ^= 1;
    pieces[9][0] ^= 1;
    pieces[12].extend(b"panic: \xc1\x1f\xfc\xc1 is not a packet\r\n");
    let raw = pieces.concat();
    bench.write("damaged", &raw);
    assert_eq!(bench.run("capture --file damaged --metadata metadata -o out").0, 0);
    let intact = sent.into_iter().enumerate().filter(|(index, _)| ![3, 6, 9].contains(index));
    let intact: Vec<_> = intact.map(|(_, packet)| packet).collect();
    bench.assert_captured(&intact);
    let report = bench.report();
    assert_eq!(report["lost_packets"], 3);
    assert_eq!(report["rejected_bytes"]["other-uuid"], PACKET);
    assert_eq!(bench.read("out/.hw-bridge/rejected.bin").len(), raw.len() - intact.len() * PACKET);
}

#[test]
fn metadata_of_another_build_fails_and_says_so() {
    let bench = Bench::new();
    let metadata = String::from_utf8(bench.read("metadata")).unwrap();
    bench.write("metadata", metadata.replace("uuid = \"7", "uuid = \"8"));
    let (status, said) = bench.run("capture --file raw --metadata metadata -o out");
    assert!(status == 1 && said.contains("built with this firmware"), "{said}");
}

#[test]
fn a_directory_is_replaced_only_when_asked_and_only_if_it_is_a_capture() {
    let bench = Bench::new();
    let capture =
        |output| bench.run(&format!("capture --file raw --metadata metadata -o {output}"));
    assert_eq!(capture("out").0, 0);
    let (status, said) = capture("out");
    assert!(status == 1 && said.contains("add --force"), "{said}");
    assert_eq!(capture("out --force").0, 0);
    bench.assert_captured(&bench.sent());
    let (status, said) = capture(". --force");
    assert!(status == 1 && said.contains("name a new directory"), "{said}");
}

#[test]
fn a_missing_port_gets_advice_and_leaves_no_directory() {
    let bench = Bench::new();
    let (status, said) = bench.run("capture --serial ./ttyUSB9 --metadata metadata -o out");
    assert!(status == 1 && said.contains("ttyUSB9") && said.contains("Check the cable"), "{said}");
    assert!(!bench.0.path().join("out").exists());
}

#[test]
fn seeded_faults_leave_readable_traces_and_balanced_accounts() {
    let bench = Bench::new();
    let faults = "--faults drop,insert,cut,duplicate,restart --fault-spacing 15";
    assert_eq!(
        bench.run(&format!("simulate --metadata metadata --file raw --duration 8s {faults}")).0,
        0
    );
    let (status, said) = bench.run("capture --file raw --metadata metadata -o out --strict");
    assert!(status == 1 && said.contains("--strict: ") && said.contains("restart"), "{said}");
    let report = bench.report();
    let traces = report["traces"].as_array().unwrap();
    let restarts = bench.read("raw").windows(9).filter(|bytes| bytes == b"Simulated").count() - 1;
    assert!(
        restarts > 0 && traces.len() == restarts + 1 && traces[1]["directory"] == "out-2",
        "{report}"
    );
    assert_eq!(bench.read("out-2/metadata"), bench.read("metadata"));
    bench.assert_balanced(bench.read("raw").len());
}

#[test]
fn a_banner_passes_strict_and_is_shown_but_a_dead_board_fails() {
    let bench = Bench::new();
    let clean = [&b"Booting \x1b[1mnow\x1b[0m\r\n"[..], &bench.sent()[..4].concat()].concat();
    bench.write("clean", &clean);
    let (status, said) = bench.run("capture --file clean --metadata metadata -o out --strict");
    assert!(status == 0 && said.contains("target: Booting now\n"), "{said}");

    let mut bridge =
        bench.start("capture --file - --metadata metadata -o dead --strict --idle-timeout 1s");
    let mut board = bridge.stdin.take().unwrap();
    board.write_all(&clean).unwrap();
    let (status, said) = finish(bridge);
    assert!(status == 1 && said.contains("--strict: the target fell silent"), "{said}");
}

#[test]
fn a_device_can_send_its_own_metadata() {
    let bench = Bench::new();
    assert_eq!(bench.run("simulate --send-metadata --file sent --duration 2s").0, 0);
    assert_eq!(bench.run("capture --file sent -o out").0, 0);
    bench.assert_captured(&bench.sent());
    bench.assert_balanced(bench.read("sent").len());
    let (status, said) = bench.run("capture --file raw -o none");
    assert!(status == 1 && said.contains("--metadata FILE"), "{said}");
}

#[test]
fn a_framing_is_suggested_and_then_taken_off() {
    let bench = Bench::new();
    let framed: Vec<_> =
        bench.sent().concat().chunks(4).flat_map(|word| [&[0x13], word].concat()).collect();
    bench.write("swo", &framed);
    let (status, said) = bench.run("capture --file swo --metadata metadata -o out");
    assert!(status == 1 && said.contains("use --framing itm:2"), "{said}");
    assert_eq!(
        bench.run("capture --file swo --metadata metadata -o out --force --framing itm:2").0,
        0
    );
    bench.assert_captured(&bench.sent());
    assert_eq!(bench.report()["framing_bytes"], framed.len() / 5);
    bench.assert_balanced(framed.len());
}

#[test]
fn a_recording_replays_to_the_same_result() {
    let bench = Bench::new();
    let mut board = bench.start(
        "simulate --metadata metadata --duration 1500ms --faults cut,insert --fault-spacing 8",
    );
    let port = first_line(&mut board.stdout);
    assert_eq!(
        bench.run(&format!("capture --serial {port} --metadata metadata -o live --record tape")).0,
        0
    );
    assert_eq!(
        (finish(board).0, bench.run("capture --file tape --metadata metadata -o out").0),
        (0, 0)
    );
    for file in ["stream_0_0", "stream_0_1", ".hw-bridge/rejected.bin", ".hw-bridge/arrivals.tsv"] {
        let live = bench.read(&format!("live/{file}"));
        assert!(!live.is_empty() && live == bench.read(&format!("out/{file}")), "{file}");
    }
}

#[test]
fn a_size_keeps_the_first_packets_and_a_flight_recorder_the_last() {
    let bench = Bench::new();
    let sent = bench.sent();
    assert_eq!(bench.run("capture --file raw --metadata metadata -o out --max-size 10.2KiB").0, 0);
    bench.assert_captured(&sent[..20]);
    assert_eq!(bench.report()["ending"], "max-size");
    assert_eq!(
        bench.run("capture --file raw --metadata metadata -o out --force --keep-last 8KiB").0,
        0
    );
    bench.assert_captured(&sent[sent.len() - 16..]);
    assert_eq!(fs::read_dir(bench.0.path().join("out")).unwrap().count(), 4);
    assert_eq!(bench.report()["forgotten"]["packets"], sent.len() - 16);
}

#[test]
fn a_packet_that_does_not_decode_is_shown_and_can_be_kept() {
    let bench = Bench::new();
    let metadata = String::from_utf8(bench.read("metadata")).unwrap();
    bench.write("metadata", metadata.replace("address thread_id;", "u16 count; u8 items[count];"));
    let (_, said) = bench.run("capture --file raw --metadata metadata -o out");
    for part in ["field `payload.items`", "at bit ", "000000  c1 1f fc c1", "^^", "Mend the"] {
        assert!(said.contains(part), "{part}: {said}");
    }
    assert_eq!(
        bench.run("capture --file raw --metadata metadata -o out --force --keep-undecodable").0,
        0
    );
    bench.assert_captured(&bench.sent());
}

/// A limit on the size of files stands in for the disk.
#[test]
fn a_full_disk_leaves_whole_packets_and_a_true_report() {
    let bench = Bench::new();
    let script = r#"trap '' XFSZ; exec prlimit --fsize=5000 "$0" capture --file raw --metadata metadata -o out"#;
    let output =
        Command::new("sh").args(["-c", script, PROGRAM]).current_dir(&bench.0).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    if output.status.code() == Some(127) && std::env::var("CI").as_deref() != Ok("true") {
        return writeln!(std::io::stderr(), "SKIPPED: this test needs prlimit").unwrap();
    }
    assert!(
        output.status.code() == Some(1) && said.contains("cut back to its last whole packet"),
        "{said}"
    );
    assert_eq!(bench.read("out/stream_0_0").len(), 9 * PACKET);
    assert_eq!(bench.report()["packets"], 9 + bench.read("out/stream_0_1").len() / PACKET);
    bench.assert_balanced(bench.read("raw").len());
}

#[test]
fn the_guard_undoes_a_write_that_was_cut_short() {
    let bench = Bench::new();
    for (length, mended) in [(700, 512), (1024, 1024)] {
        bench.write("stream", vec![1; length]);
        let mut guard = bench.start("guard");
        writeln!(guard.stdin.take().unwrap(), r#"{{"path": "stream", "from": 512, "to": 1024}}"#)
            .unwrap();
        assert_eq!((finish(guard).0, bench.read("stream").len()), (0, mended));
    }
}
