//! Finding the traces in a list of files.

use crate::captured;
use ctf_capture::Seam;
use ctf_read::FileInfo;
use std::collections::{BTreeMap, BTreeSet};

/// What a metadata file can be called. Editors on Windows add `.txt`.
const METADATA_NAMES: [&str; 2] = ["metadata", "metadata.txt"];

const DESKTOP_NAMES: [&str; 3] = ["Thumbs.db", "desktop.ini", "Icon\r"];

/// Letter case is ignored, since a memory card that firmware has written may have only capitals.
pub(crate) fn is_metadata_name(name: &str) -> bool {
    METADATA_NAMES.iter().any(|its| its.eq_ignore_ascii_case(name))
}

/// Whether Windows or macOS leaves such a file in folders that it shows.
pub(crate) fn is_of_desktop(file: &FileInfo) -> bool {
    DESKTOP_NAMES.iter().any(|name| name.eq_ignore_ascii_case(file.name()))
}

/// What a file or a folder is to a reader, going by the end of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileRole {
    /// A trace's metadata.
    Metadata,
    /// A file that may be a stream, or a folder that may hold traces.
    Visible,
    /// Something that is not listed.
    Hidden,
    /// The hidden folder of a capture, which is listed for the files below.
    CaptureFolder,
    /// A capture's file without which its streams cannot be read rightly.
    Needed,
    /// A capture's arrival times.
    Arrivals,
    /// A capture's report.
    Report,
}

impl FileRole {
    /// `path` has `/` between folders.
    pub fn of(path: &str) -> Self {
        let mut parts = path.rsplit('/');
        let (name, folder) = (parts.next().unwrap_or(path), parts.next());
        match captured::split(path) {
            Some(_) if captured::is_needed(name) => Self::Needed,
            Some((_, captured::ARRIVALS)) => Self::Arrivals,
            Some(_) => Self::Report,
            None if folder == Some(Seam::FOLDER) => Self::Hidden,
            None if name == Seam::FOLDER => Self::CaptureFolder,
            None if name.starts_with('.') => Self::Hidden,
            None if is_metadata_name(name) => Self::Metadata,
            None => Self::Visible,
        }
    }
}

/// The folder of the trace that the file at `path` would belong to.
pub fn trace_folder(path: &str) -> &str {
    captured::split(path).or(path.rsplit_once('/')).map_or("", |(folder, _)| folder)
}

/// The indexes of the paths that are beside metadata, or that a capture keeps for such a folder.
pub fn files_in_traces(paths: &[String]) -> Vec<usize> {
    let metadata = paths.iter().filter(|path| FileRole::of(path) == FileRole::Metadata);
    let folders: BTreeSet<_> = metadata.map(|path| trace_folder(path)).collect();
    (0..paths.len()).filter(|&index| folders.contains(trace_folder(&paths[index]))).collect()
}

/// Whether a file that is handed over with its whole path is left out. The first part of the path
/// was the user's choice, so it may be hidden, unless it is what macOS adds to a selection.
pub fn is_hidden_path(path: &str) -> bool {
    let path = captured::split(path).map_or(path, |(folder, _)| folder);
    let is_hidden = |part: &str| part.starts_with('.') && part != "." && part != "..";
    path.starts_with("._") || path == ".DS_Store" || path.split('/').skip(1).any(is_hidden)
}

/// The files of one trace, as indexes in a list of [`FileInfo`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceFiles {
    /// The metadata.
    pub metadata: usize,
    /// The data streams.
    pub streams: Vec<usize>,
}

/// `name`, changed as little as needed for a stream file in a trace's folder.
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
