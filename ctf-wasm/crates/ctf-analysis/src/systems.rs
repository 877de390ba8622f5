//! Telling which traces are of the same machine, and what to call them and their streams.

use super::plan::{Series, StreamFacts, System};
use super::symbols::Symbols;
use ctf_metadata::Printable;
use ctf_read::TraceSet;
use ctf_read::internal::origin;
use std::collections::{BTreeMap, HashMap};

/// Parts of a [`Plan`](super::plan::Plan).
pub(super) struct Found {
    pub systems: Vec<System>,
    pub streams: Vec<StreamFacts>,
    pub series: Vec<Series>,
    pub class_series: Vec<usize>,
}

/// `switching` lists the traces that tell which thread runs.
pub(super) fn of(set: &TraceSet, switching: &[usize], symbols: &mut Symbols) -> Found {
    let (mut firsts, mut by_origin, mut classes) = (Vec::new(), BTreeMap::new(), 0);
    let place = |(trace, opened): (usize, &ctf_read::Trace)| {
        let metadata = opened.schema.metadata();
        let system = *by_origin.entry(origin(set, trace)).or_insert(firsts.len());
        firsts.extend((system == firsts.len()).then_some(trace));
        classes += metadata.events.len();
        (system, classes - metadata.events.len())
    };
    let traces: Vec<_> = set.traces.iter().enumerate().map(place).collect();
    let prefixes = prefixes(firsts.iter().map(|&trace| set.trace_path(trace)).collect());
    let (mut streams, mut tracks) = (Vec::new(), vec![0; firsts.len()]);
    for (track, files) in set.tracks.iter().enumerate() {
        let (system, _) = traces[set.streams[files.start].trace];
        let title =
            symbols.of_text(&format!("{}{}", prefixes[system], set.stream_name(files.start)));
        tracks[system] += 1;
        streams.extend(set.streams[files.clone()].iter().map(|stream| StreamFacts {
            system,
            track,
            first_class: traces[stream.trace].1,
            title,
            addresses: set.traces[stream.trace].addresses.clone(),
        }));
    }
    switching.iter().for_each(|&trace| tracks[traces[trace].0] = 0);
    let system = |((prefix, tracks), trace): ((String, u32), usize)| System {
        prefix,
        has_parallel_streams: tracks > 1,
        is_window: ctf_read::internal::capture_of_window(set.trace_path(trace)).is_some(),
    };
    let systems = prefixes.into_iter().zip(tracks).zip(firsts).map(system).collect();
    let (series, class_series) = series(set, traces.iter().map(|&(system, _)| system));
    Found { systems, streams, series, class_series }
}

/// `systems` has that of each trace.
fn series(set: &TraceSet, systems: impl Iterator<Item = usize>) -> (Vec<Series>, Vec<usize>) {
    let (mut series, mut of_classes, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for (trace, system) in set.traces.iter().zip(systems) {
        for class in &trace.schema.metadata().events {
            let name = class.name.as_deref();
            let name = name.map_or(format!("id {}", class.id), |name| Printable(name).to_string());
            of_classes.push(*known.entry((system, name.clone())).or_insert_with(|| {
                series.push(Series { system, name });
                series.len() - 1
            }));
        }
    }
    (series, of_classes)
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
