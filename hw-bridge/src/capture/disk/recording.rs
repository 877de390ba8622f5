//! A link's raw bytes in a file, and beside it the times and the losses that shaped the capture.

use super::directory::TraceDirectory;
use super::syncer::Syncer;
use anyhow::{Context, Result, anyhow, ensure};
use ctf_session::LinkMark;
use same_file::is_same_file;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const HEADING: &str = "offset\thost_ns\tmark";

pub fn marks_path(recording: &Path) -> PathBuf {
    let mut path = recording.as_os_str().to_owned();
    path.push(".marks");
    path.into()
}

pub struct RecordingWriter {
    path: PathBuf,
    bytes: BufWriter<File>,
    marks: BufWriter<File>,
    /// The marks before the first byte. Until that comes, an earlier recording stays as it is.
    early_marks: Vec<u8>,
    /// The files that were not there before, and that go if nothing is recorded.
    new_files: NewFiles,
    syncer: Syncer,
    offset: u64,
}

struct NewFiles(Vec<PathBuf>);

impl Drop for NewFiles {
    fn drop(&mut self) {
        self.0.iter().for_each(|path| drop(std::fs::remove_file(path)));
    }
}

impl RecordingWriter {
    /// `inputs` are the files that the capture reads.
    pub fn create(
        path: &Path,
        force: bool,
        inputs: &[&Path],
        trace: &TraceDirectory,
    ) -> Result<Self> {
        let (marks, mut new_files) = (marks_path(path), NewFiles(Vec::new()));
        for own in [path, &marks].into_iter().filter(|own| own.is_file()) {
            let is_same =
                |input: &&Path| input.is_file() && is_same_file(input, own).unwrap_or(false);
            ensure!(
                !inputs.iter().any(is_same),
                "--record would write {}, which is being read",
                own.display()
            );
        }
        ensure!(
            marks.metadata().map_or(true, |its| its.len() == 0)
                || RecordedMarks::open(path).is_some(),
            "--record would write {}, which exists and is no recording's; name another file",
            marks.display()
        );
        let mut open = |path: &Path| {
            let is_new = path.symlink_metadata().is_err();
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .create_new(!force)
                .open(path);
            new_files.0.extend((is_new && file.is_ok()).then(|| path.to_owned()));
            file.map(BufWriter::new).map_err(|error| match error.kind() {
                io::ErrorKind::AlreadyExists => {
                    anyhow!("{} already exists; add --force to replace it", path.display())
                }
                _ => anyhow!("cannot create {}: {error}", path.display()),
            })
        };
        let (bytes, marks) = (open(path)?, open(&marks)?);
        let (early_marks, syncer) = (format!("{HEADING}\n").into(), trace.syncer.clone());
        Ok(Self { path: path.to_owned(), bytes, marks, early_marks, new_files, syncer, offset: 0 })
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let begun = if self.offset == 0 && !bytes.is_empty() { self.begin() } else { Ok(()) };
        self.offset += bytes.len() as u64;
        let written = begun.and_then(|()| self.bytes.write_all(bytes));
        self.explain(written)
    }

    fn begin(&mut self) -> io::Result<()> {
        self.new_files.0.clear();
        for file in [self.bytes.get_ref(), self.marks.get_ref()] {
            if file.metadata()?.len() > 0 {
                file.set_len(0)?;
            }
        }
        self.marks.write_all(&std::mem::take(&mut self.early_marks))
    }

    pub fn mark(&mut self, mark: LinkMark) -> Result<()> {
        let (time, name) = match mark {
            LinkMark::Silence(time) => (time, "silence"),
            LinkMark::Time(time) => (time, "time"),
            LinkMark::Read(time) => (time, "read"),
            LinkMark::Stall(time) => (time, "stall"),
            LinkMark::Lull => (Duration::ZERO, "lull"),
            LinkMark::Cut => (Duration::ZERO, "cut"),
        };
        let marks: &mut dyn Write =
            if self.offset == 0 { &mut self.early_marks } else { &mut self.marks };
        let written = writeln!(marks, "{}\t{}\t{name}", self.offset, time.as_nanos());
        self.explain(written)
    }

    pub fn flush(&mut self) -> Result<()> {
        let flushed = self.bytes.flush().and_then(|()| self.marks.flush());
        self.syncer.note(&self.path);
        self.syncer.note(&marks_path(&self.path));
        self.explain(flushed)
    }

    fn explain(&self, written: io::Result<()>) -> Result<()> {
        written.with_context(|| format!("cannot write the recording {}", self.path.display()))
    }
}

/// The marks of a recording that is being read.
pub struct RecordedMarks {
    marks: std::iter::Peekable<Box<dyn Iterator<Item = (u64, LinkMark)>>>,
    offset: u64,
}

impl RecordedMarks {
    /// `None` for a file that is no recording. Marks end at a line that was not written whole.
    pub fn open(recording: &Path) -> Option<Self> {
        let mut lines =
            BufReader::new(File::open(marks_path(recording)).ok()?).lines().map_while(Result::ok);
        lines.next().filter(|heading| heading == HEADING)?;
        let marks: Box<dyn Iterator<Item = _>> = Box::new(lines.map_while(|line| parse(&line)));
        Some(Self { marks: marks.peekable(), offset: 0 })
    }

    /// Takes from `bytes` those before the next mark, and that mark if it is reached.
    pub fn split<'a>(&mut self, bytes: &mut &'a [u8]) -> (&'a [u8], Option<LinkMark>) {
        let end = self.offset + bytes.len() as u64;
        let mark = self.marks.next_if(|(offset, _)| *offset <= end);
        let length = mark.map_or(end, |(offset, _)| offset).saturating_sub(self.offset);
        self.offset += length;
        (bytes.split_off(..length as usize).unwrap_or_default(), mark.map(|(_, mark)| mark))
    }
}

fn parse(line: &str) -> Option<(u64, LinkMark)> {
    let mut cells = line.split('\t');
    let (offset, time) =
        (cells.next()?.parse().ok()?, Duration::from_nanos(cells.next()?.parse().ok()?));
    let mark = match cells.next()? {
        "time" => LinkMark::Time(time),
        "silence" => LinkMark::Silence(time),
        "read" => LinkMark::Read(time),
        "stall" => LinkMark::Stall(time),
        "lull" => LinkMark::Lull,
        "cut" => LinkMark::Cut,
        _ => return None,
    };
    Some((offset, mark))
}
