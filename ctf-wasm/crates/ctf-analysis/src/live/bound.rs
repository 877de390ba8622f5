//! How long a span may last, as in `irq > 50us`.

use crate::statistics::{Figure, Subject};
use crate::{Assertion, AssertionError};
use ctf_metadata::Printable;
use ctf_read::Nanos;
use std::fmt;
use std::str::FromStr;

/// The instances of a span, a latency or a period that last too long.
#[derive(Clone, Debug)]
pub struct SpanBound {
    text: String,
    /// What those instances would fail.
    pub(super) assertion: Assertion,
}

impl SpanBound {
    /// The duration that it names.
    pub fn duration(&self) -> Nanos {
        Nanos(self.assertion.bound as i128)
    }
}

impl FromStr for SpanBound {
    type Err = AssertionError;

    fn from_str(text: &str) -> Result<Self, AssertionError> {
        // A subject may hold any sign, and a duration holds none.
        let (subject, rest) = text.rsplit_once('>').ok_or(AssertionError::BoundForm)?;
        let (sign, duration) = rest.strip_prefix('=').map_or(("<=", rest), |rest| ("<", rest));
        let subject = subject.trim();
        if subject.is_empty() || duration.contains(['<', '=', '!', '+', '-']) {
            return Err(AssertionError::BoundForm);
        }
        let bare = subject.strip_prefix("max(").and_then(|rest| rest.strip_suffix(')'));
        let assertion: Assertion =
            format!("max({}) {sign} {duration}", bare.unwrap_or(subject)).parse()?;
        let Figure::Of(_, Subject::Span(_) | Subject::Latency(_) | Subject::Period(_)) =
            assertion.figure
        else {
            return Err(AssertionError::NotWatched);
        };
        Ok(Self { text: text.trim().into(), assertion })
    }
}

impl fmt::Display for SpanBound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.text).fmt(out)
    }
}
