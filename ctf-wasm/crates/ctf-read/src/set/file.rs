//! The files that traces are made of, and what their names say.

use ctf_capture::StreamKey;

const LEAST_DIGITS: usize = 6;

/// A file that may be part of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo {
    /// As messages should show it, with `/` between folders.
    pub path: String,
    /// In bytes.
    pub size: u64,
}

impl FileInfo {
    /// The path without the name.
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }
}

/// If `path` ends as in `stream_0_1.000025`: the path of the whole stream, and the part's number.
pub fn part_of(path: &str) -> Option<(&str, u64)> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let (whole, number) = path.rsplit_once('.')?;
    let ids = whole.rsplit(['/', '\\']).next()?.strip_prefix(StreamKey::NAME_PREFIX)?;
    (ids.split('_').all(is_number) && is_number(number) && number.len() >= LEAST_DIGITS)
        .then_some((whole, number.parse().ok()?))
}
