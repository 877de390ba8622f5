//! The analyzer that keeps what is to be drawn.
//!
//! A [`LaneAnalysis`] reads all events once, in the order of time. It keeps a record of each lane
//! in bounded memory, and snapshots of what was under way. A [`Picture`] comes from the record at
//! once. A [`DetailPass`], a [`RangeStatistics`] and the surveys read the events again, from a snapshot.

mod activity;
mod builder;
mod derived;
mod detail_pass;
mod digest;
mod flames;
mod gaps;
mod listing;
mod picture;
mod places;
mod priorities;
mod range_statistics;
mod record;
mod scatter;
mod story;
mod survey;
mod unfinished;

pub use detail_pass::DetailPass;
pub use flames::{Flame, FlameGraph};
pub use listing::{LaneInfo, LaneRole};
pub use picture::{BOX, Picture};
pub use range_statistics::RangeStatistics;
pub use scatter::{Dot, ScatterSubject};
pub use story::{NamedWaking, Story, StoryPass, StorySubject};

use crate::statistics::{Statistics, report};
use activity::ActivityLanes;
use builder::LaneBuilder;
use ctf_model::analyzer::Time;
use ctf_model::driver::Pass;
use ctf_model::names::{LaneId, Names};
use ctf_model::rules::RulesError;
use ctf_read::{Host, Index, Job, Nanos, Selection, Watermark};
use picture::{LaneEntries, PixelWindow};
use std::sync::MutexGuard;
use std::task::Poll;
use unfinished::UnfinishedSpans;

/// What an analysis may keep.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The entries of all lanes together. Each takes 24 to 48 bytes.
    pub entries: usize,
    /// The memory of all snapshots together.
    pub snapshot_bytes: usize,
    /// The events from one snapshot to the next, while memory lasts.
    pub snapshot_spacing: u64,
}

impl Budget {
    /// For all the lanes of a viewer.
    pub const LARGE: Self =
        Self { entries: 1 << 19, snapshot_bytes: 8 << 20, snapshot_spacing: 4096 };
    /// For a plot, or for statistics alone.
    pub const SMALL: Self = Self { entries: 1 << 17, snapshot_bytes: 1 << 20, ..Self::LARGE };
}

/// What a [`LaneAnalysis`] draws, and in how much memory.
#[derive(Clone, Copy, Debug)]
pub struct LaneSettings {
    /// Whether each stream, class, lock, queue and interrupt gets a lane, and the heap.
    pub has_activity: bool,
    /// Its memory.
    pub budget: Budget,
}

/// Some lanes in a range of time.
#[derive(Clone, Copy, Debug)]
pub struct Viewport<'a> {
    /// The time at the left edge.
    pub begin: Nanos,
    /// The time at the right edge.
    pub end: Nanos,
    /// The width.
    pub pixels: usize,
    /// Their [ids](LaneInfo::id).
    pub lanes: &'a [u32],
}

/// The job of analysing all events. What it has found can be asked for at any moment.
pub struct LaneAnalysis {
    pass: Pass,
    builder: LaneBuilder,
    warnings: Vec<RulesError>,
}

impl LaneAnalysis {
    /// Applies `rules`, and the built-in ones unless they say otherwise.
    pub fn new(index: &Index, rules: &str, settings: LaneSettings) -> Result<Self, RulesError> {
        let (pass, warnings) = Pass::with_rules(index, rules)?;
        let start = || ActivityLanes::new(index.traces(), &pass.driver.plan, &mut pass.names());
        let activity = settings.has_activity.then(start);
        Ok(Self {
            builder: LaneBuilder::new(settings.budget, pass.driver.plan.clone(), activity),
            pass,
            warnings,
        })
    }

    /// As [`Reader::follow`](ctf_read::Reader::follow), for traces of the shape that it was made for.
    pub fn follow(&mut self, index: &Index, watermark: Watermark) {
        self.pass.reader.follow(index, Selection::default(), watermark);
        self.pass.is_finished = false;
    }

    /// Whether an event came after later ones, and so was taken for later than it is.
    pub fn is_disordered(&self) -> bool {
        self.pass.is_disordered
    }

    /// The warnings about the rules.
    pub fn warnings(&self) -> &[RulesError] {
        &self.warnings
    }

    /// Whether it has seen all the events that there are so far.
    pub fn is_finished(&self) -> bool {
        self.pass.is_finished
    }

    /// The time of the last event that it has seen.
    pub fn reached(&self) -> Option<Nanos> {
        self.pass.driver.origin().map(|_| self.pass.driver.nanos(self.pass.driver.model.now))
    }

    /// Whether there were too many lanes or labels, so that some are taken together.
    pub fn is_abridged(&self) -> bool {
        self.names().is_abridged() || self.builder.record.is_abridged
    }

    /// A picture from the record alone. Its cost depends on the pixels, and not on the events.
    pub fn picture(&self, viewport: &Viewport<'_>) -> Picture {
        let (window, mut is_rough) = (self.window(viewport), false);
        let names = self.names();
        let unfinished = self.unfinished(&names);
        let contents = |&lane| {
            let contents =
                LaneEntries::of(&self.builder.record, LaneId(lane), window, &mut is_rough);
            contents.with_unfinished(&unfinished, LaneId(lane), window)
        };
        let lane_entries: Vec<_> = viewport.lanes.iter().map(contents).collect();
        let picture = picture::paint(&lane_entries, window, &names);
        Picture { losses: picture::loss_boxes(&self.builder.gaps, window), is_rough, ..picture }
    }

    /// The statistics of all the events that it has seen.
    pub fn statistics(&self) -> Statistics {
        report(&self.pass, &self.builder.tally, &self.pass.driver.extents(), |builder| {
            builder.statistics()
        })
    }

    fn names(&self) -> MutexGuard<'_, Names> {
        self.pass.names()
    }

    fn unfinished(&self, names: &Names) -> UnfinishedSpans {
        UnfinishedSpans::of(&self.pass.driver, names, self.builder.activity.is_some())
    }

    fn window(&self, viewport: &Viewport<'_>) -> PixelWindow {
        let (begin, end) = (
            self.pass.driver.time_of(viewport.begin),
            self.pass.driver.time_of(viewport.end.max(viewport.begin)),
        );
        let pixels = viewport.pixels.clamp(1, ctf_read::Pixels::MOST) as Time;
        PixelWindow { begin, end, pixel: ((end - begin) / pixels).max(1) }
    }

    /// A pass over the events from before `begin`.
    fn replay(&self, index: &Index, begin: Time) -> Pass {
        let snapshots = &self.builder.snapshots;
        self.pass.replay(
            index,
            snapshots[..snapshots.partition_point(|snapshot| snapshot.time() < begin)].last(),
        )
    }

    /// A pass over the events from the one with this number, or from an earlier one.
    fn replay_from_event(&self, index: &Index, event: u64) -> Pass {
        let snapshots = &self.builder.snapshots;
        let earlier = snapshots.partition_point(|snapshot| snapshot.events() <= event);
        self.pass.replay(index, snapshots[..earlier].last())
    }
}

impl Job for LaneAnalysis {
    type Output = ();

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        self.pass.step_while(&mut self.builder, host, |pass, builder| {
            builder.maintain(pass);
            true
        })
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}
