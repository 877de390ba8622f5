//! What a capture tells of itself: `report.json`, its lines on the terminal, and its summary.

mod console;
mod summary;

pub use console::Console;

use ctf_capture::{Accepted, Cause, Content, Gap, PackingFault, counted};
use ctf_session::CaptureTotals;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;
use std::{iter, ops};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CaptureEnding {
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
pub struct PacketCount {
    pub packets: u64,
    pub events: u64,
    pub bytes: u64,
}

/// `docs/capture.md` says what each key of its JSON means.
#[derive(Debug, Default)]
pub struct CaptureReport {
    pub link: String,
    /// `None` while the capture runs.
    pub ending: Option<CaptureEnding>,
    /// The session's, as of the last second.
    pub totals: CaptureTotals,
    /// By cause.
    pub rejected_bytes: BTreeMap<&'static str, u64>,
    /// The places where switches or interrupts do not pair. Only `--strict` looks, at the end.
    pub unpaired: Option<u64>,
    /// The bytes in which no such place could be looked for.
    pub unchecked_bytes: u64,
    pub overruns: u64,
    pub unplugs: u64,
    pub saturated: bool,
    /// The one cause of damage all through the link's bytes, and its remedy.
    pub mishap: Option<String>,
    /// What a flight recorder accepted and later deleted.
    pub forgotten: PacketCount,
    /// The later runs of which it has kept nothing, and which `traces` leaves out.
    pub forgotten_runs: u64,
    pub trigger: Option<TriggerReport>,
    pub traces: Vec<TraceReport>,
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
    pub count: PacketCount,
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

impl Serialize for CaptureReport {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let (totals, mut map) = (&self.totals, json.serialize_map(None)?);
        let decided =
            totals.accepted_bytes + totals.framing_bytes + totals.metadata_bytes + self.rejected();
        let or_unknown = |count: Option<u64>| count.map_or(Value::from("unknown"), Value::from);
        map.serialize_entry("link", &self.link)?;
        map.serialize_entry("ending", &self.ending)?;
        map.serialize_entry("received_bytes", &totals.received_bytes)?;
        map.serialize_entry("accepted_bytes", &totals.accepted_bytes)?;
        map.serialize_entry("framing_bytes", &totals.framing_bytes)?;
        map.serialize_entry("metadata_bytes", &totals.metadata_bytes)?;
        map.serialize_entry("rejected_bytes", &self.rejected_bytes)?;
        map.serialize_entry("pending_bytes", &totals.received_bytes.saturating_sub(decided))?;
        map.serialize_entry("packets", &totals.packets)?;
        map.serialize_entry("events", &totals.events)?;
        map.serialize_entry("undecodable_packets", &totals.undecodable_packets)?;
        map.serialize_entry("lost_events", &or_unknown(totals.lost_events))?;
        map.serialize_entry("lost_packets", &or_unknown(totals.lost_packets))?;
        map.serialize_entry("unpaired", &self.unpaired)?;
        map.serialize_entry("unchecked_bytes", &self.unchecked_bytes)?;
        map.serialize_entry("overruns", &self.overruns)?;
        map.serialize_entry("framing_faults", &totals.framing_faults)?;
        map.serialize_entry("restarts", &totals.restarts)?;
        map.serialize_entry("unplugs", &self.unplugs)?;
        map.serialize_entry("hidden_wraps", &totals.hidden_wraps)?;
        map.serialize_entry("rollovers", &totals.rollovers)?;
        map.serialize_entry("saturated", &self.saturated)?;
        self.mishap.iter().try_for_each(|mishap| map.serialize_entry("mishap", mishap))?;
        map.serialize_entry("forgotten", &self.forgotten)?;
        map.serialize_entry("forgotten_runs", &self.forgotten_runs)?;
        self.trigger.iter().try_for_each(|trigger| map.serialize_entry("trigger", trigger))?;
        map.serialize_entry("traces", &self.traces)?;
        map.end()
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

    pub fn rejected(&self) -> u64 {
        self.rejected_bytes.values().sum()
    }

    /// What `--strict` fails on, besides an early end.
    pub fn faults(&self) -> Vec<String> {
        let has_counter = self.totals.lost_events.is_some();
        let counts = [
            (self.totals.lost_events.unwrap_or(0), "lost event"),
            (self.totals.lost_packets.unwrap_or(0), "lost packet"),
            (self.unpaired.unwrap_or(0), "unpaired place"),
            (if has_counter { 0 } else { self.unchecked_bytes }, "unchecked byte"),
            (self.totals.damaged_bytes, "damaged byte"),
            (self.totals.undecodable_packets, "undecodable packet"),
            (self.overruns, "overrun"),
            (self.totals.framing_faults, "framing fault"),
            (self.totals.restarts, "restart"),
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

impl PacketCount {
    pub fn of(accepted: &Accepted<'_>) -> Self {
        let Accepted { is_packet, events, bytes, .. } = *accepted;
        Self { packets: is_packet.into(), events, bytes: bytes.len() as u64 }
    }
}

impl ops::AddAssign for PacketCount {
    fn add_assign(&mut self, more: Self) {
        self.packets += more.packets;
        self.events += more.events;
        self.bytes += more.bytes;
    }
}

impl iter::Sum for PacketCount {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut total = Self::default();
        counts.for_each(|count| total += count);
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_were_not_checked_are_a_fault_unless_the_tracer_counts_its_losses() {
        let mut report =
            CaptureReport { unpaired: Some(0), unchecked_bytes: 512, ..CaptureReport::default() };
        report.totals.lost_events = None;
        assert_eq!(report.faults(), ["512 unchecked bytes"]);
        assert!(report.to_string().contains("Unpaired  unknown: 512 bytes"));
        report.totals.lost_events = Some(0);
        assert!(report.faults().is_empty());
    }
}
