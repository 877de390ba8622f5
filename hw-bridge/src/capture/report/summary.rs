//! The report as the lines that end a capture.

use super::{CaptureReport, PacketCount, SpanReport, TriggerReport};
use ctf_capture::counted;
use ctf_core::RoundedDuration;
use ctf_session::CaptureTotals;
use std::fmt;

impl fmt::Display for PacketCount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.packets > 0 || self.events == 0 {
            write!(out, "{}, ", counted(self.packets, "packet"))?;
        }
        write!(out, "{}, {}", counted(self.events, "event"), counted(self.bytes, "byte"))
    }
}

impl fmt::Display for CaptureReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED_STREAMS: usize = 16;
        let CaptureTotals { packets, events, accepted_bytes: bytes, .. } = self.totals;
        writeln!(out, "Accepted  {}", PacketCount { packets, events, bytes })?;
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
            ("Framing ", self.totals.framing_bytes, "byte"),
            ("Metadata", self.totals.metadata_bytes, "byte"),
            ("Device  ", self.overruns, "overrun"),
            ("Frames  ", self.totals.framing_faults, "fault"),
            ("Target  ", self.totals.restarts, "restart"),
            ("Link    ", self.unplugs, "unplug"),
            ("Kept    ", self.totals.undecodable_packets, "undecodable packet"),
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
            lost(self.totals.lost_packets, "packet"),
            lost(self.totals.lost_events, "event")
        )?;
        match self.unpaired {
            Some(0) if self.totals.lost_events.is_none() && self.unchecked_bytes > 0 => write!(
                out,
                "\nUnpaired  unknown: {} came too fast to be checked",
                counted(self.unchecked_bytes, "byte")
            ),
            Some(0) if self.totals.lost_events.is_none() => {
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

impl fmt::Display for TriggerReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SpanReport { trigger, count, max_ns } in &self.spans {
            let longest =
                max_ns.map(|nanos| format!(", the longest {}", RoundedDuration(nanos as f64)));
            let instances = counted(*count, "instance");
            writeln!(out, "Watched   {trigger}: {instances}{}", longest.unwrap_or_default())?;
        }
        let ending = if self.matches == 1 { "" } else { "es" };
        let windows = counted(self.windows.into(), "window");
        writeln!(out, "Saved     {windows}, for {} match{ending}", self.matches)
    }
}
