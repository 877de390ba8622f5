//! Leaving out the files that people keep beside their streams. Text under a name that a stream
//! could have might decode, so it is left for the reader to fail on.

use crate::dump::Dump;
use ctf_read::{FileInfo, Port, Problem, ProblemKind, Request, Severity};
use std::borrow::Cow;

/// Each has at least four bytes, so that no stream starts with one by chance.
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"\x7fELF", "an ELF file"),
    (b"\x89PNG", "a picture"),
    (b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture"),
    (b"%PDF-", "a document"),
    (b"\xd0\xcf\x11\xe0", "a document"),
    (b"PK\x03\x04", "a zip archive or a document"),
    (b"SQLite format", "a database"),
    (b"bplist00", "a file of settings"),
];
const START_BYTES: u64 = 256;
/// A terminal's log can have packets after its text, so a note is looked at whole.
const LONGEST_NOTE: u64 = 1 << 20;
/// Among more files than this, only those named like notes are worth a read.
const FEW_FILES: usize = 16;

enum Stray {
    Other(&'static str),
    /// A stream, but not as bytes.
    Dump(Dump),
}

/// Returns the `streams` that are not strays. If no data is left, the strays are kept, so that the
/// trace fails to decode and does not look empty.
pub(crate) async fn remove(
    port: &Port,
    files: &[FileInfo],
    streams: Vec<usize>,
    problems: &mut Vec<Problem>,
) -> Vec<usize> {
    let (mut others, mut dumps, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for &index in &streams {
        let file = &files[index];
        let is_doubtful = file.size > 0 && (streams.len() <= FEW_FILES || is_named_as_note(file));
        match if is_doubtful { look_at(port, index, file).await } else { None } {
            Some(Stray::Other(kind)) => others.push((index, kind)),
            Some(Stray::Dump(dump)) => dumps.push((file, dump)),
            None => kept.push(index),
        }
    }
    let has_data = kept.iter().any(|&index| files[index].size > 0);
    let mut report = |severity, file: &FileInfo, message: String| {
        problems.push(Problem::new(severity, ProblemKind::File, &file.path, message));
    };
    for &(file, dump) in &dumps {
        let is_spare = has_data && is_named_as_note(file);
        report(if is_spare { Severity::Warning } else { Severity::Error }, file, dump.advice());
    }
    for (index, kind) in others {
        if has_data || !dumps.is_empty() {
            let message = format!("this is {kind}, not a stream of this trace; skipped");
            report(Severity::Warning, &files[index], message);
        } else {
            kept.push(index);
        }
    }
    kept
}

/// Tracers give their files no extension, or one that says that they are binary.
fn is_named_as_note(file: &FileInfo) -> bool {
    let (name, extension) = (file.name(), file.name().rsplit_once('.').map(|(_, last)| last));
    let is_binary =
        |last: &str| ["bin", "ctf", "dat", "raw"].iter().any(|its| its.eq_ignore_ascii_case(last));
    name.ends_with('~')
        || ["readme", "notes", "makefile"].iter().any(|its| its.eq_ignore_ascii_case(name))
        || extension.is_some_and(|last| last.starts_with(char::is_alphabetic) && !is_binary(last))
}

async fn look_at(port: &Port, index: usize, file: &FileInfo) -> Option<Stray> {
    let may_be_note = is_named_as_note(file) && file.size <= LONGEST_NOTE;
    let length = if may_be_note { file.size } else { file.size.min(START_BYTES) } as usize;
    let bytes = port.read(Request { file: index, offset: 0, length }).await.ok()?;
    if let Some((_, kind)) = SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        return Some(Stray::Other(kind));
    }
    let dump = Dump::of(&as_text(&bytes)?).map(Stray::Dump);
    dump.or(may_be_note.then_some(Stray::Other("text")))
}

/// The bytes as text, if they have no control codes and at most a few letters that are not valid.
fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = ctf_metadata::decode_text(bytes).ok()?;
    let is_plain = |byte: u8| byte >= b' ' || b"\t\n\x0c\r\x1a\x1b\x1e".contains(&byte);
    let unknown = text.chars().filter(|&letter| letter == char::REPLACEMENT_CHARACTER).count();
    (text.bytes().all(is_plain) && unknown <= bytes.len() / 4).then_some(text)
}
