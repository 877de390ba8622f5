//! `--stream-intersection`

use crate::{Failure, Reporter};
use ctf_metadata::Printable;
use ctf_open::fs;
use ctf_read::{Events, Index, Nanos, Selection, intersect_streams};
use std::ops::Range;

/// For each stream, the time in which all the streams of its trace are traced.
pub struct Intersection(Vec<Option<(Nanos, Nanos)>>);

impl Intersection {
    pub fn of(
        traces: &fs::Traces,
        index: &Index,
        reporter: &mut Reporter,
    ) -> Result<Self, Failure> {
        let set = &traces.set;
        let ranges = traces.run(&mut intersect_streams(index), reporter)?.map_err(|stream| {
            let path = Printable(&set.stream_file(stream).path);
            Failure::Other(format!(
                "{path}: --stream-intersection needs packets that say when they begin and end"
            ))
        })?;
        for (trace, _) in
            ranges.iter().enumerate().filter(|(_, its)| its.is_some_and(|(begin, end)| end < begin))
        {
            reporter.fail(&format!(
                "{}: its streams have no time in common",
                Printable(set.trace_path(trace))
            ));
        }
        Ok(Self(set.streams.iter().map(|stream| ranges[stream.trace]).collect()))
    }

    /// Leaves out the time that no trace has.
    pub fn narrow(&self, selection: &mut Selection) {
        let ranges = self.0.iter().flatten();
        selection.begin = selection.begin.max(ranges.clone().map(|range| range.0).min());
        selection.end = selection.end.into_iter().chain(ranges.map(|range| range.1).max()).min();
    }

    /// The runs of these events, of the stream with this index, that lie in it.
    pub fn runs(&self, stream: usize, events: &Events<'_>) -> Vec<Range<usize>> {
        let mut runs = Vec::<Range<usize>>::new();
        for (index, event) in events.iter().enumerate() {
            let times = self.0[stream].zip(event.time());
            match runs.last_mut() {
                _ if !times.is_some_and(|((begin, end), time)| (begin..=end).contains(&time)) => {}
                Some(last) if last.end == index => last.end += 1,
                _ => runs.push(index..index + 1),
            }
        }
        runs
    }
}
