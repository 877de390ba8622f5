//! Drives jobs with a host of its own, whose reads run on threads, several at a time. A program that
//! reads from a network or under an async runtime does the same.
//!
//! `cargo run -p ctf-trace --example read_on_threads fixtures/ctf1/rtos`

use ctf_trace::{DeferredHost, FileInfo, Index, Indexer, Job, Opening, Request, discover};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::mpsc;
use std::task::Poll;

fn read(path: &str, request: Request) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![0; request.length]);
    file.seek(SeekFrom::Start(request.offset))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// The one output of `job`. A read that fails ends it, since that output would be short.
fn run<J: Job>(mut job: J, files: &[FileInfo]) -> io::Result<J::Output> {
    let (mut host, (sender, answers)) = (DeferredHost::new(64 << 10, 4), mpsc::channel());
    loop {
        if let Poll::Ready(output) = job.step(&mut host) {
            return Ok(output);
        }
        for request in host.take_requests() {
            let (sender, path) = (sender.clone(), files[request.file].path.clone());
            std::thread::spawn(move || sender.send((request, read(&path, request))));
        }
        let (request, bytes) = answers.recv().map_err(io::Error::other)?;
        host.answer(request, Ok(bytes?));
    }
}

fn count_events(folder: &str) -> io::Result<u64> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (name, about) = entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?)))?;
        files.extend(
            about.is_file().then(|| FileInfo {
                path: format!("{folder}/{}", name.display()),
                size: about.len(),
            }),
        );
    }
    let set = run(Opening::new(files.clone(), discover(&files)), &files)?;
    let index = run(Indexer::new(Index::new(set.into())), &files)?;
    index
        .traces()
        .problems
        .iter()
        .chain(&index.problems().0)
        .for_each(|problem| eprintln!("{problem}"));
    Ok(index.events())
}

fn main() -> io::Result<()> {
    let folder = std::env::args().nth(1).ok_or(io::Error::other("give the folder of a trace"))?;
    println!("{} events", count_events(&folder)?);
    Ok(())
}

#[test]
fn it_finds_the_events_that_blocking_reads_do() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/ctf1/rtos");
    let events = ctf_trace::fs::open(&[fixture], Default::default()).unwrap().events().count();
    assert_eq!(count_events(fixture).unwrap(), events as u64);
}
