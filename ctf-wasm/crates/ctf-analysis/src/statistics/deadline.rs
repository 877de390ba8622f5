//! How long a thread's responses may take, as in `control=2ms`.

use super::AssertionError;
use super::durations::SpanTally;
use ctf_core::RoundedDuration;
use ctf_metadata::Printable;
use ctf_model::analyzer::Time;
use std::fmt;
use std::str::FromStr;

/// The longest that a response of the threads of one name may take.
#[derive(Clone, Debug)]
pub struct Deadline {
    pub(super) thread: String,
    pub(super) length: Time,
}

impl Deadline {
    /// The responses that have taken longer, whether they have ended or not.
    pub(super) fn misses(&self, responses: &SpanTally) -> u64 {
        let ended = responses.durations.iter().flat_map(|all| &all.buckets);
        let ended =
            ended.filter(|bucket| bucket.example.length > self.length).map(|bucket| bucket.count);
        ended.sum::<u64>()
            + responses.unended.0.iter().filter(|span| span.instance.length > self.length).count()
                as u64
    }
}

impl FromStr for Deadline {
    type Err = AssertionError;

    fn from_str(text: &str) -> Result<Self, AssertionError> {
        let parts = text.rsplit_once('=').filter(|(thread, _)| !thread.trim().is_empty());
        let (thread, length) = parts.ok_or(AssertionError::DeadlineForm)?;
        let length = ctf_core::parse_duration(length.trim())
            .ok()
            .and_then(|length| length.as_nanos().try_into().ok());
        Ok(Self {
            thread: thread.trim().into(),
            length: length.ok_or(AssertionError::DeadlineForm)?,
        })
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "the deadline of {} for {}",
            RoundedDuration(self.length as f64),
            Printable(&self.thread)
        )
    }
}
