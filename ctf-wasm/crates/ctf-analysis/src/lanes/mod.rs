//! The analyzer that keeps what is to be drawn.
//!
//! A [`LaneAnalysis`] reads all events once, in the order of time. It keeps a record of each lane
//! in bounded memory, and snapshots of what was under way. A [`Picture`] comes from the record at
//! once. A [`DetailPass`] and a [`RangeStatistics`] read the events again, from a snapshot.

mod activity;
mod builder;
mod detail_pass;
mod digest;
mod gaps;
mod picture;
mod range_statistics;
mod record;
mod unfinished;

pub use detail_pass::DetailPass;
pub use picture::{BOX, Picture};
pub use range_statistics::RangeStatistics;

use crate::statistics::{Statistics, report};
use activity::ActivityLanes;
use builder::LaneBuilder;
use ctf_model::analyzer::Time;
use ctf_model::driver::Pass;
use ctf_model::names::{Lane, LaneId, LaneKind, Names};
use ctf_model::rules::RulesError;
use ctf_read::{Host, Index, Job, Nanos, Selection, Watermark};
use digest::Mergeable;
use picture::{LaneEntries, PixelWindow};
use serde::Serialize;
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
    /// Whether each stream and each class gets a lane.
    pub has_activity: bool,
    /// Its memory.
    pub budget: Budget,
}

/// A lane that has something in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LaneInfo {
    /// What a [`Viewport`] calls it.
    pub id: u32,
    /// The heading that it is under.
    pub group: String,
    /// Its own name.
    pub title: String,
    /// A number that the lanes of one thread or CPU share.
    pub subject: u32,
    /// What it shows.
    pub kind: LaneKind,
    /// The rows that its spans take.
    pub rows: u32,
    /// The events, values or spans in it.
    pub count: f64,
    /// The time of its spans and states, without waiting and idling.
    pub busy_ns: f64,
    /// Whether it is an idle thread's.
    pub is_idle: bool,
    /// In a stream's lane, the index of the track.
    pub track: Option<u32>,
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
        self.names().is_abridged()
    }

    /// The lanes that have anything in them, in the order in which they turned up.
    pub fn lanes(&self) -> Vec<LaneInfo> {
        let names = self.names();
        let (unfinished, mut tracks) =
            (UnfinishedSpans::of(&self.pass.driver, &names), vec![None; names.lanes.len()]);
        for (track, lane) in
            self.builder.activity.iter().flat_map(|activity| &activity.tracks).enumerate()
        {
            tracks[lane.index()] = Some(track);
        }
        let info = |((id, lane), track): ((u32, &Lane), Option<usize>)| {
            let (rows, count, busy_ns) = self.extent_of(LaneId(id), &unfinished);
            let has_losses =
                track.is_some_and(|track| !self.builder.gaps.tracks[track].gaps.is_empty());
            (count > 0.0 || has_losses).then(|| LaneInfo {
                id,
                group: names.symbols.text(lane.group),
                title: names.symbols.text(lane.title),
                subject: lane.title.0,
                kind: lane.kind,
                rows,
                count,
                busy_ns,
                is_idle: names.stands_for_idle(lane.title),
                track: track.map(|track| track as u32),
            })
        };
        (0..).zip(&names.lanes).zip(tracks).filter_map(info).collect()
    }

    /// Its rows, the things in it, and their busy time.
    fn extent_of(&self, lane: LaneId, unfinished: &UnfinishedSpans) -> (u32, f64, f64) {
        let record = self.builder.record.lanes.get(lane.index());
        let rows = record.iter().flat_map(|lane| (0..).zip(&lane.rows));
        let finished = rows.filter_map(|(index, row)| Some((index, row.whole()?.content)));
        let unfinished = unfinished
            .in_lane(lane)
            .map(|span| (span.row.into(), digest::DigestEntry::of(span, None).content));
        let points = record.map_or(0, |lane| {
            let ticks = lane.ticks.whole().map(|all| all.content.count());
            ticks.or(lane.samples.whole().map(|all| all.content.count())).unwrap_or(0)
        });
        let (mut rows, mut count, mut busy) = (1, f64::from(points), 0.0);
        for (row, spans) in finished.chain(unfinished) {
            rows = u32::max(rows, row + 1);
            count += f64::from(spans.count);
            busy += f64::from(spans.busy);
        }
        (rows, count, busy)
    }

    /// A picture from the record alone. Its cost depends on the pixels, and not on the events.
    pub fn picture(&self, viewport: &Viewport<'_>) -> Picture {
        let (window, mut is_rough) = (self.window(viewport), false);
        let names = self.names();
        let unfinished = UnfinishedSpans::of(&self.pass.driver, &names);
        let contents = |&lane| {
            let contents =
                LaneEntries::of(&self.builder.record, LaneId(lane), window, &mut is_rough);
            contents.with_unfinished(&unfinished, LaneId(lane), window)
        };
        let lane_entries: Vec<_> = viewport.lanes.iter().map(contents).collect();
        let picture = picture::paint(&lane_entries, window, &names.symbols);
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
