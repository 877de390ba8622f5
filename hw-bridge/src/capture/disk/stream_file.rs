//! A stream's file, which only ever grows by whole packets.

use super::directory::TraceDirectory;
use super::guard::WriteGuard;
use super::syncer::{self, Syncer};
use crate::capture::report::{PacketCount, StreamReport, TraceReport};
use anyhow::{Context, Result};
use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

/// Packets wait in memory until there are this many bytes of them, or until a flush.
pub const PENDING_BYTES: u64 = 256 << 10;
/// In the manifest, a stream's name with this suffix stands for all its parts.
pub const PARTS_SUFFIX: &str = ".*";

pub fn part_suffix(number: u64) -> String {
    format!("{number:06}")
}

/// What these files of a trace have on the disk.
pub fn trace_report<'a>(
    directory: &TraceDirectory,
    files: impl Iterator<Item = &'a StreamFile>,
) -> TraceReport {
    let stream = |file: &StreamFile| StreamReport { file: file.name(), count: file.written() };
    TraceReport {
        directory: directory.path().to_string_lossy().into(),
        streams: files.map(stream).collect(),
    }
}

/// It is only open while it is written, since a capture can have thousands. A flight recorder
/// writes it in numbered parts, which readers take as they are, and joins them at the end.
pub struct StreamFile {
    pub path: PathBuf,
    syncer: Syncer,
    /// The numbers of the parts and what each adds to the stream, from the oldest.
    parts: VecDeque<(Option<u64>, PacketCount)>,
    /// What a stream with no packets starts with. Each later part has a copy, since any may come
    /// to be the first.
    head: Vec<u8>,
    pending: Vec<u8>,
    /// What each pending packet holds.
    pending_counts: Vec<PacketCount>,
    /// Whether the next flush must create the file even with no bytes, because a seam names it.
    pub must_exist: bool,
}

impl StreamFile {
    pub fn new(directory: &TraceDirectory, name: &str) -> Result<Self> {
        Ok(Self { path: directory.take_name(name)?, ..Self::private(directory, name) })
    }

    /// A file in the private folder, which other readers do not see.
    pub fn private(directory: &TraceDirectory, name: &str) -> Self {
        let (path, syncer) = (directory.private(name), directory.syncer.clone());
        let (parts, head, pending, pending_counts) = Default::default();
        Self { path, syncer, parts, head, pending, pending_counts, must_exist: false }
    }

    pub fn name_of(&self, part: Option<u64>) -> String {
        self.part_path(part).file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The length of the part with this number, once the pending packets are written to it.
    pub fn length_of(&self, part: Option<u64>) -> u64 {
        let last = self.parts.back().filter(|(number, _)| *number == part);
        let copied = self.copied_bytes(self.parts.len() - usize::from(last.is_some()));
        copied + last.map_or(0, |(_, count)| count.bytes) + self.pending_bytes()
    }

    /// Where [`StreamFile::join`] puts the byte at this offset of a part.
    pub fn joined_offset(&self, part: Option<u64>, offset: u64) -> u64 {
        let earlier = self.parts.iter().take_while(|(number, _)| *number < part);
        let start: u64 = earlier.clone().map(|(_, count)| count.bytes).sum();
        (start + offset).saturating_sub(self.copied_bytes(earlier.count()))
    }

    pub fn name(&self) -> String {
        self.name_of(None)
    }

    /// Its length, once the parts are joined and the pending packets written.
    pub fn length(&self) -> u64 {
        self.written().bytes + self.pending_bytes()
    }

    pub fn pending_bytes(&self) -> u64 {
        self.pending.len() as u64
    }

    /// What is on the disk.
    pub fn written(&self) -> PacketCount {
        self.parts.iter().map(|(_, count)| *count).sum()
    }

    /// The path and the size of each part that is on the disk.
    pub fn on_disk(&self) -> impl Iterator<Item = (PathBuf, u64)> {
        self.parts.iter().enumerate().map(|(index, (part, count))| {
            (self.part_path(*part), self.copied_bytes(index) + count.bytes)
        })
    }

    pub fn set_head(&mut self, bytes: &[u8]) {
        self.head = bytes.to_vec();
    }

    pub fn add(&mut self, bytes: &[u8], count: PacketCount) {
        self.pending.extend_from_slice(bytes);
        self.pending_counts.push(count);
    }

    /// Writes the pending packets to the part with this number, or as many of them as fit.
    pub fn flush(&mut self, part: Option<u64>, guard: &mut WriteGuard) -> Result<()> {
        if !std::mem::take(&mut self.must_exist) && self.pending.is_empty() {
            return Ok(());
        }
        let last = self.parts.back().filter(|(number, _)| *number == part).map(|last| last.1);
        self.parts.truncate(self.parts.len() - usize::from(last.is_some()));
        let (path, copied) = (self.part_path(part), self.copied_bytes(self.parts.len()));
        let mut count = last.unwrap_or_default();
        if last.is_none() {
            self.pending.splice(..0, self.head[..copied as usize].iter().copied());
        }
        let length = last.map_or(0, |count| copied + count.bytes);
        guard.expect(&path, length, length + self.pending.len() as u64);
        let appended =
            File::options().create(true).append(true).open(&path).and_then(|mut file| {
                let written = file.write_all(&self.pending);
                let room = if written.is_ok() { u64::MAX } else { file.metadata()?.len() };
                for &packet in self.pending_counts.iter() {
                    if copied + count.bytes + packet.bytes > room {
                        break;
                    }
                    count += packet;
                }
                let whole = if count.bytes > 0 { copied + count.bytes } else { 0 };
                written.inspect_err(|_| drop(file.set_len(whole)))
            });
        self.syncer.note(&path);
        self.parts.push_back((part, count));
        self.pending.clear();
        self.pending_counts.clear();
        appended.with_context(|| {
            format!("cannot write {}; it is cut back to its last whole packet", path.display())
        })
    }

    pub fn release_memory(&mut self) {
        (self.pending, self.pending_counts) = Default::default();
    }

    /// Deletes the parts whose numbers are below `first`, and returns what the stream has lost.
    /// Unless it `has_ended`, it keeps its head even if no part is left.
    pub fn forget_before(&mut self, first: u64, has_ended: bool) -> PacketCount {
        let mut forgotten = PacketCount::default();
        while let Some(&(part, count)) = self.parts.front().filter(|(part, _)| *part < Some(first))
        {
            fs::remove_file(self.part_path(part)).ok();
            self.parts.pop_front();
            forgotten += count;
        }
        let head = PacketCount { bytes: self.head.len() as u64, ..PacketCount::default() };
        match self.parts.front_mut() {
            _ if forgotten.bytes == 0 || head.bytes == 0 => return forgotten,
            Some((_, count)) => *count += head,
            None if has_ended => return forgotten,
            None => {
                self.pending.splice(..0, self.head.iter().copied());
                self.pending_counts.insert(0, head);
            }
        }
        PacketCount { bytes: forgotten.bytes.saturating_sub(head.bytes), ..forgotten }
    }

    /// For each part, a row of `parts.tsv`, which says where [`StreamFile::join`] puts it.
    pub fn join_plan(&self) -> String {
        let mut offset = 0;
        let row = |(index, &(part, count)): (usize, &(Option<u64>, PacketCount))| {
            let (name, number, head) = (self.name(), part_suffix(part?), self.copied_bytes(index));
            let start = offset;
            offset += count.bytes;
            Some(format!("{name}.{number}\t{head}\t{start}\t{}\n", count.bytes))
        };
        self.parts.iter().enumerate().filter_map(row).collect()
    }

    /// Makes one file of the parts. Where that fails, those that are left still hold the rest.
    pub fn join(&mut self, guard: &mut WriteGuard) -> Result<()> {
        let mut paths =
            self.parts.iter().filter_map(|(part, _)| part.map(|_| self.part_path(*part)));
        let Some(first) = paths.next() else { return Ok(()) };
        let join = || -> io::Result<()> {
            fs::rename(first, &self.path)?;
            self.syncer.note(&self.path);
            let mut whole = File::options().append(true).open(&self.path)?;
            for path in paths {
                let (mut part, length) = (File::open(&path)?, whole.metadata()?.len());
                let head = part.seek(SeekFrom::Start(self.head.len() as u64))?;
                let added = part.metadata()?.len().saturating_sub(head);
                guard.expect_move(&path, &self.path, length, length + added);
                // The copy is synced before the part is deleted, or a loss of power could take both.
                let copied = io::copy(&mut part, &mut whole).and_then(|_| syncer::sync(&whole));
                copied.inspect_err(|_| drop(whole.set_len(length)))?;
                fs::remove_file(path)?;
            }
            Ok(())
        };
        join().with_context(|| format!("cannot join the parts of {}", self.path.display()))?;
        self.parts = [(None, self.written())].into();
        Ok(())
    }

    /// The length of the copy of the head in the part with this index.
    fn copied_bytes(&self, index: usize) -> u64 {
        if index == 0 { 0 } else { self.head.len() as u64 }
    }

    fn part_path(&self, part: Option<u64>) -> PathBuf {
        part.map_or(self.path.clone(), |number| self.path.with_extension(part_suffix(number)))
    }
}
