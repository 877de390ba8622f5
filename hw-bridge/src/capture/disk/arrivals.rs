//! `arrivals.tsv`, which sets the clocks of a trace against the host's. `docs/capture.md` has its format.

use super::directory::TraceDirectory;
use ctf_capture::{Accepted, ClockContext, StreamKey};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

const FILE: &str = "arrivals.tsv";
const HEADING: &str = "host_ns\tstream\tcycles\toffset\thidden\n";
/// A stream gets a row for each such stretch of the host's time.
const SPACING: Duration = Duration::from_secs(1);
/// In the first of them it gets more, so that a short capture has some to choose from.
const EARLY_SPACING: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
struct PendingArrival {
    stream: StreamKey,
    host: Duration,
    cycles: u64,
    offset: u64,
    hidden: i64,
    /// The offset, in the stream's file, of the bytes that arrived.
    place: u64,
}

struct StreamArrivals {
    name: String,
    first_arrival: Duration,
    /// The latest value of `hidden`, and the offset from which it holds.
    hidden: (i64, u64),
    /// The least delayed row of the current stretch, and when that stretch ends.
    best: Option<(PendingArrival, Duration)>,
}

pub struct ArrivalWriter {
    directory: TraceDirectory,
    streams: BTreeMap<StreamKey, StreamArrivals>,
    /// The rows that are yet to be written. A flight recorder keeps all, to rewrite the file.
    rows: Vec<PendingArrival>,
    written_rows: usize,
    /// Whether it is a flight recorder's, whose streams lose their first bytes.
    forgets: bool,
    needs_rewriting: bool,
}

impl ArrivalWriter {
    pub fn new(directory: TraceDirectory, forgets: bool) -> Self {
        let (streams, rows, written_rows) = Default::default();
        Self { directory, streams, rows, written_rows, forgets, needs_rewriting: true }
    }

    /// Takes the bytes that go at the offset `place` of the file that `name` gives.
    pub fn note(
        &mut self,
        accepted: &Accepted<'_>,
        timing: ClockContext,
        place: u64,
        name: impl FnOnce() -> String,
    ) {
        let Some((host, hertz)) = accepted.arrived.zip(timing.hertz) else { return };
        let stream = self.streams.entry(accepted.stream).or_insert_with(|| StreamArrivals {
            name: name(),
            first_arrival: host,
            hidden: (0, 0),
            best: None,
        });
        let has_changed = accepted.stamps.hidden != stream.hidden.0;
        if has_changed {
            stream.hidden = (accepted.stamps.hidden, place);
        }
        let (cycles, (hidden, offset)) = (accepted.stamps.last.0, stream.hidden);
        let row = PendingArrival { stream: accepted.stream, host, cycles, offset, hidden, place };
        let ended = stream.best.take_if(|(_, end)| has_changed || host >= *end);
        self.rows.extend(ended.map(|(row, _)| row));
        match &mut stream.best {
            None if has_changed => self.rows.push(row),
            None => {
                let is_early = host < stream.first_arrival + SPACING;
                stream.best = Some((row, host + if is_early { EARLY_SPACING } else { SPACING }));
            }
            Some((best, _)) => {
                let counted = cycles.saturating_sub(best.cycles) as f64 / hertz as f64;
                if host.saturating_sub(best.host).as_secs_f64() < counted {
                    *best = row;
                }
            }
        }
    }

    /// A stream's file has lost its first `bytes`, and with them wraps of this many `cycles`.
    pub fn forget(&mut self, key: StreamKey, bytes: u64, cycles: u64) {
        let Some(stream) = self.streams.get_mut(&key) else { return };
        let keep = |row: &mut PendingArrival| {
            let is_kept = row.place >= bytes;
            *row = PendingArrival {
                cycles: row.cycles.saturating_sub(cycles),
                offset: row.offset.saturating_sub(bytes),
                hidden: row.hidden.saturating_add_unsigned(cycles),
                place: row.place.saturating_sub(bytes),
                ..*row
            };
            is_kept
        };
        self.rows.retain_mut(|row| row.stream != key || keep(row));
        stream.best.take_if(|(row, _)| !keep(row));
        let (hidden, offset) = stream.hidden;
        stream.hidden = (hidden.saturating_add_unsigned(cycles), offset.saturating_sub(bytes));
        self.needs_rewriting = true;
    }

    pub fn flush(&mut self) {
        let is_whole = std::mem::take(&mut self.needs_rewriting);
        let mut text = String::from(if is_whole { HEADING } else { "" });
        let first = if is_whole { 0 } else { self.written_rows };
        for PendingArrival { stream, host, cycles, offset, hidden, .. } in &self.rows[first..] {
            let (host, name) = (host.as_nanos(), &self.streams[stream].name);
            writeln!(text, "{host}\t{name}\t{cycles}\t{offset}\t{hidden}").ok();
        }
        if !self.forgets {
            self.rows.clear();
        }
        self.written_rows = self.rows.len();
        // The streams' own writes will tell of a full disk.
        if is_whole {
            self.directory.replace(&self.directory.private(FILE), text.as_bytes()).ok();
        } else if !text.is_empty() {
            self.directory.append(FILE, text.as_bytes());
        }
    }

    /// Writes the rows of the last stretches too.
    pub fn finish(&mut self) {
        for stream in self.streams.values_mut() {
            self.rows.extend(stream.best.take().map(|(row, _)| row));
        }
        self.flush();
    }
}
