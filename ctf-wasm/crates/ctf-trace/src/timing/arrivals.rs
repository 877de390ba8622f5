//! Using the times at which `hw-bridge` got a capture's bytes. `docs/capture.md` has their format.

use super::fit::{Bound, fit};
use super::{Aligner, Method, Placement};
use crate::{Cycles, Nanos, Request, TraceSet};
use ctf_capture::Leap;
use ctf_core::limits;
use ctf_metadata::{Printable, saved_text};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Where they are in a trace's folder.
pub(crate) const ARRIVALS: &str = ".hw-bridge/arrivals.tsv";

pub(crate) fn is_arrivals(path: &str) -> bool {
    path.strip_suffix(ARRIVALS).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

struct Row {
    host: Nanos,
    stream: usize,
    cycles: u64,
    leap: Leap,
}

impl Aligner {
    /// Unless it is to `anchor` them, it only tells of the captures that need it.
    pub(super) async fn use_arrivals(&mut self, anchor: bool) {
        let set = self.result.set.clone();
        let files = set.files.iter().enumerate().filter(|(_, file)| is_arrivals(&file.path));
        let files: BTreeMap<_, _> = files
            .map(|(at, file)| {
                (file.path[..file.path.len() - ARRIVALS.len()].trim_end_matches('/'), at)
            })
            .collect();
        let mut streams = vec![BTreeMap::new(); set.traces.len()];
        for (index, stream) in set.streams.iter().enumerate().filter(|_| !files.is_empty()) {
            streams[stream.trace].insert(set.stream_file(index).name(), index);
        }
        for unit in 0..self.units.len() {
            let mut rows = Vec::new();
            for &trace in &self.units[unit].traces {
                let Some(&file) = files.get(set.trace_path(trace)) else { continue };
                let mistake = self.read_rows(file, &streams[trace], &mut rows).await;
                let mistake = mistake.err().filter(|_| anchor);
                let path = Printable(&set.files[file].path);
                self.result.warnings.extend(mistake.map(|cause| format!("{path}{cause}")));
            }
            if anchor {
                self.anchor(unit, &rows).await;
            } else if rows.windows(2).any(|pair| lacks_wraps(&set, &pair[0], &pair[1])) {
                self.result.hidden_wraps.push(format!(
                    "{}: a silence hid wraps of its narrow clock, so later times are too early",
                    self.name_of(unit)
                ));
            }
        }
    }

    /// It takes all the rows that are right, and tells of the first that is not.
    async fn read_rows(
        &self,
        file: usize,
        streams: &BTreeMap<&str, usize>,
        rows: &mut Vec<Row>,
    ) -> Result<(), String> {
        let set = &self.result.set;
        let size = set.files[file].size;
        let request =
            Request { file, offset: 0, length: size.min(limits::ARRIVALS_BYTES) as usize };
        let bytes =
            self.port.ask(request).await.map_err(|cause| format!(": {}", Printable(&cause)))?;
        let most = limits::ARRIVALS_BYTES >> 20;
        let mut mistake = (size > limits::ARRIVALS_BYTES)
            .then(|| format!(": only its first {most} MiB are used"));
        let text = saved_text(&bytes);
        // The last line may be half written.
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()).skip(1) {
            match parse(line.trim_end()) {
                Some((name, [host, cycles, offset, hidden])) => {
                    let (host, leap) = (Nanos(host.into()), Leap { offset, hidden });
                    rows.extend(streams.get(name).map(|&stream| Row {
                        host,
                        stream,
                        cycles,
                        leap,
                    }));
                }
                None if mistake.is_some() => {}
                None => {
                    mistake =
                        Some(format!(":{number}: this is not a time, a stream and three numbers"))
                }
            }
        }
        mistake.map_or(Ok(()), Err)
    }

    async fn anchor(&mut self, unit: usize, rows: &[Row]) {
        let name = self.name_of(unit);
        if rows.is_empty() {
            if self.first_time(unit).await.is_some_and(|time| !time.is_date()) {
                let cause =
                    "hw-bridge leaves them in `.hw-bridge` when it captures from a live link";
                self.result
                    .warnings
                    .push(format!("{name}: there are no arrival times to anchor it by; {cause}"));
            }
            return;
        }
        add_leaps(Arc::make_mut(&mut self.result.set), rows);
        let (set, pivot) =
            (self.result.set.clone(), self.first_time(unit).await.unwrap_or_default());
        let (mut by_clock, mut classes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for row in rows {
            let schema = &set.traces[set.streams[row.stream].trace].schema;
            let Some(class) =
                *classes.entry(row.stream).or_insert_with(|| class_of(&set, row.stream))
            else {
                continue;
            };
            let (metadata, cycles) =
                (schema.metadata(), row.cycles.saturating_add(row.leap.hidden));
            let time = schema.nanos(class as u32, Cycles(cycles));
            if let Some((clock, own)) = metadata.streams[class].clock.zip(time) {
                let bounds = by_clock.entry(&*metadata.clocks[clock].name).or_default();
                bounds.push(Bound { own, other: row.host });
            }
        }
        for (clock, bounds) in by_clock {
            let Some(fit) = fit(pivot, &bounds, &[]) else { continue };
            self.retime(&self.units[unit].traces.clone(), Some(clock), fit.retiming);
            self.result.placements.push(Placement::new(
                name.clone(),
                Method::Arrivals,
                bounds.len(),
                &fit,
            ));
            if fit.is_too_steep {
                self.result.warnings.push(format!(
                    "{name}: its clock and the host's differ in rate by over 10%, which is not mended; \
                     the frequency in its metadata is wrong, or its bytes were not sent as they arose"
                ));
            }
        }
    }
}

fn parse(line: &str) -> Option<(&str, [u64; 4])> {
    let mut cells = line.split('\t');
    let (host, name) = (cells.next()?.parse().ok()?, cells.next()?);
    let mut number = || cells.next()?.parse().ok();
    Some((name, [host, number()?, number()?, number()?]))
}

/// The index of a stream's class, whose id is in the name of its file.
fn class_of(set: &TraceSet, stream: usize) -> Option<usize> {
    let classes = &set.traces[set.streams[stream].trace].schema.metadata().streams;
    let id = set.stream_file(stream).name().split('_').nth(1).and_then(|id| id.parse().ok());
    classes.iter().position(|class| Some(class.id) == id).or((classes.len() == 1).then_some(0))
}

/// Wraps that a whole trace lacks only move its start.
fn lacks_wraps(set: &TraceSet, one: &Row, other: &Row) -> bool {
    one.leap.hidden != other.leap.hidden
        && set.streams[one.stream].trace == set.streams[other.stream].trace
}

fn add_leaps(set: &mut TraceSet, rows: &[Row]) {
    let mut by_stream = BTreeMap::<_, Vec<_>>::new();
    rows.iter().for_each(|row| by_stream.entry(row.stream).or_default().push(row.leap));
    for (stream, mut leaps) in by_stream {
        leaps.sort_by_key(|leap| leap.offset);
        leaps.dedup_by_key(|leap| leap.hidden);
        if leaps.iter().any(|leap| leap.hidden > 0) {
            set.leaps.resize(set.streams.len(), None);
            set.leaps[stream] = Some(leaps.into());
        }
    }
}
