//! Taking accepted segments through the history and the matcher into windows.

use super::arguments::nanos;
use super::conditions;
use super::output::{ConsoleLine, WindowOutput};
use super::plan::TriggerPlan;
use super::window::WindowContext;
use super::window_report::MatchReport;
use super::windows::WindowSet;
use crate::UsageError;
use crate::capture::disk::directory::TraceDirectory;
use crate::capture::report::{SpanReport, TraceReport, TriggerReport};
use crate::capture::rules::NameCollector;
use anyhow::{Result, anyhow};
use bytesize::ByteSize;
use ctf_analysis::live::SeenInstances;
use ctf_capture::{Accepted, ClockContext, PackingFault, Schema};
use ctf_core::Nanos;
use ctf_trigger::{
    FOREVER, LossPlace, MatchCause, NEVER, TriggerConditions, TriggerHistory, TriggerMatch,
    TriggerMatcher, UnreadablePacket,
};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Events are read once this many bytes have come, or over this long, since small batches are slow.
const BATCH_BYTES: usize = 64 << 10;
const BATCH_TIME: Duration = Duration::from_millis(10);

pub struct TriggerEngine {
    plan: TriggerPlan,
    /// With the file that it came from.
    schema: Option<(Arc<Schema>, Vec<u8>)>,
    next_metadata: Option<Vec<u8>>,
    /// The number of streams that the conditions were compiled for. `None` after new metadata.
    compiled_streams: Option<usize>,
    conditions: Option<TriggerConditions>,
    /// Why the conditions do not compile. More metadata in the stream may yet mend that.
    mistake: Option<UsageError>,
    /// The instances of each bound's span in earlier runs of the target.
    seen_earlier: Vec<SeenInstances>,
    history: TriggerHistory,
    matcher: TriggerMatcher,
    collector: NameCollector,
    /// The bytes that have come since it last caught up, and the arrival time at which it must again.
    unread_bytes: usize,
    due: Duration,
    found_matches: Vec<TriggerMatch>,
    windows: WindowSet,
    output: WindowOutput,
    loss: Option<LossPlace>,
    /// The last flush that found new data, and whether more has come since.
    last_data: (Instant, bool),
    /// When the signal was last acted on, and whether it has come since.
    signalled: (Instant, bool),
    has_warned_of_memory: bool,
    /// Whether the link fell silent before the last window was complete.
    is_given_up: bool,
}

impl TriggerEngine {
    pub fn new(plan: TriggerPlan, directory: TraceDirectory, max_size: Option<u64>) -> Self {
        Self {
            schema: None,
            next_metadata: None,
            compiled_streams: None,
            conditions: None,
            mistake: None,
            seen_earlier: vec![SeenInstances::default(); plan.arguments.bounds.len()],
            history: TriggerHistory::new(plan.arguments.history_limits()),
            matcher: TriggerMatcher::default(),
            collector: NameCollector::new(plan.rules.clone()),
            unread_bytes: 0,
            due: Duration::ZERO,
            found_matches: Vec::new(),
            windows: WindowSet::new(directory, &plan.arguments),
            output: WindowOutput::new(max_size),
            loss: None,
            last_data: (Instant::now(), false),
            signalled: (Instant::now(), false),
            has_warned_of_memory: false,
            is_given_up: false,
            plan,
        }
    }

    /// Takes the file that the next schema comes from.
    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.next_metadata = Some(bytes);
    }

    pub fn set_schema(&mut self, schema: Arc<Schema>) -> Result<()> {
        // Events that the matcher has decoded can only be read with the old schema.
        self.find_matches(FOREVER)?;
        let file = self.next_metadata.take().or(self.schema.take().map(|(_, file)| file));
        (self.schema, self.compiled_streams) = (Some((schema, file.unwrap_or_default())), None);
        self.compile();
        self.with_windows(WindowSet::rewrite_metadata)
    }

    /// Says that events are missing before the next bytes.
    pub fn note_loss(&mut self, loss: LossPlace) {
        self.loss = self.loss.max(Some(loss));
    }

    /// It takes effect at the next flush that follows an event.
    pub fn signal(&mut self) {
        self.signalled.1 = true;
    }

    /// Whether windows have yet to take some of the history.
    pub fn is_behind(&self) -> bool {
        self.windows.are_behind()
    }

    pub fn write_more(&mut self) -> Result<()> {
        self.output.allow(u64::MAX);
        self.with_windows(WindowSet::resume)?;
        self.catch_up()
    }

    /// Whether `--max-windows` has been reached.
    pub fn is_done(&self) -> bool {
        self.is_given_up || self.windows.are_done()
    }

    /// Whether `--max-size` has been reached.
    pub fn is_full(&self) -> bool {
        self.output.room.is_none()
    }

    pub fn take_lines(&mut self) -> Vec<ConsoleLine> {
        std::mem::take(&mut self.output.lines)
    }

    pub fn take(&mut self, accepted: &Accepted<'_>, timing: ClockContext) -> Result<()> {
        let Some((schema, _)) = self.schema.as_ref().filter(|_| !self.is_done()) else {
            return Ok(());
        };
        let schema = schema.clone();
        let track = self.history.add(&schema, accepted, timing, self.loss.take());
        self.compile();
        self.last_data.1 = true;
        self.output.allow(2 * accepted.bytes.len() as u64);
        // Events are decoded only once: by the matcher, if it has anything to look for.
        match self.conditions.is_some() && self.plan.arguments.looks_at_events() {
            true => _ = self.collector.admit(&schema, accepted.stream),
            false => self.collector.read(&schema, accepted),
        }
        self.with_windows(|windows, context| windows.follow(track, context))?;
        self.unread_bytes += accepted.bytes.len();
        if self.unread_bytes >= BATCH_BYTES || accepted.arrived >= Some(self.due) {
            self.due = accepted.arrived.unwrap_or_default() + BATCH_TIME;
            self.catch_up()?;
        }
        self.make_room()
    }

    /// Does what goes by the host's clock, and writes what the windows have.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.last_data.1) {
            self.last_data.0 = Instant::now();
        } else if self.unread_bytes > 0 {
            self.catch_up()?;
        }
        let (silence, newest) = (self.last_data.0.elapsed(), self.history.newest());
        let (post, max_lag) = (self.plan.arguments.post, self.plan.arguments.max_lag());
        if silence > max_lag {
            self.find_matches(FOREVER)?;
        }
        if newest > NEVER && self.signalled.1 {
            self.catch_up()?;
            // `catch_up` reads nothing while streams are awaited, but the window needs the names.
            self.find_matches(self.history.settled())?;
            // The target may have stopped long ago, or be filling a packet.
            let end = Nanos(newest.0 + nanos(silence));
            self.found_matches.push(TriggerMatch {
                begin: newest,
                end,
                track: None,
                cause: MatchCause::Signal,
            });
            self.signalled = (Instant::now(), false);
            self.save_matches()?;
        }
        let waited = silence.min(self.signalled.0.elapsed());
        self.is_given_up |= self.windows.has_last() && waited > post + max_lag;
        self.windows.flush(&mut self.output)
    }

    pub fn restart(&mut self) -> Result<()> {
        self.end_run()?;
        self.seen_earlier = self.seen();
        (self.compiled_streams, self.conditions) = (None, None);
        (self.history, self.matcher) =
            (TriggerHistory::new(self.plan.arguments.history_limits()), TriggerMatcher::default());
        self.collector.restart();
        self.windows.run += 1;
        self.output.warn("the target restarted; its history starts again");
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.flush().and(self.end_run())?;
        // Only those about streams that never turned up are left.
        let filter = self.conditions.as_ref().and_then(|its| its.filter.as_ref());
        for doubt in filter.into_iter().flat_map(|filter| filter.warnings()) {
            self.output.say(format_args!("warning: --trigger: {doubt}"));
        }
        self.mistake.take().map_or(Ok(()), |mistake| Err(mistake.into()))
    }

    pub fn report(&self) -> (TriggerReport, Vec<TraceReport>) {
        let span = |(bound, seen): (_, SeenInstances)| SpanReport {
            trigger: ToString::to_string(bound),
            count: seen.count,
            max_ns: (seen.count > 0).then_some(seen.longest_ns),
        };
        let spans = self.plan.arguments.bounds.iter().zip(self.seen()).map(span).collect();
        let WindowSet { count: windows, matches, .. } = self.windows;
        (TriggerReport { windows, matches, spans }, self.windows.report())
    }

    fn seen(&self) -> Vec<SeenInstances> {
        let mut all = self.seen_earlier.clone();
        let spans = self.conditions.as_ref().and_then(|conditions| conditions.spans.as_ref());
        for (all, more) in all.iter_mut().zip(spans.map_or(&[][..], |spans| &spans.seen)) {
            all.count += more.count;
            all.longest_ns = all.longest_ns.max(more.longest_ns);
        }
        all
    }

    fn end_run(&mut self) -> Result<()> {
        let slowest = self.history.tracks.iter().map(|track| track.reached).min();
        let settled = self.history.settled().max(slowest.unwrap_or(NEVER));
        let looked =
            self.find_matches(FOREVER).and_then(|()| self.with_windows(WindowSet::fill_all));
        let passed = looked.and_then(|()| self.windows.pass(settled, &mut self.output));
        passed.and(self.windows.close_all_but(0, &mut self.output))
    }

    /// Compiles the conditions again if there is a new stream, or new metadata.
    fn compile(&mut self) {
        let (plan, tracks) = (&self.plan, &self.history.tracks);
        let is_stale = self.compiled_streams.replace(tracks.len()) != Some(tracks.len());
        let Some((schema, _)) = self.schema.as_ref().filter(|_| is_stale) else { return };
        let outcome = match self.conditions.take() {
            Some(mut old) => conditions::grow(&mut old, plan, schema, tracks).map(|()| old),
            None => conditions::compile(plan, schema, tracks),
        };
        if let Some(mistake) = outcome.as_ref().err().filter(|_| self.mistake.is_none()) {
            self.output
                .say(format_args!("warning: not armed, unless more metadata comes: {mistake}"));
        }
        (self.mistake, self.conditions) = (outcome.as_ref().err().cloned(), outcome.ok());
    }

    /// Deals with all that has settled, and forgets what is then too old.
    fn catch_up(&mut self) -> Result<()> {
        self.unread_bytes = 0;
        if self.history.is_awaiting_streams() {
            return Ok(());
        }
        let settled = self.history.settled();
        self.find_matches(settled)?;
        self.with_windows(WindowSet::resume)?;
        for track in 0..self.history.tracks.len() {
            let needed = self.matcher.unread(track).min(self.windows.first_needed(track));
            self.history.forget_old(track, settled, needed);
        }
        self.windows.pass(settled, &mut self.output)
    }

    /// Reads the events up to `until`, and saves what they call for.
    fn find_matches(&mut self, until: Nanos) -> Result<()> {
        loop {
            let Self { history, matcher, collector, found_matches, .. } = self;
            let conditions =
                self.conditions.as_mut().filter(|_| self.plan.arguments.looks_at_events());
            let (Some(conditions), Some((schema, _))) = (conditions, &self.schema) else {
                history.tracks.iter().enumerate().for_each(|(at, track)| matcher.skip(at, track));
                return Ok(());
            };
            let is_through = matcher
                .advance(
                    schema,
                    history,
                    conditions,
                    &mut |track, events| collector.see(track, events),
                    until,
                    found_matches,
                )
                .map_err(with_key_advice)?;
            if is_through {
                // A span's end may be in a packet that its stream has yet to send.
                let reached = |track: usize| history.tracks[track].reached.min(until);
                conditions.review(until == FOREVER, reached, found_matches);
            }
            self.save_matches()?;
            if is_through {
                return Ok(());
            }
        }
    }

    fn save_matches(&mut self) -> Result<()> {
        let Self { plan, conditions, history, collector, found_matches, windows, output, .. } =
            self;
        let Some((schema, metadata)) = &self.schema else { return Ok(()) };
        let mut context = WindowContext { schema, metadata, history, collector, output };
        // A span is found after the spans inside it, but its window begins earlier.
        found_matches.sort_by_key(|found| found.begin);
        for found in found_matches.drain(..) {
            let report =
                || MatchReport::new(&found, &plan.arguments, conditions.as_ref(), schema, history);
            windows.take(&found, report, &mut context)?;
        }
        windows.fill_grown(&mut context)
    }

    fn with_windows(
        &mut self,
        work: impl FnOnce(&mut WindowSet, &mut WindowContext<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { history, collector, windows, output, .. } = self;
        let Some((schema, metadata)) = &self.schema else { return Ok(()) };
        work(windows, &mut WindowContext { schema, metadata, history, collector, output })
    }

    fn make_room(&mut self) -> Result<()> {
        while let Some(track) = self.history.oldest_if_full() {
            if self.matcher.unread(track) <= self.history.tracks[track].first + 1 {
                self.find_matches(FOREVER)?;
            }
            if self.windows.first_needed(track) <= self.history.tracks[track].first {
                self.with_windows(WindowSet::fill_all)?;
            }
            self.history.drop_oldest(track);
            if !std::mem::replace(&mut self.has_warned_of_memory, true) {
                self.output.say(format_args!(
                    "warning: the history has reached --max-history {}, so windows may start late; \
                     raise it, shorten --pre, or see whether the target's clock runs",
                    ByteSize(self.plan.arguments.max_history).display().si()
                ));
            }
        }
        Ok(())
    }
}

fn with_key_advice(error: UnreadablePacket) -> anyhow::Error {
    if error.fault == PackingFault::NoKey { anyhow!("{error} (--key-file)") } else { error.into() }
}
