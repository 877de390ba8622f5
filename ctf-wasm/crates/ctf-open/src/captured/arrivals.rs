//! The times at which a capture's bytes came.

use super::{Folder, read_text, rows};
use ctf_capture::{HiddenWraps, Seam};
use ctf_metadata::Printable;
use ctf_read::{Nanos, Port, TraceSet};
use std::collections::BTreeMap;

/// A row of a capture's arrival times.
pub struct ArrivalRow {
    /// When the bytes came, on the host's clock.
    pub host: Nanos,
    /// The index of their stream.
    pub stream: usize,
    /// The index of the stream's class, if that is known from its file name or the metadata.
    pub class: Option<usize>,
    /// The value of the stream's clock by then, with hidden wraps added.
    pub cycles: u64,
    hidden: HiddenWraps,
}

/// The valid rows of the file with this index, and the first mistake in it.
pub(crate) async fn read_arrivals(
    port: &Port,
    set: &TraceSet,
    folder: &Folder<'_>,
    file: usize,
) -> (Vec<ArrivalRow>, Option<String>) {
    let (text, mistake) = match read_text(port, &set.files, file).await {
        Ok(read) => read,
        Err(cause) => return (Vec::new(), Some(format!(": {}", Printable(&cause.to_string())))),
    };
    let (mut arrivals, mut mistake) = (Vec::new(), mistake.map(|cause| format!(": {cause}")));
    let streams: BTreeMap<_, _> = folder
        .streams
        .iter()
        .map(|(&name, &stream)| (name, (stream, class_of(set, stream))))
        .collect();
    for (number, line) in rows(&text) {
        let Some((name, [host, cycles, offset], hidden)) = parse(line) else {
            mistake.get_or_insert_with(|| {
                format!(":{number}: this is not a time, a stream and three numbers")
            });
            continue;
        };
        arrivals.extend(streams.get(name).map(|&(stream, class)| ArrivalRow {
            host: Nanos(host.into()),
            stream,
            class,
            cycles: cycles.saturating_add_signed(hidden),
            hidden: HiddenWraps { offset, cycles: hidden.try_into().unwrap_or(0) },
        }));
    }
    if !folder.private.contains_key(Seam::FILE) {
        drop_false_wraps(set, &mut arrivals);
    }
    (arrivals, mistake)
}

fn parse(line: &str) -> Option<(&str, [u64; 3], i64)> {
    let mut cells = line.split('\t');
    let (host, name) = (cells.next()?.parse().ok()?, cells.next()?);
    let (cycles, offset) = (cells.next()?.parse().ok()?, cells.next()?.parse().ok()?);
    Some((name, [host, cycles, offset], cells.next()?.parse().ok()?))
}

/// The index of a stream's class, whose id is in the name of its file.
fn class_of(set: &TraceSet, stream: usize) -> Option<usize> {
    let classes = &set.traces[set.streams[stream].trace].schema.metadata().streams;
    let id = set.stream_file(stream).name().split('_').nth(1).and_then(|id| id.parse().ok());
    classes.iter().position(|class| Some(class.id) == id).or((classes.len() == 1).then_some(0))
}

/// A capture with no seams has counted a wrap for each event that was written late.
fn drop_false_wraps(set: &TraceSet, arrivals: &mut [ArrivalRow]) {
    let mut last = BTreeMap::<usize, (Nanos, u64, u64)>::new();
    for row in arrivals {
        let schema = &set.traces[set.streams[row.stream].trace].schema;
        let facts =
            |class: usize| schema.event_period(class as u32).zip(schema.clock(class as u32));
        let Some((period, clock)) = row.class.and_then(facts) else { continue };
        let (host, cycles, false_cycles) =
            last.entry(row.stream).or_insert((row.host, row.cycles, 0));
        let waited =
            (row.host.0 - host.0) as f64 / Nanos::PER_SECOND as f64 * clock.frequency() as f64;
        let periods = (row.cycles.saturating_sub(*cycles) as f64 - waited) / period as f64;
        // Delays alone can look like a few wraps of a short period.
        if period >= clock.frequency() && (periods - periods.round()).abs() < 0.25 {
            *false_cycles =
                false_cycles.saturating_add(period.saturating_mul(periods.round() as u64));
        }
        (*host, *cycles) = (row.host, row.cycles);
        row.cycles = row.cycles.saturating_sub(*false_cycles);
    }
}

/// For a capture with no seams, where only the arrival times show the wraps that silences hid.
pub(super) async fn add_hidden_wraps(
    port: &Port,
    set: &mut TraceSet,
    folder: &Folder<'_>,
    file: usize,
) {
    let mut by_stream = BTreeMap::<_, Vec<_>>::new();
    for row in read_arrivals(port, set, folder, file).await.0 {
        by_stream.entry(row.stream).or_default().push(row.hidden);
    }
    for (stream, mut wraps) in by_stream {
        wraps.sort_by_key(|its| its.offset);
        wraps.dedup_by_key(|its| its.cycles);
        if wraps.iter().any(|its| its.cycles > 0) {
            set.layout_mut(stream).hidden_wraps = Some(wraps.into());
        }
    }
}
