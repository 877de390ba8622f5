//! What some lanes look like in a range of time.

use super::derived::{Derived, can_replay};
use super::digest::{Digest, DigestEntry, Mergeable, SampleRange, Spans, Ticks};
use super::gaps::{Gaps, LossRange};
use super::record::LaneRecords;
use super::unfinished::UnfinishedSpans;
use ctf_model::analyzer::Time;
use ctf_model::names::{LaneId, Names, Symbol, grown};
use std::collections::HashMap;

/// The numbers in a box: its begin and its end in nanoseconds from the picture's begin, and how many
/// things it stands for. The other three depend on the lane:
///
/// | Lane | Has |
/// |---|---|
/// | Line | The lowest value, the highest, and the last |
/// | States, spans | The index of its label; its style + 8 if it lacks its begin + 16 if its end; its busy time |
/// | Losses | Events, packets and bytes. Its count is the index of the track instead |
pub const BOX: usize = 6;

/// Boxes that are at least about a pixel apart, unless one is longer than a pixel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// For each lane that was asked for, the boxes of each row. A line starts with its value before.
    pub lanes: Vec<Vec<Vec<f64>>>,
    /// The texts that boxes refer to by index.
    pub labels: Vec<String>,
    /// A box for each loss, or for several that are close.
    pub losses: Vec<f64>,
    /// Whether a [`DetailPass`](super::DetailPass) would show more.
    pub is_rough: bool,
}

#[derive(Clone, Copy)]
pub(super) struct PixelWindow {
    pub begin: Time,
    pub end: Time,
    pub pixel: Time,
}

/// The entries of one lane.
#[derive(Clone, Default)]
pub(super) struct LaneEntries {
    /// Whether its labels are the numbers of threads.
    pub has_holders: bool,
    pub ticks: Vec<DigestEntry<Ticks>>,
    pub samples: Vec<DigestEntry<SampleRange>>,
    pub rows: Vec<Vec<DigestEntry<Spans>>>,
}

pub(super) fn add<C: Mergeable>(
    entries: &mut Vec<DigestEntry<C>>,
    entry: DigestEntry<C>,
    pixel: Time,
) {
    if !entries.last_mut().is_some_and(|last| last.absorb(&entry, pixel)) {
        entries.push(entry);
    }
}

impl LaneEntries {
    /// A lane's entries in `window`. It sets `is_rough` if the record is too coarse there.
    pub fn of(
        record: &LaneRecords,
        lane: LaneId,
        window: PixelWindow,
        is_rough: &mut bool,
    ) -> Self {
        let has_holders = matches!(Derived::of(lane), Some(Derived::Holder(_)));
        let mut contents = Self { has_holders, ..Self::default() };
        let is_rough = if can_replay(lane) { is_rough } else { &mut false };
        if let Some(digests) = record.lane(lane) {
            contents.ticks = gather(&digests.ticks, window, is_rough);
            contents.samples = digests.samples.before(window.begin).copied().into_iter().collect();
            contents.samples.extend(gather(&digests.samples, window, is_rough));
            contents.rows = digests.rows.iter().map(|row| gather(row, window, is_rough)).collect();
        }
        contents
    }

    /// Adds what is under way.
    pub fn with_unfinished(
        mut self,
        unfinished: &UnfinishedSpans,
        lane: LaneId,
        window: PixelWindow,
    ) -> Self {
        for span in unfinished.in_lane(lane) {
            let row = self.row(span.row);
            row.extend(
                (span.begin.time <= window.end && span.end >= window.begin)
                    .then(|| DigestEntry::of(span, None)),
            );
        }
        self
    }

    pub fn row(&mut self, row: u8) -> &mut Vec<DigestEntry<Spans>> {
        grown(&mut self.rows, row.into())
    }
}

fn gather<C: Mergeable>(
    digest: &Digest<C>,
    window: PixelWindow,
    is_rough: &mut bool,
) -> Vec<DigestEntry<C>> {
    let mut entries = Vec::new();
    for entry in digest.within(window.begin, window.end, window.pixel) {
        *is_rough |= entry.content.count() > 1 && entry.length() / C::ROUGH_PIXELS >= window.pixel;
        add(&mut entries, *entry, window.pixel);
    }
    entries
}

pub(super) fn loss_boxes(gaps: &Gaps, PixelWindow { begin, end, pixel }: PixelWindow) -> Vec<f64> {
    let mut boxes = Vec::new();
    for (track, track_gaps) in gaps.tracks.iter().enumerate() {
        let mut gaps: Vec<LossRange> = track_gaps
            .gaps
            .iter()
            .filter(|gap| gap.begin <= end && gap.end >= begin)
            .copied()
            .collect();
        gaps.dedup_by(|later, gap| {
            (later.end - gap.begin < pixel).then(|| gap.absorb(later)).is_some()
        });
        for LossRange { begin: first, end: last, loss, .. } in gaps {
            boxes.extend([(first - begin) as f64, (last - begin) as f64, track as f64]);
            boxes.extend(
                [loss.lost_events, loss.lost_packets, loss.skipped_bytes].map(|count| count as f64),
            );
        }
    }
    boxes
}

pub(super) fn paint(lane_entries: &[LaneEntries], window: PixelWindow, names: &Names) -> Picture {
    let (mut labels, mut indexes) = (Vec::new(), HashMap::<Symbol, usize>::new());
    let mut span = |spans: &Spans, is_holder: bool| {
        let label =
            if is_holder { names.threads[spans.label.0 as usize].symbol } else { spans.label };
        let label = *indexes.entry(label).or_insert_with(|| {
            labels.push(names.symbols.text(label));
            labels.len() - 1
        });
        let look =
            spans.style as u8 + 8 * u8::from(spans.lacks_begin) + 16 * u8::from(spans.lacks_end);
        [label as f64, look.into(), spans.busy.into()]
    };
    let lane = |contents: &LaneEntries| {
        let mut rows: Vec<_> = contents
            .rows
            .iter()
            .map(|row| boxes(row, window, |its| span(its, contents.has_holders)))
            .collect();
        if !contents.ticks.is_empty() {
            rows.push(boxes(&contents.ticks, window, |_| [0.0; 3]));
        } else if !contents.samples.is_empty() {
            rows.push(boxes(&contents.samples, window, |SampleRange(_, it)| {
                [it.lowest, it.highest, it.last]
            }));
        }
        rows
    };
    let lanes = lane_entries.iter().map(lane).collect();
    Picture { lanes, labels, ..Picture::default() }
}

fn boxes<C: Mergeable>(
    entries: &[DigestEntry<C>],
    window: PixelWindow,
    mut rest: impl FnMut(&C) -> [f64; 3],
) -> Vec<f64> {
    let numbers = |DigestEntry { begin, end, content }: &DigestEntry<C>| -> [f64; BOX] {
        let ([a, b, c], count) = (rest(content), content.count().into());
        [(begin - window.begin) as f64, (end - window.begin) as f64, count, a, b, c]
    };
    entries.iter().flat_map(numbers).collect()
}
