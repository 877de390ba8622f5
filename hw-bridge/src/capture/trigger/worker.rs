//! The thread that a recorder runs on, so that its second look at each event does not slow validation.

use super::account::{Remark, TriggerReport};
use super::piece::Loss;
use super::plan::Plan;
use super::recorder::Recorder;
use crate::capture::console::Console;
use crate::capture::directory::Directory;
use crate::capture::report::{Report, TraceReport};
use crate::capture::timing::Timing;
use anyhow::{Context, Result, anyhow};
use ctf_capture::{Accepted, NoticeKind, Schema};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, TryRecvError, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// A parcel goes at each flush, or at this size. The capture waits while so many are on their way.
const PARCEL_BYTES: usize = 256 << 10;
const PARCELS: usize = 4;
/// A report lists every window, so it is not made for each parcel.
const REPORT_SPACING: Duration = Duration::from_millis(250);

enum Input {
    Metadata(Vec<u8>),
    Schema(Arc<Schema>),
    Loss(Loss),
    /// It has the parcel's next so many bytes.
    Accepted(Accepted<'static>, usize, Timing),
    Restart,
    Signal,
    Flush,
    /// Nothing else is waiting.
    Leisure,
}

#[derive(Default)]
struct Parcel {
    inputs: Vec<Input>,
    bytes: Vec<u8>,
}

/// What came of a parcel.
struct News {
    outcome: Result<()>,
    remarks: Vec<Remark>,
    is_done: bool,
    is_full: bool,
    report: Option<(TriggerReport, Vec<TraceReport>)>,
    /// Emptied, since fresh memory is slow to fill.
    parcel: Parcel,
}

pub struct Trigger {
    /// Until it is finished.
    thread: Option<(SyncSender<Parcel>, JoinHandle<()>)>,
    news: Receiver<News>,
    signal: Arc<AtomicBool>,
    parcel: Parcel,
    spare: Vec<Parcel>,
    schema: Option<Arc<Schema>>,
    /// Whether anything has come since the last restart.
    has_run: bool,
    report: (TriggerReport, Vec<TraceReport>),
    /// Whether `--max-windows` has been reached, and whether `--max-size` has.
    pub is_done: bool,
    pub is_full: bool,
}

impl Trigger {
    pub fn start(plan: Plan, directory: Directory, max_size: Option<u64>) -> Result<Self> {
        let ((parcels, inbox), (outbox, news)) = (sync_channel(PARCELS), channel());
        let signal = plan.signal.clone();
        let recorder = Recorder::new(plan, directory, max_size);
        let report = recorder.report();
        let thread = std::thread::Builder::new()
            .name("trigger".into())
            .spawn(move || work(recorder, &inbox, &outbox))
            .context("cannot start the trigger's thread")?;
        Ok(Self {
            thread: Some((parcels, thread)),
            news,
            signal,
            parcel: Parcel::default(),
            spare: Vec::new(),
            schema: None,
            has_run: false,
            report,
            is_done: false,
            is_full: false,
        })
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.parcel.inputs.push(Input::Metadata(bytes));
    }

    /// Takes what is told before the next bytes.
    pub fn notice(&mut self, notice: &NoticeKind) {
        self.parcel.inputs.extend(Loss::of(notice).map(Input::Loss));
    }

    /// Returns false if nothing had come since the last restart.
    pub fn restart(&mut self) -> bool {
        self.parcel.inputs.extend(self.has_run.then_some(Input::Restart));
        std::mem::take(&mut self.has_run)
    }

    pub fn take(
        &mut self,
        schema: &Arc<Schema>,
        accepted: &Accepted<'_>,
        timing: Timing,
        console: &mut Console,
    ) -> Result<()> {
        let Parcel { inputs, bytes } = &mut self.parcel;
        if self.schema.as_ref().is_none_or(|known| !Arc::ptr_eq(known, schema)) {
            inputs.push(Input::Schema(self.schema.insert(schema.clone()).clone()));
        }
        let facts = accepted.with_bytes(&[]);
        inputs.push(Input::Accepted(facts, accepted.bytes.len(), timing));
        bytes.extend_from_slice(accepted.bytes);
        self.has_run = true;
        if bytes.len() + size_of_val(&inputs[..]) >= PARCEL_BYTES {
            self.send(console)
        } else {
            Ok(())
        }
    }

    pub fn flush(&mut self, console: &mut Console) -> Result<()> {
        let is_signalled = self.signal.swap(false, Ordering::Relaxed);
        self.parcel.inputs.extend(is_signalled.then_some(Input::Signal));
        self.parcel.inputs.push(Input::Flush);
        self.send(console)
    }

    /// Waits until all is saved.
    pub fn finish(&mut self, console: &mut Console) -> Result<()> {
        let sent = self.send(console);
        let thread = self.thread.take().map(|(_, thread)| thread);
        let joined = thread.map_or(Ok(()), JoinHandle::join);
        sent.and(self.hear(console)).and(joined.map_err(|_| anyhow!("the trigger has failed")))
    }

    pub fn account(&self, report: &mut Report) {
        (report.trigger, report.traces) = (Some(self.report.0.clone()), self.report.1.clone());
    }

    fn send(&mut self, console: &mut Console) -> Result<()> {
        let parcel = std::mem::replace(&mut self.parcel, self.spare.pop().unwrap_or_default());
        let is_sent = self.thread.as_ref().is_some_and(|(parcels, _)| parcels.send(parcel).is_ok());
        self.hear(console).and(is_sent.then_some(()).context("the trigger has stopped"))
    }

    fn hear(&mut self, console: &mut Console) -> Result<()> {
        let mut outcome = Ok(());
        for news in self.news.try_iter() {
            for remark in news.remarks {
                match remark {
                    Remark::Line(line) => console.say(line),
                    Remark::Warning(warning) => console.warn(|| warning),
                }
            }
            (self.is_done, self.is_full) = (news.is_done, news.is_full);
            news.report.into_iter().for_each(|report| self.report = report);
            self.spare.extend(Some(news.parcel).filter(|parcel| parcel.bytes.capacity() > 0));
            outcome = outcome.and(news.outcome);
        }
        outcome
    }
}

fn work(mut recorder: Recorder, inbox: &Receiver<Parcel>, outbox: &Sender<News>) {
    let tell = |recorder: &mut Recorder, outcome, parcel, has_report: bool| {
        let (remarks, report) = (recorder.take_remarks(), has_report.then(|| recorder.report()));
        let (is_done, is_full) = (recorder.is_done(), recorder.is_full());
        outbox.send(News { outcome, remarks, is_done, is_full, report, parcel }).ok();
    };
    let (mut reported, mut has_failed) = (Instant::now(), false);
    loop {
        let next = match inbox.try_recv() {
            Err(TryRecvError::Empty) if recorder.is_behind() && !has_failed => {
                Ok(Parcel { inputs: vec![Input::Leisure], bytes: Vec::new() })
            }
            next => next.or_else(|_| inbox.recv()),
        };
        let Ok(mut parcel) = next else { break };
        let mut bytes = &parcel.bytes[..];
        let mut inputs = parcel.inputs.drain(..).filter(|_| !has_failed);
        let outcome = inputs.try_for_each(|input| apply(&mut recorder, input, &mut bytes));
        drop(inputs);
        has_failed |= outcome.is_err();
        parcel.bytes.clear();
        let is_due = reported.elapsed() >= REPORT_SPACING;
        if is_due {
            reported = Instant::now();
        }
        tell(&mut recorder, outcome, parcel, is_due);
    }
    let outcome = recorder.finish();
    tell(&mut recorder, outcome, Parcel::default(), true);
}

fn apply(recorder: &mut Recorder, input: Input, bytes: &mut &[u8]) -> Result<()> {
    match input {
        Input::Metadata(file) => recorder.set_metadata(file),
        Input::Schema(schema) => recorder.set_schema(schema)?,
        Input::Loss(loss) => recorder.note_loss(loss),
        Input::Accepted(facts, length, timing) => {
            let bytes = bytes.split_off(..length).unwrap_or_default();
            recorder.take(&Accepted { bytes, ..facts }, timing)?;
        }
        Input::Restart => recorder.restart()?,
        Input::Signal => recorder.signal(),
        Input::Leisure => recorder.write_more()?,
        Input::Flush => recorder.flush()?,
    }
    Ok(())
}
