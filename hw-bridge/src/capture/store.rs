//! The traces that a capture writes: one, and another after each restart of the target.

use super::Arguments;
use super::directory::Directory;
use super::guard::Guard;
use super::report::{Count, StreamReport, TraceReport};
use super::stream_file::StreamFile;
use crate::serve::{File, Run};
use anyhow::Result;
use ctf_capture::{Accepted, StreamKey};
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

const ARRIVALS: &str = "arrivals.tsv";
/// Packets wait in memory until there are this many bytes of them, or until a flush.
const PENDING_BYTES: u64 = 256 << 10;
/// A flight recorder forgets this share of its size at a time.
const PARTS: u64 = 16;
/// A stream's arrival times are at least this far apart.
const ARRIVAL_SPACING: Duration = Duration::from_secs(1);

struct Trace {
    directory: Directory,
    /// Each with the time of its last line in the arrivals.
    streams: BTreeMap<StreamKey, (StreamFile, Option<Duration>)>,
    arrivals: String,
    metadata_bytes: u64,
}

pub struct Store {
    earlier: Vec<Trace>,
    trace: Trace,
    next_number: u64,
    force: bool,
    guard: Guard,
    metadata: Vec<u8>,
    /// The id of each stream class.
    class_ids: Vec<u64>,
    is_restarted: bool,
    pending_bytes: u64,
    keep_last: Option<u64>,
    /// The number of a flight recorder's oldest part, and the size of each part from there.
    parts: (u64, VecDeque<u64>),
    pub forgotten: Count,
}

impl Trace {
    fn new(directory: Directory) -> Self {
        Self {
            directory,
            streams: BTreeMap::new(),
            arrivals: "host_ns\tstream\tcycles\n".into(),
            metadata_bytes: 0,
        }
    }
}

impl Store {
    pub fn new(directory: Directory, arguments: &Arguments) -> Self {
        Self {
            earlier: Vec::new(),
            trace: Trace::new(directory),
            next_number: 2,
            force: arguments.force,
            guard: Guard::start(),
            metadata: Vec::new(),
            class_ids: Vec::new(),
            is_restarted: false,
            pending_bytes: 0,
            keep_last: arguments.keep_last,
            parts: (0, [0].into()),
            forgotten: Count::default(),
        }
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>, model: &ctf_metadata::Metadata) -> Result<()> {
        (self.metadata, self.class_ids) =
            (bytes, model.streams.iter().map(|stream| stream.id).collect());
        if self.is_restarted { Ok(()) } else { self.write_metadata() }
    }

    /// Ends the trace in hand. Returns false if there was nothing in it to end.
    pub fn restart(&mut self) -> bool {
        let ends = !self.is_restarted && !self.trace.streams.is_empty();
        self.is_restarted |= ends;
        ends
    }

    /// Starts the next trace, if a restart calls for one, and returns its directory.
    pub fn open_next(&mut self) -> Result<Option<&Directory>> {
        if !std::mem::take(&mut self.is_restarted) {
            return Ok(None);
        }
        self.flush()?;
        let first = self.earlier.first().unwrap_or(&self.trace);
        let next = Trace::new(first.directory.create_sibling(&mut self.next_number, self.force)?);
        let mut ended = std::mem::replace(&mut self.trace, next);
        ended.streams.values_mut().for_each(|(file, _)| file.release_memory());
        self.earlier.push(ended);
        self.write_metadata()?;
        Ok(Some(&self.trace.directory))
    }

    pub fn write(&mut self, stream: StreamKey, bytes: &[u8], count: Count) -> Result<()> {
        self.make_room(count.bytes)?;
        let Trace { directory, streams, .. } = &mut self.trace;
        let (file, _) = streams.entry(stream).or_insert_with(|| {
            let name = stream.name(self.class_ids[stream.class as usize]);
            (StreamFile::new(directory.path().join(name)), None)
        });
        file.add(bytes, count);
        self.pending_bytes += count.bytes;
        if self.pending_bytes >= PENDING_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn note_arrival(&mut self, accepted: &Accepted<'_>) {
        let Some((arrived, (file, last))) =
            accepted.arrived.zip(self.trace.streams.get_mut(&accepted.stream))
        else {
            return;
        };
        if last.is_none_or(|last| arrived >= last + ARRIVAL_SPACING) {
            let (host, name) =
                (arrived.as_nanos(), file.path.file_name().unwrap_or_default().display());
            writeln!(self.trace.arrivals, "{host}\t{name}\t{}", accepted.cycles.0).ok();
            *last = Some(arrived);
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        let Trace { directory, streams, arrivals, .. } = &mut self.trace;
        if !arrivals.is_empty() && streams.values().any(|(_, last)| last.is_some()) {
            directory.append(ARRIVALS, std::mem::take(arrivals).as_bytes());
        }
        self.pending_bytes = 0;
        let part = self.keep_last.map(|_| self.parts.0 + self.parts.1.len() as u64);
        streams.values_mut().try_for_each(|(file, _)| file.flush(part, &mut self.guard))
    }

    pub fn finish(&mut self) -> Result<()> {
        let flushed = self.flush();
        let files = self
            .earlier
            .iter_mut()
            .chain([&mut self.trace])
            .flat_map(|trace| trace.streams.values_mut());
        flushed.and({ files }.try_for_each(|(file, _)| file.join(&mut self.guard)))
    }

    /// What is on the disk.
    pub fn report(&self) -> Vec<TraceReport> {
        let stream = |(file, _): &(StreamFile, _)| StreamReport {
            file: file.path.file_name().unwrap_or_default().to_string_lossy().into(),
            count: file.written(),
        };
        let trace = |trace: &Trace| TraceReport {
            directory: trace.directory.path().to_string_lossy().into(),
            streams: trace.streams.values().map(stream).collect(),
        };
        self.earlier.iter().chain([&self.trace]).map(trace).collect()
    }

    /// The files that are on the disk.
    pub fn runs(&self) -> Vec<Run> {
        let name =
            |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        let run = |trace: &Trace| {
            let streams = trace.streams.values().flat_map(|(file, _)| file.on_disk());
            let files =
                [(PathBuf::from("metadata"), trace.metadata_bytes)].into_iter().chain(streams);
            Run {
                directory: trace.directory.path().into(),
                name: name(trace.directory.path()),
                files: files
                    .filter(|(_, size)| *size > 0)
                    .map(|(path, size)| File { name: name(&path), size })
                    .collect(),
            }
        };
        self.earlier.iter().chain([&self.trace]).map(run).collect()
    }

    fn write_metadata(&mut self) -> Result<()> {
        let Trace { directory, metadata_bytes, .. } = &mut self.trace;
        directory.replace(&directory.path().join("metadata"), &self.metadata)?;
        *metadata_bytes = self.metadata.len() as u64;
        Ok(())
    }

    /// For a flight recorder: starts a part when the last is full, and forgets the oldest ones.
    fn make_room(&mut self, bytes: u64) -> Result<()> {
        let Some(most) = self.keep_last else { return Ok(()) };
        if self.parts.1.back().is_some_and(|&size| size > 0 && size + bytes > most / PARTS) {
            self.flush()?;
            self.parts.1.push_back(0);
        }
        let (oldest, sizes) = &mut self.parts;
        sizes.back_mut().into_iter().for_each(|size| *size += bytes);
        while sizes.len() > 1 && sizes.iter().sum::<u64>() > most {
            sizes.pop_front();
            *oldest += 1;
            let streams = self
                .earlier
                .iter_mut()
                .chain([&mut self.trace])
                .flat_map(|trace| trace.streams.values_mut());
            self.forgotten += streams.map(|(file, _)| file.forget_before(*oldest + 1)).sum();
        }
        Ok(())
    }
}
