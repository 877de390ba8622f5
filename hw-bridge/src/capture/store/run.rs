//! The trace of one run of the target.

use crate::capture::disk::arrivals::ArrivalWriter;
use crate::capture::disk::directory::TraceDirectory;
use crate::capture::disk::guard::WriteGuard;
use crate::capture::disk::names::{METADATA, PRIVATE};
use crate::capture::disk::seams::SeamWriter;
use crate::capture::disk::stream_file::{PARTS_SUFFIX, StreamFile, trace_report};
use crate::capture::report::{PacketCount, TraceReport};
use crate::capture::serve::{ListedFile, ListedRun};
use anyhow::Result;
use ctf_analysis::SavedNames;
use ctf_capture::{Accepted, ClockContext, Schema, StreamKey};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

/// A file or a folder takes at least this much of a disk.
const BLOCK_BYTES: u64 = 4 << 10;
/// Beside its metadata and its streams, a run has two folders and five private files.
const RUN_BLOCKS: u64 = 7;
/// Where the parts of a flight recorder are in the joined files, for those who follow it.
const JOIN_PLAN: (&str, &str) = ("parts.tsv", "part\thead\toffset\tbytes\n");

struct StoredStream {
    file: StreamFile,
    /// For each part of a flight recorder: its number, and the cycles of the wraps before it.
    part_wraps: VecDeque<(u64, u64)>,
    /// The cycles of the wraps that a flight recorder has forgotten.
    forgotten_cycles: u64,
}

pub struct RunWriter {
    pub directory: TraceDirectory,
    streams: BTreeMap<StreamKey, StoredStream>,
    arrivals: ArrivalWriter,
    seams: SeamWriter,
    metadata_bytes: u64,
    /// The names that its metadata has been given.
    pub saved_names: SavedNames,
    /// Once it has ended: its metadata with all its names, for when a part is forgotten.
    pub named_metadata: Option<String>,
}

impl RunWriter {
    pub fn new(directory: TraceDirectory, forgets: bool) -> Self {
        let arrivals = ArrivalWriter::new(directory.clone(), forgets);
        let seams = SeamWriter::new(directory.clone());
        let (streams, metadata_bytes, saved_names, named_metadata) = Default::default();
        Self { directory, streams, arrivals, seams, metadata_bytes, saved_names, named_metadata }
    }

    pub fn write_metadata(&mut self, bytes: &[u8]) -> Result<()> {
        self.directory.write_metadata(bytes).map(|size| self.metadata_bytes = size)
    }

    /// `part` is the one that a flight recorder is writing.
    pub fn write(
        &mut self,
        schema: &Schema,
        accepted: &Accepted<'_>,
        timing: ClockContext,
        part: Option<u64>,
    ) -> Result<()> {
        let key = accepted.stream;
        let RunWriter { directory, streams, arrivals, seams, .. } = self;
        let stream = match streams.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let name = key.name_in(schema);
                let file = StreamFile::new(directory, &name)?;
                part.inspect(|_| directory.list(&(name + PARTS_SUFFIX)));
                new.insert(StoredStream { file, part_wraps: VecDeque::new(), forgotten_cycles: 0 })
            }
        };
        if accepted.is_head() {
            stream.file.set_head(accepted.bytes);
        }
        if let Some(part) = part.filter(|_| stream.part_wraps.back().map(|last| last.0) != part) {
            stream.part_wraps.push_back((part, timing.wrapped_cycles));
            if stream.part_wraps.len() == 1 {
                arrivals.forget(key, 0, stream.newly_forgotten_cycles());
            }
        }
        let (mut seen, file) = (*accepted, &mut stream.file);
        seen.stamps.last.0 = seen.stamps.last.0.saturating_sub(stream.forgotten_cycles);
        seen.stamps.hidden = seen.stamps.hidden.saturating_add_unsigned(stream.forgotten_cycles);
        arrivals.note(&seen, timing, file.length(), || file.name());
        seams.store(accepted, file, part, 0);
        Ok(())
    }

    pub fn end_in_gap(&mut self, key: StreamKey, part: Option<u64>, bytes: u64) {
        if let Some(stream) = self.streams.get_mut(&key) {
            self.seams.end_in_gap(key, &mut stream.file, part, bytes);
        }
    }

    pub fn flush(&mut self, part: Option<u64>, guard: &mut WriteGuard) -> Result<()> {
        self.arrivals.flush();
        self.seams.flush(part, guard)?;
        self.streams.values_mut().try_for_each(|stream| stream.file.flush(part, guard))
    }

    /// Says that nothing more will be written. A flight recorder's parts are not joined yet.
    pub fn close(&mut self) {
        self.arrivals.finish();
        self.streams.values_mut().for_each(|stream| stream.file.release_memory());
    }

    pub fn is_empty(&self) -> bool {
        self.streams.is_empty()
    }

    pub fn report(&self) -> TraceReport {
        trace_report(&self.directory, self.streams.values().map(|stream| &stream.file))
    }

    /// The files that it has on the disk.
    pub fn listing(&self) -> ListedRun {
        let name =
            |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        let streams = self.streams.values().flat_map(|stream| stream.file.on_disk());
        let metadata = Some((PathBuf::from(METADATA), self.metadata_bytes)).filter(|its| its.1 > 0);
        let visible = metadata
            .into_iter()
            .chain(streams)
            .map(|(path, size)| ListedFile { name: name(&path), size });
        let private = |(path, size): (PathBuf, u64)| ListedFile {
            name: format!("{PRIVATE}/{}", name(&path)),
            size,
        };
        ListedRun {
            directory: self.directory.path().into(),
            name: name(self.directory.path()),
            files: visible.chain(self.seams.on_disk().map(private)).collect(),
        }
    }

    /// Whether it has a part whose number is below `first`.
    pub fn begins_before(&self, first: u64) -> bool {
        self.streams
            .values()
            .any(|its| its.part_wraps.front().is_some_and(|(part, _)| *part < first))
    }

    /// Deletes the parts whose numbers are below `first`, and returns what they held.
    pub fn forget_before(&mut self, first: u64, has_ended: bool) -> PacketCount {
        let forget = |(key, stream): (&StreamKey, &mut StoredStream)| {
            let count = stream.file.forget_before(first, has_ended);
            stream.part_wraps.retain(|(part, _)| *part >= first);
            if count.bytes > 0 {
                self.arrivals.forget(*key, count.bytes, stream.newly_forgotten_cycles());
            }
            count
        };
        let forgotten: PacketCount = self.streams.iter_mut().map(forget).sum();
        self.seams.forget_before(first);
        if has_ended && forgotten.bytes > 0 {
            self.arrivals.flush();
        }
        forgotten
    }

    pub fn is_forgotten(&self) -> bool {
        self.streams.values().all(|stream| stream.file.on_disk().next().is_none())
    }

    /// What it takes of the disk beyond the bytes of its streams, about.
    pub fn overhead(&self) -> u64 {
        let blocks = RUN_BLOCKS + self.streams.len() as u64;
        self.metadata_bytes.next_multiple_of(BLOCK_BYTES) + blocks * BLOCK_BYTES
    }

    pub fn finish(&mut self, guard: &mut WriteGuard) -> Result<()> {
        self.arrivals.finish();
        let (name, heading) = JOIN_PLAN;
        let plan: String = self.streams.values().map(|stream| stream.file.join_plan()).collect();
        if !plan.is_empty() {
            let text = heading.to_owned() + &plan;
            self.directory.replace(&self.directory.private(name), text.as_bytes())?;
        }
        let files = self.streams.iter_mut().map(|(&key, stream)| (key, &mut stream.file));
        self.seams.join(files.collect(), guard)
    }
}

impl StoredStream {
    /// By how much its times have become earlier, now that a reader starts at a later part.
    fn newly_forgotten_cycles(&mut self) -> u64 {
        let all = self.part_wraps.front().map_or(self.forgotten_cycles, |(_, passed)| *passed);
        all.saturating_sub(std::mem::replace(&mut self.forgotten_cycles, all))
    }
}
