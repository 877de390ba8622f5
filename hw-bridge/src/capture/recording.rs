//! A link's raw bytes in a file, and beside it the times and the losses that shaped the capture.

use anyhow::{Context, Result, anyhow};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const HEADING: &str = "offset\thost_ns\tmark";

/// What happened between two bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The host's time since 1970.
    Time(Duration),
    Silence(Duration),
    /// The bytes that follow had been read by this time.
    Read(Duration),
    /// A pause, too short for a silence, just where a packet ends.
    Lull,
    /// The link lost bytes.
    Cut,
}

fn marks_path(recording: &Path) -> PathBuf {
    let mut path = recording.as_os_str().to_owned();
    path.push(".marks");
    path.into()
}

pub struct Recorder {
    path: PathBuf,
    bytes: BufWriter<File>,
    marks: BufWriter<File>,
    offset: u64,
}

impl Recorder {
    pub fn create(path: &Path, force: bool) -> Result<Self> {
        let create = |path: &Path, force: bool| {
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(true)
                .create_new(!force)
                .open(path);
            file.map(BufWriter::new).map_err(|error| match error.kind() {
                io::ErrorKind::AlreadyExists => {
                    anyhow!("{} already exists; add --force to replace it", path.display())
                }
                _ => anyhow!("cannot create {}: {error}", path.display()),
            })
        };
        let (bytes, mut marks) = (create(path, force)?, create(&marks_path(path), true)?);
        writeln!(marks, "{HEADING}")?;
        Ok(Self { path: path.to_owned(), bytes, marks, offset: 0 })
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.offset += bytes.len() as u64;
        let written = self.bytes.write_all(bytes);
        self.explain(written)
    }

    pub fn mark(&mut self, mark: Mark) -> Result<()> {
        let (time, name) = match mark {
            Mark::Silence(time) => (time, "silence"),
            Mark::Time(time) => (time, "time"),
            Mark::Read(time) => (time, "read"),
            Mark::Lull => (Duration::ZERO, "lull"),
            Mark::Cut => (Duration::ZERO, "cut"),
        };
        let written = writeln!(self.marks, "{}\t{}\t{name}", self.offset, time.as_nanos());
        self.explain(written)
    }

    pub fn flush(&mut self) -> Result<()> {
        let flushed = self.bytes.flush().and_then(|()| self.marks.flush());
        self.explain(flushed)
    }

    /// Removes a recording of nothing.
    pub fn remove(self) {
        std::fs::remove_file(marks_path(&self.path))
            .and_then(|()| std::fs::remove_file(&self.path))
            .ok();
    }

    fn explain(&self, written: io::Result<()>) -> Result<()> {
        written.with_context(|| format!("cannot write the recording {}", self.path.display()))
    }
}

/// The marks of a recording that is being read.
pub struct Replay {
    marks: std::iter::Peekable<Box<dyn Iterator<Item = (u64, Mark)>>>,
    offset: u64,
}

impl Replay {
    /// `None` for a file that is no recording. Marks end at a line that was not written whole.
    pub fn open(recording: &Path) -> Option<Self> {
        let mut lines =
            BufReader::new(File::open(marks_path(recording)).ok()?).lines().map_while(Result::ok);
        lines.next().filter(|heading| heading == HEADING)?;
        let marks: Box<dyn Iterator<Item = _>> = Box::new(lines.map_while(|line| parse(&line)));
        Some(Self { marks: marks.peekable(), offset: 0 })
    }

    /// Takes from `bytes` those before the next mark, and that mark if it is reached.
    pub fn split<'a>(&mut self, bytes: &mut &'a [u8]) -> (&'a [u8], Option<Mark>) {
        let end = self.offset + bytes.len() as u64;
        let mark = self.marks.next_if(|(offset, _)| *offset <= end);
        let length = mark.map_or(end, |(offset, _)| offset).saturating_sub(self.offset);
        self.offset += length;
        (bytes.split_off(..length as usize).unwrap_or_default(), mark.map(|(_, mark)| mark))
    }
}

fn parse(line: &str) -> Option<(u64, Mark)> {
    let mut cells = line.split('\t');
    let (offset, time) =
        (cells.next()?.parse().ok()?, Duration::from_nanos(cells.next()?.parse().ok()?));
    let mark = match cells.next()? {
        "time" => Mark::Time(time),
        "silence" => Mark::Silence(time),
        "read" => Mark::Read(time),
        "lull" => Mark::Lull,
        "cut" => Mark::Cut,
        _ => return None,
    };
    Some((offset, mark))
}
