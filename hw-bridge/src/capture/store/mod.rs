//! The traces that a capture writes: one, and another after each restart of the target.

mod run;

use super::claim::{DirectoryClaim, RunFolders};
use super::disk::directory::TraceDirectory;
use super::disk::guard::WriteGuard;
use super::disk::stream_file::PENDING_BYTES;
use super::report::{PacketCount, TraceReport};
use super::rules::{NameCollector, RulesFile};
use super::serve::ListedRun;
use anyhow::Result;
use ctf_analysis::SavedNames;
use ctf_capture::{Accepted, ClockContext, Schema, StreamKey};
use ctf_metadata::Dialect;
use run::RunWriter;
use std::collections::VecDeque;
use std::sync::Arc;

/// A flight recorder splits its size into this many parts, and deletes one at a time.
const PARTS: u64 = 16;

pub struct TraceStore {
    earlier: Vec<RunWriter>,
    trace: RunWriter,
    runs: RunFolders,
    /// Whether an earlier capture is still in the directory, so that nothing may be written.
    is_waiting: bool,
    guard: WriteGuard,
    metadata: Vec<u8>,
    dialect: Option<Dialect>,
    /// For a flight recorder.
    collector: Option<NameCollector>,
    is_restarted: bool,
    pending_bytes: u64,
    keep_last: Option<u64>,
    /// The number of a flight recorder's oldest part, and the size of each part from there.
    parts: (u64, VecDeque<u64>),
    pub forgotten: PacketCount,
    pub forgotten_runs: u64,
}

impl TraceStore {
    pub fn new(
        claim: &DirectoryClaim,
        keep_last: Option<u64>,
        dialect: Option<Dialect>,
        rules: &RulesFile,
    ) -> Self {
        Self {
            earlier: Vec::new(),
            trace: RunWriter::new(claim.directory.clone(), keep_last.is_some()),
            runs: claim.runs(),
            is_waiting: claim.is_waiting(),
            guard: WriteGuard::start(),
            metadata: Vec::new(),
            dialect,
            collector: keep_last.map(|_| NameCollector::new(rules.clone())),
            is_restarted: false,
            pending_bytes: 0,
            keep_last,
            parts: (0, [0].into()),
            forgotten: PacketCount::default(),
            forgotten_runs: 0,
        }
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.metadata = bytes;
        if self.is_restarted || self.is_waiting { Ok(()) } else { self.write_metadata() }
    }

    /// Says that the earlier capture has gone.
    pub fn begin(&mut self) -> Result<()> {
        self.is_waiting = false;
        self.write_metadata()
    }

    /// Ends the current trace. Returns false if there was nothing in it to end.
    pub fn restart(&mut self) -> bool {
        let ends = !self.is_restarted && !self.trace.is_empty();
        self.is_restarted |= ends;
        if ends {
            self.trace.named_metadata = self.newly_named_metadata();
            self.collector.iter_mut().for_each(NameCollector::restart);
        }
        ends
    }

    /// Starts the next trace, if a restart calls for one, and returns its directory.
    pub fn open_next(&mut self) -> Result<Option<&TraceDirectory>> {
        if !std::mem::take(&mut self.is_restarted) {
            return Ok(None);
        }
        self.flush()?;
        let next = RunWriter::new(self.runs.create_next()?, self.keep_last.is_some());
        let mut ended = std::mem::replace(&mut self.trace, next);
        ended.close();
        // A later run's folder is deleted with its last part, so it counts towards that part's size.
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
        timing: ClockContext,
    ) -> Result<()> {
        let count = PacketCount::of(accepted);
        self.make_room(count.bytes)?;
        self.collector.iter_mut().for_each(|collector| collector.read(schema, accepted));
        self.trace.write(schema, accepted, timing, self.part())?;
        self.pending_bytes += count.bytes;
        if self.pending_bytes >= PENDING_BYTES { self.flush() } else { Ok(()) }
    }

    /// Notes that the current trace ends in a gap of so many bytes, after this stream's last bytes.
    pub fn end_in_gap(&mut self, key: StreamKey, bytes: u64) {
        self.trace.end_in_gap(key, self.part(), bytes);
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.is_waiting {
            return Ok(());
        }
        self.pending_bytes = 0;
        self.trace.flush(self.part(), &mut self.guard)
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
        self.earlier.iter().chain([&self.trace]).map(RunWriter::report).collect()
    }

    /// How many of the first runs are left out, and the files that the others have on the disk.
    pub fn runs(&self) -> (usize, Vec<ListedRun>) {
        // The first run stays in `earlier` for the report, but is empty once any other has gone.
        let first = usize::from(self.forgotten_runs > 0);
        let runs =
            self.earlier.iter().skip(first).chain([&self.trace]).map(RunWriter::listing).collect();
        (first + self.forgotten_runs as usize, runs)
    }

    fn write_metadata(&mut self) -> Result<()> {
        let named = self.with_names(&self.trace.saved_names);
        self.trace.write_metadata(named.as_ref().map_or(&self.metadata, |text| text.as_bytes()))
    }

    fn with_names(&self, saved_names: &SavedNames) -> Option<String> {
        saved_names.add_to(&self.metadata, self.dialect)
    }

    /// The current trace's metadata with all names so far, if the target has sent new ones.
    fn newly_named_metadata(&mut self) -> Option<String> {
        let saved_names = self.collector.as_mut()?.saved_names();
        self.trace.saved_names =
            Some(saved_names).filter(|saved_names| *saved_names != self.trace.saved_names)?;
        self.with_names(&self.trace.saved_names)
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
