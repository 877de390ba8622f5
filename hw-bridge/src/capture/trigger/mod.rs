//! A capture that saves only the windows around what matches. `docs/triggers.md` describes it.
//!
//! Accepted pieces go into the [`History`]. The [`Lookout`] reads them there for hits, each of which
//! opens one of the [`Windows`] or makes the latest longer. Windows copy from the history.

mod account;
mod arguments;
mod criteria;
mod excerpt;
mod history;
mod lookout;
mod offsets;
mod piece;
mod plan;
mod start;
mod window;
mod windows;

pub use account::TriggerReport;
pub use arguments::Arguments;
pub use plan::Plan;

use super::console::Console;
use super::directory::Directory;
use super::guard::Guard;
use super::report::TraceReport;
use super::timing::Timing;
use crate::Usage;
use account::{Firing, Length, SpanReport};
use anyhow::Result;
use arguments::nanos;
use bytesize::ByteSize;
use criteria::Criteria;
use ctf_capture::{Accepted, NoticeKind, Schema};
use ctf_core::Nanos;
use ctf_metadata::Printable;
use ctf_trace::analysis::live::Seen;
use history::{FOREVER, History, NEVER};
use lookout::{Cause, Hit, Lookout};
use piece::Loss;
use std::sync::Arc;
use std::time::{Duration, Instant};
use window::{Disk, Supplies};
use windows::Windows;

/// Events are read once this many bytes have come, or over this long, since small batches are slow.
const BATCH_BYTES: usize = 64 << 10;
const BATCH_TIME: Duration = Duration::from_millis(10);

pub struct Trigger {
    plan: Plan,
    /// The file that the schema in hand came from, and that of the next.
    metadata: Vec<u8>,
    next_metadata: Option<Vec<u8>>,
    /// What the criteria were compiled for: a schema, and this many streams.
    compiled: Option<(Arc<Schema>, usize)>,
    criteria: Option<Criteria>,
    /// Why there are none, until metadata that comes in the stream has what they name.
    mistake: Option<String>,
    /// For each bound, in earlier runs of the target.
    seen_earlier: Vec<Seen>,
    history: History,
    lookout: Lookout,
    /// The bytes that have come since it last caught up, and the arrival time at which it must again.
    unread_bytes: usize,
    due: Duration,
    hits: Vec<Hit>,
    windows: Windows,
    disk: Disk,
    loss: Option<Loss>,
    /// When pieces were last found to have come, and whether more have since.
    heard: (Instant, bool),
    signalled: Instant,
    has_told_crowding: bool,
    /// Whether the link fell silent before the last window was complete.
    is_given_up: bool,
}

impl Trigger {
    pub fn new(plan: Plan, directory: Directory, max_size: Option<u64>) -> Self {
        Self {
            metadata: Vec::new(),
            next_metadata: None,
            compiled: None,
            criteria: None,
            mistake: None,
            seen_earlier: vec![Seen::default(); plan.arguments.bounds.len()],
            history: History::new(&plan.arguments),
            lookout: Lookout::default(),
            unread_bytes: 0,
            due: Duration::ZERO,
            hits: Vec::new(),
            windows: Windows::new(directory, &plan.arguments),
            disk: Disk { guard: Guard::start(), room: max_size.or(Some(u64::MAX)) },
            loss: None,
            heard: (Instant::now(), false),
            signalled: Instant::now(),
            has_told_crowding: false,
            is_given_up: false,
            plan,
        }
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.next_metadata = Some(bytes);
    }

    /// Takes what is told before the next bytes.
    pub fn notice(&mut self, notice: &NoticeKind) {
        self.loss = self.loss.max(match notice {
            NoticeKind::LostPackets(_) => Some(Loss::Before),
            NoticeKind::Gap(_) => Some(Loss::Unplaced),
            NoticeKind::LostEvents(_) => Some(Loss::Within),
            _ => None,
        });
    }

    /// Whether `--max-windows` has been reached.
    pub fn is_done(&self) -> bool {
        self.is_given_up || self.windows.are_done()
    }

    /// Whether `--max-size` has.
    pub fn is_full(&self) -> bool {
        self.disk.room.is_none()
    }

    pub fn take(
        &mut self,
        schema: &Arc<Schema>,
        accepted: &Accepted<'_>,
        timing: Timing,
        console: &mut Console,
    ) -> Result<()> {
        if self.is_done() {
            return Ok(());
        }
        self.heard.1 = true;
        if self.compiled.as_ref().is_none_or(|(known, _)| !Arc::ptr_eq(known, schema)) {
            // The batches in hand can only be read with the old schema.
            self.look(FOREVER, console)?;
            self.metadata = self.next_metadata.take().unwrap_or(std::mem::take(&mut self.metadata));
        }
        let track = self.history.add(schema, accepted, timing, self.loss.take());
        self.compile(schema, console)?;
        self.with_windows(console, |windows, supplies| windows.follow(track, supplies))?;
        self.unread_bytes += accepted.bytes.len();
        if self.unread_bytes >= BATCH_BYTES || accepted.arrived >= Some(self.due) {
            self.due = accepted.arrived.unwrap_or_default() + BATCH_TIME;
            self.catch_up(console)?;
        }
        self.make_room(console)
    }

    /// Deals with all that has settled, and forgets what is then too old.
    fn catch_up(&mut self, console: &mut Console) -> Result<()> {
        let settled = self.history.settled();
        self.unread_bytes = 0;
        if self.history.is_awaiting_streams() {
            return Ok(());
        }
        self.look(settled, console)?;
        for track in 0..self.history.tracks.len() {
            self.history.forget_old(track, settled, self.lookout.unread(track));
        }
        self.windows.pass(settled, &mut self.disk)
    }

    /// Does what goes by the host's clock, and writes what the windows have.
    pub fn flush(&mut self, console: &mut Console) -> Result<()> {
        if std::mem::take(&mut self.heard.1) {
            self.heard.0 = Instant::now();
        } else if self.unread_bytes > 0 {
            self.catch_up(console)?;
        }
        let (silence, newest) = (self.heard.0.elapsed(), self.history.newest());
        let Arguments { post, max_lag, .. } = self.plan.arguments;
        if silence > max_lag {
            self.look(FOREVER, console)?;
        }
        if newest > NEVER && self.plan.take_signal() {
            self.catch_up(console)?;
            // The target may have stopped long ago, or be filling a packet.
            let end = Nanos(newest.0 + nanos(silence));
            self.hits.push(Hit { begin: newest, end, track: None, cause: Cause::Signal });
            self.signalled = Instant::now();
            self.save_hits(console)?;
        }
        let waited = silence.min(self.signalled.elapsed());
        self.is_given_up |= self.windows.has_last() && waited > post + max_lag;
        self.windows.flush(&mut self.disk)
    }

    /// Ends a run of the target. Returns false if there was nothing in it.
    pub fn restart(&mut self, console: &mut Console) -> Result<bool> {
        if self.history.tracks.is_empty() {
            return Ok(false);
        }
        self.end_run(console)?;
        self.seen_earlier = self.seen();
        (self.compiled, self.criteria) = (None, None);
        (self.history, self.lookout) = (History::new(&self.plan.arguments), Lookout::default());
        self.windows.run += 1;
        console.warn(|| "the target restarted; its history starts again".into());
        Ok(true)
    }

    pub fn finish(&mut self, console: &mut Console) -> Result<()> {
        self.flush(console).and(self.end_run(console))?;
        for doubt in self.criteria.iter().flat_map(Criteria::absent_streams) {
            console.say(format_args!("warning: --trigger: {doubt}"));
        }
        self.mistake.take().map_or(Ok(()), |mistake| Err(Usage(mistake).into()))
    }

    pub fn traces(&self) -> Vec<TraceReport> {
        self.windows.report()
    }

    pub fn report(&self) -> TriggerReport {
        let span = |(bound, seen): (_, Seen)| SpanReport {
            trigger: ToString::to_string(bound),
            count: seen.count,
            max_ns: (seen.count > 0).then_some(seen.longest_ns),
        };
        let spans = self.plan.arguments.bounds.iter().zip(self.seen()).map(span).collect();
        TriggerReport { windows: self.windows.count, matches: self.windows.matches, spans }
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

    fn end_run(&mut self, console: &mut Console) -> Result<()> {
        let slowest = self.history.tracks.iter().map(|track| track.reached).min();
        let settled = self.history.settled().max(slowest.unwrap_or(NEVER));
        let looked = self.look(FOREVER, console);
        let passed = looked.and_then(|()| self.windows.pass(settled, &mut self.disk));
        passed.and(self.windows.close_all_but(0, &mut self.disk))
    }

    /// Compiles the criteria again if there is a new stream, or new metadata.
    fn compile(&mut self, schema: &Arc<Schema>, console: &mut Console) -> Result<()> {
        let (Plan { arguments, rules, .. }, tracks) = (&self.plan, &self.history.tracks);
        let known = self.compiled.as_ref().filter(|(known, _)| Arc::ptr_eq(known, schema));
        let has_same_schema = known.is_some();
        if known.is_some_and(|(_, streams)| *streams == tracks.len()) {
            return Ok(());
        }
        self.compiled = Some((schema.clone(), tracks.len()));
        let outcome = match self.criteria.take() {
            Some(mut old) => old.grow(arguments, rules, schema, tracks).map(|()| old),
            None => Criteria::new(arguments, rules, schema, tracks),
        };
        if let Some(mistake) = outcome.as_ref().err().filter(|_| self.mistake.is_none()) {
            console.say(format_args!("warning: not armed, unless more metadata comes: {mistake}"));
        }
        (self.mistake, self.criteria) = (outcome.as_ref().err().cloned(), outcome.ok());
        if has_same_schema {
            return Ok(());
        }
        self.with_windows(console, Windows::rewrite_metadata)
    }

    /// Reads the events up to `until`, and saves what they call for.
    fn look(&mut self, until: Nanos, console: &mut Console) -> Result<()> {
        loop {
            let Self { history, lookout, hits, .. } = self;
            let criteria = self.criteria.as_mut().filter(|_| self.plan.arguments.looks_at_events());
            let (Some(criteria), Some((schema, _))) = (criteria, &self.compiled) else {
                history.tracks.iter().enumerate().for_each(|(at, track)| lookout.skip(at, track));
                return Ok(());
            };
            let is_through = lookout.advance(schema, history, criteria, until, hits)?;
            if let Some(spans) = criteria.spans.as_mut().filter(|_| is_through) {
                // A span's end may be in a packet that its stream has yet to send.
                let reached = |track: usize| history.tracks[track].reached.min(until);
                spans.review(until == FOREVER, reached, |overrun| hits.push(overrun.into()));
            }
            self.save_hits(console)?;
            if is_through {
                return Ok(());
            }
        }
    }

    fn save_hits(&mut self, console: &mut Console) -> Result<()> {
        let Self { plan, metadata, criteria, history, hits, windows, disk, .. } = self;
        let Some((schema, _)) = self.compiled.as_ref().filter(|_| !hits.is_empty()) else {
            return Ok(());
        };
        let mut supplies = Supplies { schema, metadata, history, disk, console };
        // A span is found after those inside it.
        hits.sort_by_key(|hit| hit.begin);
        for hit in hits.drain(..) {
            let firing = || describe(&hit, &plan.arguments, criteria.as_ref(), schema, history);
            windows.take(&hit, firing, &mut supplies)?;
        }
        windows.fill_grown(&mut supplies)
    }

    fn with_windows(
        &mut self,
        console: &mut Console,
        work: impl FnOnce(&mut Windows, &mut Supplies<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { metadata, history, windows, disk, .. } = self;
        let Some((schema, _)) = &self.compiled else { return Ok(()) };
        work(windows, &mut Supplies { schema, metadata, history, disk, console })
    }

    fn make_room(&mut self, console: &mut Console) -> Result<()> {
        while let Some(track) = self.history.crowded() {
            if self.lookout.unread(track) <= self.history.tracks[track].first + 1 {
                self.look(FOREVER, console)?;
            }
            self.history.crowd_out(track);
            if !std::mem::replace(&mut self.has_told_crowding, true) {
                console.say(format_args!(
                    "warning: the history has reached --max-history {}, so windows may start late; \
                     raise it, shorten --pre, or see whether the target's clock runs",
                    ByteSize(self.plan.arguments.max_history).display().si()
                ));
            }
        }
        Ok(())
    }
}

fn describe(
    hit: &Hit,
    arguments: &Arguments,
    criteria: Option<&Criteria>,
    schema: &Schema,
    history: &History,
) -> Firing {
    let printable = |text: &str| Printable(text).to_string();
    let (trigger, name, span) = match hit.cause {
        Cause::Event(class) => {
            let name = schema.metadata().events[class].name.as_deref().map(printable);
            (arguments.filter.as_deref().map(printable).unwrap_or_default(), name, None)
        }
        Cause::Span(overrun) => {
            let length = Length {
                duration_ns: overrun.end.0 - overrun.begin.0,
                open: !overrun.has_ended,
                uncertain: overrun.is_uncertain,
            };
            let label = criteria.and_then(|its| Some(its.spans.as_ref()?.label(&overrun)));
            (arguments.bounds[overrun.bound].to_string(), label, Some(length))
        }
        Cause::Signal => ("SIGUSR1".into(), None, None),
    };
    let stream = hit.track.map(|track| history.tracks[track].name.clone());
    Firing { trigger, time_ns: hit.begin.0, stream, name, span }
}
