//! A picture in more detail than the record has, from reading the events again.
//!
//! Whatever is at least a grain long is in the record as it was. The rest lies within a grain of the
//! window, so a replay of that much finds it whole.

use super::digest::{Entry, Samples, Ticks};
use super::lanes::{LaneId, ROWS, Sink, Span, Time, Values};
use super::picture::{Picture, Sketch, Window, add, loss_boxes, paint};
use super::run::{Run, Witness};
use super::{Analysis, Frame};
use ctf_read::{Computation, Index, Job, Request};

/// The job of drawing a picture that is exact to the pixel.
pub struct Closeup {
    run: Run,
    easel: Easel,
    /// For each lane, what is long enough to be taken from the record.
    long: Vec<Sketch>,
    losses: Vec<f64>,
}

struct Easel {
    window: Window,
    grain: Time,
    /// By a lane's id, its place in `sketches`.
    places: Vec<Option<usize>>,
    /// With the end of the last span of each row.
    sketches: Vec<(Sketch, [Option<Time>; ROWS as usize])>,
}

impl Closeup {
    pub fn new(analysis: &Analysis, index: &Index, frame: &Frame<'_>) -> Self {
        let (window, record) = (analysis.window(frame), &analysis.pass.record);
        let (grain, lanes) =
            (record.grain.max(window.pixel), analysis.shared().names().lanes.len());
        let mut easel = Easel { window, grain, places: vec![None; lanes], sketches: Vec::new() };
        let long = |(place, &lane): (usize, &u32)| {
            let mut long = Sketch::of(record, LaneId(lane), window, &mut false);
            long.rows.iter_mut().for_each(|row| row.retain(|entry| entry.length() >= grain));
            let before = record
                .lanes
                .get(lane as usize)
                .and_then(|its| its.samples.before(window.begin - grain));
            let samples = before.copied().into_iter().collect();
            easel.places.get_mut(lane as usize).into_iter().for_each(|its| *its = Some(place));
            easel.sketches.push((Sketch { samples, ..Sketch::default() }, [None; ROWS as usize]));
            long.with_unfinished(analysis.state(), LaneId(lane), window)
        };
        let long = frame.lanes.iter().enumerate().map(long).collect();
        let run = analysis.replay(
            index,
            window.begin - 2 * grain,
            (window.end + grain).min(analysis.state().now),
        );
        Self { run, easel, long, losses: loss_boxes(&analysis.pass.gaps, window) }
    }

    /// The result, once there is no request.
    pub fn picture(&self) -> Picture {
        let join = |((short, _), long): (&(Sketch, _), &Sketch)| {
            let mut sketch = Sketch {
                ticks: short.ticks.clone(),
                samples: short.samples.clone(),
                rows: short.rows.clone(),
            };
            for (row, entries) in (0..).zip(&long.rows) {
                let row = sketch.row(row);
                row.extend(entries);
                row.sort_by_key(|entry| (entry.begin, entry.end));
            }
            sketch
        };
        let sketches: Vec<_> = self.easel.sketches.iter().zip(&self.long).map(join).collect();
        let picture = paint(&sketches, self.easel.window, &self.run.shared.names().symbols);
        Picture { losses: self.losses.clone(), ..picture }
    }
}

impl Easel {
    #[inline]
    fn place_of(&self, lane: LaneId) -> Option<usize> {
        *self.places.get(lane.index())?
    }
}

impl Sink for Easel {
    fn span(&mut self, span: &Span) {
        let Some(place) = self.place_of(span.lane).filter(|_| span.row < ROWS) else { return };
        let (Window { begin, end, pixel }, (sketch, ends)) =
            (self.window, &mut self.sketches[place]);
        let entry = Entry::of(span, ends[usize::from(span.row)].replace(span.end));
        if entry.length() < self.grain && entry.begin <= end && entry.end >= begin {
            add(sketch.row(span.row), entry, pixel);
        }
    }

    #[inline]
    fn tick(&mut self, lane: LaneId, time: Time) {
        let Window { begin, end, pixel } = self.window;
        if let Some(place) = self.place_of(lane).filter(|_| (begin..=end).contains(&time)) {
            add(&mut self.sketches[place].0.ticks, Entry::at(time, Ticks(1)), pixel);
        }
    }

    fn values(&mut self, lane: LaneId, time: Time, values: Values) {
        let Window { begin, end, pixel } = self.window;
        let Some(place) = self.place_of(lane).filter(|_| time <= end) else { return };
        let (samples, entry) =
            (&mut self.sketches[place].0.samples, Entry::at(time, Samples(1, values)));
        match samples.last() {
            Some(last) if time < begin && last.end > time => {}
            _ if time < begin => *samples = vec![entry],
            Some(last) if last.end < begin => samples.push(entry),
            _ => add(samples, entry, pixel),
        }
    }
}

impl Witness for Easel {}

impl Computation for Closeup {
    fn request(&mut self) -> Option<Request> {
        self.run.request(&mut self.easel)
    }

    fn progress(&self) -> (u64, u64) {
        self.run.reader.progress()
    }
}

impl Job for Closeup {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.run.reader.fill(read);
    }
}
