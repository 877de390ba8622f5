//! Reading one part of a flight recorder's stream, even after it is deleted or joined with the others.

use super::{read_at, read_private};
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const JOIN_PLAN: &str = ".hw-bridge/parts.tsv";

/// Where a part is, once it has been joined.
#[derive(Clone, Copy, Debug)]
pub(super) struct Joined {
    /// The part starts with this many of the joined file's first bytes.
    pub head: u64,
    /// Where the rest of the part is in the joined file, and its length.
    offset: u64,
    pub length: u64,
}

#[derive(Debug)]
pub(super) struct Part {
    pub path: PathBuf,
    pub file: Mutex<Option<File>>,
}

impl Part {
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if let Some(file) = &*self.file.lock().unwrap_or_else(PoisonError::into_inner) {
            return read_at(file, offset, buffer);
        }
        let gone = match File::open(&self.path) {
            Ok(file) => return read_at(&file, offset, buffer),
            Err(error) => error,
        };
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let joined = join_plan(&self.path).remove(&*name).ok_or(gone)?;
        let whole = File::open(self.path.with_extension(""))?;
        let in_head = joined.head.saturating_sub(offset).min(buffer.len() as u64);
        let (head, rest) = buffer.split_at_mut(in_head as usize);
        read_at(&whole, offset, head)?;
        read_at(&whole, joined.offset.saturating_add(offset.saturating_sub(joined.head)), rest)
    }
}

/// Where each part in the folder of `file` will be after the join, by its name.
pub(super) fn join_plan(file: &Path) -> BTreeMap<String, Joined> {
    let text = String::from_utf8(read_private(&file.with_file_name(JOIN_PLAN))).unwrap_or_default();
    let row = |line: &str| {
        let mut cells = line.split('\t');
        let name = cells.next()?.to_owned();
        let mut number = || cells.next()?.parse().ok();
        Some((name, Joined { head: number()?, offset: number()?, length: number()? }))
    };
    text.lines().filter_map(row).collect()
}
