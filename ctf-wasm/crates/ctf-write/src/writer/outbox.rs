//! What a writer has made, until the caller takes it.

use super::{ConvertError, Output, OutputBytes};
use ctf_analysis::RulesError;
use ctf_core::limits;
use ctf_read::{Event, Host, Problem, Request, TraceSet};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::task::{Poll, ready};

/// A write costs a browser about a millisecond, whatever its size.
const PIECE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId(usize);

enum EntryContent {
    Bytes(Vec<u8>),
    /// A range of a file of the source.
    Copy(usize, Range<u64>),
}

struct OutboxEntry {
    file: FileId,
    offset: u64,
    content: EntryContent,
}

impl OutboxEntry {
    fn size(&self) -> u64 {
        match &self.content {
            EntryContent::Bytes(bytes) => bytes.len() as u64,
            EntryContent::Copy(_, range) => range.end - range.start,
        }
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    /// The path and the size of each output file.
    files: Vec<(Arc<str>, u64)>,
    entries: VecDeque<OutboxEntry>,
    /// How many bytes have been put in entries, and how many have been taken out.
    counts: (u64, u64),
    /// The buffer of a copy whose read is pending.
    copied: Vec<u8>,
    is_draining: bool,
    must_restart: bool,
    /// These wait for the end, since a restart may make them untrue.
    remarks: VecDeque<Remark>,
    has_rule_warnings: bool,
    pub wrapper: Option<Wrapper>,
}

/// Turns each output into another. After the last it gets `None`, until it has no more to add.
type Wrapper = Box<dyn FnMut(Option<Output>) -> Option<Output> + Send>;

enum Remark {
    Change(String),
    /// A change that a restart does not undo.
    OfRules(String),
    Problem(Box<Problem>),
}

/// The problem of an event, of the stream with this index, that has too many values to be written.
pub(crate) fn left_out(set: &TraceSet, stream: usize, event: &Event<'_>) -> Problem {
    let limit = limits::WRITTEN_VALUES;
    let cause =
        format!("an event is left out: it has over the limit of {limit} values, or of its size");
    Problem::in_event(&set.stream_file(stream).path, event, cause)
}

impl Outbox {
    pub fn create(&mut self, path: &str) -> FileId {
        self.files.push((path.into(), 0));
        let file = FileId(self.files.len() - 1);
        self.add_entry(file, EntryContent::Bytes(Vec::new()));
        file
    }

    pub fn size(&self, file: FileId) -> u64 {
        self.files[file.0].1
    }

    /// `write` must only add to the vector that it is given.
    #[inline]
    pub fn write(&mut self, file: FileId, write: impl FnOnce(&mut Vec<u8>)) {
        if !matches!(self.last_of(file), Some(EntryContent::Bytes(_))) {
            self.add_entry(file, EntryContent::Bytes(Vec::new()));
        }
        if let Some(OutboxEntry { content: EntryContent::Bytes(bytes), .. }) =
            self.entries.back_mut()
        {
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
            Some(EntryContent::Copy(its, last)) if (*its, last.end) == (from, range.start) => {
                last.end = range.end
            }
            _ => self.add_entry(file, EntryContent::Copy(from, range)),
        }
        self.grow(file, size);
    }

    pub fn replace(&mut self, file: FileId, offset: u64, bytes: &[u8]) {
        self.counts.0 += bytes.len() as u64;
        self.entries.push_back(OutboxEntry {
            file,
            offset,
            content: EntryContent::Bytes(bytes.to_vec()),
        });
    }

    /// Every [`FileId`] is void after this.
    pub fn restart(&mut self) {
        let Self { mut remarks, has_rule_warnings, wrapper, .. } = std::mem::take(self);
        remarks.retain(|remark| matches!(remark, Remark::OfRules(_)));
        *self = Self { must_restart: true, remarks, has_rule_warnings, wrapper, ..Self::default() };
    }

    pub fn change(&mut self, text: String) {
        self.remarks.push_back(Remark::Change(text));
    }

    /// Adds the warnings about the rules, unless that has been done.
    pub fn warn_of_rules(&mut self, warnings: &[RulesError]) {
        if !std::mem::replace(&mut self.has_rule_warnings, true) {
            let remark = |warning| Remark::OfRules(format!("in the rules, {warning}"));
            self.remarks.extend(warnings.iter().map(remark));
        }
    }

    /// Says that an event of the stream with this index has too many values to be written.
    pub fn leave_out(&mut self, set: &TraceSet, stream: usize, event: &Event<'_>) {
        self.report(left_out(set, stream, event));
    }

    /// Keeps a problem of writing until the end.
    pub fn report(&mut self, problem: Problem) {
        if self.remarks.len() < limits::DIAGNOSTICS {
            self.remarks.push_back(Remark::Problem(Box::new(problem)));
        }
    }

    /// The last entry, if it is the end of this file.
    fn last_of(&mut self, file: FileId) -> Option<&mut EntryContent> {
        let size = self.size(file);
        let last = self
            .entries
            .back_mut()
            .filter(|last| last.file == file && last.offset + last.size() == size);
        last.map(|last| &mut last.content)
    }

    /// Starts an entry at the end of `file`.
    fn add_entry(&mut self, file: FileId, content: EntryContent) {
        self.entries.push_back(OutboxEntry { file, offset: self.size(file), content });
    }

    fn grow(&mut self, file: FileId, bytes: u64) {
        self.files[file.0].1 += bytes;
        self.counts.0 += bytes;
    }

    /// Whether [`Outbox::take`] should be called before more is written.
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.is_draining |= self.counts.0 - self.counts.1 >= PIECE_BYTES;
        self.is_draining || self.must_restart
    }

    /// The next output, or `None` if the outbox is empty. The remarks come only once the writer
    /// `is_finished`.
    pub fn take(
        &mut self,
        is_finished: bool,
        set: &TraceSet,
        host: &mut dyn Host,
    ) -> Poll<Result<Option<Output>, ConvertError>> {
        let output = match std::mem::take(&mut self.must_restart) {
            true => Some(Output::Restart),
            false => ready!(self.next_write(set, host))?.map(Output::Write),
        };
        let output = output.or_else(|| is_finished.then(|| self.next_change(host)).flatten());
        self.is_draining &= output.is_some();
        Poll::Ready(Ok(match &mut self.wrapper {
            Some(wrap) if output.is_some() || is_finished => wrap(output),
            _ => output,
        }))
    }

    fn next_write(
        &mut self,
        set: &TraceSet,
        host: &mut dyn Host,
    ) -> Poll<Result<Option<OutputBytes>, ConvertError>> {
        let Some(entry) = self.entries.front_mut() else { return Poll::Ready(Ok(None)) };
        let bytes = match &mut entry.content {
            EntryContent::Bytes(bytes) => std::mem::take(bytes),
            &mut EntryContent::Copy(file, ref mut range) => {
                let length = (range.end - range.start).min(2 * PIECE_BYTES) as usize;
                self.copied.resize(length, 0);
                let unreadable =
                    |cause| Box::new(Problem::unreadable(&set.files[file].path, &cause));
                ready!(host.read(Request { file, offset: range.start, length }, &mut self.copied))
                    .map_err(|cause| ConvertError::Unreadable(unreadable(cause)))?;
                range.start += length as u64;
                std::mem::take(&mut self.copied)
            }
        };
        let (path, offset) = (self.files[entry.file.0].0.clone(), entry.offset);
        entry.offset += bytes.len() as u64;
        self.counts.1 += bytes.len() as u64;
        if entry.size() == 0 {
            self.entries.pop_front();
        }
        Poll::Ready(Ok(Some(OutputBytes { path, offset, bytes })))
    }

    fn next_change(&mut self, host: &mut dyn Host) -> Option<Output> {
        loop {
            match self.remarks.pop_front()? {
                Remark::Change(text) | Remark::OfRules(text) => return Some(Output::Change(text)),
                Remark::Problem(problem) => host.report(&problem),
            }
        }
    }
}
