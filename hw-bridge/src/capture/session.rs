//! One capture: from received bytes to files, messages and counts.

use super::directory::Directory;
use super::report::{Ending, Report, StreamReport};
use crate::say;
use anyhow::{Result, bail};
use ctf_capture::{
    Capture, Cause, Content, Gap, Notice, NoticeKind, Output, Schema, StreamKey, counted,
};
use ctf_core::Role;
use std::collections::HashMap;
use std::sync::Arc;

/// Beyond this many warnings, the rest are only counted in the summary.
const LISTED_WARNINGS: u64 = 20;

pub struct Session {
    schema: Arc<Schema>,
    capture: Capture,
    directory: Directory,
    streams: HashMap<StreamKey, usize>,
    report: Report,
    warnings: u64,
    /// It best explains a capture that accepts nothing.
    largest_gap: Option<Gap>,
}

impl Session {
    pub fn new(schema: Arc<Schema>, directory: Directory, link: String) -> Self {
        let metadata = schema.metadata();
        let counter = |role| {
            metadata
                .streams
                .iter()
                .all(|stream| metadata.with_role(stream.packet_context, role).is_some())
                .then_some(0)
        };
        let report = Report {
            link,
            lost_events: counter(Role::DiscardedEvents),
            lost_packets: counter(Role::SequenceNumber),
            ..Report::default()
        };
        Self {
            capture: Capture::new(schema.clone()),
            schema,
            directory,
            streams: HashMap::new(),
            report,
            warnings: 0,
            largest_gap: None,
        }
    }

    pub fn has_received(&self) -> bool {
        self.report.received_bytes > 0
    }

    pub fn receive(&mut self, bytes: &[u8]) -> Result<()> {
        self.report.received_bytes += bytes.len() as u64;
        self.capture.push(bytes);
        self.drain()
    }

    pub fn count_dropped(&mut self, bytes: u64) {
        self.report.received_bytes += bytes;
        self.report.dropped_bytes += bytes;
    }

    pub fn idle(&mut self) -> Result<()> {
        self.capture.idle();
        self.drain()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.directory.flush()
    }

    /// Writes what is left and the report, and prints the summary. Fails if the capture did.
    pub fn finish(mut self, ending: Result<Ending>) -> Result<()> {
        self.capture.end();
        let ending =
            ending.and_then(|ending| self.drain().and_then(|()| self.flush()).map(|()| ending));
        if !self.has_received() {
            self.directory.remove();
            ending?;
            bail!(
                "nothing arrived from {}. Is the target running, and is tracing turned on?",
                self.report.link
            );
        }
        self.report.ending = Some(*ending.as_ref().unwrap_or(&Ending::Failed));
        let written = self.directory.write_report(&self.report);
        if let Some(more @ 1..) = self.warnings.checked_sub(LISTED_WARNINGS) {
            say(format_args!("warning: {more} more like those above"));
        }
        say(&self.report);
        ending.and(written)?;
        if let Some(gap) = self.largest_gap.as_ref().filter(|_| self.report.packets == 0) {
            let (bytes, kept) = (
                counted(self.report.received_bytes, "byte"),
                self.directory.rejected_path().display(),
            );
            bail!(
                "no valid packet is among the {bytes} received. {} The first of them are in {kept}",
                advice(gap)
            );
        }
        say(format_args!("Read it with: ctf print {}", self.directory.path().display()));
        Ok(())
    }

    fn drain(&mut self) -> Result<()> {
        while let Some(output) = self.capture.next_output() {
            match output {
                Output::Packet { stream, bytes, events } => {
                    let report = &mut self.report;
                    let index = *self.streams.entry(stream).or_insert_with(|| {
                        let class_id = self.schema.metadata().streams[stream.class as usize].id;
                        let file = self.directory.add_stream(class_id, stream.instance);
                        report.streams.push(StreamReport { file, ..StreamReport::default() });
                        report.streams.len() - 1
                    });
                    let (stream, size) = (&mut report.streams[index], bytes.len() as u64);
                    (stream.packets, stream.events, stream.bytes) =
                        (stream.packets + 1, stream.events + events, stream.bytes + size);
                    (report.packets, report.events, report.accepted_bytes) =
                        (report.packets + 1, report.events + events, report.accepted_bytes + size);
                    self.directory.write_packet(index, bytes)?;
                }
                Output::Rejected(bytes) => self.directory.keep_rejected(bytes),
                Output::Notice(notice) => self.notice(notice),
            }
        }
        Ok(())
    }

    fn notice(&mut self, notice: Notice) {
        self.warnings += 1;
        if self.warnings <= LISTED_WARNINGS {
            say(format_args!(
                "warning: byte {}: {}",
                notice.offset,
                notice.describe(self.schema.metadata())
            ));
        }
        let add = |total: &mut Option<u64>, count: u64| {
            *total = Some(total.unwrap_or(0).saturating_add(count))
        };
        match notice.kind {
            NoticeKind::LostEvents(count) => add(&mut self.report.lost_events, count),
            NoticeKind::LostPackets(count) => add(&mut self.report.lost_packets, count),
            NoticeKind::Restart => self.report.restarts += 1,
            NoticeKind::Gap(gap) => {
                self.report.count_gap(&gap);
                if self.largest_gap.as_ref().is_none_or(|largest| largest.length < gap.length) {
                    self.largest_gap = Some(gap);
                }
            }
            _ => {}
        }
    }
}

fn advice(gap: &Gap) -> &'static str {
    match (&gap.cause, gap.content) {
        (Cause::ForeignUuid(_) | Cause::BadEvent { .. }, _) => {
            "Use the metadata that was generated with this firmware."
        }
        (_, Content::Text) => "They are text: is this the console's port rather than the trace's?",
        _ => "Check the link's speed, and that the metadata is this firmware's.",
    }
}
