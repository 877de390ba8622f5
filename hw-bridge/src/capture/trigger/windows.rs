//! Which window each match goes in, and when a window is complete.

use super::arguments::{TriggerArguments, nanos};
use super::output::WindowOutput;
use super::window::{TriggerWindow, WindowContext};
use super::window_report::{MatchReport, WindowReport};
use crate::capture::disk::directory::TraceDirectory;
use crate::capture::report::TraceReport;
use anyhow::Result;
use ctf_core::Nanos;
use ctf_trigger::{TriggerHistory, TriggerMatch};
use std::collections::VecDeque;

/// This many of the latest windows still take the packets of a stream that lags.
const OPEN_WINDOWS: usize = 8;
const LISTED_MATCHES: usize = 16;
/// Matches that overlap make a window longer by this many times its usual length, at most.
const GROWTH: i128 = 4;
/// But a short one may grow by this much, so that a run of matches does not make thousands.
const LEAST_GROWTH: i128 = 10 * Nanos::PER_SECOND as i128;

pub struct WindowSet {
    directory: TraceDirectory,
    pre: i128,
    post: i128,
    growth: i128,
    max_windows: u32,
    max_history: u64,
    /// The run of the target, from 1.
    pub run: u32,
    open: VecDeque<TriggerWindow>,
    /// The end that the latest may grow to.
    furthest: Nanos,
    has_grown: bool,
    closed: Vec<TraceReport>,
    pub count: u32,
    pub matches: u64,
}

impl WindowSet {
    pub fn new(directory: TraceDirectory, arguments: &TriggerArguments) -> Self {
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

    /// Whether the last window that `--max-windows` allows has been opened.
    pub fn has_last(&self) -> bool {
        self.count >= self.max_windows
    }

    /// Whether that last window, and all before it, are complete.
    pub fn are_done(&self) -> bool {
        self.has_last() && self.open.iter().all(|its| !its.report.lacks_end || its.is_full())
    }

    /// Puts a match in the latest window or a new one. Call [`WindowSet::fill_grown`] after the last.
    pub fn take(
        &mut self,
        found: &TriggerMatch,
        describe: impl Fn() -> MatchReport,
        context: &mut WindowContext<'_>,
    ) -> Result<()> {
        self.matches += u64::from(!found.is_update());
        // An open span may never end, and its end so far depends on timing, so it is capped.
        let end = if found.is_open() {
            found.end.min(Nanos(found.begin.0 + self.growth))
        } else {
            found.end
        };
        let found = &TriggerMatch { end, ..*found };
        if found.is_update() {
            self.revise(found, describe);
            self.stretch_over(found, context.history);
            return Ok(());
        }
        if !self.stretch_over(found, context.history) {
            self.fill_grown(context)?;
            return if self.has_last() { Ok(()) } else { self.open(found, describe(), context) };
        }
        if let Some(report) = self.open.back_mut().map(TriggerWindow::edit_report) {
            report.matches += 1;
            report.fired_by.extend((report.fired_by.len() < LISTED_MATCHES).then(describe));
        }
        Ok(())
    }

    /// Notes how long a span that was listed as open has become.
    fn revise(&mut self, found: &TriggerMatch, describe: impl Fn() -> MatchReport) {
        for window in &mut self.open {
            let listed = &window.report.fired_by;
            if listed.iter().all(|its| its.time_ns != found.begin.0) {
                continue;
            }
            let new = describe();
            let is_same = |old: &&mut MatchReport| {
                (old.time_ns, &old.trigger, &old.stream) == (new.time_ns, &new.trigger, &new.stream)
            };
            if let Some(old) = window.edit_report().fired_by.iter_mut().find(is_same) {
                *old = new;
            }
        }
    }

    /// Lengthens the latest window to take in the match. Returns false if it may not grow that far.
    fn stretch_over(&mut self, found: &TriggerMatch, history: &TriggerHistory) -> bool {
        let (is_last, end) = (self.has_last(), Nanos(found.end.0 + self.post));
        let Some(window) = self.open.back_mut() else { return false };
        let reach = window.reach(found.track);
        if found.begin < window.begin() || found.begin.0 - self.pre > reach.0 || window.is_full() {
            return false;
        }
        if end <= window.end() {
            return true;
        }
        // The capture ends with the last window, so only its own span may put that off.
        if is_last && !found.is_update() {
            return found.end <= reach;
        }
        let can_grow =
            end <= self.furthest && window.bytes < self.max_history && window.can_go_on(history);
        if can_grow {
            let report = window.edit_report();
            (report.end_ns, report.lacks_end, self.has_grown) = (end.0, true, true);
        }
        can_grow
    }

    fn open(
        &mut self,
        found: &TriggerMatch,
        first: MatchReport,
        context: &mut WindowContext<'_>,
    ) -> Result<()> {
        if context.output.room.is_none() {
            return Ok(());
        }
        if self.open.len() == OPEN_WINDOWS {
            self.fill_all(context)?;
        }
        self.close_all_but(OPEN_WINDOWS - 1, context.output)?;
        let directory = self.directory.create_window(self.count + 1, self.run)?;
        self.count += 1;
        context.output.say(format_args!("Saving {}: {first}", directory.path().display()));
        let begin = Nanos(found.begin.0 - self.pre);
        let short = context.history.tracks.iter().find(|track| track.forgotten >= begin);
        if let Some(track) = short {
            context.output.warn(format_args!(
                "{} lacks the start of {}; --max-lag or --max-history is too low for it",
                directory.path().display(),
                track.name
            ));
        }
        let report = WindowReport {
            begin_ns: begin.0,
            end_ns: found.end.0 + self.post,
            lacks_start: short.is_some(),
            lacks_end: true,
            matches: 1,
            fired_by: vec![first],
        };
        // With a clock that stands still, it would never end.
        let mut window = TriggerWindow::new(directory, report, self.max_history.saturating_mul(2));
        if !context.history.is_all_from(begin) {
            window.saved_names = context.collector.saved_names();
        }
        let filled = window.write_metadata(context).and_then(|()| window.fill(context));
        self.furthest = Nanos(window.reach(found.track).0 + self.growth);
        let flushed = filled.and_then(|()| window.flush(context.output));
        self.open.push_back(window);
        flushed
    }

    pub fn fill_grown(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        let grown = self.open.back_mut().filter(|_| std::mem::take(&mut self.has_grown));
        grown.map_or(Ok(()), |window| window.fill(context))
    }

    /// Offers the open windows the latest segment of the track with this index.
    pub fn follow(&mut self, track: usize, context: &mut WindowContext<'_>) -> Result<()> {
        self.open.iter_mut().try_for_each(|window| window.follow(track, context))
    }

    pub fn are_behind(&self) -> bool {
        self.open.iter().any(|window| window.is_behind)
    }

    /// The number of the first segment of a track that any window is still behind on.
    pub fn first_needed(&self, track: usize) -> u64 {
        self.open.iter().filter_map(|window| window.first_needed(track)).min().unwrap_or(u64::MAX)
    }

    /// Fills the windows that are behind, as far as the allowance goes.
    pub fn resume(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        self.open.iter_mut().filter(|its| its.is_behind).try_for_each(|its| its.fill(context))
    }

    /// Fills the windows that are behind, whatever the allowance.
    pub fn fill_all(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        while self.are_behind() {
            context.output.allow(u64::MAX);
            self.resume(context)?;
        }
        Ok(())
    }

    /// Says that all events up to `settled` have come.
    pub fn pass(&mut self, settled: Nanos, output: &mut WindowOutput) -> Result<()> {
        for window in &mut self.open {
            let is_cut = window.is_behind || window.is_full() || output.room.is_none();
            if window.report.lacks_end && settled > window.end() && !is_cut {
                window.edit_report().lacks_end = false;
                window.settle(output)?;
            }
        }
        Ok(())
    }

    pub fn rewrite_metadata(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        self.open.iter_mut().try_for_each(|window| window.write_metadata(context))
    }

    pub fn flush(&mut self, output: &mut WindowOutput) -> Result<()> {
        self.open.iter_mut().try_for_each(|window| window.flush(output))
    }

    pub fn close_all_but(&mut self, latest: usize, output: &mut WindowOutput) -> Result<()> {
        let mut outcome = Ok(());
        for mut window in self.open.drain(..self.open.len().saturating_sub(latest)) {
            outcome = outcome.and(window.settle(output));
            self.closed.push(window.trace_report());
        }
        outcome
    }

    pub fn report(&self) -> Vec<TraceReport> {
        self.closed
            .iter()
            .cloned()
            .chain(self.open.iter().map(TriggerWindow::trace_report))
            .collect()
    }
}
