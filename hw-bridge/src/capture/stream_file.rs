//! A stream's file, which only ever grows by whole packets.

use super::guard::Guard;
use super::report::Count;
use anyhow::{Context, Result};
use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

/// Packets wait in memory until there are this many bytes of them, or until a flush.
pub const PENDING_BYTES: u64 = 256 << 10;

/// It is only open while it is written, since a capture can have thousands. A flight recorder
/// writes it in numbered parts, which readers take as they are, and joins them at the end.
pub struct StreamFile {
    pub path: PathBuf,
    /// The numbers and the contents of the parts, from the oldest.
    parts: VecDeque<(Option<u64>, Count)>,
    pending: Vec<u8>,
    /// What each pending packet holds.
    pieces: Vec<Count>,
}

impl StreamFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, parts: VecDeque::new(), pending: Vec::new(), pieces: Vec::new() }
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// Its length, once the parts are joined and the pending packets written.
    pub fn length(&self) -> u64 {
        self.written().bytes + self.pending_bytes()
    }

    pub fn pending_bytes(&self) -> u64 {
        self.pending.len() as u64
    }

    /// What is on the disk.
    pub fn written(&self) -> Count {
        self.parts.iter().map(|(_, count)| *count).sum()
    }

    /// The path and the size of each part that is on the disk.
    pub fn on_disk(&self) -> impl Iterator<Item = (PathBuf, u64)> {
        self.parts.iter().map(|(part, count)| (self.part_path(*part), count.bytes))
    }

    pub fn add(&mut self, bytes: &[u8], count: Count) {
        self.pending.extend_from_slice(bytes);
        self.pieces.push(count);
    }

    /// Writes the pending packets to the part with this number, or as many of them as fit.
    pub fn flush(&mut self, part: Option<u64>, guard: &mut Guard) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let last = self.parts.back().filter(|(number, _)| *number == part);
        let (path, mut count) =
            (self.part_path(part), last.map_or(Count::default(), |last| last.1));
        guard.expect(&path, count.bytes, count.bytes + self.pending.len() as u64);
        let appended =
            File::options().create(true).append(true).open(&path).and_then(|mut file| {
                let written = file.write_all(&self.pending);
                let room = if written.is_ok() { u64::MAX } else { file.metadata()?.len() };
                for &piece in self.pieces.iter() {
                    if count.bytes + piece.bytes > room {
                        break;
                    }
                    count += piece;
                }
                written.inspect_err(|_| drop(file.set_len(count.bytes)))
            });
        self.parts.truncate(self.parts.len() - usize::from(last.is_some()));
        self.parts.push_back((part, count));
        self.pending.clear();
        self.pieces.clear();
        appended.with_context(|| {
            format!("cannot write {}; it is cut back to its last whole packet", path.display())
        })
    }

    pub fn release_memory(&mut self) {
        (self.pending, self.pieces) = Default::default();
    }

    /// Deletes the parts whose numbers are below `first`, and returns what they held.
    pub fn forget_before(&mut self, first: u64) -> Count {
        let mut forgotten = Count::default();
        while let Some(&(part, count)) = self.parts.front().filter(|(part, _)| *part < Some(first))
        {
            fs::remove_file(self.part_path(part)).ok();
            self.parts.pop_front();
            forgotten += count;
        }
        forgotten
    }

    /// Makes one file of the parts. Where that fails, those that are left still hold the rest.
    pub fn join(&mut self, guard: &mut Guard) -> Result<()> {
        let mut paths =
            self.parts.iter().filter_map(|(part, _)| part.map(|_| self.part_path(*part)));
        let Some(first) = paths.next() else { return Ok(()) };
        let join = || -> io::Result<()> {
            fs::rename(first, &self.path)?;
            let mut whole = File::options().append(true).open(&self.path)?;
            for path in paths {
                let (mut part, length) = (File::open(&path)?, whole.metadata()?.len());
                guard.expect(&self.path, length, length + part.metadata()?.len());
                io::copy(&mut part, &mut whole).inspect_err(|_| drop(whole.set_len(length)))?;
                fs::remove_file(path)?;
            }
            Ok(())
        };
        join().with_context(|| format!("cannot join the parts of {}", self.path.display()))?;
        self.parts = [(None, self.written())].into();
        Ok(())
    }

    fn part_path(&self, part: Option<u64>) -> PathBuf {
        part.map_or(self.path.clone(), |number| self.path.with_extension(format!("{number:06}")))
    }
}
