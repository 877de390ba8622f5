//! A server with one file, as an HTTP client sees it. `hw-bridge/tests/serve.rs` tries the guard.

use ctf_serve::{ServedFile, ServedState, Server, Website};
use serde::Serialize;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use tempfile::NamedTempFile;

#[derive(Clone, PartialEq, Serialize)]
struct OneFile {
    #[serde(skip)]
    path: PathBuf,
    size: u64,
}

impl ServedState for OneFile {
    fn file(&self, path: &str) -> Option<ServedFile> {
        (path == "/file").then(|| ServedFile::on_disk(self.path.clone(), self.size))
    }
}

/// It lists `size` bytes of a file that has twelve.
fn start(size: u64) -> (Server<OneFile>, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, "0123456789ab").unwrap();
    let state = OneFile { path: file.path().into(), size };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    (Server::start(listener, "127.0.0.1", Website::default(), state).unwrap(), file)
}

/// The head and the body.
fn answer(server: &Server<OneFile>, path: &str, headers: &str) -> (String, String) {
    let (host, token) = server.url()["http://".len()..].split_once('/').unwrap();
    let (mut socket, mut answer) = (TcpStream::connect(host).unwrap(), String::new());
    write!(socket, "GET /{token}{path} HTTP/1.0\r\nHost: {host}\r\n{headers}\r\n").unwrap();
    socket.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.into(), body.into())
}

/// The status, the `Content-Range` and the body.
fn get(server: &Server<OneFile>, path: &str, range: Option<&str>) -> (u16, String, String) {
    let range = range.map(|range| format!("Range: {range}\r\n")).unwrap_or_default();
    let (head, body) = answer(server, path, &range);
    let range = head.lines().find_map(|line| line.strip_prefix("content-range: "));
    (head[9..12].parse().unwrap(), range.unwrap_or_default().into(), body)
}

#[test]
fn each_form_of_a_range_stays_within_the_listed_size() {
    let (server, _file) = start(10);
    assert_eq!(get(&server, "file", None), (200, String::new(), "0123456789".into()));
    for (asked, given, body) in [("2-4", "2-4", "234"), ("7-", "7-9", "789"), ("-2", "8-9", "89")] {
        let answer = get(&server, "file", Some(&format!("bytes={asked}")));
        assert_eq!(answer, (206, format!("bytes {given}/10"), body.into()));
    }
}

#[test]
fn a_range_that_cannot_be_given_whole_is_refused() {
    let (server, _file) = start(10);
    let huge = format!("bytes=0-{}", u64::MAX);
    for range in ["bytes=0-10", "bytes=10-", "bytes=4-2", "bytes=0-1,4-5", "bytes=-0", "x", &huge] {
        assert_eq!(get(&server, "file", Some(range)).0, 416, "{range}");
    }
    for (size, range) in [(0, "bytes=0-"), (0, "bytes=-1"), (5 << 20, "bytes=0-")] {
        server.update(|old| OneFile { size, ..old.clone() });
        assert_eq!(get(&server, "file", Some(range)).0, 416, "{range} of {size}");
    }
}

#[test]
fn a_file_that_is_shorter_than_listed_is_gone() {
    let (server, _file) = start(13);
    assert_eq!(get(&server, "file", None).0, 410);
}

#[test]
fn the_version_rises_only_with_a_change() {
    let (server, _file) = start(10);
    server.update(OneFile::clone);
    assert_eq!(get(&server, "state", None).2, r#"[1,{"size":10}]"#);
    server.update(|old| OneFile { size: 12, ..old.clone() });
    assert_eq!(get(&server, "state?after=1", None).2, r#"[2,{"size":12}]"#);
}

#[test]
fn the_age_of_the_state_starts_anew_with_each_update() {
    let (server, _file) = start(10);
    let age = |path: &str| -> u64 {
        let (head, _) = answer(&server, path, "");
        head.lines().find_map(|line| line.strip_prefix("age: ")).unwrap().parse().unwrap()
    };
    server.update(OneFile::clone);
    // With no news, each answer takes a second.
    let older = [age("state?after=1"), age("state?after=1"), age("state?after=1")][2];
    assert!(older >= 3, "{older}");
    server.update(OneFile::clone);
    assert!(age("state") < older);
}
