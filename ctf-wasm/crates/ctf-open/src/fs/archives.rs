//! Driving the import of archives with blocking calls.

use super::files::{Files, Location, Store};
use super::found::{Entry, Found};
use super::host::Runner;
use super::scratch::Scratch;
use crate::archive::{ArchiveMember, Contents, Import, Imported, Stored};
use ctf_read::Job;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// Puts the members of each archive in `found` in its place. Returns whether there was one.
pub(super) fn open(
    found: &mut Found,
    scratch: &Arc<Scratch>,
    progress: &mut dyn FnMut(f64),
) -> io::Result<bool> {
    let scratch_start =
        Location { store: Store::Scratch(scratch.clone()), offset: scratch.size()? };
    let locations = found.entries.iter().map(|entry| entry.location.clone());
    let locations: Vec<_> = locations.chain([scratch_start]).collect();
    let (mut runner, mut import) =
        (Runner::new(Files::new(locations.clone())), Import::new(found.infos(), Stored::Check));
    let outcome = loop {
        // After a read that fails, the import gives the archive up as a whole, with a problem that
        // says why.
        match runner.run(&mut import, &mut |done| progress(done)) {
            Imported::Append(bytes) => {
                scratch.append(&bytes).unwrap_or_else(|cause| import.append_failed(cause))
            }
            Imported::Contents(contents) => break contents,
        }
        progress(import.progress());
    };
    progress(1.0);

    let located = |member: ArchiveMember| {
        let mut location = locations[member.range.file].clone();
        location.offset += member.range.offset;
        Entry { info: member.info(), location }
    };
    if let ([only], [Some(Contents { wanted: Some(name), .. })]) =
        (&found.entries[..], &outcome[..])
        && let Ok(sibling) = Entry::of_file(&Path::new(&only.info.path).with_file_name(name))
    {
        let path = sibling.info.path.clone();
        found.entries.push(sibling);
        open(found, scratch, progress)?;
        found.entries.retain(|entry| entry.info.path != path);
        return Ok(true);
    }
    let has_archive = outcome.iter().any(Option::is_some);
    for (entry, contents) in std::mem::take(&mut found.entries).into_iter().zip(outcome) {
        match contents {
            Some(contents) => {
                found.entries.extend(contents.members.into_iter().map(located));
                found.problems.extend(contents.problems);
            }
            None => found.entries.push(entry),
        }
    }
    Ok(has_archive)
}
