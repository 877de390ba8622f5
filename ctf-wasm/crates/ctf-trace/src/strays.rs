//! Leaving out the files that people keep beside their streams.

use crate::task::Port;
use crate::{Problem, ProblemKind, Request, Severity, TraceSet};

/// Of no fewer than four bytes, so that no stream starts with one by chance.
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
const LOOKED_AT: u64 = 64;
/// Among more files than this, only those with an extension are worth a read.
const FEW_FILES: usize = 16;

/// A trace that has nothing else keeps them, and so fails rather than passing for an empty one.
pub(crate) async fn remove(port: &Port, set: &mut TraceSet) {
    let TraceSet { files, streams, problems, .. } = set;
    let mut kept = Vec::new();
    for own in streams.chunk_by(|a, b| a.trace == b.trace) {
        let (first, mut warnings, mut has_data) = (kept.len(), Vec::new(), false);
        for &stream in own {
            let file = &files[stream.file];
            let is_doubtful =
                own.len() > 1 && (own.len() <= FEW_FILES || file.name().contains('.'));
            let request =
                Request { file: stream.file, offset: 0, length: file.size.min(LOOKED_AT) as usize };
            let start =
                if is_doubtful && file.size > 0 { port.ask(request).await.ok() } else { None };
            if let Some(kind) = start.as_deref().and_then(kind_of) {
                let message = format!("this is {kind}, not a stream of this trace; skipped");
                warnings.push(Problem::new(
                    Severity::Warning,
                    ProblemKind::File,
                    &file.path,
                    message,
                ));
            } else {
                has_data |= file.size > 0;
                kept.push(stream);
            }
        }
        if has_data {
            problems.append(&mut warnings);
        } else {
            kept.truncate(first);
            kept.extend(own);
        }
    }
    *streams = kept;
}

fn kind_of(start: &[u8]) -> Option<&'static str> {
    // A stream that a shell has saved as UTF-16 is damaged, and has other characters.
    let is_plain =
        |unit: &[u8]| matches!(unit, [b' '..=b'~' | b'\t' | b'\r' | b'\n' | 0xc0..=0xff, 0]);
    let is_wide_text =
        start.strip_prefix(b"\xff\xfe").is_some_and(|text| text.chunks(2).all(is_plain));
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    known.map(|&(_, kind)| kind).or(is_wide_text.then_some("text"))
}
