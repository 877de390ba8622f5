//! What a capture tells of itself: `report.json`, its lines on the terminal, and its summary.

mod console;
mod summary;

pub use console::Console;

use ctf_capture::{Accepted, Cause, Content, Gap, PackingFault, counted};
use serde::Serialize;
use std::collections::BTreeMap;
use std::{iter, ops};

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
pub struct CaptureReport {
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

/// The report's `trigger`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TriggerReport {
    pub windows: u32,
    pub matches: u64,
    pub spans: Vec<SpanReport>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SpanReport {
    pub trigger: String,
    /// The instances that have ended.
    pub count: u64,
    pub max_ns: Option<i64>,
}

impl TriggerReport {
    /// What `--fail-on-trigger` fails on.
    pub fn fault(&self) -> Option<String> {
        if self.matches > 0 {
            return Some(format!("the trigger fired {}", counted(self.matches, "time")));
        }
        let unseen = self.spans.iter().find(|span| span.count == 0)?;
        Some(format!("`{}` had no instance to judge", unseen.trigger))
    }
}

fn or_unknown<S: serde::Serializer>(count: &Option<u64>, json: S) -> Result<S::Ok, S::Error> {
    match count {
        Some(count) => json.serialize_u64(*count),
        None => json.serialize_str("unknown"),
    }
}

/// The key in [`CaptureReport::rejected_bytes`] for a gap.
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

impl CaptureReport {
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
