//! Which window each hit goes in, and when a window is complete.

use super::account::{Firing, WindowAccount};
use super::arguments::{Arguments, nanos};
use super::history::History;
use super::hit::Hit;
use super::outlet::Outlet;
use super::window::{Supplies, Window};
use crate::capture::directory::Directory;
use crate::capture::report::TraceReport;
use anyhow::Result;
use ctf_core::Nanos;
use std::collections::VecDeque;

/// This many of the latest windows still take the packets of a stream that lags.
const OPEN_WINDOWS: usize = 8;
const LISTED_FIRINGS: usize = 16;
/// Hits that overlap make a window longer by this many times its usual length, at most.
const GROWTH: i128 = 4;
/// But a short one may grow by this much, so that a run of hits does not make thousands.
const LEAST_GROWTH: i128 = 10 * Nanos::PER_SECOND as i128;

pub struct Windows {
    directory: Directory,
    pre: i128,
    post: i128,
    growth: i128,
    max_windows: u32,
    max_history: u64,
    /// Of the target, from 1.
    pub run: u32,
    open: VecDeque<Window>,
    /// The end that the latest may grow to.
    furthest: Nanos,
    has_grown: bool,
    closed: Vec<TraceReport>,
    pub count: u32,
    pub matches: u64,
}

impl Windows {
    pub fn new(directory: Directory, arguments: &Arguments) -> Self {
        let post = nanos(arguments.post);
        Self {
            directory,
            pre: nanos(arguments.pre()),
            post,
            growth: (GROWTH * (arguments.reach() + post)).max(LEAST_GROWTH),
            max_windows: arguments.max_windows,
            max_history: arguments.max_history,
            run: 1,
            open: VecDeque::new(),
            furthest: Nanos(0),
            has_grown: false,
            closed: Vec::new(),
            count: 0,
            matches: 0,
        }
    }

    /// Whether there will be no more.
    pub fn has_last(&self) -> bool {
        self.count >= self.max_windows
    }

    /// Whether the last that there will be has all that it can get.
    pub fn are_done(&self) -> bool {
        self.has_last() && self.open.iter().all(|its| !its.account.lacks_end || its.is_full())
    }

    /// Call [`Windows::fill_grown`] after some hits.
    pub fn take(
        &mut self,
        hit: &Hit,
        describe: impl Fn() -> Firing,
        supplies: &mut Supplies<'_>,
    ) -> Result<()> {
        self.matches += u64::from(!hit.is_sequel());
        // A span may never end, and how far it has been read is chance.
        let end =
            if hit.is_open() { hit.end.min(Nanos(hit.begin.0 + self.growth)) } else { hit.end };
        let hit = &Hit { end, ..*hit };
        if hit.is_sequel() {
            self.revise(hit, describe);
            self.stretch_over(hit, supplies.history);
            return Ok(());
        }
        if !self.stretch_over(hit, supplies.history) {
            self.fill_grown(supplies)?;
            return if self.has_last() { Ok(()) } else { self.open(hit, describe(), supplies) };
        }
        if let Some(account) = self.open.back_mut().map(Window::edit_account) {
            account.matches += 1;
            account.fired_by.extend((account.fired_by.len() < LISTED_FIRINGS).then(describe));
        }
        Ok(())
    }

    /// Notes how long a span that was listed as open has become.
    fn revise(&mut self, hit: &Hit, describe: impl Fn() -> Firing) {
        for window in &mut self.open {
            let listed = &window.account.fired_by;
            if listed.iter().all(|its| its.time_ns != hit.begin.0) {
                continue;
            }
            let new = describe();
            let is_same = |old: &&mut Firing| {
                (old.time_ns, &old.trigger, &old.stream) == (new.time_ns, &new.trigger, &new.stream)
            };
            if let Some(old) = window.edit_account().fired_by.iter_mut().find(is_same) {
                *old = new;
            }
        }
    }

    /// Whether the latest window has `hit`, once it is as much longer as it may be.
    fn stretch_over(&mut self, hit: &Hit, history: &History) -> bool {
        let (is_last, end) = (self.has_last(), Nanos(hit.end.0 + self.post));
        let Some(window) = self.open.back_mut() else { return false };
        let reach = window.reach(hit.track);
        if hit.begin < window.begin() || hit.begin.0 - self.pre > reach.0 || window.is_full() {
            return false;
        }
        if end <= window.end() {
            return true;
        }
        // The capture ends with the last window, so only its own span may put that off.
        if is_last && !hit.is_sequel() {
            return hit.end <= reach;
        }
        let can_grow =
            end <= self.furthest && window.bytes < self.max_history && window.can_go_on(history);
        if can_grow {
            let account = window.edit_account();
            (account.end_ns, account.lacks_end, self.has_grown) = (end.0, true, true);
        }
        can_grow
    }

    fn open(&mut self, hit: &Hit, firing: Firing, supplies: &mut Supplies<'_>) -> Result<()> {
        if supplies.outlet.room.is_none() {
            return Ok(());
        }
        if self.open.len() == OPEN_WINDOWS {
            self.hurry(supplies)?;
        }
        self.close_all_but(OPEN_WINDOWS - 1, supplies.outlet)?;
        let directory = self.directory.create_window(self.count + 1, self.run)?;
        self.count += 1;
        supplies.outlet.say(format_args!("Saving {}: {firing}", directory.path().display()));
        let begin = Nanos(hit.begin.0 - self.pre);
        let short = supplies.history.tracks.iter().find(|track| track.forgotten >= begin);
        if let Some(track) = short {
            supplies.outlet.warn(format_args!(
                "{} lacks the start of {}; --max-lag or --max-history is too low for it",
                directory.path().display(),
                track.name
            ));
        }
        let account = WindowAccount {
            begin_ns: begin.0,
            end_ns: hit.end.0 + self.post,
            lacks_start: short.is_some(),
            lacks_end: true,
            matches: 1,
            fired_by: vec![firing],
        };
        // With a clock that stands still, it would never end.
        let mut window = Window::new(directory, account, self.max_history.saturating_mul(2));
        if !supplies.history.is_all_from(begin) {
            window.roster = supplies.roll.roster();
        }
        let filled = window.write_metadata(supplies).and_then(|()| window.fill(supplies));
        self.furthest = Nanos(window.reach(hit.track).0 + self.growth);
        let flushed = filled.and_then(|()| window.flush(supplies.outlet));
        self.open.push_back(window);
        flushed
    }

    pub fn fill_grown(&mut self, supplies: &mut Supplies<'_>) -> Result<()> {
        let grown = self.open.back_mut().filter(|_| std::mem::take(&mut self.has_grown));
        grown.map_or(Ok(()), |window| window.fill(supplies))
    }

    /// Offers them the latest piece of the track with this index.
    pub fn follow(&mut self, track: usize, supplies: &mut Supplies<'_>) -> Result<()> {
        self.open.iter_mut().try_for_each(|window| window.follow(track, supplies))
    }

    pub fn are_behind(&self) -> bool {
        self.open.iter().any(|window| window.is_behind)
    }

    /// The number of the first piece of a track that one that is behind has yet to take.
    pub fn first_needed(&self, track: usize) -> u64 {
        self.open.iter().filter_map(|window| window.first_needed(track)).min().unwrap_or(u64::MAX)
    }

    /// Has those that are behind take as much as is allowed.
    pub fn resume(&mut self, supplies: &mut Supplies<'_>) -> Result<()> {
        self.open.iter_mut().filter(|its| its.is_behind).try_for_each(|its| its.fill(supplies))
    }

    /// Has them take all.
    pub fn hurry(&mut self, supplies: &mut Supplies<'_>) -> Result<()> {
        while self.are_behind() {
            supplies.outlet.allow(u64::MAX);
            self.resume(supplies)?;
        }
        Ok(())
    }

    /// Says that all events up to `settled` have come.
    pub fn pass(&mut self, settled: Nanos, outlet: &mut Outlet) -> Result<()> {
        for window in &mut self.open {
            let is_cut = window.is_behind || window.is_full() || outlet.room.is_none();
            if window.account.lacks_end && settled > window.end() && !is_cut {
                window.edit_account().lacks_end = false;
                window.settle(outlet)?;
            }
        }
        Ok(())
    }

    pub fn rewrite_metadata(&mut self, supplies: &mut Supplies<'_>) -> Result<()> {
        self.open.iter_mut().try_for_each(|window| window.write_metadata(supplies))
    }

    pub fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        self.open.iter_mut().try_for_each(|window| window.flush(outlet))
    }

    pub fn close_all_but(&mut self, latest: usize, outlet: &mut Outlet) -> Result<()> {
        let mut outcome = Ok(());
        for mut window in self.open.drain(..self.open.len().saturating_sub(latest)) {
            outcome = outcome.and(window.settle(outlet));
            self.closed.push(window.report());
        }
        outcome
    }

    pub fn report(&self) -> Vec<TraceReport> {
        self.closed.iter().cloned().chain(self.open.iter().map(Window::report)).collect()
    }
}
