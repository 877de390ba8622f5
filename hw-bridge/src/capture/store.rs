//! The traces that a capture writes: one, and another after each restart of the target.

use super::Arguments;
use super::arrivals::Arrivals;
use super::directory::Directory;
use super::guard::Guard;
use super::report::{Count, TraceReport};
use super::stream_file::{PENDING_BYTES, StreamFile};
use super::timing::Timing;
use crate::serve::{File, Run};
use anyhow::Result;
use ctf_capture::{Accepted, StreamKey};
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

/// A flight recorder forgets this share of its size at a time.
const PARTS: u64 = 16;

struct Stream {
    file: StreamFile,
    /// For each part of a flight recorder: its number, and the cycles of the wraps before it.
    epochs: VecDeque<(u64, u64)>,
    /// The cycles of the wraps that a flight recorder has forgotten.
    forgotten_cycles: u64,
}

struct Trace {
    directory: Directory,
    streams: BTreeMap<StreamKey, Stream>,
    arrivals: Arrivals,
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
    fn new(directory: Directory, forgets: bool) -> Self {
        let arrivals = Arrivals::new(directory.clone(), forgets);
        Self { directory, streams: BTreeMap::new(), arrivals, metadata_bytes: 0 }
    }

    /// Deletes the parts whose numbers are below `first`, and returns what they held.
    fn forget_before(&mut self, first: u64) -> Count {
        let forget = |(key, stream): (&StreamKey, &mut Stream)| {
            let count = stream.file.forget_before(first);
            stream.epochs.retain(|(part, _)| *part >= first);
            if count.bytes > 0 {
                self.arrivals.forget(*key, count.bytes, stream.newly_forgotten_cycles());
            }
            count
        };
        self.streams.iter_mut().map(forget).sum()
    }
}

impl Stream {
    /// By how much its times have become earlier, now that a reader starts at a later part.
    fn newly_forgotten_cycles(&mut self) -> u64 {
        let all = self.epochs.front().map_or(self.forgotten_cycles, |(_, passed)| *passed);
        all.saturating_sub(std::mem::replace(&mut self.forgotten_cycles, all))
    }
}

impl Store {
    pub fn new(directory: Directory, arguments: &Arguments) -> Self {
        Self {
            earlier: Vec::new(),
            trace: Trace::new(directory, arguments.keep_last.is_some()),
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
        let directory = first.directory.create_sibling(&mut self.next_number, self.force)?;
        let next = Trace::new(directory, self.keep_last.is_some());
        let mut ended = std::mem::replace(&mut self.trace, next);
        ended.arrivals.finish();
        ended.streams.values_mut().for_each(|stream| stream.file.release_memory());
        self.earlier.push(ended);
        self.write_metadata()?;
        Ok(Some(&self.trace.directory))
    }

    pub fn write(&mut self, accepted: &Accepted<'_>, timing: Timing) -> Result<()> {
        let (key, count) = (accepted.stream, Count::of(accepted));
        self.make_room(count.bytes)?;
        let part = self.part();
        let Trace { directory, streams, arrivals, .. } = &mut self.trace;
        let stream = streams.entry(key).or_insert_with(|| {
            let path = directory.path().join(key.name(self.class_ids[key.class as usize]));
            Stream { file: StreamFile::new(path), epochs: VecDeque::new(), forgotten_cycles: 0 }
        });
        if let Some(part) = part.filter(|_| stream.epochs.back().map(|last| last.0) != part) {
            stream.epochs.push_back((part, timing.passed));
            if stream.epochs.len() == 1 {
                arrivals.forget(key, 0, stream.newly_forgotten_cycles());
            }
        }
        let (mut seen, file) = (*accepted, &mut stream.file);
        seen.stamps.last.0 = seen.stamps.last.0.saturating_sub(stream.forgotten_cycles);
        let hidden = timing.hidden.saturating_add(stream.forgotten_cycles);
        arrivals.note(&seen, Timing { hidden, ..timing }, file.length(), || file.name());
        file.add(accepted.bytes, count);
        self.pending_bytes += count.bytes;
        if self.pending_bytes >= PENDING_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.trace.arrivals.flush();
        self.pending_bytes = 0;
        let part = self.part();
        let mut streams = self.trace.streams.values_mut();
        streams.try_for_each(|stream| stream.file.flush(part, &mut self.guard))
    }

    pub fn finish(&mut self) -> Result<()> {
        let flushed = self.flush();
        let mut traces = self.earlier.iter_mut().chain([&mut self.trace]);
        flushed.and(traces.try_for_each(|trace| {
            trace.arrivals.finish();
            trace.streams.values_mut().try_for_each(|stream| stream.file.join(&mut self.guard))
        }))
    }

    /// The number of the part that a flight recorder is writing.
    fn part(&self) -> Option<u64> {
        self.keep_last.map(|_| self.parts.0 + self.parts.1.len() as u64)
    }

    /// What is on the disk.
    pub fn report(&self) -> Vec<TraceReport> {
        let trace = |trace: &Trace| {
            TraceReport::new(&trace.directory, trace.streams.values().map(|stream| &stream.file))
        };
        self.earlier.iter().chain([&self.trace]).map(trace).collect()
    }

    /// The files that are on the disk.
    pub fn runs(&self) -> Vec<Run> {
        let name =
            |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        let run = |trace: &Trace| {
            let streams = trace.streams.values().flat_map(|stream| stream.file.on_disk());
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
            let traces = self.earlier.iter_mut().chain([&mut self.trace]);
            self.forgotten += traces.map(|trace| trace.forget_before(*oldest + 1)).sum();
        }
        Ok(())
    }
}
