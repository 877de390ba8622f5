//! What the matcher finds.

use super::arguments::TriggerArguments;
use super::conditions::TriggerConditions;
use super::history::TriggerHistory;
use super::window_report::{MatchReport, SpanLength};
use ctf_analysis::live::Overrun;
use ctf_capture::Schema;
use ctf_core::Nanos;
use ctf_metadata::Printable;

/// Something that calls for a window.
#[derive(Clone, Copy)]
pub struct TriggerMatch {
    pub begin: Nanos,
    pub end: Nanos,
    /// The index of its stream, if it is in one.
    pub track: Option<usize>,
    pub cause: MatchCause,
}

#[derive(Clone, Copy)]
pub enum MatchCause {
    /// The index of its class.
    Event(usize),
    Span(Overrun),
    Signal,
}

impl TriggerMatch {
    pub fn is_open(&self) -> bool {
        matches!(self.cause, MatchCause::Span(overrun) if !overrun.has_ended)
    }

    /// Whether it only tells more of a span that has been a match before.
    pub fn is_update(&self) -> bool {
        matches!(self.cause, MatchCause::Span(overrun) if overrun.is_known)
    }

    pub fn describe(
        &self,
        arguments: &TriggerArguments,
        conditions: Option<&TriggerConditions>,
        schema: &Schema,
        history: &TriggerHistory,
    ) -> MatchReport {
        let printable = |text: &str| Printable(text).to_string();
        let (trigger, name, span) = match self.cause {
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
            MatchCause::Signal => ("SIGUSR1".into(), None, None),
        };
        let stream = self.track.map(|track| history.tracks[track].name.clone());
        MatchReport { trigger, time_ns: self.begin.0, stream, name, span }
    }
}

impl From<Overrun> for TriggerMatch {
    fn from(overrun: Overrun) -> Self {
        let Overrun { begin, end, stream, .. } = overrun;
        Self { begin, end, track: Some(stream), cause: MatchCause::Span(overrun) }
    }
}
