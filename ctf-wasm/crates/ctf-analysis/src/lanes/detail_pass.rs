//! A picture in more detail than the record has, from reading the events again.
//!
//! Whatever is at least a grain long is in the record as it was. The rest lies within a grain of the
//! window, so a replay of that much finds it whole.

use super::activity::ActivityLanes;
use super::derived::{Derived, as_drawn, can_replay, draw_level, draw_queue, in_handler_lane};
use super::digest::{DigestEntry, SampleRange, Ticks};
use super::picture::{LaneEntries, Picture, PixelWindow, add, loss_boxes, paint};
use super::{LaneAnalysis, Viewport};
use ctf_model::analyzer::{
    Analyzer, EventInfo, GapEnds, Priority, QueueUse, ROWS, Span, Time, ValueRange,
};
use ctf_model::driver::Pass;
use ctf_model::names::{CpuId, LaneId, ThreadId};
use ctf_read::{Host, Index, Job};
use std::sync::Arc;
use std::task::{Poll, ready};

/// The job of drawing a picture that is exact to the pixel.
pub struct DetailPass {
    pass: Pass,
    canvas: DetailCanvas,
    /// For each lane, what is long enough to be taken from the record.
    long: Vec<LaneEntries>,
    losses: Vec<f64>,
    /// Once the model is beyond this time, it has reported every short span.
    last: Time,
}

struct DetailCanvas {
    window: PixelWindow,
    grain: Time,
    /// The time that the analysis has reached. It treats a span that ends later as unfinished.
    watermark: Time,
    activity: Option<Arc<ActivityLanes>>,
    /// By a lane's id, its place in `lane_entries`.
    places: Vec<Option<usize>>,
    derived_places: Vec<(LaneId, usize)>,
    now: Time,
    /// The short entries of each lane, with the end of the last span of each row.
    lane_entries: Vec<(LaneEntries, [Option<Time>; ROWS as usize])>,
}

impl DetailPass {
    /// It reads from the last snapshot that `analysis` has before the range.
    pub fn new(analysis: &LaneAnalysis, index: &Index, viewport: &Viewport<'_>) -> Self {
        let (window, record) = (analysis.window(viewport), &analysis.builder.record);
        let (grain, lanes) = (record.grain.max(window.pixel), analysis.names().lanes.len());
        let (unfinished, activity) =
            (analysis.unfinished(&analysis.names()), analysis.builder.activity.clone());
        let mut canvas = DetailCanvas {
            window,
            grain,
            watermark: analysis.pass.driver.model.now,
            activity,
            places: vec![None; lanes],
            derived_places: Vec::new(),
            now: Time::MIN,
            lane_entries: Vec::new(),
        };
        let long = |(place, &lane): (usize, &u32)| {
            let mut long = LaneEntries::of(record, LaneId(lane), window, &mut false);
            long.rows.iter_mut().for_each(|row| row.retain(|entry| entry.length() >= grain));
            let before =
                record.lane(LaneId(lane)).and_then(|its| its.samples.before(window.begin - grain));
            let mut samples = before.copied().into_iter().collect();
            match canvas.places.get_mut(lane as usize) {
                Some(slot) => *slot = Some(place),
                None if can_replay(LaneId(lane)) => {
                    canvas.derived_places.push((LaneId(lane), place))
                }
                None => samples = std::mem::take(&mut long.samples),
            }
            let short =
                LaneEntries { samples, has_holders: long.has_holders, ..LaneEntries::default() };
            canvas.lane_entries.push((short, [None; ROWS as usize]));
            long.with_unfinished(&unfinished, LaneId(lane), window)
        };
        let long = viewport.lanes.iter().enumerate().map(long).collect();
        let (pass, losses) = (
            analysis.replay(index, window.begin - 2 * grain),
            loss_boxes(&analysis.builder.gaps, window),
        );
        Self { pass, last: (window.end + grain).min(canvas.watermark), canvas, long, losses }
    }

    fn picture(&self) -> Picture {
        let join = |((short, _), long): (&(LaneEntries, _), &LaneEntries)| {
            let mut contents = short.clone();
            for (row, entries) in (0..).zip(&long.rows) {
                let row = contents.row(row);
                row.extend(entries);
                row.sort_by_key(|entry| (entry.begin, entry.end));
            }
            contents
        };
        let lane_entries: Vec<_> =
            self.canvas.lane_entries.iter().zip(&self.long).map(join).collect();
        let picture = paint(&lane_entries, self.canvas.window, &self.pass.names());
        Picture { losses: self.losses.clone(), ..picture }
    }
}

impl DetailCanvas {
    #[inline]
    fn place_of(&self, lane: LaneId) -> Option<usize> {
        let derived = || Some(self.derived_places.iter().find(|(its, _)| *its == lane)?.1);
        self.places.get(lane.index()).map_or_else(derived, |&place| place)
    }
}

impl Analyzer for DetailCanvas {
    fn wants_details(&self) -> bool {
        !self.derived_places.is_empty()
    }

    fn interrupt(&mut self, cpu: CpuId, span: &Span) {
        in_handler_lane(cpu, span).iter().for_each(|span| self.span(span));
    }

    fn queue(&mut self, used: QueueUse) {
        draw_queue(used, self.now, self);
    }

    fn priority(&mut self, thread: ThreadId, _: Time, priority: Priority) {
        draw_level(Derived::Priority(thread), self.now, priority.value.into(), self);
    }

    fn span(&mut self, span: &Span) {
        let span = &as_drawn(span);
        let Some(place) = self
            .place_of(span.lane)
            .filter(|_| span.row < ROWS && span.is_drawn() && span.end <= self.watermark)
        else {
            return;
        };
        let (PixelWindow { begin, end, pixel }, (contents, ends)) =
            (self.window, &mut self.lane_entries[place]);
        let entry = DigestEntry::of(span, ends[usize::from(span.row)].replace(span.end));
        if entry.length() < self.grain && entry.begin <= end && entry.end >= begin {
            add(contents.row(span.row), entry, pixel);
        }
    }

    #[inline]
    fn event(&mut self, event: &EventInfo, _: &GapEnds) {
        self.now = event.now;
        let lanes = self.activity.as_ref().and_then(|activity| activity.lanes_of(event));
        lanes.into_iter().flatten().for_each(|lane| self.tick(lane, event.now));
    }

    #[inline]
    fn tick(&mut self, lane: LaneId, time: Time) {
        let PixelWindow { begin, end, pixel } = self.window;
        if let Some(place) = self.place_of(lane).filter(|_| (begin..=end).contains(&time)) {
            add(&mut self.lane_entries[place].0.ticks, DigestEntry::at(time, Ticks(1)), pixel);
        }
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        let PixelWindow { begin, end, pixel } = self.window;
        let Some(place) = self.place_of(lane).filter(|_| time <= end) else { return };
        let (samples, entry) = (
            &mut self.lane_entries[place].0.samples,
            DigestEntry::at(time, SampleRange(1, values)),
        );
        match samples.last() {
            Some(last) if time < begin && last.end > time => {}
            _ if time < begin => *samples = vec![entry],
            Some(last) if last.end < begin => samples.push(entry),
            _ => add(samples, entry, pixel),
        }
    }
}

impl Job for DetailPass {
    type Output = Picture;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let last = self.last;
        ready!(
            self.pass.step_while(&mut self.canvas, host, |pass, _| pass.driver.model.now <= last)
        );
        Poll::Ready(self.picture())
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}
