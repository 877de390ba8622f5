//! Finding the traces in a list of files.

use ctf_read::FileInfo;
use std::collections::BTreeMap;

/// What a metadata file can be called. Editors on Windows add `.txt`.
const METADATA_NAMES: [&str; 2] = ["metadata", "metadata.txt"];

const DESKTOP_NAMES: [&str; 3] = ["Thumbs.db", "desktop.ini", "Icon\r"];

/// In any case: a memory card that firmware has written may have only capitals.
pub(crate) fn is_metadata_name(name: &str) -> bool {
    METADATA_NAMES.iter().any(|its| its.eq_ignore_ascii_case(name))
}

/// Whether Windows or macOS leaves such a file in folders that it shows.
pub(crate) fn is_of_desktop(file: &FileInfo) -> bool {
    DESKTOP_NAMES.iter().any(|name| name.eq_ignore_ascii_case(file.name()))
}

/// The files of one trace, as indexes in a list of [`FileInfo`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceFiles {
    /// The metadata.
    pub metadata: usize,
    /// The data streams.
    pub streams: Vec<usize>,
}

/// The nearest to `name` that a stream in a trace's folder can be called.
pub fn stream_file_name(name: &str) -> String {
    const LONGEST: usize = 200;
    let is_safe = |letter: char| !(letter.is_control() || letter == '/' || letter == '\\');
    let kept = name.char_indices().take_while(|&(at, _)| at < LONGEST);
    let name: String = kept.map(|(_, letter)| if is_safe(letter) { letter } else { '_' }).collect();
    let is_taken = name.is_empty()
        || name.starts_with('.')
        || METADATA_NAMES.iter().chain(&DESKTOP_NAMES).any(|its| its.eq_ignore_ascii_case(&name));
    if is_taken { format!("_{name}") } else { name }
}

/// A trace is a folder with a metadata file. Every other file in it is a stream, unless it is hidden.
pub fn discover(files: &[FileInfo]) -> Vec<TraceFiles> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| !file.name().starts_with('.'))
    {
        folders.entry(file.folder()).or_default().push(index);
    }
    let trace = |mut streams: Vec<usize>| {
        let name = |index: usize| files[index].name();
        let named = streams.iter().copied().filter(|&index| is_metadata_name(name(index)));
        let metadata = named.min_by_key(|&index| (name(index) != "metadata", name(index).len()))?;
        streams.retain(|&index| !is_metadata_name(name(index)));
        Some(TraceFiles { metadata, streams })
    };
    folders.into_values().filter_map(trace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_traces_at_any_depth() {
        let paths = [
            "a/b/cpu0",
            "a/b/metadata",
            "a/b/.DS_Store",
            "a/b/index/cpu0.idx",
            "a/notes",
            "metadata.txt",
            "s",
        ];
        let files = paths.map(|path| FileInfo { path: path.into(), size: 1 });
        let expected = [
            TraceFiles { metadata: 5, streams: vec![6] },
            TraceFiles { metadata: 1, streams: vec![0] },
        ];
        assert_eq!(discover(&files), expected);
    }
}
