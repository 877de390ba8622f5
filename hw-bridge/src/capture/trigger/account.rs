//! What is told of triggers: in each window's `window.json`, in the report, and on the terminal.

use ctf_analysis::duration_text;
use ctf_capture::counted;
use ctf_core::Nanos;
use serde::Serialize;
use std::fmt;

/// For the terminal.
pub enum Remark {
    Line(String),
    /// It is left out in a flood of them.
    Warning(String),
}

/// One match.
#[derive(Clone, Debug, Serialize)]
pub struct Firing {
    /// The filter or the bound as it was given, or the signal's name.
    pub trigger: String,
    /// Of the event, or of the span's begin.
    pub time_ns: i128,
    pub stream: Option<String>,
    /// The event's name, or the span's label.
    pub name: Option<String>,
    #[serde(flatten)]
    pub span: Option<Length>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Length {
    pub duration_ns: i128,
    /// Whether that is only how long it was seen to last.
    pub open: bool,
    pub uncertain: bool,
}

/// `window.json`
#[derive(Debug, Serialize)]
pub struct WindowAccount {
    pub begin_ns: i128,
    pub end_ns: i128,
    /// Whether the history no longer had all of that time.
    pub lacks_start: bool,
    /// Whether the streams have yet to pass its end.
    pub lacks_end: bool,
    pub matches: u64,
    /// The first of those.
    pub fired_by: Vec<Firing>,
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

impl fmt::Display for Firing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.trigger)?;
        let name = self.name.as_ref().filter(|name| !self.trigger.contains(*name));
        name.iter().try_for_each(|name| write!(out, " ({name})"))?;
        if let Some(Length { duration_ns, open, uncertain }) = self.span {
            let state = if open { "still open after " } else { "" };
            let doubt = if uncertain { " across a gap" } else { "" };
            write!(out, ": {state}{}{doubt},", duration_text(duration_ns as f64))?;
        }
        let (sign, nanos) = (if self.time_ns < 0 { "-" } else { "" }, self.time_ns.unsigned_abs());
        let second = u128::from(Nanos::PER_SECOND);
        write!(out, " at {sign}{}.{:09}", nanos / second, nanos % second)
    }
}

impl fmt::Display for TriggerReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SpanReport { trigger, count, max_ns } in &self.spans {
            let longest =
                max_ns.map(|nanos| format!(", the longest {}", duration_text(nanos as f64)));
            let instances = counted(*count, "instance");
            writeln!(out, "Watched   {trigger}: {instances}{}", longest.unwrap_or_default())?;
        }
        let ending = if self.matches == 1 { "" } else { "es" };
        let windows = counted(self.windows.into(), "window");
        writeln!(out, "Saved     {windows}, for {} match{ending}", self.matches)
    }
}
