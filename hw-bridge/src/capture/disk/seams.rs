//! Storing accepted bytes with what their files cannot show: `seams.tsv`, and the packets that do
//! not decode. `docs/capture.md` has the formats.

use super::directory::TraceDirectory;
use super::guard::WriteGuard;
use super::stream_file::{StreamFile, part_suffix};
use crate::capture::report::PacketCount;
use anyhow::Result;
use ctf_capture::{Accepted, Seam, SeamKind, StreamKey};
use ctf_core::Cycles;
use std::collections::BTreeMap;
use std::path::PathBuf;

const LINGERING_TABLES: u64 = 4;

/// The seams of a flight recorder's part, or of a whole trace.
#[derive(Default)]
struct SeamTable {
    /// Kept only for a part, to be written again with the offsets of the joined files.
    rows: Vec<(StreamKey, Seam)>,
    pending: String,
    size: u64,
}

impl SeamTable {
    fn with_heading() -> Self {
        Self { pending: Seam::HEADING.into(), ..Self::default() }
    }
}

#[derive(Default)]
struct StreamStart {
    /// Its clock in the header of a stream with no packets.
    start: Cycles,
    /// The part in which it last had a time.
    timed_part: Option<Option<u64>>,
}

pub struct SeamWriter {
    directory: TraceDirectory,
    tables: BTreeMap<Option<u64>, SeamTable>,
    streams: BTreeMap<StreamKey, StreamStart>,
    set_aside: StreamFile,
}

fn table_name(part: Option<u64>) -> String {
    part.map_or(Seam::FILE.into(), |number| format!("{}.{}", Seam::FILE, part_suffix(number)))
}

impl SeamWriter {
    pub fn new(directory: TraceDirectory) -> Self {
        let set_aside = StreamFile::private(&directory, Seam::SET_ASIDE_FILE);
        // Even an empty table is written: it tells readers that the capture has judged the times.
        let whole = SeamTable::with_heading();
        Self { directory, tables: [(None, whole)].into(), streams: BTreeMap::new(), set_aside }
    }

    /// Adds `accepted` to `file`, or sets it aside. The file's clock counts from the true time `origin`.
    pub fn store(
        &mut self,
        accepted: &Accepted<'_>,
        file: &mut StreamFile,
        part: Option<u64>,
        origin: u64,
    ) {
        let (key, offset, count) =
            (accepted.stream, file.length_of(part), PacketCount::of(accepted));
        let stream = self.streams.entry(key).or_default();
        if accepted.is_head() {
            stream.start = accepted.stamps.last;
            return file.add(accepted.bytes, count);
        }
        let is_first = stream.timed_part.replace(part) != Some(part);
        for seam in accepted.seams(offset, origin, is_first.then_some(stream.start)) {
            self.add(key, file, part, seam);
        }
        if !accepted.is_set_aside {
            return file.add(accepted.bytes, count);
        }
        let kind = SeamKind::SetAside { from: self.set_aside.length_of(part), length: count.bytes };
        self.set_aside.add(accepted.bytes, count);
        self.add(key, file, part, Seam { offset, kind });
    }

    /// Notes that `file` ends in a gap of so many bytes.
    pub fn end_in_gap(
        &mut self,
        key: StreamKey,
        file: &mut StreamFile,
        part: Option<u64>,
        bytes: u64,
    ) {
        self.add(
            key,
            file,
            part,
            Seam { offset: file.length_of(part), kind: SeamKind::Gap(bytes) },
        );
    }

    fn add(&mut self, key: StreamKey, file: &mut StreamFile, part: Option<u64>, seam: Seam) {
        let table = self.tables.entry(part).or_insert_with(SeamTable::with_heading);
        seam.write(&file.name_of(part), &mut table.pending);
        table.rows.extend(part.map(|_| (key, seam)));
        file.must_exist = true;
    }

    pub fn pending_bytes(&self) -> u64 {
        self.set_aside.pending_bytes()
    }

    /// Comes before the streams are flushed, so that a reader has the seams of all that it sees.
    pub fn flush(&mut self, part: Option<u64>, guard: &mut WriteGuard) -> Result<()> {
        self.set_aside.flush(part, guard)?;
        for (&part, table) in self.tables.iter_mut().filter(|(_, table)| !table.pending.is_empty())
        {
            let text = std::mem::take(&mut table.pending);
            self.directory.try_append(&table_name(part), text.as_bytes())?;
            table.size += text.len() as u64;
        }
        Ok(())
    }

    /// The path and the size of each of its files that is on the disk.
    pub fn on_disk(&self) -> impl Iterator<Item = (PathBuf, u64)> {
        let tables = self.tables.iter().filter(|(_, table)| table.size > 0);
        let tables =
            tables.map(|(&part, table)| (self.directory.private(&table_name(part)), table.size));
        tables.chain(self.set_aside.on_disk())
    }

    /// Deletes what it has of the parts whose numbers are below `first`.
    pub fn forget_before(&mut self, first: u64) {
        self.set_aside.forget_before(first, true);
        // A follower can still be reading the last parts that went.
        let first = first.saturating_sub(LINGERING_TABLES);
        self.tables.retain(|&part, _| {
            let is_kept = part.is_none_or(|number| number >= first);
            if !is_kept {
                std::fs::remove_file(self.directory.private(&table_name(part))).ok();
            }
            is_kept
        });
    }

    /// Joins the parts of a flight recorder's `files`, with their seams. The tables of the parts stay,
    /// for readers that are following the capture.
    pub fn join(
        &mut self,
        mut files: BTreeMap<StreamKey, &mut StreamFile>,
        guard: &mut WriteGuard,
    ) -> Result<()> {
        let mut text = String::new();
        for (&part, table) in &self.tables {
            for (key, Seam { offset, mut kind }) in table.rows.iter().copied() {
                if let SeamKind::SetAside { from, .. } = &mut kind {
                    *from = self.set_aside.joined_offset(part, *from);
                }
                if let Some(file) = files.get(&key) {
                    Seam { offset: file.joined_offset(part, offset), kind }
                        .write(&file.name(), &mut text);
                }
            }
        }
        self.tables.entry(None).or_default().pending += &text;
        self.flush(None, guard)?;
        self.set_aside.join(guard)?;
        files.values_mut().try_for_each(|file| file.join(guard))
    }
}
