//! The capture session of the bridge, with what only the bridge adds to it: the recording, the
//! server and the report.

mod advice;
mod capture_loop;
mod destination;
mod ending;
mod signals;
mod storage;

pub use capture_loop::CaptureLoop;
pub use destination::CaptureDestination;
pub use signals::Signals;
pub use storage::DiskStorage;

use super::disk::names::{REPORT, RESERVE};
use super::disk::recording::{RecordedMarks, RecordingWriter};
use super::serve::CaptureState;
use crate::link::LinkInfo;
use anyhow::Result;
use ctf_mishap::{Diagnosis, SessionExaminer, as_sentence};
use ctf_serve::Server;
use ctf_session::{CaptureSession, LinkMark};

const RESERVE_BYTES: usize = 32 << 10;

pub struct BridgeSession {
    link: LinkInfo,
    session: CaptureSession<DiskStorage>,
    recording: Option<RecordingWriter>,
    replay: Option<RecordedMarks>,
    examiner: SessionExaminer,
    /// Whether a silence has been marked, with no bytes since.
    is_silent: bool,
    server: Option<Server<CaptureState>>,
    /// Of the last second.
    bytes_per_second: f64,
    /// What was last said about nothing valid coming.
    given_advice: Option<String>,
}

impl BridgeSession {
    pub fn new(
        link: LinkInfo,
        session: CaptureSession<DiskStorage>,
        recording: Option<RecordingWriter>,
        server: Option<Server<CaptureState>>,
    ) -> Self {
        session.storage.claim.report_directory().append(RESERVE, &vec![0; RESERVE_BYTES]);
        let replay = link.file.as_deref().and_then(RecordedMarks::open);
        let (examiner, is_silent, bytes_per_second, given_advice) = Default::default();
        Self {
            link,
            session,
            recording,
            replay,
            examiner,
            is_silent,
            server,
            bytes_per_second,
            given_advice,
        }
    }

    fn receive(&mut self, mut bytes: &[u8]) {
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
        self.record(|recording| recording.bytes(bytes));
        self.examiner.push(&mut self.session, bytes);
    }

    fn mark(&mut self, mark: LinkMark) {
        // Marks that change nothing would only fill the recording.
        let is_idle = match mark {
            LinkMark::Silence(_) => std::mem::replace(&mut self.is_silent, true),
            LinkMark::Lull => !self.session.capture().is_at_packet_end(),
            _ => false,
        };
        if !is_idle {
            self.record(|recording| recording.mark(mark));
            self.session.mark(mark);
        }
    }

    fn record(&mut self, write: impl FnOnce(&mut RecordingWriter) -> Result<()>) {
        self.session.storage.check(self.recording.as_mut().map_or(Ok(()), write));
    }

    /// Counts bytes that were received, and are rejected before they reach the session.
    fn reject(&mut self, cause: &'static str, bytes: u64) {
        self.session.totals.received_bytes += bytes;
        self.session.storage.report.reject(cause, bytes);
    }

    fn advice(&self, diagnosis: &Diagnosis) -> String {
        let remedies = advice::remedies(self.link.bytes_per_second.is_some());
        let mishap = self.examiner.mishap().map(as_sentence);
        mishap.unwrap_or_else(|| diagnosis.advice(self.session.capture().metadata(), &remedies))
    }

    fn flush(&mut self) {
        self.record(RecordingWriter::flush);
        self.session.storage.flush();
        self.publish();
    }

    fn publish(&self) {
        let Some(server) = &self.server else { return };
        let (totals, DiskStorage { report, destination, .. }) =
            (self.session.totals, &self.session.storage);
        let (forgotten_runs, runs) = destination.runs();
        server.update(|_| CaptureState {
            link: report.link.clone(),
            ending: report.ending,
            bytes_per_second: self.bytes_per_second.round(),
            lost_packets: totals.lost_packets,
            lost_events: totals.lost_events,
            rejected_bytes: report.rejected(),
            advice: (self.examiner.mishap().map(as_sentence))
                .or_else(|| advice::remedies(false).for_undecodable(&self.session))
                .or_else(|| self.given_advice.clone().filter(|_| totals.accepted_bytes == 0)),
            forgotten_runs,
            runs,
        });
    }

    fn write_report(&mut self) -> Result<()> {
        let DiskStorage { report, destination, claim, .. } = &mut self.session.storage;
        report.totals = self.session.totals;
        destination.fill_report(report);
        let (text, directory) =
            (serde_json::to_string_pretty(report)? + "\n", claim.report_directory());
        directory.replace(&directory.private(REPORT), text.as_bytes())
    }
}
