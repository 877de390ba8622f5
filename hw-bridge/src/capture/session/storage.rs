//! What is done with each output of the validation: files, messages and counts.

use super::advice;
use super::destination::Destination;
use crate::capture::CaptureArguments;
use crate::capture::claim::DirectoryClaim;
use crate::capture::disk::names::REJECTED;
use crate::capture::disk::timing::StreamClocks;
use crate::capture::report::Console;
use crate::capture::report::{CaptureReport, Count, cause_of};
use crate::capture::rules::PairingCheck;
use anyhow::Result;
use ctf_capture::{
    Accepted, Cause, Diagnosis, Notice, NoticeKind, Output, Schema, Stamps, StreamKey,
};
use ctf_core::Role;
use ctf_metadata::Metadata;
use std::sync::Arc;

/// Rejected bytes beyond this many are only counted.
const KEPT_REJECTED_BYTES: usize = 1 << 20;

pub struct Keeper {
    pub destination: Destination,
    pub claim: DirectoryClaim,
    pub report: CaptureReport,
    /// Only with `--strict`.
    pub pairing: Option<PairingCheck>,
    pub console: Console,
    pub metadata: Option<Metadata>,
    /// What accepted bytes decode with.
    schema: Option<Arc<Schema>>,
    clocks: StreamClocks,
    /// The first failure to write. Nothing is written after it.
    pub failure: Option<anyhow::Error>,
    pub is_full: bool,
    /// Whether a capture can begin, and whether it is ending, in the middle of a packet.
    joins_late: bool,
    pub leaves_early: bool,
    max_size: u64,
    stored_bytes: u64,
    keeps_undecodable: bool,
    /// What to do about the first packet that did not decode.
    pub undecodable_advice: Option<String>,
    /// What must start the stream of the next trace.
    head: Option<(StreamKey, Vec<u8>, Stamps)>,
    rejected: Vec<u8>,
    rejected_room: usize,
}

impl Keeper {
    pub fn new(
        claim: DirectoryClaim,
        destination: Destination,
        arguments: &CaptureArguments,
        link: String,
        joins_late: bool,
    ) -> Self {
        Self {
            claim,
            report: CaptureReport { link, ..CaptureReport::default() },
            pairing: None,
            console: Console::new(),
            metadata: None,
            schema: None,
            clocks: StreamClocks::default(),
            failure: None,
            is_full: false,
            joins_late,
            leaves_early: false,
            stored_bytes: 0,
            // A trigger counts only what it saves.
            max_size: arguments
                .max_size
                .filter(|_| destination.trigger().is_none())
                .unwrap_or(u64::MAX),
            destination,
            keeps_undecodable: arguments.keep_undecodable,
            undecodable_advice: None,
            head: None,
            rejected: Vec::new(),
            rejected_room: KEPT_REJECTED_BYTES,
        }
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>, metadata: Metadata) {
        let counter = |role, so_far: Option<u64>| {
            so_far.or(ctf_capture::has_counter(&metadata, role).then_some(0))
        };
        self.report.lost_events = counter(Role::DiscardedEvents, self.report.lost_events);
        self.report.lost_packets = counter(Role::SequenceNumber, self.report.lost_packets);
        let written = self.destination.set_metadata(bytes);
        self.check(written);
        self.metadata = Some(metadata);
    }

    pub fn take(&mut self, output: Output<'_>) {
        match output {
            Output::Accepted(accepted) => self.accept(&accepted),
            Output::SetAside(packet) => self.set_aside(&packet),
            Output::LastGap(stream, bytes) => self.destination.end_in_gap(stream, bytes),
            Output::Rejected(bytes) => {
                let kept = &bytes[..bytes.len().min(self.rejected_room)];
                self.rejected_room -= kept.len();
                self.rejected.extend_from_slice(kept);
                self.console.show_text(bytes);
            }
            Output::MetadataPacket(size) => self.report.metadata_bytes += size,
            Output::Metadata(text, schema) => {
                self.set_metadata(text.into(), schema.metadata().clone())
            }
            Output::Undecodable(packet, cause) => {
                self.report.undecodable_packets += u64::from(self.keeps_undecodable);
                let is_misfit = !matches!(cause, Cause::OpenPacket | Cause::WildTimestamp);
                if let (None, Some(metadata)) = (&self.undecodable_advice, &self.metadata)
                    && is_misfit
                {
                    let shown = advice::for_undecodable(packet, cause, metadata);
                    let advice = advice::for_diagnosis(
                        &Diagnosis::Rejected(cause.clone()),
                        Some(metadata),
                        false,
                    );
                    self.console.say(format_args!("warning: {shown}"));
                    self.undecodable_advice = Some(advice);
                }
            }
            Output::Schema(schema) => self.schema = Some(schema.clone()),
            Output::Restart => {
                self.clocks = StreamClocks::default();
                self.pairing.iter_mut().for_each(PairingCheck::note_break);
                self.report.restarts += u64::from(self.destination.restart());
            }
            Output::Head(stream, bytes) => {
                self.head = Some((stream, bytes.to_vec(), Stamps::default()))
            }
            Output::Notice(notice) => self.notice(&notice),
            _ => {}
        }
    }

    pub fn flush(&mut self) {
        if !self.rejected.is_empty() {
            self.claim.report_directory().append(REJECTED, &std::mem::take(&mut self.rejected));
        }
        if self.failure.is_none() {
            let flushed = self.destination.flush(&mut self.console);
            self.failure = flushed.and_then(|()| self.claim.directory.syncer.check()).err();
        }
        self.is_full |= self.destination.is_full();
    }

    pub fn finish(&mut self) -> Result<()> {
        let finished = self.destination.finish(&mut self.console);
        self.is_full |= self.destination.is_full();
        self.console.finish();
        finished.and(self.claim.directory.syncer.wait())
    }

    /// Whether a trigger has saved all the windows that it may.
    pub fn has_all_windows(&self) -> bool {
        self.destination.trigger().is_some_and(|trigger| trigger.is_done)
    }

    pub fn check(&mut self, outcome: Result<()>) {
        self.failure = self.failure.take().or(outcome.err());
    }

    fn accept(&mut self, accepted: &Accepted<'_>) {
        let count = Count::of(accepted);
        let count = Count { bytes: count.bytes - accepted.padding, ..count };
        match self.store(accepted) {
            true => self.report.set_accepted([self.report.accepted(), count].into_iter().sum()),
            false => self.report.reject("over-max-size", count.bytes),
        }
    }

    /// Its bytes count as rejected, with the notice that follows.
    fn set_aside(&mut self, packet: &Accepted<'_>) {
        self.report.undecodable_packets += u64::from(self.store(packet));
    }

    /// Returns false if there is no room.
    fn store(&mut self, accepted: &Accepted<'_>) -> bool {
        self.stored_bytes += accepted.bytes.len() as u64;
        self.is_full |= self.stored_bytes > self.max_size;
        self.console.end_text();
        if self.failure.is_none() && !self.is_full {
            self.failure = self.write(accepted).err();
        }
        !self.is_full
    }

    fn write(&mut self, accepted: &Accepted<'_>) -> Result<()> {
        if self.claim.is_waiting() {
            // Noise can pass for a header, so that alone is not worth an earlier capture.
            if accepted.is_head() {
                self.head = Some((accepted.stream, accepted.bytes.to_vec(), accepted.stamps));
                return Ok(());
            }
            self.claim.take_over()?;
            self.destination.begin()?;
        }
        let (Some(schema), head) = (&self.schema, self.head.take()) else { return Ok(()) };
        let head = head.as_ref().map(|(stream, bytes, stamps)| Accepted {
            stamps: *stamps,
            ..Accepted::of_head(*stream, bytes)
        });
        let mut pieces = head.iter().chain([accepted]);
        pieces.try_for_each(|piece| {
            self.pairing.iter_mut().for_each(|pairing| pairing.take(schema, piece));
            self.destination.write(
                schema,
                piece,
                self.clocks.time(schema, piece),
                &mut self.console,
            )
        })
    }

    fn notice(&mut self, notice: &Notice) {
        let add = |total: &mut Option<u64>, count: u64| {
            *total = Some(total.unwrap_or(0).saturating_add(count))
        };
        match &notice.kind {
            NoticeKind::LostEvents(count) => add(&mut self.report.lost_events, *count),
            NoticeKind::LostPackets(count) => add(&mut self.report.lost_packets, *count),
            NoticeKind::HiddenWraps(count) => self.report.hidden_wraps += count,
            NoticeKind::Rollover(_) => return self.report.rollovers += 1,
            NoticeKind::Gap(gap) => {
                self.report.reject(cause_of(gap), gap.length);
                let has_just_joined = self.joins_late && self.report.accepted_bytes == 0;
                if gap.is_harmless(has_just_joined, self.leaves_early) {
                    return;
                }
                self.report.damaged_bytes += gap.length;
            }
            _ => {}
        }
        if let NoticeKind::LostEvents(_) | NoticeKind::LostPackets(_) | NoticeKind::Gap(_) =
            notice.kind
        {
            self.pairing.iter_mut().for_each(PairingCheck::note_break);
        }
        self.destination.notice(&notice.kind);
        if let Some(metadata) = &self.metadata {
            self.console.warn(|| format!("byte {}: {}", notice.offset, notice.describe(metadata)));
        }
    }
}
