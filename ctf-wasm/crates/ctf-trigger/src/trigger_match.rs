//! What the matcher finds.

use ctf_analysis::live::Overrun;
use ctf_core::Nanos;

/// Something that calls for a window.
#[derive(Clone, Copy)]
pub struct TriggerMatch {
    /// The time of the event, or of the span's begin.
    pub begin: Nanos,
    /// The same time, or as far as the span has been seen to last.
    pub end: Nanos,
    /// The index of its stream, if it is in one.
    pub track: Option<usize>,
    /// What it is.
    pub cause: MatchCause,
}

/// What fired a trigger.
#[derive(Clone, Copy)]
pub enum MatchCause {
    /// An event that the filter matches, by the index of its class.
    Event(usize),
    /// A span that lasts too long.
    Span(Overrun),
    /// A finding, by its index among those that the watch has last found.
    Finding(usize),
    /// The user asked for a window.
    Signal,
}

impl TriggerMatch {
    /// Whether it is a span that has not ended.
    pub fn is_open(&self) -> bool {
        matches!(self.cause, MatchCause::Span(overrun) if !overrun.has_ended)
    }

    /// Whether it only tells more of a span that has been a match before.
    pub fn is_update(&self) -> bool {
        matches!(self.cause, MatchCause::Span(overrun) if overrun.is_known)
    }
}

impl From<Overrun> for TriggerMatch {
    fn from(overrun: Overrun) -> Self {
        let Overrun { begin, end, stream, .. } = overrun;
        Self { begin, end, track: Some(stream), cause: MatchCause::Span(overrun) }
    }
}
