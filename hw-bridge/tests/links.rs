//! Each link that needs no USB, with the test playing the board. USB is in `tests/rigs/emulated`.
#![cfg(unix)]

use serialport::{SerialPort, TTYPort};
use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const PACKET: usize = 512;
const INSTANCE_OFFSET: usize = 21;
/// It only ends a test that hangs.
const PATIENCE: Duration = Duration::from_secs(60);

/// A folder with a simulated board's metadata, and the packets that the board sends.
struct Bench {
    folder: TempDir,
    packets: Vec<Vec<u8>>,
}

impl Bench {
    fn new() -> Self {
        let mut bench = Self { folder: TempDir::new().unwrap(), packets: Vec::new() };
        let simulate = "simulate --metadata metadata --file raw --duration 2s";
        assert_eq!(bench.start(simulate).finish().0, 0);
        let raw = bench.read("raw");
        let first = raw.windows(4).position(|bytes| bytes == ctf_core::MAGIC.to_le_bytes());
        bench.packets = raw[first.unwrap()..].chunks(PACKET).map(Vec::from).collect();
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_default()
    }

    fn start(&self, arguments: &str) -> Running {
        let said = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_hw-bridge"));
        command.current_dir(&self.folder).args(arguments.split(' ')).stdin(Stdio::piped());
        let output = said.reopen().unwrap();
        command.stdout(output.try_clone().unwrap()).stderr(output);
        Running { child: command.spawn().unwrap(), said }
    }

    fn capture(&self, link: &str) -> Running {
        self.start(&format!("capture --metadata metadata -o out {link}"))
    }

    fn has_captured(&self, packets: &[Vec<u8>]) -> bool {
        [0, 1].into_iter().all(|instance| {
            let own = packets.iter().filter(|packet| packet[INSTANCE_OFFSET] == instance);
            self.read(&format!("out/stream_0_{instance}")).iter().eq(own.flatten())
        })
    }

    #[track_caller]
    fn await_captured(&self, packets: &[Vec<u8>]) {
        eventually(|| self.has_captured(packets).then_some(()));
    }

    #[track_caller]
    fn assert_complete(&self, (status, said): (i32, String)) {
        assert!(status == 0 && self.has_captured(&self.packets), "{status}: {said}");
    }
}

struct Running {
    child: Child,
    said: tempfile::NamedTempFile,
}

impl Running {
    fn said(&self) -> String {
        fs::read_to_string(&self.said).unwrap()
    }

    #[track_caller]
    fn await_saying(&self, words: &str) {
        eventually(|| self.said().contains(words).then_some(()));
    }

    /// Where it says that it listens.
    fn address(&self) -> String {
        let port = eventually(|| {
            let said = self.said();
            let rest = said.split_once("127.0.0.1:")?.1;
            Some(rest.split_once(|character: char| !character.is_ascii_digit())?.0.to_owned())
        });
        format!("127.0.0.1:{port}")
    }

    fn interrupt(&self) {
        let signal = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    }

    /// The exit status and the messages.
    #[track_caller]
    fn finish(mut self) -> (i32, String) {
        (eventually(|| self.child.try_wait().unwrap()).code().unwrap(), self.said())
    }

    #[track_caller]
    fn stop(self) -> (i32, String) {
        self.interrupt();
        self.finish()
    }

    #[track_caller]
    fn assert_fails(self, status: i32, words: &str) {
        let (actual, said) = self.finish();
        assert!(actual == status && said.contains(words), "{actual}: {said}");
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn server() -> (TcpListener, String) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap().to_string();
    (server, address)
}

fn accept(server: &TcpListener) -> TcpStream {
    let (stream, _) = eventually(|| server.accept().ok());
    stream.set_nonblocking(false).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// The board's end, the other end, which must stay open, and the path to capture from.
fn pty() -> (TTYPort, TTYPort, String) {
    let (mut board, port) = TTYPort::pair().unwrap();
    board.set_timeout(PATIENCE).unwrap();
    let path = port.name().unwrap();
    (board, port, path)
}

/// Everything up to and including `end`.
fn hear(board: &mut impl Read, end: &[u8]) -> Vec<u8> {
    let (mut heard, mut byte) = (Vec::new(), [0]);
    while !heard.ends_with(end) {
        board.read_exact(&mut byte).unwrap();
        heard.extend(byte);
    }
    heard
}

#[test]
fn a_tcp_server_that_closes_ends_the_capture() {
    let (bench, (server, address)) = (Bench::new(), server());
    let bridge = bench.capture(&format!("--tcp {address}"));
    accept(&server).write_all(&bench.read("raw")).unwrap();
    bench.assert_complete(bridge.finish());
}

#[test]
fn with_wait_a_tcp_server_is_dialled_again_and_gets_the_start_bytes_again() {
    let (bench, (server, address)) = (Bench::new(), server());
    let bridge = bench.capture(&format!(r"--tcp {address} --wait --send-start go\xff\n"));
    for half in bench.packets.chunks(bench.packets.len().div_ceil(2)) {
        let mut board = accept(&server);
        assert_eq!(hear(&mut board, b"\n"), b"go\xff\n");
        board.write_all(&half.concat()).unwrap();
    }
    bench.await_captured(&bench.packets);
    bench.assert_complete(bridge.stop());
}

#[test]
fn a_j_link_gets_its_channel_only_once_however_long_it_is_silent() {
    const CHANNEL: &str = "$$SEGGER_TELNET_ConfigStr=RTTCh;1$$";
    let (bench, (server, address)) = (Bench::new(), server());
    let bridge = bench.capture(&format!("--tcp {address} --send-start {CHANNEL}"));
    let (mut probe, mut heard) = (accept(&server), String::new());
    probe.write_all(b"SEGGER J-Link - Real time terminal output\r\nProcess: JLinkExe\r\n").unwrap();
    bridge.await_saying("nothing valid");
    probe.write_all(&bench.packets.concat()).unwrap();
    bench.await_captured(&bench.packets);
    bench.assert_complete(bridge.stop());
    probe.read_to_string(&mut heard).unwrap();
    assert_eq!(heard, CHANNEL);
}

#[test]
fn start_bytes_are_repeated_if_asked_and_the_stop_bytes_come_last() {
    let (bench, (server, address)) = (Bench::new(), server());
    let bridge =
        bench.capture(&format!("--tcp {address} --send-start go --repeat-start --send-stop halt"));
    let (mut board, mut heard) = (accept(&server), String::new());
    hear(&mut board, b"gogo");
    board.write_all(&bench.packets.concat()).unwrap();
    bench.await_captured(&bench.packets);
    bench.assert_complete(bridge.stop());
    board.read_to_string(&mut heard).unwrap();
    assert_eq!(heard.trim_start_matches("go"), "halt");
}

#[test]
fn the_stop_bytes_are_sent_also_when_the_capture_fails() {
    let (bench, (server, address)) = (Bench::new(), server());
    let arguments = format!("--tcp {address} --send-start go --send-stop halt -o out");
    let bridge = bench.start(&format!("capture --metadata metadata {arguments}"));
    let mut board = accept(&server);
    symlink("nowhere/at/all", bench.path("out/stream_0_0")).unwrap();
    board.write_all(&bench.packets[..4].concat()).ok();
    assert_eq!(hear(&mut board, b"halt"), b"gohalt");
    bridge.assert_fails(1, "out/stream_0_0");
}

#[test]
fn a_listener_reports_its_port_and_takes_the_next_connection() {
    let bench = Bench::new();
    let bridge = bench.capture("--listen 0");
    let (first, rest) = bench.packets.split_at(4);
    let (second, third) = rest.split_at(4);
    let send = |packets: &[Vec<u8>]| {
        let mut board = TcpStream::connect(bridge.address()).unwrap();
        board.write_all(&packets.concat()).unwrap();
        board
    };
    drop(send(first));
    // As after a power cut, this one is never closed.
    let _silent = send(second);
    let _board = send(third);
    bench.await_captured(&bench.packets);
    bench.assert_complete(bridge.stop());
}

#[test]
fn udp_datagrams_of_any_size_are_captured() {
    let bench = Bench::new();
    let bridge = bench.capture("--udp 0");
    let board = UdpSocket::bind("127.0.0.1:0").unwrap();
    board.connect(bridge.address()).unwrap();
    let mut sent = 0;
    for group in bench.packets.chunks(16) {
        board.send(&[]).unwrap();
        board.send(&group[0]).unwrap();
        board.send(&group[1..].concat()).unwrap();
        sent += group.len();
        bench.await_captured(&bench.packets[..sent]);
    }
    bench.assert_complete(bridge.stop());
}

#[test]
fn zephyr_is_enabled_until_it_answers_and_disabled_at_the_end() {
    let (bench, (mut board, _port, path)) = (Bench::new(), pty());
    let bridge = bench.capture(&format!("--serial {path} --baud 1234567 --preset zephyr"));
    // The board misses the first, as if it were booting.
    assert_eq!([(); 2].map(|()| hear(&mut board, b"\r")), [b"enable\r"; 2]);
    board.write_all(&bench.packets.concat()).unwrap();
    bench.await_captured(&bench.packets);
    bridge.interrupt();
    let heard = String::from_utf8(hear(&mut board, b"disable\r")).unwrap();
    assert_eq!(heard.trim_start_matches("enable\r"), "disable\r");
    bench.assert_complete(bridge.finish());
}

#[test]
fn a_serial_port_is_waited_for_and_then_is_busy_for_others() {
    let (bench, (mut board, _port, path)) = (Bench::new(), pty());
    let bridge = bench.capture("--serial ./tty --wait --flow rts-cts --dtr off --send-start go");
    bridge.await_saying("Waiting");
    symlink(path, bench.path("tty")).unwrap();
    hear(&mut board, b"go");
    bench.start("capture --serial ./tty --metadata metadata -o other").assert_fails(1, "busy");
    board.write_all(&bench.packets.concat()).unwrap();
    bench.await_captured(&bench.packets);
    bench.assert_complete(bridge.stop());
}

#[test]
fn waiting_ends_at_its_deadline_or_at_ctrl_c() {
    let bench = Bench::new();
    bench.capture("--serial ./tty --wait 300ms").assert_fails(1, "gave up after 300.0 ms");
    bench.capture("--listen 0 --wait 300ms").assert_fails(1, "nothing connected");
    let bridge = bench.capture("--serial ./tty --wait");
    bridge.await_saying("Waiting");
    bridge.interrupt();
    bridge.assert_fails(1, "interrupted");
}

#[test]
fn standard_input_ends_the_capture_when_it_closes() {
    let bench = Bench::new();
    let mut bridge = bench.capture("--file -");
    let mut input = bridge.child.stdin.take().unwrap();
    bench.read("raw").chunks(7).for_each(|piece| input.write_all(piece).unwrap());
    drop(input);
    bench.assert_complete(bridge.finish());
}

#[test]
fn ctrl_c_works_while_standard_input_is_open_and_silent() {
    let bench = Bench::new();
    let mut bridge = bench.capture("--file -");
    bridge.child.stdin.as_mut().unwrap().write_all(&bench.read("raw")).unwrap();
    bench.await_captured(&bench.packets);
    bench.assert_complete(bridge.stop());
}

#[test]
fn a_named_pipe_without_a_writer_does_not_hang() {
    let bench = Bench::new();
    assert!(Command::new("mkfifo").arg(bench.path("pipe")).status().unwrap().success());
    bench.capture("--file pipe --duration 100ms").assert_fails(1, "nothing arrived");
}

#[test]
fn what_is_no_serial_port_is_sent_to_the_option_for_files() {
    let bench = Bench::new();
    for path in ["raw", "/dev/null"] {
        bench.capture(&format!("--serial {path}")).assert_fails(1, "Use --file");
    }
}

#[test]
fn a_port_that_is_taken_or_has_no_server_is_explained() {
    let (bench, (server, address)) = (Bench::new(), server());
    bench.capture(&format!("--listen {address}")).assert_fails(1, "in use");
    // The port of a connection's near end is reserved, but nothing listens on it.
    let client = TcpStream::connect(server.local_addr().unwrap()).unwrap();
    let deaf = client.local_addr().unwrap();
    assert_eq!(TcpStream::connect(deaf).unwrap_err().kind(), ErrorKind::ConnectionRefused);
    bench.capture(&format!("--tcp {deaf}")).assert_fails(1, "Is the server running?");
}

#[test]
fn options_of_another_link_and_malformed_values_are_wrong_usage() {
    let bench = Bench::new();
    for (link, words) in [
        ("--usb 0403", "0403:6014"),
        ("--usb --endpoint 0x100", "up to 255"),
        ("--usb --file raw", "cannot be used"),
        ("--tcp 19021", "HOST:PORT"),
        ("--udp 70000", "65535"),
        ("--udp 0 --preset zephyr", "cannot be used"),
        ("--file raw --baud 9600", "cannot be used"),
        ("--serial ./tty --interface 1", "cannot be used"),
        ("--serial ./tty --baud 0", "--baud"),
        ("--serial ./tty --repeat-start", "--send-start"),
        (r"--serial ./tty --send-start \x1", "two hex digits"),
    ] {
        bench.capture(link).assert_fails(2, words);
    }
}

#[test]
fn the_list_has_both_parts_also_on_a_machine_without_usb() {
    let (status, said) = Bench::new().start("list").finish();
    let headings: Vec<_> = said.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!((status, headings), (0, vec!["USB devices", "Serial ports"]), "{said}");
}
