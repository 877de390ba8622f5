//! The folders in which a capture went on after its target restarted.

use super::TraceSet;
use ctf_metadata::Printable;
use std::collections::BTreeSet;

const LISTED: usize = 3;

/// A folder that a capture's report names.
#[derive(Clone, Debug)]
pub struct LaterRun {
    /// The path that it has beside the first run's folder.
    path: String,
    /// The name that it was given.
    name: String,
}

impl LaterRun {
    /// The run that was written to `directory`, of the capture that now lies in the folder `first`.
    pub fn new(first: &str, directory: &str) -> Self {
        let name = last_part(directory);
        let number = name.rsplit_once('-').map_or(name, |(_, number)| number);
        Self { path: format!("{first}-{number}"), name: name.to_owned() }
    }
}

fn last_part(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

impl TraceSet {
    /// If a capture among these traces went on in folders that are not: a sentence that says so.
    pub fn left_out_runs(&self) -> Option<String> {
        let paths = || (0..self.streams.len()).map(|stream| self.stream_file(stream).folder());
        let known: BTreeSet<_> = paths().chain(paths().map(last_part)).collect();
        let is_known = |run: &&LaterRun| known.contains(&*run.path) || known.contains(&*run.name);
        let missing: Vec<_> = (self.later_runs.iter())
            .filter(|run| !is_known(run))
            .map(|LaterRun { path, name }| {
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
