//! The time in nested spans, added up by the spans around each.

use super::LaneAnalysis;
use super::survey::{Survey, SurveyPass};
use ctf_model::analyzer::{Analyzer, Span, SpanEnding, SpanRole, Time};
use ctf_model::driver::Pass;
use ctf_model::names::{LaneId, Names, Symbol, grown};
use ctf_read::{Index, Job, Nanos};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

const MOST_FRAMES: usize = 50_000;

/// The spans of one label that lie in the same others, or a lane with all its spans.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Flame {
    /// The label, or the lane's title.
    pub name: String,
    /// Their time within the range, from begin to end.
    pub total_ns: f64,
    /// Their number.
    pub count: f64,
    /// Those directly inside them, the largest first.
    pub inner: Vec<Flame>,
}

/// The lanes that have spans in a range.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FlameGraph {
    /// The largest first.
    pub lanes: Vec<Flame>,
    /// Whether there were too many different nestings, so that some are left out.
    pub is_abridged: bool,
}

#[derive(Default)]
struct Frame {
    total: Time,
    count: u64,
    inner: Frames,
}

type Frames = BTreeMap<Symbol, Frame>;

/// The spans of one row that have ended, and wait for the one around them to end.
#[derive(Default)]
struct Row {
    frames: Frames,
    first_begin: Time,
}

#[derive(Default)]
struct Flames {
    range: (Time, Time),
    lanes: Vec<Vec<Row>>,
    frames: usize,
    is_abridged: bool,
    /// Once the pass has ended, the spans that are under way.
    open: Option<Vec<Span>>,
}

impl LaneAnalysis {
    /// The job of adding up the spans in a range. One that lacks an end or crosses a gap is left
    /// out, unless it is under way at the range's end and has others inside it.
    pub fn flame_graph(
        &self,
        index: &Index,
        (begin, end): (Nanos, Nanos),
    ) -> impl Job<Output = FlameGraph> + use<> {
        let range = (self.pass.driver.time_of(begin), self.pass.driver.time_of(end.max(begin)));
        let flames = Flames { range, ..Flames::default() };
        SurveyPass::new(self, self.replay(index, range.0), range, flames)
    }
}

/// Returns the number of frames that were in both.
fn merge(frames: &mut Frames, more: impl IntoIterator<Item = (Symbol, Frame)>) -> usize {
    let add = |(label, new): (Symbol, Frame)| match frames.entry(label) {
        Entry::Vacant(place) => {
            place.insert(new);
            0
        }
        Entry::Occupied(known) => {
            let known = known.into_mut();
            known.total = known.total.saturating_add(new.total);
            known.count += new.count;
            1 + merge(&mut known.inner, new.inner)
        }
    };
    more.into_iter().map(add).sum()
}

impl Flames {
    /// What is left in the rows from `first` on lies in no span that counts.
    fn move_to_top(&mut self, lane: LaneId, first: usize) {
        let rows = &mut self.lanes[lane.index()];
        for row in first..rows.len() {
            let orphans = std::mem::take(&mut rows[row].frames);
            self.frames -= merge(&mut rows[0].frames, orphans);
        }
    }

    fn add(&mut self, span: &Span, is_open: bool) {
        let (row, rows) = (usize::from(span.row), grown(&mut self.lanes, span.lane.index()));
        let below = grown(rows, row + 1);
        let has_inner = !below.frames.is_empty() && below.first_begin >= span.begin.time;
        let has_ends = span.ending == SpanEnding::Seen || is_open && has_inner;
        let total = span.end.min(self.range.1) - span.begin.time.max(self.range.0);
        let counts = has_ends && !span.is_uncertain && total >= 0;
        let inner =
            if counts && has_inner { std::mem::take(&mut below.frames) } else { Frames::new() };
        let (own, is_full) = (&mut rows[row], self.frames >= MOST_FRAMES);
        if counts && is_full && inner.is_empty() && !own.frames.contains_key(&span.label) {
            self.is_abridged = true;
        } else if counts {
            if own.frames.is_empty() {
                own.first_begin = span.begin.time;
            }
            self.frames += 1;
            self.frames -= merge(&mut own.frames, [(span.label, Frame { total, count: 1, inner })]);
        }
        self.move_to_top(span.lane, row + 1);
    }
}

impl Analyzer for Flames {
    fn wants_states(&self) -> bool {
        false
    }

    fn span(&mut self, span: &Span) {
        let is_drawn = span.is_drawn() && span.row < ctf_model::analyzer::ROWS;
        if matches!(span.role, SpanRole::Span(_)) && is_drawn && !span.lacks_begin {
            match &mut self.open {
                Some(open) => open.push(*span),
                None => self.add(span, false),
            }
        }
    }
}

fn flame(name: String, count: u64, total: Option<Time>, frames: &Frames, names: &Names) -> Flame {
    let of_frame = |(&label, frame): (&Symbol, &Frame)| {
        flame(names.symbols.text(label), frame.count, Some(frame.total), &frame.inner, names)
    };
    let mut inner: Vec<_> = frames.iter().map(of_frame).collect();
    inner.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
    let sum = || inner.iter().map(|its| its.total_ns).sum();
    Flame {
        name,
        total_ns: total.map_or_else(sum, |total| total as f64),
        count: count as f64,
        inner,
    }
}

impl Survey for Flames {
    type Answer = FlameGraph;

    fn goes_on(&self, now: Time) -> bool {
        now <= self.range.1
    }

    fn near_end(&mut self) {
        self.open = Some(Vec::new());
    }

    fn answer(&mut self, _: &Pass, names: &Names) -> FlameGraph {
        let mut open = self.open.take().unwrap_or_default();
        open.sort_unstable_by_key(|span| Reverse(span.row));
        open.iter().for_each(|span| self.add(span, true));
        let mut lanes = Vec::new();
        for (id, lane) in (0..self.lanes.len() as u32).map(LaneId).zip(&names.lanes) {
            self.move_to_top(id, 1);
            let top = self.lanes[id.index()].first().filter(|row| !row.frames.is_empty());
            lanes.extend(top.map(|Row { frames, .. }| {
                let count = frames.values().map(|frame| frame.count).sum();
                flame(names.symbols.text(lane.title), count, None, frames, names)
            }));
        }
        lanes.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
        FlameGraph { lanes, is_abridged: self.is_abridged }
    }
}
