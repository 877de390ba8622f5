//! The account of a capture: `report.json`, and the summary for the terminal.

use super::directory::Directory;
use super::stream_file::StreamFile;
use super::trigger::TriggerReport;
use ctf_capture::{Accepted, Cause, Content, Gap, PackingFault, counted};
use serde::Serialize;
use std::collections::BTreeMap;
use std::{fmt, iter, ops};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    EndOfInput,
    Duration,
    MaxSize,
    MaxWindows,
    Interrupted,
    HangUp,
    IdleTimeout,
    Disconnected,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    pub packets: u64,
    pub events: u64,
    pub bytes: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub link: String,
    /// `None` while the capture runs.
    pub ending: Option<Ending>,
    /// The sum of the five that follow.
    pub received_bytes: u64,
    pub accepted_bytes: u64,
    pub framing_bytes: u64,
    pub metadata_bytes: u64,
    /// By cause.
    pub rejected_bytes: BTreeMap<&'static str, u64>,
    /// Not yet decided. None are, once the capture has ended.
    pub pending_bytes: u64,
    pub packets: u64,
    pub events: u64,
    pub undecodable_packets: u64,
    /// `None` where packets have no counter to tell.
    #[serde(serialize_with = "or_unknown")]
    pub lost_events: Option<u64>,
    #[serde(serialize_with = "or_unknown")]
    pub lost_packets: Option<u64>,
    /// The places where switches or interrupts do not pair. Only `--strict` looks, at the end.
    pub unpaired: Option<u64>,
    pub overruns: u64,
    pub framing_faults: u64,
    pub restarts: u64,
    pub unplugs: u64,
    pub hidden_wraps: u64,
    pub rollovers: u64,
    pub saturated: bool,
    /// The one cause of damage all through the link's bytes, and its remedy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mishap: Option<String>,
    /// What a flight recorder accepted and later deleted.
    pub forgotten: Count,
    /// The later runs of which it has kept nothing, and which `traces` leaves out.
    pub forgotten_runs: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<TriggerReport>,
    pub traces: Vec<TraceReport>,
    /// Rejected bytes that may have held events: not text, nor what joining or leaving cut short.
    #[serde(skip)]
    pub damaged_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct TraceReport {
    pub directory: String,
    pub streams: Vec<StreamReport>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StreamReport {
    pub file: String,
    #[serde(flatten)]
    pub count: Count,
}

fn or_unknown<S: serde::Serializer>(count: &Option<u64>, json: S) -> Result<S::Ok, S::Error> {
    match count {
        Some(count) => json.serialize_u64(*count),
        None => json.serialize_str("unknown"),
    }
}

/// The key in [`Report::rejected_bytes`] for a gap.
pub fn cause_of(gap: &Gap) -> &'static str {
    match gap.cause {
        _ if gap.content == Content::Text => "text",
        Cause::PacketCut(_) | Cause::LinkLoss => "cut-packet",
        Cause::ForeignUuid(_) => "other-uuid",
        Cause::BadEvent { .. } | Cause::Implausible | Cause::WildTimestamp | Cause::OpenPacket => {
            "bad-event"
        }
        Cause::HeaderCrc | Cause::Packing(PackingFault::Checksum(_)) => "bad-checksum",
        Cause::Packing(_) => "bad-content",
        Cause::Repeated => "repeated",
        Cause::NoMetadata => "no-metadata",
        Cause::Limit(_) => "over-limit",
        _ => "no-packet",
    }
}

impl Report {
    pub fn reject(&mut self, cause: &'static str, bytes: u64) {
        if bytes > 0 {
            *self.rejected_bytes.entry(cause).or_default() += bytes;
        }
    }

    pub fn accepted(&self) -> Count {
        Count { packets: self.packets, events: self.events, bytes: self.accepted_bytes }
    }

    pub fn set_accepted(&mut self, count: Count) {
        Count { packets: self.packets, events: self.events, bytes: self.accepted_bytes } = count;
    }

    pub fn rejected(&self) -> u64 {
        self.rejected_bytes.values().sum()
    }

    /// What `--strict` fails on, besides an early end.
    pub fn faults(&self) -> Vec<String> {
        let counts = [
            (self.lost_events.unwrap_or(0), "lost event"),
            (self.lost_packets.unwrap_or(0), "lost packet"),
            (self.unpaired.unwrap_or(0), "unpaired place"),
            (self.damaged_bytes, "damaged byte"),
            (self.undecodable_packets, "undecodable packet"),
            (self.overruns, "overrun"),
            (self.framing_faults, "framing fault"),
            (self.restarts, "restart"),
            (self.unplugs, "unplug"),
        ];
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count, noun))
            .collect()
    }
}

impl TraceReport {
    /// Of what is on the disk.
    pub fn new<'a>(directory: &Directory, files: impl Iterator<Item = &'a StreamFile>) -> Self {
        let stream = |file: &StreamFile| StreamReport { file: file.name(), count: file.written() };
        let streams = files.map(stream).collect();
        Self { directory: directory.path().to_string_lossy().into(), streams }
    }

    /// Whether a flight recorder has deleted all its streams.
    pub fn is_forgotten(&self) -> bool {
        !self.streams.is_empty() && self.streams.iter().all(|stream| stream.count.bytes == 0)
    }
}

impl Count {
    pub fn of(accepted: &Accepted<'_>) -> Self {
        let Accepted { is_packet, events, bytes, .. } = *accepted;
        Self { packets: is_packet.into(), events, bytes: bytes.len() as u64 }
    }
}

impl ops::AddAssign for Count {
    fn add_assign(&mut self, more: Self) {
        *self = Self {
            packets: self.packets + more.packets,
            events: self.events + more.events,
            bytes: self.bytes + more.bytes,
        };
    }
}

impl iter::Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut total = Self::default();
        counts.for_each(|count| total += count);
        total
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.packets > 0 || self.events == 0 {
            write!(out, "{}, ", counted(self.packets, "packet"))?;
        }
        write!(out, "{}, {}", counted(self.events, "event"), counted(self.bytes, "byte"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED_STREAMS: usize = 16;
        writeln!(out, "Accepted  {}", self.accepted())?;
        self.trigger.iter().try_for_each(|trigger| trigger.fmt(out))?;
        let mut streams = self
            .traces
            .iter()
            .flat_map(|trace| trace.streams.iter().map(move |stream| (trace, stream)));
        for (trace, stream) in streams.by_ref().take(LISTED_STREAMS) {
            writeln!(
                out,
                "          {}/{}: {}",
                trace.directory.trim_end_matches('/'),
                stream.file,
                stream.count
            )?;
        }
        if let more @ 1.. = streams.count() {
            writeln!(out, "          and {more} more")?;
        }
        if self.forgotten.bytes > 0 {
            writeln!(out, "Forgotten {}", self.forgotten)?;
        }
        let causes: Vec<_> =
            self.rejected_bytes.iter().map(|(cause, bytes)| format!("{bytes} {cause}")).collect();
        let causes =
            if causes.is_empty() { String::new() } else { format!(" ({})", causes.join(", ")) };
        writeln!(out, "Rejected  {}{causes}", counted(self.rejected(), "byte"))?;
        for (title, count, noun) in [
            ("Framing ", self.framing_bytes, "byte"),
            ("Metadata", self.metadata_bytes, "byte"),
            ("Device  ", self.overruns, "overrun"),
            ("Frames  ", self.framing_faults, "fault"),
            ("Target  ", self.restarts, "restart"),
            ("Link    ", self.unplugs, "unplug"),
            ("Kept    ", self.undecodable_packets, "undecodable packet"),
        ] {
            if count > 0 {
                writeln!(out, "{title}  {}", counted(count, noun))?;
            }
        }
        let lost = |count: Option<u64>, noun| {
            count.map_or(format!("an unknown number of {noun}s"), |count| counted(count, noun))
        };
        write!(
            out,
            "Lost      {} on the way, {} on the target",
            lost(self.lost_packets, "packet"),
            lost(self.lost_events, "event")
        )?;
        match self.unpaired {
            Some(0) if self.lost_events.is_none() => {
                write!(out, "\nUnpaired  none seen, among switches and interrupts")
            }
            Some(count @ 1..) => write!(
                out,
                "\nUnpaired  events are missing in {}, where switches or interrupts do not pair",
                counted(count, "place")
            ),
            _ => Ok(()),
        }
    }
}
