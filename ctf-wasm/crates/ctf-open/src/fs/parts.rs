//! Following a flight recorder, which deletes its oldest parts and in the end joins the others.
//!
//! Before it joins them, it writes down where each will be. So a follower can go on reading them as
//! parts.

use super::files::{Location, Store};
use super::found::{Entry, Found};
use super::part::{Part, join_plan};
use ctf_read::{FileInfo, part_of};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// This many of the oldest parts are kept open, so that they can be read after they are deleted.
const HELD_PARTS: usize = 48;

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
    // The plans are read after the listing, so they cover any join that has disturbed it.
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

/// Opens the seams of the parts in `found`, and their packets that were set aside, before those
/// files are deleted.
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
