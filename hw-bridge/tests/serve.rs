//! `hw-bridge capture --serve`, as an HTTP client sees it.
#![cfg(unix)]

use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_hw-bridge");

/// A capture from standard input into `out`, beside a simulated board's bytes in `raw`.
struct Served {
    folder: TempDir,
    bridge: Child,
    host: String,
    token: String,
}

fn bridge(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn simulated() -> TempDir {
    let folder = TempDir::new().unwrap();
    assert!(
        bridge(&folder, "simulate --metadata metadata --file raw --duration 2s")
            .status()
            .unwrap()
            .success()
    );
    folder
}

impl Served {
    fn start(options: &str) -> Self {
        let folder = simulated();
        fs::write(folder.path().join("page"), "<title>Viewer</title>").unwrap();
        let mut command = bridge(
            &folder,
            &format!("capture --file - --metadata metadata -o out --viewer page --serve{options}"),
        );
        let mut bridge = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(bridge.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ["http:", "", host, token, ""] = url.split('/').collect::<Vec<_>>()[..] else {
            panic!("{url}")
        };
        Self { host: host.into(), token: token.into(), folder, bridge }
    }

    fn file(&self, path: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(path)).unwrap()
    }

    fn send(&self, line: &str, headers: &str) -> TcpStream {
        let mut socket = TcpStream::connect(&self.host).unwrap();
        let line = line.replace("TOKEN", &self.token);
        let host = if headers.contains("Host:") {
            String::new()
        } else {
            format!("Host: {}\r\n", self.host)
        };
        write!(socket, "{line} HTTP/1.1\r\n{host}{headers}Connection: close\r\n\r\n").unwrap();
        socket
    }

    /// The status and the body.
    fn request(&self, line: &str, headers: &str) -> (u16, Vec<u8>) {
        let mut answer = Vec::new();
        self.send(line, headers).read_to_end(&mut answer).unwrap();
        let body = memchr::memmem::find(&answer, b"\r\n\r\n").unwrap() + 4;
        (String::from_utf8_lossy(&answer[9..12]).parse().unwrap(), answer[body..].to_vec())
    }

    fn await_state(&self, holds: impl Fn(&Value) -> bool) -> Value {
        let mut version = 0;
        loop {
            let (_, body) = self.request(&format!("GET /TOKEN/state?after={version}"), "");
            let (later, state): (u64, Value) = serde_json::from_slice(&body).unwrap();
            if holds(&state) {
                return state;
            }
            assert!(later > std::mem::replace(&mut version, later), "it stays at {state}");
        }
    }

    fn capture_all(&mut self) -> Value {
        let raw = self.file("raw");
        self.bridge.stdin.take().unwrap().write_all(&raw).unwrap();
        self.await_state(|state| state["ending"] == "end-of-input")
    }

    fn signal(&mut self, name: &str) -> Option<i32> {
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill -{name} {}", self.bridge.id()))
            .status()
            .unwrap();
        self.bridge.wait().unwrap().code()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.bridge.kill().and_then(|()| self.bridge.wait()).ok();
    }
}

#[test]
fn it_gives_the_capture_after_its_end_until_a_signal() {
    for options in ["", " --keep-last 40kB"] {
        let mut served = Served::start(options);
        assert!(served.host.starts_with("127.0.0.1:") && served.token.len() == 32);
        let state = served.capture_all();
        let files = state["runs"][0]["files"].as_array().unwrap();
        let names: Vec<_> = files.iter().map(|file| file["name"].as_str().unwrap()).collect();
        assert_eq!(names, ["metadata", "stream_0_0", "stream_0_1", ".hw-bridge/seams.tsv"]);
        for (name, file) in names.iter().zip(files) {
            let (line, bytes) =
                (format!("GET /TOKEN/runs/0/{name}"), served.file(&format!("out/{name}")));
            assert_eq!(file["size"], bytes.len());
            assert_eq!(
                served.request(&line, "Range: bytes=7-19\r\n"),
                (206, bytes[7..20].to_vec())
            );
            assert_eq!(
                served.request(&line, &format!("Range: bytes=0-{}\r\n", bytes.len())).0,
                416
            );
            assert_eq!(served.request(&line, ""), (200, bytes));
        }
        assert_eq!(served.signal("TERM"), Some(0));
    }
}

#[test]
fn strangers_and_other_files_are_refused() {
    let mut served = Served::start("");
    served.capture_all();
    let own_origin = format!("Origin: http://{}\r\n", served.host);
    let other_token = format!("GET /{}/state", Served::start("").token);
    for (line, headers, status) in [
        ("GET /TOKEN/", "", 200),
        ("GET /TOKEN/state", &*own_origin, 200),
        ("GET /TOKEN/state", "Host: localhost:9\r\n", 200),
        ("GET /TOKEN", "", 307),
        ("GET /", "", 403),
        ("GET /runs/0/metadata", "", 403),
        (&other_token, "", 403),
        ("GET /TOKEN/state", "Host: example.test\r\n", 403),
        ("GET /TOKEN/state", "Host: localhost.example.test\r\n", 403),
        ("GET /TOKEN/state", "Host: 192.0.2.1\r\n", 403),
        ("GET /TOKEN/state", "Origin: http://example.test\r\n", 403),
        ("GET /TOKEN/state", "Origin: http://127.0.0.1:9\r\n", 403),
        ("POST /TOKEN/stop", "Origin: null\r\n", 403),
        ("GET /TOKEN/runs/0/../raw", "", 404),
        ("GET /TOKEN/runs/0/..%2Fraw", "", 404),
        ("GET /TOKEN/runs/0/.hw-bridge/report.json", "", 404),
        ("GET /TOKEN/runs/1/metadata", "", 404),
        ("GET /TOKEN/../raw", "", 404),
        ("DELETE /TOKEN/runs/0/metadata", "", 405),
    ] {
        assert_eq!(served.request(line, headers).0, status, "{line} {headers}");
    }
}

const ELF: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/ctf1/pointers.elf");

#[test]
fn of_a_program_it_gives_the_symbols_alone() {
    let firmware = [&fs::read(ELF).unwrap()[..], b"the firmware's code"].concat();
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("app.elf"), firmware).unwrap();
    let served = Served::start(&format!(" --elf {}/app.elf@0x100", home.path().display()));
    let listing = served.request("GET /TOKEN/programs", "").1;
    assert_eq!(String::from_utf8_lossy(&listing), r#"[{"name":"app.elf","base":"0x100"}]"#);
    let symbols = served.request("GET /TOKEN/programs/0", "").1;
    assert_eq!(memchr::memmem::find(&symbols, b"firmware's code"), None);
    let table = ctf_read::SymbolTable::from_elf(std::io::Cursor::new(&symbols)).unwrap();
    assert_eq!(table.find(0x201).unwrap().symbol, "main");
    for (line, headers, status) in [
        ("GET /programs/0", "", 403),
        ("GET /TOKEN/programs/0", "Host: example.test\r\n", 403),
        ("GET /TOKEN/programs", "Origin: http://example.test\r\n", 403),
        ("GET /TOKEN/programs/1", "", 404),
        ("GET /TOKEN/programs/app.elf", "", 404),
        ("POST /TOKEN/programs/0", "", 405),
    ] {
        assert_eq!(served.request(line, headers).0, status, "{line} {headers}");
    }
}

#[test]
fn a_program_names_the_labels_of_a_trigger_and_is_refused_where_it_has_no_use() {
    let folder = simulated();
    fs::copy(ELF, folder.path().join("app.elf")).unwrap();
    let rules = "[[span]]\nname = 'turn'\nbegin = 'thread_switched_in'\n\
        end = 'thread_switched_out'\nlabel = 'thread_id'\n";
    fs::write(folder.path().join("rules"), rules).unwrap();
    let capture = |options: &str| {
        let command = format!("capture --file raw --metadata metadata -o out {options}");
        let output = bridge(&folder, &command).output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
    };
    for (options, status, cause) in [
        ("--elf app.elf", 2, "--serve"),
        ("--serve --elf out=app.elf", 2, "no TRACE="),
        ("--serve --elf raw", 1, "not an ELF file"),
    ] {
        let (code, errors) = capture(options);
        assert!(code == Some(status) && errors.contains(cause), "{options}: {errors}");
        assert!(!folder.path().join("out").exists());
    }
    let (code, errors) = capture("--rules rules --elf app.elf --trigger-span turn[workers]>1ms");
    assert_eq!(code, Some(0), "{errors}");
    let report = fs::read(folder.path().join("out/.hw-bridge/report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert!(report["trigger"]["spans"][0]["count"].as_u64() > Some(0), "{errors}");
}

#[test]
fn clients_that_read_nothing_hold_up_nothing() {
    let mut served = Served::start("");
    let lines = ["GET /TOKEN/", "GET /TOKEN/state?after=99999"];
    let _stalled: Vec<_> =
        lines.iter().cycle().take(20).map(|line| served.send(line, "")).collect();
    let _silent = TcpStream::connect(&served.host).unwrap();
    served.capture_all();
    assert_eq!(served.signal("INT"), Some(0));
}

#[test]
fn a_packet_is_published_with_none_after_it_and_the_page_can_stop_the_capture() {
    let mut served = Served::start("");
    let raw = served.file("raw");
    let first = memchr::memmem::find(&raw, &ctf_core::MAGIC.to_le_bytes()).unwrap();
    served.bridge.stdin.as_mut().unwrap().write_all(&raw[..first + 512]).unwrap();
    served.await_state(|state| state["runs"][0]["files"][1]["size"] == 512);
    assert_eq!(served.request("POST /TOKEN/stop", "").0, 202);
    served.await_state(|state| state["ending"] == "interrupted");
    assert!(served.bridge.try_wait().unwrap().is_none());
}

#[test]
#[cfg(not(feature = "viewer"))]
fn without_the_viewer_it_says_how_to_get_one() {
    let folder = simulated();
    let output =
        bridge(&folder, "capture --file raw --metadata metadata -o out --serve").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`make build`"));
    assert!(!folder.path().join("out").exists());
}
