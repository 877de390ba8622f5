//! The bridge's side of a capture session: files on a disk, and lines on the console.

use super::advice;
use super::destination::CaptureDestination;
use crate::capture::claim::DirectoryClaim;
use crate::capture::disk::names::REJECTED;
use crate::capture::report::{CaptureReport, Console, cause_of};
use crate::capture::rules::PairingCheck;
use anyhow::Result;
use ctf_capture::{Accepted, Cause, Notice, NoticeKind, Schema, StreamClocks, StreamKey};
use ctf_metadata::Metadata;
use ctf_session::CaptureStorage;
use std::sync::Arc;

/// Rejected bytes beyond this many are only counted.
const KEPT_REJECTED_BYTES: usize = 1 << 20;

pub struct DiskStorage {
    pub destination: CaptureDestination,
    pub claim: DirectoryClaim,
    pub report: CaptureReport,
    /// Only with `--strict`.
    pub pairing: Option<PairingCheck>,
    pub console: Console,
    clocks: StreamClocks,
    /// The first failure to write. Nothing is written after it.
    pub failure: Option<anyhow::Error>,
    /// What `--max-size` leaves. It is `None` once something has not fitted.
    room: Option<u64>,
    /// The head of a stream with no packets, while an earlier capture is still in the directory.
    held_head: Option<(Accepted<'static>, Vec<u8>)>,
    rejected: Vec<u8>,
    rejected_room: usize,
}

impl CaptureStorage for DiskStorage {
    fn write(
        &mut self,
        schema: &Arc<Schema>,
        head: Option<&Accepted<'_>>,
        accepted: &Accepted<'_>,
    ) -> bool {
        self.room = self.room.and_then(|room| room.checked_sub(accepted.bytes.len() as u64));
        self.console.end_text();
        if self.is_full() && !accepted.is_set_aside {
            self.report.reject("over-max-size", accepted.received_bytes());
        } else if self.failure.is_none() && !self.is_full() {
            self.failure = self.try_write(schema, head, accepted).err();
        }
        !self.is_full()
    }

    fn restart(&mut self) -> bool {
        self.clocks = StreamClocks::default();
        self.pairing.iter_mut().for_each(PairingCheck::note_break);
        self.destination.restart()
    }

    fn set_metadata(&mut self, file: Vec<u8>) {
        let written = self.destination.set_metadata(file);
        self.check(written);
    }

    fn end_in_gap(&mut self, stream: StreamKey, bytes: u64) {
        if let CaptureDestination::Whole(store) = &mut self.destination {
            store.end_in_gap(stream, bytes);
        }
    }

    fn reject(&mut self, bytes: &[u8]) {
        let kept = &bytes[..bytes.len().min(self.rejected_room)];
        self.rejected_room -= kept.len();
        self.rejected.extend_from_slice(kept);
        self.console.show_text(bytes);
    }

    fn notice(&mut self, notice: &Notice, is_harmless: bool, metadata: Option<&Metadata>) {
        if let NoticeKind::Gap(gap) = &notice.kind {
            self.report.reject(cause_of(gap), gap.length);
        }
        if is_harmless {
            return;
        }
        if let NoticeKind::LostEvents(_) | NoticeKind::LostPackets(_) | NoticeKind::Gap(_) =
            notice.kind
        {
            self.pairing.iter_mut().for_each(PairingCheck::note_break);
        }
        if let CaptureDestination::Windows(trigger) = &mut self.destination {
            trigger.notice(&notice.kind);
        }
        if let Some(metadata) = metadata {
            self.console.warn(|| format!("byte {}: {}", notice.offset, notice.describe(metadata)));
        }
    }

    fn show_mishap(&mut self, advice: &str) {
        self.console.say(format_args!("warning: {}: {advice}", self.report.link));
        self.report.mishap = Some(advice.into());
    }

    fn show_undecodable(&mut self, packet: &[u8], cause: &Cause, metadata: &Metadata) {
        self.console
            .say(format_args!("warning: {}", advice::show_undecodable(packet, cause, metadata)));
    }
}

impl DiskStorage {
    pub fn new(
        claim: DirectoryClaim,
        destination: CaptureDestination,
        link: String,
        max_size: Option<u64>,
    ) -> Self {
        Self {
            // A trigger counts only what it saves.
            room: max_size.filter(|_| destination.trigger().is_none()).or(Some(u64::MAX)),
            destination,
            claim,
            report: CaptureReport { link, ..CaptureReport::default() },
            pairing: None,
            console: Console::new(),
            clocks: StreamClocks::default(),
            failure: None,
            held_head: None,
            rejected: Vec::new(),
            rejected_room: KEPT_REJECTED_BYTES,
        }
    }

    /// Whether `--max-size` has been reached.
    pub fn is_full(&self) -> bool {
        self.room.is_none()
    }

    /// Whether a trigger has saved all the windows that it may.
    pub fn has_all_windows(&self) -> bool {
        self.destination.trigger().is_some_and(|trigger| trigger.is_done)
    }

    /// Keeps the failure, if it is the first.
    pub fn check(&mut self, outcome: Result<()>) {
        self.failure = self.failure.take().or(outcome.err());
    }

    pub fn flush(&mut self) {
        if !self.rejected.is_empty() {
            self.claim.report_directory().append(REJECTED, &std::mem::take(&mut self.rejected));
        }
        if self.failure.is_none() {
            let flushed = self.destination.flush(&mut self.console);
            self.failure = flushed.and_then(|()| self.claim.directory.syncer.check()).err();
        }
        self.room.take_if(|_| self.destination.is_full());
    }

    /// Waits until all is on the disk, and returns the first failure.
    pub fn finish(&mut self) -> Result<()> {
        let finished = self.destination.finish(&mut self.console);
        self.room.take_if(|_| self.destination.is_full());
        self.console.finish();
        let finished = finished.and(self.claim.directory.syncer.wait());
        self.failure.take().map_or(finished, Err)
    }

    fn try_write(
        &mut self,
        schema: &Arc<Schema>,
        head: Option<&Accepted<'_>>,
        accepted: &Accepted<'_>,
    ) -> Result<()> {
        if self.claim.is_waiting() {
            // Noise can pass for a head, so that alone is no reason to replace an earlier capture.
            if accepted.is_head() {
                self.held_head = Some((accepted.with_bytes(&[]), accepted.bytes.to_vec()));
                return Ok(());
            }
            self.claim.take_over()?;
            if let CaptureDestination::Whole(store) = &mut self.destination {
                store.begin()?;
            }
        }
        let held = self.held_head.take();
        let held = held.as_ref().map(|(head, bytes)| head.with_bytes(bytes));
        head.or(held.as_ref()).into_iter().chain([accepted]).try_for_each(|accepted| {
            self.pairing.iter_mut().for_each(|pairing| pairing.take(schema, accepted));
            let timing = self.clocks.time(schema, accepted);
            self.destination.write(schema, accepted, timing, &mut self.console)
        })
    }
}
