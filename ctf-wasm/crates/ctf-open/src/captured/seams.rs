//! Giving a capture's streams their seams, and putting back the packets that were set aside.

use super::{Folder, read_text, rows};
use ctf_capture::{Seam, SeamKind};
use ctf_read::{FileInfo, Port, Problem, ProblemKind, Section, Severity, TraceSet};
use std::collections::BTreeMap;

pub(super) async fn apply(port: &Port, set: &mut TraceSet, folder: &Folder<'_>) {
    let mut by_stream = BTreeMap::new();
    // Each part of a flight recorder has a table of its own.
    let is_table = |name: &str| name.starts_with(Seam::FILE);
    let tables: Vec<_> =
        folder.private.iter().filter(|its| is_table(its.0)).map(|its| *its.1).collect();
    for file in tables {
        let problem = read(port, &set.files, file, &mut by_stream).await.err();
        set.problems.extend(problem.map(|problem| *problem));
    }
    for (name, &stream) in &folder.streams {
        let part = name.find('.').map_or("", |dot| &name[dot..]);
        let set_aside = folder.private.get(&*format!("{}{part}", Seam::SET_ASIDE_FILE));
        attach(set, stream, by_stream.remove(*name).unwrap_or_default(), set_aside.copied());
    }
}

/// Adds the valid rows of the table with the index `file`, and fails if any row is invalid.
async fn read(
    port: &Port,
    files: &[FileInfo],
    file: usize,
    by_stream: &mut BTreeMap<String, Vec<Seam>>,
) -> Result<(), Box<Problem>> {
    let path = &files[file].path;
    let read = read_text(port, files, file).await;
    let (text, mut mistake) = read.map_err(|cause| Problem::unreadable(path, &cause))?;
    for (number, line) in rows(&text) {
        match Seam::parse(line) {
            Some((name, seam)) => by_stream.entry(name.into()).or_default().push(seam),
            None if mistake.is_some() => {}
            None => {
                mistake = Some(format!(
                    "line {number} is not a stream, an offset, a kind and two numbers"
                ))
            }
        }
    }
    mistake.map_or(Ok(()), |cause| {
        let message = format!("{cause}, so times and gaps of this capture may be missed");
        Err(Box::new(Problem::new(Severity::Error, ProblemKind::File, path, message)))
    })
}

/// `set_aside` is the index of the file that has the stream's packets which do not decode.
fn attach(set: &mut TraceSet, stream: usize, mut seams: Vec<Seam>, set_aside: Option<usize>) {
    let (file, size) = (set.streams[stream].file, set.stream_file(stream).size);
    // The capture writes a seam before the bytes that it is about.
    seams.retain(|seam| seam.offset <= size);
    seams.sort_by_key(|seam| seam.offset);
    let (mut sections, mut passed, mut added) = (Vec::new(), 0, 0_u64);
    for seam in &mut seams {
        let offset = std::mem::replace(&mut seam.offset, 0);
        seam.offset = offset.saturating_add(added);
        let SeamKind::SetAside { from, length } = seam.kind else { continue };
        let bytes = from..from.saturating_add(length);
        // The packets that are put back cannot add up to more than their file has.
        let has_them =
            |&its: &usize| bytes.end.max(added.saturating_add(length)) <= set.files[its].size;
        match set_aside.filter(has_them) {
            Some(its) => {
                sections
                    .push(Section { file, bytes: std::mem::replace(&mut passed, offset)..offset });
                sections.push(Section { file: its, bytes });
                added += length;
            }
            None => seam.kind = SeamKind::Gap(length),
        }
    }
    if !sections.is_empty() {
        sections.push(Section { file, bytes: passed..size });
        set.splice(stream, sections);
    }
    set.layout_mut(stream).seams = Some(seams.into());
}
