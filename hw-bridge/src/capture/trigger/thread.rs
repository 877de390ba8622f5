//! The thread that the engine runs on, so that decoding each event again does not slow validation.

use super::engine::TriggerEngine;
use super::output::ConsoleLine;
use super::plan::TriggerPlan;
use crate::capture::disk::directory::TraceDirectory;
use crate::capture::report::{CaptureReport, Console, TraceReport, TriggerReport};
use anyhow::{Context, Result, anyhow};
use ctf_capture::{Accepted, ClockContext, NoticeKind, Schema};
use ctf_trigger::LossPlace;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, TryRecvError, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// A batch is sent at each flush, or at this size. The capture waits while `QUEUED_BATCHES` are queued.
const BATCH_BYTES: usize = 256 << 10;
const QUEUED_BATCHES: usize = 4;
/// A report lists every window, so it is not made for each batch.
const REPORT_SPACING: Duration = Duration::from_millis(250);

enum EngineCommand {
    Metadata(Vec<u8>),
    Schema(Arc<Schema>),
    Loss(LossPlace),
    /// Its bytes are left out: they are the next so many of the batch's.
    Accepted(Accepted<'static>, usize, ClockContext),
    Restart,
    Signal,
    Flush,
    /// No batch is waiting, so windows that are behind can be written.
    Idle,
}

#[derive(Default)]
struct CommandBatch {
    commands: Vec<EngineCommand>,
    bytes: Vec<u8>,
}

/// What came of a batch.
struct BatchOutcome {
    outcome: Result<()>,
    lines: Vec<ConsoleLine>,
    is_done: bool,
    is_full: bool,
    report: Option<(TriggerReport, Vec<TraceReport>)>,
    /// The emptied batch, for reuse, since fresh memory is slow to fill.
    batch: CommandBatch,
}

pub struct TriggerThread {
    /// `None` once it is finished.
    thread: Option<(SyncSender<CommandBatch>, JoinHandle<()>)>,
    outcomes: Receiver<BatchOutcome>,
    signal: Arc<AtomicBool>,
    batch: CommandBatch,
    spare: Vec<CommandBatch>,
    schema: Option<Arc<Schema>>,
    /// Whether anything has come since the last restart.
    has_run: bool,
    report: (TriggerReport, Vec<TraceReport>),
    /// Whether `--max-windows` has been reached, and whether `--max-size` has.
    pub is_done: bool,
    pub is_full: bool,
}

impl TriggerThread {
    pub fn start(
        plan: TriggerPlan,
        directory: TraceDirectory,
        max_size: Option<u64>,
    ) -> Result<Self> {
        let ((batches, inbox), (outbox, outcomes)) = (sync_channel(QUEUED_BATCHES), channel());
        let signal = plan.signal.clone();
        let engine = TriggerEngine::new(plan, directory, max_size);
        let report = engine.report();
        let thread = std::thread::Builder::new()
            .name("trigger".into())
            .spawn(move || work(engine, &inbox, &outbox))
            .context("cannot start the trigger's thread")?;
        Ok(Self {
            thread: Some((batches, thread)),
            outcomes,
            signal,
            batch: CommandBatch::default(),
            spare: Vec::new(),
            schema: None,
            has_run: false,
            report,
            is_done: false,
            is_full: false,
        })
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.batch.commands.push(EngineCommand::Metadata(bytes));
    }

    /// Notes a loss before the next bytes, if the notice is of one.
    pub fn notice(&mut self, notice: &NoticeKind) {
        self.batch.commands.extend(LossPlace::of(notice).map(EngineCommand::Loss));
    }

    /// Returns false if nothing had come since the last restart.
    pub fn restart(&mut self) -> bool {
        self.batch.commands.extend(self.has_run.then_some(EngineCommand::Restart));
        std::mem::take(&mut self.has_run)
    }

    pub fn take(
        &mut self,
        schema: &Arc<Schema>,
        accepted: &Accepted<'_>,
        timing: ClockContext,
        console: &mut Console,
    ) -> Result<()> {
        let CommandBatch { commands, bytes } = &mut self.batch;
        if self.schema.as_ref().is_none_or(|known| !Arc::ptr_eq(known, schema)) {
            commands.push(EngineCommand::Schema(self.schema.insert(schema.clone()).clone()));
        }
        let header = accepted.with_bytes(&[]);
        commands.push(EngineCommand::Accepted(header, accepted.bytes.len(), timing));
        bytes.extend_from_slice(accepted.bytes);
        self.has_run = true;
        if bytes.len() + size_of_val(&commands[..]) >= BATCH_BYTES {
            self.send(console)
        } else {
            Ok(())
        }
    }

    pub fn flush(&mut self, console: &mut Console) -> Result<()> {
        let is_signalled = self.signal.swap(false, Ordering::Relaxed);
        self.batch.commands.extend(is_signalled.then_some(EngineCommand::Signal));
        self.batch.commands.push(EngineCommand::Flush);
        self.send(console)
    }

    /// Waits until all is saved.
    pub fn finish(&mut self, console: &mut Console) -> Result<()> {
        let sent = self.send(console);
        let thread = self.thread.take().map(|(_, thread)| thread);
        let joined = thread.map_or(Ok(()), JoinHandle::join);
        sent.and(self.collect_outcomes(console))
            .and(joined.map_err(|_| anyhow!("the trigger has failed")))
    }

    pub fn fill_report(&self, report: &mut CaptureReport) {
        (report.trigger, report.traces) = (Some(self.report.0.clone()), self.report.1.clone());
    }

    fn send(&mut self, console: &mut Console) -> Result<()> {
        let batch = std::mem::replace(&mut self.batch, self.spare.pop().unwrap_or_default());
        let is_sent = self.thread.as_ref().is_some_and(|(batches, _)| batches.send(batch).is_ok());
        self.collect_outcomes(console).and(is_sent.then_some(()).context("the trigger has stopped"))
    }

    fn collect_outcomes(&mut self, console: &mut Console) -> Result<()> {
        let mut outcome = Ok(());
        for done in self.outcomes.try_iter() {
            for line in done.lines {
                match line {
                    ConsoleLine::Line(line) => console.say(line),
                    ConsoleLine::Warning(warning) => console.warn(|| warning),
                }
            }
            (self.is_done, self.is_full) = (done.is_done, done.is_full);
            done.report.into_iter().for_each(|report| self.report = report);
            self.spare.extend(Some(done.batch).filter(|batch| batch.bytes.capacity() > 0));
            outcome = outcome.and(done.outcome);
        }
        outcome
    }
}

fn work(mut engine: TriggerEngine, inbox: &Receiver<CommandBatch>, outbox: &Sender<BatchOutcome>) {
    let tell = |engine: &mut TriggerEngine, outcome, batch, has_report: bool| {
        let (lines, report) = (engine.take_lines(), has_report.then(|| engine.report()));
        let (is_done, is_full) = (engine.is_done(), engine.is_full());
        outbox.send(BatchOutcome { outcome, lines, is_done, is_full, report, batch }).ok();
    };
    let (mut reported, mut has_failed) = (Instant::now(), false);
    loop {
        let next = match inbox.try_recv() {
            Err(TryRecvError::Empty) if engine.is_behind() && !has_failed => {
                Ok(CommandBatch { commands: vec![EngineCommand::Idle], bytes: Vec::new() })
            }
            next => next.or_else(|_| inbox.recv()),
        };
        let Ok(mut batch) = next else { break };
        let mut bytes = &batch.bytes[..];
        let mut commands = batch.commands.drain(..).filter(|_| !has_failed);
        let outcome = commands.try_for_each(|command| apply(&mut engine, command, &mut bytes));
        drop(commands);
        has_failed |= outcome.is_err();
        batch.bytes.clear();
        let is_due = reported.elapsed() >= REPORT_SPACING;
        if is_due {
            reported = Instant::now();
        }
        tell(&mut engine, outcome, batch, is_due);
    }
    let outcome = engine.finish();
    tell(&mut engine, outcome, CommandBatch::default(), true);
}

fn apply(engine: &mut TriggerEngine, command: EngineCommand, bytes: &mut &[u8]) -> Result<()> {
    match command {
        EngineCommand::Metadata(file) => engine.set_metadata(file),
        EngineCommand::Schema(schema) => engine.set_schema(schema)?,
        EngineCommand::Loss(loss) => engine.note_loss(loss),
        EngineCommand::Accepted(header, length, timing) => {
            let bytes = bytes.split_off(..length).unwrap_or_default();
            engine.take(&Accepted { bytes, ..header }, timing)?;
        }
        EngineCommand::Restart => engine.restart()?,
        EngineCommand::Signal => engine.signal(),
        EngineCommand::Idle => engine.write_more()?,
        EngineCommand::Flush => engine.flush()?,
    }
    Ok(())
}
