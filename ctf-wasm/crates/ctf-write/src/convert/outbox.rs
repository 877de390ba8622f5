//! What a writer has made, until the caller takes it.

use super::{Piece, Refusal, Step};
use ctf_core::limits;
use ctf_metadata::Printable;
use ctf_read::{Event, Problem, Request, TraceSet};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// A write costs a browser about a millisecond, whatever its size.
const PIECE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId(usize);

enum Content {
    Bytes(Vec<u8>),
    /// A range of a file of the source.
    Copy(usize, Range<u64>),
}

struct Entry {
    file: FileId,
    offset: u64,
    content: Content,
}

impl Entry {
    fn size(&self) -> u64 {
        match &self.content {
            Content::Bytes(bytes) => bytes.len() as u64,
            Content::Copy(_, range) => range.end - range.start,
        }
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    /// The path and the size of each.
    files: Vec<(Arc<str>, u64)>,
    entries: VecDeque<Entry>,
    /// The bytes that have been put in entries, and those that have been taken.
    counts: (u64, u64),
    is_draining: bool,
    must_restart: bool,
    request: Option<Request>,
    failure: Option<String>,
    /// These wait for the end, since a restart may make them untrue.
    remarks: VecDeque<Step>,
}

impl Outbox {
    pub fn create(&mut self, path: &str) -> FileId {
        self.files.push((path.into(), 0));
        let file = FileId(self.files.len() - 1);
        self.entries.push_back(Entry { file, offset: 0, content: Content::Bytes(Vec::new()) });
        file
    }

    pub fn size(&self, file: FileId) -> u64 {
        self.files[file.0].1
    }

    /// `write` must only add to the bytes that it is lent.
    #[inline]
    pub fn write(&mut self, file: FileId, write: impl FnOnce(&mut Vec<u8>)) {
        if !matches!(self.last_of(file), Some(Content::Bytes(_))) {
            self.entries.push_back(Entry {
                file,
                offset: self.size(file),
                content: Content::Bytes(Vec::new()),
            });
        }
        if let Some(Entry { content: Content::Bytes(bytes), .. }) = self.entries.back_mut() {
            let before = bytes.len();
            write(bytes);
            let added = (bytes.len() - before) as u64;
            self.grow(file, added);
        }
    }

    pub fn append(&mut self, file: FileId, bytes: &[u8]) {
        self.write(file, |out| out.extend_from_slice(bytes));
    }

    /// Adds a range of the source's file with the index `from`.
    pub fn copy(&mut self, file: FileId, from: usize, range: Range<u64>) {
        let size = range.end - range.start;
        match self.last_of(file) {
            _ if range.is_empty() => {}
            Some(Content::Copy(its, last)) if (*its, last.end) == (from, range.start) => {
                last.end = range.end
            }
            _ => self.entries.push_back(Entry {
                file,
                offset: self.size(file),
                content: Content::Copy(from, range),
            }),
        }
        self.grow(file, size);
    }

    pub fn replace(&mut self, file: FileId, offset: u64, bytes: &[u8]) {
        self.counts.0 += bytes.len() as u64;
        self.entries.push_back(Entry { file, offset, content: Content::Bytes(bytes.to_vec()) });
    }

    /// Every [`FileId`] is void after this.
    pub fn restart(&mut self) {
        *self = Self { must_restart: true, ..Self::default() };
    }

    pub fn change(&mut self, text: String) {
        self.remarks.push_back(Step::Change(text));
    }

    /// Says that an event of the stream with this index has too many values to be written.
    pub fn leave_out(&mut self, set: &TraceSet, stream: usize, event: &Event<'_>) {
        let limit = limits::WRITTEN_VALUES;
        let cause = format!(
            "an event is left out: it has over the limit of {limit} values, or of its size"
        );
        if self.remarks.len() < limits::DIAGNOSTICS {
            let problem = Problem::in_event(&set.stream_file(stream).path, event, cause);
            self.remarks.push_back(Step::Problem(Box::new(problem)));
        }
    }

    /// The last entry, if it is the end of this file.
    fn last_of(&mut self, file: FileId) -> Option<&mut Content> {
        let size = self.size(file);
        let last = self
            .entries
            .back_mut()
            .filter(|last| last.file == file && last.offset + last.size() == size);
        last.map(|last| &mut last.content)
    }

    fn grow(&mut self, file: FileId, bytes: u64) {
        self.files[file.0].1 += bytes;
        self.counts.0 += bytes;
    }

    #[inline]
    pub(super) fn take(&mut self, is_finished: bool) -> Result<Option<Step>, Refusal> {
        self.is_draining |= is_finished || self.counts.0 - self.counts.1 >= PIECE_BYTES;
        if std::mem::take(&mut self.must_restart) {
            return Ok(Some(Step::Restart));
        }
        if self.is_draining { self.drain(is_finished) } else { Ok(None) }
    }

    fn drain(&mut self, is_finished: bool) -> Result<Option<Step>, Refusal> {
        if let Some(cause) = self.failure.take() {
            return Err(Refusal::Other(cause));
        }
        if let Some(Entry { content: Content::Copy(file, range), .. }) = self.entries.front() {
            let length = (range.end - range.start).min(2 * PIECE_BYTES) as usize;
            self.request = Some(Request { file: *file, offset: range.start, length });
            return Ok(self.request.map(Step::Read));
        }
        if let Some(Entry { file, offset, content: Content::Bytes(bytes) }) =
            self.entries.pop_front()
        {
            self.counts.1 += bytes.len() as u64;
            return Ok(Some(Step::Write(Piece {
                path: self.files[file.0].0.clone(),
                offset,
                bytes,
            })));
        }
        self.is_draining = false;
        Ok(is_finished.then(|| self.remarks.pop_front()).flatten())
    }

    pub(super) fn is_reading(&self) -> bool {
        self.request.is_some()
    }

    /// Turns the start of the first entry, which is a copy, into bytes.
    pub(super) fn fill(
        &mut self,
        set: &TraceSet,
        read: impl FnOnce(&mut [u8]) -> Result<(), String>,
    ) {
        let (Some(request), Some(mut entry)) = (self.request.take(), self.entries.pop_front())
        else {
            return;
        };
        let (mut bytes, file, offset) = (vec![0; request.length], entry.file, entry.offset);
        if let Err(cause) = read(&mut bytes) {
            let path = &set.files[request.file].path;
            self.failure =
                Some(format!("{}: cannot be read: {}", Printable(path), Printable(&cause)));
        }
        if let Content::Copy(_, range) = &mut entry.content {
            range.start += request.length as u64;
            entry.offset += request.length as u64;
        }
        if entry.size() > 0 {
            self.entries.push_front(entry);
        }
        self.entries.push_front(Entry { file, offset, content: Content::Bytes(bytes) });
    }
}
