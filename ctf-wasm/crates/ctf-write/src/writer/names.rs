//! Names for what is written, made from text that a trace gave.

use ctf_open::stream_file_name;
use ctf_read::TraceSet;
use std::collections::HashMap;

/// Gives out names that differ even where case is ignored.
#[derive(Default)]
pub(crate) struct Namer(HashMap<String, usize>);

impl Namer {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(&name.to_lowercase())
    }

    pub fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.has(&name) {
            let uses = self.0.entry(wanted.to_lowercase()).or_default();
            *uses += 1;
            name = format!("{wanted}_{uses}");
        }
        self.0.insert(name.to_lowercase(), 1);
        name
    }
}

/// The output path of each trace: `name`, and with several traces the part of its path that they do
/// not share.
pub(crate) fn trace_paths(set: &TraceSet, name: &str) -> Vec<String> {
    if set.traces.len() == 1 {
        return vec![name.to_owned()];
    }
    let parts =
        |trace| set.trace_path(trace).split('/').filter(|part| !["", ".", ".."].contains(part));
    let paths: Vec<Vec<_>> = (0..set.traces.len()).map(|trace| parts(trace).collect()).collect();
    let is_shared = |depth: &usize| {
        paths.iter().all(|path| path.len() > depth + 1 && path[*depth] == paths[0][*depth])
    };
    let (shared, mut namer) = ((0..).take_while(is_shared).count(), Namer::default());
    let path = |parts: &Vec<&str>| {
        let parts: Vec<_> = parts[shared..].iter().map(|part| stream_file_name(part)).collect();
        let path = if parts.is_empty() { "trace".into() } else { parts.join("/") };
        format!("{name}/{}", namer.unique(&path))
    };
    paths.iter().map(path).collect()
}
