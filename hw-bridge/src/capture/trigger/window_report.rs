//! What a window's `window.json` says of it, and of the matches in it.

use super::arguments::TriggerArguments;
use ctf_capture::Schema;
use ctf_core::{Nanos, RoundedDuration};
use ctf_metadata::Printable;
use ctf_trigger::{MatchCause, TriggerConditions, TriggerHistory, TriggerMatch};
use serde::Serialize;
use std::fmt;

/// One match.
#[derive(Clone, Debug, Serialize)]
pub struct MatchReport {
    /// The filter or the bound as it was given, the kind of a finding, or the signal's name.
    pub trigger: String,
    /// The time of the event, or of the span's or the finding's begin.
    pub time_ns: i128,
    pub stream: Option<String>,
    /// The event's name, the span's label, or the finding's text.
    pub name: Option<String>,
    #[serde(flatten)]
    pub span: Option<SpanLength>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SpanLength {
    pub duration_ns: i128,
    /// Whether the span had not ended, so that it lasted at least that long.
    pub open: bool,
    pub uncertain: bool,
}

/// `window.json`
#[derive(Debug, Serialize)]
pub struct WindowReport {
    pub begin_ns: i128,
    pub end_ns: i128,
    /// Whether the history no longer had all of that time.
    pub lacks_start: bool,
    /// Whether the streams have yet to pass its end.
    pub lacks_end: bool,
    pub matches: u64,
    /// The first of those.
    pub fired_by: Vec<MatchReport>,
}

impl MatchReport {
    pub fn new(
        found: &TriggerMatch,
        arguments: &TriggerArguments,
        conditions: Option<&TriggerConditions>,
        schema: &Schema,
        history: &TriggerHistory,
    ) -> Self {
        let printable = |text: &str| Printable(text).to_string();
        let (trigger, name, span) = match found.cause {
            MatchCause::Event(class) => {
                let name = schema.metadata().events[class].name.as_deref().map(printable);
                (arguments.filter.as_deref().map(printable).unwrap_or_default(), name, None)
            }
            MatchCause::Span(overrun) => {
                let length = SpanLength {
                    duration_ns: overrun.end.0 - overrun.begin.0,
                    open: !overrun.has_ended,
                    uncertain: overrun.is_uncertain,
                };
                let label = conditions.and_then(|its| Some(its.spans.as_ref()?.label(&overrun)));
                (arguments.bounds[overrun.bound].to_string(), label, Some(length))
            }
            MatchCause::Finding(index) => {
                let finding = conditions.and_then(|its| its.findings.as_ref()?.found.get(index));
                (
                    finding.map(|its| its.kind.to_string()).unwrap_or_default(),
                    finding.map(|its| its.text.clone()),
                    None,
                )
            }
            MatchCause::Signal => ("SIGUSR1".into(), None, None),
        };
        let stream = found.track.map(|track| history.tracks[track].name.clone());
        Self { trigger, time_ns: found.begin.0, stream, name, span }
    }
}

impl fmt::Display for MatchReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.trigger)?;
        let name = self.name.as_ref().filter(|name| !self.trigger.contains(*name));
        name.iter().try_for_each(|name| write!(out, " ({name})"))?;
        if let Some(SpanLength { duration_ns, open, uncertain }) = self.span {
            let state = if open { "still open after " } else { "" };
            let doubt = if uncertain { " across a gap" } else { "" };
            write!(out, ": {state}{}{doubt},", RoundedDuration(duration_ns as f64))?;
        }
        write!(out, " at {}", Nanos(self.time_ns))
    }
}
