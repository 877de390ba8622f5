//! What the judgement of time concludes about an event.

/// How time passed up to an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimeStep {
    /// As CTF reads it.
    Forwards,
    /// The host saw a long step pass, with this many wraps that the timestamps do not show.
    Silence(u64),
    /// The event was stamped before the event that was written before it.
    Late,
    /// Its timestamp is damaged, so it has no time.
    Wild,
    /// The count of cycles behind the clock rolled over, at this frequency if that is known.
    Rollover(Option<u64>),
    Restart,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeJudgement {
    pub verdict: TimeStep,
    /// The event's true time, in cycles.
    pub time: u64,
    /// Whether the evidence leaves open how much time has passed.
    pub is_doubtful: bool,
}

/// The event before those that are judged.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PreviousEvent {
    pub time: u64,
    pub stamp: u64,
}
