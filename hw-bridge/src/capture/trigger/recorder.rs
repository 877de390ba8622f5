//! Taking accepted pieces through the history and the lookout into windows.

use super::account::{Remark, SpanReport, TriggerReport};
use super::arguments::{Arguments, nanos};
use super::criteria::Criteria;
use super::history::{FOREVER, History, NEVER};
use super::hit::{Cause, Hit};
use super::lookout::Lookout;
use super::outlet::Outlet;
use super::piece::Loss;
use super::plan::Plan;
use super::window::Supplies;
use super::windows::Windows;
use crate::Usage;
use crate::capture::directory::Directory;
use crate::capture::report::TraceReport;
use crate::capture::roll::Roll;
use crate::capture::timing::Timing;
use anyhow::Result;
use bytesize::ByteSize;
use ctf_analysis::live::Seen;
use ctf_capture::{Accepted, Schema};
use ctf_core::Nanos;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Events are read once this many bytes have come, or over this long, since small batches are slow.
const BATCH_BYTES: usize = 64 << 10;
const BATCH_TIME: Duration = Duration::from_millis(10);

pub struct Recorder {
    plan: Plan,
    /// With the file that it came from.
    schema: Option<(Arc<Schema>, Vec<u8>)>,
    next_metadata: Option<Vec<u8>>,
    /// The number of streams that the criteria are for, unless they are of another schema.
    compiled_streams: Option<usize>,
    criteria: Option<Criteria>,
    /// Why there are none, until metadata that comes in the stream has what they name.
    mistake: Option<String>,
    /// For each bound, in earlier runs of the target.
    seen_earlier: Vec<Seen>,
    history: History,
    lookout: Lookout,
    roll: Roll,
    /// The bytes that have come since it last caught up, and the arrival time at which it must again.
    unread_bytes: usize,
    due: Duration,
    hits: Vec<Hit>,
    windows: Windows,
    outlet: Outlet,
    loss: Option<Loss>,
    /// When pieces were last found to have come, and whether more have since.
    heard: (Instant, bool),
    /// When the signal was last acted on, and whether it has come since.
    signalled: (Instant, bool),
    has_told_crowding: bool,
    /// Whether the link fell silent before the last window was complete.
    is_given_up: bool,
}

impl Recorder {
    pub fn new(plan: Plan, directory: Directory, max_size: Option<u64>) -> Self {
        Self {
            schema: None,
            next_metadata: None,
            compiled_streams: None,
            criteria: None,
            mistake: None,
            seen_earlier: vec![Seen::default(); plan.arguments.bounds.len()],
            history: History::new(&plan.arguments),
            lookout: Lookout::default(),
            roll: Roll::new(plan.rules.clone()),
            unread_bytes: 0,
            due: Duration::ZERO,
            hits: Vec::new(),
            windows: Windows::new(directory, &plan.arguments),
            outlet: Outlet::new(max_size),
            loss: None,
            heard: (Instant::now(), false),
            signalled: (Instant::now(), false),
            has_told_crowding: false,
            is_given_up: false,
            plan,
        }
    }

    /// Takes the file that the next schema comes from.
    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.next_metadata = Some(bytes);
    }

    pub fn set_schema(&mut self, schema: Arc<Schema>) -> Result<()> {
        // The batches in hand can only be read with the old one.
        self.look(FOREVER)?;
        let file = self.next_metadata.take().or(self.schema.take().map(|(_, file)| file));
        (self.schema, self.compiled_streams) = (Some((schema, file.unwrap_or_default())), None);
        self.compile();
        self.with_windows(Windows::rewrite_metadata)
    }

    /// Says that events are missing before the next bytes.
    pub fn note_loss(&mut self, loss: Loss) {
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
        self.outlet.allow(u64::MAX);
        self.with_windows(Windows::resume)?;
        self.catch_up()
    }

    /// Whether `--max-windows` has been reached.
    pub fn is_done(&self) -> bool {
        self.is_given_up || self.windows.are_done()
    }

    /// Whether `--max-size` has.
    pub fn is_full(&self) -> bool {
        self.outlet.room.is_none()
    }

    pub fn take_remarks(&mut self) -> Vec<Remark> {
        std::mem::take(&mut self.outlet.remarks)
    }

    pub fn take(&mut self, accepted: &Accepted<'_>, timing: Timing) -> Result<()> {
        let Some((schema, _)) = self.schema.as_ref().filter(|_| !self.is_done()) else {
            return Ok(());
        };
        let schema = schema.clone();
        let track = self.history.add(&schema, accepted, timing, self.loss.take());
        self.compile();
        self.heard.1 = true;
        self.outlet.allow(2 * accepted.bytes.len() as u64);
        // Events are decoded only once: by the lookout, if it has anything to look for.
        match self.criteria.is_some() && self.plan.arguments.looks_at_events() {
            true => _ = self.roll.admit(&schema, accepted.stream),
            false => self.roll.read(&schema, accepted),
        }
        self.with_windows(|windows, supplies| windows.follow(track, supplies))?;
        self.unread_bytes += accepted.bytes.len();
        if self.unread_bytes >= BATCH_BYTES || accepted.arrived >= Some(self.due) {
            self.due = accepted.arrived.unwrap_or_default() + BATCH_TIME;
            self.catch_up()?;
        }
        self.make_room()
    }

    /// Does what goes by the host's clock, and writes what the windows have.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.heard.1) {
            self.heard.0 = Instant::now();
        } else if self.unread_bytes > 0 {
            self.catch_up()?;
        }
        let (silence, newest) = (self.heard.0.elapsed(), self.history.newest());
        let Arguments { post, max_lag, .. } = self.plan.arguments;
        if silence > max_lag {
            self.look(FOREVER)?;
        }
        if newest > NEVER && self.signalled.1 {
            self.catch_up()?;
            // While streams are awaited, that has read nothing, not even names.
            self.look(self.history.settled())?;
            // The target may have stopped long ago, or be filling a packet.
            let end = Nanos(newest.0 + nanos(silence));
            self.hits.push(Hit { begin: newest, end, track: None, cause: Cause::Signal });
            self.signalled = (Instant::now(), false);
            self.save_hits()?;
        }
        let waited = silence.min(self.signalled.0.elapsed());
        self.is_given_up |= self.windows.has_last() && waited > post + max_lag;
        self.windows.flush(&mut self.outlet)
    }

    pub fn restart(&mut self) -> Result<()> {
        self.end_run()?;
        self.seen_earlier = self.seen();
        (self.compiled_streams, self.criteria) = (None, None);
        (self.history, self.lookout) = (History::new(&self.plan.arguments), Lookout::default());
        self.roll.restart();
        self.windows.run += 1;
        self.outlet.warn("the target restarted; its history starts again");
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.flush().and(self.end_run())?;
        for doubt in self.criteria.iter().flat_map(Criteria::absent_streams) {
            self.outlet.say(format_args!("warning: --trigger: {doubt}"));
        }
        self.mistake.take().map_or(Ok(()), |mistake| Err(Usage(mistake).into()))
    }

    pub fn report(&self) -> (TriggerReport, Vec<TraceReport>) {
        let span = |(bound, seen): (_, Seen)| SpanReport {
            trigger: ToString::to_string(bound),
            count: seen.count,
            max_ns: (seen.count > 0).then_some(seen.longest_ns),
        };
        let spans = self.plan.arguments.bounds.iter().zip(self.seen()).map(span).collect();
        let Windows { count: windows, matches, .. } = self.windows;
        (TriggerReport { windows, matches, spans }, self.windows.report())
    }

    fn seen(&self) -> Vec<Seen> {
        let mut all = self.seen_earlier.clone();
        let spans = self.criteria.as_ref().and_then(|criteria| criteria.spans.as_ref());
        for (all, more) in all.iter_mut().zip(spans.map_or(&[][..], |spans| &spans.seen)) {
            all.count += more.count;
            all.longest_ns = all.longest_ns.max(more.longest_ns);
        }
        all
    }

    fn end_run(&mut self) -> Result<()> {
        let slowest = self.history.tracks.iter().map(|track| track.reached).min();
        let settled = self.history.settled().max(slowest.unwrap_or(NEVER));
        let looked = self.look(FOREVER).and_then(|()| self.with_windows(Windows::hurry));
        let passed = looked.and_then(|()| self.windows.pass(settled, &mut self.outlet));
        passed.and(self.windows.close_all_but(0, &mut self.outlet))
    }

    /// Compiles the criteria again if there is a new stream, or new metadata.
    fn compile(&mut self) {
        let (plan, tracks) = (&self.plan, &self.history.tracks);
        let is_stale = self.compiled_streams.replace(tracks.len()) != Some(tracks.len());
        let Some((schema, _)) = self.schema.as_ref().filter(|_| is_stale) else { return };
        let outcome = match self.criteria.take() {
            Some(mut old) => old.grow(plan, schema, tracks).map(|()| old),
            None => Criteria::new(plan, schema, tracks),
        };
        if let Some(mistake) = outcome.as_ref().err().filter(|_| self.mistake.is_none()) {
            self.outlet
                .say(format_args!("warning: not armed, unless more metadata comes: {mistake}"));
        }
        (self.mistake, self.criteria) = (outcome.as_ref().err().cloned(), outcome.ok());
    }

    /// Deals with all that has settled, and forgets what is then too old.
    fn catch_up(&mut self) -> Result<()> {
        self.unread_bytes = 0;
        if self.history.is_awaiting_streams() {
            return Ok(());
        }
        let settled = self.history.settled();
        self.look(settled)?;
        self.with_windows(Windows::resume)?;
        for track in 0..self.history.tracks.len() {
            let needed = self.lookout.unread(track).min(self.windows.first_needed(track));
            self.history.forget_old(track, settled, needed);
        }
        self.windows.pass(settled, &mut self.outlet)
    }

    /// Reads the events up to `until`, and saves what they call for.
    fn look(&mut self, until: Nanos) -> Result<()> {
        loop {
            let Self { history, lookout, roll, hits, .. } = self;
            let criteria = self.criteria.as_mut().filter(|_| self.plan.arguments.looks_at_events());
            let (Some(criteria), Some((schema, _))) = (criteria, &self.schema) else {
                history.tracks.iter().enumerate().for_each(|(at, track)| lookout.skip(at, track));
                return Ok(());
            };
            let is_through = lookout.advance(schema, history, (criteria, roll), until, hits)?;
            if let Some(spans) = criteria.spans.as_mut().filter(|_| is_through) {
                // A span's end may be in a packet that its stream has yet to send.
                let reached = |track: usize| history.tracks[track].reached.min(until);
                spans.review(until == FOREVER, reached, |overrun| hits.push(overrun.into()));
            }
            self.save_hits()?;
            if is_through {
                return Ok(());
            }
        }
    }

    fn save_hits(&mut self) -> Result<()> {
        let Self { plan, criteria, history, roll, hits, windows, outlet, .. } = self;
        let Some((schema, metadata)) = &self.schema else { return Ok(()) };
        let mut supplies = Supplies { schema, metadata, history, roll, outlet };
        // A span is found after those inside it.
        hits.sort_by_key(|hit| hit.begin);
        for hit in hits.drain(..) {
            let firing = || hit.describe(&plan.arguments, criteria.as_ref(), schema, history);
            windows.take(&hit, firing, &mut supplies)?;
        }
        windows.fill_grown(&mut supplies)
    }

    fn with_windows(
        &mut self,
        work: impl FnOnce(&mut Windows, &mut Supplies<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { history, roll, windows, outlet, .. } = self;
        let Some((schema, metadata)) = &self.schema else { return Ok(()) };
        work(windows, &mut Supplies { schema, metadata, history, roll, outlet })
    }

    fn make_room(&mut self) -> Result<()> {
        while let Some(track) = self.history.crowded() {
            if self.lookout.unread(track) <= self.history.tracks[track].first + 1 {
                self.look(FOREVER)?;
            }
            if self.windows.first_needed(track) <= self.history.tracks[track].first {
                self.with_windows(Windows::hurry)?;
            }
            self.history.drop_oldest(track);
            if !std::mem::replace(&mut self.has_told_crowding, true) {
                self.outlet.say(format_args!(
                    "warning: the history has reached --max-history {}, so windows may start late; \
                     raise it, shorten --pre, or see whether the target's clock runs",
                    ByteSize(self.plan.arguments.max_history).display().si()
                ));
            }
        }
        Ok(())
    }
}
