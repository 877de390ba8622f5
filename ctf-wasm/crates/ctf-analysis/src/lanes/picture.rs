//! What some lanes look like in a range of time.

use super::digest::{Content, Digest, Entry, Samples, Spans, Ticks};
use super::gaps::{Gap, Gaps};
use super::record::Record;
use super::unfinished::Unfinished;
use ctf_model::analyzer::Time;
use ctf_model::names::{LaneId, Symbol, Symbols};
use std::collections::HashMap;

/// The numbers in a box: its begin and its end in nanoseconds from the picture's begin, and how many
/// things it stands for. The other three depend on the lane:
///
/// | Lane | Has |
/// |---|---|
/// | Line | The lowest value, the highest, and the last |
/// | States, spans | The index of its label; its tone + 8 if it lacks its begin + 16 if its end; its busy time |
/// | Losses | Events, packets and bytes. Its count is the index of the track instead |
pub const BOX: usize = 6;

/// Boxes that are at least about a pixel apart, unless one is longer than a pixel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// For each lane that was asked for, the boxes of each row. A line starts with its value before.
    pub lanes: Vec<Vec<Vec<f64>>>,
    pub labels: Vec<String>,
    pub losses: Vec<f64>,
    /// Whether a [`Closeup`](super::Closeup) would show more.
    pub is_rough: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Window {
    pub begin: Time,
    pub end: Time,
    pub pixel: Time,
}

/// The entries of one lane.
#[derive(Default)]
pub(super) struct Sketch {
    pub ticks: Vec<Entry<Ticks>>,
    pub samples: Vec<Entry<Samples>>,
    pub rows: Vec<Vec<Entry<Spans>>>,
}

pub(super) fn add<C: Content>(entries: &mut Vec<Entry<C>>, entry: Entry<C>, pixel: Time) {
    if !entries.last_mut().is_some_and(|last| last.absorb(&entry, pixel)) {
        entries.push(entry);
    }
}

impl Sketch {
    /// It notes whether the record `is_rough` there.
    pub fn of(record: &Record, lane: LaneId, window: Window, is_rough: &mut bool) -> Self {
        let mut sketch = Self::default();
        if let Some(its) = record.lanes.get(lane.index()) {
            sketch.ticks = gather(&its.ticks, window, is_rough);
            sketch.samples = its.samples.before(window.begin).copied().into_iter().collect();
            sketch.samples.extend(gather(&its.samples, window, is_rough));
            sketch.rows = its.rows.iter().map(|row| gather(row, window, is_rough)).collect();
        }
        sketch
    }

    /// Adds what is under way.
    pub fn with_unfinished(
        mut self,
        unfinished: &Unfinished,
        lane: LaneId,
        window: Window,
    ) -> Self {
        for span in unfinished.in_lane(lane) {
            let row = self.row(span.row);
            row.extend(
                (span.begin.time <= window.end && span.end >= window.begin)
                    .then(|| Entry::of(span, None)),
            );
        }
        self
    }

    pub fn row(&mut self, row: u8) -> &mut Vec<Entry<Spans>> {
        self.rows.resize_with(self.rows.len().max(usize::from(row) + 1), Vec::new);
        &mut self.rows[usize::from(row)]
    }
}

fn gather<C: Content>(digest: &Digest<C>, window: Window, is_rough: &mut bool) -> Vec<Entry<C>> {
    let mut entries = Vec::new();
    for entry in digest.within(window.begin, window.end, window.pixel) {
        *is_rough |= entry.content.count() > 1 && entry.length() / C::ROUGH_PIXELS >= window.pixel;
        add(&mut entries, *entry, window.pixel);
    }
    entries
}

pub(super) fn loss_boxes(gaps: &Gaps, Window { begin, end, pixel }: Window) -> Vec<f64> {
    let mut boxes = Vec::new();
    for (track, its) in gaps.tracks.iter().enumerate() {
        let mut gaps: Vec<Gap> =
            its.gaps.iter().filter(|gap| gap.begin <= end && gap.end >= begin).copied().collect();
        gaps.dedup_by(|later, gap| {
            (later.end - gap.begin < pixel).then(|| gap.absorb(later)).is_some()
        });
        for Gap { begin: first, end: last, loss, .. } in gaps {
            boxes.extend([(first - begin) as f64, (last - begin) as f64, track as f64]);
            boxes.extend(
                [loss.lost_events, loss.lost_packets, loss.skipped_bytes].map(|count| count as f64),
            );
        }
    }
    boxes
}

pub(super) fn paint(sketches: &[Sketch], window: Window, symbols: &Symbols) -> Picture {
    let (mut labels, mut indexes) = (Vec::new(), HashMap::<Symbol, usize>::new());
    let mut span = |spans: &Spans| {
        let label = *indexes.entry(spans.label).or_insert_with(|| {
            labels.push(symbols.text(spans.label));
            labels.len() - 1
        });
        let look =
            spans.tone as u8 + 8 * u8::from(spans.lacks_begin) + 16 * u8::from(spans.lacks_end);
        [label as f64, look.into(), spans.busy.into()]
    };
    let lane = |sketch: &Sketch| {
        let mut rows: Vec<_> =
            sketch.rows.iter().map(|row| boxes(row, window, &mut span)).collect();
        if !sketch.ticks.is_empty() {
            rows.push(boxes(&sketch.ticks, window, |_| [0.0; 3]));
        } else if !sketch.samples.is_empty() {
            rows.push(boxes(&sketch.samples, window, |Samples(_, it)| {
                [it.lowest, it.highest, it.last]
            }));
        }
        rows
    };
    let lanes = sketches.iter().map(lane).collect();
    Picture { lanes, labels, ..Picture::default() }
}

fn boxes<C: Content>(
    entries: &[Entry<C>],
    window: Window,
    mut rest: impl FnMut(&C) -> [f64; 3],
) -> Vec<f64> {
    let numbers = |Entry { begin, end, content }: &Entry<C>| -> [f64; BOX] {
        let ([a, b, c], count) = (rest(content), content.count().into());
        [(begin - window.begin) as f64, (end - window.begin) as f64, count, a, b, c]
    };
    entries.iter().flat_map(numbers).collect()
}
