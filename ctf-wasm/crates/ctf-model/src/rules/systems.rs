//! Deciding which traces are of the same machine, and what to call them and their streams.

use super::plan::{RulePlan, Series, StreamPlace, System, TrackPlace};
use crate::names::{SavedNames, Symbols, grown};
use ctf_metadata::Printable;
use ctf_read::{TraceSet, capture_of_window, origin};
use std::collections::{BTreeMap, HashMap};
use std::mem::replace;

/// Fills in the systems, streams, tracks and series of `plan`. `switching` lists the traces that
/// show which thread runs.
pub(crate) fn add(plan: &mut RulePlan, set: &TraceSet, switching: &[usize], symbols: &mut Symbols) {
    let RulePlan { systems, streams, tracks, .. } = plan;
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
    let system = |(prefix, &trace): (String, &usize)| System {
        prefix,
        has_parallel_streams: false,
        has_switches: false,
        counts_losses: set.traces[trace].schema.counts_losses(),
        is_window: capture_of_window(set.trace_path(trace)).is_some(),
    };
    *systems = prefixes.into_iter().zip(&firsts).map(system).collect();
    switching.iter().for_each(|&trace| systems[traces[trace].0].has_switches = true);
    let mut has_track = vec![false; systems.len()];
    for (track, files) in (0..).zip(&set.tracks) {
        let (index, _) = traces[set.streams[files.start].trace];
        let (machine, system) = (&mut systems[index], index as u32);
        machine.has_parallel_streams =
            replace(&mut has_track[index], true) && !machine.has_switches;
        let title = symbols.of_text(&format!("{}{}", machine.prefix, set.stream_name(files.start)));
        tracks.push(TrackPlace { system, title, path: set.stream_file(files.start).path.clone() });
        streams.extend(set.streams[files.clone()].iter().map(|stream| StreamPlace {
            trace: stream.trace,
            system,
            track,
            first_class: traces[stream.trace].1,
            addresses: set.traces[stream.trace].addresses.clone(),
        }));
    }
    let saved_names = |&trace: &usize| SavedNames::in_metadata(set.traces[trace].schema.metadata());
    symbols.saved_names =
        firsts.iter().map(|trace| saved_names(trace).unwrap_or_default()).collect();
    (plan.series, plan.class_series) = series(set, traces.iter().map(|&(system, _)| system));
}

/// `systems` has the system of each trace.
fn series(set: &TraceSet, systems: impl Iterator<Item = usize>) -> (Vec<Series>, Vec<(u32, u32)>) {
    let (mut series, mut of_classes, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    let mut counts = Vec::new();
    for (trace, system) in set.traces.iter().zip(systems) {
        for class in &trace.schema.metadata().events {
            let name = class.name.as_deref();
            let name = name.map_or(format!("id {}", class.id), |name| Printable(name).to_string());
            of_classes.push(*known.entry((system, name.clone())).or_insert_with(|| {
                let place = *grown(&mut counts, system);
                counts[system] += 1;
                series.push(Series { system, name });
                (series.len() as u32 - 1, place)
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
