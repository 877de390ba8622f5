//! Telling the output of a conversion from a folder that has a user's own files.

use ctf_core::MAGIC;
use std::fs::{self, DirEntry, File};
use std::io::Read;
use std::path::Path;

const SNIFFED_BYTES: u64 = 512;

/// Whether it has only traces, and files of the formats that are written in folders.
pub fn is_like_output(folder: &Path, sources: &[&Path]) -> bool {
    let is_trace = folder.join("metadata").is_file();
    let is_written = |entry: DirEntry| {
        let (path, name) = (entry.path(), entry.file_name());
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => {
                is_trace && (name == "index" || name == ".hw-bridge")
                    || is_like_output(&path, sources)
            }
            Ok(kind) if kind.is_file() => {
                name == "metadata" || name == ".DS_Store" || is_written(&path, is_trace, sources)
            }
            _ => false,
        }
    };
    fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_written)))
}

fn is_written(path: &Path, is_in_trace: bool, sources: &[&Path]) -> bool {
    let mut start = Vec::new();
    if File::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start)).is_err() {
        return false;
    }
    if !is_in_trace {
        let is_metadata = path.extension().is_some_and(|ending| ending == "metadata");
        return is_metadata
            || start.starts_with(b"PAR1")
            || start.starts_with(b"{\n  \"metadata\": ");
    }
    let has_magic =
        start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes());
    let is_text = str::from_utf8(&start).is_ok_and(|text| !text.contains('\0'));
    let has_stream_name =
        path.extension().is_none() || sources.iter().any(|its| its.file_name() == path.file_name());
    start.is_empty() || has_magic || !is_text && has_stream_name
}
