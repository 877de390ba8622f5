//! `hw-bridge capture`, fed by `hw-bridge simulate`.
#![cfg(unix)]

use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;

const PACKET: usize = 512;
const MAGIC: [u8; 4] = ctf_core::MAGIC.to_le_bytes();

/// A folder with a simulated board's `metadata`, and its bytes in `raw`.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        let bench = Self(TempDir::new().unwrap());
        assert_eq!(bench.run("simulate --metadata metadata --file raw --duration 2s").0, 0);
        bench
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hw-bridge"));
        command.current_dir(&self.0).args(arguments.split(' '));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The exit status and the messages.
    fn run(&self, arguments: &str) -> (i32, String) {
        finish(self.start(arguments))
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
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", bridge.id())).status().unwrap();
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
    assert!(status == 1 && said.contains("generated with this firmware"), "{said}");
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
