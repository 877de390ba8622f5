//! The traces that a capture writes: one, and another after each restart of the target.

use super::Arguments;
use super::arrivals::Arrivals;
use super::claim::Claim;
use super::directory::{Directory, METADATA};
use super::guard::Guard;
use super::report::{Count, TraceReport};
use super::roll::Roll;
use super::rules::Rules;
use super::run::Runs;
use super::seams::Seams;
use super::serve::{ListedFile, ListedRun};
use super::stream_file::{PARTS_SUFFIX, PENDING_BYTES, StreamFile};
use super::timing::Timing;
use anyhow::Result;
use ctf_analysis::Roster;
use ctf_capture::{Accepted, Schema, Seam, StreamKey};
use ctf_metadata::Dialect;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A flight recorder forgets this share of its size at a time.
const PARTS: u64 = 16;
/// A file or a folder takes at least this much of a disk.
const BLOCK_BYTES: u64 = 4 << 10;
/// Beside its metadata and its streams, a run has two folders and five private files.
const RUN_BLOCKS: u64 = 7;
/// Where the parts of a flight recorder are in the joined files, for those who follow it.
const JOIN_PLAN: (&str, &str) = ("parts.tsv", "part\thead\toffset\tbytes\n");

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
    seams: Seams,
    metadata_bytes: u64,
    /// The names that its metadata has been given.
    roster: Roster,
    /// Once it has ended: its metadata with all its names, for when a part is forgotten.
    named_metadata: Option<String>,
}

pub struct Store {
    earlier: Vec<Trace>,
    trace: Trace,
    runs: Runs,
    /// Whether an earlier capture is still in the directory, so that nothing may be written.
    is_waiting: bool,
    guard: Guard,
    metadata: Vec<u8>,
    dialect: Option<Dialect>,
    /// For a flight recorder.
    roll: Option<Roll>,
    /// The id of each stream class.
    class_ids: Vec<u64>,
    is_restarted: bool,
    pending_bytes: u64,
    keep_last: Option<u64>,
    /// The number of a flight recorder's oldest part, and the size of each part from there.
    parts: (u64, VecDeque<u64>),
    pub forgotten: Count,
    pub forgotten_runs: u64,
}

impl Trace {
    fn new(directory: Directory, forgets: bool) -> Self {
        let arrivals = Arrivals::new(directory.clone(), forgets);
        let seams = Seams::new(directory.clone());
        let (streams, metadata_bytes, roster, named_metadata) = Default::default();
        Self { directory, streams, arrivals, seams, metadata_bytes, roster, named_metadata }
    }

    fn write_metadata(&mut self, bytes: &[u8]) -> Result<()> {
        self.directory.write_metadata(bytes).map(|size| self.metadata_bytes = size)
    }

    /// Whether it has a part whose number is below `first`.
    fn begins_before(&self, first: u64) -> bool {
        self.streams.values().any(|its| its.epochs.front().is_some_and(|(part, _)| *part < first))
    }

    /// Deletes the parts whose numbers are below `first`, and returns what they held.
    fn forget_before(&mut self, first: u64, has_ended: bool) -> Count {
        let forget = |(key, stream): (&StreamKey, &mut Stream)| {
            let count = stream.file.forget_before(first, has_ended);
            stream.epochs.retain(|(part, _)| *part >= first);
            if count.bytes > 0 {
                self.arrivals.forget(*key, count.bytes, stream.newly_forgotten_cycles());
            }
            count
        };
        let forgotten: Count = self.streams.iter_mut().map(forget).sum();
        self.seams.forget_before(first);
        if has_ended && forgotten.bytes > 0 {
            self.arrivals.flush();
        }
        forgotten
    }

    fn is_forgotten(&self) -> bool {
        self.streams.values().all(|stream| stream.file.on_disk().next().is_none())
    }

    /// What it takes of the disk beyond the bytes of its streams, about.
    fn overhead(&self) -> u64 {
        let blocks = RUN_BLOCKS + self.streams.len() as u64;
        self.metadata_bytes.next_multiple_of(BLOCK_BYTES) + blocks * BLOCK_BYTES
    }

    fn finish(&mut self, guard: &mut Guard) -> Result<()> {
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

impl Stream {
    /// By how much its times have become earlier, now that a reader starts at a later part.
    fn newly_forgotten_cycles(&mut self) -> u64 {
        let all = self.epochs.front().map_or(self.forgotten_cycles, |(_, passed)| *passed);
        all.saturating_sub(std::mem::replace(&mut self.forgotten_cycles, all))
    }
}

impl Store {
    pub fn new(claim: &Claim, arguments: &Arguments, rules: &Rules) -> Self {
        Self {
            earlier: Vec::new(),
            trace: Trace::new(claim.directory.clone(), arguments.keep_last.is_some()),
            runs: claim.runs(),
            is_waiting: claim.is_waiting(),
            guard: Guard::start(),
            metadata: Vec::new(),
            dialect: arguments.dialect,
            roll: arguments.keep_last.map(|_| Roll::new(rules.clone())),
            class_ids: Vec::new(),
            is_restarted: false,
            pending_bytes: 0,
            keep_last: arguments.keep_last,
            parts: (0, [0].into()),
            forgotten: Count::default(),
            forgotten_runs: 0,
        }
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>, model: &ctf_metadata::Metadata) -> Result<()> {
        (self.metadata, self.class_ids) =
            (bytes, model.streams.iter().map(|stream| stream.id).collect());
        if self.is_restarted || self.is_waiting { Ok(()) } else { self.write_metadata() }
    }

    /// Says that the earlier capture has gone.
    pub fn begin(&mut self) -> Result<()> {
        self.is_waiting = false;
        self.write_metadata()
    }

    /// Ends the trace in hand. Returns false if there was nothing in it to end.
    pub fn restart(&mut self) -> bool {
        let ends = !self.is_restarted && !self.trace.streams.is_empty();
        self.is_restarted |= ends;
        if ends {
            self.trace.named_metadata = self.newly_named_metadata();
            self.roll.iter_mut().for_each(Roll::restart);
        }
        ends
    }

    /// Starts the next trace, if a restart calls for one, and returns its directory.
    pub fn open_next(&mut self) -> Result<Option<&Directory>> {
        if !std::mem::take(&mut self.is_restarted) {
            return Ok(None);
        }
        self.flush()?;
        let next = Trace::new(self.runs.create_next()?, self.keep_last.is_some());
        let mut ended = std::mem::replace(&mut self.trace, next);
        ended.arrivals.finish();
        ended.streams.values_mut().for_each(|stream| stream.file.release_memory());
        // A later run's folder goes with the last of its parts, so it counts as some of that one.
        if let Some(size) = self.parts.1.back_mut().filter(|_| !self.earlier.is_empty()) {
            *size += ended.overhead();
        }
        self.earlier.push(ended);
        self.write_metadata()?;
        Ok(Some(&self.trace.directory))
    }

    pub fn write(
        &mut self,
        schema: &Arc<Schema>,
        accepted: &Accepted<'_>,
        timing: Timing,
    ) -> Result<()> {
        let (key, count) = (accepted.stream, Count::of(accepted));
        self.make_room(count.bytes)?;
        self.roll.iter_mut().for_each(|roll| roll.read(schema, accepted));
        let part = self.part();
        let Trace { directory, streams, arrivals, seams, .. } = &mut self.trace;
        let stream = match streams.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let name = key.name(self.class_ids[key.class as usize]);
                let file = StreamFile::new(directory, &name)?;
                part.inspect(|_| directory.list(&(name + PARTS_SUFFIX)));
                new.insert(Stream { file, epochs: VecDeque::new(), forgotten_cycles: 0 })
            }
        };
        if accepted.is_head() {
            stream.file.set_head(accepted.bytes);
        }
        if let Some(part) = part.filter(|_| stream.epochs.back().map(|last| last.0) != part) {
            stream.epochs.push_back((part, timing.passed));
            if stream.epochs.len() == 1 {
                arrivals.forget(key, 0, stream.newly_forgotten_cycles());
            }
        }
        let (mut seen, file) = (*accepted, &mut stream.file);
        seen.stamps.last.0 = seen.stamps.last.0.saturating_sub(stream.forgotten_cycles);
        seen.stamps.hidden = seen.stamps.hidden.saturating_add_unsigned(stream.forgotten_cycles);
        arrivals.note(&seen, timing, file.length(), || file.name());
        seams.store(accepted, file, part, 0);
        self.pending_bytes += count.bytes;
        if self.pending_bytes >= PENDING_BYTES { self.flush() } else { Ok(()) }
    }

    /// Notes that the trace in hand ends in a gap of so many bytes, after the last of this stream.
    pub fn end_in_gap(&mut self, key: StreamKey, bytes: u64) {
        let part = self.part();
        if let Some(stream) = self.trace.streams.get_mut(&key) {
            self.trace.seams.end_in_gap(key, &mut stream.file, part, bytes);
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.is_waiting {
            return Ok(());
        }
        self.trace.arrivals.flush();
        self.pending_bytes = 0;
        let part = self.part();
        self.trace.seams.flush(part, &mut self.guard)?;
        let mut streams = self.trace.streams.values_mut();
        streams.try_for_each(|stream| stream.file.flush(part, &mut self.guard))
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.is_waiting {
            return Ok(());
        }
        let flushed = self.flush();
        let mut traces = self.earlier.iter_mut().chain([&mut self.trace]);
        flushed.and(traces.try_for_each(|trace| trace.finish(&mut self.guard)))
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

    /// How many of the first runs are left out, and the files that the others have on the disk.
    pub fn runs(&self) -> (usize, Vec<ListedRun>) {
        let name =
            |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        let run = |trace: &Trace| {
            let streams = trace.streams.values().flat_map(|stream| stream.file.on_disk());
            let metadata =
                Some((PathBuf::from(METADATA), trace.metadata_bytes)).filter(|its| its.1 > 0);
            let visible = metadata
                .into_iter()
                .chain(streams)
                .map(|(path, size)| ListedFile { name: name(&path), size });
            let private = |(path, size): (PathBuf, u64)| ListedFile {
                name: format!("{}/{}", Seam::FOLDER, name(&path)),
                size,
            };
            ListedRun {
                directory: trace.directory.path().into(),
                name: name(trace.directory.path()),
                files: visible.chain(trace.seams.on_disk().map(private)).collect(),
            }
        };
        // The first was forgotten before any other.
        let first = usize::from(self.forgotten_runs > 0);
        let runs = self.earlier.iter().skip(first).chain([&self.trace]).map(run).collect();
        (first + self.forgotten_runs as usize, runs)
    }

    fn write_metadata(&mut self) -> Result<()> {
        let named = self.with_names(&self.trace.roster);
        self.trace.write_metadata(named.as_ref().map_or(&self.metadata, |text| text.as_bytes()))
    }

    fn with_names(&self, roster: &Roster) -> Option<String> {
        roster.add_to(&self.metadata, self.dialect)
    }

    /// That of the trace in hand, if the target has sent names that it lacks.
    fn newly_named_metadata(&mut self) -> Option<String> {
        let roster = self.roll.as_mut()?.roster();
        self.trace.roster = Some(roster).filter(|roster| *roster != self.trace.roster)?;
        self.with_names(&self.trace.roster)
    }

    /// Puts their names in the metadata of the runs that are about to lose the parts below `first`.
    fn keep_names(&mut self, first: u64) -> Result<()> {
        if self.trace.begins_before(first) {
            self.trace.named_metadata = self.newly_named_metadata();
        }
        let traces = self.earlier.iter_mut().chain([&mut self.trace]);
        traces.filter(|trace| trace.begins_before(first)).try_for_each(|trace| {
            trace.named_metadata.take().map_or(Ok(()), |text| trace.write_metadata(text.as_bytes()))
        })
    }

    /// For a flight recorder: starts a part when the last is full, and forgets the oldest ones.
    fn make_room(&mut self, bytes: u64) -> Result<()> {
        let Some(most) = self.keep_last else { return Ok(()) };
        if self.parts.1.back().is_some_and(|&size| size > 0 && size + bytes > most / PARTS) {
            self.flush()?;
            self.parts.1.push_back(0);
        }
        self.parts.1.back_mut().into_iter().for_each(|size| *size += bytes);
        while self.parts.1.len() > 1 && self.parts.1.iter().sum::<u64>() > most {
            let first = self.parts.0 + 2;
            self.keep_names(first)?;
            self.parts.1.pop_front();
            self.parts.0 += 1;
            let ended = self.earlier.iter_mut().map(|trace| trace.forget_before(first, true));
            self.forgotten += ended.chain([self.trace.forget_before(first, false)]).sum();
            // The first directory stays, for the report.
            let later = self.earlier.len().min(1)..;
            for trace in self.earlier.extract_if(later, |trace| trace.is_forgotten()) {
                trace.directory.clear();
                std::fs::remove_dir(trace.directory.path()).ok();
                self.forgotten_runs += 1;
            }
        }
        Ok(())
    }
}
