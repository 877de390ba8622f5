//! One capture: the way of its bytes from the link to the keeper, and its end.

mod advice;
mod capture_loop;
mod destination;
mod signals;
mod storage;

pub use capture_loop::CaptureLoop;
pub use destination::Destination;
pub use signals::Signals;
pub use storage::Keeper;

use super::CaptureArguments;
use super::disk::names::{REJECTED, REPORT, RESERVE};
use super::disk::recording::{Mark, RecordedMarks, RecordingWriter};
use super::report::{Count, Ending, TriggerReport};
use super::serve::CaptureState;
use crate::link::LinkInfo;
use advice::Look;
use anyhow::{Context, Result, bail, ensure};
use ctf_capture::{Capture, Deframer, Diagnosis, as_sentence, counted, diagnose};
use ctf_metadata::Metadata;
use ctf_mishap::Examiner;
use ctf_serve::Server;

/// The first bytes are kept, to find out why none are valid.
const SAMPLE_BYTES: usize = 256 << 10;

const RESERVE_BYTES: usize = 32 << 10;

pub struct Session<'a> {
    arguments: &'a CaptureArguments,
    pub facts: LinkInfo,
    recording: Option<RecordingWriter>,
    replay: Option<RecordedMarks>,
    deframer: Deframer,
    pub capture: Capture,
    pub keeper: Keeper,
    sample: Vec<u8>,
    examiner: Examiner,
    /// Whether a silence has been marked, with no bytes since.
    is_silent: bool,
    server: Option<Server<CaptureState>>,
    /// Of the last second.
    pub bytes_per_second: f64,
    /// What was last said about nothing valid coming.
    pub given_advice: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(
        arguments: &'a CaptureArguments,
        facts: LinkInfo,
        recording: Option<RecordingWriter>,
        capture: Capture,
        keeper: Keeper,
        server: Option<Server<CaptureState>>,
    ) -> Self {
        keeper.claim.report_directory().append(RESERVE, &vec![0; RESERVE_BYTES]);
        Self {
            arguments,
            replay: facts.file.as_deref().and_then(RecordedMarks::open),
            facts,
            recording,
            deframer: Deframer::new(&arguments.framing),
            capture,
            keeper,
            sample: Vec::new(),
            examiner: Examiner::default(),
            is_silent: false,
            server,
            bytes_per_second: 0.0,
            given_advice: None,
        }
    }

    pub fn receive(&mut self, mut bytes: &[u8]) {
        while let Some((before, mark)) = self.replay.as_mut().map(|replay| replay.split(&mut bytes))
        {
            self.push(before);
            let Some(mark) = mark else { return };
            self.mark(mark);
        }
        self.push(bytes);
    }

    fn push(&mut self, bytes: &[u8]) {
        self.is_silent &= bytes.is_empty();
        if let Some(recording) = &mut self.recording {
            self.keeper.check(recording.bytes(bytes));
        }
        self.sample.extend_from_slice(&bytes[..bytes.len().min(SAMPLE_BYTES - self.sample.len())]);
        let content = self.deframer.push(bytes);
        let report = &mut self.keeper.report;
        report.received_bytes += bytes.len() as u64;
        // A frame can be let go only in a later push, so the framing's share can shrink.
        report.framing_bytes = report.framing_bytes + bytes.len() as u64 - content.len() as u64;
        advice::examine(&mut self.examiner, &self.capture, &mut self.keeper, Look::At(content));
        self.capture.push(content, &mut |output| self.keeper.take(output));
    }

    /// Says once if the bytes are being mangled, or do not fit the metadata.
    pub fn examine(&mut self, look: Look<'_>) {
        advice::examine(&mut self.examiner, &self.capture, &mut self.keeper, look);
    }

    pub fn mark(&mut self, mark: Mark) {
        if matches!(mark, Mark::Silence(_)) && std::mem::replace(&mut self.is_silent, true) {
            return;
        }
        if mark == Mark::Lull && !self.capture.is_awaiting_sequel() {
            return;
        }
        if let Some(recording) = &mut self.recording {
            self.keeper.check(recording.mark(mark));
        }
        let sink = &mut |output: ctf_capture::Output<'_>| self.keeper.take(output);
        match mark {
            Mark::Time(time) => self.capture.mark(time, false, sink),
            Mark::Silence(time) => self.capture.mark(time, true, sink),
            Mark::Read(time) => self.capture.arrive(time),
            Mark::Stall(time) => self.capture.stall(time),
            Mark::Lull => self.capture.lull(sink),
            Mark::Cut => {
                self.deframer.reset();
                self.capture.cut(sink);
            }
        }
    }

    /// Counts bytes that were received and never reach the validation.
    pub fn set_aside(&mut self, cause: Option<&'static str>, bytes: u64) {
        let report = &mut self.keeper.report;
        report.received_bytes += bytes;
        match cause {
            Some(cause) => report.reject(cause, bytes),
            None => report.framing_bytes += bytes,
        }
    }

    pub fn flush(&mut self) {
        if let Some(recording) = &mut self.recording {
            self.keeper.check(recording.flush());
        }
        self.keeper.flush();
        self.publish();
    }

    fn publish(&self) {
        let Some(server) = &self.server else { return };
        let (report, (forgotten_runs, runs)) =
            (&self.keeper.report, self.keeper.destination.runs());
        server.update(|_| CaptureState {
            link: report.link.clone(),
            ending: report.ending,
            bytes_per_second: self.bytes_per_second.round(),
            lost_packets: report.lost_packets,
            lost_events: report.lost_events,
            rejected_bytes: report.rejected(),
            advice: (report.mishap.as_deref().map(as_sentence))
                .or_else(|| self.keeper.undecodable_advice.clone())
                .or_else(|| self.given_advice.clone().filter(|_| report.accepted_bytes == 0)),
            forgotten_runs,
            runs,
        });
    }

    /// The likely reason why nothing valid has come.
    pub fn diagnosis(&self) -> Diagnosis {
        diagnose(self.metadata(), &self.arguments.framing, &self.sample)
    }

    pub fn advice(&self, diagnosis: &Diagnosis) -> String {
        if let Some(mishap) = &self.keeper.report.mishap {
            return as_sentence(mishap);
        }
        advice::for_diagnosis(diagnosis, self.metadata(), self.facts.bytes_per_second.is_some())
    }

    fn metadata(&self) -> Option<&Metadata> {
        let settled = self.capture.schema().map(|schema| schema.metadata());
        settled.or(self.keeper.metadata.as_ref())
    }

    pub fn has_bytes(&self) -> bool {
        !self.sample.is_empty()
    }

    pub fn write_report(&mut self) -> Result<()> {
        let Keeper { report, destination, claim, .. } = &mut self.keeper;
        destination.fill_report(report);
        report.framing_faults = self.deframer.faults();
        let decided = report.accepted_bytes
            + report.framing_bytes
            + report.metadata_bytes
            + report.rejected();
        report.pending_bytes = report.received_bytes.saturating_sub(decided);
        let text = serde_json::to_string_pretty(report)? + "\n";
        claim.report_directory().replace(&claim.report_directory().private(REPORT), text.as_bytes())
    }

    /// Writes what is left and the report, and prints the summary. Fails if the capture did.
    pub fn finish(mut self, ending: Result<Ending>) -> Result<()> {
        self.keeper.leaves_early = matches!(
            ending,
            Ok(Ending::Duration
                | Ending::MaxSize
                | Ending::MaxWindows
                | Ending::Interrupted
                | Ending::HangUp)
        );
        if self.keeper.leaves_early {
            self.capture.leave_early();
        }
        self.examine(Look::End);
        self.capture.end(&mut |output| self.keeper.take(output));
        self.flush();
        let finished = self.keeper.finish();
        let ending = self.keeper.failure.take().map_or(finished, Err).and(ending);
        if !self.has_bytes() {
            // It may be inside the directory.
            self.recording = None;
            self.keeper.claim.abandon();
            let advice = self.advice(&Diagnosis::Silence);
            ending?;
            bail!("nothing arrived from {}. {advice}", self.facts.name);
        }
        self.close_report(*ending.as_ref().unwrap_or(&Ending::Failed));
        self.publish();
        let written = self.write_report().and_then(|()| self.keeper.claim.directory.syncer.wait());
        let written = written.and_then(|()| if ending.is_ok() { self.pairing() } else { Ok(()) });
        crate::say(&self.keeper.report);
        let ending = written.and(ending)?;
        let Keeper { report, claim, is_full, .. } = &self.keeper;
        if report.packets + report.events == 0 {
            ensure!(!is_full, "the first packet is larger than --max-size");
            let (bytes, kept) = (
                counted(report.received_bytes, "byte"),
                claim.report_directory().private(REJECTED),
            );
            ensure!(
                report.undecodable_packets == 0,
                "none of the packets received decodes. {}",
                self.advice(&self.diagnosis())
            );
            let spared = if claim.is_waiting() { "; the earlier capture is as it was" } else { "" };
            bail!(
                "nothing valid is among the {bytes} received. {}\nThe first of them are in {}{spared}",
                self.advice(&self.diagnosis()),
                kept.display()
            );
        }
        let kept = report.traces.iter().filter(|trace| !trace.is_forgotten());
        let directories: Vec<_> = kept.map(|trace| &*trace.directory).take(4).collect();
        if !directories.is_empty() {
            crate::say(format_args!(
                "Read it with: ctf print {}",
                directories.join("; ctf print ")
            ));
        }
        // Times and values may be wrong with no gap to show it, so this needs no `--strict`.
        if let Some(mishap) = &report.mishap {
            bail!("{}: {mishap}", self.facts.name);
        }
        let trigger = report.trigger.as_ref().filter(|_| self.arguments.trigger.fail_on_trigger);
        if let Some(fault) = trigger.and_then(TriggerReport::fault) {
            bail!("--fail-on-trigger: {fault}");
        }
        self.judge_strictly(ending)
    }

    /// It can take long, so the report is whole without it first.
    fn pairing(&mut self) -> Result<()> {
        let Some(pairing) = self.keeper.pairing.take() else { return Ok(()) };
        let unpaired = pairing.finish(&self.keeper.report.traces);
        self.keeper.report.unpaired = Some(unpaired.context("--strict cannot check the capture")?);
        self.write_report().and_then(|()| self.keeper.claim.directory.syncer.wait())
    }

    fn close_report(&mut self, ending: Ending) {
        let has_all_windows = self.keeper.has_all_windows();
        let Keeper { report, destination, claim, is_full, .. } = &mut self.keeper;
        std::fs::remove_file(claim.report_directory().private(RESERVE)).ok();
        report.ending = Some(match ending {
            Ending::Failed => ending,
            _ if *is_full => Ending::MaxSize,
            Ending::EndOfInput if has_all_windows => Ending::MaxWindows,
            _ => ending,
        });
        destination.fill_report(report);
        if ending == Ending::Failed && report.trigger.is_none() {
            let streams = report.traces.iter().flat_map(|trace| &trace.streams);
            let kept: Count = streams.map(|stream| stream.count).chain([report.forgotten]).sum();
            report.reject("not-written", report.accepted_bytes.saturating_sub(kept.bytes));
            report.set_accepted(Count { bytes: kept.bytes.min(report.accepted_bytes), ..kept });
        }
    }

    fn judge_strictly(&self, ending: Ending) -> Result<()> {
        let mut faults = self.keeper.report.faults();
        let was_to_go_on = self.facts.is_live && self.arguments.duration.is_some();
        faults.extend(match ending {
            Ending::IdleTimeout => Some("the target fell silent".into()),
            Ending::HangUp => Some("the terminal hung up".into()),
            Ending::Disconnected => Some("the link closed".into()),
            Ending::EndOfInput if was_to_go_on => Some("the input ended before --duration".into()),
            _ => None,
        });
        ensure!(!self.arguments.strict || faults.is_empty(), "--strict: {}", faults.join(", "));
        Ok(())
    }
}
