//! A storage for a host that cannot write as the bytes come, such as a browser.

use crate::CaptureStorage;
use ctf_capture::{Accepted, Schema, Seam, SeamKind, StreamKey};
use ctf_core::Cycles;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Bytes for one file of a trace directory.
#[derive(Debug, PartialEq, Eq)]
pub struct BufferedWrite {
    /// The trace, from 0. Each restart of the target begins another.
    pub run: u32,
    /// The path of the file in the trace's folder.
    pub name: String,
    /// Whole packets or events, rows of seams, or metadata.
    pub bytes: Vec<u8>,
    /// Whether they are all of the file. Otherwise they go at its end.
    pub replaces: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum RunFile {
    Stream(StreamKey),
    Seams,
    SetAside,
}

#[derive(Debug, Default)]
struct FileState {
    name: String,
    size: u64,
    /// The index of the waiting write that it is adding to.
    write: Option<usize>,
    /// Of a stream, until it has had a time: its clock before any.
    start: Option<Cycles>,
}

/// Collects the writes to a capture's trace directories, for its host to carry out. A run begins
/// with its first valid bytes.
#[derive(Debug, Default)]
pub struct BufferedStorage {
    metadata: Vec<u8>,
    runs: u32,
    /// The files of the run that is under way. There are none between two runs.
    files: BTreeMap<RunFile, FileState>,
    writes: Vec<BufferedWrite>,
    waiting_bytes: usize,
}

impl CaptureStorage for BufferedStorage {
    fn write(
        &mut self,
        schema: &Arc<Schema>,
        head: Option<&Accepted<'_>>,
        accepted: &Accepted<'_>,
    ) -> bool {
        if self.files.is_empty() {
            self.begin_run();
        }
        head.into_iter().chain([accepted]).for_each(|its| self.add(schema, its));
        true
    }

    fn restart(&mut self) -> bool {
        !std::mem::take(&mut self.files).is_empty()
    }

    fn set_metadata(&mut self, file: Vec<u8>) {
        self.metadata = file;
        if !self.files.is_empty() {
            self.write_metadata();
        }
    }

    fn end_in_gap(&mut self, stream: StreamKey, bytes: u64) {
        self.add_seam(stream, SeamKind::Gap(bytes));
    }
}

impl BufferedStorage {
    /// The size of the writes that wait.
    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    /// Takes the writes that wait, in the order to carry them out in.
    pub fn take_writes(&mut self) -> Vec<BufferedWrite> {
        self.files.values_mut().for_each(|file| file.write = None);
        self.waiting_bytes = 0;
        std::mem::take(&mut self.writes)
    }

    fn begin_run(&mut self) {
        self.runs += 1;
        for (file, name) in
            [(RunFile::Seams, Seam::FILE), (RunFile::SetAside, Seam::SET_ASIDE_FILE)]
        {
            let name = format!("{}/{name}", Seam::FOLDER);
            self.files.insert(file, FileState { name, ..FileState::default() });
        }
        self.write_metadata();
        self.append(RunFile::Seams, Seam::HEADING.as_bytes());
    }

    fn add(&mut self, schema: &Schema, accepted: &Accepted<'_>) {
        let (stream, bytes) = (accepted.stream, accepted.bytes);
        let file = self.files.entry(RunFile::Stream(stream)).or_insert_with(|| FileState {
            name: stream.name_in(schema),
            start: Some(Cycles(0)),
            ..FileState::default()
        });
        if accepted.is_head() {
            file.start = file.start.and(Some(accepted.stamps.last));
        } else {
            accepted
                .seams(0, 0, file.start.take())
                .for_each(|seam| self.add_seam(stream, seam.kind));
        }
        if accepted.is_set_aside {
            let (from, length) = (self.files[&RunFile::SetAside].size, bytes.len() as u64);
            self.add_seam(stream, SeamKind::SetAside { from, length });
            self.append(RunFile::SetAside, bytes);
        }
        // A seam needs the stream's file, even if that is empty.
        self.append(RunFile::Stream(stream), if accepted.is_set_aside { &[] } else { bytes });
    }

    /// Adds a seam at the end of the stream's file.
    fn add_seam(&mut self, stream: StreamKey, kind: SeamKind) {
        let Some(file) = self.files.get(&RunFile::Stream(stream)) else { return };
        let mut row = String::new();
        Seam { offset: file.size, kind }.write(&file.name, &mut row);
        self.append(RunFile::Seams, row.as_bytes());
    }

    fn write_metadata(&mut self) {
        let (run, bytes) = (self.runs - 1, self.metadata.clone());
        self.waiting_bytes += bytes.len();
        self.writes.push(BufferedWrite { run, name: "metadata".into(), bytes, replaces: true });
    }

    fn append(&mut self, file: RunFile, bytes: &[u8]) {
        let Some(file) = self.files.get_mut(&file) else { return };
        let index = *file.write.get_or_insert_with(|| {
            let (run, name) = (self.runs - 1, file.name.clone());
            self.writes.push(BufferedWrite { run, name, bytes: Vec::new(), replaces: false });
            self.writes.len() - 1
        });
        file.size += bytes.len() as u64;
        self.writes[index].bytes.extend_from_slice(bytes);
        self.waiting_bytes += bytes.len();
    }
}
