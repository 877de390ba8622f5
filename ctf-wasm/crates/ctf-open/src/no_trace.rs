//! What to do with files among which none is named `metadata`: find it by its content, or give advice.

use ctf_metadata::{METADATA_MAGIC, Printable, decode_text};
use ctf_read::FileInfo;
use std::fmt;

/// Among more files than this, a capture and its metadata were not picked by hand.
const MOST_SNIFFED: usize = 64;
const SNIFFED_BYTES: u64 = 8 << 10;

/// How many bytes [`metadata_by_content`] needs of the start of each file, or `None` if there are too
/// many files to try.
pub fn sniffed_lengths(files: &[FileInfo]) -> Option<Vec<usize>> {
    let length = |file: &FileInfo| file.size.min(SNIFFED_BYTES) as usize;
    (files.len() <= MOST_SNIFFED).then(|| files.iter().map(length).collect())
}

/// The index of the one file that starts as metadata does, if any. All others are then its streams.
pub fn metadata_by_content(
    files: &[FileInfo],
    starts: &[Vec<u8>],
) -> Result<Option<usize>, SeveralMetadata> {
    let found = files.iter().zip(starts).enumerate().filter(|(_, (_, start))| is_metadata(start));
    match &found.collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [(only, _)] => Ok(Some(*only)),
        all => Err(SeveralMetadata(all.iter().map(|(_, (file, _))| file.path.clone()).collect())),
    }
}

/// The paths of several files that could each be the metadata.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} all look like metadata; open one of them with its capture", Printable(&.0.join(" and ")))]
pub struct SeveralMetadata(pub Vec<String>);

fn is_metadata(start: &[u8]) -> bool {
    let magics = [METADATA_MAGIC.to_le_bytes(), METADATA_MAGIC.to_be_bytes()];
    let text = decode_text(start).unwrap_or_default();
    // After a NUL it is binary, even if text follows, as in a tar file.
    let text = text.split('\0').next().unwrap_or_default();
    let mut lines = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at));
    magics.iter().any(|magic| start.starts_with(magic))
        || lines.any(|at| opens_metadata(text[at..].trim_start()))
}

/// Whether `text` starts as TSDL does, or CTF 2, or the proposal for that.
fn opens_metadata(text: &str) -> bool {
    let after = |first, second| {
        text.strip_prefix(first).and_then(|rest: &str| rest.trim_start().strip_prefix(second))
    };
    let first_fragment = after("\x1e", "{").and_then(|rest| rest.split('}').next());
    let pairs = [("/*", "CTF"), ("trace", "{"), ("[", "\"CTF")];
    pairs.into_iter().any(|(first, second)| after(first, second).is_some())
        || text.strip_prefix("typealias").is_some_and(|rest| rest.starts_with(char::is_whitespace))
        || first_fragment.is_some_and(|fragment| fragment.contains("\"preamble\""))
}

/// What was searched for a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Searched {
    /// A folder, with all that is under it.
    Folder,
    /// The members of an archive.
    Archive,
    /// One file that is no archive.
    File,
    /// Files that were handed over one by one.
    Loose,
}

/// Why some files hold no trace. It names no option, so each program adds how it takes metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoTrace {
    /// What the files are.
    pub searched: Searched,
    /// What their names suggest.
    pub advice: Option<MetadataAdvice>,
}

/// A file from which the missing metadata may be had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetadataAdvice {
    /// The path of a file whose name is close to that of metadata.
    Rename(String),
    /// The path of a YAML file, which may be barectf's configuration.
    Generate(String),
}

impl NoTrace {
    /// For the files with these paths.
    pub fn new<'a>(searched: Searched, paths: impl Iterator<Item = &'a str>) -> Self {
        let advise = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
            if name.ends_with(".yaml") || name.ends_with(".yml") {
                return Some(MetadataAdvice::Generate(path.into()));
            }
            let is_near = name.contains("metadata") || name.ends_with(".tsdl");
            is_near.then(|| MetadataAdvice::Rename(path.into()))
        };
        let is_second_best = |advice: &_| matches!(advice, MetadataAdvice::Generate(_));
        Self { searched, advice: paths.filter_map(advise).min_by_key(is_second_best) }
    }
}

impl fmt::Display for NoTrace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.searched {
            Searched::Folder => "there is no file named `metadata` in this folder or under it",
            Searched::Archive => "there is no file named `metadata` in this archive",
            Searched::Loose => "there is no file named `metadata`",
            Searched::File => {
                "this is not a trace's folder, its metadata, JSON CTF, or a zip or tar archive; \
                 a stream needs its `metadata` with it"
            }
        })?;
        match &self.advice {
            Some(MetadataAdvice::Rename(path)) => {
                write!(out, "; if it is {}, rename that", Printable(path))
            }
            Some(MetadataAdvice::Generate(path)) => write!(
                out,
                "; if {} is barectf's configuration, `barectf generate` writes one from it",
                Printable(path)
            ),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_of_every_dialect_is_known_by_its_start() {
        for start in [
            &b"/* CTF 1.8 */"[..],
            b"\xef\xbb\xbf// By hand\r\n  typealias integer",
            b"trace\n{",
            b"\x1e{\n  \"type\": \"preamble\"",
            b"[\n\"CTF 2\",",
            b"\x57\x1d\xd1\x75\0\0",
        ] {
            assert!(is_metadata(start), "{}", start.escape_ascii());
        }
        for start in
            [&b""[..], b"trace:\n", b"a trace {", b"name\0\0\n/* CTF", b"\x1e{}\"preamble\""]
        {
            assert!(!is_metadata(start), "{}", start.escape_ascii());
        }
    }

    #[test]
    fn a_near_name_is_better_advice_than_yaml() {
        let advice = |paths: &[&str]| NoTrace::new(Searched::Loose, paths.iter().copied()).advice;
        let near = MetadataAdvice::Rename("t/Board.TSDL".into());
        assert_eq!(advice(&["a.yml", "metadata.yaml", "t/Board.TSDL", "metadata~"]), Some(near));
        assert_eq!(advice(&["s", "a.yml"]), Some(MetadataAdvice::Generate("a.yml".into())));
        assert_eq!(advice(&["metadata/stream"]), None);
    }
}
