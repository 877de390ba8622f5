//! Telling which traces are of the same machine, and what to call them and their streams.

use super::plan::{StreamFacts, System};
use super::symbols::Symbols;
use crate::TraceSet;
use std::collections::HashMap;

/// `switching` lists the traces that tell which thread runs.
pub(super) fn of(
    set: &TraceSet,
    switching: &[usize],
    symbols: &mut Symbols,
) -> (Vec<System>, Vec<StreamFacts>) {
    let (mut firsts, mut by_uuid, mut classes) = (Vec::new(), HashMap::new(), 0);
    let place = |(trace, opened): (usize, &crate::Trace)| {
        let metadata = opened.schema.metadata();
        let known = metadata.uuid.map(|uuid| *by_uuid.entry(uuid).or_insert(firsts.len()));
        let system = known.unwrap_or(firsts.len());
        firsts.extend((system == firsts.len()).then_some(trace));
        classes += metadata.events.len();
        (system, classes - metadata.events.len())
    };
    let traces: Vec<_> = set.traces.iter().enumerate().map(place).collect();
    let prefixes = prefixes(firsts.iter().map(|&trace| set.trace_path(trace)).collect());
    let (mut streams, mut tracks) = (Vec::new(), vec![0; firsts.len()]);
    for (track, files) in set.tracks.iter().enumerate() {
        let (system, _) = traces[set.streams[files.start].trace];
        let title = symbols.of_text(&format!(
            "{}{}",
            prefixes[system],
            set.stream_file(files.start).name()
        ));
        tracks[system] += 1;
        streams.extend(set.streams[files.clone()].iter().map(|stream| StreamFacts {
            system,
            track,
            first_class: traces[stream.trace].1,
            title,
        }));
    }
    switching.iter().for_each(|&trace| tracks[traces[trace].0] = 0);
    let system =
        |(prefix, tracks): (String, u32)| System { prefix, has_parallel_streams: tracks > 1 };
    (prefixes.into_iter().zip(tracks).map(system).collect(), streams)
}

/// Each path without the folders that all start or end with.
fn prefixes(paths: Vec<&str>) -> Vec<String> {
    let mut paths: Vec<Vec<_>> = paths.iter().map(|path| path.split('/').collect()).collect();
    if paths.len() < 2 {
        return vec![String::new(); paths.len()];
    }
    for _ in 0..2 {
        while paths.iter().all(|path| path.len() > 1 && path.last() == paths[0].last()) {
            paths.iter_mut().for_each(|path| _ = path.pop());
        }
        paths.iter_mut().for_each(|path| path.reverse());
    }
    paths.iter().map(|path| format!("{}: ", path.join("/"))).collect()
}
