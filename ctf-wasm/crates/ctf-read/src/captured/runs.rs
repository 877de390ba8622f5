//! The folders in which a capture went on after its target restarted.

use super::read_text;
use crate::task::Port;
use crate::{FileInfo, TraceSet};
use ctf_metadata::Printable;
use serde::Deserialize;
use std::collections::BTreeSet;

const LISTED: usize = 3;

#[derive(Deserialize)]
struct Report {
    traces: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    directory: String,
}

#[derive(Clone, Debug)]
pub(crate) struct LaterRuns {
    /// Each by the path that it has beside the first run's folder, and by the name that it was given.
    folders: Vec<(String, String)>,
}

fn last_part(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Those of the capture in the folder `first`, whose report is the file with this index.
pub(super) async fn later_runs(
    port: &Port,
    files: &[FileInfo],
    file: usize,
    first: &str,
) -> Option<LaterRuns> {
    let (text, _) = read_text(port, files, file).await.ok()?;
    let Report { traces } = serde_json::from_str(&text).ok()?;
    let later = |run: &Run| {
        let name = last_part(&run.directory);
        let number = name.rsplit_once('-').map_or(name, |(_, number)| number);
        (format!("{first}-{number}"), name.to_owned())
    };
    let is_window = |run: &&Run| crate::join::capture_of_window(&run.directory).is_some();
    let folders: Vec<_> = traces.iter().skip(1).filter(|run| !is_window(run)).map(later).collect();
    (!folders.is_empty()).then_some(LaterRuns { folders })
}

impl TraceSet {
    /// If a capture among these traces went on in folders that are not: a sentence that says so.
    pub fn left_out_runs(&self) -> Option<String> {
        let paths = || (0..self.streams.len()).map(|stream| self.stream_file(stream).folder());
        let known: BTreeSet<_> = paths().chain(paths().map(last_part)).collect();
        let later = self.later_runs.iter().flat_map(|runs| &runs.folders);
        let is_known =
            |(path, name): &&(String, String)| known.contains(&**path) || known.contains(&**name);
        let missing: Vec<_> = later
            .filter(|run| !is_known(run))
            .map(|(path, name)| {
                if path.starts_with(['-', '.']) && !path.contains('/') { &**name } else { &**path }
            })
            .collect();
        let mut names = missing.get(..missing.len().min(LISTED))?.join(", ");
        if missing.len() > LISTED {
            names += &format!(" and {} more", missing.len() - LISTED);
        }
        let names = Printable(&names);
        (!missing.is_empty())
            .then(|| format!("the target restarted, and its later runs in {names} are left out"))
    }
}
