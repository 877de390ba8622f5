//! Why an analysis cannot be done as asked.

use ctf_metadata::Printable;
use ctf_model::rules::RulesError;
use ctf_read::filter::nearest;
use ctf_read::{FilterError, Nanos};
use std::collections::BTreeSet;

/// Names that a message lists when none is near.
const LISTED_NAMES: usize = 8;

/// Why what is asked does not fit the traces.
#[derive(Clone, Debug, thiserror::Error)]
pub enum QuestionError {
    /// The rules have a mistake.
    #[error(transparent)]
    Rules(#[from] RulesError),
    /// The filter of the period with this text has a mistake.
    #[error("the period of `{}`: {}", Printable(.0), .1)]
    Period(String, Box<FilterError>),
    /// The filter that the assertion with this text counts has a mistake.
    #[error("`{0}`: {1}")]
    Count(String, Box<FilterError>),
    /// The assertion or the bound with this text is about something that the traces lack.
    #[error("`{0}`: {1}")]
    Subject(String, NoSubject),
    /// The clocks are to be aligned by a span that the traces lack.
    #[error("to align by: {0}")]
    AlignBy(NoSubject),
    /// The clocks are to be aligned, but there is only one.
    #[error("aligning by messages takes traces of two clocks or more")]
    OneClock,
    /// A shift is for a trace that is not there.
    #[error(transparent)]
    Trace(#[from] ctf_read::UnknownTrace),
    /// A shift has too large a drift.
    #[error("a drift can be 10% at most; mend the frequency in the metadata")]
    Drift,
    /// A shift has too large an offset.
    #[error("an offset can be 292 years at most")]
    Offset,
}

/// Why there is nothing to measure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoSubject {
    /// The kind of thing, the name that none of that kind has, and advice.
    #[error("there is no {} `{}`; {}", .0, Printable(.1), .2)]
    Unknown(&'static str, String, String),
    /// This is the name of an event, and not of a span.
    #[error("`{0}` is an event, not a span; `period({0})` is the time from one to the next")]
    Event(String),
    /// Several threads have this name. The second text lists them.
    #[error("several threads are called `{}`; name one by its id: {}", Printable(.0), .1)]
    Ambiguous(String, String),
    /// A stretch has none of the time from the first event, at this time, to the last.
    #[error("the stretch lies outside the trace, which lasts from {0} to {1}")]
    Outside(Nanos, Nanos),
    /// The traces show nothing of the kind. The text says what they lack.
    #[error("{0}")]
    Lacking(&'static str),
}

impl NoSubject {
    pub(crate) fn ambiguous(name: &str, threads: impl ExactSizeIterator<Item = String>) -> Self {
        let more = if threads.len() > LISTED_NAMES { " and more" } else { "" };
        Self::Ambiguous(
            name.into(),
            threads.take(LISTED_NAMES).collect::<Vec<_>>().join(", ") + more,
        )
    }

    /// For a `name` that is not among those `known`.
    pub fn unknown<'a>(
        thing: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known = BTreeSet::from_iter(known);
        let listed: Vec<_> = known.iter().copied().take(LISTED_NAMES).collect();
        let advice = match nearest(name, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.is_empty() => "these traces have none".into(),
            None if known.len() > listed.len() => {
                format!("there are {} and more", listed.join(", "))
            }
            None => format!("these traces have {}", listed.join(", ")),
        };
        Self::Unknown(thing, name.into(), advice)
    }
}
