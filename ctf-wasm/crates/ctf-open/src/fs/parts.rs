//! Following a flight recorder, which deletes its oldest parts and in the end joins the others.
//!
//! Before it joins them, it writes down where each will be. So to a follower they stay what they were.

use super::files::{Location, Store};
use super::listing::{Entry, Found};
use ctf_read::{FileInfo, part_of};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

const JOIN_PLAN: &str = ".hw-bridge/parts.tsv";
/// So many of the oldest parts are kept open, so that they can be read after they are deleted.
const HELD_PARTS: usize = 48;

/// Where a part is, once it has been joined.
#[derive(Clone, Copy, Debug)]
struct Joined {
    /// It starts with so many of the whole file's first bytes.
    head: u64,
    /// Where the rest is, and its length.
    offset: u64,
    length: u64,
}

#[derive(Debug)]
pub(super) struct Part {
    pub path: PathBuf,
    file: Mutex<Option<File>>,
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

/// Makes the parts in `found` readable whatever the recorder does next. A stream that has been
/// joined is listed as its parts, if any of those are there or were among the `known` files.
pub(super) fn keep(found: &mut Found, known: &[FileInfo]) {
    let files = known.iter().chain(found.entries.iter().map(|entry| &entry.info));
    let wholes: BTreeSet<_> =
        files.filter_map(|it| Some(part_of(&it.path)?.0.to_owned())).collect();
    if wholes.is_empty() {
        return;
    }
    hold(found);
    // Read after the listing, a plan tells of any join that has disturbed it.
    let mut plans = BTreeMap::new();
    for whole in &wholes {
        let (folder, name) = whole.split_at(whole.rfind('/').map_or(0, |slash| slash + 1));
        let plan = plans.entry(folder).or_insert_with(|| join_plan(Path::new(whole)));
        let is_own = |path: &str, own: &str| part_of(path).is_some_and(|(its, _)| its == own);
        let parts = plan.iter().filter(|(part, _)| is_own(part, name)).map(|(part, joined)| {
            let (path, size) =
                (format!("{folder}{part}"), joined.head.saturating_add(joined.length));
            Entry { location: locate(path.clone().into(), None), info: FileInfo { path, size } }
        });
        let parts: Vec<_> = parts.collect();
        if !parts.is_empty() {
            found.entries.retain(|it| it.info.path != *whole && !is_own(&it.info.path, whole));
            found.entries.extend(parts);
        }
    }
}

fn hold(found: &mut Found) {
    let numbered = found.entries.iter().enumerate();
    let mut parts: Vec<_> =
        numbered.filter_map(|(at, entry)| Some((part_of(&entry.info.path)?.1, at))).collect();
    parts.sort();
    let mut gone = BTreeSet::new();
    // From the newest, so that those which are deleted meanwhile leave no hole.
    for (rank, &(_, at)) in parts.iter().enumerate().rev() {
        let Entry { info, location } = &mut found.entries[at];
        let Some(path) = location.path().map(Path::to_owned) else { continue };
        match (rank < HELD_PARTS).then(|| File::open(&path)).transpose() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                gone.insert(info.path.clone());
            }
            file => *location = locate(path, file.ok().flatten()),
        }
    }
    found.entries.retain(|entry| !gone.contains(&entry.info.path));
}

/// Opens the seams of the parts in `found`, and their packets that were set aside, before they go.
pub(super) fn hold_private(found: &mut Found) {
    found.entries.retain_mut(|Entry { info, location }| {
        let is_of_part = crate::captured::split(&info.path).is_some()
            && info.path.ends_with(|last: char| last.is_ascii_digit());
        let Some(path) = location.path().filter(|_| is_of_part).map(Path::to_owned) else {
            return true;
        };
        File::open(&path).map(|file| *location = locate(path, Some(file))).is_ok()
    });
}

fn locate(path: PathBuf, file: Option<File>) -> Location {
    Location { store: Store::Part(Arc::new(Part { path, file: Mutex::new(file) })), offset: 0 }
}

/// By the names of the parts, that of the folder which `file` is in.
fn join_plan(file: &Path) -> BTreeMap<String, Joined> {
    let text = std::fs::read_to_string(file.with_file_name(JOIN_PLAN)).unwrap_or_default();
    let row = |line: &str| {
        let mut cells = line.split('\t');
        let name = cells.next()?.to_owned();
        let mut number = || cells.next()?.parse().ok();
        Some((name, Joined { head: number()?, offset: number()?, length: number()? }))
    };
    text.lines().filter_map(row).collect()
}

fn read_at(mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}
