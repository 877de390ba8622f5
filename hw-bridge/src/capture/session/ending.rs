//! The end of a capture: its last bytes, its summary, and whether it has failed.

use super::BridgeSession;
use super::storage::DiskStorage;
use crate::capture::CaptureArguments;
use crate::capture::disk::names::{REJECTED, RESERVE};
use crate::capture::report::{CaptureEnding, PacketCount, TriggerReport};
use crate::say;
use anyhow::{Context, Result, bail, ensure};
use ctf_capture::counted;
use ctf_mishap::Diagnosis;

impl BridgeSession {
    /// Writes what is left and the report, and prints the summary. Fails if the capture did.
    pub fn finish(
        mut self,
        ending: Result<CaptureEnding>,
        arguments: &CaptureArguments,
    ) -> Result<()> {
        use CaptureEnding::{Duration, HangUp, Interrupted, MaxSize, MaxWindows};
        if matches!(ending, Ok(Duration | MaxSize | MaxWindows | Interrupted | HangUp)) {
            self.session.leave_early();
        }
        // A mishap that is found only now is not announced, since it is the capture's error.
        self.examiner.finish(&self.session);
        self.session.storage.report.mishap = self.examiner.mishap().map(Into::into);
        self.session.end();
        self.flush();
        let ending = self.session.storage.finish().and(ending);
        if !self.examiner.has_bytes() {
            // Its files may be inside the directory, and go with it.
            self.recording = None;
            self.session.storage.claim.abandon();
            ending?;
            bail!("nothing arrived from {}. {}", self.link.name, self.advice(&Diagnosis::Silence));
        }
        self.close_report(*ending.as_ref().unwrap_or(&CaptureEnding::Failed));
        self.publish();
        let written = self.sync_report();
        let written =
            written.and_then(|()| if ending.is_ok() { self.check_pairing() } else { Ok(()) });
        say(&self.session.storage.report);
        let ending = written.and(ending)?;
        self.require_events()?;
        self.judge(ending, arguments)
    }

    fn sync_report(&mut self) -> Result<()> {
        self.write_report().and_then(|()| self.session.storage.claim.directory.syncer.wait())
    }

    fn close_report(&mut self, ending: CaptureEnding) {
        let (totals, storage) = (&mut self.session.totals, &mut self.session.storage);
        std::fs::remove_file(storage.claim.report_directory().private(RESERVE)).ok();
        storage.report.ending = Some(match ending {
            CaptureEnding::Failed => ending,
            _ if storage.is_full() => CaptureEnding::MaxSize,
            CaptureEnding::EndOfInput if storage.has_all_windows() => CaptureEnding::MaxWindows,
            _ => ending,
        });
        let report = &mut storage.report;
        storage.destination.fill_report(report);
        if ending == CaptureEnding::Failed && report.trigger.is_none() {
            let streams = report.traces.iter().flat_map(|trace| &trace.streams);
            let kept: PacketCount =
                streams.map(|stream| stream.count).chain([report.forgotten]).sum();
            report.reject("not-written", totals.accepted_bytes.saturating_sub(kept.bytes));
            totals.accepted_bytes = kept.bytes.min(totals.accepted_bytes);
            (totals.packets, totals.events) = (kept.packets, kept.events);
        }
    }

    /// It can take long, so the report is written without its result first.
    fn check_pairing(&mut self) -> Result<()> {
        let DiskStorage { pairing, report, .. } = &mut self.session.storage;
        let Some(pairing) = pairing.take() else { return Ok(()) };
        report.unchecked_bytes = pairing.unchecked_bytes();
        report.unpaired =
            Some(pairing.finish(&report.traces).context("--strict cannot check the capture")?);
        self.sync_report()
    }

    /// Fails with the likely cause, if nothing was accepted.
    fn require_events(&self) -> Result<()> {
        let (totals, storage) = (self.session.totals, &self.session.storage);
        if totals.packets + totals.events > 0 {
            return Ok(());
        }
        ensure!(!storage.is_full(), "the first packet is larger than --max-size");
        let advice = self.advice(&self.examiner.diagnose(&self.session));
        ensure!(totals.undecodable_packets == 0, "none of the packets received decodes. {advice}");
        let bytes = counted(totals.received_bytes, "byte");
        let kept = storage.claim.report_directory().private(REJECTED);
        let spared =
            if storage.claim.is_waiting() { "; the earlier capture is as it was" } else { "" };
        bail!(
            "nothing valid is among the {bytes} received. {advice}\nThe first of them are in {}{spared}",
            kept.display()
        )
    }

    /// Says how to read the capture, and fails on a mishap or on what the options forbid.
    fn judge(&self, ending: CaptureEnding, arguments: &CaptureArguments) -> Result<()> {
        let report = &self.session.storage.report;
        let kept = report.traces.iter().filter(|trace| !trace.is_forgotten());
        let directories: Vec<_> = kept.map(|trace| &*trace.directory).take(4).collect();
        if !directories.is_empty() {
            say(format_args!("Read it with: ctf print {}", directories.join("; ctf print ")));
        }
        // Times and values may be wrong with no gap to show it, so this needs no `--strict`.
        if let Some(mishap) = &report.mishap {
            bail!("{}: {mishap}", self.link.name);
        }
        let trigger = report.trigger.as_ref().filter(|_| arguments.trigger.fail_on_trigger);
        if let Some(fault) = trigger.and_then(TriggerReport::fault) {
            bail!("--fail-on-trigger: {fault}");
        }
        let mut faults = report.faults();
        let was_to_go_on = self.link.is_live && arguments.duration.is_some();
        faults.extend(match ending {
            CaptureEnding::IdleTimeout => Some("the target fell silent".into()),
            CaptureEnding::HangUp => Some("the terminal hung up".into()),
            CaptureEnding::Disconnected => Some("the link closed".into()),
            CaptureEnding::EndOfInput if was_to_go_on => {
                Some("the input ended before --duration".into())
            }
            _ => None,
        });
        ensure!(!arguments.strict || faults.is_empty(), "--strict: {}", faults.join(", "));
        Ok(())
    }
}
