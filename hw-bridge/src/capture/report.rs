//! The account of a capture: `report.json`, and the summary for the terminal.

use ctf_capture::{Cause, Content, Gap, PackingFault, counted};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    EndOfInput,
    Duration,
    Interrupted,
    Disconnected,
    Failed,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub link: String,
    pub ending: Option<Ending>,
    /// Equal to the accepted, rejected and dropped bytes together.
    pub received_bytes: u64,
    pub accepted_bytes: u64,
    /// By cause.
    pub rejected_bytes: BTreeMap<&'static str, u64>,
    /// Received while the host was too far behind to keep them.
    pub dropped_bytes: u64,
    pub packets: u64,
    pub events: u64,
    /// `None` where packets have no counter to tell.
    pub lost_events: Option<u64>,
    pub lost_packets: Option<u64>,
    pub restarts: u64,
    pub streams: Vec<StreamReport>,
}

#[derive(Debug, Default, Serialize)]
pub struct StreamReport {
    pub file: String,
    pub bytes: u64,
    pub packets: u64,
    pub events: u64,
}

impl Report {
    pub fn count_gap(&mut self, gap: &Gap) {
        let cause = match gap.cause {
            Cause::NoPacket(_) if gap.content == Content::Text => "text",
            Cause::PacketCut(_) => "cut-packet",
            Cause::ForeignUuid(_) => "other-uuid",
            Cause::BadEvent { .. } => "bad-event",
            Cause::HeaderCrc | Cause::Packing(PackingFault::Checksum(_)) => "bad-checksum",
            Cause::Packing(_) => "bad-content",
            Cause::Limit(_) => "over-limit",
            _ => "no-packet",
        };
        *self.rejected_bytes.entry(cause).or_default() += gap.length;
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = |packets, events, bytes| {
            [counted(packets, "packet"), counted(events, "event"), counted(bytes, "byte")]
                .join(", ")
        };
        writeln!(out, "Accepted  {}", totals(self.packets, self.events, self.accepted_bytes))?;
        for stream in &self.streams {
            writeln!(
                out,
                "          {}: {}",
                stream.file,
                totals(stream.packets, stream.events, stream.bytes)
            )?;
        }
        let causes: Vec<_> =
            self.rejected_bytes.iter().map(|(cause, bytes)| format!("{bytes} {cause}")).collect();
        let causes =
            if causes.is_empty() { String::new() } else { format!(" ({})", causes.join(", ")) };
        writeln!(out, "Rejected  {}{causes}", counted(self.rejected_bytes.values().sum(), "byte"))?;
        if self.dropped_bytes > 0 {
            writeln!(
                out,
                "Dropped   {}, because this machine fell behind",
                counted(self.dropped_bytes, "byte")
            )?;
        }
        let lost = |count: Option<u64>, noun| {
            count.map_or(format!("an unknown number of {noun}s"), |count| counted(count, noun))
        };
        write!(
            out,
            "Lost      {} on the way, {} on the target",
            lost(self.lost_packets, "packet"),
            lost(self.lost_events, "event")
        )
    }
}
