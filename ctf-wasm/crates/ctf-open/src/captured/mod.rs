//! What `hw-bridge` leaves beside a capture's streams. `docs/capture.md` has the formats.

mod arrivals;
mod runs;
mod seams;

pub use arrivals::ArrivalRow;
pub(crate) use arrivals::read_arrivals;

use ctf_capture::Seam;
use ctf_core::limits;
use ctf_metadata::decode_text;
use ctf_read::{FileInfo, Port, Request, TraceSet};
use std::collections::BTreeMap;

pub(crate) const ARRIVALS: &str = "arrivals.tsv";
const REPORT: &str = "report.json";

/// Whether the streams cannot be read rightly without the file of this name in [`Seam::FOLDER`].
pub(crate) fn is_needed(name: &str) -> bool {
    name.starts_with(Seam::FILE) || name.starts_with(Seam::SET_ASIDE_FILE)
}

/// If the file at `path` is one of a capture's that readers use: the capture's folder, and its name.
pub(crate) fn split(path: &str) -> Option<(&str, &str)> {
    let (private, name) = path.rsplit_once('/')?;
    let folder = private.strip_suffix(Seam::FOLDER)?;
    let folder = if folder.is_empty() { folder } else { folder.strip_suffix('/')? };
    (is_needed(name) || name == ARRIVALS || name == REPORT).then_some((folder, name))
}

/// The files of one capture's folder, by their names.
#[derive(Default)]
pub(crate) struct Folder<'a> {
    /// The file index of each hidden file. `streams` has the stream index of each other file.
    pub private: BTreeMap<&'a str, usize>,
    pub streams: BTreeMap<&'a str, usize>,
}

/// The captures among the files of `set`, by their paths.
pub(crate) fn folders(set: &TraceSet) -> BTreeMap<&str, Folder<'_>> {
    let mut folders = BTreeMap::<_, Folder<'_>>::new();
    for (index, file) in set.files.iter().enumerate() {
        if let Some((folder, name)) = split(&file.path) {
            folders.entry(folder).or_default().private.insert(name, index);
        }
    }
    for stream in 0..set.streams.len() {
        let file = set.stream_file(stream);
        folders.get_mut(file.folder()).map(|folder| folder.streams.insert(file.name(), stream));
    }
    folders
}

/// Gives the streams of captures their seams, and notes the runs that follow each.
pub(crate) async fn apply(port: &Port, set: &mut TraceSet) {
    let listed = set.clone();
    for (path, folder) in folders(&listed) {
        match (folder.private.get(Seam::FILE), folder.private.get(ARRIVALS)) {
            (Some(_), _) => seams::apply(port, set, &folder).await,
            (None, Some(&file)) => arrivals::add_hidden_wraps(port, set, &folder, file).await,
            (None, None) => {}
        }
        if let Some(&file) = folder.private.get(REPORT) {
            let later = runs::later_runs(port, &listed.files, file, path).await;
            set.later_runs.extend(later.unwrap_or_default());
        }
    }
}

/// The text of a table, and what is wrong with it as a whole.
async fn read_text(
    port: &Port,
    files: &[FileInfo],
    file: usize,
) -> std::io::Result<(String, Option<String>)> {
    let size = files[file].size;
    let length = size.min(limits::CAPTURE_TABLE_BYTES) as usize;
    let bytes = port.read(Request { file, offset: 0, length }).await?;
    let most = limits::CAPTURE_TABLE_BYTES >> 20;
    let is_cut = size > limits::CAPTURE_TABLE_BYTES;
    let text = decode_text(&bytes).map_err(std::io::Error::other)?;
    Ok((text.into(), is_cut.then(|| format!("only its first {most} MiB are used"))))
}

/// The rows of a table with their line numbers. The last line may be half written.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    (1..).zip(lines.map(str::trim_end)).filter(|(_, line)| !line.is_empty()).skip(1)
}

/// The arrival times of each trace that has any, by its index, and what is wrong with their files.
pub async fn arrivals_of(
    port: &Port,
    set: &TraceSet,
) -> (BTreeMap<usize, Vec<ArrivalRow>>, Vec<String>) {
    let (mut by_trace, mut mistakes) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for folder in folders(set).values() {
        let stream = folder.streams.values().next();
        if let Some((&stream, &file)) = stream.zip(folder.private.get(ARRIVALS)) {
            let (rows, mistake) = read_arrivals(port, set, folder, file).await;
            let path = ctf_metadata::Printable(&set.files[file].path);
            mistakes.extend(mistake.map(|cause| format!("{path}{cause}")));
            by_trace.entry(set.streams[stream].trace).or_default().extend(rows);
        }
    }
    (by_trace, mistakes)
}
